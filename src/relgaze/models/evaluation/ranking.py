"""How a model orders the sentences of one screen: does what was sought come first?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relgaze.data.arrays import Bools, Floats, Ints

RANKING_SCORES = ("ranked_first", "reciprocal_rank", "choice_perplexity")

UNREAD_SCORE = 0.01
"""The score of a sentence that nobody looked at, and that so has no prediction."""


def sought_class(classes: Sequence[str]) -> str | None:
    """Return the class that should come first: C, or else R. Without I, classes have no order."""
    return next((name for name in "CR" if name in classes and "I" in classes), None)


class Ranks(NamedTuple):
    """The ranking scores of each screen, as (screens,). All are 0 where nothing is sought.

    Attributes:
        first: the chance that a sought sentence comes first, if ties are broken at random.
        reciprocal_rank: the expectation of 1 / the rank of the first sought sentence.
        share: the sought sentences' share of the screen's scores.
    """

    first: Floats
    reciprocal_rank: Floats
    share: Floats


def rank_screens(screens: Ints, is_sought: Bools, scores: Floats) -> Ranks:
    """Rank each screen's sentences, the highest score first.

    Args:
        screens: (sentences,). Numbers from 0.
        scores: (sentences,). Probabilities, or NaN for an unread sentence. That comes after all
            which were read, and has `UNREAD_SCORE` for its share.
    """
    order = np.nan_to_num(scores, nan=-1.0)
    best = np.full(screens.max() + 1, -np.inf)
    np.maximum.at(best, screens[is_sought], order[is_sought])
    # Sums in another order may differ in their last bits, and must not break a tie.
    is_tied = np.isclose(order, best[screens], rtol=1e-12, atol=0)
    ahead = np.bincount(screens, ~is_tied & (order > best[screens]))
    tied, sought = np.bincount(screens, is_tied), np.bincount(screens, is_tied & is_sought)

    reciprocal, none_yet = np.zeros(len(best)), np.ones(len(best))
    for place in range(int(tied.max())):
        here = none_yet * np.minimum(sought / np.maximum(tied - place, 1), 1)
        reciprocal += here / (ahead + place + 1)
        none_yet -= here

    mass = np.maximum(np.nan_to_num(scores, nan=UNREAD_SCORE), np.finfo(float).tiny)
    share = np.bincount(screens, mass * is_sought) / np.bincount(screens, mass)
    return Ranks((ahead == 0) * sought / np.maximum(tied, 1), reciprocal, share)
