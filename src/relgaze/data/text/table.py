"""Read a table by the columns wanted, and point at its cells when they are wrong."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from relgaze.data.text.layout import Column, Layout, check_layout, find_layout
from relgaze.data.text.numbers import BadNumberError, NumberColumn, check_decimal_marks
from relgaze.data.text.rows import RowParser
from relgaze.data.text.stream import MAX_BYTES, read_chunks, read_head
from relgaze.errors import InputError

MAX_COLUMNS = 10_000
_SHOWN_CHARACTERS = 40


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
        """The error for one cell. `problem` follows its value: "is negative. Correct it."."""
        value = self.rows.at[line, column]
        return _cell_error(self.path, line, self.headings[column], value, problem)

    def refuse(self, is_wrong: ArrayLike, column: str, problem: str) -> None:
        """Raise `error` for the first of the rows marked by `is_wrong`, if there is any."""
        lines = self.rows.index[np.asarray(is_wrong, dtype=bool)]
        if len(lines):
            more = f" The same holds for {len(lines) - 1:,} more." if len(lines) > 1 else ""
            raise self.error(lines.min(), column, problem + more)


def read_table(
    path: Path | str,
    columns: Sequence[Column],
    *,
    layout: Layout | None = None,
    keep_others: bool = True,
    short_rows: bool = False,
    decimal: str | None = None,
    max_bytes: int = MAX_BYTES,
) -> Table:
    """Read the table whose header names `columns`. It may have no rows.

    Empty rows and repeated headers are skipped. A last row that is cut off is left out, with an
    `InputWarning`.

    Args:
        layout: for a format that states its own, or one found already.
        keep_others: whether to read the other columns too, as text under their own headings.
        short_rows: whether a row may omit its last cells, which are then empty.
        decimal: "." or ",", if known. It settles numbers such as 1,234.

    Raises:
        InputError: with the file, and the line and column where there is one.
    """
    path = Path(path)
    head = read_head(path)
    layout = check_layout(path, head, layout or find_layout(head, columns), columns)
    if len(layout.headings) > MAX_COLUMNS:
        raise InputError(f"{path} has over {MAX_COLUMNS:,} columns. Export only those needed.")
    names = _column_names(layout, columns, keep_others)
    headings = {name: layout.headings[at] or name for at, name in names.items()}
    numbers = {column.name: NumberColumn(column.name) for column in columns if column.number}
    parser = RowParser(path, layout, list(names), short_rows)

    parts: dict[str, list[Any]] = {name: [] for name in names.values()}
    line_parts = []
    try:
        with closing(read_chunks(path, max_bytes=max_bytes)) as chunks:
            for batch, lines in parser.batches(chunks):
                line_parts.append(lines)
                for name, cells in zip(parts, batch, strict=True):
                    number = numbers.get(name)
                    parts[name].append(number.convert(cells, lines) if number else _trimmed(cells))
        check_decimal_marks(list(numbers.values()), layout.separator, decimal)
    except BadNumberError as bad:
        line, text = bad.cell
        raise _cell_error(path, line, headings[bad.column], text, bad.problem) from None

    # Each column's parts are let go as it is joined, so that the table is never held twice.
    joined = {name: _joined(parts.pop(name)) for name in names.values()}
    for at, name in names.items():
        if not layout.headings[at] and pd.isna(joined[name]).all():
            del joined[name], headings[name]
    rows = pd.DataFrame(joined, copy=False)
    rows.index = pd.Index(np.concatenate(line_parts), copy=False)
    return Table(path, rows, headings, parser.lacks_final_line_end)


def _column_names(layout: Layout, columns: Sequence[Column], keep_others: bool) -> dict[int, str]:
    """The name to give each cell that is read, by its position in the row."""
    names = {positions[0]: name for name, positions in layout.positions(columns).items()}
    taken = set(names.values())
    for at, heading in enumerate(layout.headings if keep_others else ()):
        if at not in names:
            name = heading or f"column {at + 1}"
            while name in taken:
                name += f" (column {at + 1})"
            names[at] = name
            taken.add(name)
    return dict(sorted(names.items()))


def _trimmed(cells: pa.Array) -> pa.Array:
    trimmed = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def _joined(parts: list[Any]) -> Any:
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    return pa.chunked_array(parts).to_pandas()


def _cell_error(path: Path, line: int, heading: str, value: object, problem: str) -> InputError:
    if pd.isna(value):
        shown = "the cell"
    elif isinstance(value, str):
        shown = repr(value[:_SHOWN_CHARACTERS] + "..." * (len(value) > _SHOWN_CHARACTERS))
    else:
        shown = f"{value:.15g}"
    return InputError(f"{path}, line {line}, column {heading}: {shown} {problem}")
