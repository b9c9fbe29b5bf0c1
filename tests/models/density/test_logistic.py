import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import check_estimator

from relgaze.errors import InputError, InputWarning
from relgaze.models import BayesianLogisticRegression, DEMLogisticRegression
from relgaze.models.density.logistic_objective import LogisticObjective

BOUNDS = ["local", "global"]


def make(kind="plain", n_classes=3, n_rows=150):
    random = np.random.default_rng(0)
    x = random.normal(size=(n_rows, 4))
    scores = x @ random.normal(size=(4, n_classes))
    y = (scores + (kind != "separable") * random.gumbel(size=scores.shape)).argmax(axis=1)
    if kind == "collinear":
        x = np.c_[x, x[:, 0], 3 * x[:, 1] - x[:, 2]]
    elif kind == "badly scaled":
        x = x * [1e-3, 1, 1e2, 1e4] + [0, 50, 0, 1e4]
    elif kind == "wide":
        x, y = np.c_[x, random.normal(size=(n_rows, 30))][:20], y[:20]
    return x, y


def objective_of(model, x, y):
    penalty = (model.coef_**2).sum() / (2 * model.C)
    return -log_loss(y, model.predict_proba(x), normalize=False) - penalty


def peer(x, y, C):
    return LogisticRegression(C=C, solver="newton-cholesky", tol=1e-12, max_iter=500).fit(x, y)


def quick_sampler(**settings):
    return BayesianLogisticRegression(n_chains=1, n_draws=10, n_warmup=0, **settings)


@pytest.mark.parametrize("bound", BOUNDS)
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("C", [0.1, 1e4])
@pytest.mark.parametrize("kind", ["plain", "separable", "collinear", "badly scaled", "wide"])
def test_dem_climbs_to_scikit_learns_optimum(kind, C, n_classes, bound):
    x, y = make(kind, n_classes)
    ours, theirs = DEMLogisticRegression(bound, C=C).fit(x, y), peer(x, y, C)
    assert ours.stop_reason_ == "converged"
    assert (np.diff(ours.history_.objective) >= 0).all()
    assert len(ours.history_.objective) == ours.n_iter_ + 1
    assert ours.history_.objective[-1] == pytest.approx(objective_of(ours, x, y), abs=1e-8)
    assert objective_of(ours, x, y) == pytest.approx(objective_of(theirs, x, y), abs=1e-7)
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-5)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=1e-3, atol=2e-3)


@pytest.mark.parametrize("seed", [19, 25, 63])
def test_the_bounds_agree_on_separable_data_in_mixed_units(seed):
    random = np.random.default_rng(seed)
    x = random.standard_t(2, (60, 15))
    y = (x @ random.normal(size=(15, 4))).argmax(axis=1)
    x *= 10 ** random.uniform(-2, 3, 15)
    local, everywhere = (DEMLogisticRegression(bound, C=10).fit(x, y) for bound in BOUNDS)
    assert local.stop_reason_ == everywhere.stop_reason_ == "converged"
    np.testing.assert_allclose(local.predict_proba(x), everywhere.predict_proba(x), atol=1e-5)


@pytest.mark.parametrize("bound", BOUNDS)
def test_units_do_not_matter_under_a_flat_prior(bound):
    x, y = make()
    wild = np.c_[x * [1e-2, 1, 1e6, 1e9] + [0, 1e6, 0, 0], x[:, 3] * 1e9]
    model = DEMLogisticRegression(bound, C=1e12).fit(wild, y)
    assert model.stop_reason_ == "converged"
    expected = peer(x, y, 1e12).predict_proba(x)
    np.testing.assert_allclose(model.predict_proba(wild), expected, atol=1e-5)


@pytest.mark.parametrize("bound", BOUNDS)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_plain_update_reaches_the_optimum_too(bound, n_classes):
    x, y = make(n_classes=n_classes)
    model = DEMLogisticRegression(bound, accelerate=False, max_iter=5000, tol=1e-10).fit(x, y)
    assert model.stop_reason_ == "converged"
    assert (np.diff(model.history_.objective) >= 0).all()
    np.testing.assert_allclose(model.coef_, peer(x, y, 1).coef_, atol=1e-3)


