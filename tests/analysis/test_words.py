import pandas as pd
import pytest

from relgaze.analysis.lines import LineSettings
from relgaze.analysis.words import assign_words
from tests.analysis.lines.screens import numbers, reading, scanpath, screen

NONE, NEAREST = LineSettings(method="none"), LineSettings(method="nearest")


def words_at(points, words, settings):
    return numbers(assign_words(scanpath(points), words, settings).word)


def test_without_correction_a_box_owns_its_left_and_top_edges_only():
    points = [(100, 80), (160, 100), (130, 120), (220, 100), (130, 160), (99, 100)]
    assert words_at(points, screen([100, 140], 2), NONE) == [1, 2, 3, 0, 0, 0]


def test_with_correction_a_shared_edge_has_the_same_owner():
    assert words_at([(160, 100), (130, 120)], screen([100, 140], 2), NEAREST) == [2, 3]


def test_a_gap_or_a_margin_goes_to_the_nearest_word_on_the_line():
    words = screen([100, 150], [2, 3]).assign(right=lambda words: words.right - 20)
    points = [(145, 100), (155, 100), (20, 100), (250, 120)]
    assert words_at(points, words, NEAREST) == [1, 2, 1, 2]
    assert words_at(points, words, NONE) == [0, 0, 0, 0]


@pytest.mark.parametrize("settings", [NONE, NEAREST])
def test_of_overlapping_boxes_the_nearest_middle_wins(settings):
    words = screen([100], 2).assign(left=[100, 140], right=[180, 220])
    assert words_at([(150, 100), (170, 100)], words, settings) == [1, 2]


def test_the_inputs_word_numbers_are_kept_through_drift():
    line_y = [100, 150, 200, 250]
    words = screen(line_y).assign(word=range(0, 120, 3))
    path = reading(line_y)
    placed = assign_words(path.assign(y=path.y + 30), words.sample(frac=1, random_state=0))
    assert placed.word.dtype == "Int64"
    assert placed.word.tolist() == words.word.tolist()


def test_a_stray_fixation_has_no_word():
    assert words_at([(130, 100), (190, 900), (250, 100)], screen([100, 150]), None) == [1, 0, 3]


def test_without_correction_every_word_is_data_viewers(shared_data):
    fixations, words, report = (
        pd.read_csv(shared_data / "onestop" / f"{name}.csv", na_values=".", encoding="utf-8")
        for name in ("fixations", "words", "fixation_report")
    )
    placed = assign_words(fixations, words, NONE)
    assert numbers(placed.word) == numbers(report.CURRENT_FIX_INTEREST_AREA_ID)
