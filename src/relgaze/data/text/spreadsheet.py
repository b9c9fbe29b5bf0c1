"""The cells of a CSV file or a workbook, as the text that a person sees in them."""

import datetime
import re
import sys
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from relgaze.data.limits import (
    MAX_COLUMNS,
    MAX_IMPLIED_CELLS,
    MAX_PREAMBLE_LINES,
    USUALLY_OMITTED_CELLS,
)
from relgaze.data.text.archive import LAST_ROW, check_archive, is_workbook, parsing_workbook
from relgaze.data.text.cells import WHITESPACE
from relgaze.data.text.layout import Column, TableLayout, check_layout, find_layout, heading_key
from relgaze.data.text.stream import read_head
from relgaze.data.text.table import Table, read_table, wanted_columns
from relgaze.errors import InputError

Rows = dict[int, dict[str, str]]
"""By row number, the cells of the columns that are present. An empty cell is ""."""

# These come along unseen when text is pasted or exported.
_INVISIBLE = re.compile("[\0\xad\u200e\u2060\ufeff]|_x000D_")
_LINE_BREAK = re.compile("\r*\n|[\r\v\u2028\u2029]")


def read_rows(path: Path, columns: Sequence[Column], worksheet: str) -> Rows:
    """Read the rows of a CSV file or a workbook that are not empty.

    Of several worksheets, `worksheet` names the one to prefer.
    """
    if is_workbook(path):
        return _tidied(_read_workbook(path, columns, worksheet, keep_others=False)[0])
    return _tidied(_read_text(path, columns))


def read_whole_rows(path: Path, columns: Sequence[Column], worksheet: str) -> Rows:
    """Return `read_rows` with the other columns too, and with the line breaks in each cell."""
    if is_workbook(path):
        rows = _read_workbook(path, columns, worksheet, keep_others=True)[0]
    else:
        rows = _read_text(path, columns, keep_others=True)
    return _tidied(rows, _tidy_lines)


def read_workbook(path: Path, columns: Sequence[Column], worksheet: str) -> Table:
    """Read a table from an xlsx file, with text in every column, even those of numbers."""
    rows, headings = _read_workbook(path, columns, worksheet, keep_others=True)
    cells = pd.DataFrame.from_dict(_tidied(rows), "index").reindex(columns=list(headings))
    return Table(path, cells.mask(cells == ""), headings)


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).split())


def _tidy_lines(cell: str) -> str:
    lines = list(map(_tidy, _LINE_BREAK.split(cell)))
    return "\n".join(lines) if any(lines) else ""


def _tidied(rows: Rows, tidy: Callable[[str], str] = _tidy) -> Rows:
    tidied = {at: {name: tidy(cell) for name, cell in row.items()} for at, row in rows.items()}
    return {at: row for at, row in tidied.items() if any(row.values())}


def _read_text(path: Path, columns: Sequence[Column], keep_others: bool = False) -> Rows:
    layout = find_layout(read_head(path), columns)
    if layout and layout.separator == WHITESPACE and len(layout.headings) == 1:
        layout = replace(layout, separator="\t")
    table = read_table(path, columns, layout=layout, keep_others=keep_others, short_rows=True)
    return table.rows.astype(object).fillna("").to_dict("index")


def _read_workbook(
    path: Path, columns: Sequence[Column], name: str, keep_others: bool
) -> tuple[Rows, dict[str, str]]:
    """Return the rows, and each column's heading."""
    values, formulas = _open(path)
    sheet, layout = _find_table(path, values, columns, name)
    wanted = wanted_columns(layout, columns, keep_others, missing=())
    positions = {column.name: at + 1 for at, column in wanted if layout.headings[at]}
    asked = {column.name: column for column in columns}

    first_of_merged = {
        (row, merged.min_col): merged.min_row
        for merged in sheet.merged_cells.ranges
        for row in range(merged.min_row, merged.max_row + 1)
    }
    used = {row for row, _ in [*_filled(formulas[sheet.title]), *first_of_merged]}
    if used and not (min(used) >= 1 and max(used) <= LAST_ROW):
        raise InputError(f"{path} is damaged: it has a row that no worksheet has. Save it again.")
    if len(used) * len(positions) > MAX_IMPLIED_CELLS + USUALLY_OMITTED_CELLS * len(used):
        raise InputError(f"{path} is too wide for a workbook of its length. Save it as CSV.")
    rows: Rows = {}
    for row in sorted(row for row in used if row > layout.skipped_lines):
        rows[row] = {}
        for column, at in positions.items():
            # A sentence in a tall cell is still one sentence.
            source = row if column == "text" else first_of_merged.get((row, at), row)
            cell = sheet.cell(source, at)
            if column in asked and (
                problem := _problem(cell, formulas[sheet.title].cell(source, at))
            ):
                raise InputError(
                    f"{path}, row {source}, column {layout.headings[at - 1]}: {problem}"
                )
            rows[row][column] = _as_shown(
                cell, rounded=not (column in asked and asked[column].number)
            )
    header = {column: layout.headings[at - 1] for column, at in positions.items()}
    return {at: row for at, row in rows.items() if row != header}, header


