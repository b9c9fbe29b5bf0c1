"""Calibration, validation and the drift check, on eyes whose faults are known."""

import math

import numpy as np
import pytest
from pydantic import ValidationError

from relgaze.data.screen import Screen
from relgaze.errors import InputError
from relgaze.experiment.calibration import CalibrationSettings, calibrate, check_drift, validate
from relgaze.experiment.calibration.targets import calibration_points, validation_points
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays import DisplaySettings, open_display
from relgaze.experiment.displays.base import Key
from relgaze.experiment.loop import FrameLoop, Interruption
from relgaze.experiment.trackers.base import SAMPLE, Tracker
from relgaze.stimuli.pages import draw_trial
from relgaze.stimuli.style import PageStyle
from relgaze.stimuli.trial import Line, PlannedTrial

SIZE = (1920, 1080)
# The axes differ, so that mixing them up shows.
SCALE = np.array([40.0, 50.0])
SCREEN = Screen(size_px=SIZE, px_per_degree=tuple(SCALE))
DEFAULTS = CalibrationSettings()
LOST = (math.nan, math.nan)


def off_by(x, y):
    return lambda since_ms, target: (x, y)


class Eyes(Tracker):
    """Each eye is a function of (time since the target appeared, target) to degrees off it."""

    def __init__(self, left, right, rate_hz, noise_deg, latency_ms, delivers):
        super().__init__(Clock(math.inf), SCREEN)
        self.eyes = {"left": left, "right": right}
        self.interval_ms, self.noise_deg, self.latency_ms = 1000 / rate_hz, noise_deg, latency_ms
        self.delivers = delivers
        self.rng = np.random.default_rng(0)
        self.targets = [(0, (960, 540))]
        self.running, self.next_ms, self.presses = False, 0, []

    def open(self, display, folder):
        return {}

    def calibrate(self, stage):
        for point in stage.points:
            stage.settle_on(point)
        return False

    def start(self, trial):
        self.running, self.next_ms = True, self.clock.now()

    def show(self, view, flip_ms):
        if view.target:
            self.targets.append((flip_ms, view.target))
        return flip_ms

    def poll(self):
        rows = []
        while self.running and self.next_ms <= self.clock.now() - self.latency_ms:
            time_ms, self.next_ms = self.next_ms, self.next_ms + self.interval_ms
            onset_ms, target = next(one for one in reversed(self.targets) if one[0] <= time_ms)
            if self.delivers(time_ms - onset_ms):
                row = [time_ms, time_ms]
                for eye in self.eyes.values():
                    off = eye(time_ms - onset_ms, target) + self.rng.normal(0, self.noise_deg, 2)
                    row += [*(target + off * SCALE), 3]
                rows.append(tuple(row))
        return np.array(rows, SAMPLE)

    def keys(self):
        return self.presses

    def stop(self, variables):
        self.running = False

    def close(self):
        pass


def loop_with(left, right=None, rate_hz=120, noise_deg=0, latency_ms=0, delivers=lambda ms: True):
    eyes = Eyes(left, right or left, rate_hz, noise_deg, latency_ms, delivers)
    display = open_display(DisplaySettings(), None, eyes.clock, "white", headless=True)
    return FrameLoop(display, eyes, eyes.clock, SCREEN)


def drift(*eyes, settings=DEFAULTS, **options):
    loop = loop_with(*eyes, **options)
    loop.tracker.start("1")
    return check_drift(loop, settings)


@pytest.mark.parametrize("n_points", [5, 9, 13])
def test_targets_span_the_area_and_validation_uses_none_of_them(n_points):
    settings = CalibrationSettings(points=n_points, area=(0.8, 0.5))
    points = calibration_points((1000, 800), settings)
    assert len(set(points)) == n_points
    assert points[0] == (500, 400)
    assert {(100, 200), (900, 200), (100, 600), (900, 600)} <= set(points)
    for x, y in validation_points((1000, 800), settings):
        assert 100 < x < 900
        assert 200 < y < 600
        assert min(math.dist((x, y), point) for point in points) >= 80


