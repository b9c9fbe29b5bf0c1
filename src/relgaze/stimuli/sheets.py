"""Read a task's stimulus sheet, and note each row that cannot be used as it stands."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from relgaze.data.text import Column
from relgaze.data.text.booleans import BOOLEAN_WORDS
from relgaze.data.text.spreadsheet import Rows, read_rows
from relgaze.errors import InputError
from relgaze.stimuli.findings import Finding
from relgaze.stimuli.settings import TaskSettings
from relgaze.stimuli.trial import Line, PlannedTrial

LABELS = ("C", "R", "I")
CONDITIONS = ("word", "question", "interest")

_TEXT = Column("text", aliases=("sentence", "title"))
_PRACTICE = Column("practice", required=False)
_ITEM = Column("item", aliases=("item id", "item no", "item number", "trial"))
_SENTENCE_COLUMNS = (
    Column("prompt", aliases=("question",)),
    _TEXT,
    Column("label", aliases=("relevance",)),
    _PRACTICE,
)
_COLUMNS = {
    "question": (replace(_ITEM, required=False), *_SENTENCE_COLUMNS),
    # Interest trials share a prompt, so only their names tell them apart.
    "search": (_ITEM, *_SENTENCE_COLUMNS, Column("condition")),
    "titles": (_TEXT, Column("topic", required=False, aliases=("category",)), _PRACTICE),
}
_SPELLINGS = {
    "label": {"i": "I", "r": "R", "c": "C", "irrelevant": "I", "relevant": "R", "correct": "C"},
    "condition": {name: name for name in CONDITIONS}
    | {"word search": "word", "own interest": "interest"},
    "practice": {word: "yes" if truth else "no" for word, truth in BOOLEAN_WORDS.items()}
    | {"y": "yes", "x": "yes", "practice": "yes", "n": "no"},
}
_CHOICES = {
    "label": "I, R or C",
    "condition": "word, question or interest",
    "practice": "yes, or leave the cell empty",
}


@dataclass(frozen=True)
class Item:
    """A trial with its lines in the sheet's order, and the row of each."""

    trial: PlannedTrial
    rows: tuple[int, ...]


@dataclass(frozen=True)
class Title:
    line: Line
    row: int
    topic: str | None
    practice: bool


@dataclass(frozen=True)
class Sheet:
    """The items or the titles of a file. No session runs while it has `faults`."""

    path: Path
    items: list[Item] = field(default_factory=list)
    titles: list[Title] = field(default_factory=list)
    faults: list[Finding] = field(default_factory=list)

    @property
    def topics(self) -> dict[str, str]:
        """The topic of each title that has one, by its text."""
        return {title.line.text: title.topic for title in self.titles if title.topic}

    def add_fault(self, kind: str, row: int, message: str) -> None:
        self.faults.append(Finding(kind, message, self.path, row))


def sheet_path(study: Path | str, task: str, settings: TaskSettings) -> Path:
    """Return the file that is named, or the workbook that has taken a CSV file's place."""
    # A config.yaml that was written on Windows should work anywhere.
    path = Path(study, settings.of(task).sheet.replace("\\", "/"))
    if path.suffix == ".csv" and not path.exists() and path.with_suffix(".xlsx").is_file():
        return path.with_suffix(".xlsx")
    return path


def read_sheet(study: Path | str, task: str, settings: TaskSettings) -> Sheet:
    """Read the stimulus sheet of a task, and note the faults of its rows.

    Raises:
        InputError: if the file is no table with the task's columns.
    """
    path = sheet_path(study, task, settings)
    if not path.is_file():
        raise InputError(
            f"There is no stimulus sheet {path}. Name yours as tasks.{task}.sheet in config.yaml, "
            "or get the ones that come with relgaze by `relgaze init DIR`."
        )
    rows = read_rows(path, _COLUMNS[task], task)
    if not rows:
        raise InputError(f"{path} has no rows below its header. Add a row for each line to show.")
    sheet = Sheet(path)
    for number, cells in rows.items():
        _respell(sheet, number, cells)
    if task == "titles":
        _add_titles(sheet, rows)
    else:
        for name, its_rows in _rows_by_item(sheet, rows).items():
            _add_item(sheet, name, its_rows)
    sheet.faults.sort(key=lambda fault: fault.row or 0)
    return sheet


