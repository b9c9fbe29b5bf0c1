"""BIDS's tables: tabs, `n/a`, and no header in a gzipped one. What is written reads back exactly.

Text that would break a row, or pass for a missing value, is put in double quotes. Only inside
those does a backslash escape anything.
"""

import gzip
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from relgaze.data.bids.notes import ColumnNote, ColumnNotes
from relgaze.data.limits import MAX_COLUMNS, MAX_NUMBER, TOO_LARGE
from relgaze.data.text import read_chunks
from relgaze.data.text.damage import DamagedRows
from relgaze.data.text.formulas import guarded, unguarded
from relgaze.errors import InputError

MISSING = "n/a"
_ROWS_AT_ONCE = 2**16
_NEEDS_QUOTES = re.compile(r'\A(n/a|(?i:nan))?\Z|["\x00-\x1f]|\A\s|\s\Z')
_NO_NUMBER = pa.array([MISSING, "", "nan", "NaN", "NA"])
_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"
_TEXTS = ("text", "string", "category")


def layout_of(table: pd.DataFrame, reserved: Collection[str] = ()) -> ColumnNotes:
    """Give each column a plain heading that means nothing else in BIDS, and note its type."""
    taken, layout = set(reserved), {}
    for name, column in table.items():
        # BIDS's own keys, which share a sidecar with the headings, have capitals.
        heading = re.sub("[^0-9a-z]+", "_", str(name).lower()).strip("_") or "column"
        while heading in taken:
            heading = f"given_{heading}"
        taken.add(heading)
        is_category = isinstance(column.dtype, pd.CategoricalDtype)
        is_object = pd.api.types.is_object_dtype(column)
        dtype = (column.convert_dtypes() if is_object else column).dtype
        is_named = is_category or dtype.kind in "biuf" or (str(dtype) == "string" and not is_object)
        layout[str(name)] = ColumnNote(
            heading=heading,
            dtype=str(dtype) if is_named else "text",
            is_object=is_object,
            categories=list(map(str, column.cat.categories)) if is_category else None,
        )
    return layout


def under_headings(table: pd.DataFrame, layout: ColumnNotes) -> dict[str, pd.Series]:
    return {each.heading: table[name] for name, each in layout.items() if each.heading}


def cells(column: pd.Series) -> pa.Array:
    """Return a column's values as the text of TSV cells.

    Numbers have the fewest digits that give them back.
    """
    if pd.api.types.is_object_dtype(column):
        column = column.convert_dtypes()
    if column.dtype.kind in "biuf":
        return pc.cast(pa.array(column, from_pandas=True), pa.string()).fill_null(MISSING)
    codes, values = pd.factorize(column)
    texts = pa.array([_quoted(str(value)) for value in values], pa.string())
    return texts.take(pa.array(codes, mask=codes < 0)).fill_null(MISSING)


def write_tsv(path: Path, columns: Mapping[str, pd.Series]) -> None:
    """Write columns of one length. A plain file is safe to open in a spreadsheet."""
    is_plain = path.suffix != ".gz"
    n_rows = len(next(iter(columns.values())))

    def batch(start: int) -> Iterator[pa.Array]:
        for column in columns.values():
            rows = column.iloc[start : start + _ROWS_AT_ONCE]
            yield cells(_guarded(rows) if is_plain else rows)

    batches = (list(batch(start)) for start in range(0, n_rows, _ROWS_AT_ONCE))
    write_cells(path, batches, list(columns) if is_plain else None)


