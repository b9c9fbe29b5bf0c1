import numpy as np
import pandas as pd
import pytest

from relgaze.analysis.measures.settings import MeasureSettings
from relgaze.analysis.scanpath import sequence_batch
from relgaze.analysis.screens import screen_measures
from relgaze.analysis.visits import visit_features
from relgaze.analysis.words import assign_words
from relgaze.data.features import SCREEN_MEASURES
from tests.scanpaths import screen

# Letters are 10 pixels wide, and lines 50 apart.
WORDS = screen(*["word " * 12] * 6)
LETTERS = MeasureSettings(letter_width_px=10)


def bands(left=100, right=700, n_lines=6):
    line = np.arange(n_lines)
    box = {"left": left, "top": 50 * line, "right": right, "bottom": 50 * line + 50}
    return pd.DataFrame({"trial": "t", "word": line + 1, "text": "", **box})


def gaze(*steps):
    """Fixations from (letters into the line, line from 0, duration)."""
    letters, line, ms = np.array(steps, dtype=float).reshape(-1, 3).T
    end = np.cumsum(ms + 30)
    times = {"start_ms": end - ms, "end_ms": end}
    return pd.DataFrame({"trial": "t", **times, "x": 100 + 10 * letters, "y": 25 + 50 * line})


def reading(lines, ms=200):
    return [(letters, line, ms) for line in lines for letters in range(2, 60, 8)]


def measured(steps, words=WORDS, settings=LETTERS):
    table = screen_measures(assign_words(gaze(*steps), words), words, settings)
    return table.drop(columns="trial").iloc[0].to_dict()


def test_a_short_scanpath_gives_what_can_be_worked_out_by_eye():
    # Read, skim, regress, drop four lines, read, and return to the top.
    steps = [(0, 0, 100), (8, 0, 400), (26, 0, 100), (22, 0, 400), (22, 4, 200), (26, 4, 200)]
    found = measured([*steps, (26, 0, 200)])
    assert found == pytest.approx(
        {
            "ms_per_line": 1600 / 6,
            "typical_fixation_ms": 200,
            "reading_share": 2 / 6,
            "forward_letters": (8 * 18 * 4) ** (1 / 3),
            "regression_share": 1 / 6,
            "vertical_share": 400 / (400 + 340),
            "coverage": 2 / 6,
            "rereading_share": 200 / 1600,
            "peak_ms_per_line": 1200 / 3,
            "end_depth": 0,
            "end_fixation_ms": 200,
            "end_reading_share": 2 / 6,
            "end_vertical_share": 400 / (400 + 340),
        }
    )


def test_the_ending_is_the_last_fifteen_fixations():
    skimming = [(2 + 20 * (step % 2), 5, 100) for step in range(15)]
    found = measured(reading(range(5)) + skimming)
    ending = [found[f"end_{name}"] for name in ("depth", "fixation_ms", "reading_share")]
    assert ending == pytest.approx([1, 100, 0])
    assert found["reading_share"] == pytest.approx(35 / 54)


@pytest.mark.parametrize("boxes", [bands(), bands(0, 2560), bands(300, 400)])
def test_neither_the_kind_of_box_nor_its_width_matters(boxes):
    steps = reading([0, 1, 2, 0, 3])
    assert measured(steps, boxes) == pytest.approx(measured(steps))


def test_looks_at_a_button_or_away_are_left_out_even_inside_a_box():
    steps, wide = reading(range(4)), bands(0, 2560)
    assert measured([(30, 12, 500), *steps, (120, 5, 900)], wide) == measured(steps, wide)


def test_a_longer_text_that_is_read_alike_takes_as_long_for_each_line():
    short, long = (measured(reading(range(n)), bands(n_lines=n)) for n in (5, 20))
    for name in ("ms_per_line", "peak_ms_per_line", "coverage", "forward_letters"):
        assert short[name] == pytest.approx(long[name])


def test_text_that_runs_leftward_is_measured_in_its_own_direction():
    mirrored = WORDS.assign(left=800 - WORDS["right"], right=800 - WORDS["left"])
    steps = reading(range(3))
    leftward = [(60 - letters, line, ms) for letters, line, ms in steps]
    assert measured(leftward, mirrored, None) == pytest.approx(measured(steps, WORDS, None))


def test_one_fixation_has_no_saccades_and_no_fixation_has_no_row():
    found = measured([(3, 0, 250)], bands(n_lines=1), None)
    assert found["ms_per_line"] == 250
    assert np.isnan([found["reading_share"], found["vertical_share"], found["end_depth"]]).all()
    for steps in [], [(3, 30, 250)]:
        table = screen_measures(assign_words(gaze(*steps), WORDS), WORDS)
        assert (len(table), list(table)) == (0, ["trial", *SCREEN_MEASURES])


def test_only_a_batch_of_whole_trials_carries_the_measures():
    fixations = assign_words(gaze(*reading(range(6))), WORDS)
    visits = visit_features(fixations, WORDS).merge(screen_measures(fixations, WORDS))
    whole, by_sentence = sequence_batch(visits, unit="trial"), sequence_batch(visits)
    assert (whole.whole_trials, by_sentence.whole_trials) == (True, False)
    assert set(whole.take([0]).columns(["ms_per_line"]).ravel()) == {1600}
    assert "ms_per_line" not in by_sentence.feature_names
