import zipfile

import openpyxl
import pandas as pd
import pytest

from relgaze.data import limits
from relgaze.data.readers.formats import read_recordings
from relgaze.data.text import Column, read_table
from relgaze.errors import InputError, InputWarning

COLUMNS = [Column("trial"), Column("x", number=True)]


def saved(path, *sheets, edit=lambda sheet: None):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        edit(sheet)
    book.save(path)
    return path


def test_pro_labs_workbook_reads_as_its_text_export(tmp_path):
    rows = [["Recording timestamp", "Sensor", "Gaze point X", "Gaze point Y"]]
    rows += [[at * 8333, "Eye Tracker", 400.125 + at, 300] for at in range(12)]
    rows[4][2:] = None, None
    text = tmp_path / "a.tsv"
    pd.DataFrame(rows).to_csv(text, sep="\t", header=False, index=False)
    (book,) = read_recordings(saved(tmp_path / "a.xlsx", rows[:7], rows[:1] + rows[7:]))
    pd.testing.assert_frame_equal(book.samples, read_recordings(text)[0].samples)
    assert book.samples["x"].count() == 11


def test_cells_are_read_as_meant_and_keep_their_row_numbers(tmp_path):
    def edit(sheet):
        sheet.merge_cells("A4:A5")
        sheet["A4"].number_format = "000"
        sheet["B4"].number_format = "0.0"

    rows = [["Title"], [], ["trial", "x"], [7, 1.234], [None, 2], ['a, "b"']]
    table = read_table(saved(tmp_path / "a.xlsx", rows, edit=edit), COLUMNS).rows
    assert table["trial"].to_dict() == {4: "007", 5: "007", 6: 'a, "b"'}
    assert table["x"].dropna().tolist() == [1.234, 2]


def test_a_worksheet_that_is_not_read_is_named(tmp_path):
    path = saved(tmp_path / "a.xlsx", [["notes"]], [["trial", "x"], [1, 2]])
    with pytest.warns(InputWarning, match="not read: Sheet1"):
        assert len(read_table(path, COLUMNS).rows) == 1


def test_a_formula_without_a_result_is_no_empty_cell(tmp_path):
    with pytest.raises(InputError, match="cell B2: the formula has no saved result"):
        read_table(saved(tmp_path / "a.xlsx", [["trial", "x"], [1, "=1+1"]]), COLUMNS)


def test_a_misstated_size_loses_no_row(tmp_path):
    path = saved(tmp_path / "a.xlsx", [["trial", "x"], [1, 2], [2, 3]])
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"A1:B3", b"A1:A1"))
    assert read_table(tmp_path / "b.xlsx", COLUMNS).rows["x"].tolist() == [2, 3]


def test_a_workbook_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STREAMED_WORKBOOK_BYTES", 8 * limits.KB)
    with pytest.raises(InputError, match="more than 8 KB"):
        read_table(saved(tmp_path / "a.xlsx", [["trial", "x"]]), COLUMNS)
