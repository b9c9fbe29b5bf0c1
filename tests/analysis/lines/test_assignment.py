import numpy as np
import pandas as pd
import pytest

from relgaze.analysis.lines import LineSettings, assign_lines
from tests.analysis.lines.screens import numbers, reading, scanpath, screen

LINE_Y = list(range(100, 500, 50))
WORDS = screen(LINE_Y)
METHODS = [LineSettings(method=method) for method in ("hmm", "nearest", "none")]


@pytest.mark.parametrize("settings", METHODS, ids=lambda settings: settings.method)
class TestEveryMethod:
    def test_rows_and_columns_are_kept_as_they_were(self, settings):
        both = pd.concat([reading(LINE_Y), reading(LINE_Y, [3, 1]).assign(trial="b")])
        fixations = both.sample(frac=1, random_state=0)
        words = pd.concat([WORDS.assign(trial="b"), WORDS])
        placed = assign_lines(fixations, words, settings)
        assert list(placed) == [*both, "line", "corrected_y", "line_confidence"]
        pd.testing.assert_frame_equal(placed[list(both)], fixations)
        assert placed.line.dtype == "Int64"
        assert numbers(placed.line) == numbers(placed.true_line)

    def test_no_position_no_trial_or_no_words_means_no_line(self, settings):
        fixations = scanpath([(130, 100), (np.nan, 100), (190, np.inf), *[(190, 100)] * 3])
        fixations["trial"] = ["a", "a", "a", None, "no words", "a"]
        placed = assign_lines(fixations, WORDS, settings)
        assert numbers(placed.line) == [1, 0, 0, 0, 0, 1]
        assert placed.line_confidence[1:5].isna().all()

    def test_empty_tables(self, settings):
        assert assign_lines(pd.DataFrame(), WORDS, settings).line.dtype == "Int64"
        assert assign_lines(reading(LINE_Y), pd.DataFrame(), settings).line.isna().all()
        assert assign_lines(scanpath([(np.nan, 1)]), WORDS, settings).line.isna().all()
        no_boxes = WORDS.assign(left=np.nan)
        assert assign_lines(reading(LINE_Y), no_boxes, settings).line.isna().all()

    def test_the_words_own_line_numbers_are_used(self, settings):
        words = screen([100, 150]).assign(line=[9] * 10 + [4] * 10)
        placed = assign_lines(reading([100, 150]), words, settings)
        assert numbers(placed.line) == [9] * 10 + [4] * 10

    def test_columns_side_by_side_are_told_apart(self, settings):
        left = screen([100, 150], 5).assign(line=[1] * 5 + [2] * 5)
        right = left.assign(left=left.left + 500, right=left.right + 500, line=left.line + 2)
        words = pd.concat([left, right.assign(word=left.word + 10)])
        fixations = scanpath([(130, 100), (190, 150), (630, 100), (690, 150)])
        assert numbers(assign_lines(fixations, words, settings).line) == [1, 2, 3, 4]


def test_corrected_y_is_the_middle_of_the_line_unless_nothing_is_corrected():
    fixations = scanpath([(130, 108), (190, 109)])
    heights = [assign_lines(fixations, WORDS, one).corrected_y.tolist() for one in METHODS]
    assert heights == [[100, 100], [100, 100], [108, 109]]


def test_nearest_discards_nothing_and_gives_a_tie_to_the_lower_line():
    placed = assign_lines(scanpath([(0, -900), (130, 125), (130, 2000)]), WORDS, METHODS[1])
    assert numbers(placed.line) == [1, 2, 8]


def test_each_eye_has_its_own_drift():
    path = reading(LINE_Y)
    eyes = [path.assign(eye="left", y=path.y - 30), path.assign(eye="right", y=path.y + 30)]
    placed = assign_lines(pd.concat(eyes).sort_values("start_ms"), WORDS)
    assert numbers(placed.line) == numbers(placed.true_line)
