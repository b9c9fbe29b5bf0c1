"""Whether a screen is a list or a passage, and where its sentences end.

Every array here has one element for each word, sorted by trial and word number.
"""

import re

import numpy as np

from relgaze.analysis.measures.groups import (
    Groups,
    changes,
    following,
    look_up,
    pair_codes,
    previous,
    running_count,
)
from relgaze.data.arrays import Bools, Floats, Ints

_CLOSERS = "\"'’”“»«)]」』"
_OPENERS = "\"'‘“„«»([¿¡「『"
_STOPS = tuple(".!?…。！？؟।")
_ABBREVIATION = re.compile(
    r"(Mr|Mrs|Ms|Dr|Prof|St|Sr|Jr|Mt|Gen|Sen|Rep|Gov|vs|cf|approx|[A-HJ-Z]|(?:[^\W\d_]\.)+[^\W\d_])\."
)


def ends_sentence(text: str) -> bool:
    """Whether a word has the punctuation to end a sentence, and is no title or initial."""
    bare = text.lstrip(_OPENERS).rstrip(_CLOSERS)
    return bare.endswith(_STOPS) and not _ABBREVIATION.fullmatch(bare)


def continues_sentence(text: str) -> bool:
    """Whether a word cannot be a sentence's first: it is in lower case, or only closes a quote."""
    return text.lstrip(_OPENERS)[:1].islower() or text in ("»", "”", ")")


def find_lists(trial: Ints, line: Ints, sentence: Floats, label: Ints) -> Bools:
    """(trials,). Whether each screen is a list. `line` and `label` are group numbers."""
    screens = Groups(trial)

    def differ_within(groups: Ints, values: Floats) -> Bools:
        within = Groups(groups)
        return screens.where(look_up(within.max(values) > within.min(values), groups, False)).any()

    labels = np.where(label < 0, np.nan, label)
    labelled_by_line = differ_within(trial, labels) & ~differ_within(line, labels)

    wraps = differ_within(pair_codes(trial, sentence), np.where(line < 0, np.nan, line))
    shuffled = screens.where(sentence < previous(sentence, changes(trial))).any()
    independent = (
        differ_within(trial, sentence)
        & ~differ_within(line, sentence)
        & (screens.where(label >= 0).any() | shuffled | ~wraps)
    )
    return np.where(screens.where(~np.isnan(sentence)).any(), independent, labelled_by_line)


def number_sentences(trial: Ints, ends: Bools, continues: Bools) -> Ints:
    """Each word's sentence in a passage, from 1 in each trial."""
    begins = changes(trial)
    ended = ends & (following(continues, begins) != 1)
    return running_count(begins | np.roll(ended, 1), trial)
