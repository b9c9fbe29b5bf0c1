"""Rows of samples as the C scanner finds them, gathered without ever being held twice."""

from array import array
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from relgaze._core import asc
from relgaze.data.arrays import Floats, Ints

FLAGS_OF_ONE_EYE = 3
FLAGS_OF_TWO_EYES = 5
# Small enough to stay in the processor's cache until they are copied.
_ROWS_AT_ONCE = 2**13
_OTHERS_AT_ONCE = 2**11


class Scanner:
    """Sorts text into rows and other lines. Each batch overwrites the one before.

    Attributes:
        columns: (7, rows): the time and the first six numbers.
        widths: how many numbers each row has between its time and its status flags.
        flags: the length of each row's status flags, or 0.
    """

    def __init__(self) -> None:
        self.columns = np.empty((7, _ROWS_AT_ONCE))
        self.widths = np.empty(_ROWS_AT_ONCE, np.uint8)
        self.flags = np.empty(_ROWS_AT_ONCE, np.uint8)
        self._others = np.empty((_OTHERS_AT_ONCE, 3), np.int64)

    def batches(self, text: bytes) -> Iterator[tuple[int, int, list[list[int]]]]:
        """Yield each batch's first byte, its number of sample rows, and its other lines.

        An other line is its first byte, its end, and the number of the batch's rows before it.
        """
        start = 0
        while start < len(text):
            stop, n_rows, n_others = asc.scan(
                text, start, self.columns, self.widths, self.flags, self._others
            )
            yield start, n_rows, self._others[:n_others].tolist()
            start = stop


class ScannedRows:
    """The sample rows of an ASC file, as the C scanner found them.

    A bytearray grows in place, where joining arrays would copy them.
    """

    def __init__(self) -> None:
        self._columns = [bytearray() for _ in range(4)]
        self._widths = bytearray()
        self._flags = bytearray()
        # For each line that is no row, the rows before it: enough to give any row's line.
        self._others = array("q")

    def __len__(self) -> int:
        return len(self._widths)

    def extend(self, scanner: Scanner, kept: slice | Ints) -> None:
        widths, flags = scanner.widths[kept], scanner.flags[kept]
        if not len(widths):
            return
        if len(self._columns) == 4 and ((widths >= 6) & (flags != FLAGS_OF_ONE_EYE)).any():
            self._columns += [bytearray(np.float64(np.nan).tobytes()) * len(self) for _ in range(3)]
        for stored, column in zip(self._columns, scanner.columns, strict=False):
            stored.extend(column[kept].data.cast("B"))
        self._widths += widths.data
        self._flags += flags.data

    def skip_line(self, rows_before: int) -> int:
        """Count a line that is no row, and give its number."""
        self._others.append(rows_before)
        return rows_before + len(self._others)

    def lines_of(self, rows: Ints) -> list[int]:
        return (rows + np.searchsorted(self._others, rows, side="right") + 1).tolist()

    def take(self) -> tuple[list[Floats], NDArray[np.uint8], NDArray[np.uint8]]:
        """Hand over the four or seven columns, with the widths and the flags."""
        columns, self._columns = self._columns, []
        return (
            [np.frombuffer(column, np.float64) for column in columns],
            np.frombuffer(self._widths, np.uint8),
            np.frombuffer(self._flags, np.uint8),
        )
