"""The short cuts in setting up a fit, against the long ways."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import kmeans_plusplus

from relgaze.errors import InputError
from relgaze.models.families import choose_terms
from relgaze.models.hmm.observations import Observations
from relgaze.models.hmm.starting_points import seed_centres


@pytest.mark.parametrize("n_centres", [1, 2, 3, 8])
def test_centres_are_scikit_learns(n_centres):
    points = np.random.default_rng(0).normal(size=(300, 4))
    for seed in range(5):
        expected, _ = kmeans_plusplus(points, n_centres, random_state=seed)
        assert_array_equal(seed_centres(points, n_centres, np.random.RandomState(seed)), expected)


@pytest.mark.parametrize("far", [5, 19, 45, 60, 1e6])
def test_only_values_beyond_the_fence_are_left_out_of_the_scale(far):
    values = np.append(np.random.default_rng(0).normal(size=5000), far)
    (term,) = choose_terms(values[:, None], ["gaussian"])
    # The deciles are at ±1.28, so the fence is at 52.5.
    assert term.scale == (values if far < 52 else values[:-1]).std()


def test_arrays_of_any_type_and_order_join_as_lists_do():
    values = np.arange(12).reshape(4, 3)
    arrays = [values, values[::-2].astype(np.float32), np.asfortranarray(values > 5)]
    for given in (arrays, [*arrays, values.astype(object), values.astype(str)]):
        found = Observations.from_sequences(given)
        expected = Observations.from_sequences([array.tolist() for array in given])
        assert_array_equal(found.values, expected.values)
        assert_array_equal(found.lengths, expected.lengths)


@pytest.mark.parametrize("shape", [(0, 2), (3, 1), (2,), (), (3, 2, 1)])
def test_one_misshapen_array_is_named(shape):
    with pytest.raises(InputError, match="Sequence 1 "):
        Observations.from_sequences([np.ones((3, 2)), np.ones(shape)])
