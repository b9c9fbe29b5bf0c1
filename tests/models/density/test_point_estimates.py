"""Joint fits against scikit-learn's, and conditional ones against logistic regression."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB

from relgaze.models import LinearDiscriminantClassifier, MixtureClassifier, NaiveBayesClassifier

FAMILIES = ["gaussian", "lognormal", "duration", "bernoulli", "categorical", "poisson"]
UNPENALISED = LogisticRegression(C=1e12, tol=1e-10, solver="newton-cg")


def skewed(n=300):
    """Correlated and not Gaussian, so that the two criteria disagree."""
    random = np.random.default_rng(0)
    y = random.choice(3, n, p=[0.5, 0.3, 0.2])
    X = random.gamma(2, size=(n, 3)) @ [[1, 0.5, 0], [0, 1, 0.7], [0, 0, 1]]
    return X + np.outer(y, [0.8, -0.5, 0.3]), y


def of_every_family(n_classes=3, n=300):
    random = np.random.default_rng(0)
    y = random.integers(n_classes, size=n)
    columns = [
        random.normal(y, 1 + y),
        random.lognormal(y / 3),
        random.lognormal(y / 3) * (random.random(n) < 0.5 + y / 8),
        random.random(n) < 0.3 + y / 8,
        random.binomial(3, 0.3 + y / 8),
        random.poisson(2 + y),
    ]
    return np.column_stack(columns), y


def with_holes(X):
    return np.where(np.random.default_rng(1).random(X.shape) < 0.2, np.nan, X)


@pytest.mark.parametrize(
    ("family", "peer", "encode"),
    [
        ("gaussian", GaussianNB(var_smoothing=0), lambda X: X * [1e3, 1, 1e-3]),
        ("bernoulli", BernoulliNB(alpha=1e-12), lambda X: X > 3),
        ("categorical", CategoricalNB(alpha=1e-12), lambda X: np.digitize(X, [2.5, 4])),
    ],
)
def test_joint_naive_bayes_is_scikit_learns(family, peer, encode):
    X, y = skewed()
    X = encode(X)
    model = NaiveBayesClassifier("joint", families=family, prior_strength=0).fit(X, y)
    expected = peer.fit(X, y).predict_joint_log_proba(X)
    np.testing.assert_allclose(model.predict_joint_log_proba(X), expected, atol=1e-8)


def test_a_missing_value_is_integrated_out_in_training_and_in_prediction():
    X, y = skewed()
    X = with_holes(X)
    model = NaiveBayesClassifier("joint", prior_strength=0).fit(X, y)
    groups = pd.DataFrame(X).groupby(y)
    densities = stats.norm.logpdf(X[:, None], groups.mean(), groups.std(ddof=0))
    expected = np.nansum(densities, axis=2) + np.log(groups.size().to_numpy() / len(y))
    np.testing.assert_allclose(model.predict_joint_log_proba(X), expected, atol=1e-8)
    np.testing.assert_allclose(model.emissions_[1]["mean"], groups.mean()[1])


def test_the_joint_discriminant_is_scikit_learns():
    X, y = skewed()
    X = X * [100, 1, 0.1] + 50
    model = LinearDiscriminantClassifier("joint", prior_strength=0).fit(X, y)
    peer = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-8)
    np.testing.assert_allclose(model.means_, peer.means_)
    np.testing.assert_allclose(model.covariance_, peer.covariance_)
    densities = [stats.multivariate_normal.logpdf(X, m, peer.covariance_) for m in peer.means_]
    expected = np.transpose(densities) + np.log(peer.priors_)
    np.testing.assert_allclose(model.predict_joint_log_proba(X), expected)
    assert model.history_.log_likelihood[-1] == pytest.approx(expected[np.arange(300), y].sum())
    scores = X @ model.coef_.T + model.intercept_
    np.testing.assert_allclose(softmax(scores, axis=1), peer.predict_proba(X), atol=1e-8)


@pytest.mark.parametrize("criterion", ["joint", "conditional"])
def test_a_feature_that_others_add_up_to_changes_no_discriminant(criterion):
    X, y = skewed()
    more = np.column_stack([X, X[:, 0] - X[:, 2]])
    model = LinearDiscriminantClassifier(criterion, prior_strength=0, tol=1e-10)
    expected = model.fit(X, y).predict_proba(X)
    np.testing.assert_allclose(model.fit(more, y).predict_proba(more), expected, atol=1e-4)


def test_the_joint_mixture_is_a_gaussian_mixture_of_each_class():
    random = np.random.default_rng(0)
    y, component = np.arange(400) % 2, random.random(400) < 0.3
    X = random.normal(size=(400, 2)) + np.column_stack([4 * component, y + 2 * component])
    model = MixtureClassifier("joint", prior_strength=0, tol=1e-12, random_state=0).fit(X, y)
    peer = GaussianMixture(2, covariance_type="diag", reg_covar=0, tol=1e-12, random_state=0)
    expected = np.transpose([peer.fit(X[y == c]).score_samples(X) for c in (0, 1)]) + np.log(0.5)
    np.testing.assert_allclose(model.predict_joint_log_proba(X), expected, atol=1e-4)
    weights = np.sort(model.component_probabilities_[1])
    np.testing.assert_allclose(weights, np.sort(peer.weights_), atol=1e-5)


@pytest.mark.parametrize("trainer", ["dem", "ebw", "tm", "viterbi", "lbfgs"])
@pytest.mark.parametrize(
    ("kind", "powers"), [(LinearDiscriminantClassifier, [1]), (NaiveBayesClassifier, [1, 2])]
)
def test_every_conditional_trainer_reaches_logistic_regressions_optimum(kind, powers, trainer):
    X, y = skewed()
    X = X[:, :2] if kind is NaiveBayesClassifier else X
    statistics = np.hstack([X**power for power in powers])
    best = log_loss(y, UNPENALISED.fit(statistics, y).predict_proba(statistics))
    model = kind(trainer=trainer, prior_strength=0, tol=1e-9, max_iter=3000, random_state=0)
    assert log_loss(y, model.fit(X, y).predict_proba(X)) == pytest.approx(best, abs=1e-5)
    assert (np.diff(model.history_.objective) >= 0).all()
    assert log_loss(y, kind("joint").fit(X, y).predict_proba(X)) > best + 1e-3


def test_a_conditional_mixture_learns_what_no_quadratic_border_of_single_features_can():
    X = np.random.default_rng(0).normal(size=(400, 2))
    y = X[:, 0] * X[:, 1] > 0
    model = MixtureClassifier(random_state=0).fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > 0.9
    assert NaiveBayesClassifier().fit(X[:200], y[:200]).score(X[200:], y[200:]) < 0.7


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("criterion", ["joint", "conditional"])
def test_naive_bayes_maps_to_a_logistic_regression_that_predicts_the_same(criterion, n_classes):
    X, y = of_every_family(n_classes)
    model = NaiveBayesClassifier(criterion, families=FAMILIES, random_state=0).fit(X, y)
    logistic, new = model.to_logistic_regression(), with_holes(X)
    new[0, 4] = 17  # a category that training never saw
    assert type(logistic[-1]) is LogisticRegression
    np.testing.assert_allclose(logistic.predict_proba(new), model.predict_proba(new), atol=1e-12)


def test_the_mapped_pipeline_names_its_weights_and_refits_to_the_same_optimum():
    X, y = of_every_family()
    X = pd.DataFrame(X, columns=list("abcdef"))
    model = NaiveBayesClassifier(families=FAMILIES, prior_strength=0, tol=1e-10, random_state=0)
    logistic = model.fit(X, y).to_logistic_regression()
    weights = pd.DataFrame(logistic[-1].coef_, columns=logistic[0].get_feature_names_out())
    rates = model.emissions_[5]["rate"]
    np.testing.assert_allclose(weights["f"], np.log(rates / rates[0]), atol=1e-12)
    assert {"z(log b)^2", "c=0", "e=3", "missing(a)"} < set(weights)
    refitted = clone(logistic).set_params(
        logistic=LogisticRegression(C=1e12, tol=1e-9, max_iter=999)
    )
    np.testing.assert_allclose(
        refitted.fit(X, y).predict_proba(X), model.predict_proba(X), atol=1e-3
    )
