"""Every kind of table gives the same values, however a spreadsheet saved it."""

import csv
import gzip
import json

import pandas as pd
import pytest

from relgaze.data.pascal import read_pascal
from relgaze.data.pascal.columns import COLUMNS as PASCAL_COLUMNS
from relgaze.data.ratings import read_ratings
from relgaze.data.readers import ReaderSettings, plain, read_recordings
from relgaze.data.readers.eyelink.boxes import read_boxes
from relgaze.data.text import using_encoding
from relgaze.errors import InputError, InputWarning
from relgaze.stimuli.settings import TaskSettings
from relgaze.stimuli.sheets import read_sheet
from relgaze.workflows.ratings.names import read_names
from relgaze.workflows.recommend.documents import read_documents

pytestmark = pytest.mark.filterwarnings("error::relgaze.errors.InputWarning")

NAMES = ["007", "7", "NA", "null", "None", "nan", "TRUE", "1e3", "=1+1", "Größe", "café;"]
MAPPING = {"time": "Zeit", "x": "X", "y": "Y", "validity": "Gültig", "trial": "Versuch"}


def samples(path):
    return read_recordings(path, ReaderSettings(columns=MAPPING))[0].samples


def sheet(path):
    found = read_sheet(path.parent, "question", TaskSettings(question={"sheet": path.name}))
    assert not found.faults
    trials = [item.trial for item in found.items]
    return pd.DataFrame(
        [{"practice": t.practice, **vars(line)} for t in trials for line in t.lines]
    )


def bids_trials(path):
    physio = path.with_name("sub-1_task-a_recording-eye1_physio.tsv.gz")
    physio.write_bytes(
        gzip.compress("".join(f"{t}\t1\t2\n" for t in range(0, 12000, 100)).encode())
    )
    sidecar = {
        "Columns": ["timestamp", "x_coordinate", "y_coordinate"],
        "PhysioType": "eyetrack",
        "RecordedEye": "right",
        "SampleCoordinateSystem": "gaze-on-screen",
        "SamplingFrequency": 10,
        "StartTime": 0,
        "timestamp": {"Units": "ms"},
        **{f"{axis}_coordinate": {"Units": "pixel"} for axis in "xy"},
    }
    physio.with_name(physio.name.replace("tsv.gz", "json")).write_text(json.dumps(sidecar))
    shown = {"StimulusPresentation": {"ScreenOrigin": ["top", "left"], "ScreenResolution": [9, 9]}}
    path.with_suffix(".json").write_text(json.dumps(shown))
    return read_recordings(physio)[0].trials


def pascal_row(at, _):
    counts = dict.fromkeys((column.name for column in PASCAL_COLUMNS), 1)
    return list((counts | {"lineNo": at + 1, "landingPos": at + 0.5}).values())


# The reader, the header, the row for each of NAMES, and the column that gives them back.
KINDS = {
    "samples": (samples, "time_ms x y trial", lambda at, name: [at, 99.5, 20.25, name], "trial"),
    "mapped": (
        samples,
        "Zeit X Y Gültig Versuch",
        lambda at, name: [at, 99.5, 20.25, at > 0, name],
        "trial",
    ),
    "fixations": (
        plain.read_fixations,
        "trial start_ms end_ms x y accepted",
        lambda at, name: [name, 0, 200, 99.5, 20.25, at > 0],
        "trial",
    ),
    "words": (
        plain.read_words,
        "trial word text left top right bottom label",
        lambda at, name: ["1", at + 1, name, at + 0.5, 0, at + 1.5, 9, "R"],
        "text",
    ),
    "trials": (
        plain.read_trials,
        "trial participant item label",
        lambda at, name: [at, name, name, "C"],
        "participant",
    ),
    "sheet": (
        sheet,
        "item prompt text label practice",
        lambda at, name: ["q1", "Why?", name, "I" if at else "C", True],
        "text",
    ),
    "ratings": (read_ratings, "user item rating", lambda _, name: [name, name, 3.5], "user"),
    "likes": (read_ratings, "user item liked", lambda at, name: [name, name, at > 0], "item"),
    "raters": (
        lambda path: pd.DataFrame({"name": read_names(path)}),
        "name group",
        lambda at, name: [name, at],
        "name",
    ),
    "documents": (read_documents, "id text", lambda _, name: [name, name], "item"),
    "pascal": (read_pascal, " ".join(column.name for column in PASCAL_COLUMNS), pascal_row, None),
    "fixation report": (
        plain.read_fixations,
        "DATA_FILE TRIAL_INDEX CURRENT_FIX_START CURRENT_FIX_DURATION CURRENT_FIX_X CURRENT_FIX_Y",
        lambda _, name: [name, 1, 0, 200, 99.5, 20.25],
        "participant",
    ),
    "interest-area report": (
        plain.read_words,
        "TRIAL_INDEX IA_ID IA_LABEL IA_LEFT IA_TOP IA_RIGHT IA_BOTTOM",
        lambda at, name: [1, at + 1, name, at + 0.5, 0, at + 1.5, 9],
        "text",
    ),
    "interest areas": (
        lambda path: pd.DataFrame(read_boxes(path)),
        "",
        lambda at, name: ["RECTANGLE", at + 1, at + 0.5, 0, at + 1.5, 9, name],
        "text",
    ),
    "bids events": (
        bids_trials,
        "onset duration stim_file",
        lambda at, name: [at + 0.25, 0.5, name],
        "item",
    ),
}
SAVINGS = {
    "german": {"separator": ";", "decimal": ",", "truths": "FALSCH WAHR", "encoding": "cp1252"},
    "french": {"separator": "\t", "decimal": ",", "truths": "FAUX VRAI", "encoding": "utf-16"},
    "english": {"separator": ",", "truths": "FALSE TRUE", "encoding": "utf-8-sig"},
}


