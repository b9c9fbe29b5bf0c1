"""What the runner relies on, asked of every tracker. Tobii and EyeLink run on fake SDKs."""

import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from relgaze.data.readers import ReaderSettings
from relgaze.experiment.calibration import CalibrationSettings, calibrate, check_drift, validate
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.headless import HeadlessDisplay
from relgaze.experiment.loop import FrameLoop
from relgaze.experiment.trackers.base import SAMPLE, View
from relgaze.experiment.trackers.mouse import MouseTracker
from relgaze.experiment.trackers.registry import tracker_names
from relgaze.experiment.trackers.replay import ReplayTracker, load_replay
from relgaze.experiment.trackers.simulated import SimulatedTracker
from relgaze.stimuli.style import PageStyle
from tests.experiment.trackers.driving import SCREEN, invented_trial
from tests.experiment.trackers.fakes import eyelink_on_fake, tobii_on_fake

READING_MS = 600


@pytest.fixture(params=tracker_names())
def rig(request, monkeypatch, tmp_path):
    """A tracker that is yet to be opened, a display, and two trials with their pages."""
    clock = Clock(math.inf)
    display = HeadlessDisplay(clock, SCREEN.size_px)
    display.pointer = lambda: (640.0, 512.0)
    trials = [invented_trial(1), invented_trial(2)]

    def replayed():
        time_ms = np.arange(5000, 9000, 4)
        table = {"trial": np.where(time_ms < 7000, "a", "b"), "time_ms": time_ms, "x": 64, "y": 51}
        pd.DataFrame(table).to_csv(tmp_path / "gaze.csv", index=False)
        replay = load_replay(None, str(tmp_path / "gaze.csv"), None, ReaderSettings(), PageStyle())
        trials[:] = [
            (step.trial, page) for step, (_, page) in zip(replay.steps, trials, strict=True)
        ]
        return ReplayTracker(clock, replay)

    tracker = {
        "tobii": lambda: tobii_on_fake(monkeypatch, clock, SCREEN),
        "eyelink": lambda: eyelink_on_fake(monkeypatch, clock, SCREEN),
        "replay": replayed,
        "simulated": lambda: SimulatedTracker(clock, SCREEN, "P01"),
        "mouse": lambda: MouseTracker(clock, SCREEN),
    }[request.param]()
    yield SimpleNamespace(name=request.param, tracker=tracker, display=display, trials=trials)
    tracker.close()


@pytest.fixture
def tracker(rig, tmp_path):
    rig.facts = rig.tracker.open(rig.display, tmp_path)
    return rig.tracker


def begin_reading(rig, number):
    trial, page = rig.trials[number]
    rig.tracker.start(str(number + 1))
    return rig.tracker.show(View("reading", page, trial), rig.display.flip())


def read(rig, number):
    """Show a trial for a while. Returns its onset and end, and each poll's samples and time."""
    tracker, polls = rig.tracker, []
    onset_ms = begin_reading(rig, number)
    while (end_ms := rig.display.flip()) < onset_ms + READING_MS:
        polls.append((tracker.poll(), tracker.clock.now()))
    tracker.stop({"item": "q1", "response": "3"})
    polls.append((tracker.poll(), tracker.clock.now()))
    return onset_ms, end_ms, polls


def joined(polls):
    return np.concatenate([samples for samples, _ in polls])


def test_it_says_what_it_is(rig, tracker):
    assert tracker.source == rig.name
    assert tracker.source in tracker_names()
    assert rig.facts["model"]
    assert all(isinstance(text, str) for pair in rig.facts.items() for text in pair)


def test_nothing_comes_before_the_start(tracker):
    tracker.clock.sleep(500)
    samples = tracker.poll()
    assert (len(samples), samples.dtype, tracker.keys()) == (0, SAMPLE, [])


