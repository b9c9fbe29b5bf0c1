"""The estimates and integrals against dense solutions, scikit-learn and numerical integration."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC

from relgaze.models.exported.linear import Linear
from relgaze.models.kernels import machine as machine_module
from relgaze.models.kernels.features import KernelFeatures
from relgaze.models.kernels.machine import KernelMachine, TrainingDraws
from relgaze.models.kernels.missing import MultivariateGaussian
from relgaze.models.kernels.objective import HINGE, LOG_LOSS, Examples, estimate, total_loss

MEASURE = MultivariateGaussian(np.array([0.1, -0.2]), np.array([[1, 0.6], [0.6, 1.2]]))
VARIANCE = 2.0


def rings(n_rows, n_classes=3, seed=0):
    random = np.random.default_rng(seed)
    x = random.multivariate_normal(MEASURE.mean, MEASURE.covariance, n_rows)
    radii = np.hypot(*x.T) + random.normal(0, 0.3, n_rows)
    return x, radii.argsort().argsort() * n_classes // n_rows


def fitted(x, labels, features, loss):
    n_classes = labels.max() + 1
    start = Linear(np.zeros((n_classes, len(features.centres))), np.zeros(n_classes))
    examples = TrainingDraws(x, labels, MEASURE, seed=0).examples(features)
    linear, converged = estimate(examples, loss, VARIANCE, start, tolerance=1e-11)
    assert converged
    return KernelMachine(features, MEASURE, linear)


def on_a_grid(row, features):
    """φ at grid points over what the row lacks, and their log weights under MEASURE."""
    axes = [np.linspace(-6, 6, 61) if np.isnan(value) else [value] for value in row]
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    weights = np.atleast_1d(multivariate_normal(MEASURE.mean, MEASURE.covariance).logpdf(points))
    return features.transform(points), (weights - logsumexp(weights))[:, None]


def integrated(linear, grids):
    return np.array([logsumexp(linear.scores(phi) + weights, axis=0) for phi, weights in grids])


def test_the_gaussian_process_meets_the_dense_map_conditions():
    x, labels = rings(60)
    machine = fitted(x, labels, KernelFeatures(x, 1.0), LOG_LOSS)
    # At the optimum, f = σ² K (Y − P) + b, and the residuals sum to 0.
    residuals = np.eye(3)[labels] - softmax(machine.scores(x), axis=1)
    new = rings(30, seed=1)[0]
    dense = VARIANCE * rbf_kernel(new, x, gamma=0.5) @ residuals + machine.linear.intercepts
    np.testing.assert_allclose(machine.scores(new), dense, atol=1e-3)
    np.testing.assert_allclose(residuals.sum(axis=0), 0, atol=1e-4)


def test_the_gaussian_process_is_scikit_learns_logistic_regression_on_the_features():
    x, labels = rings(200)
    features = KernelFeatures.fit(x, n_centres=20)
    peer = LogisticRegression(C=VARIANCE, tol=1e-9).fit(features.transform(x), labels)
    ours = softmax(fitted(x, labels, features, LOG_LOSS).scores(x), axis=1)
    np.testing.assert_allclose(ours, peer.predict_proba(features.transform(x)), atol=1e-4)


@pytest.mark.parametrize(("temperature", "gap"), [(HINGE.temperature, 0.15), (0.002, 0.01)])
def test_two_classes_give_scikit_learns_kernel_svm(temperature, gap):
    x, labels = rings(80, n_classes=2)
    machine = fitted(x, labels, KernelFeatures(x, 1.0), HINGE._replace(temperature=temperature))
    # The difference of two functions has twice their prior variance.
    peer = SVC(C=2 * VARIANCE, gamma=0.5, tol=1e-8).fit(x, labels)
    np.testing.assert_allclose(machine.scores(x) @ [-1, 1], peer.decision_function(x), atol=gap)


@pytest.mark.filterwarnings("ignore:Liblinear failed to converge")
def test_three_classes_give_scikit_learns_crammer_singer_svm():
    x, labels = rings(90)
    features = KernelFeatures.fit(x, n_centres=12)
    ours = fitted(x, labels, features, HINGE._replace(temperature=0.002)).scores(x)
    # A large scaling all but frees the peer's intercepts of their penalty.
    peer = LinearSVC(
        C=VARIANCE, multi_class="crammer_singer", intercept_scaling=20, tol=1e-6, random_state=0
    )
    peers = peer.fit(features.transform(x), labels).decision_function(features.transform(x))
    np.testing.assert_allclose(np.diff(ours), np.diff(peers), atol=0.03)


@pytest.mark.parametrize("loss", [LOG_LOSS, HINGE])
def test_the_gradient_agrees_with_finite_differences(loss):
    random = np.random.default_rng(0)
    examples = Examples(random.normal(size=(4, 9, 5)), np.arange(9) % 3)
    point = random.normal(size=(3, 6))
    numerical = approx_fprime(
        point.ravel(), lambda flat: total_loss(flat.reshape(3, 6), examples, loss)[0]
    )
    np.testing.assert_allclose(total_loss(point, examples, loss)[1].ravel(), numerical, atol=1e-4)


def test_predictions_agree_with_numerical_integration_where_the_mean_does_not():
    x, labels = rings(200)
    machine = fitted(x, labels, KernelFeatures.fit(x, n_centres=20), LOG_LOSS)
    rows = np.array([[0.2, np.nan], [np.nan, -1.5], [1, 1], [np.nan, np.nan], [-2, np.nan]])
    grids = [on_a_grid(row, machine.features) for row in rows]
    exact = softmax(integrated(machine.linear, grids), axis=1)
    np.testing.assert_allclose(softmax(machine.scores(rows), axis=1), exact, atol=0.02)
    assert np.abs(softmax(machine.scores(np.nan_to_num(rows)), axis=1) - exact).max() > 0.3


def test_training_finds_the_optimum_of_the_numerically_integrated_objective():
    x, labels = rings(150)
    x[::3, 1] = np.nan
    features = KernelFeatures.fit(x, n_centres=6)
    grids = [on_a_grid(row, features) for row in x]
    # Padded with points of no weight, so that the reference can be vectorised.
    phi = np.array([np.resize(each, (61, 6)) for each, _ in grids])
    weights = np.array(
        [np.pad(w, ((0, 61 - len(w)), (0, 0)), constant_values=-1e9) for _, w in grids]
    )

    def scores(linear):
        return np.log(np.exp(linear.scores(phi) + weights).sum(axis=1))

    def objective(linear):
        g = scores(linear)
        losses = logsumexp(g, axis=1) - g[np.arange(len(g)), labels]
        return losses.sum() + np.sum(linear.weights**2) / (2 * VARIANCE)

    def unflattened(flat):
        return Linear(flat[3:].reshape(3, 6), flat[:3])

    best = minimize(lambda flat: objective(unflattened(flat)), np.zeros(21), method="L-BFGS-B").fun
    ours = objective(fitted(x, labels, features, LOG_LOSS).linear)
    imputed = objective(fitted(np.nan_to_num(x), labels, features, LOG_LOSS).linear)
    assert ours - best < 0.1 * (imputed - best)


def test_a_score_does_not_depend_on_the_other_rows(monkeypatch):
    x, labels = rings(60)
    x[::2, 0] = x[::5, 1] = np.nan
    machine = fitted(x, labels, KernelFeatures.fit(x, n_centres=8), LOG_LOSS)
    alone = np.vstack([machine.scores(row[None]) for row in x])
    monkeypatch.setattr(machine_module, "_DRAWS_AT_ONCE", 1000)
    np.testing.assert_allclose(machine.scores(x), alone, atol=1e-9)
