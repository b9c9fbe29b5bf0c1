"""Which word each fixation was on."""

import pandas as pd

from relgaze.analysis.lines.assignment import LineSettings, placed_columns


def assign_words(
    fixations: pd.DataFrame, words: pd.DataFrame, settings: LineSettings | None = None
) -> pd.DataFrame:
    """The table of `assign_lines`, with `word` (Int64): the nearest word on the fixation's line.

    Word numbers are those of `words`. Under the method "none" it is the word whose box holds the
    fixation, and is empty outside every box.
    """
    return fixations.assign(**placed_columns(fixations, words, settings))
