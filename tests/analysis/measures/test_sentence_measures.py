from itertools import groupby

import numpy as np
import pandas as pd
import pytest

from relgaze.analysis.measures import MeasureSettings, sentence_measures
from relgaze.errors import InputWarning
from tests.scanpaths import cells, each_trial, random_study, scanpath, screen

NOTHING = pd.DataFrame()
_ = None


def test_a_passage_that_can_be_checked_by_eye():
    words = screen("Cats purr. Dogs often", "bark. Fish swim.")
    steps = (1, 100), (2, 200), (3, 110), (5, 120), (4, 130), (1, 140), (2, 50), (5, 160)
    table = sentence_measures(scanpath(words, *steps), words)
    expected = {
        "text": ["Cats purr.", "Dogs often bark.", "Fish swim."],
        "line": [1, 1, 2],
        "fixated_word_count": [2, 3, 0],
        "total_time_ms": [490, 520, _],
        "pass_count": [2, 2, 0],
        "first_pass_ms": [300, 360, _],
        "first_pass_forward_ms": [300, 230, _],
        "first_pass_rereading_ms": [0, 130, _],
        "look_back_ms": [190, 160, _],
        "look_from_ms": [0, 190, _],
        "go_past_ms": [300, 710, _],
    }
    assert {name: cells(table[name]) for name in expected} == expected


@pytest.mark.parametrize("layout", ["passage", "list"])
def test_random_scanpaths_agree_with_a_plain_loop(layout):
    fixations, words = random_study(seed=2)
    table = sentence_measures(fixations, words, MeasureSettings(layout=layout))
    assert len(table) == len(words.drop_duplicates(["trial", "sentence"]))
    names = ["total_time_ms", "pass_count", "first_pass_ms", "look_back_ms", "look_from_ms"]
    found = table.set_index(["trial", "sentence"])[names].to_dict("index")
    for trial, path, sentence_of in each_trial(fixations, words):
        on_text = [(sentence_of[word], ms) for word, ms in path if word is not None]
        passes = [(on, sum(ms for _, ms in run)) for on, run in groupby(on_text, lambda f: f[0])]
        order = [on for on, _ in passes]
        rank = order.index if layout == "list" else int
        for sentence in set(order):
            entry = order.index(sentence)
            total = sum(ms for on, ms in passes if on == sentence)
            later = [at for at, on in enumerate(order) if rank(on) > rank(sentence)]
            left = min(later, default=len(order))
            expected = [total, order.count(sentence), None, total, None]
            if left > entry:
                look_from = sum(ms for on, ms in passes[entry:left] if on != sentence)
                expected[2:] = passes[entry][1], total - passes[entry][1], look_from
            assert cells(found[trial, sentence].values()) == expected, (trial, sentence)


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Smith met U.S. Navy staff.", "So did I.", "Why?"],
        ['"Stop!" she said.', '"No."', "(Really.)", "It cost 3.50 or so"],
        ["Où ça ?", "Ici."],
    ],
)
def test_a_passage_is_split_at_punctuation(sentences):
    assert sentence_measures(NOTHING, screen(" ".join(sentences))).text.tolist() == sentences


@pytest.mark.parametrize(
    ("by_line", "layout", "numbers"),
    [
        ({}, "passage", [1]),
        ({"label": "RRR"}, "passage", [1]),
        ({"label": "IRI"}, "list", [1, 2, 3]),
        ({"sentence": [1, 2, 3]}, "list", [1, 2, 3]),
        ({"sentence": [1, 2, 3], "layout": ["passage"] * 3}, "passage", [1, 2, 3]),
        ({"layout": ["List"] * 3}, "list", [1, 2, 3]),
        ({"sentence": [1, 1, 2]}, "passage", [1, 2]),
        ({"sentence": [7, 7, 2]}, "list", [7, 2]),
        ({"sentence": [1, 1, 2], "label": "RRI"}, "list", [1, 2]),
        ({"sentence": [None, 1, 2]}, "list", [1, 2]),
    ],
)
def test_the_layout_is_told_from_labels_and_sentence_numbers(by_line, layout, numbers):
    table = sentence_measures(NOTHING, screen("a b", "c d", "e f", **by_line))
    assert (set(table.layout), table.sentence.tolist()) == ({layout}, numbers)
    assert table.text.iloc[-1].endswith("e f")


def test_sentences_that_share_a_line_are_a_passage_even_with_labels():
    words = screen("a b", "c d").assign(sentence=[1, 2, 2, 2], label=list("IRRR"))
    table = sentence_measures(NOTHING, words)
    assert (set(table.layout), table.label.tolist()) == ({"passage"}, ["I", "R"])


def test_a_sentence_whose_words_differ_in_label_gets_none():
    with pytest.warns(InputWarning, match="sentence 1 of trial 't'"):
        table = sentence_measures(NOTHING, screen("One two. Three.").assign(label=list("IRC")))
    assert cells(table.label) == [None, "C"]


def sweeps(*letters, words=None, **settings):
    """The measures of a line of 100 letters, fixated for 200 ms at each of these."""
    words = screen("word " * 20) if words is None else words
    x = 100 + 10.0 * np.array(letters)
    start = 250 * np.arange(len(x))
    path = pd.DataFrame({"trial": "t", "start_ms": start, "end_ms": start + 200, "x": x, "y": 25})
    path["word"] = np.searchsorted(words.left, x, side="right")
    return sentence_measures(path, words, MeasureSettings(**settings)).iloc[0]


def test_short_forward_saccades_are_reading_and_long_ones_skimming():
    row = sweeps(1, 9, 17, 25, 29, 61, 79, 97, 99)
    assert (row.read_share, row.skimmed_share) == (0.3, 0.4)
    assert row.read_to_skimmed_ratio == pytest.approx(3 / 7)


def test_text_that_was_skimmed_and_then_read_counts_as_read():
    assert sweeps(1, 16, 31, 46, 1, 10, 19, 28, 37, 46).read_to_skimmed_ratio == 1


def test_glances_are_neither_reading_nor_skimming():
    row = sweeps(1, 9, 17, 90, 40)
    assert (row.read_share, row.skimmed_share, row.thorough_reading_ms) == (0, 0, 0)
    assert np.isnan(row.read_to_skimmed_ratio)


@pytest.mark.parametrize(
    ("letters", "thorough_ms"),
    [
        (range(1, 52, 10), 1200),
        ([*range(1, 52, 10), 95, 5], 1200),
        (range(1, 50, 8), 0),
        (range(1, 100, 15), 0),
        (range(91, 0, -10), 0),
    ],
    ids=["half a line", "then glances", "less than half", "few fixations", "backward"],
)
def test_thorough_reading_is_a_dense_forward_sweep_over_half_a_line(letters, thorough_ms):
    row = sweeps(*letters)
    assert row.thorough_reading_ms == thorough_ms
    assert row.thorough_reading_share == thorough_ms / row.total_time_ms


def test_a_band_without_text_can_be_read_thoroughly():
    band = screen("x").assign(text=None, right=1100)
    row = sweeps(*range(1, 100, 10), words=band)
    assert cells([row.text, row.thorough_reading_ms, row.read_share]) == [None, 2000, None]
    assert sweeps(*range(1, 100, 10), words=band, letter_width_px=10).read_share == 1


def test_no_words_give_no_rows():
    assert sentence_measures(NOTHING, NOTHING).empty
