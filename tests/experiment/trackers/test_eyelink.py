import os
import re
import sys
import threading
import time
from contextlib import suppress
from types import ModuleType
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pydantic import ValidationError

from relgaze.data.readers import read_recordings
from relgaze.experiment.trackers import eyelink_graphics
from relgaze.experiment.trackers.base import TrackerError, View
from relgaze.experiment.trackers.eyelink_graphics import make_graphics
from relgaze.experiment.trackers.settings import EyeLinkSettings
from relgaze.stimuli.trial import Page
from tests.experiment.trackers.fakes import eyelink_on_fake
from tests.experiment.trackers.fakes import pylink as sdk
from tests.experiment.trackers.on_fakes import display_of, made, notes, record, spoil_next, stage_of


@pytest.fixture
def unopened(monkeypatch):
    trackers = []

    def make(**settings):
        trackers.append(made(eyelink_on_fake, monkeypatch, **settings))
        return trackers[-1]

    yield make
    for tracker in trackers:
        with suppress(TrackerError):
            tracker.close()


@pytest.fixture
def opened(unopened, tmp_path):
    def make(**settings):
        tracker = unopened(**settings)
        tracker.open(display_of(tracker), tmp_path)
        return tracker

    return make


def page_of(texts):
    rows = [(n, text, 20 * n, 100, 20 * n + 20, 140) for n, text in enumerate(texts, 1)]
    words = pd.DataFrame(rows, columns=["word", "text", "left", "top", "right", "bottom"])
    return Page(Image.new("L", (2, 2)), words)


def sent(tracker):
    return [text for _, text in tracker.fake.senders]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def read_back(tracker, path):
    (lines,) = tracker.fake.files.values()
    path.write_text("\n".join(lines) + "\n", encoding="ascii")
    return read_recordings(path)[0]


def test_without_an_address_the_sdk_is_not_even_loaded(unopened, monkeypatch, tmp_path):
    tracker = unopened(address=None)
    monkeypatch.setitem(sys.modules, "pylink", None)
    with pytest.raises(TrackerError, match=r"tracker\.eyelink\.address"):
        tracker.open(display_of(tracker), tmp_path)


@pytest.mark.parametrize("address", ["", " ", "dummy", "192.0.2", 192.0])
def test_an_address_must_be_one(address):
    with pytest.raises(ValidationError):
        EyeLinkSettings(address=address)


def test_the_unrelated_pylink_is_named_as_such(unopened, monkeypatch, tmp_path):
    tracker = unopened()
    monkeypatch.setitem(sys.modules, "pylink", ModuleType("pylink"))
    with pytest.raises(TrackerError, match=r"not SR Research's.*pip uninstall pylink"):
        tracker.open(display_of(tracker), tmp_path)


@pytest.mark.parametrize(("version", "has_target"), [("CL 5.15", True), ("CL 3.10", False)])
def test_the_host_is_set_up_for_its_version(unopened, tmp_path, version, has_target):
    tracker = unopened()
    tracker.fake.version = f"EYELINK {version}"
    assert tracker.open(display_of(tracker), tmp_path)["rate_hz"] == "1000"
    assert tracker.fake.settings["screen_pixel_coords"] == "0 0 1279 719"
    assert ("HTARGET" in tracker.fake.settings["link_sample_data"]) == has_target


@pytest.mark.parametrize(
    ("fault", "command", "message"),
    [
        ("refused", "binocular_enabled", "refused `binocular_enabled = YES`.*Unknown Command"),
        ("ignored", "sample_rate", "stays at 1000 Hz"),
        ("refused", "open_data_file", "disk is not full"),
    ],
)
def test_a_failed_set_up_says_why_and_disconnects(unopened, tmp_path, fault, command, message):
    tracker = unopened(rate_hz=2000, eyes="both")
    getattr(tracker.fake, fault).add(command)
    with pytest.raises(TrackerError, match=message) as raised:
        tracker.open(display_of(tracker), tmp_path)
    assert "cable" not in str(raised.value)
    assert tracker.fake.is_closed


def test_a_missing_windows_runtime_is_named(unopened, monkeypatch, tmp_path):
    tracker = unopened()
    error = ImportError("DLL load failed while importing pylink_c: Die Konfiguration ist ungültig.")
    monkeypatch.setattr("importlib.import_module", Mock(side_effect=error))
    with pytest.raises(TrackerError, match=r"Visual C\+\+ 2008") as raised:
        tracker.open(display_of(tracker), tmp_path)
    assert "uninstall" not in str(raised.value)


