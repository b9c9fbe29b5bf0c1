"""A kernel machine: each class's score for rows of which any part may be missing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from relgaze.data.arrays import Floats, Ints
from relgaze.models.exported.linear import Linear, StoredLinear
from relgaze.models.kernels.features import KernelFeatures
from relgaze.models.kernels.missing import MultivariateGaussian, even_normals, random_normals
from relgaze.models.kernels.objective import Examples, log_mean_exp

_PREDICTION_DRAWS = 128
# Each training row has draws of its own, so their errors largely cancel in the objective.
_TRAINING_DRAWS = 8
# Beyond this many draws in all, a row gets fewer, down to one pair, to bound the memory.
_MOST_TRAINING_DRAWS = 200_000
_DRAWS_AT_ONCE = 16_384


class _StoredMachine(StoredLinear):
    features: dict[str, Any]
    measure: dict[str, Any]


@dataclass(frozen=True, eq=False)
class KernelMachine:
    """A classifier whose scores f(x) are `linear` in the kernel `features` of x.

    Missing values are integrated against `measure`.
    """

    features: KernelFeatures
    measure: MultivariateGaussian
    linear: Linear

    def scores(self, x: Floats) -> Floats:
        """Return log E exp f(x), over what each of (rows, columns) lacks.

        The shape is (rows, classes).

        All rows share their quadrature points, so that none's score depends on the others.
        """
        of_kernel = Linear(self.linear.weights @ self.features.whitening.T, self.linear.intercepts)
        normals = even_normals(_PREDICTION_DRAWS, x.shape[1])
        scores = np.empty((len(x), len(self.linear.intercepts)))
        for rows, n_draws in _by_completeness(x, _PREDICTION_DRAWS):
            for part in gen_batches(len(rows), _DRAWS_AT_ONCE // n_draws):
                draws = self.measure.complete(x[rows[part]], normals[:n_draws])
                of_draws = of_kernel.scores(self.features.kernel(np.concatenate(draws)))
                scores[rows[part]] = log_mean_exp(of_draws.reshape(*draws.shape[:2], -1))[0]
        return scores

    def to_dict(self) -> dict[str, Any]:
        """Return the distribution in a form that JSON can hold and `from_dict` reads."""
        parts = {"features": self.features.to_dict(), "measure": self.measure.to_dict()}
        return parts | self.linear.to_dict()

    @classmethod
    def from_dict(
        cls, stored: Mapping[str, Any], n_columns: int, n_classes: int
    ) -> "KernelMachine":
        """Rebuild a distribution from the result of `to_dict`."""
        valid = _StoredMachine.model_validate(stored)
        features = KernelFeatures.from_dict(valid.features, n_columns)
        return cls(
            features,
            MultivariateGaussian.from_dict(valid.measure, n_columns),
            Linear.from_stored(valid, len(features.centres), n_classes),
        )


class TrainingDraws:
    """Training rows with their missing values drawn, once for every kernel that is tried."""

    def __init__(self, x: Floats, labels: Ints, measure: MultivariateGaussian, seed: int) -> None:
        incomplete = np.isnan(x).any(axis=1).sum()
        pairs = np.clip(_MOST_TRAINING_DRAWS // (2 * incomplete + 1), 1, _TRAINING_DRAWS // 2)
        self._labels = labels
        self._groups = [
            (rows, measure.complete(x[rows], random_normals(n_draws, x[rows].shape, seed)))
            if n_draws > 1
            else (rows, x[None, rows])
            for rows, n_draws in _by_completeness(x, 2 * pairs)
        ]

    def examples(self, features: KernelFeatures) -> list[Examples]:
        """Return the complete rows with one draw each, and the others with theirs."""
        return [
            Examples(np.stack([features.transform(draw) for draw in draws]), self._labels[rows])
            for rows, draws in self._groups
        ]

    def expected(self, features: KernelFeatures) -> Floats:
        """Return each row's mean of φ over its draws, with shape (rows, features)."""
        kernel = np.empty((len(self._labels), len(features.centres)))
        for rows, draws in self._groups:
            kernel[rows] = sum(features.kernel(draw) for draw in draws) / len(draws)
        return kernel @ features.whitening


def _by_completeness(x: Floats, n_draws: int) -> list[tuple[Ints, int]]:
    """Return the complete rows, which need one draw, and the others. An empty group is left out."""
    incomplete = np.isnan(x).any(axis=1)
    groups = [(np.flatnonzero(~incomplete), 1), (np.flatnonzero(incomplete), n_draws)]
    return [(rows, draws) for rows, draws in groups if len(rows)]
