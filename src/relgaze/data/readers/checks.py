"""What must hold of a table of fixations or words, whichever program wrote it."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from relgaze.data.limits import MAX_COUNT
from relgaze.data.text import Table
from relgaze.errors import InputError, warn

BOX = ("left", "top", "right", "bottom")
NO_LABEL = ("NA", "#N/A", "<NA>", "NaN", "nan")
"""What R, spreadsheets and pandas write where a label is missing."""

_EMPTY = "is empty. Fill it in, or remove the row."

SUMS = ("total", "totals", "grand total", "sum", "mean", "average")
_IDS = {"participant": "participant", "trial": "trial", "TRIAL_INDEX": "trial"}


def require_rows(table: Table, what: str) -> None:
    """Refuse a table without rows, or with a spreadsheet's row of sums below them."""
    if table.rows.empty:
        raise InputError(
            f"{table.path} has a header, but no {what}. Check that it is the right file, and whole."
        )
    for column in present(table.rows, *_IDS):
        *before, last = map(str, table.rows[column].iloc[-2:])
        if before and before != [last] and last.casefold().rstrip(":") in SUMS:
            cause = (
                f"is no {_IDS[column]}, but sums up the rows above it. Remove this row or, if it "
                "is a real one, move it up."
            )
            raise table.error(table.rows.index[-1], column, cause)


def require_cells(table: Table, *columns: str) -> None:
    for column in columns:
        table.refuse(table.rows[column].isna(), column, _EMPTY)


def whole_numbers(table: Table, column: str) -> pd.Series:
    """Return a table's column as Int64, and refuse a cell that is no whole number."""
    values = table.rows[column]
    is_wrong = values.notna() & ((values % 1 != 0) | (values < 0) | (values > MAX_COUNT))
    table.refuse(is_wrong, column, "is not a count such as 1, 2 or 3. Correct it.")
    return values.astype("Int64")


def present(rows: pd.DataFrame, *columns: str) -> list[str]:
    return [column for column in columns if column in rows]


def in_order(rows: pd.DataFrame, first: Sequence[str]) -> pd.DataFrame:
    """Return the rows numbered from 0, with the given columns first."""
    names = [*present(rows, *first), *(name for name in rows if name not in first)]
    return pd.DataFrame({name: rows[name].array for name in names}, copy=False)


def checked_fixations(table: Table) -> pd.DataFrame:
    """Check a table of fixations, and return its rows in the file's order.

    A fixation may lack its position, but not its times, unless all have only a `duration_ms`.
    """
    if "duration_ms" in table.rows and table.rows[["start_ms", "end_ms"]].isna().all(axis=None):
        table.rows["duration_ms"] = pd.to_numeric(table.rows["duration_ms"], errors="coerce")
        is_wrong = ~(table.rows["duration_ms"] >= 0)
        table.refuse(is_wrong, "duration_ms", "is no duration. Give milliseconds, such as 212.5.")
        return in_order(table.rows, ("trial", "start_ms", "end_ms", "x", "y"))
    for column in ("trial", "start_ms", "end_ms"):
        table = table.without(table.rows[column].isna(), column, _EMPTY)
    table = table.without(
        table.rows["end_ms"] < table.rows["start_ms"],
        "end_ms",
        "is before the fixation's start. Give the time at which it ended, not its duration.",
    )
    rows = table.rows
    by_time = rows.sort_values("start_ms", kind="stable")
    eyes = by_time.groupby(present(rows, "participant", "trial", "eye"), dropna=False)
    overlaps = by_time["start_ms"] < eyes["end_ms"].shift()
    # Detectors keep the parts of a merged fixation beside it, as rejected.
    if overlaps.any() and "accepted" not in rows:
        warn(
            f"{table.path}, line {by_time.index[overlaps].min()}: this fixation begins before "
            f"another of its trial has ended ({overlaps.sum():,} in all). If they belong to "
            "different eyes or readers, add a column eye, or give each its own trial."
        )
    return in_order(rows, ("trial", "start_ms", "end_ms", "x", "y"))


def checked_words(table: Table, has_boxes: bool = True) -> pd.DataFrame:
    """Check a table of words, and return its rows in the file's order.

    `text` is "" for a region without words.
    """
    rows = table.rows
    require_cells(table, "trial", "word", *(BOX if has_boxes else ()))
    rows["word"] = whole_numbers(table, "word").astype("int64")
    table.refuse(rows["right"] < rows["left"], "right", "is left of the box's left. Correct it.")
    table.refuse(
        rows["bottom"] < rows["top"],
        "bottom",
        "is above the box's top. Give pixels from the top of the screen, downward.",
    )
    table.refuse(
        rows.duplicated(["trial", "word"]),
        "word",
        "numbers an earlier word of this trial too. Count the words across the whole screen, "
        "and give each screen its own trial.",
    )
    rows["text"] = rows["text"].fillna("") if "text" in rows else ""
    respell_labels(table)
    return in_order(rows, ("trial", "word", "text", *BOX))


def respell_labels(table: Table) -> None:
    """Turn the labels i, r and c into capitals, and R's NA into no label.

    Other classes stay as they are, since their case may matter.
    """
    rows = table.rows
    if "label" not in rows:
        return
    rows["label"] = rows["label"].mask(rows["label"].isin(NO_LABEL))
    labels = rows["label"].dropna().drop_duplicates()
    if labels.empty:
        return
    capitals = labels.str.upper()
    if capitals.isin(["I", "R", "C"]).all():
        rows["label"] = rows["label"].str.upper()
    elif len(twins := labels[capitals.duplicated()]):
        warn(
            f"{table.path}, line {twins.index[0]}: the label {twins.iloc[0]!r} differs from an "
            "earlier one only in letter case, and is a class of its own. If it is not meant to "
            "be, spell them alike."
        )


def taken(rows: pd.DataFrame, kept: NDArray[Any]) -> pd.DataFrame:
    """Return the rows at a mask or positions.

    `rows` is emptied as it goes, to be held only once.
    """
    part = pd.DataFrame({name: rows.pop(name).array[kept] for name in list(rows)}, copy=False)
    part.index = rows.index[kept]
    return part
