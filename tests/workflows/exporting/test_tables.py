"""The exported tables: their rows, their codebook, and text that must stay text."""

import re
from dataclasses import replace

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import csv

from relgaze.data.store import Store
from relgaze.data.text.formulas import unguarded
from relgaze.errors import InputError, InputWarning
from relgaze.workflows.exporting.tables import export_tables, formats
from relgaze.workflows.exporting.tables.codebook import USERS_OWN
from relgaze.workflows.exporting.tables.columns import TABLES
from tests.invented_readings import AWKWARD_TEXTS, WORDS, add_session, awkward_reading, reading
from tests.invented_sessions import begin, record_trial


def export(study, format="parquet", **options):
    export_tables(study, study / "out", format=format, n_jobs=1, **options)
    return study / "out"


def read(out, name):
    return pd.read_parquet(out / f"{name}.parquet")


def codebook(out):
    return pd.read_csv(out / "codebook.csv", keep_default_na=False).set_index(["table", "column"])


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Every kind of trial, and no column of a user's own. Nobody looks at the last line."""
    study = tmp_path_factory.mktemp("mixed")
    whole = reading(status=["practice", "complete"], condition=["easy", "hard"])
    words = whole.words.assign(region=whole.words["word"].map({2: "target", 3: "target"}))
    recording = replace(whole, samples=whole.samples[whole.samples["y"] < 300], words=words)
    for name, source in ("a", "tobii"), ("b", "tobii"), ("c", "replay"), ("d", "simulated"):
        add_session(study, name, recording, source)
    with begin(Store(study), "e") as recorder:
        record_trial(recorder, "1", 0, correct=True, calibration=1)
    (study / "config.yaml").write_text("exclusions: {by_hand: {b: slept}}")
    with pytest.warns(InputWarning) as caught:
        out = export(study, predictions=True)
    assert any("not real gaze" in str(each.message) for each in caught)
    assert any("excluded by hand: b (slept)" in str(each.message) for each in caught)
    return out


def test_the_codebook_defines_every_column_that_the_analysis_makes(mixed):
    entries = codebook(mixed)
    assert entries.index[entries["meaning"] == USERS_OWN].tolist() == []
    for name in TABLES:
        table, own = read(mixed, name), entries.loc[name]
        assert len(table)
        assert list(table) == own.index.tolist()
        assert table[own.index[own["empty_means"] == "never empty"]].notna().all(axis=None)
    for name in "participants", "trials", "sentences", "words", "regions", "fixations":
        made = set(pd.read_csv(mixed.parent / "results" / f"{name}.csv", nrows=0))
        assert made - set(entries.loc[name].index) == ({"label"} if name == "trials" else set())


@pytest.mark.parametrize("name", ["trials", "sentences", "words", "fixations"])
def test_trials_are_marked_in_every_table_and_none_is_dropped(mixed, name):
    marks = ["participant", "source", "status", "condition", "excluded", "included"]
    table = read(mixed, name).query("participant != 'e'")
    assert table[marks].drop_duplicates().to_numpy().tolist() == [
        ["a", "tobii", "practice", "easy", False, False],
        ["a", "tobii", "complete", "hard", False, True],
        ["b", "tobii", "practice", "easy", True, False],
        ["b", "tobii", "complete", "hard", True, False],
        ["c", "replay", "practice", "easy", False, False],
        ["c", "replay", "complete", "hard", False, False],
        ["d", "simulated", "practice", "easy", False, False],
        ["d", "simulated", "complete", "hard", False, False],
    ]


def test_words_never_fixated_keep_their_rows_without_durations(mixed):
    mine = "participant == 'a' and trial == '2'"
    words, fixations = (read(mixed, name).query(mine) for name in ("words", "fixations"))
    assert words["fixated"].tolist() == [True] * 8 + [False] * 4
    assert words[8:].filter(regex="_ms$").isna().all(axis=None)
    assert words["word_in_sentence"].tolist() == [1, 2, 3, 4] * 3
    assert words["word_length"].tolist() == [7] * 10 + [8] * 2
    shown = ["text", "sentence", "label"]
    assert fixations[shown].to_numpy().tolist() == words[shown][:8].to_numpy().tolist()
    assert fixations["duration_ms"].tolist() == words["total_time_ms"][:8].tolist()


def sheet_rows(out, title):
    book = openpyxl.load_workbook(out / "tables.xlsx")
    assert {cell.data_type for row in book[title] for cell in row} <= {"s", "n", "b"}
    return [[cell.value for cell in row] for row in book[title]]


