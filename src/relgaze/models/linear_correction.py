"""A linear correction of log probabilities, shrunk toward no change."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.base import StoredFields, StoredWeight, known_labels, stored_array
from relgaze.models.evaluation.splits import inner_folds

_MOST_STEPS = 500
# From the strongest, at which the weights hardly leave 0.
_PENALTIES = (3000.0, 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0)
_UNTUNED_PENALTY = 100.0
# No class is held so unlikely that a correction could not bring it back.
_SMALLEST_PROBABILITY = 1e-6


class StoredCorrection(StoredFields):
    """The fields that a `LinearCorrection` has in a model file."""

    weights: list[list[StoredWeight]]
    intercepts: list[StoredWeight]


class LinearCorrection(NamedTuple):
    """Adds `features @ weights + intercepts` to log probabilities.

    Attributes:
        weights: (features, classes).
        intercepts: (classes,).
    """

    weights: Floats
    intercepts: Floats

    def scores(self, features: Floats) -> Floats:
        """Return the (rows, classes) scores of (rows, features)."""
        return features @ self.weights + self.intercepts

    def to_dict(self) -> dict[str, Any]:
        """Return the weights and intercepts in the form that `StoredCorrection` reads."""
        return {"weights": self.weights.tolist(), "intercepts": self.intercepts.tolist()}

    @classmethod
    def from_stored(
        cls, stored: StoredCorrection, n_features: int, n_classes: int
    ) -> "LinearCorrection":
        """Check the shapes, and build the correction."""
        return cls(
            stored_array("weights", stored.weights, (n_features, n_classes)),
            stored_array("intercepts", stored.intercepts, (n_classes,)),
        )


def tuned_correction(
    base: Floats, features: Floats, sequences: Ints, batch: SequenceBatch, seed: int
) -> tuple[LinearCorrection, float]:
    """Fit a correction to the labelled rows, and give the penalty that inner folds chose.

    Args:
        sequences: (rows,). The sequence of `batch` that each row describes. Rows that share one
            count as one observation, on average.
    """
    labels = known_labels(batch)[1][sequences]
    row_weight = len(np.unique(sequences)) / len(sequences)

    def fit(rows: Bools, penalty: float) -> LinearCorrection:
        return fit_correction(base[rows], features[rows], labels[rows], penalty, row_weight)

    known = labels >= 0
    folds = [np.isin(sequences, fold.test) for fold in inner_folds(batch, seed=seed)]
    chosen, least = _UNTUNED_PENALTY, np.inf
    for penalty in _PENALTIES if folds else ():
        loss = 0.0
        for held_out in folds:
            test = known & held_out
            scores = base[test] + fit(known & ~held_out, penalty).scores(features[test])
            loss -= log_softmax(scores, axis=1)[np.arange(test.sum()), labels[test]].sum()
        if loss >= least:
            break
        chosen, least = penalty, loss
    return fit(known, chosen), chosen


def fit_correction(
    base: Floats, features: Floats, labels: Ints, penalty: float, row_weight: float = 1.0
) -> LinearCorrection:
    """Fit a multinomial logistic regression with an offset, which scikit-learn does not offer.

    Args:
        base: (rows, classes). Log probabilities, up to a constant in each row.
        features: (rows, features), standardised.
        penalty: the precision of a Gaussian prior at 0 on each weight. An intercept's is 1.
        row_weight: below 1 where several rows repeat one observation.
    """
    # Classes run down the rows, so that sums over them are of whole rows, which is far faster.
    design = np.vstack([features.T, np.ones(len(features))])
    precisions = np.append(np.full(features.shape[1], penalty), 1.0)
    # In coordinates where the curvature is about 1, correlated features take few steps.
    curvature = row_weight / 4 * design @ design.T + np.diag(precisions)
    basis = np.linalg.inv(np.linalg.cholesky(curvature))
    offsets = np.ascontiguousarray(base.T)
    truth = np.arange(len(offsets))[:, None] == labels

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(len(offsets), -1) @ basis
        scores = offsets + weights @ design
        scores -= scores.max(axis=0)
        odds = np.exp(scores)
        totals = odds.sum(axis=0)
        misfit = np.log(totals).sum() - (scores * truth).sum()
        gradient = row_weight * (odds / totals - truth) @ design.T + precisions * weights
        value = row_weight * misfit + (precisions * weights**2).sum() / 2
        return value, (gradient @ basis.T).ravel()

    start = np.zeros(len(offsets) * len(design))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _MOST_STEPS})
    weights = (best.x.reshape(len(offsets), -1) @ basis).T
    return LinearCorrection(weights[:-1], weights[-1])


def in_classes(
    probabilities: Floats, old: Iterable[str], new: Iterable[str], r_as_c: bool = True
) -> Floats:
    """Turn a model's (rows, old) probabilities into (rows, new), for another task's classes.

    Where that has only one of R and C, the other counts as it, so that 1 - p_I stays the chance of
    relevance. Any other class that it lacks is ruled out, and so is R without `r_as_c`, as models
    of format 1 were adapted.
    """
    kept = list(new)
    stand_ins = {"C": "R", "R": "C" if r_as_c else "R"}
    names = [name if name in kept else stand_ins.get(name, name) for name in old]
    merged = probabilities @ (np.array(names)[:, None] == np.array(kept))
    merged = np.maximum(merged, _SMALLEST_PROBABILITY)
    return merged / merged.sum(axis=1, keepdims=True)