@pytest.mark.parametrize(
    ("steps", "outcome"),
    [
        ([0], "passed"),
        ([1], "passed"),
        ([-1, 0, "validate"], "passed"),
        ([0, "escape"], "passed"),
        ([-1], "failed"),
        ([27], "failed"),
        ([-1, "validate"], "failed"),
        ([], "skipped"),
        (["escape"], "skipped"),
        (["validate"], "skipped"),
    ],
    ids=str,
)
@pytest.mark.parametrize("earlier", ["", "calibration_result: 0"], ids=["first", "later"])
def test_only_a_new_calibration_that_the_host_took_counts(opened, steps, outcome, earlier):
    tracker = opened()
    tracker.fake.at_setup, tracker.fake.calibration_message = steps, earlier
    assert tracker.calibrate(stage_of(tracker)) == (outcome == "passed")
    assert [text.split()[2] for text in notes(tracker, "host calibration")] == [outcome]
    tracker.start("1")


def test_a_link_that_breaks_on_the_set_up_screen_is_not_taken_for_escape(opened):
    tracker = opened()
    tracker.fake.at_setup = [0, "unplug"]
    with pytest.raises(TrackerError, match=r"Cannot calibrate.*cable"):
        tracker.calibrate(stage_of(tracker))


@pytest.mark.parametrize(
    ("mount", "n_points", "layout"),
    [("BTABLER", 9, "HV9"), ("RTABLER", 9, "HV13"), ("RBTABLER", 9, "HV13"), ("RTABLER", 5, "HV5")],
)
def test_the_host_places_its_own_targets_over_our_area(opened, mount, n_points, layout):
    tracker = opened()
    tracker.fake.settings["elcl_select_configuration"] = mount
    tracker.fake.refused.add("validation_area_proportion")
    stage = stage_of(tracker)
    stage.points = (stage.points * 2)[:n_points]
    assert tracker.calibrate(stage)
    assert tracker.fake.n_setups == 1
    assert tracker.fake.targets["calibration_type"] == layout
    assert tracker.fake.targets["generate_default_targets"] == "YES"
    assert tracker.fake.targets["calibration_area_proportion"] == "0.80 0.80"


def test_the_head_is_told_in_remote_mode_alone(opened):
    tracker = opened()
    tracker.start(None)
    assert tracker.head() is None
    tracker.stop({})
    tracker.fake.settings["elcl_select_configuration"] = "RTABLER"
    tracker.calibrate(stage_of(tracker))
    tracker.start("1")
    assert tracker.head() == ((0.6, 0.3), (0.6, 0.3), 0.6, 600)
    tracker.fake.sticker = (sdk.MISSING_DATA,) * 3
    record(tracker, 20)
    assert tracker.head()[:2] == (None, None)


@pytest.mark.parametrize(
    ("item", "key"), [("repeat", "f9"), ("skip", "f7"), ("end", "f8"), ("setup", "f6")]
)
def test_the_hosts_abort_is_a_pause_and_its_menu_presses_our_keys(opened, item, key):
    def pressed():
        record(tracker, 3000, frame_ms=200)  # longer than a lost tracker's silence
        return [each.name for each in tracker.keys()]  # noqa: SIM118

    tracker = opened()
    tracker.start("1")
    tracker.fake.abort_trial()
    assert (pressed(), pressed()) == (["f5"], [])
    tracker.show(View("target"), tracker.clock.now())
    assert pressed() == ["f5"]
    tracker.stop({"status": "interrupted"})
    assert (sent(tracker)[-1], pressed()) == ("TRIAL_RESULT -1", [])
    tracker.fake.choose(item)
    assert (pressed(), pressed()) == ([key], [])
    tracker.start("1-2")
    assert len(record(tracker, 100)) >= 100
    assert not notes(tracker, ("tracker lost", "lost"))


def test_a_choice_made_too_late_does_not_answer_the_next_abort(opened):
    tracker = opened()
    tracker.start("1")
    tracker.fake.abort_trial()
    tracker.stop({})
    tracker.fake.choose("end")
    tracker.start("1-2")
    tracker.fake.abort_trial()
    tracker.poll()
    assert [key.name for key in tracker.keys()] == ["f5"]  # noqa: SIM118