def save(
    folder, kind, separator="\t", decimal=".", truths="false true", encoding="utf-8", untidy=False
):
    _, header, row_of, _ = KINDS[kind]

    def shown(cell):
        if isinstance(cell, bool):
            return truths.split()[cell]
        if isinstance(cell, float):
            return str(cell).replace(".", decimal)
        return cell.lower() if untidy and cell in ("I", "R", "C") else cell

    rows = [list(map(shown, row_of(at, name))) for at, name in enumerate(NAMES)]
    above = [header.split()]
    if untidy:
        empty = [""] * len(rows[0])
        above = [["Étude, März 2024", *empty[1:]], empty, header.swapcase().split()]
        rows = [rows[0], empty, *rows[1:], empty, empty]
    path = folder / "sub-1_task-a_events.tsv"  # Only BIDS goes by a file's name.
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.writer(file, delimiter=separator, lineterminator="\r\n" if untidy else "\n")
        writer.writerows([*above, *rows])
    return path


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_table_saved_by_excel_equals_the_clean_one(tmp_path, kind, saving):
    read, _, _, column = KINDS[kind]
    clean = read(save(tmp_path, kind))
    assert len(clean) == len(NAMES)
    assert column is None or list(clean[column]) == NAMES
    with using_encoding("cp1252"):
        saved = read(save(tmp_path, kind, untidy=True, **SAVINGS[saving]))
    pd.testing.assert_frame_equal(saved.reset_index(drop=True), clean.reset_index(drop=True))


@pytest.mark.parametrize("encoding", ["mac_roman", "cp850"])
@pytest.mark.parametrize("word", ["Größe", "café", "Müller", "täglich"])
def test_letters_of_another_code_page_are_not_garbled_silently(tmp_path, encoding, word):
    path = tmp_path / "documents.csv"
    path.write_text(f"text\n{word}\n", encoding=encoding)
    with pytest.warns(InputWarning, match=r"Windows-1252 .* was assumed.*save it as UTF-8"):
        read_documents(path)


@pytest.mark.parametrize("separator", ["\t", " ", ";"])
@pytest.mark.parametrize("number", ["1,000.5", "1.000,5", "1\xa0000,5"])
def test_thousands_do_not_shift_an_interest_area(tmp_path, separator, number):
    path = tmp_path / "a.ias"
    path.write_bytes(separator.join(["RECTANGLE", "1", "9", "0", number, "40", "The"]).encode())
    with pytest.raises(InputError, match=r"line 1 .*without thousands separators"):
        read_boxes(path)


def test_labels_that_differ_only_in_case_are_pointed_out(tmp_path):
    path = tmp_path / "trials.csv"
    path.write_text("trial,participant,item,label\n1,a,x,Easy\n2,a,y,easy\n")
    with pytest.warns(InputWarning, match="line 3: the label 'easy' differs"):
        assert list(plain.read_trials(path)["label"]) == ["Easy", "easy"]
