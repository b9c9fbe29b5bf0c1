"""The shape of the target, which scales Metropolis's jumps and is HMC's inverse mass matrix."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from relgaze.data.arrays import Floats
from relgaze.models.samplers.density import LogDensity, State, state_at

MOST_DENSE_DIMENSIONS = 1000
"""Beyond this, a full matrix would cost more than the density, and a diagonal one is used."""

_CLIMBING_ITERATIONS = 100
_DIFFERENCE = 1e-6


@dataclass(frozen=True, eq=False)
class Metric:
    """A covariance L Lᵀ. `factor` is L: (dimensions, dimensions), or its diagonal alone."""

    factor: Floats

    def stretch(self, step: Floats) -> Floats:
        """Return L step, which takes a step from units in which the target is round to its own."""
        return self.factor @ step if self.factor.ndim == 2 else self.factor * step

    def whiten(self, gradients: Floats) -> Floats:
        """Return Lᵀ gradient, (..., dimensions), for the units in which the target is round."""
        return gradients @ self.factor if self.factor.ndim == 2 else gradients * self.factor

    def adapted(self, states: list[State]) -> "Metric":
        """Return the covariance Σ for which Σ cov(gradients) Σ = cov(positions).

        For a Gaussian target, that is exact in any direction along which the chain has moved at
        all, so it needs far fewer draws than their covariance alone.
        """
        positions = np.array([state.position for state in states])
        gradients = self.whiten(np.array([state.gradient for state in states]))
        positions, gradients = positions - positions.mean(0), gradients - gradients.mean(0)
        if self.factor.ndim == 1:
            spread, slope = (positions / self.factor).std(0), gradients.std(0)
            ratio = np.divide(spread, slope, out=np.ones_like(slope), where=spread * slope > 1e-12)
            return Metric(self.factor * np.sqrt(ratio))

        positions = np.linalg.solve(self.factor, positions.T).T
        # The present metric counts as some draws, and stands where none went.
        present = (5 + len(self.factor) / 5) * np.eye(len(self.factor))
        spread, slope = positions.T @ positions + present, gradients.T @ gradients + present
        root = _power(slope, 0.5)
        return Metric(self.factor @ np.linalg.solve(root, _power(root @ spread @ root, 0.25)))


def laplace_approximation(
    density: LogDensity, start: Floats, widths: Floats
) -> tuple[State, Metric]:
    """Return the mode near `start`, and the inverse curvature there, no wider than `widths`."""

    def loss_and_gradient(offset: Floats) -> tuple[float, Floats]:
        state = state_at(density, start + widths * offset)
        return -state.log_density, -widths * state.gradient

    options = {"maxiter": _CLIMBING_ITERATIONS}
    found = minimize(loss_and_gradient, 0 * start, jac=True, method="L-BFGS-B", options=options)
    mode = state_at(density, start + widths * found.x)
    if len(start) > MOST_DENSE_DIMENSIONS:
        return mode, Metric(widths)

    nearby = [state_at(density, mode.position + step) for step in np.diag(_DIFFERENCE * widths)]
    curvature = widths * np.array([mode.gradient - state.gradient for state in nearby])
    values, vectors = np.linalg.eigh((curvature + curvature.T) / (2 * _DIFFERENCE))
    return mode, Metric(widths[:, None] * vectors / np.sqrt(np.abs(values).clip(1)))


def _power(matrix: Floats, exponent: float) -> Floats:
    """Raise a positive definite matrix to a power, even if rounding spoiled its eigenvalues."""
    values, vectors = np.linalg.eigh(matrix)
    return vectors * values.clip(1e-15 * values[-1]) ** exponent @ vectors.T
