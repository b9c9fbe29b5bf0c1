"""The discriminant's derivatives, against finite differences and the definition of Λ."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.datasets import load_iris

from relgaze.models import LinearDiscriminantClassifier
from relgaze.models.density.input_checks import labelled_rows
from relgaze.models.samplers import Posterior


@pytest.fixture(scope="module")
def prepared():
    X, y = load_iris(return_X_y=True)
    model = LinearDiscriminantClassifier(prior_strength=20)
    density, search = model._prepare(labelled_rows(model, X[30:, :3], y[30:], "gaussian"))
    return density, search.problem, search.mode("em", None).parameters, X[30:, :3]


@pytest.mark.parametrize("criterion", ["joint", "conditional"])
def test_the_posteriors_gradient_is_its_slope(prepared, criterion):
    _, problem, mode, _ = prepared
    posterior = Posterior(problem, criterion)
    position = posterior.coordinates.position(mode)
    np.testing.assert_allclose(posterior.coordinates.means(position), mode, atol=1e-10)
    position += np.random.default_rng(0).normal(0, 0.1, len(position))
    slope = approx_fprime(position, lambda at: posterior(at)[0], 1e-7)
    np.testing.assert_allclose(posterior(position)[1], slope, atol=1e-3)


def test_the_curvature_is_the_trace_of_the_statistics_covariance_in_fisher_units(prepared):
    density, problem, mode, X = prepared
    family, log_joint = density.family, density.log_joint(X)
    # The first probability is 1 less the others. In mean parameters, the Fisher information is
    # the Hessian of the divergence, which is the Jacobian of the natural parameters.
    free = np.eye(family.size)[1:]
    free[: family.n_classes - 1, 0] = -1
    zero = np.zeros(len(free))
    fisher = approx_fprime(zero, lambda s: free @ family.natural(mode + s @ free)[0][0], 1e-7)
    scores = approx_fprime(zero, lambda s: log_joint(mode + s @ free).ravel(), 1e-7)
    scores, shares = scores.reshape(len(X), 3, -1), softmax(log_joint(mode), axis=1)
    scores -= np.einsum("nc,ncp->np", shares, scores)[:, None]
    covariance = np.einsum("nc,ncp,ncq->pq", shares, scores, scores)
    found = problem.evaluate(mode, "conditional", curvature=True).curvature
    assert found == pytest.approx(np.trace(np.linalg.solve(fisher, covariance)), rel=1e-3)
