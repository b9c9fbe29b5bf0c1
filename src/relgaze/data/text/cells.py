"""Split a row into cells.

The csv module takes any quote that opens a cell for quoting. Trackers write words as they stand,
as in `"Hello,`, so here a quote counts only if its partner closes the cell.
"""

import re
from functools import cache
from typing import NamedTuple

WHITESPACE = " "
"""As a separator: any run of spaces and tabs."""


class Row(NamedTuple):
    cells: list[str]
    end: int
    """The position of the row's line end."""
    has_open_quote: bool


def split_plainly(line: str, separator: str) -> list[str]:
    """Return the cells of a line, with no regard for quotes."""
    if separator != WHITESPACE:
        return line.split(separator)
    return [cell for cell in line.replace("\t", " ").split(" ") if cell]


def split_line(line: str, separator: str, quote: str = '"') -> list[str]:
    """Return the cells of a line, without their quotes."""
    if quote not in line:
        return split_plainly(line, separator)
    return split_row(line, 0, separator, quote).cells


def split_row(text: str, start: int, separator: str, quote: str) -> Row:
    """Return the row that begins at `start`. Its quoted cells may span lines."""
    pattern = _cell_pattern(separator, quote)
    cells = []
    has_open_quote = False
    for match in pattern.finditer(text, start):
        quoted, plain, more = match.groups()
        if quoted is None:
            has_open_quote |= plain.lstrip(" ").startswith(quote)
        cells.append(plain if quoted is None else quoted.replace(quote * 2, quote))
        if more is None:
            return Row(cells, match.end(), has_open_quote)
    raise AssertionError("The pattern matches at the end of any text.")


@cache
def _cell_pattern(separator: str, quote: str) -> re.Pattern[str]:
    """Groups: the cell if quoted, the cell if plain, and the separator if more cells follow."""
    quoted = f"{quote}([^{quote}]*(?:{quote}{quote}[^{quote}]*)*){quote}"
    if separator == WHITESPACE:
        return re.compile(rf"[ \t]*(?:{quoted}(?![^ \t\n])|([^ \t\n]*))[ \t]*((?=[^\n]))?")
    mark = re.escape(separator)
    return re.compile(rf"(?: *{quoted} *(?![^{mark}\n])|([^{mark}\n]*))({mark})?")
