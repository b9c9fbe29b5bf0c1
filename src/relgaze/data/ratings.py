"""Read a table of `user, item, rating`, as people save it."""

import re
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from relgaze.data.limits import MAX_PREAMBLE_LINES
from relgaze.data.text import Column, Table, TableLayout, find_layout, read_head, read_table
from relgaze.data.text.archive import is_workbook
from relgaze.data.text.booleans import BOOLEAN_WORDS
from relgaze.data.text.cells import split_line
from relgaze.data.text.layout import SEPARATORS
from relgaze.data.text.numbers import BadNumberError, NumberColumn, check_decimal_marks
from relgaze.data.text.spreadsheet import read_workbook
from relgaze.errors import InputError, warn


def _with_ids(*names: str) -> tuple[str, ...]:
    return tuple(heading for name in names for heading in (f"{name} id", name))


_USERS = _with_ids("user", "rater", "participant", "reader", "subject", "person", "customer")
_ITEMS = _with_ids("item", "movie", "document", "doc", "article", "book", "product", "title")
_USER = Column("user", aliases=(*_USERS, "uid", "user name"))
_ITEM = Column("item", aliases=(*_ITEMS, "iid", "text"))
_RATING = Column("rating", aliases=("ratings", "score", "stars", "grade", "liked", "like", "value"))
_COLUMNS = (_USER, _ITEM, _RATING)
_NAMES = ("user", "item", "rating")

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_UNIX_TIME = re.compile(r"\d{9,13}")
# From 0 to 10 by halves. A column with more values may as well hold ids.
_MOST_LEVELS = 21
_ADD_HEADER = "Add a first row that names the columns user, item and rating."


def read_ratings(path: Path | str, *, scale: tuple[float, float] | None = None) -> pd.DataFrame:
    """Read a table of ratings, with `rating` as float, and `user`, `item` and others as text.

    It has at least one row, and one for each user and item: a row that repeats a rating is
    dropped, with an `InputWarning`. See docs/reference/recordings.md for the forms that are read.

    Args:
        path: the file.
        scale: the lowest and the highest rating allowed.

    Raises:
        InputError: with the line of a cell that is empty, no number or off the scale, or both
            lines where a user gives an item two different ratings.

    Example:
        >>> read_ratings("ratings.csv", scale=(1, 5))["rating"].head(3).tolist()
        [1.0, 2.0, 3.0]
    """
    return without_repeats(read_rating_rows(Path(path), scale))


def read_rating_rows(path: Path, scale: tuple[float, float] | None = None) -> Table:
    """Read and check a table of ratings, keeping its line numbers and repeated rows."""
    if scale is not None and not scale[0] < scale[1]:
        raise InputError(
            f"No scale runs from {scale[0]:g} to {scale[1]:g}. Give its lowest rating first."
        )
    if is_workbook(path):
        columns = (_USER, _ITEM, replace(_RATING, number=True))
        table, separator = read_workbook(path, columns, "ratings"), "\t"
    else:
        table, separator = _read_text(path)
    if table.rows.empty:
        raise InputError(f"{path} has no ratings below its header. Add a row for each rating.")
    for name in _NAMES:
        table.refuse(table.rows[name].isna(), name, "is empty. Fill it in, or remove the row.")
    rows = table.rows.assign(rating=_numbers(table, separator)).astype({"user": str, "item": str})
    table = replace(table, rows=rows[[*_NAMES, *rows.columns.drop(list(_NAMES))]])
    if scale is not None:
        problem = f"is off the scale from {scale[0]:g} to {scale[1]:g}. Correct it, or the scale."
        table.refuse(~rows["rating"].between(*scale), "rating", problem)
    _warn_of_lookalikes(table)
    return table


def without_repeats(table: Table) -> pd.DataFrame:
    """Return the first row of each user and item, if the others agree with it."""
    rows = table.rows
    repeats = rows.index[rows.duplicated(["user", "item"])]
    if len(repeats):
        lines = rows.index.to_series()
        first = lines.groupby([rows["user"], rows["item"]]).transform("first")[repeats]
        ratings = rows["rating"]
        conflicts = repeats[ratings[repeats].to_numpy() != ratings[first].to_numpy()]
        if len(conflicts):
            line, earlier = conflicts[0], first[conflicts[0]]
            more = f" The same holds for {len(conflicts) - 1:,} more." * (len(conflicts) > 1)
            raise InputError(
                f"{table.path}, lines {earlier} and {line}: user {rows.at[line, 'user']!r} rates "
                f"item {rows.at[line, 'item']!r} both {ratings[earlier]:g} and {ratings[line]:g}. "
                f"Remove one of the rows.{more}"
            )
        warn(
            f"{table.path}: left out {len(repeats):,} duplicate rating(s). The first is on line "
            f"{repeats[0]}, which repeats line {first.iloc[0]}."
        )
    return rows.drop(index=repeats).reset_index(drop=True)


