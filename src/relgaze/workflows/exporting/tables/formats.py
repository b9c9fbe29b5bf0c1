"""Writing tables a piece at a time, as CSV, Parquet or xlsx, so that text stays text."""

import math
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from pyarrow import csv

from relgaze.data.text.formulas import guarded
from relgaze.errors import InputError, InputWarning

Append = Callable[[str, pa.Table], None]
"""Adds rows to the table of that name."""
Schemas = Mapping[str, pa.Schema]

WORKBOOK = "tables.xlsx"
ROWS_IN_A_SHEET = 2**20 - 1
"""Below the heading."""

_CHARACTERS_IN_A_CELL = 2**15 - 1
# XML cannot hold these, or would turn them into a line feed. xlsx spells them _x000D_, and so an
# underscore that would begin such a spelling needs one too.
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


@contextmanager
def csv_files(folder: Path, schemas: Schemas) -> Iterator[Append]:
    """A UTF-8 file for each table. All text is quoted, and formulas are guarded."""
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / f"{name}.csv").open("wb")) for name in schemas}

        def append(name: str, rows: pa.Table, heading: bool = False) -> None:
            cells = [_csv_text(name, each) if each.type == pa.string() else each for each in rows]
            names = _csv_text(name, pa.array(rows.column_names)).to_pylist()
            options = csv.WriteOptions(include_header=heading)
            csv.write_csv(pa.table(cells, names=names), files[name], options)

        for name, schema in schemas.items():
            append(name, schema.empty_table(), heading=True)
        yield append


def _csv_text(table: str, cells: pa.Array) -> pa.Array:
    if pc.any(pc.match_substring(cells, "\0")).as_py():
        warnings.warn(
            f"{table}.csv has ␀ for the character NUL, at which R and pandas would cut the text. "
            "Parquet keeps it.",
            InputWarning,
            stacklevel=2,
        )
        cells = pc.replace_substring(cells, "\0", "␀")
    return guarded(cells)


@contextmanager
def parquet_files(folder: Path, schemas: Schemas) -> Iterator[Append]:
    """A file for each table. Snappy, since R's arrow can be built without other codecs."""
    with ExitStack() as stack:
        writers = {}
        for name, schema in schemas.items():
            # Given a name and not a file, pyarrow might take it for a URL.
            file = stack.enter_context((folder / f"{name}.parquet").open("wb"))
            writers[name] = stack.enter_context(
                pq.ParquetWriter(file, schema, compression="snappy")
            )
        yield lambda name, rows: writers[name].write_table(rows)


@contextmanager
def workbook(folder: Path, schemas: Schemas) -> Iterator[Append]:
    """A sheet for each table. One that is full goes on in another: words, words_2, ..."""
    book = Workbook(write_only=True)
    try:
        tables = {name: _Sheets(book, name, schema.names) for name, schema in schemas.items()}
        yield lambda name, rows: tables[name].append(rows)
        book.save(folder / WORKBOOK)
    finally:
        # After a failure, each sheet still has a temporary file open.
        for sheet in book.worksheets:
            if not sheet.closed:
                with suppress(OSError):
                    sheet.close()
    for name, table in tables.items():
        if table.count > 1:
            warnings.warn(
                f"The table {name} is too long for one sheet, and is split over {name} to "
                f"{name}_{table.count}. CSV and Parquet keep it in one piece.",
                InputWarning,
                stacklevel=2,
            )


class _Sheets:
    """One table's sheets."""

    def __init__(self, book: Workbook, name: str, headings: list[str]) -> None:
        self._book, self._name, self._headings = book, name, headings
        self.count = 0
        self._begin(name, len(book.worksheets))

    def append(self, rows: pa.Table) -> None:
        for batch in rows.to_batches(max_chunksize=4096):
            for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                if not self._room:
                    self._begin(f"{self._name}_{self.count + 1}", self._book.index(self._sheet) + 1)
                self._sheet.append(list(map(self._cell, self._headings, row)))
                self._room -= 1

    def _begin(self, title: str, place: int) -> None:
        self._sheet: Any = self._book.create_sheet(title, place)
        self._sheet.freeze_panes = "A2"
        cells = [self._cell(heading, heading) for heading in self._headings]
        for number, cell in enumerate(cells, start=1):
            cell.font = Font(bold=True)
            width = 70 if cell.value in ("meaning", "prompt") else max(len(cell.value) + 3, 12)
            self._sheet.column_dimensions[get_column_letter(number)].width = width
        self._sheet.append(cells)
        self._room = ROWS_IN_A_SHEET
        self.count += 1

    def _cell(self, heading: str, value: object) -> Any:
        if isinstance(value, float) and math.isinf(value):
            value = str(value)
        if not isinstance(value, str):
            return value
        text = _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
        if len(text) > _CHARACTERS_IN_A_CELL:
            raise InputError(
                f"The column {heading} of {self._name} has a text of {len(value):,} characters, "
                f"and a cell of xlsx holds {_CHARACTERS_IN_A_CELL:,}. Use --format csv or parquet."
            )
        cell = WriteOnlyCell(self._sheet, text)
        # Else =1+1 would be a formula, and #N/A an error.
        cell.data_type = "s"
        return cell


FORMATS: dict[str, Callable[[Path, Schemas], AbstractContextManager[Append]]] = {
    "csv": csv_files,
    "parquet": parquet_files,
    "xlsx": workbook,
}
