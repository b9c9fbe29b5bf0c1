"""The random field's weights, its penalised conditional likelihood, and their fit."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from relgaze.data.arrays import Floats, Ints
from relgaze.models.crf.graph import EDGE_FEATURES, Graph

# Enough to keep finite the intercept of a class that an inner fold lacks.
_INTERCEPT_PENALTY = 0.01
_UNREAD_PENALTY = 1.0
_MOST_ITERATIONS = 500


class FieldWeights(NamedTuple):
    """The parameters of the log potentials.

    Attributes:
        sentence: (classes, features), and `intercepts` (classes,), for a sentence in the batch.
        unread: (classes,), for a hidden node.
        pairs: (classes above, classes, `EDGE_FEATURES`).
    """

    sentence: Floats
    intercepts: Floats
    unread: Floats
    pairs: Floats

    @classmethod
    def zeros(cls, n_classes: int, n_features: int) -> "FieldWeights":
        """Return weights under which all labellings are equally likely."""
        pairs = np.zeros((n_classes, n_classes, len(EDGE_FEATURES)))
        intercepts, unread = np.zeros((2, n_classes))
        return cls(np.zeros((n_classes, n_features)), intercepts, unread, pairs)

    def flat(self) -> Floats:
        """Return all the weights in one vector."""
        return np.concatenate([part.ravel() for part in self])

    def with_values(self, flat: Floats) -> "FieldWeights":
        """Split a vector from `flat` into weights with the shapes of these."""
        parts = np.split(flat, np.cumsum([part.size for part in self[:-1]]))
        return FieldWeights(*(new.reshape(old.shape) for new, old in zip(parts, self, strict=True)))


class Penalties(NamedTuple):
    """The precisions of the normal priors on `FieldWeights.sentence` and `FieldWeights.pairs`."""

    sentence: float
    pairs: float


class FieldFit(NamedTuple):
    """The most probable weights, and how the search for them ended."""

    weights: FieldWeights
    iterations: int
    converged: bool


class Field(NamedTuple):
    """Screens with their sentences' features `x`, which is (sequences, features) and finite."""

    graph: Graph
    x: Floats

    def probabilities(self, weights: FieldWeights) -> Floats:
        """Return each sentence's marginal probabilities, with shape (sequences, classes)."""
        return self.graph.chains.marginals(*self._potentials(weights)).nodes[:, self.graph.nodes].T

    def loss(self, weights: FieldWeights, labels: Ints) -> tuple[float, FieldWeights]:
        """Return minus the log probability of the labels, and its gradient.

        A label of -1 is summed over.

        That is log Z(free) - log Z(clamped), whose gradient is a difference of expected features.
        """
        chains, nodes = self.graph.chains, self.graph.nodes
        unary, pairs = self._potentials(weights)
        free = chains.marginals(unary, pairs)
        known = np.full(unary.shape[1], -1)
        known[nodes] = labels
        allowed = (known < 0) | (known == np.arange(len(unary))[:, None])
        clamped = chains.marginals(np.where(allowed, unary, -np.inf), pairs)

        excess = free.nodes - clamped.nodes
        of_read = excess[:, nodes]
        gradient = FieldWeights(
            sentence=of_read @ self.x,
            intercepts=of_read.sum(axis=1),
            unread=excess.sum(axis=1) - of_read.sum(axis=1),
            pairs=(free.edges - clamped.edges) @ self.graph.edge_features.T,
        )
        return free.log_partition - clamped.log_partition, gradient

    def fit(
        self, labels: Ints, penalties: Penalties, start: FieldWeights, tolerance: float
    ) -> FieldFit:
        """Fit the weights by L-BFGS, until a step gains less than the share `tolerance`."""
        by_part = (penalties.sentence, _INTERCEPT_PENALTY, _UNREAD_PENALTY, penalties.pairs)
        precisions = np.repeat(by_part, [part.size for part in start])
        # Searching in units of the objective's rough curvature takes far fewer steps.
        n_classes = len(start.intercepts)
        squares = FieldWeights(
            np.tile(np.square(self.x).sum(axis=0), n_classes),
            np.full(n_classes, len(self.x), dtype=np.float64),
            np.zeros(n_classes),
            np.tile(np.square(self.graph.edge_features).sum(axis=1), n_classes**2) / n_classes,
        )
        units = (precisions + squares.flat() / (2 * n_classes)) ** -0.5

        def objective(scaled: Floats) -> tuple[float, Floats]:
            flat = scaled * units
            loss, gradient = self.loss(start.with_values(flat), labels)
            pull = precisions * flat
            return loss + float(pull @ flat) / 2, (gradient.flat() + pull) * units

        options = {"maxiter": _MOST_ITERATIONS, "ftol": tolerance}
        found = minimize(
            objective, start.flat() / units, jac=True, method="L-BFGS-B", options=options
        )
        return FieldFit(start.with_values(found.x * units), int(found.nit), bool(found.success))

    def _potentials(self, weights: FieldWeights) -> tuple[Floats, Floats]:
        unary = np.repeat(weights.unread[:, None], len(self.graph.chains.places), axis=1)
        unary[:, self.graph.nodes] = weights.sentence @ self.x.T + weights.intercepts[:, None]
        return unary, weights.pairs @ self.graph.edge_features
