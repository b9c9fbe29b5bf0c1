"""Find where a table starts in a file, what separates its cells, and which column is which."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from relgaze.data.limits import MAX_PREAMBLE_LINES
from relgaze.data.text.cells import WHITESPACE, split_line
from relgaze.errors import InputError

# In order of preference, where several give the same columns.
SEPARATORS = ("\t", ",", ";", "|", WHITESPACE)

_DECORATION = re.compile(r"^[\s#%]+|[\s_\-.()\[\]'\"]")
_NUMBER = re.compile(r"\s*[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\s*")
_EXCEL_SEPARATOR = re.compile(r'"?sep=([!-/:-@^|~\t])', re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """A column that a reader wants.

    Headings match whatever their letter case, spaces, underscores, hyphens, dots and brackets.
    The name is preferred to the aliases, and an earlier alias to a later one.

    Attributes:
        by_name: whether the name is a heading too. If not, only the aliases are.
        compact: hold text as categories, and numbers as float32.
        missing: what else stands for an empty cell.
        is_small: its numbers never reach 1,000, so that 3,195 can only have a decimal comma.
        element: which number to take, from 0, where a cell holds a tuple such as `(0.1, 0.7)`.
        keeps_breaks: a line break at the start or end of its text stays too.
    """

    name: str
    number: bool = False
    required: bool = True
    aliases: tuple[str, ...] = ()
    by_name: bool = True
    compact: bool = False
    missing: tuple[str, ...] = ()
    is_small: bool = False
    element: int | None = None
    keeps_breaks: bool = False

    @property
    def headings(self) -> tuple[str, ...]:
        return (self.name, *self.aliases) if self.by_name else self.aliases


@dataclass(frozen=True)
class TableLayout:
    """How a table is written in its file: its headings, separator and first row.

    Attributes:
        headings: one for each cell of a row, as in the file.
        separator: one ASCII character. A space stands for any run of spaces and tabs.
        skipped_lines: the lines above the first row, the header among them.
        comments: what a line that is no row starts with.
        header: the header line as it stands, which files that were joined repeat.
        has_bare_tuples: cells such as `(0.1, 0.7)` hold the separator, and lack quotes.
    """

    headings: tuple[str, ...]
    separator: str
    skipped_lines: int
    quote: str = '"'
    comments: tuple[str, ...] = ()
    header: str | None = None
    has_bare_tuples: bool = False

    def positions(self, columns: Sequence[Column]) -> dict[str, list[int]]:
        """Return, for each of the columns that is present, the cells that bear its heading."""
        keys = [heading_key(heading) for heading in self.headings]
        found = {}
        for column in columns:
            for wanted in map(heading_key, column.headings):
                if wanted in keys:
                    found[column.name] = [at for at, key in enumerate(keys) if key == wanted]
                    break
        return found

    def lacks(self, columns: Sequence[Column]) -> list[str]:
        """Return the headings of the required columns that are absent."""
        present = self.positions(columns)
        required = [column for column in columns if column.required]
        return [column.headings[0] for column in required if column.name not in present]


def find_layout(
    head: str, columns: Sequence[Column], *, comments: tuple[str, ...] = ()
) -> TableLayout | None:
    """Return the layout whose header names most of `columns`, or None if no line names any.

    The header may itself be a comment. `TableLayout.lacks` says whether it names enough.
    """
    wanted = {heading_key(name) for column in columns for name in column.headings}

    def merit(layout: TableLayout) -> tuple[int, int, bool, int]:
        present = len(layout.positions(columns))
        # A title in prose may mention a column, and a preamble may have a field of its name.
        is_delimited = layout.separator != WHITESPACE
        return -len(layout.lacks(columns)), present, is_delimited, len(layout.headings)

    candidates = [
        layout for layout, keys in _keyed_headers(head, comments) if not wanted.isdisjoint(keys)
    ]
    return max(candidates, key=merit, default=None)


def find_headerless_layout(head: str, *, comments: tuple[str, ...] = ()) -> TableLayout | None:
    """Find the layout of a table of bare numbers, with headings "1", "2"..., or None."""
    lines = _first_lines(head)
    # The comma comes last, since it may be the decimal mark.
    for separator in sorted(SEPARATORS, key=lambda separator: separator == ","):
        rows = [split_line(line, separator) for line in lines]
        if widths := Counter(len(cells) for cells in rows if _is_mostly_numbers(cells)):
            width = widths.most_common(1)[0][0]
            # A row that is damaged, or mostly missing, must not pass for a title.
            first = next(
                at
                for at, cells in enumerate(rows)
                if _is_mostly_numbers(cells)
                or (len(cells) == width and _NUMBER.fullmatch(cells[0]))
            )
            headings = tuple(str(at + 1) for at in range(width))
            return TableLayout(headings, separator, first, comments=comments)
    return None


def check_layout(
    path: Path, head: str, layout: TableLayout | None, columns: Sequence[Column]
) -> TableLayout:
    """Return `layout` if it has each required column once, and no rows lie above its header."""
    required = ", ".join(column.headings[0] for column in columns if column.required)
    if not head.strip():
        raise InputError(f"{path} is empty. Give a table with the columns {required}.")
    if layout is None:
        raise InputError(
            f"{path} has no header row that names the columns {required}. "
            "Check that it is the right file, or add the header."
        )
    place = f"{path}, line {layout.skipped_lines}" if layout.header else str(path)
    if absent := layout.lacks(columns):
        raise InputError(
            f"{place}: the header lacks {', '.join(absent)}.{_hint(layout, columns)} "
            "Add what is missing, or correct the heading."
        )
    for positions in layout.positions(columns).values():
        if len(positions) > 1:
            raise InputError(
                f"{place}: columns {positions[0] + 1} and {positions[1] + 1} are both called "
                f"{layout.headings[positions[0]]}. Rename or remove one."
            )
    for number, line in enumerate(_first_lines(head)[: layout.skipped_lines], start=1):
        cells = split_line(line, layout.separator)
        if number < layout.skipped_lines and _is_row(cells, layout):
            raise InputError(
                f"{path}, line {number}: this row lies above the header, which is on line "
                f"{layout.skipped_lines}. Move the header to the top."
            )
    return layout


def _first_lines(head: str) -> list[str]:
    return head.split("\n", MAX_PREAMBLE_LINES)[:MAX_PREAMBLE_LINES]


@lru_cache(maxsize=1)
def _keyed_headers(
    head: str, comments: tuple[str, ...]
) -> list[tuple[TableLayout, frozenset[str]]]:
    """List possible headers. They are cached, since every format searches the same lines."""
    return [
        (layout, frozenset(map(heading_key, layout.headings)))
        for layout in _possible_headers(head, comments)
    ]


def _possible_headers(head: str, comments: tuple[str, ...]) -> Iterator[TableLayout]:
    declared = _EXCEL_SEPARATOR.match(head)
    separators = (declared[1], *SEPARATORS) if declared else SEPARATORS
    for number, line in enumerate(_first_lines(head), start=1):
        bare = line.lstrip(" " + "".join(comments))
        for separator in separators:
            if separator in bare or separator in ("\t", WHITESPACE):
                headings = tuple(cell.strip() for cell in split_line(bare, separator))
                yield TableLayout(headings, separator, number, comments=comments, header=line)


def heading_key(heading: str) -> str:
    """Return a heading without what matching ignores."""
    return _DECORATION.sub("", heading).casefold()


def _is_mostly_numbers(cells: list[str]) -> bool:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > max(len(cells) / 2, 1)


def _is_row(cells: list[str], layout: TableLayout) -> bool:
    return len(cells) == len(layout.headings) and _is_mostly_numbers(cells)


def _hint(layout: TableLayout, columns: Sequence[Column]) -> str:
    taken = {at for positions in layout.positions(columns).values() for at in positions}
    others = {
        heading_key(heading): heading
        for at, heading in enumerate(layout.headings)
        if at not in taken
    }
    for name in layout.lacks(columns):
        if nearest := difflib.get_close_matches(heading_key(name), others, n=1):
            return f" Should {others[nearest[0]]!r} be {name!r}?"
    return ""
