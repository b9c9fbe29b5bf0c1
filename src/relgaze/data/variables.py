"""The user's own columns: which are numbers, and which describe whole trials.

They are stored as they were written, and typed when they are used. So a study gets the same
types whichever version stored it.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from relgaze.data.arrays import Ints
from relgaze.data.recording import AREA, FIXATED_ONLY, Recording
from relgaze.data.text.numbers import MISSING

# Whatever they hold, these name things. A condition 2 is not twice a condition 1.
_NAMES = {
    *("participant", "item", "trial", "text", "label", "layout", "eye", "status", "task", "source"),
    *("prompt", "response", "screen", "label_source", "sheet_label", "reader_label", "data_file"),
}
_CATEGORIES = {"condition", "cond", "region", "block", "list", "group", "visit", "subject", "subj"}
_ID = re.compile(r"(?i:(^|[\W_])(id|code)_?$)|[a-z](Id|ID|Code)$")
# No leading zero as in 007, no more digits than a float holds, and no code such as 2E5.
_NUMBER = re.compile(
    r"[-+]?(inf|(0|[1-9]\d{0,14})(e[-+]\d+)?|(0|[1-9]\d*)?[.,]\d+(e[-+]?\d+)?)", re.ASCII
)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_MISSING = {*MISSING, "-", "undefined", "undefinednull"}
_R_MISSING = "NA"

_ROLES = ("condition", "correct")
_DATA_VIEWERS_OWN = re.compile(r"IA_|IP_|EYE_|(CURRENT|NEXT|PREVIOUS|LAST)_(FIX|SAC)_")
_OF_ROWS = {
    *("participant", "trial", "label", "status", "start_ms", "end_ms", "x", "y", "pupil", "eye"),
    *("word", "text", "left", "top", "right", "bottom", "line", "sentence", "region", "scroll_y"),
    *("duration_ms", AREA, FIXATED_ONLY),
}


def typed_variables(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with each column of text that holds only numbers as numbers.

    Whole numbers become Int64, and others float64. The decimal mark may be a comma. Ids and
    categories stay text, and so does a column with a code such as 007, or with a comma that may
    mark thousands. R's NA is missing among numbers and categories. In other text it may be a word.
    """
    cells = {
        name: pd.factorize(column)
        for name, column in table.items()
        if column.dtype.kind == "O" and str(name).casefold() not in _NAMES
    }
    numerals = {
        name: found
        for name, (_, values) in cells.items()
        if not is_identifier(str(name)) and (found := _numerals(values)) is not None
    }
    has_decimal_comma = any(map(_proves_decimal_comma, numerals.values()))
    changed = {}
    for name, (codes, values) in cells.items():
        if name in numerals and _is_unambiguous(numerals[name], has_decimal_comma):
            changed[name] = _numbers(numerals[name], codes).set_axis(table.index)
        elif _R_MISSING in values and _may_lack_category(str(name).casefold(), len(values)):
            changed[name] = table[name].mask(codes == values.get_loc(_R_MISSING))
    if changed:
        table = table.copy(deep=False)
        for name, column in changed.items():
            table[name] = column
    return table


def is_identifier(name: str) -> bool:
    """Tell whether a column of that name holds ids or categories, even if they are digits."""
    return name.casefold() in _NAMES | _CATEGORIES or bool(_ID.search(name))


def nearly_numeric(table: pd.DataFrame) -> dict[str, str]:
    """Map each typed table's column that is text but looks like numbers to a cell at fault."""
    found = {}
    for name, column in table.items():
        if column.dtype.kind != "O" or is_identifier(str(name)):
            continue
        cells = [cell for cell in map(_plain, column.dropna().unique()) if cell not in _MISSING]
        odd = [cell for cell in cells if not _NUMBER.fullmatch(cell)]
        if 4 * len(odd) < len(cells) and not any(map(str.isdigit, odd)):
            found[str(name)] = next(iter(odd or [cell for cell in cells if "," in cell]), "")
    return {name: cell for name, cell in found.items() if cell}


