"""Read a table by the columns wanted, and point at its cells when they are wrong."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from relgaze.data.arrays import Ints
from relgaze.data.limits import MAX_COLUMNS, MAX_TEXT_BYTES
from relgaze.data.text.columns import GrowingArray, NumberGatherer, gatherer
from relgaze.data.text.damage import DamagedRows
from relgaze.data.text.formulas import unguarded
from relgaze.data.text.layout import Column, TableLayout, check_layout, find_layout
from relgaze.data.text.numbers import BadNumberError, check_decimal_marks
from relgaze.data.text.rows import RowParser, warn_of_cut_off_row
from relgaze.data.text.stream import read_chunks, read_head
from relgaze.errors import InputError

_SHOWN_CHARACTERS = 40
_ROWS_COMPARED = 10


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of a file, and what is needed to name a place in it.

    Attributes:
        rows: indexed by line number in the file, from 1, with the columns in the file's order.
            Number columns are float64, and the rest text, trimmed. An empty cell is missing.
        headings: what the file calls each column of `rows`.
        lacks_final_line_end: the last row's last cell may be cut short.
    """

    path: Path
    rows: pd.DataFrame
    headings: dict[str, str]
    lacks_final_line_end: bool = False

    def error(self, line: int, column: str, problem: str) -> InputError:
        """Return the error for one cell.

        `problem` follows its value: "is negative. Correct it.".
        """
        value = self.rows.at[line, column]
        return _cell_error(self.path, line, self.headings[column], value, problem)

    def refuse(self, is_wrong: ArrayLike, column: str, problem: str) -> None:
        """Raise `error` for the first of the rows marked by `is_wrong`, if there is any."""
        lines = self.rows.index[np.asarray(is_wrong, dtype=bool)]
        if len(lines):
            more = f" The same holds for {len(lines) - 1:,} more." if len(lines) > 1 else ""
            raise self.error(lines.min(), column, problem + more)

    def without(self, is_wrong: ArrayLike, column: str, problem: str) -> "Table":
        """Return the table without a few damaged rows, with a warning. Refuse more than a few."""
        is_wrong = np.asarray(is_wrong, dtype=bool)
        if not len(lines := self.rows.index[is_wrong]):
            return self
        damaged = DamagedRows()
        damaged.add(lines, self.error(lines[0], column, problem))
        damaged.settle(len(self.rows) - len(lines))
        return replace(self, rows=_kept(self.rows, ~is_wrong))