def write_cells(
    path: Path, batches: Iterable[Sequence[pa.Array]], header: Sequence[str] | None = None
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        file: Any = stack.enter_context(path.open("wb"))
        if header is None:
            # Without a name and a time, which would tell of the machine and change the bytes.
            file = stack.enter_context(gzip.GzipFile("", "wb", 4, file, mtime=0))
        else:
            file.write("\t".join(header).encode() + b"\n")
        for batch in batches:
            lines = pc.binary_join_element_wise(*batch, "\t").to_pylist()
            file.write("\n".join([*lines, ""]).encode())


@dataclass(frozen=True, eq=False)
class Cells:
    """A file's cells as they are written, with each row's line in the file."""

    path: Path
    table: pa.Table
    lines: pa.Array

    def __contains__(self, heading: str) -> bool:
        return heading in self.table.column_names

    def __len__(self) -> int:
        return len(self.table)

    def take(self, rows: Any) -> "Cells":
        rows = pa.array(rows, pa.int64())
        return Cells(self.path, self.table.take(rows), self.lines.take(rows))

    def numbers(self, heading: str, kind: pa.DataType | None = None) -> pd.Series:
        values = self._converted(heading, kind or pa.float64()).to_pandas()
        if (is_huge := (values.abs() > MAX_NUMBER) & np.isfinite(values)).any():
            at = int(is_huge.argmax())
            raise InputError(
                f"{self.path}, line {self.lines[at]}, column {heading}: {values[at]:g} {TOO_LARGE}"
            )
        return values

    def texts(self, heading: str) -> pd.Series:
        found = self._column(heading).dictionary_encode()
        values = pa.array(map(_unquoted, found.dictionary.to_pylist()), pa.string())
        if self.path.suffix != ".gz":
            values = unguarded(values)
        return values.take(found.indices).to_pandas()

    def restored(self, stored: ColumnNote) -> pd.Series:
        """Return the column that was written under this description."""
        assert stored.heading is not None
        if stored.dtype in _TEXTS:
            column = self.texts(stored.heading)
            if stored.dtype == "category":
                names = dict.fromkeys([*(stored.categories or ()), *column.dropna().unique()])
                column = column.astype(pd.CategoricalDtype(list(names)))
            elif stored.dtype == "string":
                column = column.astype("string")
        else:
            kind = pa.from_numpy_dtype(stored.dtype.lower().replace("boolean", "bool"))
            values = self._converted(stored.heading, kind)
            dtype = pd.api.types.pandas_dtype(stored.dtype)
            if isinstance(dtype, pd.api.extensions.ExtensionDtype):
                column = values.to_pandas(types_mapper=lambda _: dtype)
            else:
                column = values.to_pandas()
        return column.astype(object).where(column.notna(), None) if stored.is_object else column

    def _column(self, heading: str) -> pa.Array:
        if heading not in self:
            raise InputError(
                f"{self.path} has no column {heading}. Check its name, and that tabs separate "
                "the columns."
            )
        return self.table[heading].combine_chunks()

    def _converted(self, heading: str, kind: pa.DataType) -> pa.Array:
        texts = pc.utf8_trim(self._column(heading), ' "')
        texts = pc.if_else(pc.is_in(texts, _NO_NUMBER), None, texts)
        try:
            return pc.cast(texts, kind)
        except pa.ArrowInvalid:
            first, stop = 0, len(texts)
        while stop - first > 1:
            middle = (first + stop) // 2
            try:
                pc.cast(texts[first:middle], kind)
                first = middle
            except pa.ArrowInvalid:
                stop = middle
        wanted = "true or false" if kind == pa.bool_() else "a number of this column's kind"
        raise InputError(
            f"{self.path}, line {self.lines[first]}, column {heading}: "
            f"{texts[first].as_py()[:40]!r} is not {wanted}. Correct it, or write n/a."
        )


def read_tsv(
    path: Path, headings: Sequence[str] | None = None, signals: Collection[str] = ()
) -> Cells:
    """Read a BIDS table as text cells. Without `headings`, its first line has them.

    Args:
        signals: the columns of numbers, in a table of samples. A few damaged rows of such a table
            are left out, with a warning.
    """
    tables: list[pa.Table] = []
    first_line, damaged = 1, DamagedRows(are_tolerated=bool(signals))
    with closing(read_chunks(path)) as chunks:
        for at, chunk in enumerate(chunks):
            rows = chunk
            if at == 0:
                line, _, rest = chunk.partition(b"\n")
                found = [cell.strip(' "') for cell in line.decode().split("\t")]
                if headings is None or found == list(headings):
                    headings, rows, first_line = found, rest, 2
            if len(headings or ()) > MAX_COLUMNS:
                raise InputError(f"{path} has over {MAX_COLUMNS:,} columns. Keep those needed.")
            if path.suffix != ".gz":
                # A spreadsheet leaves rows of empty cells.
                rows = re.sub(rb"(?m)^[ \t]+$", b"", rows)
            if rows.strip():
                line_number = first_line + sum(map(len, tables))
                tables.append(_parsed(path, rows, headings or (), line_number, damaged))
    if not headings or len(set(headings)) < len(headings):
        raise InputError(f"{path} needs a name for each column, and each name once. Correct it.")
    empty = pa.table({heading: pa.array([], pa.string()) for heading in headings})
    table = pa.concat_tables([empty, *tables])
    cells = Cells(path, table, pa.array(pd.RangeIndex(first_line, first_line + len(table))))
    return _without_damage(cells, signals, damaged)


def _without_damage(cells: Cells, signals: Collection[str], damaged: DamagedRows) -> Cells:
    for heading in filter(cells.__contains__, signals):
        try:
            cells.numbers(heading)
        except InputError as error:
            texts = pc.utf8_trim(cells.table[heading].combine_chunks(), ' "')
            is_sound = pc.or_(pc.is_in(texts, _NO_NUMBER), pc.match_substring_regex(texts, _NUMBER))
            if not (lines := cells.lines.filter(pc.invert(is_sound)).to_pylist()):
                raise
            damaged.add(lines, error)
    if not damaged.lines:
        return cells
    damaged.settle(len(cells) - len(damaged.lines))
    return cells.take(np.flatnonzero(~np.isin(cells.lines, list(damaged.lines))))


def _parsed(
    path: Path, rows: bytes, headings: Sequence[str], first_line: int, damaged: DamagedRows
) -> pa.Table:
    """Parse whole rows. One with too few or too many cells is noted, and its cells are empty."""
    # Quotes are heeded only if they hide a tab, since a stray one would swallow the next rows.
    for quote in (False, '"'):
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(rows),
                pyarrow.csv.ReadOptions(column_names=list(headings), use_threads=False),
                pyarrow.csv.ParseOptions(delimiter="\t", quote_char=quote),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(headings, pa.string())),
            )
        except pa.ArrowInvalid:
            continue
        if len(table) == sum(map(bool, rows.split(b"\n"))):
            return table
    lines = [row for row in rows.split(b"\n") if row]
    wrong = [at for at, row in enumerate(lines) if row.count(b"\t") + 1 != len(headings)]
    at = wrong[0] if wrong else 0
    error = InputError(
        f"{path}, line {first_line + at}: the row {lines[at].decode()[:60]!r} does not have the "
        f"{len(headings)} cells {', '.join(headings)}, between tabs. Correct the row, or the list "
        "of columns."
    )
    if not wrong:
        raise error
    damaged.add((first_line + at for at in wrong), error)
    for at in wrong:
        lines[at] = "\t".join([MISSING] * len(headings)).encode()
    return _parsed(path, b"\n".join([*lines, b""]), headings, first_line, damaged)


def _guarded(column: pd.Series) -> pd.Series:
    if column.convert_dtypes().dtype.kind in "biuf":
        return column
    return guarded(pa.array(column.astype("string"), pa.string())).to_pandas()


def _quoted(text: str) -> str:
    if not _NEEDS_QUOTES.search(text):
        return text
    escaped = re.sub(r"[\\\x00-\x1f]", lambda found: repr(found[0])[1:-1], text)
    return '"' + escaped.replace('"', '""') + '"'


def _unquoted(cell: str) -> str | None:
    if cell in (MISSING, ""):
        return None
    if not re.fullmatch(r'"([^"]|"")*"', cell):
        return cell
    return re.sub(
        r"\\([\\tnr]|x[01][0-9a-f])",
        lambda found: found[0].encode().decode("unicode_escape"),
        cell[1:-1].replace('""', '"'),
    )
