import numpy as np
import pytest

from relgaze.errors import InputWarning
from relgaze.experiment.screens import Screens
from tests.lab import PAUSE, QUIT, RECALIBRATE, SKIP, Lab, make_study

ACCEPT = ("F5: accept", PAUSE)


@pytest.fixture
def lab(tmp_path, monkeypatch):
    return Lab(make_study(tmp_path), monkeypatch)


def test_the_screens_come_in_order_with_practice_and_no_break_at_the_end(lab):
    make_study(lab.study, trials=4, practice=1)
    lab.run()
    trial = ["prompt", "reading", "response"]
    assert [
        text.split("\n")[0][:12] if kind == "message" else kind for kind, text in lab.shown
    ] == [
        *("Read.", "The eye trac", "First, some ", *trial, "That was the", *trial, *trial),
        *("Time for a s", *trial, *trial, "That was the"),
    ]
    assert lab.count("2 of 4 trials") == 1
    stored = lab.stored()
    assert len(stored.samples) == lab.tracker.delivered
    onsets = stored.messages.query("text == 'onset reading'")["time_ms"]
    assert list(onsets) == list(stored.trials["start_ms"])
    assert (stored.trials["calibration"] == 1).all()
    checks = stored.calibrations.query("kind == 'drift check'")
    assert list(checks["mean_error_deg"]) == list(stored.trials["drift_deg"])


def test_nothing_is_drawn_between_the_drift_check_and_the_response_screen(lab, monkeypatch):
    drawn_after = []
    for name in ("text", "reading"):
        draw = getattr(Screens, name)

        def note(self, what, draw=draw):
            if lab.tracker and lab.tracker.trial:
                drawn_after.append(lab.shown[-1][0])
            return draw(self, what)

        monkeypatch.setattr(Screens, name, note)
    lab.run()
    assert set(drawn_after) == {"response"}
    readings = [page for page in lab.desk.pages if page and len(page.words)]
    assert len(readings) == 2
    assert all(page in lab.desk.prepared for page in readings)


def test_a_typed_response_is_echoed_corrected_and_refused(lab):
    make_study(lab.study, trials=1, labels="CRRRIIIIIIII")
    keys = ["return", "x", "1", "3", "return", "1", "1", "backspace", "2", "return"]
    lab.run(("response", *keys))
    echoes = [lab.texts[page] for page in lab.desk.pages if lab.texts.get(page, "").endswith("_")]
    assert " ".join(text.split()[-1] for text in echoes) == "_ _ _ 1_ 13_ _ 1_ 11_ 1_ 12_"
    assert [at for at, text in enumerate(echoes) if text.startswith("Please")] == [1, 2, 5]
    last_label = lab.stored().words.query("line == 12")["label"].iloc[0]
    assert lab.rows("response", "response_ms", "correct") == [("12", 1000, last_label == "C")]


def test_two_titles_are_picked_while_the_titles_are_in_view(lab):
    make_study(lab.study, trials=1)
    lab.run(("response", "5", "return", "5", "return", "2", "return"), task="titles")
    assert lab.rows("response", "correct") == [("5 2", None)]
    assert lab.stored().words.groupby("line")["label"].agg(set).tolist() == [
        {label} for label in "IRIIRI"
    ]
    assert any("chosen that one already" in text for text in lab.texts.values())
    at = next(at for at, page in enumerate(lab.desk.pages) if page and len(page.words))
    reading, asking = lab.desk.pages[at : at + 2]
    box = (0, 0, 800, int(reading.words["bottom"].max()))
    assert reading.image.crop(box) == asking.image.crop(box)
    assert reading.image != asking.image


def test_no_ordinary_key_disturbs_a_trial(lab):
    keys = [*"pqrsc0123", "escape", "space", "tab", "backspace", "delete", "lctrl"]
    lab.run(("reading", *keys, "return"))
    assert lab.rows("trial", "status") == [("1", "complete"), ("2", "complete")]
    trial = lab.stored().trials.iloc[0]
    assert trial["end_ms"] - trial["start_ms"] == 100 * (len(keys) + 1)


@pytest.mark.parametrize(
    ("screen", "appeared"), [("drift check", False), ("reading", True), ("response", True)]
)
def test_a_paused_trial_is_stored_as_interrupted_and_shown_again(lab, screen, appeared):
    lab.run((screen, PAUSE), ("Paused", "return", "space", PAUSE))
    assert lab.rows("trial", "status", "position", "seen_before") == [
        ("1", "interrupted", 1, False),
        ("1-2", "complete", 1, appeared),
        ("2", "complete", 2, False),
    ]
    assert [call for call, _ in lab.tracker.calls] == ["start", "stop"] * 4 + ["close"]
    assert lab.tracker.calls[3][1]["status"] == "interrupted"


@pytest.mark.parametrize("screen", ["Read.", "target", "prompt", "last trial"])
def test_a_pause_outside_a_trial_costs_nothing(lab, screen):
    make_study(lab.study, trials=1)
    lab.run((screen, PAUSE), ("Paused", PAUSE))
    assert lab.rows("trial", "status") == [("1", "complete")]


