"""Whether a correction still fits a trial whose fixations or word boxes have changed."""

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


@pytest.mark.parametrize(
    ("spans", "problem"),
    [
        ([(0, 200), (440, 640)], "is gone"),
        ([(220, 390), (400, 420)], "was split"),
        ([(220, 450)], "was merged or lengthened"),
        ([(220, 390)], "was shortened"),
    ],
)
def test_a_fixation_that_is_no_longer_the_same_does_not_fit(spans, problem):
    assert trial(spans).checked(MOVE).stale == f"the fixation at 220 ms {problem}"


def test_a_fixation_is_found_in_another_row_with_edges_a_little_off():
    assert trial([(216, 428), (440, 640)]).positions(MOVE.fixations).tolist() == [0]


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
    assert problem in trial(words=words).checked(MOVE).stale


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
    assert "another part" in trial([(5000, 5200)]).checked(exclusion).stale
    assert trial([]).checked(exclusion).stale is None