def read_table(
    path: Path | str,
    columns: Sequence[Column],
    *,
    layout: TableLayout | None = None,
    keep_others: bool = True,
    short_rows: bool = False,
    may_be_cut_off: bool = False,
    missing: tuple[str, ...] = (),
    decimal: str | None = None,
    max_bytes: int = MAX_TEXT_BYTES,
    sift: Callable[[bytes], bytes] = bytes,
) -> Table:
    """Read the table whose header names `columns`. It may have no rows.

    Empty rows and repeated headers are skipped. A last row that is cut off is left out, with an
    `InputWarning`.

    Args:
        layout: for a format that states its own, or one found already.
        keep_others: whether to read the other columns too, as text under their own headings.
        short_rows: whether a row may omit its last cells, which are then empty.
        may_be_cut_off: for what a program wrote as it went. A last row without a line end is also
            left out, with the warning, if its last cell seems cut short. So are a few rows
            with too few or too many cells, or with a cell that is no number.
        missing: what stands for an empty cell in the other columns.
        decimal: "." or ",", if known. It settles numbers such as 1,234.
        sift: is given each chunk of lines first, and may empty those that are no rows.

    Raises:
        InputError: with the file, and the line and column where there is one.
    """
    path = Path(path)
    head = read_head(path)
    layout = check_layout(path, head, layout or find_layout(head, columns), columns)
    if len(layout.headings) > MAX_COLUMNS:
        raise InputError(f"{path} has over {MAX_COLUMNS:,} columns. Export only those needed.")
    wanted = wanted_columns(layout, columns, keep_others, missing)
    headings = {column.name: layout.headings[at] or column.name for at, column in wanted}
    gatherers = {column.name: gatherer(column) for _, column in wanted}
    positions = sorted({at for at, _ in wanted})
    damaged = DamagedRows(are_tolerated=may_be_cut_off)
    parser = RowParser(path, layout, positions, short_rows, damaged)

    def error_of(bad: BadNumberError) -> InputError:
        return _cell_error(path, bad.cell.line, headings[bad.column], bad.cell.text, bad.problem)

    def note_damage(lines: Ints, bad: BadNumberError) -> None:
        damaged.add(lines.tolist(), error_of(bad))

    numbers = [each.converter for each in gatherers.values() if isinstance(each, NumberGatherer)]
    for converter in numbers:
        converter.on_damage = note_damage

    all_lines = GrowingArray(np.int32)
    try:
        with closing(read_chunks(path, max_bytes=max_bytes)) as chunks:
            for batch, lines in parser.batches(map(sift, chunks)):
                all_lines.extend(lines)
                cells_at = dict(zip(positions, batch, strict=True))
                for at, column in wanted:
                    gatherers[column.name].add(cells_at[at], lines)
        check_decimal_marks(numbers, layout.separator, decimal)
    except BadNumberError as bad:
        raise error_of(bad) from None

    joined = {name: gatherers.pop(name).values() for name in headings}
    for at, column in wanted:
        if not layout.headings[at] and pd.isna(joined[column.name]).all():
            del joined[column.name], headings[column.name]
    rows = pd.DataFrame(joined, copy=False)
    rows.index = pd.Index(all_lines.values(), copy=False)
    if damaged.lines:
        rows = _kept(rows, ~rows.index.isin(damaged.lines))
        damaged.settle(len(rows))
    last = [column.name for at, column in wanted if at == len(layout.headings) - 1]
    if may_be_cut_off and parser.lacks_final_line_end:
        is_cut = (_seems_cut_short(rows[name]) for name in last if name in rows)
        if parser.ends_in_short_row or any(is_cut):
            warn_of_cut_off_row(path, rows.index[-1])
            return Table(path, rows.iloc[:-1].copy(deep=False), headings)
    return Table(path, rows, headings, parser.lacks_final_line_end)


def wanted_columns(
    layout: TableLayout, columns: Sequence[Column], keep_others: bool, missing: tuple[str, ...]
) -> list[tuple[int, Column]]:
    """List each column to be read, with its position in the row, in the file's order."""
    found = layout.positions(columns)
    wanted = [(found[column.name][0], column) for column in columns if column.name in found]
    used = {at for at, _ in wanted}
    # The name of an absent column stays free, so that no other is taken for it.
    taken = {column.name for column in columns}
    for at, heading in enumerate(layout.headings if keep_others else ()):
        if at not in used:
            name = unguarded(pa.array([heading]))[0].as_py() or f"column {at + 1}"
            while name in taken:
                name += f" (column {at + 1})"
            wanted.append((at, Column(name, missing=missing)))
            taken.add(name)
    return sorted(wanted, key=lambda pair: pair[0])


def _kept(rows: pd.DataFrame, is_kept: NDArray[np.bool_]) -> pd.DataFrame:
    """Return some rows, without the categories that only the others had."""
    rows = rows.take(np.flatnonzero(is_kept))
    for name in rows.select_dtypes("category"):
        rows[name] = rows[name].cat.remove_unused_categories()
    return rows


def _seems_cut_short(cells: pd.Series) -> bool:
    """Tell whether a column's last cell looks like the mere beginning of those before it."""
    last, before = cells.iloc[-1], cells.iloc[-_ROWS_COMPARED - 1 : -1]
    if len(before) < _ROWS_COMPARED or before.isna().any():
        return False
    if pd.isna(last):
        return True
    if isinstance(last, str):
        return bool(before.iloc[-1].startswith(last) and not (cells.iloc[:-1] == last).any())
    # Each digit that is lost takes a factor of ten.
    return bool(5 * abs(last) < before.abs().min())


def _cell_error(path: Path, line: int, heading: str, value: object, problem: str) -> InputError:
    if pd.isna(value):
        shown = "the cell"
    elif isinstance(value, str):
        shown = repr(value[:_SHOWN_CHARACTERS] + "..." * (len(value) > _SHOWN_CHARACTERS))
    else:
        shown = f"{value:.15g}"
    return InputError(f"{path}, line {line}, column {heading}: {shown} {problem}")