@pytest.mark.parametrize(("bound", "spread"), [("local", 2 / 9), ("global", 1)])
def test_the_first_plain_step_is_the_thesis_formula(bound, spread):
    x, y = make()
    x -= x.mean(axis=0)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = DEMLogisticRegression(bound, C=1e12, accelerate=False, max_iter=1).fit(x, y)
    curvature = spread * ((x**2).sum() + len(x))
    np.testing.assert_allclose(model.coef_, (np.eye(3)[y] - 1 / 3).T @ x / curvature)


def test_a_local_step_that_overshoots_is_shortened():
    random = np.random.default_rng(0)
    x = random.standard_cauchy((40, 1))
    y = (x[:, 0] + random.normal(size=40) > 1).astype(int)
    model = DEMLogisticRegression(accelerate=False, max_iter=20_000, tol=1e-6).fit(x / x.std(), y)
    assert (np.diff(model.history_.objective) >= 0).all()
    assert np.diff(model.history_.passes).max() > 1


def test_a_crawl_is_not_called_converged():
    x, y = make("badly scaled")
    with pytest.warns(ConvergenceWarning, match="accelerate=True"):
        model = DEMLogisticRegression(accelerate=False, max_iter=100, tol=1e-4).fit(x, y)
    assert np.diff(model.history_.objective)[-10:].max() < 1e-4 * len(x)
    assert (model.stop_reason_, model.n_iter_) == ("max_iter", 100)


def test_a_tolerance_under_rounding_stalls():
    with pytest.warns(ConvergenceWarning, match="Raise tol"):
        assert DEMLogisticRegression(tol=0).fit(*make()).stop_reason_ == "stalled"


def test_the_laplace_factor_whitens_the_hessian():
    objective = LogisticObjective(*make(), variance=0.5)
    at = np.random.default_rng(1).normal(size=objective.origin().shape)
    factor = objective.laplace_factor(at)

    def slope(position):
        return np.tensordot(objective.gradient(objective.evaluate(at + factor @ position)), factor)

    bends = [(slope(-step) - slope(step)) / 2e-5 for step in 1e-5 * np.eye(10)]
    np.testing.assert_allclose(bends, np.eye(10), atol=1e-6)


@pytest.mark.long
@pytest.mark.parametrize(("sampler", "thin"), [("hmc", 1), ("metropolis", 8)])
def test_the_binary_posterior_matches_a_grid(sampler, thin):
    x, y = np.array([1.0, 2, 2.5, 3, 4, 4.5, 5, 7]), np.array([0, 0, 0, 0, 1, 0, 1, 1])
    new = np.array([0.0, 3.5, 6])
    slopes, intercepts = np.meshgrid(np.linspace(-4, 8, 201), np.linspace(-35, 15, 401))
    slopes, intercepts = slopes.reshape(-1, 1), intercepts.reshape(-1, 1)
    log_likelihood = -np.logaddexp(0, (1 - 2 * y) * (slopes * x + intercepts)).sum(axis=1)
    mass = softmax(log_likelihood - slopes[:, 0] ** 2 / (2 * 2.0))
    exact = expit(slopes * new + intercepts)
    mean = mass @ slopes[:, 0]

    model = BayesianLogisticRegression(sampler, C=2.0, n_draws=1000, thin=thin, random_state=0)
    model.fit(x[:, None], y)
    assert model.coef_.item() == pytest.approx(mean, abs=0.07)
    assert abs(peer(x[:, None], y, 2.0).coef_.item() - mean) > 0.3
    deviation = np.sqrt(mass @ (slopes[:, 0] - mean) ** 2)
    assert model.coef_draws_.std() == pytest.approx(deviation, rel=0.07)
    np.testing.assert_allclose(model.predict_proba(new[:, None])[:, 1], mass @ exact, atol=0.015)
    low, high = model.predict_intervals(new[:, None], level=0.8)
    np.testing.assert_allclose(mass @ (exact < low[:, 1]), 0.1, atol=0.025)
    np.testing.assert_allclose(mass @ (exact > high[:, 1]), 0.1, atol=0.025)


