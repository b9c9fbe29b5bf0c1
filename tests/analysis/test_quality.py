import numpy as np
import pandas as pd
import pytest

from relgaze.analysis.quality import measure_quality
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from tests.invented_gaze import SCREEN, invented_reading, steady_gaze


def quality_of(samples, screen=SCREEN, **more):
    return measure_quality(Recording("samples", samples, **more), screen)


def test_loss_counts_missing_positions_and_missing_rows():
    samples = steady_gaze(2000)
    samples.loc[100:199, "x"] = np.nan
    samples.loc[250:252, "y"] = np.nan
    row = quality_of(samples.drop([*range(500, 596), 700])).iloc[0]
    assert (row["samples"], row["duration_ms"], row["blinks"]) == (903, 2000, 1)
    assert row["data_loss"] == pytest.approx(0.2)
    assert (row["sampling_rate_hz"], row["effective_rate_hz"]) == pytest.approx((500, 400))


@pytest.mark.parametrize(
    "time_ms",
    [
        np.arange(0, 3000, 1000 / 300).round(),
        np.arange(0, 3000, 1000 / 600).round(),
        np.arange(0, 3000, 0.5) // 1,
        np.arange(0, 3000, 10) + np.random.default_rng(0).uniform(-4, 4, 300),
    ],
    ids=["300 Hz in whole ms", "600 Hz in whole ms", "repeated", "jittered"],
)
def test_uneven_time_stamps_are_no_loss(time_ms):
    row = quality_of(pd.DataFrame({"time_ms": time_ms, "x": 1.0, "y": 1.0})).iloc[0]
    assert row["data_loss"] == pytest.approx(0, abs=0.002)
    assert row["sampling_rate_hz"] == pytest.approx(len(time_ms) / 3, rel=0.01)


def test_a_pause_between_blocks_is_no_loss():
    samples = steady_gaze(3000).drop(range(500, 1000))
    row = quality_of(samples.assign(block=np.repeat([1, 2], 500))).iloc[0]
    assert (row["duration_ms"], row["data_loss"]) == (2000, 0)


def test_precision_leaves_saccades_out_and_needs_geometry_for_degrees():
    samples, _ = invented_reading(500, noise_deg=0.05)
    assert quality_of(samples)["rms_s2s_deg"].item() == pytest.approx(0.05, rel=0.1)
    row = quality_of(samples, Screen()).iloc[0]
    assert np.isnan(row["rms_s2s_deg"])
    assert row["rms_s2s_px"] == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("rate_hz", [60, 120, 500])
def test_precision_stays_near_the_noise_in_quick_reading(rate_hz):
    time_ms = np.arange(0, 20_000, 1000 / rate_hz)
    fixation, since = np.divmod(time_ms, 197)
    x, y = np.random.default_rng(0).normal(0, 1, (2, len(time_ms)))
    x += 80 * (fixation + (since / 30).clip(max=1))
    samples = pd.DataFrame({"time_ms": time_ms, "x": x, "y": y, "trial": "1"})
    assert quality_of(samples)["rms_s2s_px"].item() == pytest.approx(2, rel=0.3)


def test_each_trial_and_eye_has_a_row_with_the_trackers_own_blinks():
    samples = steady_gaze().rename(columns={"x": "left_x", "y": "left_y"})
    samples = samples.assign(right_x=np.nan, right_y=np.nan, trial=["a"] * 499 + ["b"])
    blinks = pd.DataFrame({"trial": ["a", "a"], "eye": "right", "start_ms": 0, "end_ms": 1})
    quality = quality_of(samples, blinks=blinks)
    assert quality[["trial", "eye", "samples", "blinks"]].to_numpy().tolist() == [
        ["a", "left", 499, 0],
        ["a", "right", 499, 2],
        ["b", "left", 1, 0],
        ["b", "right", 1, 0],
    ]
    np.testing.assert_array_equal(quality["data_loss"], [0, 1, np.nan, np.nan])


def test_no_samples_give_no_rows():
    assert quality_of(pd.DataFrame())["data_loss"].empty
