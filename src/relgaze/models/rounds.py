"""Rounds, in which the sentences of a screen compete for each class in turn.

The rarest class is told from all others, then the next rarest from those that remain, and so on.
Each of those rounds has its own weights and prior, since finding the answer is easy, and telling
relevant from irrelevant is hard.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csc_array
from scipy.special import expit

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError
from relgaze.models.base import StoredFields, stored_array
from relgaze.models.quasi_newton import minimise

# Enough to keep the intercept finite where exactly one sentence always wins.
_INTERCEPT_VARIANCE = 25.0
_LARGEST_SCORE = 25.0


class Round(NamedTuple):
    """One round of a competition, which sets one class against those that remain.

    With scores z = x·weights + intercept, sentence i has the log odds

        z[i] - rivalry * log(1 + sum of exp(z[j]) over the trial's other sentences j)

    A rivalry of 0 is logistic regression, and one of 1 lets at most one sentence win.
    """

    weights: Floats
    intercept: float
    rivalry: float

    @classmethod
    def fit(
        cls,
        x: Floats,
        outcomes: Floats,
        trials: Ints,
        variance: float | Floats,
        centre: float | Floats = 0.0,
        lowest: float = -np.inf,
        start: Round | None = None,
        tolerance: float = 1e-6,
    ) -> Round:
        """Fit one round's weights, at the posterior mode.

        Args:
            x: (sentences, columns), with nothing missing.
            outcomes: (sentences,). 1 for the class, -1 for one that remains, 0 for an earlier one.
                A sentence that is to count less has less than 1 or -1.
            trials: (sentences,). Numbers from 0.
            variance, centre, lowest: each weight's Gaussian prior, and its lower bound.
            start: a like fit, which saves time.
            tolerance: how far below the mode's the log posterior may stay.
        """
        n_columns = x.shape[1]
        data = x, outcomes, trials, variance, centre
        point = np.hstack(start or (np.full(n_columns, centre), 0.0, 0.0))
        least = np.append(np.full(n_columns, lowest), [-np.inf, 0])
        bounds = least, np.append(np.full(n_columns + 1, np.inf), 1)
        point = point.clip(*bounds)
        hessian = _curvature(point, x, outcomes, trials, variance)
        fitted = minimise(lambda at: _loss(at, *data), point, hessian, bounds, tolerance).point
        return cls(fitted[:-2], float(fitted[-2]), float(fitted[-1]))

    def log_odds(self, x: Floats, trials: Ints) -> Floats:
        """Return the log odds that each sentence wins this round, with shape (sentences,)."""
        scores = (x @ self.weights + self.intercept).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
        return scores - self.rivalry * np.log1p(_of_others(np.exp(scores), trials))

    def toward(self, other: Round, share: float) -> Round:
        """Move every parameter a share of the way to those of another round."""
        weights, intercept, rivalry = (
            (1 - share) * np.asarray(own) + share * np.asarray(far)
            for own, far in zip(self, other, strict=True)
        )
        return Round(weights, float(intercept), min(float(rivalry), 1.0))


def _of_others(values: Floats, trials: Ints) -> Floats:
    return np.bincount(trials, values)[trials] - values


def _loss(
    parameters: Floats,
    x: Floats,
    outcomes: Floats,
    trials: Ints,
    variance: float | Floats,
    centre: float | Floats,
) -> tuple[float, Floats]:
    """Return minus the log posterior of the weights, intercept and rivalry, and its gradient."""
    weights, intercept, rivalry = parameters[:-2], parameters[-2], parameters[-1]
    unclipped = x @ weights + intercept
    scores = unclipped.clip(-_LARGEST_SCORE, _LARGEST_SCORE)
    strengths = np.exp(scores)
    rivals = 1 + _of_others(strengths, trials)
    log_rivals = np.log(rivals)
    odds_against = np.exp(np.sign(outcomes) * (rivalry * log_rivals - scores))
    by_odds = -outcomes * odds_against / (1 + odds_against)
    by_score = by_odds - rivalry * strengths * _of_others(by_odds / rivals, trials)
    by_score *= scores == unclipped
    offsets = weights - centre
    prior = offsets @ (offsets / variance) + intercept**2 / _INTERCEPT_VARIANCE
    by_rest = by_score.sum() + intercept / _INTERCEPT_VARIANCE, -by_odds @ log_rivals
    return (
        prior / 2 + np.log1p(odds_against) @ np.abs(outcomes),
        np.append(by_score @ x + offsets / variance, by_rest),
    )


def _curvature(
    parameters: Floats, x: Floats, outcomes: Floats, trials: Ints, variance: float | Floats
) -> Floats:
    """Return Gauss and Newton's approximation to the Hessian of `_loss`."""
    design, rivalry = np.column_stack([x, np.ones(len(x))]), parameters[-1]
    scores = (design @ parameters[:-1]).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
    strengths = np.exp(scores)
    rivals = 1 + _of_others(strengths, trials)
    of_trials = csc_array((strengths, trials, np.arange(len(x) + 1))) @ design
    of_rivals = (of_trials[trials] - strengths[:, None] * design) / rivals[:, None]
    slopes = np.column_stack([design - rivalry * of_rivals, -np.log(rivals)])
    wins = expit(scores - rivalry * np.log(rivals))
    slopes *= np.sqrt(np.abs(outcomes) * wins * (1 - wins))[:, None]
    # The rivalry has no prior, and without rivals the data give it no curvature either.
    precisions = np.append(np.full(x.shape[1], 1 / variance), [1 / _INTERCEPT_VARIANCE, 1e-3])
    hessian: Floats = slopes.T @ slopes + np.diag(precisions)
    return hessian


def rarest_first(labels: Ints, n_classes: int) -> list[int]:
    """Return the order of the rounds. The last class needs none: it is what remains."""
    return np.argsort(np.bincount(labels, minlength=n_classes), kind="stable").tolist()


def outcomes_of(labels: Ints, order: Sequence[int], number: int) -> Floats:
    """Return the (sentences,) outcomes that `Round.fit` needs for round `number`."""
    return (labels == order[number]) - 1.0 * np.isin(labels, order[number + 1 :])


def class_probabilities(log_odds: Sequence[Floats], order: Sequence[int]) -> Floats:
    """Turn each round's log odds into (sentences, classes) probabilities."""
    probabilities = np.empty((len(log_odds[0]), len(order)))
    remaining = np.ones(len(probabilities))
    for of_class, odds in zip(order, log_odds, strict=False):
        probabilities[:, of_class] = remaining * expit(odds)
        remaining = remaining * expit(-odds)
    probabilities[:, order[-1]] = remaining
    return probabilities


class _StoredRound(StoredFields):
    weights: list[float]
    intercept: float
    rivalry: float = Field(ge=0, le=1)


class _StoredRounds(StoredFields):
    order: list[int]
    rounds: list[_StoredRound]


def store_rounds(order: Sequence[int], rounds: Sequence[Round]) -> dict[str, Any]:
    """Return the rounds in a form that JSON can hold."""
    stored = [each._asdict() | {"weights": each.weights.tolist()} for each in rounds]
    return {"order": list(order), "rounds": stored}


def restore_rounds(
    stored: Mapping[str, Any], n_classes: int, n_columns: int
) -> tuple[list[int], list[Round]]:
    """Rebuild the rounds from the result of `store_rounds`."""
    valid = _StoredRounds.model_validate(stored)
    if sorted(valid.order) != list(range(n_classes)) or len(valid.rounds) != n_classes - 1:
        raise InputError("order must name each class once, and rounds must be one fewer")
    return valid.order, [
        Round(stored_array("weights", each.weights, (n_columns,)), each.intercept, each.rivalry)
        for each in valid.rounds
    ]