def test_the_multinomial_posterior_matches_a_grid():
    x, y = np.array([-2, -1, -0.5, 0, 0.3, 0.5, 1, 1.2, 2]), np.array([0, 0, 1, 0, 1, 2, 1, 2, 2])
    new, axis = np.array([-1.5, 0, 2]), np.linspace(-6, 6, 19)
    grid = np.array(np.meshgrid(0, axis, axis, 0, axis, axis)).reshape(2, 3, -1, 1)
    # Under independent priors, the first class's weight integrates out to leave this density.
    log_prior = -((grid[0] - grid[0].mean(axis=0)) ** 2).sum(axis=(0, 2)) / 2
    likelihood = softmax(grid[0] * x + grid[1], axis=0)[y, :, np.arange(len(y))]
    mass = softmax(np.log(likelihood).sum(axis=0) + log_prior)
    exact = (mass @ softmax(grid[0] * new + grid[1], axis=0)).T

    model = BayesianLogisticRegression(random_state=0).fit(x[:, None], y)
    np.testing.assert_allclose(model.predict_proba(new[:, None]), exact, atol=0.015)


@pytest.mark.parametrize("kind", ["separable", "collinear", "badly scaled"])
def test_chains_mix_on_awkward_data(kind):
    model = BayesianLogisticRegression(n_chains=2, n_draws=300, n_warmup=100, random_state=0)
    assert model.fit(*make(kind, n_classes=2)).diagnostics_.mixed


def test_a_wild_value_on_its_own_side_changes_nothing():
    x, y = make(n_classes=2)
    expected = peer(x, y, 1).coef_
    wild = np.r_[x, 1e10 * expected * [1, 0, 0, 0]], np.r_[y, 1]
    np.testing.assert_allclose(DEMLogisticRegression().fit(*wild).coef_, expected, atol=1e-4)


def test_short_chains_are_warned_of():
    with pytest.warns(ConvergenceWarning, match="have not mixed"):
        quick_sampler(random_state=0).fit(*make())


@pytest.mark.long
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model", [DEMLogisticRegression(), DEMLogisticRegression("global"), quick_sampler()], ids=repr
)
def test_scikit_learns_checks(model):
    results = check_estimator(model, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_a_constant_feature_is_named_and_gets_no_weight():
    x, y = make()
    table = pd.DataFrame(x, columns=list("abcd")).assign(pupil=0.1)
    with pytest.warns(InputWarning, match="pupil"):
        model = DEMLogisticRegression().fit(table, y)
    np.testing.assert_allclose(model.coef_, np.c_[peer(x, y, 1).coef_, np.zeros(3)], atol=1e-5)


@pytest.mark.parametrize("model", [DEMLogisticRegression, BayesianLogisticRegression])
@pytest.mark.parametrize(
    ("x", "y", "settings", "message"),
    [
        ([[1.0], [2.0]], ["R", "R"], {}, "one class"),
        ([[1.0], [np.nan]], ["R", "I"], {}, "NaN"),
        ([[1.0], [1e200]], ["R", "I"], {}, "row 1"),
        ([[1.0], [2.0]], ["R", "I"], {"C": 0}, "C must be a number from"),
    ],
)
def test_bad_input_is_explained(model, x, y, settings, message):
    with pytest.raises(InputError, match=message):
        model(**settings).fit(x, y)


def test_misspelt_choices_are_corrected():
    with pytest.raises(InputError, match="Did you mean 'global'"):
        DEMLogisticRegression("globl").fit(*make())
    with pytest.raises(InputError, match="Did you mean 'hmc'"):
        BayesianLogisticRegression("HMC").fit(*make())
