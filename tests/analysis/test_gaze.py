import numpy as np
import pandas as pd
import pytest

from relgaze.analysis.gaze import combine_eyes, stretches

pytestmark = pytest.mark.c_core


@pytest.fixture
def samples():
    eyes = {"left_x": 480.0, "left_y": 300.0, "left_pupil": 3.0}
    eyes |= {"right_x": 520.0, "right_y": 310.0, "right_pupil": 4.0}
    return pd.DataFrame({"time_ms": np.arange(0.0, 4000, 2), "trial": "1", "block": 1, **eyes})


def test_losing_one_eye_moves_neither_position_nor_pupil(samples):
    samples.loc[100:300, "left_x"] = np.nan
    samples.loc[100:300, ["left_y", "left_pupil"]] = -1280.0, 9.0
    samples.loc[500:600, "right_pupil"] = 0.0
    gaze = combine_eyes(samples)
    assert list(gaze) == ["time_ms", "trial", "block", "x", "y", "pupil"]
    np.testing.assert_allclose(gaze[["x", "y", "pupil"]], np.tile([500, 305, 3.5], (2000, 1)))


def test_an_eye_that_arrives_late_is_blended_in(samples):
    samples.loc[:99, "right_x"] = np.nan
    x = combine_eyes(samples)["x"]
    assert (x.iloc[0], x.iloc[-1]) == pytest.approx((480, 500), abs=0.01)
    assert x.diff().abs().max() < 0.2


def test_both_eyes_lost_is_missing(samples):
    samples.loc[5:6, ["left_y", "right_x"]] = np.nan
    assert np.flatnonzero(combine_eyes(samples)["x"].isna()).tolist() == [5, 6]


def test_the_difference_of_the_eyes_is_forgotten_between_trials(samples):
    samples.loc[1000:, ["trial", "right_x"]] = "2", np.nan
    assert (combine_eyes(samples)["x"][1000:] == 480).all()


def test_one_eye_passes_through_and_no_samples_give_none():
    one = pd.DataFrame({"time_ms": [0, 1], "x": [1, 2], "y": pd.array([3, None], dtype="Float64")})
    np.testing.assert_array_equal(combine_eyes(one)[["x", "y"]], [[1, 3], [np.nan, np.nan]])
    assert combine_eyes(pd.DataFrame()).empty


def test_stretches_end_with_the_trial_or_the_block():
    samples = pd.DataFrame({"trial": pd.Categorical([None, "a", "a", "a"]), "block": [1, 1, 1, 2]})
    assert list(stretches(samples)) == [(None, slice(0, 1)), ("a", slice(1, 3)), ("a", slice(3, 4))]
