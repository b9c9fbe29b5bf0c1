"""MOVE_COLUMNS from fixations on a screen, or from a table of visits that has no coordinates."""

import numpy as np
import pandas as pd

from relgaze.analysis.lines.layout import LONG_WORD, Layout, layouts_by_trial
from relgaze.analysis.measures.annotation import annotate
from relgaze.analysis.measures.columns import amounts
from relgaze.analysis.measures.groups import changes, previous, running_count
from relgaze.analysis.measures.settings import MeasureSettings
from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError

# With its space. It serves where the boxes hold lines, or no text.
_LETTERS_PER_WORD = 6


def fixation_moves(
    fixations: pd.DataFrame, words: pd.DataFrame, settings: MeasureSettings | None = None
) -> pd.DataFrame:
    """MOVE_COLUMNS for the fixations on words, under their index, by trial and in time order.

    `fixations` is as from `assign_words`. A saccade runs from the last fixation on a word.
    """
    on_text = fixations[fixations["word"].notna()]
    paths = annotate(on_text, words, settings)
    layouts, letter_px = layouts_by_trial(words), settings.letter_width_px if settings else None
    word_px = [
        _word_px(layouts[name], letter_px) if name in layouts else np.nan
        for name in paths.text.trial_names
    ]
    lengths = paths.saccade_px / np.array(word_px)[paths.trial]
    moves = _moves(paths.trial, paths.line, paths.duration_ms, lengths, paths.forward_px)
    return moves.set_axis(on_text.index[paths.input_rows])


def visit_moves(visits: pd.DataFrame) -> pd.DataFrame:
    """MOVE_COLUMNS for a table like `read_pascal`'s, in which a visit stands for a fixation.

    Direction comes from word and line numbers. A word is as long as the median saccade to the next.
    """
    trial = pd.factorize(visits["trial"])[0]
    line, word = visits["line"].to_numpy(np.int64), visits["word_in_sentence"].to_numpy(float)
    words_on = word - previous(word, changes(trial))
    saccade_px = visits["saccade_in_px"].to_numpy(float, na_value=np.nan)
    to_next_word = saccade_px[(words_on == 1) & ~changes(line) & (saccade_px > 0)]
    if not len(to_next_word):
        raise InputError(
            "The table has no saccade from a word to the next, so a word's length is unknown. "
            "Give all the rows of its trials, with firstSaccLen."
        )
    durations_ms = visits["mean_fixation_ms"].to_numpy(float, na_value=np.nan)
    lengths = np.where(changes(trial), np.nan, saccade_px / np.median(to_next_word))
    return _moves(trial, line, durations_ms, lengths, words_on).set_axis(visits.index)


def _word_px(layout: Layout, letter_px: float | None) -> float:
    letters = layout.letters
    widths = layout.right - layout.left
    holds_words = letters.any() and np.median(widths) <= LONG_WORD * layout.letter_width
    if holds_words:
        return float(widths.mean())
    return _LETTERS_PER_WORD * (letter_px or layout.letter_width)


def _moves(
    trial: Ints, line: Ints, durations_ms: Floats, lengths: Floats, advance: Floats
) -> pd.DataFrame:
    begins = changes(trial)
    own_line = np.unique(np.column_stack([trial, line]), axis=0, return_inverse=True)[1].ravel()
    return pd.DataFrame(
        {
            "fixation_ms": amounts(durations_ms, durations_ms > 0),
            "saccade_words": lengths,
            "forward": amounts((advance >= 0).astype(float), ~np.isnan(advance)),
            "lines_down": line - previous(line.astype(float), begins),
            "seen_before": (running_count(changes(own_line), own_line) > 1).astype(float),
        }
    )
