"""Beyond a limit, a file is refused before it can take much time or memory."""

import gzip
import io
import json
import os
import struct
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from relgaze.data import limits
from relgaze.data.ratings import read_rating_rows
from relgaze.data.readers import ReaderSettings, read_recordings
from relgaze.data.store.screens import read_png
from relgaze.data.text import Column
from relgaze.data.text.spreadsheet import read_rows
from relgaze.errors import InputError, InputWarning
from relgaze.stimuli.layout import lay_out_list, lay_out_prose
from relgaze.stimuli.style import PageStyle
from relgaze.workflows.config import load_config
from relgaze.workflows.model_file import load_model
from relgaze.workflows.recommend.documents import read_documents
from tests.fuzzing import samples

SHEET = "xl/worksheets/sheet1.xml"


def refused(message, read, *arguments, most_mb=20):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read(*arguments)
        assert tracemalloc.get_traced_memory()[1] < most_mb * limits.MB
    finally:
        tracemalloc.stop()


def read_sheet(path):
    return read_rows(path, [Column("text")], "question")


@pytest.fixture
def write(tmp_path):
    def write(name, contents):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return tmp_path / name

    return write


def workbook_with(old, new, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(samples.workbook([["text"], ["One"]]))) as valid,
        zipfile.ZipFile(packed, "w", method) as changed,
    ):
        assert old.encode() in valid.read(SHEET)
        for name in valid.namelist():
            member = valid.read(name)
            changed.writestr(name, member.replace(old.encode(), new.encode(), name == SHEET))
    return packed.getvalue()


END = "</sheetData>"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (END, "<row/>" * 500_000 + END, "unpacks to over 200 times"),
        (END, END + "<a>" * 200 + "</a>" * 200, "nested over 100 deep"),
        (END, END + '<mergeCells><mergeCell ref="A3:XFD999999"/></mergeCells>', "merged"),
        (END, END + '<hyperlinks><hyperlink ref="A1:Z999999"/></hyperlinks>', "linked"),
        ("<worksheet", '<!DOCTYPE w [<!ENTITY a "b">]><worksheet', "XML entities"),
    ],
    ids=["bomb", "deep", "merged", "linked", "entities"],
)
def test_workbooks(write, old, new, message):
    refused(message, read_sheet, write("a.xlsx", workbook_with(old, new)))


def test_a_workbook_that_understates_its_size(write):
    data = bytearray(workbook_with(END, " " * 30 * limits.MB + END))
    # In the archive's directory, a member's size stands 22 bytes before its name.
    struct.pack_into("<I", data, data.rindex(SHEET.encode()) - 22, 500)
    refused("Bad CRC", read_sheet, write("a.xlsx", data))


def test_a_workbook_whose_compression_cannot_be_bounded(write):
    data = workbook_with(END, END, zipfile.ZIP_BZIP2)
    refused("not compressed as workbooks are", read_sheet, write("a.xlsx", data))


def test_cells_in_the_far_corner_of_a_worksheet_cost_nothing(write):
    cells = '<c r="A1048576"><v>7</v></c><c r="XFD1048576"><v>8</v></c>'
    path = write("a.xlsx", workbook_with(END, f'<row r="1048576">{cells}</row>{END}'))
    assert read_sheet(path) == {2: {"text": "One"}, 1048576: {"text": "7"}}


def test_a_gzip_bomb(write):
    rows = b"1,100.5,200.5" + b" " * 1000 + b"\n"
    path = write("a.csv.gz", gzip.compress(b"time_ms,x,y\n" + rows * 17_000))
    refused("unpacks to over 200 times", read_recordings, path)


def test_an_endless_line(write):
    refused("line of over 1 MB", read_recordings, write("a.asc", "MSG 1 " + "a" * 30 * limits.MB))


def test_a_very_wide_table(write):
    path = write("a.csv", "text" + ",a" * limits.MAX_COLUMNS + "\n")
    refused("over 10,000 columns", read_documents, path)


