"""Searching only near a fixation gives the answer of searching the whole document."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from relgaze.analysis.lines import LineSettings, drift, nearest
from relgaze.analysis.lines.layout import layouts_by_trial
from relgaze.analysis.words import assign_words
from tests.analysis.lines.screens import numbers, reading, screen


@pytest.mark.parametrize(("offset", "slope"), [(0, 0), (45, 0), (-80, 0.1), (20, -0.2)])
def test_a_band_of_lines_gives_the_answer_of_all_lines(monkeypatch, offset, slope):
    line_y = 100 + 50 * np.arange(40)
    words, path = screen(line_y), reading(line_y, [1, 2, 3, 38, 39, 40, 20, 21, 4])
    path["y"] += offset + slope * (path.x - 400)
    path.loc[[7, 33, 34], "y"] = [-900, 1500, 5000]
    banded = assign_words(path, words)
    monkeypatch.setattr(drift, "_band", lambda y, *_: np.tile(np.arange(40), (len(y), 1)))
    pd.testing.assert_frame_equal(banded, assign_words(path, words), rtol=0, atol=1e-12)
    assert numbers(banded.line[[7, 34]]) == [0, 0]
    assert banded.line.count() >= 85


@pytest.mark.parametrize("seed", range(3))
def test_nearest_boxes_are_those_found_by_trying_every_box(monkeypatch, seed):
    # Small whole numbers give many overlaps, ties, and points on edges.
    random = np.random.default_rng(seed)
    left, top = random.integers(20, size=(2, 24))
    width, height = random.integers(6, size=(2, 24))
    boxes = {"left": left, "top": top, "right": left + width, "bottom": top + height}
    words = pd.DataFrame(boxes).assign(trial="a", word=range(24), line=random.integers(12, size=24))
    layout = layouts_by_trial(words)["a"]
    x, y = random.integers(-4, 56, size=(2, 300)) / 2
    monkeypatch.setattr(nearest, "_PAIRS", 100)

    def boxed(x, y):
        holding = [
            ((x - (a + c) / 2) ** 2 + (y - (b + d) / 2) ** 2, word)
            for word, (a, b, c, d) in enumerate(edges)
            if a <= x < c and b <= y < d
        ]
        return min(holding, default=(0, -1))[1]

    def line_of(x, y):
        spans = enumerate(zip(layout.line_left, layout.line_right, layout.line_y, strict=True))
        return -min((round(abs(y - m), 6), max(a - x, x - c, 0), -n) for n, (a, c, m) in spans)[2]

    def word_of(x, line):
        return min(
            (0, abs(x - (a + c) / 2), word) if a <= x < c else (1, max(a - x, x - c), word)
            for word, (a, _, c, _) in enumerate(edges)
            if layout.line[word] == layout.line_numbers[line]
        )[2]

    edges = np.column_stack([layout.left, layout.top, layout.right, layout.bottom]).tolist()
    lines = nearest.nearest_line(x, y, layout)
    assert nearest.containing_word(x, y, layout).tolist() == list(map(boxed, x, y))
    spans = list(zip(layout.line_left - 1, layout.line_right + 1, layout.line_y, strict=True))
    assert nearest.is_near_a_line(x, y, layout, 1, 0.5).tolist() == [
        any(a <= px <= c and abs(py - m) <= 0.5 for a, c, m in spans)
        for px, py in zip(x, y, strict=True)
    ]
    assert lines.tolist() == list(map(line_of, x, y))
    assert nearest.nearest_word(x, lines, layout).tolist() == list(map(word_of, x, lines))


@pytest.mark.parametrize("method", ["hmm", "nearest", "none"])
def test_no_array_has_a_number_for_each_fixation_and_line(method):
    line_y = 100 + 50 * np.arange(600)
    words, path = screen(line_y, n_words=4), reading(line_y, n_words=4)
    tracemalloc.start()
    placed = assign_words(path, words, LineSettings(method=method))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert numbers(placed.word) == words.word.tolist()
    assert peak < 8 * len(path) * len(line_y)