def _respell(sheet: Sheet, row: int, cells: dict[str, str]) -> None:
    for column, spellings in _SPELLINGS.items():
        if (given := cells.get(column, "")).casefold() in spellings:
            cells[column] = spellings[given.casefold()]
        elif given:
            message = f"{given!r} cannot stand under {column}. Write {_CHOICES[column]}."
            sheet.add_fault(column, row, message)


def _add_titles(sheet: Sheet, rows: Rows) -> None:
    has_topics = any(cells.get("topic") for cells in rows.values())
    for number, (row, cells) in enumerate(rows.items(), start=1):
        topic = unicodedata.normalize("NFKC", cells.get("topic", "")).casefold().strip(".") or None
        practice = cells.get("practice") == "yes"
        if not cells["text"]:
            sheet.add_fault("empty", row, "The title is empty. Write it, or delete the row.")
            continue
        if has_topics and not topic and not practice:
            sheet.add_fault("empty", row, "The title has no topic, though others do. Give it one.")
        sheet.titles.append(Title(Line(number, cells["text"]), row, topic, practice))


def _rows_by_item(sheet: Sheet, rows: Rows) -> dict[str, Rows]:
    """Group the rows by item. An empty cell continues the item above.

    Where none is named, each prompt is an item.
    """
    column = "item" if any(cells.get("item") for cells in rows.values()) else "prompt"
    items: dict[str, Rows] = defaultdict(dict)
    name = ""
    for row, cells in rows.items():
        if name := cells[column] or name:
            items[name][row] = cells
        else:
            sheet.add_fault("empty", row, f"The row has no {column}, nor one above it. Fill it in.")
    if column == "item":
        return items
    return {str(number): its_rows for number, its_rows in enumerate(items.values(), start=1)}


def _add_item(sheet: Sheet, name: str, rows: Rows) -> None:
    first = min(rows)
    prompt, condition, practice = (
        _shared_cell(sheet, name, rows, column) for column in ("prompt", "condition", "practice")
    )
    by_choice = condition == "interest"
    if "condition" in rows[first] and not condition:
        message = f"Item {name} has no condition. Write {_CHOICES['condition']}."
        sheet.add_fault("condition", first, message)
    if not prompt and not by_choice:
        sheet.add_fault("empty", first, f"Item {name} has no prompt. Write it in this row.")

    # A row with neither only heads its item, or lies under a merged cell.
    rows = {row: cells for row, cells in rows.items() if cells["text"] or cells["label"]}
    for row, cells in rows.items():
        if not cells["text"]:
            sheet.add_fault("empty", row, "The sentence is empty. Write it, or delete the row.")
        if by_choice and cells["label"]:
            message = "The participant's choice labels an interest trial. Leave the label empty."
            sheet.add_fault("label", row, message)
        elif not by_choice and not cells["label"]:
            sheet.add_fault("label", row, f"The label is empty. Write {_CHOICES['label']}.")
    answers = [row for row, cells in rows.items() if cells["label"] == "C"]
    if len(rows) < 2:
        message = f"Item {name} has fewer than two sentences. Check its name, or add more."
        sheet.add_fault("counts", first, message)
    elif not by_choice and len(answers) != 1:
        held = f"C in rows {', '.join(map(str, answers))}" if answers else "no C"
        message = f"Item {name} has {held}. Label exactly one sentence C: the answer."
        sheet.add_fault("counts", answers[1] if answers else first, message)

    lines = tuple(
        Line(number, cells["text"], cells["label"] or None)
        for number, cells in enumerate(rows.values(), start=1)
    )
    trial = PlannedTrial(name, prompt, lines, 1, by_choice, condition or None, practice == "yes")
    if lines:
        sheet.items.append(Item(trial, tuple(rows)))


def _shared_cell(sheet: Sheet, name: str, rows: Mapping[int, dict[str, str]], column: str) -> str:
    """Return what an item's rows say in a column that holds for all of them."""
    given = {row: cells[column] for row, cells in rows.items() if cells.get(column)}
    if not given:
        return ""
    first = min(given)
    if others := [row for row in given if given[row] != given[first]]:
        sheet.add_fault(
            column,
            others[0],
            f"Item {name} has the {column} {given[others[0]]!r} here, but {given[first]!r} in row "
            f"{first}. Make them alike, or give each item a name of its own.",
        )
    elif column == "practice" and given[first] == "yes" and first != min(rows):
        message = f"Only part of item {name} is marked as practice. Mark all its rows, or none."
        sheet.add_fault(column, first, message)
    return given[first]
