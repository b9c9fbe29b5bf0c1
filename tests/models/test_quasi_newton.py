import numpy as np
import pytest
from scipy.optimize import LbfgsInvHessProduct, lsq_linear, rosen, rosen_der

from relgaze.models.quasi_newton import minimise
from relgaze.models.trainers.dem import _corrected


@pytest.mark.parametrize("seed", range(10))
def test_bounded_least_squares_agree_with_scipys(seed):
    random = np.random.default_rng(seed)
    x, y = random.normal(size=(30, 8)) @ random.normal(size=(8, 8)), 3 * random.normal(size=30)
    bounds = np.repeat([-0.2, 0, -np.inf, -0.1], 2), np.repeat([0.2, np.inf, np.inf, 0], 2)
    exact = lsq_linear(x, y, bounds, method="bvls", tol=1e-14).x

    def loss(at):
        return ((x @ at - y) ** 2).sum() / 2, (x @ at - y) @ x

    found = [minimise(loss, np.zeros(8), guess, bounds, 1e-12) for guess in (x.T @ x, np.eye(8))]
    for each in found:
        np.testing.assert_allclose(each.point, exact, atol=1e-5)
    assert found[0].iterations < found[1].iterations


def test_a_curved_valley_is_followed_to_its_end_or_to_a_bound():
    def loss(at):
        return rosen(at), rosen_der(at)

    start, far = np.array([-1.2, 1]), np.full(2, np.inf)
    free = minimise(loss, start, np.eye(2), (-far, far), 1e-14)
    held = minimise(loss, start, np.eye(2), (-far, np.array([0.5, 9])), 1e-14)
    np.testing.assert_allclose([free.point, held.point], [[1, 1], [0.5, 0.25]], atol=1e-5)
    assert (free.stop_reason, held.stop_reason) == ("converged", "converged")


def test_dems_correction_is_scipys_two_loop_recursion():
    random = np.random.default_rng(0)
    steps, gradient = random.normal(size=(6, 20)), random.normal(size=20)
    falls = steps + 0.5 * random.normal(size=steps.shape)
    expected = LbfgsInvHessProduct(steps, falls).matvec(gradient)
    np.testing.assert_allclose(_corrected(gradient, steps, falls), expected)
