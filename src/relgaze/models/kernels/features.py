"""A low-rank (Nyström) feature map of the Gaussian kernel."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy.linalg import solve_triangular
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from relgaze.data.arrays import Floats
from relgaze.models.base import StoredFields, stored_array

# The mean of fewer rows would give someone's gaze away.
_SMALLEST_CLUSTER = 5
_MOST_CLUSTERED_ROWS = 10_000
# Centres need only cover the data, which a few of Lloyd's iterations achieve.
_CLUSTERING_ITERATIONS = 10
_JITTER = 1e-8
_FARTHEST = 1e3


class _StoredFeatures(StoredFields):
    centres: list[list[Annotated[float, Field(ge=-_FARTHEST, le=_FARTHEST)]]] = Field(min_length=1)
    length_scale: float = Field(ge=1 / _FARTHEST, le=_FARTHEST)


@dataclass(frozen=True, eq=False)
class KernelFeatures:
    """A feature map φ, such that φ(x)·φ(x') is close to the Gaussian kernel.

    That is k(x, x') = exp(−|x − x'|² / 2 length_scale²).

    Attributes:
        centres: (features, columns). The product is exact where x or x' is one of them.
        length_scale: in the standard deviations of a column.
    """

    centres: Floats
    length_scale: float

    @classmethod
    def fit(
        cls, x: Floats, n_centres: int = 128, length_scale: float | None = None, seed: int = 0
    ) -> "KernelFeatures":
        """Place centres among standardised (rows, columns), in which NaN is missing.

        Each is the mean of a cluster of at least five distinct rows. Where there are too few such
        clusters, standard normal points make up the number. The default `length_scale` is
        √columns, at which two typical rows have a kernel of 1/e.
        """
        random = np.random.default_rng(seed)
        if len(x) > _MOST_CLUSTERED_ROWS:
            x = random.choice(x, _MOST_CLUSTERED_ROWS, replace=False)
        means = _cluster_means(np.nan_to_num(x.clip(-_FARTHEST, _FARTHEST)), n_centres, seed)
        others = random.standard_normal((n_centres - len(means), x.shape[1]))
        if length_scale is None:
            length_scale = np.sqrt(max(x.shape[1], 1))
        return cls(np.vstack([means, others]), float(length_scale))

    def transform(self, x: Floats) -> Floats:
        """Map (rows, columns) to (rows, features). See `kernel` for missing values."""
        return self.kernel(x) @ self.whitening

    def kernel(self, x: Floats) -> Floats:
        """Return each row's k with each centre, with shape (rows, centres).

        A row with NaN gets the expectation of k over standard normal values in their place.
        """
        missing = np.isnan(x)
        known = np.where(missing, 0, x.clip(-_FARTHEST, _FARTHEST))
        variance, squares = self.length_scale**2, self.centres**2
        exponent = known @ (self.centres.T / variance)
        exponent -= (known**2).sum(axis=1, keepdims=True) / (2 * variance)
        exponent -= squares.sum(axis=1) / (2 * variance)
        if missing.any():
            # With v the variance, E exp(−(z − c)² / 2v) = √(v / (v + 1)) exp(−c² / 2(v + 1)).
            change = squares / (variance * (variance + 1)) - np.log1p(1 / variance)
            exponent += missing @ change.T / 2
        return np.exp(exponent, out=exponent)

    @cached_property
    def whitening(self) -> Floats:
        """Return W, with W Wᵀ the inverse of the centres' own kernel matrix.

        The shape is (centres, features).
        """
        identity = np.eye(len(self.centres))
        root = np.linalg.cholesky(self.kernel(self.centres) + _JITTER * identity)
        return solve_triangular(root, identity, lower=True).T

    def to_dict(self) -> dict[str, Any]:
        """Return the distribution in a form that JSON can hold and `from_dict` reads."""
        return {"centres": self.centres.tolist(), "length_scale": self.length_scale}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], n_columns: int | None = None) -> "KernelFeatures":
        """Rebuild the map from `to_dict`, and check that it takes `n_columns` if that is given."""
        valid = _StoredFeatures.model_validate(stored)
        shape = (len(valid.centres), len(valid.centres[0]) if n_columns is None else n_columns)
        return cls(stored_array("centres", valid.centres, shape), valid.length_scale)


def _cluster_means(x: Floats, most: int, seed: int) -> Floats:
    """Return the means of those k-means clusters that are large enough.

    The shape is (at most `most`, columns).
    """
    x = np.unique(x, axis=0)
    n_clusters = min(most, len(x) // _SMALLEST_CLUSTER)
    if not n_clusters:
        return x[:0]
    clustering = KMeans(
        n_clusters, init="random", n_init=1, max_iter=_CLUSTERING_ITERATIONS, random_state=seed
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Empty clusters are dropped below.
        clusters = clustering.fit_predict(x)
    large = np.flatnonzero(np.bincount(clusters) >= _SMALLEST_CLUSTER)
    return np.array([x[clusters == cluster].mean(axis=0) for cluster in large])
