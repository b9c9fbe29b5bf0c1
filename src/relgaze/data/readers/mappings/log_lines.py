"""Take out of a tracker's log the lines that hold no gaze: messages, notes and other records."""

import math
import re
import unicodedata
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from relgaze.data.readers.mappings.matching import Match, as_number
from relgaze.data.readers.mappings.settings import PREFIXES
from relgaze.data.text.cells import WHITESPACE, split_line
from relgaze.data.text.numbers import MISSING

_GAZE = {eye + axis for eye in PREFIXES for axis in "xy"}
_WORD = re.compile(r"[^\W\d_]{2}")
_TYPES_KEPT = 5


@dataclass
class Asides:
    """What stood between a table's rows.

    Attributes:
        messages: the line, the time in the file's unit, and the text of each.
        untimed: the lines of the messages that have no time.
        headers: the lines on which the header is repeated.
        other_types: the types of the rows that were passed over.
    """

    messages: list[tuple[int, float, str]] = field(default_factory=list)
    untimed: list[int] = field(default_factory=list)
    headers: list[int] = field(default_factory=list)
    other_types: set[str] = field(default_factory=set)


class Sifter:
    """One pass over a file's chunks, which empties the lines that it takes, and so keeps count."""

    def __init__(self, match: Match) -> None:
        self.asides = Asides()
        self._mapping, self._layout = match.mapping, match.layout
        self._at = match.positions()
        self._gaze = [at for name, at in self._at.items() if name in _GAZE]
        self._width = max(at + 1 for at, name in enumerate(match.layout.headings) if name)
        self._message_types = set(map(_type_key, match.mapping.message_rows))
        self._gaze_types = set(map(_type_key, match.mapping.gaze_rows))
        self._no_text = {*MISSING, *(code.casefold() for code in match.mapping.missing)}
        self._last_row: list[str] = []
        self._n_lines = 0

    def __call__(self, chunk: bytes) -> bytes:
        lines = pc.split_pattern(pa.array([chunk], pa.string()), "\n").flatten()
        first = self._n_lines + 1
        self._n_lines += len(lines) - 1
        is_odd = self._may_be_no_gaze(lines)
        below = max(self._layout.skipped_lines + 1 - first, 0)
        if self._mapping.header_restarts_clock:
            again = np.flatnonzero(pc.equal(lines, self._layout.header or "\n"))
            self.asides.headers += (again[again >= below] + first).tolist()
        if len(rows := np.flatnonzero(~is_odd[below:])):
            self._last_row = self._cells(lines[below + rows[0]].as_py())
        odd = below + np.flatnonzero(is_odd[below:])
        texts = zip(odd, lines.take(odd).to_pylist(), strict=True)
        taken = [at for at, line in texts if self._takes(line, first + at)]
        if not taken:
            return chunk
        kept = chunk.split(b"\n")
        for at in taken:
            kept[at] = b""
        return b"\n".join(kept)

    def _may_be_no_gaze(self, lines: pa.Array) -> NDArray[np.bool_]:
        """Mark the few lines that need a closer look, at Arrow's speed."""
        separator = self._layout.separator
        if separator == WHITESPACE:
            n_cells = n_filled = np.asarray(pc.count_substring_regex(lines, r"[^ \t]+"))
            cell, gap = r"[^ \t]+", r"[ \t]+"
        else:
            n_cells = np.asarray(pc.count_substring(lines, separator)) + 1
            trimmed = pc.ascii_rtrim(lines, f'{separator} "')
            n_filled = np.asarray(pc.count_substring(trimmed, separator)) + 1
            gap = rf"\x{ord(separator):02x}"
            cell = rf'(?:"[^"]*"|[^{gap}]*)'
        if "row_type" not in self._at:
            return (n_cells < self._width) | (n_filled <= min(self._gaze) + 1)
        types = "|".join(map(re.escape, self._mapping.gaze_rows or self._mapping.message_rows))
        pattern = rf'^ *{(cell + gap) * self._at["row_type"]} *"?(?:{types})"? *(?:{gap}|$)'
        is_listed = np.asarray(pc.match_substring_regex(lines, pattern, ignore_case=True))
        return (~is_listed if self._gaze_types else is_listed) | (n_filled <= 1)

    def _cells(self, line: str) -> list[str]:
        return [cell.strip() for cell in split_line(line, self._layout.separator)]

    def _takes(self, line: str, number: int) -> bool:
        cells = self._cells(line)
        is_short = len(cells) < self._width
        while cells and not cells[-1]:
            cells.pop()
        if not cells or line == self._layout.header:
            return False
        if len(cells) == 1 and self._mapping.skip_notes and as_number(cells[0]) is None:
            return True
        if "row_type" in self._at:
            return self._takes_by_type(cells, number)
        time = _number_at(cells, self._at["time_ms"])
        text = self._text_of_short_row(cells, is_short)
        if time is None or not text:
            return False
        self._keep(number, time, text)
        return True

    def _takes_by_type(self, cells: list[str], number: int) -> bool:
        type_at = self._at["row_type"]
        kind = cells[type_at] if type_at < len(cells) else ""
        if _type_key(kind) not in self._message_types:
            is_other = bool(self._gaze_types) and _type_key(kind) not in self._gaze_types
            if is_other and len(self.asides.other_types) < _TYPES_KEPT:
                self.asides.other_types.add(kind)
            return is_other
        time_at = (self._mapping.message_time_cell or self._at["time_ms"] + 1) - 1
        words = [cell for cell in cells[max(type_at, time_at) + 1 :] if cell]
        if (at := self._at.get("message", len(cells))) < len(cells) and cells[at]:
            words = [cells[at]]
        # Counters, such as the trial's number, may stand before the text.
        while len(words) > 1 and as_number(words[0]) is not None:
            del words[0]
        # The columns may have been put in another order.
        words = words or [cell for cell in cells if cell != kind and _WORD.search(cell)]
        if (time := _number_at(cells, time_at)) is None:
            self.asides.untimed.append(number)
        elif words:
            self._keep(number, time, " ".join(words))
        return True

    def _keep(self, number: int, time: float, text: str) -> None:
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
        self.asides.messages.append((number, time, text))

    def _text_of_short_row(self, cells: list[str], is_short: bool) -> str:
        """Return the message in a row, or "" if it may be a sample that was cut short."""
        has_numbers = [_number_at(cells, at) is not None for at in self._gaze]
        if (at := self._at.get("message", len(cells))) < len(cells) and cells[at]:
            # In a whole row, the message is read with the rest of the table.
            is_alone = is_short and not all(has_numbers)
            return " ".join(filter(None, cells[at:])) if is_alone else ""
        if any(has_numbers):
            return ""
        last = len(cells) - 1
        usual = self._last_row[last] if last < len(self._last_row) else ""
        is_text = cells[last].casefold() not in self._no_text and _WORD.search(cells[last])
        is_number = as_number(cells[last]) is not None
        is_out_of_place = last in self._gaze or (is_short and not _WORD.search(usual))
        return cells[last] if is_text and is_out_of_place and not is_number else ""


def _number_at(cells: list[str], at: int) -> float | None:
    number = as_number(cells[at]) if at < len(cells) else None
    return number if number is not None and math.isfinite(number) else None


def _type_key(kind: str) -> str:
    """Return a row's type without the differences that editing leaves, lest its row be lost."""
    return unicodedata.normalize("NFKC", kind).casefold().strip(" .") or kind
