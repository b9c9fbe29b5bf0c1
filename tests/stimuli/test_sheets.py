import datetime
import zipfile

import openpyxl
import pytest

from relgaze.errors import InputError
from relgaze.stimuli.settings import TaskSettings
from relgaze.stimuli.sheets import read_sheet
from relgaze.stimuli.trial import Line, PlannedTrial
from tests.invented_sheets import HEADER, item_rows, write_sheet

ROWS = [
    ["1", "Où est-il?", 'He said "no", twice; then left.', "C", ""],
    ["1", "Où est-il?", "NA", "I", ""],
    ["2", "When?", "1969", "R", "yes"],
    ["2", "When?", "In July.", "C", "yes"],
]
TRIALS = [
    PlannedTrial("1", "Où est-il?", (Line(1, ROWS[0][2], "C"), Line(2, "NA", "I"))),
    PlannedTrial("2", "When?", (Line(1, "1969", "R"), Line(2, "In July.", "C")), practice=True),
]
IN_WORKBOOK = TaskSettings(question={"sheet": "book.xlsx"})


def trials_of(study, settings=None):
    sheet = read_sheet(study, "question", settings or TaskSettings())
    assert sheet.faults == []
    return [item.trial for item in sheet.items]


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    "dialect",
    [{}, {"delimiter": ";", "encoding": "cp1252"}, {"delimiter": "\t", "encoding": "utf-16"}],
)
def test_dialects_give_the_same_trials(tmp_path, dialect):
    write_sheet(tmp_path, ROWS, **dialect)
    assert trials_of(tmp_path) == TRIALS


def test_a_labs_own_headings_spellings_and_blank_repeats(tmp_path):
    rows = [
        ["Ou\u0300 est-il?", ' He said "no",\ttwice;  then left.', "correct", "no", ""],
        ["", "NA", "i", "", ""],
        [],
        ["When?", "", "", "TRUE", ""],
        ["", "1969", "r", "", ""],
        ["", "In\xa0Ju\xadly.", "c", "", ""],
    ]
    write_sheet(tmp_path, rows, header=["Question", "Sentence", "Label", "Practice", "Notes"])
    assert trials_of(tmp_path) == TRIALS


def test_a_sheet_sorted_by_label_keeps_its_items(tmp_path):
    write_sheet(tmp_path, [ROWS[0], ROWS[2], ROWS[1], ROWS[3]])
    assert trials_of(tmp_path) == TRIALS


def test_titles_alone_may_hold_commas_and_spaces(tmp_path):
    path = write_sheet(tmp_path, [], "titles")
    path.write_text('title\nSalt, sea and sand\n"Yes, bees dream"\nOwls\n', encoding="utf-8")
    titles = read_sheet(tmp_path, "titles", TaskSettings()).titles
    assert [title.line for title in titles] == [
        Line(1, "Salt, sea and sand"),
        Line(2, "Yes, bees dream"),
        Line(3, "Owls"),
    ]


def test_a_workbook_with_notes_title_rows_numbers_and_merged_cells(tmp_path):
    rows = [[1, *ROWS[0][1:]], [None, None, "NA", "I"], [], [2.0, "When?", 1969, "R", True]]
    book = workbook([["The text of each item"], [], HEADER, *rows, [None, None, "In July.", "C"]])
    for cells in ("A4:A5", "B4:B5", "E7:E8"):
        book.active.merge_cells(cells)
    book.create_sheet("Notes", 0).append(["label", "means"])
    book.save(tmp_path / "book.xlsx")
    assert trials_of(tmp_path, IN_WORKBOOK) == TRIALS
    items = read_sheet(tmp_path, "question", IN_WORKBOOK).items
    assert [item.rows for item in items] == [(4, 5), (7, 8)]


def test_numbers_read_as_they_are_shown(tmp_path):
    book = workbook([HEADER, [7, "How much?", 0.25, "C"], [None, None, 2.5, "I"]])
    for cell, shown in {"A2": "000", "C2": "0%", "C3": "0.00"}.items():
        book.active[cell].number_format = shown
    book.save(tmp_path / "book.xlsx")
    (trial,) = trials_of(tmp_path, IN_WORKBOOK)
    assert [trial.item, *(line.text for line in trial.lines)] == ["007", "25%", "2.50"]


def test_a_formula_gives_its_saved_result(tmp_path):
    workbook([HEADER, *ROWS[:2], ["=A2+1", *ROWS[2][1:]], ROWS[3]]).save(tmp_path / "raw.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "raw.xlsx") as raw,
        zipfile.ZipFile(tmp_path / "book.xlsx", "w") as saved,
    ):
        for name in raw.namelist():
            content = raw.read(name)
            for empty in (b"<v></v>", b"<v/>", b"<v />"):
                content = content.replace(empty, b"<v>2</v>")
            saved.writestr(name, content)
    assert trials_of(tmp_path, IN_WORKBOOK) == TRIALS


@pytest.mark.parametrize(
    ("value", "cause"),
    [("=C2", "no saved result"), ("#REF!", "the error #REF!"), (datetime.date(2020, 1, 2), "date")],
)
def test_a_cell_whose_text_is_lost_is_refused_by_row(tmp_path, value, cause):
    workbook([HEADER, ROWS[0], ["1", "", value, "I"]]).save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match=f"row 3, column text: .*{cause}"):
        trials_of(tmp_path, IN_WORKBOOK)


def test_of_two_worksheets_the_task_names_one(tmp_path):
    book = workbook([HEADER, *ROWS])
    book.copy_worksheet(book.active).delete_rows(4, 2)
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="several worksheets"):
        trials_of(tmp_path, IN_WORKBOOK)
    book.worksheets[1].title = "Question"
    book.save(tmp_path / "book.xlsx")
    assert trials_of(tmp_path, IN_WORKBOOK) == TRIALS[:1]


def test_files_that_are_no_sheet_are_refused(tmp_path):
    with pytest.raises(InputError, match="no stimulus sheet"):
        trials_of(tmp_path)
    write_sheet(tmp_path, [])
    with pytest.raises(InputError, match="no rows"):
        trials_of(tmp_path)
    workbook([["item", "prompt", "text", "lable"]]).save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="Should 'lable' be 'label'"):
        trials_of(tmp_path, IN_WORKBOOK)
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as archive:
        archive.writestr("content.xml", "")
    with pytest.raises(InputError, match="not an xlsx workbook"):
        trials_of(tmp_path, IN_WORKBOOK)


@pytest.mark.parametrize(
    ("row", "column", "value", "kind"),
    [
        (4, "label", "X", "label"),
        (4, "label", "", "label"),
        (4, "label", "C", "counts"),
        (7, "label", "I", "counts"),
        (4, "text", "", "empty"),
        (2, "item", "", "empty"),
        (4, "item", "q9", "counts"),
        (4, "prompt", "Another?", "prompt"),
        (4, "practice", "yes", "practice"),
        (2, "practice", "maybe", "practice"),
    ],
)
def test_a_bad_cell_is_a_fault_of_its_row(tmp_path, row, column, value, kind):
    rows = item_rows()
    rows[row - 2][HEADER.index(column)] = value
    write_sheet(tmp_path, rows)
    fault = read_sheet(tmp_path, "question", TaskSettings()).faults[0]
    assert (fault.row, fault.kind) == (row, kind)
