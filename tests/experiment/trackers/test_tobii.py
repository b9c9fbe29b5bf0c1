import math
import threading

import numpy as np
import pytest

from relgaze.experiment.trackers import tobii_calls
from relgaze.experiment.trackers.base import TrackerError
from relgaze.workflows.config import load_config
from tests.experiment.trackers.fakes import tobii_on_fake
from tests.experiment.trackers.fakes import tobii_research as sdk
from tests.experiment.trackers.on_fakes import (
    POINTS,
    SCREEN,
    display_of,
    made,
    notes,
    record,
    spoil_next,
    stage_of,
)

CORNER_PX, CORNER = (128, 72), (0.1, 0.1)


@pytest.fixture
def tracker(monkeypatch, tmp_path):
    tracker = made(tobii_on_fake, monkeypatch)
    tracker.open(display_of(tracker), tmp_path)
    yield tracker
    tracker.close()


@pytest.fixture
def open_one_of_two(monkeypatch, tmp_path):
    def open_with(**settings):
        tracker = made(tobii_on_fake, monkeypatch, **settings)
        sdk._devices.append(sdk.Device(tracker.fake.now, SCREEN.size_px, "TPFAKE-002"))
        return tracker.open(display_of(tracker), tmp_path)

    return open_with


@pytest.mark.parametrize(
    "named", [{"serial_number": "TPFAKE-002"}, {"address": "fake://TPFAKE-002"}]
)
def test_the_named_tracker_is_used_at_the_named_rate(open_one_of_two, named):
    facts = open_one_of_two(rate_hz=1200, **named)
    assert (facts["serial_number"], facts["rate_hz"]) == ("TPFAKE-002", "1200")
    assert facts["display_area_cm"] == "52.8x29.7"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "several Tobiis.*TPFAKE-001.*TPFAKE-002"),
        ({"serial_number": "X"}, "serial number X.*TPFAKE-001"),
        ({"address": "fake://X"}, "Cannot connect to the Tobii"),
        ({"address": "fake://TPFAKE-001", "rate_hz": 500}, "500 Hz.*60, 300, 1200"),
    ],
)
def test_a_wrong_choice_lists_the_right_ones(open_one_of_two, settings, message):
    with pytest.raises(TrackerError, match=message):
        open_one_of_two(**settings)


def test_a_call_that_hangs_is_given_up(monkeypatch, tmp_path):
    tracker, released = made(tobii_on_fake, monkeypatch), threading.Event()
    monkeypatch.setattr(sdk, "find_all_eyetrackers", released.wait)
    monkeypatch.setattr(tobii_calls, "_ANSWER_WITHIN_S", 0.01)
    with pytest.raises(TrackerError, match="does not answer"):
        tracker.open(display_of(tracker), tmp_path)
    released.set()


@pytest.mark.parametrize("fault", ["failing_points", "unusable_points"])
def test_a_failed_point_alone_is_shown_again(tracker, fault):
    getattr(tracker.fake, fault)[CORNER] = 1
    shown = []
    assert tracker.calibrate(stage_of(tracker, shown.append))
    assert shown == [*POINTS, CORNER_PX]
    assert list(tracker.fake.calibration_points.values()) == [[1]] * 5
    assert notes(tracker) == ["calibration point failed 128 72"]


@pytest.mark.parametrize("end", [lambda it: it.start("1"), lambda it: it.close()])
def test_a_point_is_redone_after_a_validation_and_the_others_are_kept(tracker, end):
    tracker.calibrate(stage_of(tracker))
    tracker.start(None)
    tracker.stop({})
    shown = []
    stage = stage_of(tracker, shown.append)
    stage.points = [CORNER_PX, (320, 180)]
    assert tracker.recalibrate(stage)
    assert shown == stage.points
    assert list(tracker.fake.calibration_points.values()) == [[1]] * 6
    end(tracker)
    assert not tracker.fake.is_calibrating


def test_once_a_trial_has_dropped_the_points_all_are_redone(tracker):
    tracker.calibrate(stage_of(tracker))
    tracker.start("1")
    tracker.stop({})
    stage = stage_of(tracker)
    stage.points = [CORNER_PX]
    assert tracker.recalibrate(stage)
    assert list(tracker.fake.calibration_points.values()) == [[1]] * 5


def test_the_head_is_told_as_in_a_mirror_without_a_recording(tracker):
    record(tracker, 20)
    left, right, depth, distance_mm = tracker.head()
    assert (*left, *right, depth) == pytest.approx((0.4, 0.4, 0.55, 0.4, 0.55))
    assert distance_mm == pytest.approx(650.7, abs=0.1)
    tracker.fake.places["left"] = None
    record(tracker, 20)
    assert (tracker.head().left, tracker.head().depth) == (None, 0.6)


def test_a_tracker_without_a_position_guide_still_records(monkeypatch, tmp_path):
    tracker = made(tobii_on_fake, monkeypatch)
    tracker.fake.refusals[sdk.EYETRACKER_USER_POSITION_GUIDE] = sdk.STREAM_ERROR_NOT_SUPPORTED
    tracker.open(display_of(tracker), tmp_path)
    tracker.start("1")
    assert len(record(tracker, 100))
    assert tracker.head() is None


@pytest.fixture
def locked(monkeypatch, tmp_path):
    """Open a tracker that needs a licence, with these lines under `tobii` in config.yaml."""

    def open_with(lines):
        (tmp_path / "config.yaml").write_text(f"tracker:\n  tobii:\n    {lines}\n", "utf-8")
        (tmp_path / "right key").write_bytes("key".encode("utf-16"))
        (tmp_path / "other").write_bytes(b"another tracker's")
        settings = load_config(tmp_path).tracker.tobii.model_dump()
        tracker = made(tobii_on_fake, monkeypatch, **settings)
        tracker.fake.lacks_licence = "key".encode("utf-16")
        tracker.open(display_of(tracker), tmp_path)
        return tracker

    return open_with


