"""What holds for Tobii and EyeLink alike."""

import sys
from contextlib import suppress

import numpy as np
import pytest

from relgaze.experiment.trackers.base import TrackerError
from tests.experiment.trackers.fakes import eyelink_on_fake, tobii_on_fake
from tests.experiment.trackers.on_fakes import display_of, made, notes, record, spoil_next, stage_of


@pytest.fixture(params=[tobii_on_fake, eyelink_on_fake])
def unopened(request, monkeypatch):
    tracker = made(request.param, monkeypatch)
    yield tracker
    with suppress(TrackerError):
        tracker.close()


@pytest.fixture
def tracker(unopened, tmp_path):
    unopened.open(display_of(unopened), tmp_path)
    unopened.start("1")
    return unopened


def test_every_sample_arrives_on_our_clock_though_the_clocks_drift(unopened, tmp_path):
    tracker = unopened
    tracker.fake.drift = 3e-4
    tracker.open(display_of(tracker), tmp_path)
    tracker.start("1")
    samples = record(tracker, 10_000, frame_ms=100)
    stopped_ms = tracker.clock.now()
    tracker.stop({})
    samples = np.concatenate([samples, tracker.poll()])
    # Without following the drift, the last would be 3 ms off.
    np.testing.assert_allclose(samples["time_ms"], tracker.fake.taken_ms, atol=0.7, rtol=0)
    assert samples["time_ms"][-1] >= stopped_ms
    assert (np.diff(samples["time_ms"]) > 0).all()
    np.testing.assert_allclose(samples["left_x"], 639)
    np.testing.assert_allclose(samples["right_x"], 641)
    np.testing.assert_allclose(samples["right_y"], 360)
    assert (samples["left_pupil"] < samples["right_pupil"]).all()
    texts = notes(tracker)
    assert sum(text.startswith("clock pair") for text in texts) == 11
    assert not [text for text in texts if text.startswith(("lost", "bad"))]


def test_nothing_is_delivered_from_between_recordings(tracker):
    tracker.stop({})
    tracker.poll()
    assert not len(record(tracker, 3000, frame_ms=100))
    started_ms = tracker.clock.now()
    tracker.start(None)
    assert record(tracker, 100)["time_ms"][0] >= started_ms
    assert not notes(tracker, "lost")


def test_missing_samples_are_counted_and_repeated_ones_left_out(tracker):
    record(tracker, 100)
    spoil_next(tracker.fake, lambda sample: [sample, sample], *[lambda sample: []] * 3)
    assert (np.diff(record(tracker, 100)["device_time_ms"]) > 0).all()
    assert notes(tracker, ("bad", "lost")) == [
        "bad samples 1: their times are out of order",
        "lost samples 3",
    ]


def test_a_sample_from_the_far_future_spoils_no_others(tracker):
    def ahead(sample):
        return [{key: value + 1e9 if "time" in key else value for key, value in sample.items()}]

    spoil_next(tracker.fake, ahead)
    assert len(record(tracker, 200)) == len(tracker.fake.taken_ms) - 1


def test_samples_that_came_before_the_connection_broke_are_still_delivered(tracker):
    tracker.clock.sleep(200)
    tracker.fake.unplug()
    assert len(tracker.poll()) == len(tracker.fake.taken_ms) > 50
    for call in tracker.poll, lambda: tracker.stop({}), lambda: tracker.start("2"):
        with pytest.raises(TrackerError, match=r"was lost: its connection broke.*Check.*cable"):
            call()
    assert notes(tracker, "tracker lost") == ["tracker lost: its connection broke"]


def test_a_stream_that_falls_silent_is_lost(tracker):
    record(tracker, 100)
    tracker.fake.is_silent = True
    record(tracker, 1900)
    with pytest.raises(TrackerError, match="no samples for 2 seconds"):
        record(tracker, 200)


def test_silence_just_before_a_stop_is_an_error_once_the_samples_are_delivered(tracker):
    tracker.clock.sleep(200)
    tracker.fake.catch_up()
    tracker.fake.is_silent = True
    tracker.stop({})
    assert len(tracker.poll()) == len(tracker.fake.taken_ms)
    with pytest.raises(TrackerError, match="no samples"):
        tracker.poll()


def test_our_own_standstill_is_not_the_trackers_silence(tracker):
    record(tracker, 100)
    tracker.fake.latency_ms = 5000
    assert not len(record(tracker, 3000, frame_ms=3000))
    tracker.fake.latency_ms = 2
    assert len(record(tracker, 20)) > 800


def test_a_closed_tracker_refuses_calls(tracker):
    tracker.stop({})
    tracker.poll()
    tracker.close()
    tracker.close()
    calls = lambda: tracker.start("2"), lambda: tracker.calibrate(stage_of(tracker)), tracker.poll
    for call in calls:
        with pytest.raises(TrackerError, match="not open"):
            call()


def test_a_tracker_that_is_off_says_what_to_check(unopened, tmp_path):
    unopened.fake.is_connected = False
    with pytest.raises(TrackerError, match=r"Check.*cable"):
        unopened.open(display_of(unopened), tmp_path)


def test_a_missing_sdk_says_what_to_install(unopened, monkeypatch, tmp_path):
    for name in "pylink", "tobii_research":
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(TrackerError, match=rf"Python 3\.10.*install .\.\[lab,{unopened.source}\]"):
        unopened.open(display_of(unopened), tmp_path)
