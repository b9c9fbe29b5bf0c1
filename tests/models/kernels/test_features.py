import json

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import rbf_kernel

from relgaze.errors import InputError
from relgaze.models.kernels.features import KernelFeatures

# Not the map's own seed, whose random centres would be these very rows.
ROWS = np.random.default_rng(1).normal(size=(400, 3))


def test_products_are_those_of_scikit_learns_map_and_near_the_kernel():
    features = KernelFeatures.fit(ROWS, n_centres=80, length_scale=1.5)
    ours = features.transform(ROWS)
    peers = Nystroem(gamma=1 / 4.5, n_components=80).fit(features.centres).transform(ROWS)
    np.testing.assert_allclose(ours @ ours.T, peers @ peers.T, atol=2e-3)
    assert np.abs(ours @ ours.T - rbf_kernel(ROWS, gamma=1 / 4.5)).mean() < 1e-3


@pytest.mark.parametrize(
    "x",
    [ROWS[:1], ROWS[:7], np.vstack([ROWS, [[40, 40, 40]]]), np.tile(ROWS[:12], (9, 1))],
    ids=["one row", "seven rows", "an outlier", "repeated rows"],
)
def test_no_centre_is_a_training_row(x):
    centres = KernelFeatures.fit(x, n_centres=60).centres
    assert centres.shape == (60, 3)
    assert cdist(centres, x).min() > 1e-3


def test_a_missing_value_gets_the_expected_kernel():
    features = KernelFeatures(ROWS[:2], 0.8)
    expected = [
        quad(lambda z, c=c: norm.pdf(z) * np.exp(-np.sum(([0.3, z, -1] - c) ** 2) / 1.28), -9, 9)[0]
        for c in ROWS[:2]
    ]
    np.testing.assert_allclose(features.kernel(np.array([[0.3, np.nan, -1]]))[0], expected)


def test_json_keeps_the_map_and_the_wrong_width_is_refused():
    features = KernelFeatures.fit(ROWS, n_centres=10)
    stored = json.loads(json.dumps(features.to_dict()))
    restored = KernelFeatures.from_dict(stored)
    np.testing.assert_array_equal(restored.transform(ROWS), features.transform(ROWS))
    with pytest.raises(InputError, match="centres must hold 10 by 4"):
        KernelFeatures.from_dict(stored, n_columns=4)
