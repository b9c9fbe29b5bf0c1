"""Parse a table's rows into text cells, keeping the line of the file that each came from.

Arrow's parser takes a regular chunk as it is: one row a line, and quotes in order. Any other chunk
is first rewritten line by line, which is also where a faulty row is found and named.
"""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from relgaze.data.arrays import Ints
from relgaze.data.limits import MAX_CELL_CHARACTERS, MAX_IMPLIED_CELLS, USUALLY_OMITTED_CELLS
from relgaze.data.text.cells import WHITESPACE, Row, split_line, split_plainly, split_row
from relgaze.data.text.damage import DamagedRows
from relgaze.data.text.layout import TableLayout
from relgaze.errors import InputError, InputWarning

_BARE_TUPLE = re.compile(rb'(?<!")[(\[][^()\[\]\n"]*[)\]]')

Batch = tuple[list[pa.Array], Ints]
"""One array of text for each wanted column, and each row's line number."""


class RowParser:
    """One pass over the rows of a table."""

    def __init__(
        self,
        path: Path,
        layout: TableLayout,
        wanted: Sequence[int],
        short_rows: bool,
        damaged: DamagedRows | None = None,
    ) -> None:
        self._damaged = damaged or DamagedRows(are_tolerated=False)
        self._path = path
        self._layout = layout
        self._wanted = [str(position) for position in wanted]
        self._allows_short_rows = short_rows
        self._width = len(layout.headings)
        self._named_width = max(at + 1 for at, heading in enumerate(layout.headings) if heading)
        self._separator = "\t" if layout.separator == WHITESPACE else layout.separator
        self._blank = f" \t\xa0{self._separator}"
        self._no_row = self._pattern_of_lines_to_skip()
        self._line = 1  # The number of the next line to be read.
        self._first_width: int | None = None
        self._has_short_rows = False
        self._n_implied = 0
        self.lacks_final_line_end = False
        """The last row that was kept has no line end, so its last cell may be cut short."""
        self.ends_in_short_row = False
        """That row also lacks cells, as other rows were allowed to."""

    def batches(self, chunks: Iterable[bytes]) -> Iterator[Batch]:
        rest = b""
        for chunk in chunks:
            text = self._without_preamble(rest + chunk)
            rest = b""
            if self._layout.has_bare_tuples:
                text = _BARE_TUPLE.sub(rb'"\g<0>"', text)
            if batch := self._parse_regular(text):
                yield batch
            elif text:
                rows, lines, rest = self._rewrite(text.decode("utf-8"), is_last=False)
                yield self._parse_rewritten(rows, lines)
        rows, lines, _ = self._rewrite(rest.decode("utf-8"), is_last=True)
        yield self._parse_rewritten(rows, lines)

    def _without_preamble(self, text: bytes) -> bytes:
        remaining = self._layout.skipped_lines - self._line + 1
        if remaining <= 0:
            return text
        *skipped, rest = text.split(b"\n", remaining)
        self._line += len(skipped)
        return rest if len(skipped) == remaining else b""

    def _pattern_of_lines_to_skip(self) -> re.Pattern[str]:
        layout = self._layout
        forms = [f"(?:[{re.escape(self._blank)}]|{layout.quote * 2})*$"]
        forms += [f" *{re.escape(mark)}" for mark in layout.comments]
        if layout.header and self._width > 1:
            forms.append(f"{re.escape(layout.header)}$")
        return re.compile("|".join(forms))

    def _parse_regular(self, text: bytes) -> Batch | None:
        if not text.endswith(b"\n") or self._layout.separator == WHITESPACE:
            return None
        with suppress(pa.ArrowInvalid):
            if _contains(text[:-1], f"(?m)^(?:{self._no_row.pattern})"):
                return None
            if self._layout.quote.encode() in text and not self._has_regular_quotes(text):
                return None
            cells = self._parse(text)
            lines = np.arange(self._line, self._line + len(cells[0]), dtype=np.int64)
            self._line += len(lines)
            self._first_width = self._first_width or self._width
            return cells, lines
        return None

    def _has_regular_quotes(self, text: bytes) -> bool:
        quote, mark = self._layout.quote, rf"\x{ord(self._separator):02x}"
        quoted = rf"{quote}(?:[^{quote}\n]|{quote}{quote})*{quote}"
        plain = rf" *(?:[^ {quote}{mark}\n][^{mark}\n]*)?"
        return _contains(text, rf"\A(?:(?:{quoted}|{plain})[{mark}\n])*\z")

    def _parse(self, text: bytes) -> list[pa.Array]:
        table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(
                column_names=[str(at) for at in range(self._width)],
                block_size=len(text) + 1,
                use_threads=False,
            ),
            csv.ParseOptions(
                delimiter=self._separator, quote_char=self._layout.quote, newlines_in_values=True
            ),
            csv.ConvertOptions(
                include_columns=self._wanted,
                column_types=dict.fromkeys(self._wanted, pa.string()),
                check_utf8=False,
            ),
        )
        return [column.combine_chunks() for column in table.columns]

    def _parse_rewritten(self, rows: list[str], lines: list[int]) -> Batch:
        if not rows:
            return [pa.array([], pa.string())] * len(self._wanted), np.empty(0, np.int64)
        return self._parse("\n".join([*rows, ""]).encode("utf-8")), np.array(lines, np.int64)

    def _rewrite(self, text: str, is_last: bool) -> tuple[list[str], list[int], bytes]:
        """Regular rows, their line numbers, and the end of `text` if it needs the next chunk."""
        rows: list[str] = []
        lines: list[int] = []
        quote, separator = self._layout.quote, self._layout.separator
        start = 0
        while start < len(text):
            end = text.find("\n", start)
            line = text[start : end if end >= 0 else None]
            end = start + len(line)
            if not self._no_row.match(line):
                if quote not in line:
                    cells, is_open = split_plainly(line, separator), False
                else:
                    cells, _, is_open = split_row(line, 0, separator, quote)
                    if is_open and not is_last and len(text) - start < MAX_CELL_CHARACTERS:
                        return rows, lines, text[start:].encode("utf-8")
                    cells, end, is_open = self._settle_quotes(text, start, Row(cells, end, is_open))
                if end == len(text) and self._is_cut_off(cells, is_open):
                    break
                try:
                    rows.append(self._join(self._fit(cells, is_open), quote in line))
                    lines.append(self._line)
                except InputError as error:
                    self._damaged.add([self._line], error)
                self._line += text.count("\n", start, end)
            self._line += 1
            start = end + 1
        return rows, lines, b""

    def _settle_quotes(self, text: str, start: int, first_line: Row) -> Row:
        """Return the row at `start`, whose quotes may be quoting, or part of its words."""
        separator, quote = self._layout.separator, self._layout.quote
        if first_line.has_open_quote:
            row = split_row(text, start, separator, quote)
            lines = text[start : row.end].split("\n")
            # Between tabs, `"Hello` in one row and `world"` in a later one are two words.
            are_rows = min(len(lines), self._width) > 1 and all(
                len(split_line(line, separator, quote)) == self._width for line in lines if line
            )
            is_one_row = len(row.cells) >= self._named_width
            if is_one_row and not are_rows:
                return row
            if is_one_row and separator != "\t":
                raise InputError(
                    f"{self._path}, line {self._line}: a quote opens here and closes on line "
                    f"{self._line + len(lines) - 1}, though each line looks like a row. If it is "
                    "part of a word, put the cell in quotes and double it."
                )
        plain = split_plainly(text[start : first_line.end], separator)
        # The same within a row. Only with tabs, since any writer of commas has to quote.
        if separator == "\t" and len(first_line.cells) != self._width == len(plain):
            return first_line._replace(cells=plain)
        return first_line

    def _is_cut_off(self, cells: list[str], is_open: bool) -> bool:
        """Tell whether to drop a last row that has no line end."""
        is_short = len(cells) < self._named_width and not self._has_short_rows
        if is_short or (is_open and self._separator != "\t"):
            warn_of_cut_off_row(self._path, self._line)
            return True
        self.lacks_final_line_end = True
        self.ends_in_short_row = len(cells) < self._named_width
        return False

    def _fit(self, cells: list[str], is_open: bool) -> list[str]:
        """Return the row with as many cells as the header."""
        count = len(cells)
        self._first_width = self._first_width or count
        if count == self._width:
            return cells
        if count > self._width:
            # Empty cells at the end of just one row may have been pushed there by a stray comma.
            if count == self._first_width and not "".join(cells[self._width :]).strip():
                return cells[: self._width]
            remedy = "Put a cell that holds the separator in quotes, or remove the extra cells."
        elif count >= self._named_width or self._allows_short_rows:
            self._has_short_rows |= count < self._named_width
            self._n_implied += self._width - count - USUALLY_OMITTED_CELLS
            if self._n_implied <= MAX_IMPLIED_CELLS:
                return cells + [""] * (self._width - count)
            remedy = "So many rows are that short that the header seems wrong. Shorten it."
        else:
            remedy = "Complete the row, or remove it."
        if is_open:
            remedy = "One of its cells opens a quote and does not close it: mend that."
        raise InputError(
            f"{self._path}, line {self._line}: this row has {count} cell{'s' * (count != 1)}, "
            f"but the table has {self._width} columns. {remedy}"
        )

    def _join(self, cells: list[str], needs_quotes: bool) -> str:
        if needs_quotes:
            quote = self._layout.quote
            cells = [quote + cell.replace(quote, quote * 2) + quote for cell in cells]
        return self._separator.join(cells)


def warn_of_cut_off_row(path: Path, line: int) -> None:
    warnings.warn(
        f"{path}, line {line}: the file is cut off in this row, which was left out. "
        "Copy the file again if the original is whole.",
        InputWarning,
        stacklevel=2,
    )


def _contains(text: bytes, pattern: str) -> bool:
    """Arrow's regular expressions scan a chunk several times faster than Python's."""
    return pc.match_substring_regex(pa.scalar(text, pa.string()), pattern).as_py()
