"""Everything that can be wrong with a sheet, by row."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from relgaze.errors import InputError
from relgaze.stimuli.design_checks import design_warnings
from relgaze.stimuli.designs import Assignment, items_of_list, list_names
from relgaze.stimuli.findings import Finding
from relgaze.stimuli.layout import Size, lay_out_prose, lay_out_trial
from relgaze.stimuli.lengths import check_lengths
from relgaze.stimuli.lists import plan_from_sheet
from relgaze.stimuli.obstacles import unsegmented
from relgaze.stimuli.settings import TASKS, QuestionSettings, SearchSettings, TaskSettings
from relgaze.stimuli.sheets import LABELS, Item, Sheet
from relgaze.stimuli.style import PageStyle
from relgaze.stimuli.trial import Line, PlannedTrial


def check_design(sheet: Sheet, task: str, settings: TaskSettings) -> list[Finding]:
    """Bad cells, wrong counts, duplicates, and length that predicts the label."""
    own, is_preset = settings.of(task), task in TASKS
    # A lab's own design may repeat a text, and natural texts are not matched in length.
    advice = [*_duplicates(sheet, is_preset), *check_lengths(sheet)]
    findings = [*sheet.faults, *design_warnings(sheet, task, own)]
    findings += [replace(each, is_fault=each.is_fault and is_preset) for each in advice]
    if sheet.path.suffix == ".csv" and (twin := sheet.path.with_suffix(".xlsx")).is_file():
        message = f"This is used, not {twin.name}. Delete one, or name that one in config.yaml."
        findings.append(Finding("sheet", message, sheet.path, is_fault=False))
    if isinstance(own, QuestionSettings | SearchSettings) and own.equal_counts:
        findings += _unequal_counts(sheet, task)
    try:
        for name in list_names(sheet.items) or [""]:
            plan_from_sheet(sheet, task, settings, "", Assignment(name))
    except InputError as error:
        message = str(error).replace(str(sheet.path), "The sheet", 1)
        if not sheet.faults or task in TASKS:  # or else they may be why
            findings.append(Finding("counts", message, sheet.path))
    return findings


def check_fit(
    sheet: Sheet, settings: TaskSettings, size_px: Size, style: PageStyle
) -> list[Finding]:
    """Report overflow and missing glyphs, and warn of text that is not divided into words."""
    screens = [(item.rows, item.trial) for item in sheet.items]
    per_screen = settings.titles.per_screen
    for at in range(0, len(sheet.titles), per_screen):
        titles = sheet.titles[at : at + per_screen]
        lines = [title.line for title in titles] + [Line(0, "")] * (per_screen - len(titles))
        screens.append((tuple(title.row for title in titles), PlannedTrial("", "", tuple(lines))))
    found = [
        (obstacle, rows[obstacle.line or 0])
        for rows, trial in screens
        for obstacle in lay_out_trial(trial, size_px, style).obstacles
    ]
    found += [
        (obstacle._replace(message=f"In the prompt: {obstacle.message}"), item.rows[0])
        for item in sheet.items
        for obstacle in lay_out_prose(item.trial.prompt, size_px, style).obstacles
    ]
    findings = [Finding(each.kind, each.message, sheet.path, row) for each, row in found]
    return findings + [
        Finding(each.kind, each.message, sheet.path, rows[each.line or 0], is_fault=False)
        for rows, trial in screens
        for each in unsegmented(trial)
    ]


def _duplicates(sheet: Sheet, of_prompts: bool) -> Iterator[Finding]:
    """Report what one participant would read twice. Versions of an item may share their texts."""
    repeats = dict(_repeats([(title.row, title.line.text) for title in sheet.titles]))
    for name in list_names(sheet.items) or [""]:
        items = items_of_list(sheet.items, name)
        lines = [pair for item in items for pair in zip(item.rows, item.trial.lines, strict=True)]
        repeats.update(_repeats([(row, line.text) for row, line in lines]))
    for row, first in repeats.items():
        message = f"This text is a duplicate of row {first}, and would be read twice. Replace one."
        yield Finding("duplicate", message, sheet.path, row)
    asked = [item for item in sheet.items if of_prompts and not item.trial.labelled_by_choice]
    for row, first in _repeats([(item.rows[0], item.trial.prompt) for item in asked]):
        message = f"This prompt is a duplicate of row {first}. Replace one, unless that is meant."
        yield Finding("duplicate", message, sheet.path, row, is_fault=False)


def _repeats(texts: list[tuple[int, str]]) -> Iterator[tuple[int, int]]:
    """Pair each row that repeats an earlier one, but for case and punctuation, with that one."""
    first_rows: dict[str, int] = {}
    for row, text in sorted(texts):
        words = (
            word.strip(".,;:!?'\"‘’“”()") for word in re.split(r"\s|(?<=\w)-", text.casefold())
        )
        key = " ".join(filter(None, words)).replace("’", "'")
        if key and (first := first_rows.setdefault(key, row)) != row:
            yield row, first


def _unequal_counts(sheet: Sheet, task: str) -> Iterator[Finding]:
    """Report the items whose counts of labels are unlike most of their condition.

    One with a bad label has been reported already.
    """
    faulty = {fault.row for fault in sheet.faults if fault.kind in ("label", "counts")}
    by_condition = defaultdict(list)
    for item in sheet.items:
        if not item.trial.practice and faulty.isdisjoint(item.rows):
            by_condition[item.trial.condition].append(item)
    for items in by_condition.values():
        usual = Counter(map(_counts, items)).most_common(1)[0][0]
        for item in items:
            if _counts(item) != usual:
                message = (
                    f"Item {item.trial.item} has {_counts(item)}, but others have {usual}. Correct "
                    f"it, or set tasks.{task}.equal_counts to false in config.yaml."
                )
                yield Finding("counts", message, sheet.path, item.rows[0], cause="unequal")


def _counts(item: Item) -> str:
    counts = Counter(line.label for line in item.trial.lines)
    labelled = ", ".join(f"{counts[label]} {label}" for label in LABELS if counts[label])
    return labelled or f"{len(item.rows)} lines"
