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
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError
from relgaze.models.base import StoredFields, stored_array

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
    ) -> Round:
        """Fit one round's weights, at the posterior mode.

        Args:
            x: (sentences, columns), with nothing missing.
            outcomes: (sentences,). 1 for the class, -1 for one that remains, 0 for an earlier one.
                A sentence that is to count less has less than 1 or -1.
            trials: (sentences,). Numbers from 0.
            variance, centre, lowest: each weight's Gaussian prior, and its lower bound.
        """
        n_columns = x.shape[1]
        fitted = minimize(
            _loss,
            np.append(np.full(n_columns, centre), [0.0, 0.0]),
            args=(x, outcomes, trials, variance, centre),
            jac=True,
            method="L-BFGS-B",
            bounds=[(lowest, np.inf)] * n_columns + [(-np.inf, np.inf), (0, 1)],
        ).x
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
    margins = np.sign(outcomes) * (scores - rivalry * np.log(rivals))
    by_odds = -outcomes * expit(-margins)
    by_score = by_odds - rivalry * strengths * _of_others(by_odds / rivals, trials)
    by_score *= scores == unclipped
    offsets = weights - centre
    prior = offsets @ (offsets / variance) + intercept**2 / _INTERCEPT_VARIANCE
    by_rest = by_score.sum() + intercept / _INTERCEPT_VARIANCE, -by_odds @ np.log(rivals)
    return (
        prior / 2 - log_expit(margins) @ np.abs(outcomes),
        np.append(by_score @ x + offsets / variance, by_rest),
    )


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
