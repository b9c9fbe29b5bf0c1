"""ARD and held-out importance, on signal that was planted."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_expit, logsumexp, softmax
from scipy.stats import norm

from relgaze.data.sequences import SequenceBatch
from relgaze.models.exploration.ard import ard_relevance
from relgaze.models.exploration.held_out import hold_out

N = 600


def three_classes():
    """Feature 0 marks the middle class, which regression on the codes cannot see."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 8))
    p = softmax(np.column_stack([0 * x[:, 0], 2 * x[:, 0], 0.7 * x[:, 1]]), axis=1)
    return x, (rng.random((len(x), 1)) > p.cumsum(axis=1)).sum(axis=1)


def test_ard_ranks_planted_features_above_noise():
    relevance = ard_relevance(*three_classes())
    assert relevance[0] > 2 * relevance[1] > 0.8
    assert relevance[2:].max() < 0.15


def test_ard_switches_off_the_share_of_noise_that_theory_expects():
    """A feature's two weights are pruned if their chi-square is under 2, which has p = 1 - 1/e."""
    rng = np.random.default_rng(0)
    relevance = [
        ard_relevance(rng.normal(size=(300, 20)), rng.integers(3, size=300)) for _ in range(8)
    ]
    assert np.mean(np.array(relevance) == 0) == pytest.approx(1 - np.exp(-1), abs=0.1)


def test_ard_ignores_how_the_classes_are_numbered():
    x, labels = three_classes()
    renumbered = np.array([7, 0, 3])[labels]
    assert ard_relevance(x, renumbered) == pytest.approx(ard_relevance(x, labels), abs=1e-3)


def test_ard_maximises_the_evidence_found_by_quadrature():
    rng = np.random.default_rng(1)
    x = rng.normal(size=300)
    labels = (rng.logistic(size=300) < 0.6 * x).astype(int)
    slopes, intercepts = np.linspace(-1, 2, 151), np.linspace(-1, 1, 41)
    margins = (2 * labels - 1) * (slopes[:, None, None] * x + intercepts[:, None])
    likelihood = logsumexp(log_expit(margins).sum(axis=2), axis=1)
    best = minimize_scalar(
        lambda sd: -logsumexp(likelihood + norm.logpdf(slopes, 0, sd)), bounds=(0.05, 3)
    )
    assert ard_relevance(x[:, None], labels)[0] == pytest.approx(best.x, rel=0.03)


def test_ard_stays_finite_when_the_classes_are_separable():
    x = np.random.default_rng(0).normal(size=(40, 3))
    relevance = ard_relevance(x, (x[:, 1] > 0).astype(int))
    assert np.isfinite(relevance).all()
    assert relevance.argmax() == 1


def held_out(table, labels, items, correlated=()):
    index = pd.DataFrame({"participant": "1", "item": items, "trial": np.arange(N).astype(str)})
    index = index.assign(sentence=1, line=1, label=labels.astype(str))
    return hold_out(SequenceBatch.from_table(index, []), table, labels, correlated)


def test_importance_finds_a_curve_and_credits_twins_together():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(N, 4)), columns=["curve", "twin", "noise", "more_noise"])
    table["other_twin"] = table["twin"] + 0.05 * rng.normal(size=N)
    odds = 2 * (table["curve"] ** 2 - 1) + 2 * table["twin"]
    labels = (rng.logistic(size=N) < odds).to_numpy(int)
    found = held_out(table, labels, (np.arange(N) % 30).astype(str), [["twin", "other_twin"]])
    importance = found.importance
    assert importance.loc["curve", "low"] > 0.1
    assert importance.loc[["noise", "more_noise"], "high"].max() < 0.03
    assert (
        found.group_importance.loc[0, "low"] > importance.loc[["twin", "other_twin"], "high"].max()
    )
    assert found.accuracy.loc["map_gain", "low"] > 0


def test_a_feature_that_only_names_the_item_earns_nothing():
    rng = np.random.default_rng(0)
    items = np.arange(N) % 20
    table = pd.DataFrame({"name": items + 0.01 * rng.normal(size=N), "noise": rng.normal(size=N)})
    by_item = held_out(table, items % 2, items.astype(str))
    assert by_item.importance.loc["name", "high"] < 0
    assert by_item.accuracy.loc["learning_map", "value"] < 0.55
    by_trial = held_out(table, items % 2, None)
    assert by_trial.grouping == "trial"
    assert by_trial.importance.loc["name", "low"] > 0
