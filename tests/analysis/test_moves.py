import numpy as np
import pandas as pd
import pytest

from relgaze.analysis.moves import fixation_moves, visit_moves
from relgaze.errors import InputError

NAN = np.nan


def screen(scale=1, text="word", mirrored=False):
    """Three lines of four words, each 50 by 30."""
    number = np.arange(12)
    left, top = 50 * (3 - number % 4 if mirrored else number % 4), 30 * (number // 4)
    edges = pd.DataFrame({"left": left, "top": top, "right": left + 50, "bottom": top + 30}) * scale
    return edges.assign(trial="1", word=number + 1, text=text, line=number // 4 + 1)


def looks(words, numbers):
    boxes = words.set_index("word").reindex([number or 1 for number in numbers])
    starts = 300.0 * np.arange(len(numbers))
    return pd.DataFrame(
        {
            "trial": "1",
            "start_ms": starts,
            "end_ms": starts + 200,
            "x": (boxes["left"] + boxes["right"]).to_numpy() / 2,
            "y": (boxes["top"] + boxes["bottom"]).to_numpy() / 2,
            "word": pd.array(numbers, dtype="Int64"),
        }
    )


@pytest.mark.parametrize("layout", [{}, {"scale": 3}, {"mirrored": True}])
def test_moves_are_alike_on_any_screen_and_pass_over_a_stray_fixation(layout):
    words = screen(**layout)
    moves = fixation_moves(looks(words, [1, 3, None, 2, 10, 2, 3])[::-1], words)
    assert moves.index.tolist() == [0, 1, 3, 4, 5, 6]
    np.testing.assert_allclose(moves["saccade_words"], [NAN, 2, 1, 1.2, 1.2, 1])
    np.testing.assert_array_equal(moves["lines_down"], [NAN, 0, 0, 2, -2, 0])
    assert moves["forward"][[1, 3, 6]].tolist() == [1, 0, 1]
    assert moves["seen_before"].tolist() == [0, 0, 0, 0, 1, 1]


def test_without_text_a_word_is_one_and_a_half_line_spacings():
    words = screen(text="")
    assert fixation_moves(looks(words, [1, 2]), words)["saccade_words"][1] == pytest.approx(50 / 45)


def test_visits_take_their_direction_from_word_and_line_numbers():
    visits = pd.DataFrame(
        {
            "trial": list("aaaaabb"),
            "line": [1, 1, 1, 2, 1, 1, 1],
            "word_in_sentence": [2, 3, 1, 1, 4, 5, 6],
            "saccade_in_px": [NAN, 90, 200, 50, 300, 70, 110],
            "mean_fixation_ms": 200.0,
        }
    )
    moves = visit_moves(visits)
    np.testing.assert_allclose(moves["saccade_words"], [NAN, 0.9, 2, 0.5, 3, NAN, 1.1])
    np.testing.assert_array_equal(moves["lines_down"], [NAN, 0, 0, 1, -1, NAN, 0])
    assert moves["forward"][[1, 2, 6]].tolist() == [1, 0, 1]
    assert moves["seen_before"].tolist() == [0, 0, 0, 0, 1, 0, 0]
    with pytest.raises(InputError, match="no saccade from a word to the next"):
        visit_moves(visits[2:5])
