"""Read a task's stimulus sheet, and note each row that cannot be used as it stands."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from relgaze.data.text import Column
from relgaze.data.text.booleans import BOOLEAN_WORDS
from relgaze.data.text.spreadsheet import Rows, read_whole_rows
from relgaze.errors import InputError, did_you_mean, warn
from relgaze.stimuli.columns import further_columns, sheet_columns
from relgaze.stimuli.designs import check_versions
from relgaze.stimuli.findings import Finding
from relgaze.stimuli.items import CHOICES, LABELS, Item, read_items, variables
from relgaze.stimuli.regions import MARK, without_marks
from relgaze.stimuli.settings import TASKS, Task, TaskSettings
from relgaze.stimuli.trial import Line, Region

__all__ = ["LABELS", "Item", "Sheet", "Title", "read_sheet", "sheet_path"]

CONDITIONS = ("word", "question", "interest")

_SPELLINGS = {
    "label": {"i": "I", "r": "R", "c": "C", "irrelevant": "I", "relevant": "R", "correct": "C"},
    "condition": {name: name for name in CONDITIONS}
    | {"word search": "word", "own interest": "interest"},
    "practice": {word: "yes" if truth else "no" for word, truth in BOOLEAN_WORDS.items()}
    | {"y": "yes", "x": "yes", "practice": "yes", "n": "no"},
}
_SHOWN = ("text", "prompt", "heading")
_Regions = Mapping[int, tuple[Region, ...]]


@dataclass(frozen=True)
class Title:
    line: Line
    row: int
    topic: str | None
    practice: bool


@dataclass(frozen=True)
class Sheet:
    """The items or the titles of a file. No session runs while it has `faults`.

    Attributes:
        further: the heading of each further column, with its name in the results.
    """

    path: Path
    items: list[Item] = field(default_factory=list)
    titles: list[Title] = field(default_factory=list)
    faults: list[Finding] = field(default_factory=list)
    further: Mapping[str, str] = field(default_factory=dict)

    @property
    def topics(self) -> dict[str, str]:
        """The topic of each title that has one, by its text."""
        return {title.line.text: title.topic for title in self.titles if title.topic}

    def add_fault(self, kind: str, row: int, message: str, cause: str = "") -> None:
        self.faults.append(Finding(kind, message, self.path, row, cause=cause))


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
    own = settings.of(task)
    columns = sheet_columns(task, own)
    rows = _read_rows(path, task, own)
    if not rows:
        raise InputError(f"{path} has no rows below its header. Add a row for each line to show.")
    sheet = Sheet(path, further=further_columns(rows, columns))
    known = [column.name for column in columns]
    for column in _SPELLINGS if task in TASKS else ["practice"]:
        if column in known:
            _respell(sheet, rows, column)
    regions = _take_marks(sheet, rows, task, own)
    if task == "titles":
        _add_titles(sheet, rows, regions)
    else:
        if task not in TASKS:
            _respell_own_labels(rows, own)
        sheet.items.extend(read_items(rows, sheet.further, regions, task, own, sheet.add_fault))
        check_versions(sheet.items, sheet.add_fault)
    _check_blocks(sheet, task, own)
    sheet.faults.sort(key=lambda fault: fault.row or 0)
    return sheet


def _read_rows(path: Path, task: str, own: Task) -> Rows:
    """Return the rows that hold more than a note. Only text that is shown keeps its breaks."""
    columns = sheet_columns(task, own)
    # Its heading is matched as a known column's is, but it is a further column.
    noted = [Column("condition", required=False)] * (task == "question")
    names = [column.name for column in (*columns, *noted) if column.name not in _SHOWN]
    whole = [column.name for column in columns if column.keeps_breaks]

    def tidied(name: str, cell: str) -> str:
        return " ".join(cell.split()) if name in names else cell if name in whole else cell.strip()

    rows = read_whole_rows(path, [*columns, *noted], task.casefold())
    return {
        row: {name: tidied(name, cell) for name, cell in cells.items()}
        for row, cells in rows.items()
        if any(cells.get(column.name) for column in columns)
    }


def _take_marks(sheet: Sheet, rows: Rows, task: str, own: Task) -> _Regions:
    """Take the marks of regions out of the texts, and return each row's regions."""
    regions = {}
    if own.region_marks or (own.region_marks is None and task not in TASKS):
        for row, cells in rows.items():
            add_fault = partial(sheet.add_fault, "region", row)
            text, regions[row] = without_marks(cells["text"], add_fault)
            cells["text"] = re.sub(" {2,}", " ", text).strip(" ")
    elif own.region_marks is None:
        for row in [row for row, cells in rows.items() if MARK.search(cells["text"])][:1]:
            warn(
                f"{sheet.path}, row {row}: the brackets are shown as they stand. If they "
                f"mark a region, set tasks.{task}.region_marks to true in config.yaml."
            )
    return regions


def _respell(sheet: Sheet, rows: Rows, column: str) -> None:
    spellings = _SPELLINGS[column]
    for row, cells in rows.items():
        if (given := cells.get(column, "")).casefold() in spellings:
            cells[column] = spellings[given.casefold()]
        elif given:
            message = f"{given!r} cannot stand under {column}. Write {CHOICES[column]}."
            sheet.add_fault(column, row, message, "unknown")


def _respell_own_labels(rows: Rows, own: Task) -> None:
    """Any label stands, but in the letter case of the scale, or of I, R and C."""
    labelled = [cells for cells in rows.values() if cells.get("label")]
    are_letters = all(cells["label"].upper() in LABELS for cells in labelled)
    spellings = {each.casefold(): each for each in (*LABELS * are_letters, *own.scale)}
    for cells in labelled:
        cells["label"] = spellings.get(cells["label"].casefold(), cells["label"])


def _check_blocks(sheet: Sheet, task: str, own: Task) -> None:
    main = [item for item in sheet.items if not item.trial.practice]
    blocks = {item.trial.block for item in main if item.trial.block}
    for item in main:
        if blocks and not item.trial.block:
            message = f"Item {item.trial.item} has no block, though others do. Give it one."
            sheet.add_fault("block", item.rows[0], message, "none")
    for name in own.blocks:
        if name not in blocks:
            message = (
                f"No item is in the block {name!r}, which tasks.{task}.blocks in config.yaml "
                f"names.{did_you_mean(name, blocks)} Correct it there, or in the block column."
            )
            sheet.faults.append(Finding("block", message, sheet.path))


def _add_titles(sheet: Sheet, rows: Rows, regions: _Regions) -> None:
    has_topics = any(cells.get("topic") for cells in rows.values())
    for number, (row, cells) in enumerate(rows.items(), start=1):
        topic = unicodedata.normalize("NFKC", cells.get("topic", "")).casefold().strip(".") or None
        practice = cells.get("practice") == "yes"
        if not cells["text"]:
            sheet.add_fault("empty", row, "The title is empty. Write it, or delete the row.")
            continue
        if has_topics and not topic and not practice:
            sheet.add_fault("empty", row, "The title has no topic, though others do. Give it one.")
        line = Line(number, cells["text"], variables=variables(cells, sheet.further))
        line = replace(line, regions=regions.get(row, ()))
        sheet.titles.append(Title(line, row, topic, practice))
