"""A file of raters' names: one on each line, or a table with a column of them."""

import re
import warnings
from pathlib import Path

from relgaze.data.limits import MAX_NAMES_BYTES
from relgaze.data.store.ratings import rater_name
from relgaze.data.text import Column, find_layout, read_chunks, read_head
from relgaze.data.text.archive import is_workbook
from relgaze.data.text.cells import WHITESPACE, split_line
from relgaze.data.text.spreadsheet import read_rows
from relgaze.errors import InputError, InputWarning

_COLUMNS = [Column("name", aliases=("names", "rater", "raters", "user", "participant"))]


def read_names(path: Path) -> list[str]:
    """The names in a text file, CSV file or workbook, in its order."""
    if _is_table(path):
        cells = {at: row["name"] for at, row in read_rows(path, _COLUMNS, "raters").items()}
    else:
        cells = _lines(path)
    if not cells:
        raise InputError(f"{path} has no names. Write one on each line.")
    names, first_lines = [], dict[str, int]()
    for line, cell in cells.items():
        try:
            name = rater_name(cell)
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        if (first := first_lines.setdefault(name.casefold(), line)) == line:
            names.append(name)
        else:
            warnings.warn(
                f"{path}, line {line}: {name!r} is on line {first} too, and gets one link. If "
                "these are two people, give them different names.",
                InputWarning,
                stacklevel=2,
            )
    return names


def _is_table(path: Path) -> bool:
    if is_workbook(path):
        return True
    layout = find_layout(read_head(path), _COLUMNS)
    # "Rater 1" is a name, not a header of two cells.
    return bool(layout and (layout.separator != WHITESPACE or len(layout.headings) == 1))


def _lines(path: Path) -> dict[int, str]:
    text = b"".join(read_chunks(path, max_bytes=MAX_NAMES_BYTES)).decode("utf-8")
    names = {}
    for number, line in enumerate(text.split("\n"), start=1):
        bare = line.strip().rstrip(",;\t ")
        if re.search("[,;\t]", bare) and not re.fullmatch('"[^"]*"', bare):
            raise InputError(
                f"{path}, line {number}: {bare[:40]!r} may be several cells. Put it in quotes if "
                "it is one name, or add a header row that calls one column 'name'."
            )
        if name := " ".join(split_line(bare, "\t")[0].split()):
            names[number] = name
    return names
