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
from sklearn.neural_network import MLPClassifier

from relgaze.data.arrays import Floats, Ints

_HIDDEN_UNITS = 8
_PRIOR_PRECISION = 10.0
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
    def fit(cls, x: Floats, labels: Ints, seed: int = 0) -> "LearningMetric":
        """From standardised (rows, features), and labels of at least two classes."""
        network = MLPClassifier(
            (_HIDDEN_UNITS,),
            activation="tanh",
            solver="lbfgs",
            # On a few dozen rows the full prior would flatten the network, and leave no metric.
            alpha=min(_PRIOR_PRECISION, len(x) / 30),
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
        """(rows, classes)."""
        return softmax(self._activity(x) @ self.output + self.bias, axis=1)

    def factors(self, x: Floats) -> Floats:
        """(rows, classes, features). For each row the matrix A with J = AᵀA."""
        p = self.predict_proba(x)[:, :, None]
        slopes = ((1 - self._activity(x) ** 2)[:, None, :] * self.output.T) @ self.hidden.T
        return np.sqrt(p) * (slopes - (p * slopes).sum(axis=1, keepdims=True))

    def _activity(self, x: Floats) -> Floats:
        return np.tanh(x @ self.hidden + self.hidden_bias)
