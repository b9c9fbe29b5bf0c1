"""Draws against conjugate closed forms, a grid, and the prior reweighted by the likelihood."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, softmax
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from relgaze.errors import InputError
from relgaze.models import LinearDiscriminantClassifier, MixtureClassifier, NaiveBayesClassifier
from relgaze.models.samplers import NoUTurn

pytestmark = [
    pytest.mark.long,
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]

STRENGTH = 4.0
CHAINS = {"n_chains": 2, "n_warmup": 60, "prior_strength": STRENGTH, "random_state": 0}
BITS = np.array([0, 0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 1.0])[:, None]
LABELS = np.repeat([0, 1], [8, 4])
TAILS = [0.1, 0.9]


def standardised_rows():
    X = np.random.default_rng(0).normal(size=(12, 2)) @ [[1, 1], [0, 1]] + LABELS[:, None] * [2, 0]
    return (X - X.mean(axis=0)) / X.std(axis=0)


def beta(successes, trials, centre):
    return stats.beta(
        1 + STRENGTH * centre + successes, 1 + STRENGTH * (1 - centre) + trials - successes
    )


@pytest.mark.parametrize(("sampler", "thin"), [("hmc", 1), ("metropolis", 6)])
def test_the_joint_posterior_of_bernoulli_naive_bayes_is_beta(sampler, thin):
    model = NaiveBayesClassifier("joint", sampler, families="bernoulli", thin=thin, **CHAINS)
    draws = model.fit(BITS, LABELS).parameter_draws()
    assert model.diagnostics_.mixed
    ones = np.array([draw["emissions"][0]["probabilities"][:, 1] for draw in draws])
    shares = [draw["class_probabilities"][1] for draw in draws]
    exact = [beta(2, 8, 5 / 12), beta(3, 4, 5 / 12), beta(4, 12, 1 / 3)]
    for sampled, distribution in zip([*ones.T, shares], exact, strict=True):
        assert stats.kstest(sampled, distribution.cdf).statistic < 0.07


def test_the_discriminative_posterior_of_naive_bayes_matches_a_grid():
    share, first, second = np.meshgrid(*[np.linspace(0.01, 0.99, 50)] * 3)
    if_one = share * second / (share * second + (1 - share) * first)
    if_zero = share * (1 - second) / (share * (1 - second) + (1 - share) * (1 - first))
    prior = beta(0, 0, 1 / 3).pdf(share) * beta(0, 0, 5 / 12).pdf([first, second]).prod(axis=0)
    mass = prior * if_one**3 * (1 - if_one) ** 2 * if_zero * (1 - if_zero) ** 6
    model = NaiveBayesClassifier(sampler="hmc", families="bernoulli", **CHAINS).fit(BITS, LABELS)
    mean = np.average(if_one, weights=mass)
    assert model.predict_proba([[1]])[0, 1] == pytest.approx(mean, abs=0.02)
    ends = np.array(model.predict_intervals([[1]], level=0.8))[:, 0, 1]
    below = [np.average(if_one < end, weights=mass) for end in ends]
    np.testing.assert_allclose(below, TAILS, atol=0.035)


def test_the_joint_posterior_of_the_discriminant_is_normal_inverse_wishart():
    X = standardised_rows()
    model = LinearDiscriminantClassifier("joint", "hmc", n_draws=350, **CHAINS)
    draws = model.fit(X, LABELS).parameter_draws()
    counts = np.array([8, 4]) * (1 + STRENGTH / 12)
    centres = np.array([X[c == LABELS].sum(axis=0) for c in (0, 1)]) / counts[:, None]
    scatter = X.T @ X + STRENGTH * np.eye(2) - centres.T * counts @ centres
    freedom = 12 + STRENGTH + 2 + 2 + 1
    exact = stats.invwishart(freedom, scatter).rvs(5000, random_state=0).reshape(-1, 4)
    sampled = np.array([draw["covariance"].ravel() for draw in draws])
    assert stats.ks_2samp(sampled, exact).statistic.max() < 0.08
    mean = stats.t(freedom - 1, centres[1, 0], np.sqrt(scatter[0, 0] / counts[1] / (freedom - 1)))
    assert stats.kstest([draw["means"][1, 0] for draw in draws], mean.cdf).statistic < 0.08
    shares = [draw["class_probabilities"][1] for draw in draws]
    assert stats.kstest(shares, beta(4, 12, 1 / 3).cdf).statistic < 0.08


def test_the_discriminative_posterior_of_the_discriminant_is_the_reweighted_prior():
    X, random, n = standardised_rows()[:, :1], np.random.default_rng(0), 50_000
    share = beta(0, 0, 1 / 3).rvs(n, random)
    variance = STRENGTH / random.chisquare(STRENGTH + 2 + 1 + 1, n)
    first, second = random.normal(size=(2, n)) * np.sqrt(variance / STRENGTH / [[2 / 3], [1 / 3]])
    odds = np.log(share / (1 - share)) + ((X - first) ** 2 - (X - second) ** 2) / (2 * variance)
    mass = expit(odds * (2 * LABELS[:, None] - 1)).prod(axis=0)
    model = LinearDiscriminantClassifier(sampler="hmc", n_draws=300, **CHAINS).fit(X, LABELS)
    expected = np.average(expit(odds), axis=1, weights=mass)
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], expected, atol=0.025)


def test_the_joint_posterior_of_a_mixture_is_the_reweighted_prior():
    X, random, n = np.hstack([BITS, BITS]), np.random.default_rng(0), 50_000
    weights = random.dirichlet([1 + STRENGTH / 2] * 2, (n, 2))
    ones = beta(0, 0, 5 / 12).rvs((n, 2, 2, 2), random)
    # (draws, classes, rows of zeros and of ones)
    rows = np.stack([(weights * p.prod(axis=3)).sum(axis=2) for p in (1 - ones, ones)], axis=2)
    mass = softmax((np.log(rows) * [[6, 2], [1, 3]]).sum(axis=(1, 2)))
    share = beta(4, 12, 1 / 3).rvs(n, random)[:, None]
    expected = mass @ (share * rows[:, 1] / (share * rows[:, 1] + (1 - share) * rows[:, 0]))
    model = MixtureClassifier("joint", "hmc", families="bernoulli", n_draws=300, **CHAINS)
    found = model.fit(X, LABELS).predict_proba([[0, 0], [1, 1]])[:, 1]
    np.testing.assert_allclose(found, expected, atol=0.025)


@pytest.mark.parametrize(
    "kind", [NaiveBayesClassifier, LinearDiscriminantClassifier, MixtureClassifier]
)
def test_short_chains_warn_and_threads_change_no_draw(kind):
    X = standardised_rows()
    model = kind(sampler=NoUTurn(max_depth=2), n_draws=8, n_kept=5, **CHAINS | {"n_warmup": 4})
    with pytest.warns(ConvergenceWarning, match="have not mixed"):
        draws = model.fit(X, LABELS).predict_draws(X)
    assert draws.shape == (5, 12, 2)
    np.testing.assert_allclose(model.predict_proba(X), draws.mean(axis=0))
    np.testing.assert_array_equal(
        model.set_params(n_threads=2).fit(X, LABELS).predict_draws(X), draws
    )


def test_a_point_estimate_and_an_average_are_not_taken_for_each_other():
    X = standardised_rows()
    model = NaiveBayesClassifier(sampler="metropolis", n_draws=8, **CHAINS).fit(X, LABELS)
    with pytest.raises(InputError, match="not a logistic regression"):
        model.to_logistic_regression()
    assert not hasattr(model.set_params(sampler=None).fit(X, LABELS), "predict_intervals")
    with pytest.raises(NotFittedError):
        model.set_params(sampler="hmc").predict_intervals(X)
