from itertools import groupby, pairwise

import numpy as np
import pandas as pd
import pytest

from benchmarks import fixation_agreement as lund
from relgaze.analysis.fixations import FixationSettings, IncrementalDetector, find_fixations
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.errors import InputError, InputWarning
from tests.invented_gaze import PX_PER_DEGREE, SCREEN, invented_reading, steady_gaze

pytestmark = pytest.mark.c_core
every_detector = pytest.mark.parametrize("detector", ["adaptive", "ivt", "idt"])
MEASURED = ["start_ms", "end_ms", "x", "y"]


def detect(samples, **settings):
    return find_fixations(Recording("samples", samples), SCREEN, FixationSettings(**settings))


def accepted(samples, **settings):
    return detect(samples, **settings).query("accepted")


def damaged(samples, seed):
    """Two eyes, each with its own losses and spikes, and holes in the time stamps."""
    rng = np.random.default_rng(seed)
    eyes = {}
    for eye, shift in (("left", -15), ("right", 15)):
        lost = (rng.random(500) < 0.2)[(samples["time_ms"] // 30).astype(int)]
        spikes = (rng.random(len(samples)) < 30 / len(samples)) * 90
        eyes |= {f"{eye}_x": samples["x"].mask(lost) + shift, f"{eye}_y": samples["y"] + spikes}
    both = samples[["time_ms"]].assign(**eyes)
    both.loc[both["time_ms"].between(2000, 2200), ["left_x", "right_x"]] = np.nan
    return both[~both["time_ms"].between(900, 1100)]


@pytest.mark.parametrize(
    ("rate_hz", "noise_deg"), [(30, 0.1), (50, 0.2), (120, 0.3), (300, 0.5), (2000, 0.02), (500, 0)]
)
def test_the_small_saccades_of_reading_are_found_at_any_rate(rate_hz, noise_deg):
    samples, truth = invented_reading(rate_hz, noise_deg)
    found = accepted(samples)
    assert len(found) == len(truth)
    np.testing.assert_allclose(found["x"], truth["x"], atol=0.25 * PX_PER_DEGREE)
    np.testing.assert_allclose(found["end_ms"], truth["end_ms"], atol=20 + 1000 / rate_hz)


@every_detector
@pytest.mark.parametrize(("rate_hz", "noise_deg"), [(60, 0.2), (300, 0.3), (2000, 0.02)])
def test_chunks_of_any_size_give_exactly_the_batch_result(detector, rate_hz, noise_deg):
    samples = damaged(invented_reading(rate_hz, noise_deg)[0], seed=rate_hz)
    settings = {"detector": detector, "dispersion_deg": 3}
    whole = detect(samples, **settings)[MEASURED]
    assert len(whole) > 3
    live = IncrementalDetector(SCREEN, FixationSettings(**settings))
    cuts = np.sort(np.random.default_rng(1).integers(0, len(samples), 30))
    for bounds in ([0, 1, 2, 2, 3, *cuts[cuts > 3], len(samples)], [0, len(samples)]):
        parts = [live.push(samples.iloc[start:stop]) for start, stop in pairwise(bounds)]
        np.testing.assert_array_equal(np.concatenate([*parts, live.finish()]), whole)


@every_detector
def test_a_fixation_is_reported_soon_after_it_ends(detector):
    samples, truth = invented_reading(100, 0.1)
    live = IncrementalDetector(SCREEN, FixationSettings(detector=detector))
    delays = []
    for start in range(0, len(samples), 4):
        chunk = samples.iloc[start : start + 4]
        delays += (chunk["time_ms"].iloc[-1] - live.push(chunk)["end_ms"]).tolist()
    assert len(delays) >= len(truth) - 3
    assert max(delays) < (700 if detector == "adaptive" else 60)


@every_detector
@pytest.mark.parametrize("barrier", ["hole", "block", "trial", "clock"])
def test_no_fixation_spans_a_barrier(detector, barrier):
    samples = steady_gaze()
    later = samples.index >= 250
    if barrier in ("hole", "clock"):
        samples.loc[later, "time_ms"] += 40 if barrier == "hole" else -500
    else:
        samples[barrier] = np.where(later, "2", "1")
    for merge_below_ms in (0, 600):
        found = accepted(samples, detector=detector, merge_below_ms=merge_below_ms)
        assert found["duration_ms"].tolist() == [499, 499]


@pytest.mark.parametrize(("lost_ms", "expected"), [(10, 1), (100, 1), (160, 2)])
def test_only_short_losses_are_bridged(lost_ms, expected):
    samples = steady_gaze()
    samples.loc[samples["time_ms"].between(400, 400 + lost_ms), "x"] = np.nan
    assert len(accepted(samples)) == expected


def test_spikes_and_a_lost_eye_are_no_saccades():
    one = steady_gaze(2000)
    one.loc[[100, 300, 301], "y"] += 200
    samples = one[["time_ms"]].assign(
        left_x=one["x"] - 40, left_y=one["y"], right_x=one["x"] + 40, right_y=one["y"]
    )
    samples.loc[500:700, "left_x"] = np.nan
    assert accepted(samples)["x"].tolist() == pytest.approx([500], abs=1)
    assert accepted(samples, eye="right")["x"].tolist() == pytest.approx([540], abs=1)


def test_the_eyelid_is_left_out_on_both_sides_of_a_blink():
    samples = steady_gaze(1500)
    samples["y"] += np.interp(samples["time_ms"], [500, 540, 700, 800], [0, 300, 300, 0])
    samples.loc[samples["time_ms"].between(540, 700), "y"] = np.nan
    before, after = accepted(samples).itertuples()
    assert 480 < before.end_ms < 504
    assert 796 < after.start_ms < 860
    assert (before.y, after.y) == pytest.approx((300, 300), abs=1)


@pytest.mark.parametrize("rate_hz", [50, 250, 1000])
def test_samples_that_are_seen_to_rest_stay_in_their_fixation(rate_hz):
    samples, truth = invented_reading(rate_hz, instant=True)
    edges = ["start_ms", "end_ms"]
    np.testing.assert_allclose(accepted(samples)[edges], truth[edges], atol=1000 / rate_hz)


def test_a_wild_position_costs_the_next_fixation_little_time():
    samples = steady_gaze()
    samples.loc[samples["time_ms"] < 200, "x"] += 200 * PX_PER_DEGREE
    assert accepted(samples)["start_ms"].iloc[-1] < 240


@pytest.mark.parametrize("damage", lund.UNSTEADY, ids=lambda damage: damage.kind)
def test_unsteady_data_neither_splits_nor_drops_fixations(damage):
    samples = steady_gaze(40_000)
    samples["x"] += samples["time_ms"] // 800 % 2 * 5 * PX_PER_DEGREE
    found = accepted(lund.degrade(samples, damage, screen=SCREEN))
    # Wander now and then covers a degree within 0.1 s, as a small saccade does.
    assert 50 <= len(found) <= (54 if damage.kind == "wander" else 51)
    assert found["duration_ms"].mean() > 700


def spans_of(samples, fixations):
    firsts = np.searchsorted(samples["time_ms"], fixations["start_ms"])
    return list(zip(firsts, np.searchsorted(samples["time_ms"], fixations["end_ms"]), strict=True))


def test_ivt_equals_its_definition():
    samples, _ = invented_reading(500, 0.2)
    time_ms, gaze = samples["time_ms"].to_numpy(), samples[["x", "y"]].to_numpy() / PX_PER_DEGREE
    still = []
    for now_ms in time_ms:
        first, last = np.flatnonzero(abs(time_ms - now_ms) <= 6)[[0, -1]]
        seconds = (time_ms[last] - time_ms[first]) / 1000
        still.append(np.hypot(*(gaze[last] - gaze[first])) / seconds < 30)
    runs = [
        list(run) for is_still, run in groupby(range(len(still)), still.__getitem__) if is_still
    ]
    assert len(runs) > 20
    assert spans_of(samples, detect(samples, detector="ivt")) == [(r[0], r[-1] + 1) for r in runs]


@pytest.mark.parametrize(("rate_hz", "window_ms"), [(250, 100), (2000, 600)])
def test_idt_equals_its_definition(rate_hz, window_ms):
    time_ms = np.arange(4000) * 1000 / rate_hz
    step_deg = 0.3 / np.sqrt(window_ms * rate_hz / 1000)
    gaze = np.random.default_rng(2).normal(0, step_deg, (4000, 2)).cumsum(axis=0)
    expected, first = [], 0
    while (last := np.searchsorted(time_ms, time_ms[first] + window_ms)) < len(time_ms):
        so_far = gaze[first:]
        spread = (np.maximum.accumulate(so_far) - np.minimum.accumulate(so_far)).sum(axis=1)
        stop = first + np.count_nonzero(spread <= 1)
        expected += [(first, stop)] if stop > last else []
        first = min(stop, len(time_ms) - 1) if stop > last else first + 1
    x, y = gaze.T * PX_PER_DEGREE
    samples = pd.DataFrame({"time_ms": time_ms, "x": x, "y": y})
    found = detect(samples, detector="idt", dispersion_window_ms=window_ms)
    assert expected
    assert spans_of(samples, found) == expected
    np.testing.assert_allclose(found["x"], [x[a:b].mean() for a, b in expected], atol=1e-3)


@every_detector
def test_wild_input_gives_ordered_finite_fixations(detector):
    rng = np.random.default_rng(3)
    time_ms = rng.choice([0, 0.5, 2, 9, 30, 500], 20000, p=[0.3, 0.2, 0.4, 0.09, 0.008, 0.002])
    x = rng.normal(0, 2, 20000) + rng.normal(0, 60, 200).repeat(100)
    x[rng.integers(0, 20000, 300)] = rng.choice([np.nan, np.inf, 1e300, -1e5], 300)
    time_ms[5000:8000] = 0
    found = detect(pd.DataFrame({"time_ms": time_ms.cumsum(), "x": x, "y": 0.0}), detector=detector)
    assert len(found) > 10
    assert np.isfinite(found[MEASURED]).all(axis=None)
    assert (np.diff(found[["start_ms", "end_ms"]].to_numpy().ravel()) >= 0).all()


@every_detector
@pytest.mark.parametrize("x", [[1.0], [np.nan] * 50])
def test_too_little_gaze_gives_an_empty_table(detector, x):
    samples = pd.DataFrame({"time_ms": np.arange(len(x)), "x": x, "y": 0.0})
    found = detect(samples, detector=detector, merge_below_ms=80)
    assert list(found) == ["trial", *MEASURED, "duration_ms", "accepted", "reason"]
    assert found.empty


def test_samples_outside_trials_are_left_out():
    samples = steady_gaze().assign(trial=pd.Categorical([None] * 100 + ["007"] * 400))
    assert accepted(samples)[["trial", "start_ms"]].to_numpy().tolist() == [["007", 200]]
    with pytest.warns(InputWarning, match="No sample lies in a trial"):
        assert detect(samples[:100]).empty


def test_unknown_geometry_warns_and_goes_on():
    samples, truth = invented_reading(250)
    with pytest.warns(InputWarning, match="--screen-px"):
        assert len(find_fixations(Recording("samples", samples), Screen())) == len(truth)


def test_the_trackers_own_are_of_one_eye_which_changes_only_where_it_fails():
    rows = [("b", "left", 190), ("b", "right", 200), ("a", "left", 900), ("a", "right", 100)]
    rows += [("c", "left", 50), ("c", "right", 300), (None, "left", 500)]
    own = pd.DataFrame(rows, columns=["trial", "eye", "end_ms"]).assign(start_ms=0, x=1, y=1)
    recording = Recording("events", fixations=own)
    found = find_fixations(recording, Screen())
    assert (found["trial"] + found["eye"]).tolist() == ["bleft", "aleft", "cright"]
    right = find_fixations(recording, Screen(), FixationSettings(eye="right"))
    assert right["end_ms"].tolist() == [200, 100, 300]


def test_what_the_recording_lacks_is_named():
    with pytest.raises(InputError, match="none of the tracker's own"):
        detect(steady_gaze(), detector="tracker")
    with pytest.raises(InputError, match="right eye was not tracked"):
        detect(steady_gaze().rename(columns={"x": "left_x", "y": "left_y"}), eye="right")
    with pytest.raises(InputError, match="as they arrive"):
        IncrementalDetector(SCREEN, FixationSettings(detector="tracker"))


@pytest.mark.usefixtures("shared_data")
def test_the_default_agrees_with_the_lund_coders_even_when_degraded():
    clean = lund.read_lund()
    for samples, least in ((clean, 0.80), (lund.degrade(clean, lund.Damage(300, 0.5, 0.15)), 0.72)):
        assert lund.agreement(samples, lund.in_fixation(samples, lund.ours()(samples))) >= least


def test_a_trial_without_samples_takes_the_tracker_s_fixations():
    samples = steady_gaze().assign(trial=pd.Categorical(["b"] * len(steady_gaze())))
    own = pd.DataFrame(
        {
            "trial": ["a", "b"],
            "start_ms": [-900.0, 300],
            "end_ms": [-700.0, 400],
            "x": 7.0,
            "y": 8.0,
        }
    )
    with pytest.warns(InputWarning, match="such as 'a', have no gaze samples"):
        found = find_fixations(Recording("samples", samples, own), SCREEN)
    assert found["trial"].tolist() == ["a", "b"]
    np.testing.assert_allclose(found["x"], [7, 500], atol=1)
