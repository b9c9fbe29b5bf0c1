from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kruskal, skew, spearmanr
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from relgaze.errors import InputError
from relgaze.models.exploration import explore, survey
from relgaze.models.exploration.features import Scaling, class_separation, rank_correlations
from relgaze.models.exploration.projections import discriminant_directions
from tests.invented import as_batch, invented_batch, invented_visits


def test_only_heavy_tails_are_compressed():
    rng = np.random.default_rng(0)
    rows = np.column_stack(
        [
            rng.lognormal(5, 1, 999),
            rng.standard_t(2, 999),
            rng.normal(size=999),
            rng.random(999) < 0.05,
        ]
    )
    rows[0] = np.nan
    scaling = Scaling.fit(rows)
    assert np.isnan(scaling.knees).tolist() == [False, False, True, True]
    x = scaling.transform(rows)
    assert abs(skew(x[:, 0])) < 0.6
    assert not x[0].any()


def test_correlations_and_separation_agree_with_scipy():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 3)).round(1), columns=["a", "b", "c"])
    table["minus_a"] = -np.exp(table["a"] + 0.3 * table["c"])
    correlations, groups = rank_correlations(table)
    assert groups == [["a", "minus_a"]]
    assert correlations.loc[table.columns, table.columns].to_numpy() == pytest.approx(
        spearmanr(table)[0]
    )
    labels = pd.Series(np.digitize(table["b"] + table["c"], [-1, 1]))
    h = kruskal(*(own for _, own in table["b"].groupby(labels))).statistic
    assert class_separation(table, labels)["b"] == pytest.approx(h / 199)


def test_discriminants_are_scikit_learns_and_survive_a_duplicate():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=300)
    x = rng.normal(size=(300, 4)) + np.eye(4)[labels] * [2, 1, 0, 0]
    expected = LinearDiscriminantAnalysis().fit_transform(x, labels)
    found = discriminant_directions(np.column_stack([x, x[:, 0]]), labels)
    for ours, theirs in zip(found.scores.T, expected.T, strict=True):
        assert abs(np.corrcoef(ours, theirs)[0, 1]) > 0.999


def test_large_data_are_sampled_without_losing_a_rare_class(monkeypatch):
    monkeypatch.setattr(survey, "MOST_ROWS", 60)
    batch = invented_batch(labels="IIIRRR")
    labels = ["rare"] * 5 + ["lone", None] + list(batch.index["label"][7:])
    found = explore(replace(batch, index=batch.index.assign(label=labels)))
    assert (len(found.table), len(found.sample), found.classes) == (240, 60, ["I", "R", "rare"])
    assert np.bincount(found.sample_labels)[2] == 5
    assert "Left out classes: lone" in found.notes[0]
    assert "Unlabelled sentences (1)" in found.notes[1]


def test_one_trial_is_ranked_by_ard_alone():
    found = explore(invented_batch(n_participants=1, n_items=1, labels="IIIIIRRRRR"))
    assert found.supervised.held_out is None
    assert found.ranking[0] == found.supervised.ard.idxmax()
    assert "Nothing could be held out" in found.notes[-1]


def test_nothing_varies():
    batch = as_batch(invented_visits(n_participants=1))
    with pytest.raises(InputError, match="Every feature is constant or missing"):
        explore(replace(batch, values=np.full_like(batch.values, 0.1)))
