"""Choosing the number of attitudes and the priors' strengths, on held-out ratings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from math import ceil
from typing import Any, TypeVar

import numpy as np

from relgaze.models.retrieval.urp.prior import Hyperparameters
from relgaze.models.retrieval.urp.ratings import N_FOLDS, NumberedRatings, random_folds
from relgaze.models.retrieval.urp.sampler import sample

# The order of the search. Attitudes come last, as they can show their worth only under fit priors.
CANDIDATES: dict[str, tuple[Any, ...]] = {
    "item_strength": (0.5, 2.0, 8.0, 32.0, 128.0, 512.0),
    "user_strength": (0.5, 1.0, 2.0, 4.0, 8.0, 16.0),
    "n_attitudes": (1, 2, 3, 4, 6, 8, 12, 16, 24, 32),
}
START = Hyperparameters(n_attitudes=8, user_strength=2.0, item_strength=8.0)
FEWEST_RATINGS = 50
"""With fewer there is too little to hold out, and `START` stands."""

_ENOUGH_HELD_OUT = 2_000
_BURN_IN, _DRAWS = 50, 12

_Point = TypeVar("_Point")


def choose(
    ratings: NumberedRatings, given: Mapping[str, Any], seed: int, on_step: Callable[[], None]
) -> tuple[Hyperparameters, dict[Hyperparameters, float]]:
    """Return the best hyperparameters that agree with `given`, and the perplexity of each tried.

    `on_step` is called once for each name in `CANDIDATES`.
    """
    n_folds = ceil(_ENOUGH_HELD_OUT * N_FOLDS / len(ratings))
    folds = [
        (ratings.take(kept), ratings.take(held))
        for kept, held in islice(random_folds(len(ratings), seed), n_folds)
    ]
    tried: dict[Hyperparameters, float] = {}

    def perplexity(candidate: Hyperparameters) -> float:
        if candidate not in tried:
            of_level = [
                sample(kept, candidate, _BURN_IN, _DRAWS, seed).predict(held.users, held.items)[
                    np.arange(len(held)), held.levels
                ]
                for kept, held in folds
            ]
            tried[candidate] = float(np.exp(-np.log(np.concatenate(of_level)).mean()))
        return tried[candidate]

    best = replace(START, **given)
    for name, values in CANDIDATES.items():
        if name not in given and len(ratings) >= FEWEST_RATINGS:
            line = [replace(best, **{name: value}) for value in values]
            best = descend(line, best, perplexity)
        on_step()
    return best, tried


def descend(line: Sequence[_Point], start: _Point, loss: Callable[[_Point], float]) -> _Point:
    """Move along `line` while a point within two steps is better. One step is too noisy."""
    while True:
        at = line.index(start)
        best = min(line[max(at - 2, 0) : at + 3], key=loss)
        if best == start:
            return best
        start = best
