"""The experimenter's screens: the head guide, the targets, the map and a failed drift check."""

import math
import re
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from relgaze.errors import InputError
from relgaze.experiment.calibration import CalibrationSettings, calibrate, validate
from relgaze.experiment.calibration.head import advice, head_marks
from relgaze.experiment.calibration.maps import ValidationMap
from relgaze.experiment.calibration.targets import calibration_points
from relgaze.experiment.displays.keypad import keypad_as_digits
from relgaze.experiment.displays.shapes import BAD, EYE_COLOURS
from relgaze.experiment.screens import Screens
from relgaze.experiment.texts import Texts
from relgaze.experiment.trackers.base import Head
from relgaze.experiment.trackers.rehearsal import RehearsingReader
from relgaze.stimuli.style import PageStyle
from tests import lab as labs
from tests.experiment.test_calibration import DEFAULTS, SCALE, SIZE, at_top_left, loop_with, off_by
from tests.lab import PAUSE, Lab, make_study

REPEAT = "f9"
SEATED = ("grey ring", None, "return")


class WatchedRehearsal(labs._Watched, RehearsingReader):
    pass


@pytest.fixture
def lab(tmp_path, monkeypatch):
    lab = Lab(make_study(tmp_path, trials=1), monkeypatch)
    lab.marks = []
    monkeypatch.setattr(labs.Desk, "mark", lambda desk, marks: lab.marks.append(marks))
    return lab


@pytest.fixture
def rehearsal(lab, monkeypatch):
    monkeypatch.setattr(labs, "_Watched", lambda *arguments: WatchedRehearsal(*arguments, 0))
    return lab


def redone(lab):
    return [text for text in lab.stored().messages["text"] if "redone" in text]


def test_a_rehearsal_mends_the_poor_point_and_shows_the_missed_drift_check(rehearsal):
    cues = SEATED, ("FAILED", REPEAT), ("passed", PAUSE), ("not find", None, None, "return")
    rehearsal.run(*cues, rehearse=True)
    assert redone(rehearsal) == ["calibration point redone 752 552"]
    assert rehearsal.rows("status", "calibration") == [("complete", 2)]
    assert rehearsal.count("Now a check") == 2
    failed = rehearsal.stored().calibrations.query("kind == 'drift check'").iloc[0]
    assert rehearsal.count(f"Gaze was {failed['mean_error_deg']:.1f}° away")
    ring, was, *eyes = rehearsal.marks[-1]
    assert (ring.x, ring.y) == (48, 48)
    off_deg = math.dist((48, 48), (was.x, was.y)) / (ring.diameter / 2 / 1.5)
    assert off_deg == pytest.approx(failed["mean_error_deg"], rel=0.01)
    assert [eye.colour for eye in eyes] == list(EYE_COLOURS.values())


def test_points_are_marked_by_key_or_click_and_with_none_only_validation_repeats(rehearsal):
    centre_of_right_map = "click 596 219"
    cues = [("FAILED", "9", REPEAT), ("FAILED", "9", "1", centre_of_right_map, REPEAT)]
    rehearsal.run(SEATED, *cues, ("FAILED", PAUSE), ("not find", PAUSE), rehearse=True)
    assert [text.split("redone ")[1] for text in redone(rehearsal)] == ["400 300", "48 48"]
    validations = rehearsal.stored().calibrations.query("kind == 'validation' and eye == 'left'")
    assert list(validations["calibration"]) == [1, 1, 2]


def test_no_english_is_left_when_every_text_is_translated(rehearsal):
    texts = {
        name: " ".join([f"Я{at}.", *re.findall(r"\{\w+\}", text)])
        for at, (name, text) in enumerate(Texts().model_dump().items())
    }
    make_study(rehearsal.study, trials=1, texts=texts)
    failed, passed = texts["validation_failed"], texts["validation_passed"]
    cues = (failed, REPEAT), (passed, PAUSE), (texts["drift_failed"], PAUSE)
    rehearsal.run((texts["head"], *[None] * 40, "return"), *cues, rehearse=True)
    words = set(re.findall("[A-Za-z]+", " ".join(rehearsal.texts.values())))
    assert words == {"Read", "Where", "is", "q"}  # the study's instructions and its prompt


def test_f9_starts_a_trial_again_without_a_pause(lab):
    lab.run(("prompt", REPEAT), ("reading", REPEAT))
    assert lab.rows("trial", "status", "seen_before") == [
        ("1", "interrupted", False),
        ("1-2", "complete", True),
    ]
    assert (lab.count("prompt"), lab.count("Paused")) == (3, 0)