def of_one_type(tables: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """Prepare tables for joining: a column that is text in any of them becomes text in all."""
    numeric = {name for x in tables for name, kind in x.dtypes.items() if kind.kind in "iuf"}
    mixed = {
        name
        for table in tables
        for name in numeric.intersection(table.columns)
        if pd.api.types.infer_dtype(table[name]) == "string" and table[name].notna().any()
    }
    types = [dict.fromkeys(mixed.intersection(table.columns), "string") for table in tables]
    return [table.astype(own) if own else table for table, own in zip(tables, types, strict=True)]


def with_typed_variables(recording: Recording, correct_column: str = "correct") -> Recording:
    """Return the recording with its trial variables in its trials, and its numbers as numbers.

    A Data Viewer report repeats each trial variable on all the trial's rows. Of other tables of
    fixations or words, only the condition and the answer are taken so. What the trials already
    have comes first. `condition` and `correct` are found in any letter case.
    """
    trials, roles = recording.trials, {*_ROLES, correct_column.casefold()}
    for rows in (recording.fixations, recording.words):
        is_report = any(name == "TRIAL_INDEX" or _DATA_VIEWERS_OWN.match(name) for name in rows)
        is_report |= rows is recording.fixations and recording.format.startswith("dataviewer")
        names = [
            name
            for name in rows
            if name.casefold() in roles
            or (is_report and name not in _OF_ROWS and not _DATA_VIEWERS_OWN.match(name))
        ]
        if names and len(rows) and len(trials):
            trials = _filled(trials, of_whole_trials(rows, names))
    for role in _ROLES:
        for name in [name for name in trials if name != role and name.casefold() == role]:
            trials = _filled(trials, trials.set_index("trial")[[name]].set_axis([role], axis=1))
    return replace(
        recording,
        trials=typed_variables(trials),
        words=typed_variables(recording.words),
        fixations=typed_variables(recording.fixations),
    )


def of_whole_trials(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Return, by trial, those of the columns that never vary within a trial."""
    groups = rows[names].groupby(rows["trial"].astype(object), sort=False)
    counts = groups.nunique().max()
    values = groups.first()[counts.index[counts == 1]]
    spelt = [name for name in values if name.casefold() == "item"]
    return values if "item" in values or not spelt else values.rename(columns={spelt[0]: "item"})


def _filled(trials: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """Return the trials with their gaps filled from `values`, which are by trial."""
    values = values.reindex(trials["trial"].astype(object)).set_axis(trials.index)
    spelling = {name.casefold(): name for name in trials}
    columns = dict(trials.items())
    for name, column in values.items():
        # A trials table's Condition outranks a report's condition, and then fills that name too.
        given = columns.get(name, columns.get(spelling.get(name.casefold())))
        if given is None:
            columns[name] = column
        elif given.isna().any():
            columns[name] = given.astype(object).where(given.notna(), column).infer_objects()
        else:
            columns[name] = given
    return pd.DataFrame(columns)


def _may_lack_category(name: str, n_values: int) -> bool:
    """Beside one other condition, NA is rather the second, such as "not ambiguous"."""
    return name in _CATEGORIES and (name != "condition" or n_values > 2)


def _plain(value: object) -> str:
    return str(value).strip().lower().replace("−", "-")


def _numerals(values: Iterable[object]) -> list[str] | None:
    """Return the values as numerals, with "" for a missing one, or None if any is no number."""
    numerals = []
    for cell in map(_plain, values):
        if cell not in _MISSING and not _NUMBER.fullmatch(cell):
            return None
        numerals.append("" if cell in _MISSING else cell)
    # A column of nothing but "none" or "?" is one of words.
    return numerals if any(numerals) else None


def _proves_decimal_comma(numerals: list[str]) -> bool:
    return any("," in cell and not _MAYBE_THOUSANDS.fullmatch(cell) for cell in numerals)


def _is_unambiguous(numerals: list[str], has_decimal_comma: bool) -> bool:
    marks = {mark for mark in ".," if any(mark in cell for cell in numerals)}
    if marks == {"."} and has_decimal_comma:
        return any("." in cell and not _MAYBE_THOUSANDS.fullmatch(cell) for cell in numerals)
    return "," not in marks or (marks == {","} and has_decimal_comma)


def _numbers(numerals: list[str], codes: Ints) -> pd.Series:
    # The code of a missing cell is -1, which picks the last.
    values = np.array([float(cell.replace(",", ".") or "nan") for cell in [*numerals, ""]])
    is_whole = all(cell.lstrip("+-").isdigit() for cell in numerals if cell)
    return pd.Series(values[codes]).astype("Int64" if is_whole else float)
