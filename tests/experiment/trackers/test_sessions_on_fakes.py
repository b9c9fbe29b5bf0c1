"""Whole sessions, through the real runner and store, on each fake device."""

import json
import math

import numpy as np
import pytest

from relgaze.data.readers import read_recordings
from relgaze.data.store import Store
from relgaze.errors import InputWarning
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Key
from relgaze.experiment.displays.headless import HeadlessDisplay
from relgaze.experiment.trackers.base import TrackerError
from relgaze.experiment.trackers.keyboard import ScriptedKeyboard
from relgaze.kit import Experiment
from relgaze.kit import experiment as kit
from relgaze.workflows.exporting.bids import export_bids
from relgaze.workflows.session import running as session
from tests.experiment.trackers.fakes import eyelink_on_fake, tobii_on_fake
from tests.lab import PAUSE, make_study

FAKES = {"tobii": (tobii_on_fake, 60), "eyelink": (eyelink_on_fake, 250)}


@pytest.fixture
def run(tmp_path, monkeypatch):
    make_study(tmp_path)
    monkeypatch.setattr(session, "Clock", lambda speed: Clock(math.inf))

    def open_display(settings, size_px, clock, background, headless):
        display = HeadlessDisplay(clock, size_px)
        display.frame_ms = 100
        return display

    def run(name, unplug_at_reading=None, aborts=(), **options):
        def make_tracker(name, clock, screen, config, participant, traits):
            on_fake, rate_hz = FAKES[name]
            tracker = on_fake(monkeypatch, clock, screen, rate_hz=rate_hz)
            keyboard, show, kinds = ScriptedKeyboard(), tracker.show, []
            own_keys, choices = tracker.keys, list(aborts)

            def show_and_answer(view, flip_ms):
                keyboard.show(view, flip_ms, flip_ms + 8000, [1])
                kinds.extend({"notice" if view.notice else view.kind} - {"blank"})
                if view.kind == "reading" and choices:
                    tracker.fake.abort_trial()
                elif view.notice and choices and tracker.fake.menu:
                    tracker.fake.choose(choices.pop(0))
                if kinds.count("reading") == unplug_at_reading:
                    tracker.fake.unplug()
                return show(view, flip_ms)

            def keys():
                assert clock.now() < 200_000, "the session waits for a key in vain"
                if kinds[-2:] == ["target", "notice"]:  # the experimenter accepts the validation
                    return [Key(PAUSE, clock.now())]
                if name == "tobii" and kinds[-1:] == ["notice"]:  # and that the head is in place
                    return [Key("return", clock.now())]
                return [*own_keys(), *keyboard.pressed(clock.now())]

            tracker.show, tracker.keys = show_and_answer, keys
            return tracker

        monkeypatch.setattr(session, "make_tracker", make_tracker)
        return session.run_session(tmp_path, "P1", tracker=name, **options)

    monkeypatch.setattr(session, "open_display", open_display)
    return run


def stored(study):
    store = Store(study)
    return store.sessions()[0].read(store.files)


def test_a_tobii_session_is_resumed_after_a_lost_connection(run, tmp_path):
    with pytest.raises(TrackerError, match=r"(?s)Tobii was lost.*--resume"):
        run("tobii", unplug_at_reading=2)
    assert run("tobii", resume=True).trials == {"complete": 2, "interrupted": 1}
    samples = stored(tmp_path).samples
    assert (np.diff(samples["time_ms"]) > 0).all()
    assert samples["trial"].value_counts()[["1", "2-2"]].tolist() == pytest.approx([480] * 2, abs=1)


def test_the_hosts_repeat_and_skip_are_obeyed(run, tmp_path):
    assert run("eyelink", aborts=["repeat", "skip"]).status == "complete"
    trials = stored(tmp_path).trials
    assert trials["trial"].tolist() == ["1", "1-2", "1-3", "2"]
    assert trials["status"].tolist() == ["interrupted", "interrupted", "skipped", "complete"]


@pytest.fixture
def script(tmp_path, monkeypatch):
    """Make a lab's `Experiment` on a fake device, with a stand-in for its window."""
    make_study(tmp_path)
    monkeypatch.setattr(kit, "Clock", lambda speed: Clock(math.inf))

    def script(name):
        on_fake, rate_hz = FAKES[name]
        monkeypatch.setattr(
            kit,
            "make_tracker",
            lambda _, clock, screen, *rest: on_fake(monkeypatch, clock, screen, rate_hz=rate_hz),
        )
        experiment = Experiment(tmp_path, "P1", "own", tracker=name, window=object())
        experiment.window = None
        return experiment

    return script


def show_for(experiment, trial, duration_ms):
    for _ in range(round(duration_ms / experiment.window.frame_ms)):
        experiment.window.flip()
        trial.flipped()


@pytest.mark.parametrize(("name", "unit"), [("tobii", "mm"), ("eyelink", "arbitrary")])
def test_a_labs_script_records_on_either_and_its_pupils_reach_bids(script, tmp_path, name, unit):
    with script(name) as experiment:
        assert experiment.calibrate()
        with experiment.trial(experiment.lay_out(["Bees dance."], "bees")) as trial:
            show_for(experiment, trial, 1000)
        assert trial.drift.passed
    (row,) = stored(tmp_path).trials.itertuples()
    assert row.status == "complete"
    n_read = stored(tmp_path).samples["time_ms"].between(row.start_ms, row.end_ms).sum()
    assert n_read == pytest.approx((row.end_ms - row.start_ms) / 1000 * FAKES[name][1], abs=1)
    export_bids(tmp_path, tmp_path / "bids")
    (sidecar,) = tmp_path.glob("bids/**/*eye1_physio.json")
    assert json.loads(sidecar.read_text("utf-8"))["pupil_size"]["Units"] == unit


def test_a_script_that_goes_on_after_the_hosts_abort_is_warned(script):
    def ignore_the_abort(experiment):
        with experiment.trial(experiment.lay_out(["Bees dance."], "bees")) as trial:
            show_for(experiment, trial, 200)
            experiment._loop.tracker.fake.abort_trial()
            show_for(experiment, trial, 3000)
            assert trial.pressed() == ["f5"]

    with script("eyelink") as experiment, pytest.warns(InputWarning, match="Trial 1 was aborted"):
        ignore_the_abort(experiment)


def test_a_lost_eyelink_says_where_its_file_is(run):
    with (
        pytest.warns(InputWarning, match="still on the host PC"),
        pytest.raises(TrackerError, match=r"(?s)EyeLink was lost.*--resume"),
    ):
        run("eyelink", unplug_at_reading=1)


def test_the_eyelinks_file_tells_the_same_as_the_stored_session(run, tmp_path):
    assert run("eyelink").status == "complete"
    (fetched,) = tmp_path.glob("data/**/*.EDF")
    # After its signature, the fake's file is in ASC form.
    (tmp_path / "fetched.asc").write_bytes(fetched.read_bytes().partition(b"\n")[2] + b"\n")
    (in_file,), ours = read_recordings(tmp_path / "fetched.asc"), stored(tmp_path)

    for name in "trial", "item", "status", "response", "prompt":
        assert in_file.trials[name].tolist() == ours.trials[name].tolist()
    np.testing.assert_allclose(in_file.trials["start_ms"] - 5e6, ours.trials["start_ms"], atol=1)
    columns = ["trial", "word", "text", "left", "top", "right", "bottom"]
    assert in_file.words[columns].to_numpy().tolist() == ours.words[columns].to_numpy().tolist()
    assert len(ours.words) == 56
    np.testing.assert_array_equal(in_file.samples["time_ms"], ours.samples["device_time_ms"])
