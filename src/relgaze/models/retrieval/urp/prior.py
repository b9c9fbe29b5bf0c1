"""The Dirichlet priors, whose centres share strength across items and across attitudes.

Attitude k's ratings of item i are centred on

    centre[i, v, k] ∝ habits[v, k] exp(effects[i] scores[v])

so an attitude has its way with the scale, lenient or harsh, and an item tilts that up or down.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import digamma, ndtri

from relgaze.data.arrays import Floats
from relgaze.models.retrieval.urp.ratings import NumberedRatings

_STEPS = 3
_HABIT_PSEUDO_RATINGS = 5.0
_SMALLEST_CENTRE = 1e-9


@dataclass(frozen=True)
class Hyperparameters:
    """The number of attitudes and the priors' strengths, which held-out ratings choose.

    Attributes:
        user_strength: the weight, in ratings, of the prior on a user's mixture of attitudes.
        item_strength: the same for an attitude's ratings of an item.
    """

    n_attitudes: int
    user_strength: float
    item_strength: float


@dataclass(frozen=True, eq=False)
class Prior:
    """The priors' centres and strengths.

    Attributes:
        shares: (attitudes,). The average user's mixture.
        habits: (levels, attitudes). Each attitude's ratings of an average item.
        effects: (items,). Normal about 0, with `effect_variance`.
        scores: (levels,). Where each level lies among all ratings, as a normal quantile.
    """

    hyperparameters: Hyperparameters
    shares: Floats
    habits: Floats
    effects: Floats
    effect_variance: float
    scores: Floats

    @classmethod
    def initial(cls, ratings: NumberedRatings, hyperparameters: Hyperparameters) -> "Prior":
        """Return the prior in which all attitudes are alike, and so are all items."""
        counts = np.bincount(ratings.levels, minlength=ratings.n_levels) + 0.5
        pooled, n_attitudes = counts / counts.sum(), hyperparameters.n_attitudes
        return cls(
            hyperparameters,
            shares=np.full(n_attitudes, 1 / n_attitudes),
            habits=np.tile(pooled[:, None], n_attitudes),
            effects=np.zeros(ratings.n_items),
            effect_variance=0.5,
            scores=ndtri(pooled.cumsum() - pooled / 2),
        )

    @property
    def of_users(self) -> Floats:
        """Return the Dirichlet parameters of a user's mixture, with shape (attitudes,)."""
        return self.hyperparameters.user_strength * self.shares

    @cached_property
    def of_items(self) -> Floats:
        """Return Dirichlet parameters, over the levels. The shape is (items, levels, attitudes)."""
        tilts = self._tilts(self.effects)
        centre = tilts[:, :, None] * self.habits / (tilts @ self.habits)[:, None, :]
        return self.hyperparameters.item_strength * np.maximum(centre, _SMALLEST_CENTRE)

    def refitted(self, user_counts: Floats, item_counts: Floats) -> "Prior":
        """Move the centres toward those under which one draw's counts are most probable.

        The counts are (users, attitudes) and (items, levels, attitudes).
        """
        shares = _credited(user_counts, self.of_users).sum(axis=0) + 1
        credited = _credited(item_counts, self.of_items)
        by_attitude, by_item = credited.sum(axis=0), np.einsum("ivk->ik", credited)
        item_scores = np.einsum("ivk->iv", credited) @ self.scores
        pooled = by_attitude.sum(axis=1, keepdims=True) + 0.5
        by_attitude += _HABIT_PSEUDO_RATINGS * pooled / pooled.sum()

        habits, effects, variance = self.habits, self.effects, self.effect_variance
        scores = self.scores[:, None]
        for _ in range(_STEPS):
            # Iterative scaling for the habits, then a Newton step for each item's effect.
            tilts = self._tilts(effects)
            habits = by_attitude / (tilts.T @ (by_item / (tilts @ habits)) + _HABIT_PSEUDO_RATINGS)
            habits /= habits.sum(axis=0)
            total, first, second = (tilts @ (habits * scores**power) for power in range(3))
            mean = first / total
            slope = item_scores - (by_item * mean).sum(axis=1) - effects / variance
            curvature = (by_item * (second / total - mean**2)).sum(axis=1) + 1 / variance
            effects = effects + np.clip(slope / curvature, -1, 1)
            # MacKay's update, which unlike EM's is not slowed by items with few ratings.
            determined = np.sum(1 - 1 / (variance * curvature))
            variance = float((effects @ effects + 0.5) / (determined + 1))
        return replace(
            self,
            shares=shares / shares.sum(),
            habits=habits,
            effects=effects,
            effect_variance=variance,
        )

    def _tilts(self, effects: Floats) -> Floats:
        return np.exp(np.outer(effects, self.scores))


def _credited(counts: Floats, prior: Floats) -> Floats:
    """Return what `counts` are worth as evidence about their prior's centre: a (ψ(a + n) - ψ(a)).

    Repeats within a cell count for less, as they may be its own quirk. A multinomial fit to these
    raises the Dirichlet-multinomial likelihood (Minka's bound). It is exactly n where n is 0 or 1.
    """
    credited = counts.copy()
    repeated = counts > 1
    weight = np.broadcast_to(prior, counts.shape)[repeated]
    credited[repeated] = weight * (digamma(weight + counts[repeated]) - digamma(weight))
    return credited
