"""What is probably a slip in a task's design, though a session could run."""

from collections import defaultdict
from collections.abc import Iterator

from relgaze.errors import did_you_mean
from relgaze.stimuli.columns import sheet_columns
from relgaze.stimuli.designs import items_by_condition
from relgaze.stimuli.findings import Finding
from relgaze.stimuli.settings import Task
from relgaze.stimuli.sheets import Sheet

_LEAST_LIKENESS = 0.8


def design_warnings(sheet: Sheet, task: str, own: Task) -> list[Finding]:
    """Warn of misspelt columns and names, uneven lists, and settings that have no effect."""
    found = [*_misspelt_columns(sheet, task, own), *_near_names(sheet), *_idle(sheet, task, own)]
    counts = items_by_condition(sheet.items)
    # A square whose items do not divide by its conditions leaves a difference of one.
    by_condition = zip(*(each.values() for each in counts.values()), strict=True)
    if len({sum(each.values()) for each in counts.values()}) > 1 or any(
        max(numbers) - min(numbers) > 1 and all(numbers) for numbers in by_condition
    ):
        message = "The lists are uneven. See the balance, and even them out unless that is meant."
        found.append(("list", None, message))
    if (
        own.trials
        and len(counts) > 1
        and own.trials < min(sum(x.values()) for x in counts.values())
    ):
        message = (
            f"tasks.{task}.trials shows only part of each list, so the items will not be balanced "
            "over the conditions. Set it to null."
        )
        found.append(("list", None, message))
    return [
        Finding(kind, text, sheet.path, row, is_fault=False, cause=text)
        for kind, row, text in found
    ]


_Slip = tuple[str, int | None, str]


def _misspelt_columns(sheet: Sheet, task: str, own: Task) -> Iterator[_Slip]:
    names = [column.name for column in sheet_columns(task, own) if not column.required]
    for heading in sheet.further:
        if hint := did_you_mean(heading, names, _LEAST_LIKENESS):
            yield "sheet", None, f"The column {heading!r} is only copied to the results.{hint}"


def _near_names(sheet: Sheet) -> Iterator[_Slip]:
    spellings: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for item in sheet.items:
        first, trial = item.rows[0], item.trial
        cells = [("condition", trial.condition, first), ("block", trial.block, first)]
        cells += [("list", name, first) for name in item.lists]
        cells += [("label", x.label, row) for x, row in zip(trial.lines, item.rows, strict=True)]
        for column, name, row in cells:
            if name:
                spellings[column, name.casefold()].setdefault(name, row)
    for (column, _), rows in spellings.items():
        usual, *others = rows
        for name in others:
            message = f"The {column} {name!r} counts as another than {usual!r}. Spell them alike."
            yield column, rows[name], message


def _idle(sheet: Sheet, task: str, own: Task) -> Iterator[_Slip]:
    trials = [item.trial for item in sheet.items]
    labels = {line.label for trial in trials if trial.practice for line in trial.lines}
    right = {"C"} if own.response == "choose" else {*own.scale, *"IRC" * (len(own.scale) == 2)}
    if own.feedback and (own.response == "none" or labels.isdisjoint(right)):
        message = (
            f"tasks.{task}.feedback needs practice rows whose labels give the right answer: C for "
            "choose, or an answer of the scale."
        )
        yield "practice", None, message
    if own.keep_prompt and not any(trial.prompt for trial in trials):
        yield "prompt", None, f"tasks.{task}.keep_prompt is set, but no item has a prompt."
