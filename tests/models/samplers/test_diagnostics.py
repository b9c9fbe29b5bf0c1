"""R-hat and effective sample sizes, on chains whose answers are known."""

import numpy as np
import pytest
from scipy.signal import lfilter

from relgaze.models.samplers import Chains, Diagnostics, diagnose
from relgaze.models.samplers.diagnostics import bulk_ess, r_hat, tail_ess

pytestmark = pytest.mark.long


def autoregressive(correlation, shape=(4, 1000)):
    return lfilter([1], [1, -correlation], np.random.default_rng(0).normal(size=shape), axis=1)


@pytest.mark.parametrize("correlation", [-0.4, 0, 0.5, 0.9])
def test_the_effective_size_of_ar1_is_the_analytic_one(correlation):
    draws = autoregressive(correlation, (4, 4000, 20))
    expected = 16000 * (1 - correlation) / (1 + correlation)
    assert bulk_ess(draws).mean() == pytest.approx(expected, rel=0.06)
    assert r_hat(draws).max() < 1.02


def test_repeating_each_draw_adds_nothing_in_the_tails():
    draws = autoregressive(0, (4, 1000, 20)).repeat(5, axis=1)
    assert tail_ess(draws).mean() == pytest.approx(4000, rel=0.1)


def test_heavy_tails_change_nothing():
    draws = autoregressive(0.5)
    assert bulk_ess(np.sinh(5 * draws)) == pytest.approx(bulk_ess(draws))


@pytest.mark.parametrize(
    ("shift", "scale"),
    [
        pytest.param([[1], [0], [0], [0]], 1, id="one chain elsewhere"),
        pytest.param(0, [[3], [1], [1], [1]], id="one chain wider"),
        pytest.param(np.linspace(0, 2, 1000), 1, id="all drift alike"),
    ],
)
def test_r_hat_sees_disagreement(shift, scale):
    assert r_hat(autoregressive(0) * scale + shift) > 1.07


def test_a_constant_is_no_fault_but_stuck_chains_are():
    constant = np.ones((4, 100))
    assert (r_hat(constant), bulk_ess(constant), tail_ess(constant)) == (1, 400, 400)
    assert 100 < r_hat(constant * np.arange(4)[:, None]) < np.inf


def test_the_worst_quantity_decides():
    draws = autoregressive(0, (4, 500, 3))
    chains = Chains(draws, draws[..., 0].copy(), np.ones(4), np.ones(4), 0, 0)
    assert diagnose(chains, draws).mixed
    draws[0, :, 2] += 3
    assert "have not mixed: R-hat is 1." in diagnose(chains, draws).verdict


@pytest.mark.parametrize(
    ("figures", "fault"),
    [((1.0, 500, 99.9, 0), "size is 99,"), ((1.0, 500, 500, 2), "2 of the trajectories")],
)
def test_each_fault_is_named(figures, fault):
    assert fault in Diagnostics(*figures).verdict
