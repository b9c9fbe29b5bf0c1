"""Turn text cells into numbers, with a decimal point or comma, and never guess between them."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relgaze.data.arrays import Floats, Ints
from relgaze.data.limits import MAX_NUMBER, TOO_LARGE
from relgaze.data.text.layout import Column

MISSING = ("", ".", "?", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "\\n")
"""What stands for a missing number, in any letter case."""

_MARK_NAMES = {".": "point", ",": "comma"}
_NUMBER = r"^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$"
_GROUPED = r"^[-+]?\d{1,3}([.,' ’\x{a0}\x{202f}]\d{2,3})+([.,]\d*)?$"
_MAYBE_THOUSANDS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_NO_GROUPING = "Save the numbers without thousands separators"


class Cell(NamedTuple):
    line: int
    text: str


class BadNumberError(Exception):
    """A cell that is no number. The table adds the file and the column's heading."""

    def __init__(self, column: str, cell: Cell, problem: str) -> None:
        super().__init__(problem)
        self.column, self.cell, self.problem = column, cell, problem


class NumberColumn:
    """Converts a column batch by batch, and gathers the evidence for its decimal mark."""

    def __init__(self, column: Column) -> None:
        self.name = column.name
        self.is_small = column.is_small
        self._missing = pa.array([*MISSING, *(code.lower() for code in column.missing)])
        self._codes = [
            float(code.replace(",", "."))
            for code in column.missing
            if re.fullmatch(_NUMBER, code, re.I)
        ]
        self._element = column.element
        self.first_with: dict[str, Cell] = {}
        """For each mark that occurs, its first cell."""
        self.proven: set[str] = set()
        """The marks that occur where no thousands separator could."""
        self.on_damage: Callable[[Ints, BadNumberError], None] | None = None
        """If set, it takes the lines of cells that are no numbers, which are then missing."""

    def convert(self, cells: pa.Array, lines: Ints) -> Floats:
        """Convert a batch of cells to numbers. NaN is a missing value."""
        if self._element is not None:
            cells = _element_of(cells, self._element)
        content = b"".join(buffer or b"" for buffer in cells.buffers()[2:])
        numbers = cells
        # Most columns are bare numbers, and need none of this.
        if content.translate(None, b"0123456789-.,"):
            numbers = pc.utf8_lower(pc.utf8_trim_whitespace(numbers))
            numbers = pc.replace_substring(numbers, "−", "-")
        is_missing = pc.is_in(numbers, self._missing)
        if pc.any(is_missing).as_py():
            numbers = pc.if_else(is_missing, None, numbers)
        pointed = pc.replace_substring(numbers, ",", ".") if b"," in content else numbers
        try:
            values = pc.cast(pointed, pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            is_number = pc.match_substring_regex(numbers, _NUMBER)
            is_bad = pc.invert(is_number).fill_null(False)
            error = self._not_a_number(cells, lines, pc.index(is_bad, True).as_py())
            # Thousands separators are a way of writing, and leave out just the large numbers.
            is_grouped = pc.match_substring_regex(cells.filter(is_bad), _GROUPED)
            if self.on_damage is None or pc.any(is_grouped).as_py():
                raise error from None
            self.on_damage(lines[is_bad.to_numpy(zero_copy_only=False)], error)
            return self.convert(pc.if_else(is_bad, "", cells), lines)
        is_huge = np.abs(values) > MAX_NUMBER
        # Some trackers write the largest float for a lost sample.
        if is_huge.any() and (is_huge := is_huge & ~np.isin(values, self._codes)).any():
            at = int(is_huge.argmax())
            problem = (
                "is infinite. Give a finite number, or leave the cell empty."
                if np.isinf(values[at])
                else TOO_LARGE
            )
            raise BadNumberError(self.name, _cell(cells, lines, at), problem)
        for mark in _MARK_NAMES.keys() - self.proven:
            if mark.encode() in content:
                self._note(mark, numbers, lines)
        return values

    def _note(self, mark: str, numbers: pa.Array, lines: Ints) -> None:
        has_mark = pc.match_substring(numbers, mark)
        if (first := pc.index(has_mark, True).as_py()) >= 0:
            self.first_with.setdefault(mark, _cell(numbers, lines, first))
            if not pc.all(
                pc.match_substring_regex(numbers.filter(has_mark), _MAYBE_THOUSANDS)
            ).as_py():
                self.proven.add(mark)

    def _not_a_number(self, cells: pa.Array, lines: Ints, at: int) -> BadNumberError:
        cell = _cell(cells, lines, at)
        if pc.match_substring_regex(cell.text, _GROUPED).as_py():
            return BadNumberError(self.name, cell, f"has a thousands separator. {_NO_GROUPING}.")
        return BadNumberError(self.name, cell, "is not a number. Correct it, or leave it empty.")


def check_decimal_marks(
    columns: Sequence[NumberColumn], separator: str, decimal: str | None
) -> None:
    """Raise `BadNumberError` where a point or comma that was read as decimal may mark thousands.

    Args:
        decimal: the file's decimal mark, if the reader knows it.
    """
    proven = {decimal} if decimal else {mark for column in columns for mark in column.proven}
    # Programs that write semicolons do so because the comma is their decimal mark.
    likely = proven or ({"."} if separator != ";" else set())
    for column in columns:
        if len(column.first_with) > 1:
            (first_mark, first), (mark, cell) = sorted(
                column.first_with.items(), key=lambda pair: pair[1].line
            )
            raise BadNumberError(
                column.name,
                cell,
                f"has a {_MARK_NAMES[mark]}, but {first.text!r} on line {first.line} has a "
                f"{_MARK_NAMES[first_mark]}. Use one decimal mark, and no thousands separators.",
            )
        for mark, cell in column.first_with.items():
            if mark not in column.proven and likely != {mark} and not column.is_small:
                raise BadNumberError(
                    column.name,
                    cell,
                    f"is ambiguous: its {_MARK_NAMES[mark]} may be a decimal mark or a thousands "
                    f"separator. {_NO_GROUPING}, and with other than three decimals.",
                )


def _element_of(cells: pa.Array, element: int) -> pa.Array:
    """Take one element out of each cell that holds a tuple.

    A cell that is no tuple is left as it is.
    """
    # As Python prints them, they are split far faster than by a pattern.
    parts = pc.split_pattern(pc.ascii_trim(cells, "() "), ", ")
    is_printed = pc.and_(pc.ends_with(cells, ")"), pc.greater(pc.list_value_length(parts), 1))
    if element < 2 and len(cells) and pc.all(is_printed).as_py():
        return pc.list_element(parts, element)
    # Beside a space or a semicolon, a comma with digits on both sides is a decimal mark.
    for part, gap in ((r"[^\s;)\]]*[^\s;,)\]]", r"\s*[,;]?\s+|;"), (r"[^\s,)\]]+", ",")):
        before, after = f"(?:{part}(?:{gap})){{{element}}}", f"(?:(?:{gap}){part})"
        pattern = rf"^\s*[(\[]\s*{before}({part}){after}{'*' if element else '+'}\s*[)\]]\s*$"
        cells = pc.replace_substring_regex(cells, pattern, r"\1")
    return cells


def _cell(cells: pa.Array, lines: Ints, at: int) -> Cell:
    return Cell(int(lines[at]), cells[at].as_py().strip())
