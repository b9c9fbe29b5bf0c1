"""Sweeps along a line: which were reading, which skimming, and which thorough.

Reading and skimming follow Buscher, Dengel and van Elst (2008), and thorough reading follows Moe,
Jensen and Larsen (2007), who judged it by eye and so gave no number but "half a line".
"""

from typing import NamedTuple

import numpy as np

from relgaze.analysis.measures.annotation import Scanpaths
from relgaze.analysis.measures.groups import Groups, changes, look_up, times_covered
from relgaze.data.arrays import Bools, Floats, Ints

LONGEST_READING_SACCADE = 11  # letters
_LONGEST_SACCADE, LONGEST_REGRESSION = 30, -16
_RETURN_SWEEP_SCORE = 5
_READING_SCORE, _SKIMMING_SCORE = 30, 20

_THOROUGH_LINE_SHARE = 0.5
_THOROUGH_FIXATIONS = 4


class Sweeps(NamedTuple):
    read: Bools
    """For each word: a reading sweep covered it."""
    skimmed: Bools
    """For each word: a skimming sweep covered it, and no reading sweep."""
    thorough: Bools
    """For each fixation: it is in a thorough sweep."""


def classify_sweeps(paths: Scanpaths) -> Sweeps:
    """A sweep is consecutive fixations on one line, with no jump too long for reading."""
    text = paths.text
    letter_px = paths.of_screen(text.letter_px)
    letters = paths.forward_px / letter_px
    begins = changes(paths.line) | (letters > _LONGEST_SACCADE) | (letters < LONGEST_REGRESSION)
    sweep = np.where(paths.line < 0, -1, np.cumsum(begins) - 1)
    sweeps = Groups(sweep)

    # A return sweep counts for the line that it leads to.
    came_from = np.roll(paths.line, 1)
    returns = (letters < LONGEST_REGRESSION) & (came_from >= 0) & (paths.line == came_from + 1)
    scores = np.where(begins, _RETURN_SWEEP_SCORE * returns, _scores(letters))
    reading, skimming = sweeps.sum(scores[0]), sweeps.sum(scores[1])
    is_read = (reading > _READING_SCORE) & (reading >= skimming)
    is_skimmed = (skimming > _SKIMMING_SCORE) & ~is_read
    first, last = sweeps.min(paths.word), sweeps.max(paths.word)
    read = _covered(first[is_read], last[is_read], len(text))
    skimmed = _covered(first[is_skimmed], last[is_skimmed], len(text)) & ~read

    lines = Groups(text.line)
    line_px = sweeps.first(look_up(lines.max(text.right) - lines.min(text.left), paths.line))
    span_px = sweeps.max(paths.x) - sweeps.min(paths.x)
    saccades = sweeps.count() - 1
    is_thorough = (
        (span_px >= _THOROUGH_LINE_SHARE * line_px)
        & (sweeps.count() >= _THOROUGH_FIXATIONS)
        & (2 * sweeps.where(~begins & (paths.forward_px > 0)).count() > saccades)
        # Negated, so that an unknown letter width waives the condition.
        & ~(span_px > LONGEST_READING_SACCADE * saccades * sweeps.first(letter_px))
    )
    return Sweeps(read, skimmed, look_up(is_thorough, sweep, False))


def _scores(letters: Floats) -> Ints:
    """(2, saccades). The evidence for reading, and for skimming, from each saccade's length."""
    kinds = (
        (letters > 21, -5, 8),  # long skim jump
        (letters > LONGEST_READING_SACCADE, 5, 10),  # skim forward
        (letters > 0, 10, 5),  # read forward
        (letters < -6, -5, -3),  # long regression
        (letters < 0, -8, -8),  # short regression
    )
    conditions = [kind[0] for kind in kinds]
    reading = np.select(conditions, [kind[1] for kind in kinds])
    return np.stack([reading, np.select(conditions, [kind[2] for kind in kinds])])


def _covered(first: Floats, last: Floats, size: int) -> Bools:
    return times_covered(first.astype(np.int64), last.astype(np.int64) + 1, size) > 0
