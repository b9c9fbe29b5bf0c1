"""A sheet's rows as items: which belong together, and whether they make a trial."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from relgaze.data.text.spreadsheet import Rows
from relgaze.stimuli.columns import holds_for_whole_items
from relgaze.stimuli.settings import RATINGS, TASKS, Task
from relgaze.stimuli.trial import Line, PlannedTrial, Region

LABELS = ("C", "R", "I")
CHOICES = {
    "label": "I, R or C",
    "condition": "word, question or interest",
    "practice": "yes, or leave the cell empty",
}
"""What to write in a column that takes only a few words."""

_OF_ITEM: tuple[str, ...] = ("prompt", "practice", "block")

AddFault = Callable[[str, int, str, str], None]
"""Takes a fault's kind, row, message and cause."""


@dataclass(frozen=True)
class Item:
    """An item, or one version of it, as a trial with its lines in the sheet's order.

    Attributes:
        rows: the sheet's row of each line.
        lists: those that its `list` cell names.
    """

    trial: PlannedTrial
    rows: tuple[int, ...]
    lists: tuple[str, ...] = ()


class _Version(NamedTuple):
    item: str
    condition: str = ""
    lists: str = ""


def presentation(task: str, settings: Task) -> dict[str, Any]:
    """Return the fields of a `PlannedTrial` that its task's settings decide."""
    return {
        "layout": settings.layout,
        "response": settings.response,
        "n_choices": settings.choices if settings.response == "choose" else 0,
        "scale": settings.scale if settings.response in RATINGS else (),
        "request": settings.request,
        "keeps_prompt": settings.keep_prompt,
        "min_reading_ms": settings.min_reading_ms,
        "notes_label_source": task not in TASKS or settings.response in RATINGS,
    }


def variables(cells: Mapping[str, str], names: Mapping[str, str]) -> dict[str, str]:
    """Return the cells of these further columns that are filled, by their names in the results."""
    return {name: cells[heading] for heading, name in names.items() if cells[heading]}


def read_items(
    rows: Rows,
    further: Mapping[str, str],
    regions: Mapping[int, tuple[Region, ...]],
    task: str,
    settings: Task,
    add_fault: AddFault,
) -> list[Item]:
    """Make an item of each group of rows that belong together, and report what is wrong."""
    named = _rows_by_item(rows, add_fault, may_be_unnamed=task in TASKS)
    versions: dict[_Version, Rows] = {}
    for name, own in named.items():
        versions |= {_Version(name): own} if task in TASKS else _versions(name, own, add_fault)
    of_trial = {x: further[x] for x in further if holds_for_whole_items(x, versions.values())}
    of_words = {x: further[x] for x in further if x not in of_trial}
    items = []
    for version, own in versions.items():
        name, first = version.item, min(own)
        shared: dict[str, str] = {
            column: _shared_cell(name, own, column, add_fault)
            for column in (*_OF_ITEM, "condition")
            if column in own[first] and column not in further
        }
        of_item = variables(own[first], of_trial)
        if "condition" in of_trial:  # It is recorded, but does not shape a preset's lists.
            shared["condition"] = of_item.pop(of_trial["condition"], "")
        # A row with none of these only heads its item, or lies under a merged cell.
        shown = [x for x in ("text", "label", "heading", "source") if x not in further]
        filled = {row: cells for row, cells in own.items() if any(map(cells.get, shown))}
        lines = tuple(
            Line(
                number,
                **{x: cells[x] for x in shown if x == "text" or cells.get(x)},
                variables=variables(cells, of_words),
                regions=regions.get(row, ()),
            )
            for number, (row, cells) in enumerate(filled.items(), start=1)
        )
        if "paragraph" not in further:
            lines = _in_paragraphs(lines, [cells.get("paragraph", "") for cells in filled.values()])
        is_practice = shared.get("practice") == "yes"
        trial = PlannedTrial(
            name,
            shared.get("prompt", ""),
            lines,
            labelled_by_choice=settings.response == "choose" and _is_judged(task, shared, lines),
            condition=shared.get("condition") or None,
            practice=is_practice,
            gives_feedback=is_practice and settings.feedback,
            block=shared.get("block") or None,
            variables=of_item,
            **presentation(task, settings),
        )
        lists = (each.strip() for each in version.lists.replace(";", ",").split(","))
        item = Item(trial, tuple(filled), tuple(dict.fromkeys(filter(None, lists))))
        for row, line in zip(item.rows, lines, strict=True):
            if not line.text:
                add_fault("empty", row, "The sentence is empty. Write it, or delete the row.", "")
        if task in TASKS:
            _check_preset_item(item, first, task, add_fault)
        else:
            _check_own_item(item, first, task, add_fault)
        items += [item] * bool(lines)
    return items


def _in_paragraphs(lines: tuple[Line, ...], names: list[str]) -> tuple[Line, ...]:
    """Break the line wherever the paragraph changes. An empty cell continues the one above."""
    marked: list[Line] = []
    paragraph = ""
    for line, name in zip(lines, names, strict=True):
        if marked and name not in ("", paragraph) and not marked[-1].text.endswith("\n"):
            marked[-1] = replace(marked[-1], text=marked[-1].text and f"{marked[-1].text}\n")
        paragraph = name or paragraph
        noted = {"paragraph": paragraph} if paragraph else {}
        marked.append(replace(line, variables={**noted, **line.variables}))
    return tuple(marked)


