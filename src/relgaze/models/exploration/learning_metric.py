"""The learning metric (Kaski, Sinkkonen and Peltonen 2001): distance is change in p(class | x).

    d²(x, x + dx) = dxᵀ J(x) dx ≈ 2 KL(p(c | x) ‖ p(c | x + dx))
    J(x) = Σ_c p(c | x) ∇log p(c | x) ∇log p(c | x)ᵀ

p(c | x) is a small neural network, whose gradient is smooth and exact.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupShuffleSplit
from sklearn.neural_network import MLPClassifier

from relgaze.data.arrays import Floats, Ints

_HIDDEN_UNITS = 8
_PRIOR_PRECISIONS = (3.0, 10.0, 30.0, 100.0)
_TUNING_SHARE = 1 / 3
_ITERATIONS = 100


@dataclass(frozen=True, eq=False)
class LearningMetric:
    """The Fisher metric of p(c | x) = softmax(tanh(x `hidden` + `hidden_bias`) `output` + `bias`).

    Attributes:
        hidden: (features, units).
        output: (units, classes).
    """

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    bias: Floats

    @classmethod
    def fit(
        cls, x: Floats, labels: Ints, groups: Ints | None = None, seed: int = 0
    ) -> "LearningMetric":
        """Learn the metric from standardised (rows, features) and labels of two or more classes.

        A network that overfits makes a metric of noise, so the prior on its weights is the one that
        best predicts a third of the `groups` (rows,) from the rest. By default a row is a group.
        """
        classes, labels = np.unique(labels, return_inverse=True)
        groups = np.arange(len(x)) if groups is None else groups
        precision = _PRIOR_PRECISIONS[0]
        if len(np.unique(groups)) > 1:
            splitter = GroupShuffleSplit(1, test_size=_TUNING_SHARE, random_state=seed)
            train, test = next(splitter.split(x, groups=groups))

            def log_likelihood(precision: float) -> float:
                p = cls._train(x[train], labels[train], precision, seed).predict_proba(x[test])
                return float(np.log(p[np.arange(len(test)), labels[test]].clip(1e-12)).sum())

            if len(np.unique(labels[train])) == len(classes):
                precision = max(_PRIOR_PRECISIONS, key=log_likelihood)
        return cls._train(x, labels, precision, seed)

    @classmethod
    def _train(cls, x: Floats, labels: Ints, precision: float, seed: int) -> "LearningMetric":
        network = MLPClassifier(
            (_HIDDEN_UNITS,),
            activation="tanh",
            solver="lbfgs",
            alpha=precision,
            max_iter=_ITERATIONS,
            random_state=seed,
        )
        with warnings.catch_warnings():
            # Any smooth estimate defines a metric, and held-out rows judge it.
            warnings.simplefilter("ignore", ConvergenceWarning)
            network.fit(x, labels)
        (hidden, output), (hidden_bias, bias) = network.coefs_, network.intercepts_
        if len(network.classes_) == 2:  # The one output is the second class's log odds.
            output, bias = np.pad(output, ((0, 0), (1, 0))), np.pad(bias, (1, 0))
        return cls(hidden, hidden_bias, output, bias)

    def predict_proba(self, x: Floats) -> Floats:
        """Return p(class | row), with shape (rows, classes)."""
        return softmax(self._activity(x) @ self.output + self.bias, axis=1)

    def factors(self, x: Floats) -> Floats:
        """Return each row's matrix A with J = AᵀA, with shape (rows, classes, features)."""
        p = self.predict_proba(x)[:, :, None]
        slopes = ((1 - self._activity(x) ** 2)[:, None, :] * self.output.T) @ self.hidden.T
        return np.sqrt(p) * (slopes - (p * slopes).sum(axis=1, keepdims=True))

    def _activity(self, x: Floats) -> Floats:
        return np.tanh(x @ self.hidden + self.hidden_bias)