def test_the_order_follows_the_seed_and_the_attempt():
    first = calibration_points(SIZE, DEFAULTS)
    assert first == calibration_points(SIZE, CalibrationSettings())
    for other in (
        calibration_points(SIZE, CalibrationSettings(seed=1)),
        calibration_points(SIZE, DEFAULTS, attempt=1),
    ):
        assert other != first
        assert sorted(other) == sorted(first)


def test_calibration_rests_on_each_target_and_reports_the_trackers_verdict():
    loop = loop_with(off_by(0, 0))
    assert calibrate(loop, DEFAULTS) is False
    onsets, shown = zip(*loop.tracker.targets[1:], strict=True)
    assert list(shown) == calibration_points(SIZE, DEFAULTS)
    assert np.diff([*onsets, loop.clock.now()]).min() >= DEFAULTS.settle_ms - 1e-6


@pytest.mark.parametrize("step", [calibrate, validate, check_drift])
def test_unknown_geometry_is_refused_before_any_target(step):
    loop = loop_with(off_by(0, 0))
    loop.screen = Screen(size_px=SIZE)
    with pytest.raises(InputError, match="size_cm and distance_cm"):
        step(loop, DEFAULTS)
    assert loop.clock.now() == 0


@pytest.mark.parametrize("rate_hz", [60, 500])
def test_validation_recovers_each_eyes_offset_and_noise(rate_hz):
    loop = loop_with(off_by(0.3, -0.4), off_by(0, 0.2), rate_hz, noise_deg=0.05, latency_ms=30)
    result = validate(loop, DEFAULTS)
    left, right = result.rows()
    assert (left["eye"], right["eye"]) == ("left", "right")
    assert left["mean_error_deg"] == pytest.approx(0.5, abs=0.02)
    assert right["mean_error_deg"] == pytest.approx(0.2, abs=0.02)
    # White noise of σ on each of two axes has an RMS from sample to sample of 2σ.
    assert left["rms_s2s_deg"] == pytest.approx(0.1, rel=0.12)
    assert left["data_loss"] < 0.01
    assert result.passed
    assert not loop.tracker.running


def test_the_way_to_a_target_does_not_count():
    result = validate(loop_with(lambda ms, target: (9, 9) if ms < 790 else (0, 0)), DEFAULTS)
    assert result.eyes[0].max_error_deg == 0
    assert result.eyes[0].rms_s2s_deg == 0


def at_top_left(offset):
    return lambda ms, target: offset if target[0] < 400 and target[1] < 300 else (0, 0)


@pytest.mark.parametrize(
    ("right", "fault"),
    [
        (off_by(0.8, 0), "mean error over 0.75°"),
        (at_top_left((0, 2)), "worst error over 1.5°"),
        (at_top_left(LOST), "not seen at 1 of 8 targets"),
        (lambda ms, target: LOST if 900 < ms < 1100 else (0, 0), "data loss over 20%"),
        (lambda ms, target: (0.4 * (-1) ** round(ms * 0.12), 0), "precision over 0.5°"),
    ],
)
def test_one_broken_limit_in_one_eye_fails_and_is_named(right, fault):
    result = validate(loop_with(off_by(0, 0), right), DEFAULTS)
    assert not result.passed
    assert [row["result"] for row in result.rows()] == ["passed", "failed"]
    assert result.summary().startswith("Validation FAILED.")
    assert result.summary().endswith(f"It fails: {fault}.")


def test_samples_that_never_come_are_lost_too():
    result = validate(loop_with(off_by(0, 0), delivers=lambda ms: ms < 1100), DEFAULTS)
    assert result.eyes[0].data_loss == pytest.approx(0.5, abs=0.02)


def test_an_untracked_eye_is_not_judged_unless_it_is_the_chosen_one():
    result = validate(loop_with(off_by(*LOST), off_by(0, 0)), DEFAULTS)
    assert result.passed
    assert [row["eye"] for row in result.rows()] == ["right"]
    assert "Left eye: not seen." in result.summary()
    left_only = CalibrationSettings(eye="left")
    assert not validate(loop_with(off_by(*LOST), off_by(0, 0)), left_only).passed
    assert validate(loop_with(off_by(0, 0), off_by(3, 0)), left_only).passed