def _warn_of_lookalikes(table: Table) -> None:
    """Warn of ids that differ only in letter case. They stay apart, since they may be two."""
    for column in ("user", "item"):
        first_spelling: dict[str, str] = {}
        for line, name in table.rows[column].drop_duplicates().items():
            key = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
            if (first := first_spelling.setdefault(key, name)) != name:
                warn(
                    f"{table.path}, line {line}: {name!r} and {first!r} were taken for two "
                    f"{column}s. If they are one, spell them alike, and look for other such pairs."
                )
                break


def _numbers(table: Table, separator: str) -> pd.Series:
    cells = table.rows["rating"]
    if (truths := cells.str.lower().map(BOOLEAN_WORDS)).notna().all():
        return truths.astype(float)
    not_a_number = "is not a number. Correct it, or remove the row."
    converter = NumberColumn(_RATING)
    try:
        numbers = converter.convert(pa.array(cells.tolist(), pa.string()), cells.index.to_numpy())
        check_decimal_marks([converter], separator, None)
    except BadNumberError as bad:
        # Other tables allow an empty cell, and the converter's remedy offers one.
        problem = not_a_number if "empty" in bad.problem else bad.problem
        raise table.error(bad.cell.line, "rating", problem) from None
    table.refuse(np.isnan(numbers), "rating", not_a_number)
    return pd.Series(numbers, cells.index)


def _read_text(path: Path) -> tuple[Table, str]:
    """Every cell as text, and the separator."""
    head = read_head(path)
    lines = head.split("\n", MAX_PREAMBLE_LINES)[:MAX_PREAMBLE_LINES]
    layout = find_layout(head, _COLUMNS)
    if layout is None or layout.lacks(_COLUMNS):
        if colons := _double_colon_layout(lines):
            return _read_double_colons(path, colons), colons.separator
        if bare := _headerless_layout(lines):
            return _read_headerless(path, bare), bare.separator
    table = read_table(path, _COLUMNS, layout=layout)
    assert layout is not None
    return table, layout.separator


def _double_colon_layout(lines: list[str]) -> TableLayout | None:
    """`user::item::rating[::time]` is read as cells between colons, every second one empty."""
    for at, line in enumerate(lines):
        if (n_cells := line.count("::") + 1) >= len(_NAMES):
            named = TableLayout(tuple(line.strip().split(":")), ":", at + 1, header=line)
            if not named.lacks(_COLUMNS):
                return named
            return TableLayout(tuple("::".join((*_NAMES, "time")[:n_cells]).split(":")), ":", at)
    return None


def _read_double_colons(path: Path, layout: TableLayout) -> Table:
    table = read_table(path, _COLUMNS, layout=layout)
    for name, heading in table.headings.items():
        if heading not in layout.headings:
            problem = "follows a single colon. Part the cells with '::', or save the table as CSV."
            table.refuse(table.rows[name].notna(), name, problem)
    return table


def _headerless_layout(lines: list[str]) -> TableLayout | None:
    """Return a layout if the first row is two names, a number and perhaps a Unix time.

    A title may precede it.
    """
    for separator in SEPARATORS:
        rows = ([cell.strip() for cell in split_line(line, separator)] for line in lines)
        at, cells = next(((at, row) for at, row in enumerate(rows) if any(row[1:])), (0, []))
        has_time = len(cells) == len(_NAMES) + 1 and _UNIX_TIME.fullmatch(cells[-1])
        if (len(cells) == len(_NAMES) or has_time) and _NUMBER.fullmatch(cells[2]):
            return TableLayout((*_NAMES, "time")[: len(cells)], separator, at)
    return None


def _read_headerless(path: Path, layout: TableLayout) -> Table:
    table = read_table(path, _COLUMNS, layout=layout)
    rows = table.rows
    if rows.head(1).to_numpy().tolist() == [["0", "1", "2"]]:
        raise InputError(f"{path}, line {rows.index[0]}: 0, 1, 2 may be a header. {_ADD_HEADER}")
    n_levels = rows["rating"].nunique()
    for name in ("user", "item"):
        values = rows[name].dropna().unique()
        if n_levels > _MOST_LEVELS >= len(values) and all(map(_NUMBER.fullmatch, values)):
            raise InputError(
                f"{path} has no header, and either of two columns could hold its ratings. "
                f"{_ADD_HEADER}"
            )
    warn(f"{path} has no header. Its columns were taken as {', '.join(layout.headings)}.")
    return table
