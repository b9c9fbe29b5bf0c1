"""A trial as a page draws it without a script: its words and its scanpath."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median
from typing import Any

import pandas as pd

from relgaze.report.scanpaths import ScanpathShapes

_LETTER_WIDTH = 0.58  # in font sizes

Row = Mapping[str, Any]


@dataclass(frozen=True)
class TrialView:
    """A trial's row of the trials table, and what is drawn of it."""

    row: Row
    scanpath: ScanpathShapes
    words: list[Row]

    @property
    def font_size(self) -> float:
        """The font size in pixels at which a typical word fits its box."""
        fitting = [
            min(
                0.7 * (word["bottom"] - word["top"]),
                (word["right"] - word["left"]) / (_LETTER_WIDTH * (len(word["text"] or "") + 1)),
            )
            for word in self.words
        ]
        return median(fitting or [0])


def records(table: pd.DataFrame) -> list[Row]:
    """Return a table's rows, with None for every kind of missing value."""
    cells = table.to_numpy(object, copy=True)
    cells[pd.isna(cells)] = None
    names = list(table)
    return [dict(zip(names, row, strict=True)) for row in cells.tolist()]
