"""L-BFGS on the exact gradient of the conditional likelihood."""

import sys

from scipy.optimize import Bounds, OptimizeResult, minimize

from relgaze.data.arrays import Floats
from relgaze.models.trainers.monitor import Monitor
from relgaze.models.trainers.problem import Problem

# The monitor alone decides when to stop.
_UNLIMITED = {"ftol": 0, "gtol": 0, "maxiter": sys.maxsize, "maxfun": sys.maxsize}


def lbfgs(problem: Problem, start: Floats, monitor: Monitor) -> None:
    """Run SciPy's L-BFGS-B in the unconstrained coordinates, with the floors as bounds."""
    space = problem.space
    latest = problem.evaluate(start, "conditional")

    def loss_and_gradient(coordinates: Floats) -> tuple[float, Floats]:
        nonlocal latest
        latest = problem.evaluate(space.constrain(coordinates), "conditional")
        gradient = latest.gradient(space)
        return -latest.objective / problem.n_examples, -gradient / problem.n_examples

    def report(intermediate_result: OptimizeResult) -> None:
        # An iteration ends at the point that its line search tried last.
        improved = latest.objective >= monitor.point.objective
        if not monitor.proceed(latest if improved else monitor.point):
            raise StopIteration

    going = monitor.proceed(latest)
    while going:
        minimize(
            loss_and_gradient,
            space.unconstrain(monitor.point.parameters),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(*space.bounds()),
            callback=report,
            options=_UNLIMITED,
        )
        # If SciPy ended by itself, its line search found nothing better.
        going = monitor.stop_reason is None and monitor.proceed(monitor.point)