def _open(path: Path) -> tuple[Any, Any]:
    """Return the workbook with its formulas' results, and with the formulas."""
    import openpyxl

    with parsing_workbook(path):
        check_archive(path)
        # It warns of styles and extensions that it drops, and judges a path by its suffix.
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.simplefilter("ignore")
            return openpyxl.load_workbook(file, data_only=True), openpyxl.load_workbook(file)


def _find_table(
    path: Path, book: Any, columns: Sequence[Column], name: str
) -> tuple[Any, TableLayout]:
    shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    found = [(sheet, layout) for sheet in shown if (layout := _find_header(sheet, columns))]
    fitting = [(sheet, layout) for sheet, layout in found if not layout.lacks(columns)]
    fitting = [pair for pair in fitting if pair[0].title.strip().casefold() == name] or fitting
    if len(fitting) > 1:
        raise InputError(
            f"{path} has such a table on several worksheets: "
            f"{', '.join(sheet.title for sheet, _ in fitting)}. Name the right one {name!r}."
        )
    sheet, nearest = next(iter(fitting or found), (None, None))
    # It words a header's faults as for a text file, and needs some text in place of that file's.
    return sheet, check_layout(path, path.name, nearest, columns)


def _find_header(sheet: Any, columns: Sequence[Column]) -> TableLayout | None:
    rows: dict[int, dict[int, str]] = {}
    for (row, column), value in _filled(sheet).items():
        if row <= MAX_PREAMBLE_LINES and column <= MAX_COLUMNS:
            rows.setdefault(row, {})[column] = _tidy(str(value or ""))
    wanted = {heading_key(heading) for column in columns for heading in column.headings}
    layouts = [
        TableLayout(
            tuple(cells.get(at + 1, "") for at in range(max(cells))), "\t", row, header="\t"
        )
        for row, cells in sorted(rows.items())
        if not wanted.isdisjoint(map(heading_key, cells.values()))
    ]
    return max(
        layouts,
        key=lambda layout: (-len(layout.lacks(columns)), len(layout.positions(columns))),
        default=None,
    )


def _filled(sheet: Any) -> dict[tuple[int, int], Any]:
    """Return a worksheet's values by row and column."""
    return {place: cell.value for place, cell in sheet._cells.items() if cell.value is not None}


def _problem(cell: Any, as_typed: Any) -> str | None:
    if cell.data_type == "e":
        return f"the cell holds the error {cell.value}. Correct its formula."
    # A formula whose result is empty text has the type "str".
    if as_typed.data_type == "f" and cell.value is None and cell.data_type == "n":
        return "the formula has no saved result. Open the workbook in a spreadsheet, and save it."
    if isinstance(cell.value, datetime.date | datetime.time | datetime.timedelta):
        return "the spreadsheet took this for a date. Format the cell as text, and type it again."
    return None


def _as_shown(cell: Any, rounded: bool) -> str:
    value = cell.value
    if value is None or isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if abs(value) > sys.float_info.max:
        return str(value)
    if rounded and (digits := re.fullmatch(r"(0+)(?:\.(0+))?(%?)", cell.number_format)):
        whole, decimals, percent = digits.groups("")
        width = len(whole) + len(decimals) + bool(decimals)
        return f"{value * (100 if percent else 1):0{width}.{len(decimals)}f}{percent}"
    return f"{value:.15g}"
