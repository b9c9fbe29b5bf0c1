"""Whether a correction still fits a trial whose fixations or word boxes have changed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from relgaze.analysis.corrections import ReviewedTrial
from relgaze.data.corrections import Correction
from tests.invented_readings import screen_words

WORDS = screen_words("1", 0)
SPANS = [(0, 200), (220, 420), (440, 640)]


def trial(spans=SPANS, words=WORDS):
    detected = pd.DataFrame(spans, columns=["start_ms", "end_ms"]).assign(trial="1", accepted=True)
    return ReviewedTrial.of("1", detected, words)


SIGNED = {"id": 1, "trial": "1", "who": "Ada", "when": "", "why": "", "trial_ms": (0, 640)}
MOVE = Correction("move", fixations=(SPANS[1],), line=trial().lines[1], **SIGNED)


def problem_of(correction, reviewed):
    return reviewed.checked([correction])[0].stale


@pytest.mark.parametrize(
    ("spans", "moved", "problem"),
    [
        ([(216, 428), (440, 640)], [0], None),
        ([(220, 390), (400, 420), (440, 640)], [0, 1], None),
        ([(0, 200), (220, 450)], [1], None),
        ([(0, 200), (300, 300)], [1], None),
        ([(220, 420), (230, 410)], [0], None),
        ([(0, 200), (440, 640)], [], "no fixation is left in the time that it covers"),
        ([(0, 640)], [], "the time that it covers is now the lesser part of a fixation"),
    ],
)
def test_a_move_takes_the_fixations_that_lie_mostly_in_its_time(spans, moved, problem):
    assert np.flatnonzero(trial(spans).deciders([MOVE]) == 0).tolist() == moved
    assert problem_of(MOVE, trial(spans)) == problem


def test_the_last_correction_of_a_moment_decides_whatever_is_detected():
    mended = replace(MOVE, fixations=tuple(SPANS), runs=((0, 640),), line=trial().lines[2])
    for spans in SPANS[1:], [(0, 200), (202, 218), *SPANS[1:]], [(0, 640)]:
        assert set(trial(spans).deciders([MOVE, mended])) == {1}
        assert [each.stale for each in trial(spans).checked([MOVE, mended])] == [None, None]
    assert trial().deciders([mended, MOVE]).tolist() == [0, 1, 0]


def test_runs_break_at_a_fixation_that_was_left_out():
    assert trial().runs(np.array([True, True, False])) == ((0, 420),)
    assert trial().runs(np.array([True, False, True])) == (SPANS[0], SPANS[2])


def test_one_stored_without_runs_does_not_take_a_fixation_between_its_own():
    assert trial().deciders([replace(MOVE, fixations=(SPANS[0], SPANS[2]))]).tolist() == [0, -1, 0]


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (WORDS[WORDS["line"] != 2], "line 2 is gone"),
        (WORDS[WORDS["line"] != 2].drop(columns="line"), "line 2 is gone"),
        (WORDS.assign(top=WORDS["top"] + 100, bottom=WORDS["bottom"] + 100), "line 2 has moved"),
        (WORDS.assign(text=WORDS["text"].to_numpy().reshape(3, 4)[[1, 0, 2]].ravel()), "has moved"),
        (pd.DataFrame(), "no word boxes"),
    ],
)
def test_a_line_that_is_no_longer_there_does_not_fit(words, problem):
    assert problem in problem_of(MOVE, trial(words=words))


@pytest.mark.parametrize(
    ("words", "number"),
    [
        (WORDS[WORDS["line"] != 1].drop(columns="line"), 1),
        (WORDS.assign(text=WORDS["text"].str.upper()), 2),
        (WORDS.assign(top=WORDS["top"] + 20).drop(columns="text"), 2),
    ],
)
def test_a_line_is_found_renumbered_respelt_or_boxed_anew(words, number):
    changed = trial(words=words)
    assert changed.lines[changed.line_index(MOVE.line)].number == number


def test_an_exclusion_does_not_pass_to_other_gaze_under_the_same_name():
    exclusion = Correction("exclude", **SIGNED)
    assert "another part" in problem_of(exclusion, trial([(5000, 5200)]))
    assert problem_of(exclusion, trial([])) is None
