import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from relgaze.models import HMMClassifier
from relgaze.models.trainers import TRAINERS
from relgaze.models.trainers.damped_update import Guard, update
from relgaze.models.trainers.monitor import Monitor
from tests.models.hmm.reference import ALL_FAMILIES, mixed_sequence, small_case

DISCRIMINATIVE = [name for name in TRAINERS if name != "em"]


def fit(trainer, n=150, longest=6, **settings):
    random = np.random.default_rng(0)
    labels = np.arange(n) % 3
    sequences = [mixed_sequence(random, random.integers(1, longest), c / 8) for c in labels]
    model = HMMClassifier(trainer=trainer, families=ALL_FAMILIES, random_state=0, **settings)
    return model.fit(sequences, labels), sequences, labels


@pytest.mark.parametrize("longest", [6, 200])
@pytest.mark.parametrize("trainer", TRAINERS)
def test_the_objective_never_falls_and_zero_tolerance_runs_every_iteration(trainer, longest):
    model, _, _ = fit(trainer, longest=longest, max_iter=40, tol=0, end_state=True)
    objective = model.history_.objective
    assert (model.n_iter_, len(objective), model.stop_reason_) == (40, 41, "max_iter")
    # EM has no guard, so rounding may show.
    assert np.diff(objective).min() >= (-1e-9 if trainer == "em" else 0)
    assert objective[-1] > objective[0] + 1
    assert (np.diff(model.history_.passes) >= 1).all()


@pytest.mark.parametrize("trainer", TRAINERS)
def test_zero_tolerance_goes_on_at_the_optimum(trainer):
    model, _, _ = fit(trainer, n=6, n_states=1, prior_strength=1e3, max_iter=120, tol=0)
    assert (model.n_iter_, model.stop_reason_) == (120, "max_iter")


@pytest.mark.parametrize("trainer", ["dem", "ebw", "tm", "lbfgs"])
def test_the_history_ends_at_the_model_s_own_conditional_likelihood(trainer):
    model, sequences, labels = fit(trainer, max_iter=10, tol=0)
    own = model.predict_log_proba(sequences)[np.arange(len(labels)), labels]
    assert_allclose(model.history_.log_likelihood[-1], own.sum())


@pytest.mark.parametrize("trainer", DISCRIMINATIVE)
def test_one_state_on_one_flag_pair_reaches_logistic_regression(trainer):
    """Naive Bayes, trained for conditional likelihood, is logistic regression (thesis 2.6.1)."""
    random = np.random.default_rng(0)
    first = random.random(400) < 0.5
    flags = np.column_stack([first, first ^ (random.random(400) < 0.2)]).astype(float)
    labels = random.random(400) < 1 / (1 + np.exp(1 - flags @ [1.5, 0.5]))
    model = HMMClassifier(
        1, trainer, families="bernoulli", prior_strength=0, tol=1e-13, max_iter=500
    )
    model.fit(flags[:, None], labels)
    peer = LogisticRegression(C=1e12, tol=1e-12).fit(flags, labels)
    assert_allclose(model.predict_proba(flags[:, None]), peer.predict_proba(flags), atol=1e-5)


def test_dem_reaches_the_optimum_of_lbfgs():
    settings = {"n_states": 1, "prior_strength": 5, "tol": 1e-11, "max_iter": 500}
    dem, lbfgs = (fit(trainer, **settings)[0] for trainer in ("dem", "lbfgs"))
    assert dem.history_.objective[0] == lbfgs.history_.objective[0]
    assert_allclose(dem.history_.objective[-1], lbfgs.history_.objective[-1], rtol=1e-8)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_the_iteration_limit_is_not_called_convergence(trainer):
    with pytest.warns(ConvergenceWarning, match="after 3 iterations"):
        model, _, _ = fit(trainer, max_iter=3)
    assert model.stop_reason_ == "max_iter"


@pytest.mark.parametrize("trainer", ["em", "dem", "ebw", "tm", "lbfgs"])
def test_convergence_means_that_the_last_gains_were_small(trainer):
    model, sequences, _ = fit(trainer, max_iter=1000, tol=1e-4, prior_strength=5)
    assert model.stop_reason_ == "converged"
    assert np.diff(model.history_.objective)[-3:].max() < 1e-4 * len(sequences)


def test_a_run_that_cannot_move_is_called_stalled():
    case = small_case(2, 2, True)
    monitor = Monitor(case.problem, max_iter=10, tol=1e-5)
    point = case.problem.evaluate(case.parameters, "conditional")
    assert monitor.proceed(point)
    assert not monitor.proceed(point)
    assert monitor.stop_reason == "stalled"


def test_the_update_is_the_formula_of_the_thesis():
    case = small_case(3, 2, True, prior_strength=1)
    space = case.structure.space
    point = case.problem.evaluate(case.parameters, "conditional", curvature=True)
    damping = point.curvature + 50  # enough that no distribution nears the edge of its family
    b = (point.free.counts + damping)[space.owners]
    counts = (point.clamped.counts - point.free.counts)[space.owners]
    expected = (point.clamped.sums - point.free.sums + b * case.parameters) / (counts + b)
    assert_allclose(update(space, point, damping), expected)


def test_plain_dem_updates_rise_where_undamped_ones_need_the_guard():
    case = small_case(3, 2, True, prior_strength=0.1)
    space, evaluate = case.structure.space, case.problem.evaluate
    point = evaluate(case.parameters, "conditional", curvature=True)
    for _ in range(30):
        previous, point = (
            point,
            evaluate(update(space, point, point.curvature), "conditional", True),
        )
        assert point.objective > previous.objective

    reckless = -0.999 * point.clamped.counts
    assert evaluate(update(space, point, reckless), "conditional").objective < point.objective
    assert Guard(case.problem).step(point, reckless).objective > point.objective
