import math
import threading

import numpy as np
import pytest

from relgaze.experiment.trackers import tobii
from relgaze.experiment.trackers.base import TrackerError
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
    monkeypatch.setattr(tobii, "_ANSWER_WITHIN_S", 0.01)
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
    assert not tracker.fake.is_calibrating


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
