"""Minimising a smooth loss within bounds, when a good guess at its Hessian is cheap.

Tuning fits the same few hundred weights hundreds of times. L-BFGS begins each fit knowing nothing
of how the features are correlated, and takes several times as many steps.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from relgaze.data.arrays import Bools, Floats

# The trainers would bring in scikit-learn, which the default model does without.
if TYPE_CHECKING:
    from relgaze.models.trainers.monitor import StopReason

ROUGHLY = 0.02
"""A tolerance in log likelihood that is enough to compare priors."""

_MOST_ITERATIONS = 300
_LENGTHS = 0.3 ** np.arange(20)
# Armijo's rule: the share of the slope's promise that a step must keep.
_LEAST_SHARE = 1e-4


class Minimum(NamedTuple):
    """Where the search ended, and how it got there."""

    point: Floats
    iterations: int
    stop_reason: StopReason


def minimise(
    loss_and_gradient: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    hessian: Floats,
    bounds: tuple[Floats, Floats],
    tolerance: float,
) -> Minimum:
    """Descend by projected BFGS, which corrects the guessed Hessian at each step.

    Args:
        start: (parameters,), within the bounds.
        hessian: (parameters, parameters), positive definite.
        bounds: the least and the greatest values, (parameters,) each.
        tolerance: the search ends when the next step promises to lower the loss by less.
    """
    point, (loss, gradient) = start, loss_and_gradient(start)
    # SciPy has BLAS threads of its own, which on a busy machine would fight with NumPy's.
    inverse = np.linalg.inv(hessian).astype(np.float64, copy=False)
    for iteration in range(_MOST_ITERATIONS):
        direction = _direction(inverse, gradient, point <= bounds[0], point >= bounds[1])
        if -(gradient @ direction) / 2 < tolerance:
            return Minimum(point, iteration, "converged")
        ahead = np.where(direction < 0, *bounds)
        room = np.full(len(point), np.inf)
        np.divide(ahead - point, direction, out=room, where=direction != 0)
        for length in min(room.min(), 1) * _LENGTHS:
            tried = np.where(room <= length, ahead, point + length * direction)
            new_loss, new_gradient = loss_and_gradient(tried)
            if new_loss <= loss + _LEAST_SHARE * length * (gradient @ direction):
                break
        else:
            return Minimum(point, iteration, "stalled")
        _correct(inverse, tried - point, new_gradient - gradient)
        point, loss, gradient = tried, new_loss, new_gradient
    return Minimum(point, _MOST_ITERATIONS, "max_iter")


def _direction(inverse: Floats, gradient: Floats, is_least: Bools, is_greatest: Bools) -> Floats:
    """Return Newton's step, with the parameters held that press against a bound."""
    free = direction = -(inverse @ gradient)
    is_held = (is_least & (gradient > 0)) | (is_greatest & (gradient < 0))
    while True:
        if is_held.any():
            held = inverse[:, is_held]
            direction = free - held @ np.linalg.solve(held[is_held], free[is_held])
            direction[is_held] = 0
        leaves = (is_least & (direction < 0)) | (is_greatest & (direction > 0))
        if not leaves.any():
            return direction
        is_held |= leaves


def _correct(inverse: Floats, step: Floats, change: Floats) -> None:
    """Apply the BFGS update in place, unless the loss bent downward along the step."""
    bend = step @ change
    if bend > 1e-10 * np.sqrt((step @ step) * (change @ change)):
        image = inverse @ change
        other = ((1 + change @ image / bend) / 2 * step - image) / bend
        inverse += np.array([step, other]).T @ np.array([other, step])