@pytest.mark.parametrize("delivers", [lambda ms: True, lambda ms: False])
def test_no_gaze_fails_and_has_no_figures(delivers):
    result = validate(loop_with(off_by(*LOST), delivers=delivers), DEFAULTS)
    assert not result.passed
    for row in result.rows():
        assert (row["result"], row["data_loss"]) == ("failed", 1)
        assert np.isnan([row["mean_error_deg"], row["max_error_deg"], row["rms_s2s_deg"]]).all()


def test_an_interrupted_validation_stops_the_tracker():
    loop = loop_with(off_by(0, 0))
    loop.tracker.presses = [Key("f5", 0)]
    with pytest.raises(Interruption):
        validate(loop, DEFAULTS)
    assert not loop.tracker.running


@pytest.mark.parametrize("rate_hz", [30, 120, 2000])
def test_drift_check_passes_once_gaze_has_been_held(rate_hz):
    check = drift(
        lambda ms, target: (0.6, 0.8) if ms > 1000 else (8, 0), rate_hz=rate_hz, latency_ms=80
    )
    assert check.passed
    assert 1280 < check.time_ms < 1450
    assert check.error_deg == pytest.approx(1)
    assert check.rows()[0]["mean_error_deg"] == check.error_deg


def test_drift_check_times_out_with_the_error_that_it_saw():
    check = drift(off_by(0, 2))
    assert not check.passed
    assert check.time_ms == pytest.approx(5000, abs=40)
    assert check.error_deg == pytest.approx(2)
    assert check.rows()[0]["result"] == "failed"


@pytest.mark.parametrize(
    ("eye", "delivers"),
    [
        pytest.param(off_by(*LOST), lambda ms: True, id="lost"),
        pytest.param(off_by(0, 0), lambda ms: False, id="silent"),
        pytest.param(off_by(0, 0), lambda ms: ms < 100, id="falls silent"),
        pytest.param(off_by(0, 0), lambda ms: ms % 140 < 8, id="a trickle"),
        pytest.param(
            lambda ms, _: (0, 0) if ms % 200 < 80 else LOST, lambda ms: True, id="flicker"
        ),
        pytest.param(
            lambda ms, _: (0, 0) if ms % 600 < 150 else (5, 0), lambda ms: True, id="peek"
        ),
    ],
)
def test_drift_check_does_not_pass_without_steady_gaze(eye, delivers):
    assert not drift(eye, delivers=delivers).passed


def test_a_tracker_that_fell_silent_leaves_the_drift_unknown():
    assert math.isnan(drift(off_by(0, 0), delivers=lambda ms: ms < 100).error_deg)


@pytest.mark.parametrize("size_px", [(1024, 768), (1280, 1024), (1920, 1080), (3440, 1440)])
def test_the_drift_target_lies_above_and_before_the_text(size_px):
    lines = tuple(Line(number, "Any sentence at all.") for number in range(1, 11))
    words = draw_trial(PlannedTrial("item", "", lines), size_px, PageStyle()).words
    x, y = np.multiply(DEFAULTS.drift_target, size_px)
    assert x < words["left"].min()
    assert y < words["top"].min()


def test_drift_check_takes_the_eye_that_is_seen_or_the_one_chosen():
    assert drift(off_by(*LOST), off_by(1, 0)).error_deg == pytest.approx(1)
    assert drift(off_by(0, 0), off_by(1, 0)).error_deg == pytest.approx(0.5)
    check = drift(off_by(*LOST), off_by(0, 0), settings=CalibrationSettings(eye="left"))
    assert not check.passed
    assert math.isnan(check.error_deg)


def test_a_drift_check_that_could_never_pass_is_refused():
    with pytest.raises(ValidationError, match="drift_timeout_ms must exceed"):
        CalibrationSettings(drift_timeout_ms=200)