def texts(out, format, name):
    if format == "parquet":
        return pq.read_table(out / "words.parquet")[name].to_pylist()
    if format == "csv":
        options = csv.ConvertOptions(column_types={name: pa.string()})
        lines = csv.ParseOptions(newlines_in_values=True)
        table = csv.read_csv(out / "words.csv", parse_options=lines, convert_options=options)
        assert not [cell for cell in table[name].to_pylist() if cell.startswith(("=", "@"))]
        return unguarded(table[name]).to_pylist()
    heading, *rows = sheet_rows(out, "words")
    cells = [row[heading.index(name)] for row in rows]
    return [re.sub("_x([0-9A-F]{4})_", lambda code: chr(int(code[1], 16)), each) for each in cells]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    study = tmp_path_factory.mktemp("awkward")
    add_session(study, "007", awkward_reading())
    return study


@pytest.mark.parametrize("format", formats.FORMATS)
def test_text_stays_text(awkward, tmp_path, format):
    export_tables(awkward, out := tmp_path / "out", format=format, n_jobs=1)
    assert texts(out, format, "text") == AWKWARD_TEXTS
    assert set(texts(out, format, "participant")) == {"007"}


def test_a_users_columns_are_called_so_and_keep_their_values(tmp_path):
    first = reading(code=[1, 2], correct=["left", "right"], included=["x", "y"], id=[2**60 + 1, 1])
    first = replace(first, words=first.words.assign(status="noun", zipf=4.5))
    add_session(tmp_path, "a", first, "imported")
    add_session(tmp_path, "b", reading(1, code=["007", "NA"], CONDITION=[1.0, 2.0]), "imported")
    out = export(tmp_path)
    trials, words, entries = read(out, "trials"), read(out, "words"), codebook(out)
    assert trials["code"].tolist() == ["1", "2", "007", "NA"]
    assert trials["id"][0] == str(2**60 + 1)
    assert trials["condition"][2:].tolist() == ["1", "2"]
    assert words.loc[0, ["status", "given_status", "zipf"]].tolist() == ["complete", "noun", 4.5]
    own = {column for _, column in entries.index[entries["meaning"] == USERS_OWN]}
    assert own == {"code", "correct", "given_included", "id", "CONDITION", "given_status", "zipf"}


def test_a_table_too_long_for_a_sheet_goes_on_in_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "ROWS_IN_A_SHEET", 2)
    table = pa.table({"n": range(5)})
    with (
        pytest.warns(InputWarning, match="split over long to long_3"),
        formats.workbook(tmp_path, {"long": table.schema, "full": table.schema}) as append,
    ):
        list(map(append, ["long", "full", "long"], [table[:3], table[:2], table[3:]]))
    titles = openpyxl.load_workbook(tmp_path / "tables.xlsx").sheetnames
    assert titles == ["long", "long_2", "long_3", "full"]
    cells = [cell for title in titles for (cell,) in sheet_rows(tmp_path, title)]
    assert cells == ["n", 0, 1, "n", 2, 3, "n", 4, "n", 0, 1]


def test_a_failure_leaves_the_last_export_whole_and_other_files_are_never_replaced(tmp_path):
    add_session(tmp_path, "a", reading(note=["x" * 40_000, "\0"]))
    with pytest.warns(InputWarning, match="NUL"):
        out = export(tmp_path, "csv")
    before = {path: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(InputError, match="note of trials has a text of 40,000 characters"):
        export(tmp_path, "xlsx")
    assert {path: path.read_bytes() for path in out.iterdir()} == before
    (out / "mine.R").touch()
    with pytest.raises(InputError, match="left as it is"):
        export(tmp_path)


def test_sessions_without_words_or_that_failed_still_have_their_trials(tmp_path):
    add_session(tmp_path, "a", replace(reading(), words=pd.DataFrame()))
    before = set(tmp_path.glob("data/**/*.parquet"))
    add_session(tmp_path, "b", reading(1, trials=("x",)))
    max(set(tmp_path.glob("data/**/*.parquet")) - before, key=lambda f: f.stat().st_size).unlink()
    with pytest.warns(InputWarning) as caught:
        out = export(tmp_path)
    assert "could not be analysed" in str(caught[-1].message)
    assert read(out, "trials")["status"].tolist() == ["complete", "complete", "failed"]
    assert (len(read(out, "words")), len(read(out, "fixations"))) == (0, 2 * WORDS)
    assert str(tmp_path) not in (out / "README.txt").read_text(encoding="utf-8")
