"""Predictions from one chain's draws.

Each is made within a draw and then averaged, since attitudes can trade places between draws.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from relgaze._core import urp as core
from relgaze.data.arrays import Floats, Ints
from relgaze.models.retrieval.urp.prior import Prior
from relgaze.models.retrieval.urp.ratings import NumberedRatings

FOLD_IN_SWEEPS = 20
"""In each draw, after as many of burn-in."""

_PAIRS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Draws:
    """One chain's draws of the attitude behind each rating.

    `attitudes` is (draws, ratings). At a byte each, they are far smaller than their counts.
    """

    ratings: NumberedRatings
    prior: Prior
    attitudes: NDArray[np.uint8]

    def predict(self, users: Ints, items: Ints) -> Floats:
        """Return the probability of each level, for each user and item.

        The shape is (pairs, levels).
        """
        total = np.zeros((len(users), self.ratings.n_levels))
        for mixtures, opinions in zip(self._mixtures(), self._opinions(), strict=True):
            for first in range(0, len(users), _PAIRS_AT_ONCE):
                part = slice(first, first + _PAIRS_AT_ONCE)
                total[part] += np.einsum("pvk,pk->pv", opinions[items[part]], mixtures[users[part]])
        return total / len(self.attitudes)

    def fold_in(
        self,
        rated: Ints,
        likelihoods: Floats,
        items: Ints,
        seed: int,
        n_sweeps: int = FOLD_IN_SWEEPS,
    ) -> Floats:
        """Predict (items, levels) for a new user, from `likelihoods` (rated, levels).

        No draw changes.
        """
        prior = self.prior.of_users
        total, counts = np.zeros((len(items), self.ratings.n_levels)), np.empty_like(prior)
        for opinions in self._opinions():
            evidence = np.einsum("rvk,rv->rk", opinions[rated], likelihoods, order="C")
            seed = core.fold_in(evidence, prior, n_sweeps, n_sweeps, seed, counts)
            mixture = (counts + prior) / (counts + prior).sum()
            total += np.einsum("ivk,k->iv", opinions[items], mixture)
        return total / len(self.attitudes)

    def _mixtures(self) -> Iterator[Floats]:
        """Give each user's mean mixture in each draw, as (users, attitudes)."""
        for counts in self._counts(self.ratings.users, self.ratings.n_users):
            weights = counts + self.prior.of_users
            yield weights / weights.sum(axis=1, keepdims=True)

    def _opinions(self) -> Iterator[Floats]:
        """Give each attitude's mean distribution in each draw, as (items, levels, attitudes)."""
        ratings, prior = self.ratings, self.prior.of_items
        cells = ratings.items * ratings.n_levels + ratings.levels
        for counts in self._counts(cells, ratings.n_items * ratings.n_levels):
            weights = counts.reshape(prior.shape) + prior
            weights /= np.einsum("ivk->ik", weights)[:, None, :]
            yield weights

    def _counts(self, rows: Ints, n_rows: int) -> Iterator[Floats]:
        """Count each draw's ratings by their entry in `rows`, as (n_rows, attitudes)."""
        n_attitudes = len(self.prior.shares)
        starts = rows * n_attitudes
        for attitudes in self.attitudes:
            counts = np.bincount(starts + attitudes, minlength=n_rows * n_attitudes)
            yield counts.reshape(n_rows, n_attitudes).astype(np.float64)