def test_a_replay_shows_the_recorded_gaze_only_if_asked(lab):
    lab.run()
    lab.run(participant="R1", tracker="replay", recording="P1")
    assert not lab.marks
    lab.run(participant="R2", tracker="replay", recording="P1", show_gaze=True)
    shown = {(marks[0].x, marks[0].y) for marks in lab.marks if marks}
    assert len(shown) > 10
    samples = lab.stored(0).samples
    assert shown <= set(zip(samples["left_x"], samples["left_y"], strict=True))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tracker": "tobii", "rehearse": True}, "is for --tracker mouse or simulated"),
        ({"headless": True, "rehearse": True}, "needs a window"),
        ({"show_gaze": True}, "is for a replay"),
    ],
)
def test_options_that_cannot_apply_are_refused(lab, options, message):
    with pytest.raises(InputError, match=message):
        lab.run(**options)


@pytest.mark.parametrize(
    ("left", "right", "depth", "words"),
    [
        ((0.4, 0.5), (0.6, 0.5), 0.6, "good place"),
        ((0.1, 0.5), (0.3, 0.6), 0.5, "your right"),
        (None, (0.9, 0.5), math.nan, "your left"),
        ((0.4, 0.9), (0.6, 0.9), 0.7, "higher"),
        ((0.4, 0.1), (0.6, 0.1), 0.5, "lower"),
        ((0.4, 0.5), (0.6, 0.5), 0.9, "closer"),
        ((0.4, 0.5), (0.6, 0.5), 0.1, "back"),
        (None, None, math.nan, "does not see"),
    ],
)
def test_the_guide_names_the_largest_fault(left, right, depth, words):
    assert words in advice(Head(left, right, depth, math.nan), Texts())


def test_the_head_is_drawn_as_in_a_mirror():
    ring, head, eye = head_marks(Head((0.2, 0.8), None, 0.2, 500), SIZE)
    assert eye.x < head.x < ring.x
    assert head.y > ring.y
    assert head.diameter > ring.diameter
    assert (head.colour, eye.colour) == (BAD, EYE_COLOURS["left"])


def test_a_target_glides_and_is_small_and_still_before_gaze_counts():
    loop, drawn = loop_with(off_by(0, 0)), []
    loop.display.mark = lambda marks: drawn.append((loop.clock.now(), *marks))
    calibrate(loop, DEFAULTS)
    (left_ms, origin), (onset_ms, goal) = loop.tracker.targets[1:3]
    gliding = [mark for at_ms, mark in drawn if left_ms + DEFAULTS.settle_ms - 1 < at_ms < onset_ms]
    to_go = [math.dist((mark.x, mark.y), goal) for mark in gliding]
    assert (to_go[0], to_go[-1]) == (math.dist(origin, goal), 0)
    assert -to_go[0] / 10 < min(np.diff(to_go)) <= max(np.diff(to_go)) <= 0
    resting = [(at_ms - onset_ms, mark.diameter) for at_ms, mark in drawn]
    times_ms, sizes = zip(*(one for one in resting if 0 <= one[0] < 790), strict=True)
    assert max(times_ms) < 500
    assert sizes[0] > 2 * sizes[-1]
    drawn.clear()
    calibrate(loop, CalibrationSettings(move_ms=0))
    assert not drawn


def test_the_map_has_each_eyes_error_and_spread_where_they_were():
    result = validate(loop_with(off_by(0, 0), at_top_left((3, 0)), 500, noise_deg=0.1), DEFAULTS)
    (poor,) = [target for target in result.eyes[1].targets if target.is_poor(DEFAULTS)]
    assert result.poor_targets() == [poor.point]
    assert np.subtract(poor.gaze_px, poor.point) == pytest.approx((120, 0), abs=1.5)
    assert poor.spread_deg == pytest.approx(0.1 * math.sqrt(2), rel=0.1)
    long_words = Texts(map_legend="Eine sehr lange Erklärung. " * 8)
    points = calibration_points(SIZE, DEFAULTS)
    picture = ValidationMap(Screens(SIZE, PageStyle(), long_words), result, tuple(SCALE), points)
    pixels = np.asarray(picture.draw([]).image)
    halfway = np.add(poor.point, (60, 0))
    for eye, has_line in (("left", False), ("right", True)):
        x, y = map(round, picture.place(halfway, eye))
        assert (pixels[y - 2 : y + 3, x] != 0xD9).any() == has_line


def test_on_windows_the_keypad_gives_digits_and_the_arrows_stay_arrows(monkeypatch):
    def usual(message, virtual_key, flags):
        return virtual_key

    window = SimpleNamespace(_event_handlers={0x100: usual})
    monkeypatch.setattr(sys, "platform", "win32")
    with keypad_as_digits(window):
        press = window._event_handlers[0x100]
        # VK_END, VK_LEFT, VK_CLEAR and VK_PRIOR become VK_NUMPAD1, 4, 5 and 9.
        assert [press(0x100, key, 1) for key in (35, 37, 12, 33)] == [97, 100, 101, 105]
        assert press(0x100, 37, 1 | 1 << 24) == 37
    assert window._event_handlers[0x100] is usual
