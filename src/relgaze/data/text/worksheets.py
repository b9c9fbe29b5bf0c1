"""A workbook's table as CSV text, a row at a time, so that every reader of text can read it."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from functools import lru_cache
from itertools import islice, repeat
from pathlib import Path
from typing import IO, Any

from relgaze.data import limits
from relgaze.data.text.archive import LAST_ROW, Part, check_archive, is_workbook, parsing_workbook
from relgaze.errors import InputError

_PADDED = re.compile("00+")


def is_xlsx(path: Path) -> bool:
    """Tell whether a file is an xlsx workbook, as against another zip archive."""
    with path.open("rb") as file:
        if file.read(4) != b"PK\x03\x04" or not is_workbook(path):
            return False
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return False


def csv_blocks(
    path: Path, max_bytes: int, block_bytes: int, left_out: list[str]
) -> Generator[bytes, None, None]:
    """Yield a workbook's table as CSV in UTF-8, with a line for each row.

    The table is on the longest visible worksheet, and on all that start with the same
    row. The titles of other worksheets are added to `left_out`.
    """
    text, size, stored = io.StringIO(), 0, path.stat().st_size
    writer = csv.writer(text, lineterminator="\n")
    with parsing_workbook(path), closing(_rows(path, left_out)) as rows:
        for row in rows:
            size += writer.writerow(row)
            limits.check_size(path, size, stored, max_bytes)
            if text.tell() >= block_bytes:
                yield text.getvalue().encode("utf-8", "replace")
                text.seek(0)
                text.truncate()
    yield text.getvalue().encode("utf-8", "replace")


def csv_head(path: Path, n_bytes: int) -> bytes:
    """Return the first of `csv_blocks`. It is cached, since each format asks for it in turn."""
    with zipfile.ZipFile(path) as archive:
        return _head(path, n_bytes, tuple(member.CRC for member in archive.infolist()))


@lru_cache(maxsize=1)
def _head(path: Path, n_bytes: int, _checksums: tuple[int, ...]) -> bytes:
    with closing(csv_blocks(path, limits.MAX_TEXT_BYTES, n_bytes, [])) as blocks:
        return next(blocks)


def _rows(path: Path, left_out: list[str]) -> Generator[list[str], None, None]:
    """Yield the table's rows, each as wide as the widest of the first rows."""
    parts = check_archive(path, limits.MAX_STREAMED_WORKBOOK_BYTES)
    with ExitStack() as stack:
        book = _open(stack.enter_context(path.open("rb")), data_only=True)
        typed = None
        if any(part.has_formulas for part in parts.values()):
            typed = _open(stack.enter_context(path.open("rb")), data_only=False)
        shown = {
            sheet.title: parts[sheet._worksheet_path]
            for sheet in book.worksheets
            if sheet.sheet_state == "visible" and parts[sheet._worksheet_path].n_filled_rows
        }

        def rows_of(title: str) -> Iterator[list[str]]:
            return _texts(path, book[title], typed[title] if typed else None, shown[title])

        if not shown:
            return
        longest = max(shown, key=lambda title: shown[title].n_filled_rows)
        top = list(islice(rows_of(longest), limits.MAX_PREAMBLE_LINES))
        header, width = next(filter(None, top), None), max(map(len, top), default=0)
        for title in shown:
            if title != longest and next(filter(None, rows_of(title)), None) != header:
                left_out.append(title)
                continue
            for row in rows_of(title):
                yield row + [""] * (width - len(row)) if row else row


def _open(file: IO[bytes], data_only: bool) -> Any:
    import openpyxl

    # It warns of styles and extensions that it drops.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        book = openpyxl.load_workbook(file, read_only=True, data_only=data_only, keep_links=False)
    for sheet in book.worksheets:
        # Programs misstate a worksheet's size, and rows beyond it would be dropped.
        sheet.reset_dimensions()
    return book


def _texts(path: Path, sheet: Any, as_typed: Any, part: Part) -> Iterator[list[str]]:
    """Yield a worksheet's rows, without their last empty cells."""
    above: list[str] = []
    n_cells, stored = 0, path.stat().st_size
    last = part.last_filled_row
    if last > LAST_ROW or part.is_out_of_order:
        raise InputError(f"{path} is damaged: it has a row that no worksheet has. Save it again.")
    if last - part.n_filled_rows > limits.MAX_EMPTY_ROWS:
        raise InputError(
            f"{path}, row {last}: over {limits.MAX_EMPTY_ROWS:,} empty rows lie above it. Delete "
            "them, or this row."
        )
    formulas = as_typed.rows if as_typed else repeat(())
    rows = zip(islice(sheet.rows, last), formulas, strict=False)
    for number, (cells, typed) in enumerate(_quietly(rows), start=1):
        n_cells += len(cells)
        limits.check_size(path, n_cells, stored, limits.MAX_STREAMED_WORKBOOK_BYTES)
        for cell, source in zip(cells, typed, strict=False):
            # A formula whose result is empty text has the type "str".
            if source.data_type == "f" and cell.value is None and cell.data_type == "n":
                raise InputError(
                    f"{path}, cell {source.coordinate}: the formula has no saved result. Open the "
                    "workbook in a spreadsheet, and save it."
                )
        row = list(map(_text, cells))
        for at in part.merged_with_above.get(number, ()):
            if at < len(above):
                row += [""] * (at + 1 - len(row))
                row[at] = above[at]
        while row and not row[-1]:
            row.pop()
        yield (above := row)


def _quietly(rows: Iterator[Any]) -> Iterator[Any]:
    """Yield the rows without openpyxl's warnings, and leave those of their reader alone."""
    while True:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            batch = list(islice(rows, 100))
        if not batch:
            return
        yield from batch


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return value.replace("_x000D_", "")
    if isinstance(value, float) and value.is_integer() and abs(value) < limits.MAX_NUMBER:
        value = int(value)
    # Participant 007 is stored as 7. Other formats round, which would lose measured digits.
    if type(value) is int and cell.has_style and _PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return str(value)