def _is_judged(task: str, shared: Mapping[str, str], lines: tuple[Line, ...]) -> bool:
    """Tell whether a pick is the reader's judgement, and no attempt at a right answer."""
    if task in TASKS:
        return task == "search" and shared["condition"] == "interest"
    return all(line.label != "C" for line in lines)


def _rows_by_item(rows: Rows, add_fault: AddFault, may_be_unnamed: bool) -> dict[str, Rows]:
    """Group the rows by item. An empty cell continues the item above.

    Where none is named, each prompt is an item.
    """
    is_named = not may_be_unnamed or any(cells.get("item") for cells in rows.values())
    column = "item" if is_named else "prompt"
    items: dict[str, Rows] = defaultdict(dict)
    name = ""
    for row, cells in rows.items():
        if name := " ".join(cells[column].split()) or name:
            items[name][row] = cells
        else:
            add_fault("empty", row, f"The row has no {column}, nor one above it. Fill it in.", "")
    if is_named:
        return items
    return {str(number): its_rows for number, its_rows in enumerate(items.values(), start=1)}


def _versions(name: str, rows: Rows, add_fault: AddFault) -> dict[_Version, Rows]:
    """Part an item's rows by condition and list. An empty cell continues the version above.

    A version that does not repeat its item's name shares the item's prompt, block and practice.
    """
    versions: dict[_Version, Rows] = defaultdict(dict)
    last = _Version(name)
    for row, cells in rows.items():
        condition = cells.get("condition") or last.condition
        lists = cells.get("list") or (last.lists if condition == last.condition else "")
        version = _Version(name, condition, lists)
        if version != last and version in versions:
            message = (
                f"Item {name} goes back to an earlier condition or list here. Keep the rows of "
                "each version together. If the column describes single sentences, rename it."
            )
            add_fault("condition", row, message, "mixed")
            return {}
        if condition != last.condition and _plain(condition) == _plain(last.condition):
            message = (
                f"Item {name} has {condition!r} here, below {last.condition!r}. Spell them alike."
            )
            add_fault("condition", row, message, "spelling")
            return {}
        above = rows[min(rows)] if version not in versions and not cells["item"] else {}
        kept = {x: above[x] for x in _OF_ITEM if x in above and not cells[x]}
        versions[version][row] = {**cells, **kept, "condition": condition}
        last = version
    if last.condition and not next(iter(versions)).condition:
        message = f"Item {name} has a condition further down, but none here. Fill it in."
        add_fault("condition", min(rows), message, "late")
        return {}
    return versions


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def _shared_cell(name: str, rows: Rows, column: str, add_fault: AddFault) -> str:
    """Return what an item's rows say in a column that holds for all of them."""
    given = {row: cells[column] for row, cells in rows.items() if cells[column]}
    if not given:
        return ""
    first = min(given)
    if others := [row for row in given if given[row].split() != given[first].split()]:
        message = (
            f"Item {name} has the {column} {given[others[0]]!r} here, but {given[first]!r} in row "
            f"{first}. Make them alike, or give each item a name of its own."
        )
        add_fault(column, others[0], message, "differs")
    elif column == "practice" and given[first] == "yes" and first != min(rows):
        message = f"Only part of item {name} is marked as practice. Mark all its rows, or none."
        add_fault(column, first, message, "part")
    return given[first]


def _check_own_item(item: Item, first: int, task: str, add_fault: AddFault) -> None:
    trial = item.trial
    if not trial.lines:
        add_fault("empty", first, f"Item {trial.item} has no text. Write it.", "no text")
    elif len(trial.lines) <= trial.n_choices:
        message = (
            f"Item {trial.item} has too few rows to choose {trial.n_choices} from. Give each "
            f"sentence a row, or change tasks.{task}.response or choices in config.yaml."
        )
        add_fault("counts", first, message, "too few")


def _check_preset_item(item: Item, first: int, task: str, add_fault: AddFault) -> None:
    """The presets ask for one right answer among labelled sentences, but in interest trials."""
    trial, name = item.trial, item.trial.item
    is_interest = task == "search" and trial.condition == "interest"
    if task == "search" and not trial.condition:
        message = f"Item {name} has no condition. Write {CHOICES['condition']}."
        add_fault("condition", first, message, "none")
    if not trial.prompt and not is_interest:
        add_fault("empty", first, f"Item {name} has no prompt. Write it in this row.", "no prompt")
    labels = {row: line.label for row, line in zip(item.rows, trial.lines, strict=True)}
    for row, label in labels.items():
        if is_interest and label:
            message = "The participant's choice labels an interest trial. Leave the label empty."
            add_fault("label", row, message, "")
        elif not is_interest and not label:
            add_fault("label", row, f"The label is empty. Write {CHOICES['label']}.", "")
    answers = [row for row, label in labels.items() if label == "C"]
    if len(labels) < 2:
        message = f"Item {name} has fewer than two sentences. Check its name, or add more."
        add_fault("counts", first, message, "too few")
    elif len(labels) < trial.n_choices:
        _check_own_item(item, first, task, add_fault)
    # Where a label is at fault, that may be the C.
    elif not is_interest and len(answers) != 1 and (answers or set(labels.values()) <= {*LABELS}):
        held = f"C in rows {', '.join(map(str, answers))}" if answers else "no C"
        message = f"Item {name} has {held}. Label exactly one sentence C: the answer."
        add_fault("counts", answers[1] if answers else first, message, held[:4])
