"""The measure against which missing summaries are integrated out: a Gaussian, given the rest."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import norm, qmc

from relgaze.data.arrays import Floats
from relgaze.errors import InputError
from relgaze.models.base import StoredFields, stored_array

# Imagined rows of independent standard normal values, which keep the covariance invertible.
_PRIOR_ROWS = 10
_EM_ITERATIONS = 8
_MOST_ROWS = 5_000
_ROWS_AT_ONCE = 2_000


class _StoredGaussian(StoredFields):
    mean: list[float]
    covariance: list[list[float]]


@dataclass(frozen=True, eq=False)
class MultivariateGaussian:
    """A distribution of rows, with `mean` (columns,) and `covariance` (columns, columns)."""

    mean: Floats
    covariance: Floats

    @classmethod
    def fit(cls, x: Floats, seed: int = 0) -> "MultivariateGaussian":
        """Estimate it by EM from standardised (rows, columns), in which NaN is missing."""
        if len(x) > _MOST_ROWS:
            x = np.random.default_rng(seed).choice(x, _MOST_ROWS, replace=False)
        identity, count = np.eye(x.shape[1]), len(x) + _PRIOR_ROWS
        gaussian = cls(np.zeros(x.shape[1]), identity)
        for _ in range(_EM_ITERATIONS):
            filled, squares = x.copy(), _PRIOR_ROWS * identity
            for rows, columns, means, covariances in gaussian._conditionals(x):
                filled[rows[:, None], columns] = means
                np.add.at(squares, (columns[:, :, None], columns[:, None]), covariances)
            mean = filled.sum(axis=0) / count
            gaussian = cls(mean, (squares + filled.T @ filled) / count - np.outer(mean, mean))
        return gaussian

    def complete(self, x: Floats, normals: Floats) -> Floats:
        """Copy `x` as (draws, rows, columns), with each NaN drawn given the rest of its row.

        `normals` is (draws, rows or 1, columns), standard normal. A row uses its first columns.
        """
        completed = np.tile(x, (len(normals), 1, 1))
        normals = np.broadcast_to(normals, completed.shape)
        for rows, columns, means, covariances in self._conditionals(x):
            own = normals[:, rows, : columns.shape[1]].transpose(1, 2, 0)
            deviations = (np.linalg.cholesky(covariances) @ own).transpose(2, 0, 1)
            completed[:, rows[:, None], columns] = means + deviations
        return completed

    def _conditionals(self, x: Floats) -> Iterator[tuple[NDArray[Any], ...]]:
        """Group the rows that lack equally many values, with what each of them lacks.

        Yields rows (n,), columns (n, lacking), and those columns' means (n, lacking) and
        covariances (n, lacking, lacking) given the others.
        """
        # With Λ the precision, x_u | x_o is N(μ_u − Λ_uu⁻¹ Λ_uo (x_o − μ_o), Λ_uu⁻¹).
        missing = np.isnan(x)
        counts = missing.sum(axis=1)
        pulls = np.where(missing, 0, x - self.mean) @ self._precision
        for count in np.unique(counts[counts > 0]):
            alike = np.flatnonzero(counts == count)
            for rows in np.array_split(alike, 1 + len(alike) // _ROWS_AT_ONCE):
                columns = np.nonzero(missing[rows])[1].reshape(len(rows), count)
                covariances = np.linalg.inv(self._precision[columns[:, :, None], columns[:, None]])
                shifts = covariances @ pulls[rows[:, None], columns][:, :, None]
                yield rows, columns, self.mean[columns] - shifts[:, :, 0], covariances

    @cached_property
    def _precision(self) -> Floats:
        return np.asarray(np.linalg.inv(self.covariance), np.float64)

    def to_dict(self) -> dict[str, Any]:
        """Return the distribution in a form that JSON can hold and `from_dict` reads."""
        return {"mean": self.mean.tolist(), "covariance": self.covariance.tolist()}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], n_columns: int) -> "MultivariateGaussian":
        """Rebuild a distribution from the result of `to_dict`."""
        valid = _StoredGaussian.model_validate(stored)
        covariance = stored_array("covariance", valid.covariance, (n_columns, n_columns))
        spectrum = np.linalg.eigvalsh(covariance)
        if not np.allclose(covariance, covariance.T) or spectrum[0] <= 1e-12 * spectrum[-1]:
            raise InputError("covariance must be symmetric and positive definite")
        return cls(stored_array("mean", valid.mean, (n_columns,)), covariance)


def random_normals(n_draws: int, shape: tuple[int, ...], seed: int) -> Floats:
    """Draw (n_draws, *shape) standard normals in opposite pairs, so that their mean is exact."""
    half = np.random.default_rng(seed).standard_normal((n_draws // 2, *shape))
    return np.concatenate([half, -half])


def even_normals(n_draws: int, n_columns: int) -> Floats:
    """Return Sobol' points in opposite pairs, the same on every call.

    The shape is (n_draws, 1, n_columns).

    `n_draws` is a power of 2. The first `n_draws` / 2 columns have an exact mean and covariance.
    """
    # Unscrambled, so that no random generator's version can change a stored model's predictions.
    corners = qmc.Sobol(n_columns, scramble=False).random(n_draws // 2)
    # Sobol's first points lie on the diagonal. A digital shift of each column takes them off it.
    shifts = (np.arange(n_columns) * (np.sqrt(5) - 1) / 2 % 1 * len(corners)).astype(np.int64)
    cells = (corners * len(corners)).astype(np.int64) ^ shifts
    half = norm.ppf((cells + 0.5) / len(corners))
    # So few points leave columns correlated. Gram-Schmidt mends up to one column a point.
    basis, triangle = np.linalg.qr(half[:, : len(half)])
    half[:, : len(half)] = basis * np.sign(np.diag(triangle)) * np.sqrt(len(half))
    return np.concatenate([half, -half])[:, None]
