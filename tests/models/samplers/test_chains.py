"""The samplers on densities that are plain functions."""

import numpy as np
import pytest
from scipy import stats

from relgaze.errors import InputError
from relgaze.models.samplers import SAMPLERS, NoUTurn, diagnose, metric, sample

pytestmark = pytest.mark.long

SPREADS = np.array([0.01, 1, 30])
CORRELATED = np.array([[1, 0.95, 0], [0.95, 1, 0], [0, 0, 1]])


def gaussian(correlation):
    precision = np.linalg.inv(correlation * np.outer(SPREADS, SPREADS))
    return lambda x: (-0.5 * x @ precision @ x, -precision @ x)


def run(density, starts, name, n_draws=1000, **options):
    thin = 5 if name == "metropolis" else 1
    return sample(
        density, starts, SAMPLERS[name], n_draws=n_draws, n_warmup=200, thin=thin, **options
    )


@pytest.mark.parametrize("name", SAMPLERS)
@pytest.mark.parametrize("dense", [True, False])
def test_a_badly_scaled_gaussian_is_recovered(name, dense, monkeypatch):
    correlation = CORRELATED if dense else np.eye(3)
    if not dense:
        monkeypatch.setattr(metric, "MOST_DENSE_DIMENSIONS", 2)
    chains = run(gaussian(correlation), [[1, 1, 1], [-1, 5, 0]], name)
    draws = np.concatenate(chains.positions) / SPREADS
    np.testing.assert_allclose(draws.mean(axis=0), 0, atol=0.12)
    np.testing.assert_allclose(np.cov(draws.T), correlation, atol=0.15)
    np.testing.assert_allclose(chains.acceptance, SAMPLERS[name].target_acceptance, atol=0.08)
    assert diagnose(chains, chains.positions).mixed


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_skewed_density_is_recovered(name):
    chains = run(lambda x: (2 * x[0] - np.exp(x[0]), 2 - np.exp(x)), [[0], [2]], name, 3000)
    assert stats.kstest(chains.positions.ravel(), stats.loggamma(2).cdf).statistic < 0.03


def test_the_seed_decides_the_draws_and_threads_do_not():
    def draws(**options):
        return run(gaussian(CORRELATED), np.zeros((3, 3)), "hmc", 10, **options).positions

    alone = draws(seed=1)
    np.testing.assert_array_equal(alone, draws(seed=1, n_threads=3))
    assert not np.isin(alone, draws(seed=2)).any()
    assert not np.isin(alone[0], alone[1]).any()


def test_chains_in_separate_modes_are_found_out():
    def two_modes(x):
        offset = x - 20 * np.sign(x)
        return -0.5 * offset @ offset, -offset

    chains = run(two_modes, [[-15], [15]], "hmc", 200)
    assert diagnose(chains, chains.positions).r_hat > 1.5


@pytest.mark.parametrize("outside", [-np.inf, np.nan])
def test_a_wall_is_never_crossed_and_counts_as_divergences(outside):
    chains = run(lambda x: (-0.5 * x @ x if x[0] > -1 else outside, -x), [[0.5]], "hmc", 100)
    assert chains.positions.min() > -1
    assert chains.divergences > 0


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="not finite at a chain's start"):
        run(lambda x: (-np.inf, x), [[0.0]], "hmc")
    with pytest.raises(InputError, match="between 0 and 1"):
        NoUTurn(target_acceptance=95)
