import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from relgaze.models.rounds import Round, _loss, class_probabilities, outcomes_of

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1200, 3))
TRIALS = np.arange(1200) // 6
WEIGHTS = np.array([1.5, -1.0, 0.0])


def test_the_gradient_is_that_of_the_loss():
    data = X, RNG.integers(-1, 2, len(X)).astype(float), TRIALS, 0.3, 0.2
    point = np.array([0.4, -0.7, 0.1, 0.5, 0.6])
    numerical = approx_fprime(point, lambda at: _loss(at, *data)[0], 1e-7)
    np.testing.assert_allclose(_loss(point, *data)[1], numerical, rtol=1e-4)


def test_full_rivalry_is_a_softmax_over_the_trial():
    probabilities = expit(Round(WEIGHTS, 15.0, 1.0).log_odds(X, TRIALS))
    expected = softmax((X @ WEIGHTS).reshape(-1, 6), axis=1).ravel()
    np.testing.assert_allclose(probabilities, expected, atol=1e-4)


def test_sentences_without_rivals_give_logistic_regression():
    won = np.random.default_rng(1).random(len(X)) < expit(X @ WEIGHTS)
    fitted = Round.fit(X, 2.0 * won - 1, np.arange(len(X)), variance=0.1)
    peer = LogisticRegression(C=0.1, tol=1e-8).fit(X, won)
    np.testing.assert_allclose(fitted.weights, peer.coef_[0], atol=1e-3)


@pytest.mark.parametrize("one_winner", [True, False])
def test_rivalry_is_learned(one_winner):
    rng = np.random.default_rng(2)
    if one_winner:
        noisy = (X @ WEIGHTS + rng.gumbel(size=len(X))).reshape(-1, 6)
        won = (noisy == noisy.max(axis=1, keepdims=True)).ravel()
    else:
        won = rng.random(len(X)) < expit(X @ WEIGHTS)
    fitted = Round.fit(X, 2.0 * won - 1, TRIALS, variance=10)
    assert fitted.rivalry == pytest.approx(float(one_winner), abs=0.15)
    np.testing.assert_allclose(fitted.weights, WEIGHTS, atol=0.3)


def test_each_round_divides_what_the_earlier_ones_left():
    order = [2, 0, 1]
    assert outcomes_of(np.array([0, 1, 2]), order, 1).tolist() == [1, -1, 0]
    probabilities = class_probabilities(np.log([[1 / 4], [3]]), order)
    np.testing.assert_allclose(probabilities, [[0.6, 0.2, 0.2]])
