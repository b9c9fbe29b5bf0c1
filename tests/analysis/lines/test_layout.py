import numpy as np
import pandas as pd
import pytest

from relgaze.analysis.lines import with_lines
from relgaze.analysis.lines.layout import layouts_by_trial
from relgaze.errors import InputError
from tests.analysis.lines.screens import numbers, screen


@pytest.mark.parametrize("height", [20, 50, 100], ids=["gaps", "touching", "overlapping"])
def test_lines_count_down_the_screen_whatever_the_order_of_rows(height):
    words = screen([200, 100, 150], 2, height=height)
    assert numbers(with_lines(words).line) == [3, 3, 1, 1, 2, 2]


def test_boxes_that_hug_the_ink_share_a_line():
    words = screen([100, 140], 3).assign(top=[85, 92, 92] + [125] * 3)
    words["bottom"] = [105, 105, 111] + [145] * 3
    assert numbers(with_lines(words).line) == [1, 1, 1, 2, 2, 2]


def test_only_trials_without_line_numbers_get_them():
    numbered = screen([100, 150], 1).assign(line=[4, 7])
    words = pd.concat([screen([300, 350], 1, "b"), numbered, screen([50, 90], 1, "c")])
    assert numbers(with_lines(words).line) == [1, 2, 4, 7, 1, 2]
    assert words.line.isna().sum() == 4


def test_a_word_without_a_box_has_no_line():
    words = screen([100, 150], 2).assign(left=[100, np.nan, 100, 160])
    assert numbers(with_lines(words).line) == [1, 0, 2, 2]


def test_no_words_have_no_lines():
    assert with_lines(pd.DataFrame()).line.dtype == "Int64"


def test_running_text_is_told_from_a_list():
    line_y = range(100, 400, 50)
    assert layouts_by_trial(screen(line_y, [10, 9, 10, 4, 10, 2]))["a"].wrapped
    assert not layouts_by_trial(screen(line_y, [10, 5, 7, 4, 10, 8]))["a"].wrapped


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda words: words.drop(columns="top"), "words table lacks 'top'"),
        (lambda words: words.assign(left="far"), "Column 'left' of the words table"),
        (lambda words: words.assign(word=[1, None]), "Row 2 .* 'word'"),
        (lambda words: words.assign(line=1.5), "Row 1 .* 'line'"),
    ],
)
def test_a_faulty_words_table_is_refused(spoil, message):
    with pytest.raises(InputError, match=message):
        layouts_by_trial(spoil(screen([100], 2)))