def test_a_licence_in_the_study_unlocks_the_gaze(locked):
    tracker = locked("license_file: right key")
    tracker.start("1")
    assert len(record(tracker, 100))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("address: null", "no gaze without a licence"),
        ("rate_hz: 60", "Insufficient license"),
        ("license_file: other", r"TPFAKE-001 refused the licence .*other \(invalid serial number"),
        ("license_file: absent", "Cannot read the Tobii's licence .*absent"),
    ],
)
def test_a_fault_of_the_licence_is_not_blamed_on_the_cable(locked, lines, cause):
    with pytest.raises(TrackerError, match=rf"{cause}.*tracker\.tobii\.license_file") as raised:
        locked(lines)
    assert "cable" not in str(raised.value)


def test_a_tracker_that_other_programs_hold_says_so(monkeypatch, tmp_path):
    tracker = made(tobii_on_fake, monkeypatch)
    tracker.fake.refusals[sdk.EYETRACKER_GAZE_DATA] = sdk.STREAM_ERROR_TOO_MANY_SUBSCRIBERS
    with pytest.raises(TrackerError, match=r"too many programs use it\. Close"):
        tracker.open(display_of(tracker), tmp_path)


def test_a_point_that_keeps_failing_is_left_to_the_validation(tracker):
    tracker.fake.failing_points[CORNER] = math.inf
    shown = []
    assert tracker.calibrate(stage_of(tracker, shown.append))
    assert shown == [*POINTS, CORNER_PX, CORNER_PX]


def test_a_calibration_without_eyes_fails(tracker):
    tracker.fake.failing_points = {(x / 1280, y / 720): math.inf for x, y in POINTS}
    assert not tracker.calibrate(stage_of(tracker))
    assert not tracker.fake.is_calibrating


def test_calibration_mode_is_left_when_the_experimenter_interrupts(tracker):
    def interrupt(point):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tracker.calibrate(stage_of(tracker, interrupt))
    assert not tracker.fake.is_calibrating


def test_a_tracker_that_a_crash_left_in_calibration_mode_is_calibrated(tracker):
    tracker.fake.is_calibrating = True
    assert tracker.calibrate(stage_of(tracker))


def test_a_connection_lost_in_calibration_says_what_to_check(tracker):
    with pytest.raises(TrackerError, match=r"Cannot calibrate.*cable"):
        tracker.calibrate(stage_of(tracker, lambda point: tracker.fake.unplug()))


@pytest.mark.parametrize(
    ("change", "missing"),
    [
        ({"left_gaze_point_validity": 0}, ["left_x", "left_y"]),
        ({"right_gaze_point_on_display_area": (0.5, math.nan)}, ["right_x", "right_y"]),
        ({"right_pupil_validity": 0}, ["right_pupil"]),
        ({"left_pupil_diameter": -1.0}, ["left_pupil"]),
        ({"left_gaze_point_on_display_area": (-0.1, 1.2)}, []),
    ],
)
def test_only_what_is_invalid_is_missing(tracker, change, missing):
    tracker.start("1")
    spoil_next(tracker.fake, lambda sample: [sample | change])
    first = record(tracker, 40)[0]
    assert [name for name in first.dtype.names if np.isnan(first[name])] == missing


def test_time_rises_when_the_sdk_moves_its_stamps_back(tracker):
    tracker.start("1")
    before = record(tracker, 100)
    tracker.fake.spoil = lambda s: [s | {"system_time_stamp": s["system_time_stamp"] - 8000}]
    samples = np.concatenate([before, record(tracker, 100)])
    assert (np.diff(samples["time_ms"]) > 0).all()
    np.testing.assert_allclose(samples["device_time_ms"] - 4e6, tracker.fake.taken_ms, atol=1e-3)


def test_an_overflow_and_a_warning_are_noted_and_the_trial_goes_on(tracker):
    tracker.start("1")
    overflow = sdk.EYETRACKER_NOTIFICATION_STREAM_BUFFER_OVERFLOW
    tracker.fake.notify(overflow, notification_source_stream="gaze")
    tracker.fake.notify(sdk.EYETRACKER_NOTIFICATION_DEVICE_WARNINGS, warnings="hot")
    assert len(record(tracker, 100))
    assert notes(tracker, ("lost", "device")) == ["lost data: gaze", "device warnings: hot"]


def test_a_connection_that_broke_between_trials_is_lost_even_if_restored(tracker):
    tracker.fake.notify(sdk.EYETRACKER_STREAM_ERRORS, error=sdk.STREAM_ERROR_CONNECTION_LOST)
    tracker.fake.notify(sdk.EYETRACKER_NOTIFICATION_CONNECTION_RESTORED)
    with pytest.raises(TrackerError, match="connection broke"):
        tracker.start("1")


def test_the_callback_does_not_so_much_as_read_a_sample(tracker):
    tracker.start("1")
    (callback,) = tracker.fake.callbacks[sdk.EYETRACKER_GAZE_DATA]
    sample = {}
    callback(sample)
    sample |= tracker.fake.sample(tracker.clock.now())
    assert len(tracker.poll()) == 1


def test_closing_ends_every_subscription_even_after_a_fault(tracker):
    tracker.fake.unplug()
    tracker.close()
    assert not any(tracker.fake.callbacks.values())
