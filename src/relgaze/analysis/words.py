"""Which word each fixation was on."""

import pandas as pd

from relgaze.analysis.lines.assignment import LineSettings, Placement, placed_columns
from relgaze.analysis.separating import by_participant


def assign_words(
    fixations: pd.DataFrame, words: pd.DataFrame, settings: LineSettings | None = None
) -> pd.DataFrame:
    """Return the table of `assign_lines`, with `word` (Int64): the nearest one on its line.

    Word numbers are those of `words`. Under the method "none" it is the word whose box holds the
    fixation, and is empty outside every box. Each eye is placed apart from the other, and so is
    each `participant`, where they share trial names.

    Args:
        fixations: `trial, start_ms, x, y`, with y on the screen.
        settings: how lines are chosen. By default, with drift corrected.

    Example:
        >>> placed = assign_words(pd.read_csv("fixations.csv"), pd.read_csv("words.csv"))
        >>> placed["word"].head(3).tolist()
        [1, 2, 3]
    """

    def place(own: pd.DataFrame, shown: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(placed_columns(own, shown, settings), own.index)

    placed = by_participant(place, fixations.reset_index(drop=True), words).sort_index()
    return fixations.assign(**{name: placed[name].array for name in Placement._fields})
