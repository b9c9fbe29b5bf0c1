"""The record of a training run, and the rule that ends it."""

import warnings
from dataclasses import dataclass
from time import perf_counter
from typing import Literal

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from relgaze.data.arrays import Floats, Ints
from relgaze.models.trainers.problem import Point, Problem

StopReason = Literal["converged", "stalled", "max_iter"]
"""Gains fell below the tolerance; or no step raised the objective; or the iterations ran out."""

# An accelerated trainer may gain little in one iteration and much in the next.
_PATIENCE = 3


@dataclass(frozen=True, eq=False)
class History:
    """A training run. Each array has the start, then one entry for each iteration.

    Attributes:
        objective: what the trainer raises: `log_likelihood` plus the log prior.
        log_likelihood: joint or conditional, as the trainer has it, summed over the examples.
        passes: passes over the data so far.
        seconds: time so far.
    """

    objective: Floats
    log_likelihood: Floats
    passes: Ints
    seconds: Floats


class Monitor:
    """Follows one run. `tol` is a gain in the objective for each example, and 0 never stops early.

    Attributes:
        point: the latest one reported.
        stop_reason: None while the run goes on.
    """

    point: Point

    def __init__(self, problem: Problem, max_iter: int, tol: float) -> None:
        self.stop_reason: StopReason | None = None
        self._problem, self._max_iter, self._least_gain = (
            problem,
            max_iter,
            tol * problem.n_examples,
        )
        self._first_pass, self._began = problem.passes, perf_counter()
        self._rows: list[tuple[float, float, int, float]] = []
        self._small_gains = 0

    @property
    def iteration(self) -> int:
        """Return the number of the iteration under way, from 1."""
        return len(self._rows)

    def proceed(self, point: Point) -> bool:
        """Record the start or an iteration, and say whether to go on.

        A trainer that found no better point reports the previous one again.
        """
        if self._rows and self._least_gain:
            if point is self.point:
                self.stop_reason = "converged" if self._small_gains else "stalled"
            else:
                small = abs(point.objective - self.point.objective) < self._least_gain
                self._small_gains = self._small_gains + 1 if small else 0
                if self._small_gains >= _PATIENCE:
                    self.stop_reason = "converged"
        if self.stop_reason is None and self.iteration >= self._max_iter:
            self.stop_reason = "max_iter"
        self.point = point
        passes, seconds = self._problem.passes - self._first_pass, perf_counter() - self._began
        self._rows.append((point.objective, point.log_likelihood, passes, seconds))
        return self.stop_reason is None

    def warn_if_cut_short(self) -> None:
        """Tell `fit`'s caller if the iterations ran out, unless a fixed number was asked for."""
        if self.stop_reason == "max_iter" and self._least_gain and self._max_iter:
            warnings.warn(
                f"Training had not converged after {self._max_iter} iterations. "
                "Raise max_iter, tol or prior_strength.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def history(self) -> History:
        objective, log_likelihood, passes, seconds = map(np.array, zip(*self._rows, strict=True))
        return History(objective, log_likelihood, passes, seconds)
