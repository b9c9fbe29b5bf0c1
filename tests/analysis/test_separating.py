import pandas as pd
import pytest

from relgaze.analysis.measures import sentence_measures, word_measures
from relgaze.analysis.scanpath import sequence_batch
from relgaze.analysis.visits import visit_features
from relgaze.analysis.words import assign_words
from relgaze.errors import InputError, InputWarning

WORDS = pd.DataFrame(
    {"trial": "1", "word": [1, 2], "text": ["Two", "words."], "left": [100, 200]}
    | {"right": [200, 300], "top": 100, "bottom": 140}
)


def gaze(first_ms, second_ms, **columns):
    times = {"start_ms": [0, 500], "end_ms": [first_ms, 500 + second_ms]}
    return pd.DataFrame({"trial": "1", **times, "x": [150, 250], "y": 120, **columns})


BOTH = pd.concat([gaze(100, 200, participant="A"), gaze(300, 400, participant="B")])


@pytest.mark.parametrize(
    ("measure", "column", "expected"),
    [
        (word_measures, "total_time_ms", [210, 310]),
        (sentence_measures, "total_time_ms", [520]),
        (visit_features, "visit_ms", [210, 310]),
    ],
)
def test_of_two_eyes_the_better_is_measured(measure, column, expected):
    placed = assign_words(
        pd.concat([gaze(200, 300, eye="left"), gaze(210, 310, eye="right")]), WORDS
    )
    with pytest.warns(InputWarning, match="the right eye in 1 of 1 trials"):
        assert measure(placed, WORDS)[column].tolist() == expected


def test_participants_who_share_trial_names_are_measured_apart():
    placed = assign_words(BOTH, WORDS)
    by_word = word_measures(placed, WORDS)
    assert by_word["participant"].tolist() == list("AABB")
    assert by_word["total_time_ms"].tolist() == [100, 200, 300, 400]
    assert sentence_measures(placed, WORDS)["total_time_ms"].tolist() == [300, 700]
    trials = pd.DataFrame({"participant": ["B", "A"], "trial": "1", "item": ["y", "x"]})
    batch = sequence_batch(visit_features(placed, WORDS), trials, words=WORDS)
    assert batch.index[["participant", "item"]].to_numpy().tolist() == [["A", "x"], ["B", "y"]]
    assert batch.columns(["visit_ms"]).ravel().tolist() == [100, 200, 300, 400]


def test_each_participant_is_placed_on_their_own_words():
    words = pd.concat([WORDS.assign(participant="A"), WORDS.assign(participant="B", word=[8, 9])])
    mixed = BOTH.sort_values("start_ms", kind="stable")
    assert assign_words(mixed, words)["word"].tolist() == [1, 8, 2, 9]
    with pytest.raises(InputError, match="full column 'participant'"):
        assign_words(gaze(100, 200), words)


def test_pupil_sizes_must_say_whose_they_are():
    pupil = pd.DataFrame({"trial": "1", "time_ms": [0], "pupil": 4.0})
    with pytest.raises(InputError, match="pupil table does not say whose"):
        visit_features(assign_words(BOTH, WORDS), WORDS, pupil)


def test_a_trial_is_measured_alike_wherever_it_stands_in_the_table():
    # From off the text back to the first line, which is no return sweep, and three steps on.
    left = 100 + 50 * pd.RangeIndex(8)
    words = pd.DataFrame({"word": range(1, 9), "text": "word", "left": left, "right": left + 50})
    path = pd.DataFrame({"x": [900, 125, 175, 225, 275], "word": [None, 1, 2, 3, 4], "y": 120})
    path = path.assign(start_ms=300 * path.index, end_ms=300 * path.index + 200)
    twice = (pd.concat([x.assign(trial=name) for name in "ab"]) for x in (path, words))
    fixations, words = twice
    shares = sentence_measures(fixations, words.assign(top=100, bottom=140))["read_share"]
    assert shares.tolist() == [0, 0]
