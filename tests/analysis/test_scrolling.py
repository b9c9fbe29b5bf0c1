"""Fixations, lines and measures on documents that scroll, against gaze whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from relgaze.analysis.fixations import FixationSettings, find_fixations, mark_fixations
from relgaze.analysis.gaze import combine_eyes, in_document
from relgaze.analysis.lines import assign_lines
from relgaze.analysis.measures import sentence_measures, word_measures
from relgaze.analysis.quality import measure_quality
from relgaze.analysis.screens import screen_measures
from relgaze.analysis.visits import visit_features
from relgaze.analysis.words import assign_words
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from tests.invented_gaze import steady_gaze
from tests.invented_scrolled import SCREEN_PX, scrolled_study

SCREEN = Screen(size_px=SCREEN_PX, px_per_degree=(40, 40))


@pytest.fixture(scope="module")
def study():
    return scrolled_study(readers=2, documents=1)


def found_in(samples, **settings):
    return find_fixations(Recording("invented", samples), SCREEN, FixationSettings(**settings))


def test_converting_fills_the_gaps_and_can_be_repeated():
    samples = pd.DataFrame(
        {"time_ms": [0, 1, 2, 0], "trial": list("aaab"), "x": 1.0, "y": 10.0}, index=[7, 7, 3, 1]
    )
    assert in_document(samples) is samples
    # Studies of earlier releases hold the column as text.
    for scroll in ([np.nan, 500, np.nan, np.nan], pd.array([None, "500", None, None], "string")):
        converted = in_document(combine_eyes(samples.assign(scroll_y=scroll)))
        assert converted["y"].tolist() == [10, 510, 510, 10]
        assert_frame_equal(in_document(converted), converted)


def test_text_that_jumps_under_a_resting_eye_gives_the_place_seen_longest():
    samples = steady_gaze()
    samples["scroll_y"] = np.where(samples["time_ms"] < 300, 0, 600)
    (fixation,) = found_in(samples).itertuples()
    assert (fixation.y, fixation.scroll_y) == pytest.approx((300, 600), abs=0.5)
    noise = [
        measure_quality(Recording("invented", each), SCREEN) for each in (samples, steady_gaze())
    ]
    assert_frame_equal(*noise)


@pytest.mark.parametrize("detector", ["adaptive", "ivt", "idt"])
def test_an_eye_that_follows_gliding_text_makes_one_fixation(detector):
    samples = steady_gaze()
    scroll = np.interp(samples["time_ms"], [300, 450], [0, 250])
    samples = samples.assign(y=samples["y"] + 400 - scroll)
    assert len(found_in(samples, detector=detector)) > 1
    (fixation,) = found_in(samples.assign(scroll_y=scroll), detector=detector).itertuples()
    assert fixation.y + fixation.scroll_y == pytest.approx(700, abs=0.5)
    assert fixation.duration_ms == pytest.approx(1000, abs=15)


def test_a_saccade_after_text_that_jumped_parts_two_fixations():
    samples = steady_gaze()
    scroll = np.where(samples["time_ms"] < 500, 0, 250)
    found = found_in(samples.assign(y=samples["y"] - scroll, scroll_y=scroll))
    assert found["scroll_y"].tolist() == [0, 250]


def test_gaze_off_the_screen_does_not_read_the_hidden_text():
    start_ms = np.arange(4) * 300.0
    fixations = pd.DataFrame({"start_ms": start_ms, "end_ms": start_ms + 200, "x": 900.0})
    fixations = fixations.assign(trial="1", y=[-90, -10, 1450, 1600], scroll_y=800.0)
    marked = mark_fixations(fixations, SCREEN, FixationSettings())
    assert marked["reason"].fillna("").tolist() == ["off screen", "", "", "off screen"]
    still = mark_fixations(fixations.drop(columns="scroll_y"), SCREEN, FixationSettings())
    assert still["accepted"].all()


def test_short_fixations_merge_by_their_place_in_the_document():
    fixations = pd.DataFrame({"start_ms": [0.0, 70, 270], "end_ms": [50.0, 220, 320], "x": 900.0})
    fixations = fixations.assign(trial="1", y=[500.0, 400, 400], scroll_y=[0.0, 100, 900])
    marked = mark_fixations(fixations, SCREEN, FixationSettings(merge_below_ms=80))
    assert in_document(marked[marked["accepted"]])["y"].tolist() == [500, 1300]


def test_samples_lead_to_the_lines_that_were_read(study):
    placed = assign_words(found_in(study.samples), study.words)
    placed["middle_ms"] = (placed["start_ms"] + placed["end_ms"]) / 2
    truth = study.truth.astype({"start_ms": float, "trial": object}).sort_values("start_ms")
    paired = pd.merge_asof(
        placed.astype({"trial": object}).sort_values("middle_ms"),
        truth,
        left_on="middle_ms",
        right_on="start_ms",
        by="trial",
    )
    assert len(placed) == pytest.approx(len(truth), abs=3)
    assert (paired["line_x"].fillna(0) == paired["line_y"]).all()


@pytest.mark.parametrize(
    "measure", [word_measures, sentence_measures, screen_measures, visit_features]
)
def test_measures_are_those_of_a_screen_as_tall_as_the_document(study, measure):
    scrolled = study.truth.drop(columns="line")
    tall = scrolled.drop(columns="scroll_y").assign(y=scrolled["y"] + scrolled["scroll_y"])
    tables = [measure(assign_words(each, study.words), study.words) for each in (scrolled, tall)]
    assert_frame_equal(*tables)


def test_an_error_that_grows_down_the_screen_starts_again_after_a_scroll():
    study = scrolled_study(readers=2, documents=4)
    truth = study.truth
    noise = np.random.default_rng(0).normal(0, 7, len(truth))
    fixations = truth.drop(columns="line").assign(y=720 + 0.94 * (truth["y"] - 720) + noise)
    wrong, blind = (
        (assign_lines(each, study.words)["line"].fillna(0) != truth["line"]).sum()
        for each in (fixations, in_document(fixations))
    )
    # At the screen's top the error is over half a line, so some lines are missed either way.
    assert wrong < 0.75 * blind