def test_short_rows_under_a_wide_header(write):
    path = write("a.csv", "text" + ",a" * 5000 + "\n" + "One\n" * 100_000)
    refused("header seems wrong", read_documents, path)


def test_a_number_that_would_overflow(write):
    path = write("a.csv", "time_ms,x,y\n1,100,200\n2,1e160,200\n")
    refused(r"line 3, column x: '1e160' is beyond", read_recordings, path)


def test_the_largest_float_may_be_declared_a_lost_sample(write):
    path = write("a.csv", "t,a,b\n1,100,200\n2,3.4028235E+38,200\n3,100,200\n")
    columns = {"time": "t", "x": "a", "y": "b", "missing": ["3.4028235e38"]}
    (recording,) = read_recordings(path, ReaderSettings(columns=columns))
    assert recording.samples["x"].isna().tolist() == [False, True, False]


LAUGHS = "".join(f"    a{at + 1}: &a{at + 1} [{f'*a{at}, ' * 9}]\n" for at in range(9))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"exclusions:\n  by_hand:\n    a0: &a0 x\n{LAUGHS}", "aliases are expanded"),
        ("screen: &a {size_px: *a}", "nested over 20"),
        ("screen: " + "[" * 600, "nested over 20"),
        ("tasks:\n  question: &q {trials: 2}\n  search: {<<: *q}", "no setting .<<."),
        ("#" * 300_000, "more than 256 KB"),
        ("tasks: {titles: {trials: 1000000000}}", r"titles\.trials.*10000"),
        ("tasks: {titles: {per_screen: 1000000000}}", "per_screen.*1000"),
        ("calibration: {sample_ms: 1e18}", "sample_ms.*600000"),
        ("screen: {size_px: [1920000, 1080]}", "size_px.*16384"),
        ("screen: {size_px: [16000, 16000]}", "at most 67,108,864 pixels"),
        ("page: {line_spacing: 1e308}", "line_spacing.*must be from"),
    ],
    ids=lambda text: text[:20],
)
def test_settings(write, text, message):
    with pytest.raises(InputError, match=message):
        load_config(write("config.yaml", text).parent)


def test_deep_json(write):
    refused("nested too deeply", load_model, write("model.json", "[" * 200_000))
    paths = {name: write(name, contents) for name, contents in samples.bids().items()}
    physio = next(path for name, path in paths.items() if name.endswith(".gz"))
    write("task-read_physio.json", "[" * 200_000)
    refused("not valid JSON", read_recordings, physio)


def test_a_huge_model_file_is_not_read(write):
    path = write("model.json", json.dumps({}))
    os.truncate(path, limits.MAX_MODEL_BYTES + 1)
    refused("more than 256 MB", load_model, path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize(
    "read", [read_recordings, read_sheet, read_documents, read_rating_rows, load_model, read_png]
)
def test_a_pipe_is_not_waited_for(tmp_path, read):
    os.mkfifo(tmp_path / "pipe")
    refused("pipe or a device|damaged", read, tmp_path / "pipe")
    refused("pipe or a device|damaged", read, Path(os.devnull))


def test_a_huge_picture_is_not_unpacked(tmp_path):
    Image.new("1", (8200, 8200)).save(tmp_path / "a.png")
    refused("damaged", read_png, tmp_path / "a.png")


def test_a_recording_with_an_impossible_screen_is_still_read(write):
    text = samples.asc()["gaze.asc"].replace("1279 1023", "999999999 1023")
    with pytest.warns(InputWarning) as warned:
        (recording,) = read_recordings(write("a.asc", text))
    assert any("which no screen has" in str(each.message) for each in warned)
    assert recording.screen.size_px is None
    assert len(recording.samples) == len(samples.GAZE)


def test_a_text_that_could_never_fit_is_not_drawn():
    style = PageStyle(font_size_px=500)
    for layout in (
        lay_out_prose("m" * 5000, (1920, 1080), style),
        lay_out_list(["m" * 5000], (1920, 1080), style),
    ):
        assert "5,000 characters" in layout.obstacles[0].message
        assert not any(layout.lines)