def test_a_text_of_several_screens_sends_each_turn_and_no_boxes(opened):
    tracker = opened()
    tracker.start("1")
    page = Mock(n_screens=2, words=page_of(["word"]).words)
    for screen in 0, 1:
        tracker.show(View("reading", page, screen=screen), tracker.clock.now())
    tracker.stop({})
    assert sent(tracker)[2:] == [
        "0 SYNCTIME",
        "0 SCREEN 1 OF 2",
        "0 SCREEN 2 OF 2",
        "TRIAL_RESULT 0",
    ]


def test_calibration_needs_a_window(opened, monkeypatch):
    tracker = opened()
    monkeypatch.setattr(eyelink_graphics, "make_graphics", make_graphics)
    with pytest.raises(TrackerError, match="without --headless"):
        tracker.calibrate(stage_of(tracker))


@pytest.mark.parametrize("is_added_by_pylink", [False, True])
def test_samples_at_2000_hz_are_half_a_millisecond_apart(opened, is_added_by_pylink):
    tracker = opened(rate_hz=2000)
    tracker.fake.spoil = lambda s: [s | {"time": s["time"] + s["is_half"] * is_added_by_pylink / 2}]
    tracker.start("1")
    samples = record(tracker, 100)
    assert set(np.diff(samples["device_time_ms"])) == set(np.diff(samples["time_ms"])) == {0.5}


@pytest.mark.parametrize("code", [sdk.MISSING_DATA, 1e8])
def test_a_blink_and_an_untracked_eye_are_missing(opened, code):
    tracker = opened(eyes="left")
    tracker.start("1")
    record(tracker, 20)
    spoil_next(tracker.fake, lambda sample: [sample | {"LEFT": (code, code, 0.0)}])
    blink, after = record(tracker, 20)[:2].tolist()
    assert np.isnan([*blink[2:], *after[5:]]).all()
    assert after[2:5] == (639, 360, 4000)


def test_the_queue_is_emptied_while_the_runner_does_not_poll(opened):
    tracker = opened()
    tracker.start("1")
    tracker.fake.capacity = 150
    for _ in range(6):
        tracker.clock.sleep(100)
        wait_until(lambda: tracker.fake.taken_ms[-1] > tracker.clock.now() - 5)
        wait_until(lambda: not tracker.fake.queue)
    assert len(tracker.poll()) == len(tracker.fake.taken_ms) > 600


def test_an_overflow_is_noted_with_its_size_and_the_trial_goes_on(opened):
    tracker = opened()
    tracker.start("1")
    tracker.fake.capacity = 150
    samples = np.concatenate([record(tracker, 400, frame_ms=400), record(tracker, 100)])
    assert len(tracker.fake.taken_ms) - len(samples) == 250
    assert notes(tracker, "lost") == ["lost data: the link's queue overflowed", "lost samples 250"]


def test_a_recording_that_is_stopped_on_the_host_is_lost_but_its_file_is_fetched(opened, tmp_path):
    tracker = opened()
    tracker.start("1")
    tracker.fake.end()
    with pytest.raises(TrackerError, match="stopped on the host"):
        record(tracker, 100)
    tracker.close()
    assert sent(tracker)[-1] == "TRIAL_RESULT -1"
    assert len(list(tmp_path.glob("*.EDF"))) == 1


def test_a_recording_that_does_not_start_is_an_error(opened):
    tracker = opened()
    tracker.fake.start_code = -1
    with pytest.raises(TrackerError, match="did not start recording"):
        tracker.start("1")