def test_each_trial_names_the_calibration_that_it_ran_under(lab):
    lab.run(("reading",), ("reading", RECALIBRATE))
    assert lab.rows("trial", "calibration", "seen_before") == [
        ("1", 1, False),
        ("2", 1, False),
        ("2-2", 2, True),
    ]
    validations = lab.stored().calibrations.query("kind == 'validation'")
    assert list(validations["calibration"]) == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("cues", "first_rows"),
    [
        ([("prompt", SKIP)], [("1", "skipped")]),
        ([("reading", SKIP)], [("1", "skipped")]),
        ([("reading", PAUSE), ("Paused", SKIP)], [("1", "interrupted"), ("1-2", "skipped")]),
        ([("Read.", SKIP)], [("1", "complete")]),
    ],
)
def test_what_is_skipped_is_not_shown_again(lab, cues, first_rows):
    assert lab.run(*cues).status == "complete"
    assert lab.rows("trial", "status") == [*first_rows, ("2", "complete")]


def test_quitting_needs_a_second_press(lab):
    summary = lab.run(
        *(("prompt", QUIT), ("Stop the session?", "return", "y", PAUSE)),
        *(("response",), ("reading", QUIT), ("Stop the session?", QUIT)),
    )
    assert (summary.status, summary.trials) == ("interrupted", {"complete": 1, "interrupted": 1})
    assert summary.resume_command.endswith("--task question --tracker simulated --resume")
    assert lab.desk.is_closed
    assert lab.tracker.calls[-1][0] == "close"


def test_quitting_on_the_end_screen_leaves_a_complete_session(lab):
    make_study(lab.study, trials=1)
    assert lab.run(("last trial", QUIT), ("Stop the", QUIT)).status == "complete"


def test_the_experimenter_sees_the_figures_and_may_redo_or_accept(lab):
    make_study(lab.study, trials=1, calibration={"max_mean_error_deg": 0.001})
    lab.run(("FAILED", "return", RECALIBRATE), ("FAILED", PAUSE), tracker="tobii")
    assert lab.rows("calibration") == [(2,)]
    error_deg = lab.stored().calibrations.query("kind == 'validation'")["mean_error_deg"].iloc[-1]
    assert lab.count(f"error {error_deg:.2f}°")


def test_with_nobody_to_ask_calibration_is_tried_three_times(lab):
    make_study(lab.study, trials=1, calibration={"max_mean_error_deg": 0.001})
    with pytest.warns(InputWarning, match="No calibration passed in 3 tries"):
        lab.run()
    assert lab.rows("status", "calibration") == [("complete", 3)]


def test_a_calibration_that_did_not_take_effect_is_named_by_no_trial(lab):
    def fail_from_now_on():
        lab.tracker.calibrate = lambda stage: False

    cues = ACCEPT, ("prompt", fail_from_now_on, RECALIBRATE), ("did not work", PAUSE)
    lab.run(*cues, tracker="tobii")
    assert lab.rows("calibration") == [(1,), (1,)]
    results = lab.stored().calibrations.query("kind == 'calibration'")["result"]
    assert list(results) == ["passed", "failed"]


@pytest.mark.parametrize(
    ("cues", "rows"),
    [
        ([("not find", PAUSE)], [("1", "complete", 1)]),
        ([("not find", SKIP)], [("1", "skipped", 1)]),
        ([("not find", RECALIBRATE), ACCEPT], [("1", "interrupted", 1), ("1-2", "complete", 2)]),
    ],
)
def test_a_drift_check_that_times_out_leaves_the_choice_to_the_experimenter(lab, cues, rows):
    make_study(lab.study, trials=1)
    lab.is_off_target = lambda count: count == 1
    lab.run(ACCEPT, *cues, tracker="eyelink")
    assert lab.rows("trial", "status", "calibration") == rows
    trials = lab.stored().trials
    assert trials["drift_deg"].iloc[0] > 5
    assert not trials["seen_before"].any()


def test_a_drift_check_can_be_tried_again_without_a_calibration(lab):
    make_study(lab.study, trials=1)
    lab.is_off_target = lambda count: count == 1

    def look_back():
        lab.is_off_target = lambda count: False

    lab.run(ACCEPT, ("not find", look_back, "return"), tracker="eyelink")
    assert lab.rows("trial", "status", "calibration") == [("1", "complete", 1)]
    assert lab.stored().trials["drift_deg"].iloc[0] < 1


def test_with_nobody_to_ask_a_failed_drift_check_recalibrates_twice_at_most(lab):
    make_study(lab.study, trials=1)
    lab.is_off_target = lambda count: True
    lab.run()
    assert lab.rows("status", "calibration") == [
        ("interrupted", 1),
        ("interrupted", 2),
        ("complete", 3),
    ]


def test_dropped_frames_are_logged_and_counted_for_the_reading(lab):
    def stall():
        lab.desk.clock.sleep(300)

    summary = lab.run(("prompt", stall, None, "return"), ("reading", stall, None, "return"))
    assert lab.rows("dropped_frames") == [(3,), (0,)]
    assert summary.dropped_frames == 3
    assert np.sum(lab.stored().messages["text"] == "dropped frames 3") == 2
