"""Intervals and paired tests that resample whole groups, since a group's sentences are alike.

`groups` is a list with an array for each way of grouping: items, participants, or both. An array is
(sentences,), and numbers the groups from 0.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, product

import numpy as np
from numpy.typing import NDArray

from relgaze.data.arrays import Floats, Ints

CONFIDENCE = 0.95
N_BOOTSTRAP = 2_000
N_SIGN_FLIPS = 9_999


def bootstrap_weights(groups: Sequence[Ints]) -> Iterator[Floats]:
    """Draw `N_BOOTSTRAP` times how often each sentence counts. Every call gives the same draws.

    With two groupings each is resampled on its own and the counts multiply: Owen's pigeonhole
    bootstrap. A draw with no sentence in it is made again.
    """
    rng = np.random.default_rng(0)
    sizes = [int(numbers.max()) + 1 for numbers in groups]

    def draws() -> Iterator[Floats]:
        while True:
            weights = np.ones(len(groups[0]))
            for numbers, size in zip(groups, sizes, strict=True):
                weights *= np.bincount(rng.integers(size, size=size), minlength=size)[numbers]
            if weights.any():
                yield weights

    return islice(draws(), N_BOOTSTRAP)


def percentile_interval(replicates: Floats) -> tuple[float, float]:
    """Return the central `CONFIDENCE` of the replicates in which the score is defined."""
    low, high = np.nanquantile(replicates, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def sign_flip_p(differences: Floats, groups: Sequence[Ints]) -> float:
    """Return the two-sided p of a summed difference, if each group's could have had either sign.

    Every pattern of signs is tried where there are few, and otherwise `N_SIGN_FLIPS` random ones.
    With two groupings the two flipped sums are added, so that both sources of variance count.
    That counts the variance within cells twice, and so errs toward a large p.
    """
    sums = np.concatenate([np.bincount(numbers, differences) for numbers in groups])
    # The margin keeps a tie that rounding has broken.
    observed = abs(differences.sum()) - 1e-12 * np.abs(sums).sum()
    if 2 ** len(sums) <= N_SIGN_FLIPS:
        signs = np.array(list(product((-1, 1), repeat=len(sums))))
        return float(np.mean(np.abs(signs @ sums) >= observed))
    flipped = np.einsum("g,gf->f", sums, _random_signs(len(sums), N_SIGN_FLIPS))
    return float((1 + np.sum(np.abs(flipped) >= observed)) / (1 + N_SIGN_FLIPS))


@lru_cache(maxsize=1)
def _random_signs(n_groups: int, n_flips: int) -> NDArray[np.int8]:
    """Draw the random signs of the paired tests, with shape (groups, flips).

    Every test of an evaluation uses the same, and drawing them is its cost.
    """
    rng, signs = np.random.default_rng(0), np.array([-1, 1], np.int8)
    return np.array([rng.choice(signs, n_flips) for _ in range(n_groups)])


def holm(p_values: Sequence[float]) -> list[float]:
    """Apply Holm's adjustment, which bounds the chance of any false finding among these tests."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted.tolist()
