import numpy as np
import pytest
from scipy import stats

from relgaze.models.evaluation.resampling import (
    bootstrap_weights,
    holm,
    percentile_interval,
    sign_flip_p,
)


def interval_of_mean(values, groups):
    means = [np.average(values, weights=weights) for weights in bootstrap_weights(groups)]
    return percentile_interval(np.array(means))


def test_the_bootstrap_resamples_groups_as_scipy_does():
    effects = np.random.default_rng(0).normal(size=30)
    groups = np.repeat(np.arange(30), 20)
    peer = stats.bootstrap((effects,), np.mean, method="percentile", random_state=0)
    ours = interval_of_mean(effects[groups], [groups])
    assert ours == pytest.approx(tuple(peer.confidence_interval), abs=0.03)


def test_the_two_way_bootstrap_adds_the_variance_of_items_and_of_participants():
    rng = np.random.default_rng(0)
    items, participants = np.divmod(np.arange(30 * 20), 20)
    by_item, by_participant = rng.normal(size=30), rng.normal(size=20)
    values = by_item[items] + by_participant[participants]
    low, high = interval_of_mean(values, [items, participants])
    error = np.sqrt(by_item.var() / 30 + by_participant.var() / 20)
    assert high - low == pytest.approx(2 * 1.96 * error, rel=0.07)


@pytest.mark.parametrize(("n_groups", "tolerance"), [(9, 1e-12), (15, 0.015)])
def test_the_sign_flip_test_equals_scipys_exact_one(n_groups, tolerance):
    groups = np.repeat(np.arange(n_groups), 8)
    differences = np.random.default_rng(1).choice([-1.0, 0, 1], len(groups), p=[0.3, 0.3, 0.4])
    sums = differences.reshape(n_groups, -1).sum(axis=1)
    peer = stats.permutation_test((sums,), np.sum, permutation_type="samples", n_resamples=np.inf)
    assert sign_flip_p(differences, [groups]) == pytest.approx(peer.pvalue, abs=tolerance)


def test_the_two_way_test_keeps_its_level_where_a_test_by_item_does_not():
    rng = np.random.default_rng(0)
    items, participants = np.divmod(np.arange(64), 8)
    nulls = [rng.normal(size=8)[items] + rng.normal(size=8)[participants] for _ in range(200)]
    both = [items, participants]
    assert np.mean([sign_flip_p(null, both) < 0.05 for null in nulls]) <= 0.05
    assert np.mean([sign_flip_p(null, [items]) < 0.05 for null in nulls]) > 0.1
    assert sign_flip_p(nulls[0] + 5, both) < 0.05


def test_equal_models_do_not_differ():
    assert sign_flip_p(np.zeros(40), [np.arange(40)]) == 1


def test_holm_scales_by_rank_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm([]) == []