def test_each_sample_comes_once_in_order_and_not_before_its_time(rig, tracker):
    polls = read(rig, 0)[2] + read(rig, 1)[2]
    assert all(samples.dtype == SAMPLE and samples.ndim == 1 for samples, _ in polls)
    assert all((samples["time_ms"] <= now_ms + 1).all() for samples, now_ms in polls)
    assert (np.diff(joined(polls)["time_ms"]) > 0).all()


def test_samples_cover_every_reading_without_a_hole(rig, tracker):
    for number in (0, 1):
        onset_ms, end_ms, polls = read(rig, number)
        time_ms = joined(polls)["time_ms"]
        within = time_ms[(onset_ms <= time_ms) & (time_ms < end_ms)]
        assert np.diff([onset_ms, *within, end_ms]).max() < 1.5 * np.median(np.diff(within))
        if "rate_hz" in rig.facts:
            assert 1000 / np.diff(within).mean() == pytest.approx(float(rig.facts["rate_hz"]), 0.01)


def test_gaze_is_in_pixels_and_nothing_missing_has_a_code(rig, tracker):
    samples = pd.DataFrame(joined(read(rig, 0)[2]))
    for eye in ("left", "right"):
        seen = samples[[f"{eye}_x", f"{eye}_y"]].dropna().to_numpy()
        assert len(seen) > 0.5 * len(samples)
        assert ((seen > 10) & (seen < SCREEN.size_px)).all()
        assert (samples[f"{eye}_pupil"].dropna() > 0).all()


def test_delivered_samples_are_not_changed_afterwards(rig, tracker):
    begin_reading(rig, 0)
    tracker.clock.sleep(100)
    samples = tracker.poll()
    before = samples.tobytes()
    tracker.stop({})
    read(rig, 1)
    assert len(samples)
    assert samples.tobytes() == before


def test_a_poll_does_not_wait(rig, tracker):
    begin_reading(rig, 0)
    before_ms = rig.display.flip()
    tracker.poll()
    assert (len(tracker.poll()), tracker.clock.now()) == (0, before_ms)


def test_one_poll_after_the_stop_gives_the_rest(rig, tracker):
    read(rig, 0)
    tracker.clock.sleep(5000)
    assert len(tracker.poll()) == 0


def test_an_onset_is_the_flip_s_unless_the_clock_is_moved_to_it(rig, tracker):
    assert tracker.show(View("blank"), flip_ms := rig.display.flip()) == flip_ms
    assert begin_reading(rig, 0) == pytest.approx(tracker.clock.now(), abs=1)


def test_messages_are_timed_text_and_come_once(rig, tracker):
    read(rig, 0)
    for time_ms, text in tracker.messages():
        assert time_ms <= tracker.clock.now() + 1
        assert isinstance(text, str)
    assert tracker.messages() == []


def test_only_a_simulated_or_replayed_reader_presses_keys(rig, tracker):
    tracker.show(View("message"), onset_ms := rig.display.flip())
    assert tracker.keys() == []
    tracker.clock.sleep(10_000)
    keys = tracker.keys()
    assert [key.name for key in keys] == ["return"] * (rig.name in ("simulated", "replay"))
    assert all(onset_ms < key.time_ms <= tracker.clock.now() for key in keys)
    assert tracker.keys() == []


def test_a_calibration_takes_effect_and_passes_its_checks(rig, tracker):
    loop, settings = FrameLoop(rig.display, tracker, tracker.clock, SCREEN), CalibrationSettings()
    assert tracker.needs_calibration == (rig.name not in ("replay", "mouse"))
    assert calibrate(loop, settings)
    if tracker.needs_calibration:
        assert validate(loop, settings).passed
        tracker.start("1")
        assert check_drift(loop, settings).passed


def test_it_can_be_closed_in_mid_trial_and_again(rig, tracker):
    begin_reading(rig, 0)
    tracker.close()
    tracker.messages()
    tracker.close()
    assert tracker.messages() == []


def test_closing_what_was_never_opened_does_nothing(rig):
    rig.tracker.close()
    assert rig.tracker.messages() == []
