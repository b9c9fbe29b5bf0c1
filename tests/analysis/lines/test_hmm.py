import numpy as np
import pandas as pd
import pytest

from benchmarks.line_accuracy import LIST_FAULTS, list_accuracy, read_carr, trial_accuracy
from benchmarks.simulated_lists import Fault, simulate_lists
from relgaze.analysis.lines import LineSettings, assign_lines
from tests.analysis.lines.screens import numbers, reading, scanpath, screen

LINE_Y = list(range(100, 500, 50))
WORDS = screen(LINE_Y)
LIST_LENGTHS = [10, 4, 7, 12, 3, 8, 5, 6]
NEAREST = LineSettings(method="nearest")


def sloping():
    path = reading(LINE_Y)
    return path.assign(y=path.y + (path.x - 100) / 12)


def assert_all_right(fixations, words):
    assert numbers(assign_lines(fixations, words).line) == numbers(fixations.true_line)


@pytest.mark.parametrize(
    "drift",
    [
        pytest.param(lambda path: 35, id="offset"),
        pytest.param(lambda path: -50, id="a whole line up"),
        pytest.param(lambda path: (path.x - 100) / 12, id="slope"),
        pytest.param(lambda path: (path.y - 100) / 7, id="stretch"),
        pytest.param(lambda path: 40 * ((path.x - 400) / 270) ** 2, id="curve"),
        pytest.param(lambda path: 32 * (path.index > 44), id="the head slips"),
    ],
)
def test_drift_in_a_passage_is_corrected(drift):
    path = reading(LINE_Y)
    path["y"] += drift(path)
    assert (assign_lines(path, WORDS, NEAREST).line != path.true_line).mean() > 0.2
    assert_all_right(path, WORDS)


@pytest.mark.parametrize("lines", [[1, 2, 3], [2, 3, 4], [5, 6, 7], [1, 2, 3, 2, 3, 4, 7, 8, 1]])
def test_a_passage_need_not_be_read_once_from_top_to_bottom(lines):
    assert_all_right(reading(LINE_Y, lines), WORDS)


def test_uneven_spacing():
    line_y = [100, 140, 180, 330, 370, 520, 580]
    path = reading(line_y)
    assert_all_right(path.assign(y=path.y + 25), screen(line_y))


@pytest.mark.parametrize("text", ["", None, "line"])
def test_one_box_a_line(text):
    assert_all_right(sloping(), screen(LINE_Y, 1).assign(right=700, text=text))


def test_right_to_left_text_is_the_mirror_image():
    path = sloping()
    mirrored = WORDS.assign(left=800 - WORDS.right, right=800 - WORDS.left)
    placed = assign_lines(path.assign(x=800 - path.x), mirrored).drop(columns="x")
    pd.testing.assert_frame_equal(placed, assign_lines(path, WORDS).drop(columns="x"))


def test_the_size_of_a_pixel_does_not_matter():
    path, edges = sloping(), ["left", "top", "right", "bottom"]
    small = WORDS.assign(**(WORDS[edges] / 1024))
    placed = assign_lines(path.assign(x=path.x / 1024, y=path.y / 1024), small)
    np.testing.assert_allclose(placed.line_confidence, assign_lines(path, WORDS).line_confidence)


def test_a_single_line_keeps_what_is_near_it():
    path = scanpath([(130, 100), (190, 118), (250, 84), (300, 600), (310, 100), (370, 125)])
    assert numbers(assign_lines(path, screen([100])).line) == [1, 1, 1, 0, 1, 1]


@pytest.mark.parametrize("n_words", [10, LIST_LENGTHS], ids=["passage", "list"])
@pytest.mark.parametrize("away", [(400, 900), (1500, 200), (-32768, 1e8)])
def test_looks_off_the_text_are_discarded(n_words, away):
    path = reading(LINE_Y, n_words=n_words)
    path.loc[[0, 25, 26, 27], ["x", "y", "true_line"]] = *away, 0
    placed = assign_lines(path, screen(LINE_Y, n_words))
    assert numbers(placed.line) == numbers(path.true_line)
    assert placed.corrected_y.isna().equals(placed.line.isna())
    assert placed.line_confidence[25] > 0.99


@pytest.mark.parametrize(("n_words", "line"), [(10, 0), (LIST_LENGTHS, 7)], ids=["passage", "list"])
def test_a_glance_at_another_line_counts_only_in_a_list(n_words, line):
    path = reading(LINE_Y, n_words=n_words)
    path.loc[5, ["x", "y", "true_line"]] = 250, LINE_Y[6], line
    assert_all_right(path, screen(LINE_Y, n_words))


def test_a_lone_fixation_between_lines_is_uncertain():
    between, on = (assign_lines(scanpath([(300, y)]), WORDS).line_confidence[0] for y in (275, 250))
    assert between < 0.5
    assert on > 0.9


def test_a_long_trial_does_not_underflow():
    assert_all_right(reading(LINE_Y, list(range(1, 9)) * 40), WORDS)


@pytest.mark.parametrize("noise", [0.05, 0.12, 0.25])
def test_simulated_lists_without_drift_are_no_worse_than_the_nearest_line(noise):
    fixations, words = simulate_lists(80, Fault(noise=noise))
    ours = list_accuracy(fixations, assign_lines(fixations, words).line)
    nearest = list_accuracy(fixations, assign_lines(fixations, words, NEAREST).line)
    assert ours.mean() >= nearest.mean()


def test_simulated_lists_with_drift_are_corrected():
    fixations, words = simulate_lists(100, Fault(offset=0.3, slope=0.3, stretch=0.3, creep=0.3))
    placed = assign_lines(fixations, words)
    assert list_accuracy(fixations, assign_lines(fixations, words, NEAREST).line).mean() < 87
    assert list_accuracy(fixations, placed.line).mean() > 95


def test_confidence_matches_accuracy_over_all_kinds_of_simulated_drift():
    lists = [simulate_lists(25, fault, seed=n) for n, fault in enumerate(LIST_FAULTS.values())]
    placed = pd.concat([assign_lines(*tables) for tables in lists])
    right = placed.line.fillna(0) == placed.true_line
    assert placed.line_confidence.mean() == pytest.approx(right.mean(), abs=0.02)


def test_agrees_with_the_people_who_corrected_real_passages(shared_data):
    fixations, words = read_carr(shared_data / "carr")
    accuracy = trial_accuracy(fixations, assign_lines(fixations, words).line)
    assert len(accuracy) == 24
    assert accuracy.mean() >= 97.5
    assert accuracy.min() >= 85
