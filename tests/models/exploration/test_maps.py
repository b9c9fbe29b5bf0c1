import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.special import rel_entr
from scipy.stats import spearmanr

from relgaze.models.exploration.learning_metric import LearningMetric
from relgaze.models.exploration.som import SelfOrganisingMap


def planted(n_classes, seed=0):
    """Only the first of ten features decides the class."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(500, 10))
    borders = {2: [0], 3: [-0.5, 0.5]}[n_classes]
    return x, np.digitize(x[:, 0] + 0.2 * rng.normal(size=len(x)), borders)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_metric_is_the_curvature_of_the_kl_divergence(n_classes):
    x, labels = planted(n_classes)
    metric = LearningMetric.fit(x, labels)
    assert (metric.predict_proba(x).argmax(axis=1) == labels).mean() > 0.85
    steps = 1e-3 * np.random.default_rng(1).normal(size=x.shape)
    p = metric.predict_proba(x)
    both_ways = sum(rel_entr(p, metric.predict_proba(x + s)).sum(axis=1) for s in (steps, -steps))
    squares = ((metric.factors(x) @ steps[:, :, None]) ** 2).sum(axis=(1, 2))
    assert squares == pytest.approx(both_ways, rel=1e-3, abs=1e-13)


def test_a_plain_map_unfolds_a_sheet():
    x = np.random.default_rng(0).uniform(-1, 1, (1000, 2)) * [1.4, 1]
    som = SelfOrganisingMap.fit(x)
    assert spearmanr(pdist(som.grid), pdist(som.prototypes)).statistic > 0.95
    assert np.array_equal(som.units(x), cdist(x, som.prototypes).argmin(axis=1))
    assert np.linalg.norm(x - som.prototypes[som.units(x)], axis=1).mean() < 0.13


def test_the_learning_map_follows_the_classes_of_new_rows_and_uses_its_units():
    (x, labels), (new, truth) = planted(3), planted(3, seed=1)
    plain = SelfOrganisingMap.fit(x)
    learning = SelfOrganisingMap.fit(x, LearningMetric.fit(x, labels))
    right = [(m.unit_classes(x, labels)[m.units(new)] == truth).mean() for m in (plain, learning)]
    assert right[1] > max(0.8, right[0] + 0.15)
    units = learning.units(x)
    fullest = np.bincount(units).argmax()
    assert learning.means(x)[fullest] == pytest.approx(x[units == fullest].mean(axis=0), abs=0.1)
    assert np.bincount(units).max() < 0.1 * len(x)