def test_the_file_gives_our_reader_the_same_trials_words_and_gaze(opened, tmp_path):
    tracker = opened(rate_hz=2000)
    pages = {"practice-1": ["It", "costs", "5%,", "or", "£2."], "7-2": ["12", "it's", "2*3"]}
    spans, polled = [], []
    tracker.start(None)
    tracker.stop({})
    for name, texts in pages.items():
        tracker.start(name)
        span = []
        for view in View("target"), View("reading", page_of(texts)), View("response"):
            span.append(tracker.clock.now())
            tracker.clock.sleep(7)  # the message is written this long after the flip
            assert tracker.show(view, span[-1]) == span[-1]
            record(tracker, 300 if view.page else 40, into=polled)
        tracker.stop({"item": f"q{len(texts)}", "typed choice": "1 3", "condition": ""})
        spans.append(span[1:])
    tracker.close()

    recording = read_back(tracker, tmp_path / "session.asc")
    trials = recording.trials
    assert trials["trial"].tolist() == list(pages)
    np.testing.assert_allclose(trials[["start_ms", "end_ms"]] - 5e6, spans, atol=1)
    assert trials[["item", "typed_choice"]].to_numpy().tolist() == [["q5", "1 3"], ["q3", "1 3"]]
    assert trials["condition"].isna().all()
    assert recording.screen.size_px == (1280, 720)
    samples = np.concatenate(polled)
    for (name, texts), (start_ms, end_ms) in zip(pages.items(), spans, strict=True):
        words = recording.words[recording.words["trial"] == name].drop(columns="trial")
        expected = page_of([text.replace("£", r"\xa3") for text in texts]).words
        assert words[expected.columns].to_numpy().tolist() == expected.to_numpy().tolist()
        ours = samples[(start_ms <= samples["time_ms"]) & (samples["time_ms"] < end_ms)]
        in_file = recording.samples[recording.samples["trial"] == name]
        np.testing.assert_array_equal(in_file["time_ms"], ours["device_time_ms"])


def test_showing_a_page_sends_its_onset_and_leaves_its_boxes_to_another_thread(opened):
    tracker = opened()
    tracker.start("1")
    tracker.show(View("reading", page_of(["word"] * 20)), tracker.clock.now())
    wait_until(lambda: len(sent(tracker)) == 23)
    ours = [text for thread, text in tracker.fake.senders if thread is threading.current_thread()]
    assert ours == ["DISPLAY_COORDS 0 0 1279 719", "TRIALID 1", "0 SYNCTIME"]


def test_any_text_makes_a_legal_message(opened):
    tracker = opened()
    tracker.start("1")
    tracker.stop({"prompt": "two\nlines\0" + "語" * 200})
    assert sent(tracker)[-2].startswith(r"!V TRIAL_VAR prompt two lines \u8a9e")
    assert len(sent(tracker)[-2]) == 130


def test_a_message_never_ends_a_session(opened):
    tracker = opened()
    tracker.fake.fails_messages = True
    tracker.fake.refused.add("record_status_message")
    tracker.start("1")
    tracker.show(View("reading", page_of(["word"])), tracker.clock.now())
    tracker.stop({"item": "q1"})
    assert len(tracker.poll())
    assert len(notes(tracker, "message not sent")) == 5


def test_each_sitting_has_a_file_of_its_own(opened, tmp_path):
    expected = {}
    for _ in range(2):
        tracker = opened()
        tracker.close()
        (name,) = tracker.fake.files
        assert re.fullmatch(r"[A-Z0-9]{8}\.EDF", name)
        assert notes(tracker, "edf") == [f"edf file {name}", f"edf file fetched {name}"]
        expected[name] = tracker.fake.contents(name)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == expected
    assert len(expected) == 2


def test_a_transfer_is_tried_again_and_overwrites_nothing(opened, tmp_path):
    tracker = opened()
    (name,) = tracker.fake.files
    (tmp_path / name).write_bytes(b"earlier")
    tracker.fake.transfers = ["error", "short"]
    tracker.close()
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        name: b"earlier",
        name.replace(".", "-2."): tracker.fake.contents(name),
    }


@pytest.mark.parametrize("fault", ["error", "nothing", "short", "garbled", "unplugged"])
def test_a_failed_transfer_says_how_to_get_the_file(opened, tmp_path, fault):
    tracker = opened()
    (name,) = tracker.fake.files
    tracker.start("1")
    tracker.fake.transfers = [fault] * 3
    if fault == "unplugged":
        tracker.fake.unplug()
    with pytest.raises(
        TrackerError, match=f"still on the host.*{name}.*{re.escape(str(tmp_path))}"
    ):
        tracker.close()
    tracker.close()
    assert tracker.fake.is_closed
    assert not list(tmp_path.iterdir())
    assert "eyelink-link" not in [thread.name for thread in threading.enumerate()]


def test_what_pylink_prints_stays_off_standard_output(opened, monkeypatch, capfd):
    receive = sdk.EyeLink.receiveDataFile

    def receive_noisily(*arguments):
        print("from Python")
        os.write(1, b"from C")
        return receive(*arguments)

    monkeypatch.setattr(sdk.EyeLink, "receiveDataFile", receive_noisily)
    opened().close()
    out, err = capfd.readouterr()
    assert not out
    assert "from Python" in err
    assert "from C" in err
