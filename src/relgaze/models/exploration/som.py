"""A self-organising map on a hexagonal grid, in the Euclidean or in a learning metric.

MiniSom takes a distance function, but trains one row at a time in Python. Comparing two maps in
five folds needs the batch algorithm.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.models.exploration.learning_metric import LearningMetric

_ROWS_A_UNIT = 12
_FEWEST_UNITS, _MOST_UNITS = 6, 88
_EPOCHS = 25
_FINAL_RADIUS = 0.7
# J has rank classes - 1, so alone it would leave a map of two classes a line, folded at random.
_EUCLIDEAN_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class SelfOrganisingMap:
    """Prototypes on a grid, on which neighbours are alike.

    Attributes:
        grid: (units, 2). Positions, at distance 1 from their neighbours.
        prototypes: (units, features).
        metric: None for the Euclidean.
    """

    grid: Floats
    prototypes: Floats
    metric: LearningMetric | None

    @classmethod
    def fit(cls, x: Floats, metric: LearningMetric | None = None) -> "SelfOrganisingMap":
        """Train on standardised (rows, features), from the plane in which they differ most.

        Each epoch moves a prototype to where it is nearest to its neighbourhood's rows, each in its
        own metric G: m = (Σ h G)⁻¹ Σ h G x. A plain mean need not lower that cost, and lets
        a few units take most of the rows.
        """
        grid, rows = _hexagonal_grid(len(x)), _Rows(x, metric)
        prototypes, apart = rows.principal_plane(grid), cdist(grid, grid, "sqeuclidean")
        for radius in np.geomspace(max(np.ptp(grid) / 3, _FINAL_RADIUS), _FINAL_RADIUS, _EPOCHS):
            units, near = rows.nearest(prototypes), np.exp(-apart / (2 * radius**2))
            sums = [rows.sums(units == unit) for unit in range(len(grid))]
            metrics, pulls = (np.tensordot(near, part, 1) for part in zip(*sums, strict=True))
            prototypes = np.linalg.solve(metrics, pulls[:, :, None])[:, :, 0]
        return cls(grid, prototypes, metric)

    def units(self, x: Floats) -> Ints:
        """Return each row's nearest unit, with shape (rows,)."""
        return _Rows(x, self.metric).nearest(self.prototypes)

    def counts(self, x: Floats, labels: Ints) -> Floats:
        """Count the rows of each class that fall on each unit, with shape (units, classes)."""
        counts = np.zeros((len(self.grid), labels.max() + 1))
        np.add.at(counts, (self.units(x), labels), 1)
        return counts

    def unit_classes(self, x: Floats, labels: Ints) -> Ints:
        """Return the commonest class on each unit, (units,).

        Neighbours settle ties and empty units.
        """
        return np.asarray((self._nearness() @ self.counts(x, labels)).argmax(axis=1))

    def means(self, x: Floats) -> Floats:
        """Return the (units, features) mean of each unit's rows, or else of its neighbours'.

        In a learning metric a prototype need not resemble its rows, so these describe the map.
        """
        weights = self._nearness()[:, self.units(x)]
        return np.asarray(weights @ x / weights.sum(axis=1, keepdims=True))

    def _nearness(self) -> Floats:
        return np.asarray(np.exp(-4 * cdist(self.grid, self.grid)))


def _hexagonal_grid(n_rows: int) -> Floats:
    n_units = np.clip(n_rows / _ROWS_A_UNIT, _FEWEST_UNITS, _MOST_UNITS)
    height = round(np.sqrt(n_units / 1.4))
    row, column = np.indices((height, round(n_units / height))).reshape(2, -1)
    return np.column_stack([column + row % 2 / 2, row * np.sqrt(3) / 2])


class _Rows:
    """Rows, each with the metric at its place: G = AᵀA + `_EUCLIDEAN_SHARE` I.

    Attributes:
        factors: (rows, classes, features). A, which is empty for the Euclidean metric.
        seen: (rows, classes, 1). A x.
    """

    def __init__(self, x: Floats, metric: LearningMetric | None) -> None:
        n_rows, n_features = x.shape
        factors = np.zeros((n_rows, 0, n_features)) if metric is None else metric.factors(x)
        # With a mean eigenvalue of 1 everywhere, rows far from a class border still count.
        sizes = np.sqrt((factors**2).sum(axis=(1, 2), keepdims=True) / n_features)
        self.x, self.factors = x, factors / sizes.clip(1e-100)
        self.seen = self.factors @ x[:, :, None]
        self.ridge = _EUCLIDEAN_SHARE * np.eye(n_features)

    def nearest(self, prototypes: Floats) -> Ints:
        """Return the prototype m with the least (x - m)ᵀ G (x - m), with shape (rows,)."""
        steps = np.tensordot(self.factors, prototypes, (2, 1)) - self.seen
        euclidean = cdist(self.x, prototypes, "sqeuclidean")
        squares = np.einsum("rcu,rcu->ru", steps, steps) + _EUCLIDEAN_SHARE * euclidean
        return np.asarray(squares.argmin(axis=1))

    def sums(self, which: Bools) -> tuple[Floats, Floats]:
        """Return Σ G (features, features) and Σ G x (features,), over some of the rows."""
        stacked = self.factors[which].reshape(-1, self.x.shape[1])
        return (
            stacked.T @ stacked + which.sum() * self.ridge,
            stacked.T @ self.seen[which].ravel() + self.ridge @ self.x[which].sum(axis=0),
        )

    def principal_plane(self, grid: Floats) -> Floats:
        """Return the grid, laid on the rows' two main axes in the mean metric.

        The shape is (units, features).
        """
        mean = self.x.mean(axis=0)
        total, _ = self.sums(np.ones(len(self.x), bool))
        scores = np.linalg.svd((self.x - mean) @ np.linalg.cholesky(total), full_matrices=False)[0]
        axes = scores[:, :2].T @ (self.x - mean) / np.sqrt(len(self.x))
        axes *= np.where(axes.sum(axis=1, keepdims=True) < 0, -1, 1)
        places = (grid - grid.mean(axis=0)) / grid.std(axis=0)
        return np.asarray(mean + places[:, : len(axes)] @ axes)
