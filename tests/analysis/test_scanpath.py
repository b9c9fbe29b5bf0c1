import pandas as pd
import pytest

from relgaze.analysis.scanpath import fixation_features, sequence_batch
from relgaze.analysis.visits import visit_features
from relgaze.data.features import FIXATION_FEATURE_NAMES
from relgaze.errors import InputError
from tests.scanpaths import cells, scanpath, screen

LIST = screen("aaa bbb", "ccc ddd", label="IC")
PATH = scanpath(LIST, (1, 100), (2, 110), (4, 120), (3, 130), (1, 140), (1, 150), (None, 160))
TRIALS = pd.DataFrame({"trial": ["t"], "participant": "007", "item": "q1", "label": "R"})
_ = None


def test_each_fixation_has_the_saccade_that_led_to_it():
    table = fixation_features(PATH[::-1], LIST)
    expected = {
        "sentence": [1, 1, 2, 2, 1, 1, _],
        "fixation_ms": [100, 110, 120, 130, 140, 150, 160],
        "saccade_direction": [_, 0, 3, 2, 1, _, 3],
        "word_seen_before": [0, 0, 0, 0, 1, 1, _],
        "sentence_seen_before": [0, 0, 0, 0, 1, 1, _],
    }
    assert {name: cells(table[name]) for name in expected} == expected
    assert cells(table.saccade_letters[:6]) == [_, 4, 5, 4, 5, 0]
    assert cells(table.saccade_angle_deg[[1, 2, 4]]) == [0, -90, 90]


def test_no_feature_looks_ahead():
    whole = fixation_features(PATH, LIST)
    for count in (0, 1, 4):
        part = fixation_features(PATH[:count], LIST)
        pd.testing.assert_frame_equal(part, whole[:count], check_dtype=False)


@pytest.mark.parametrize(
    ("features", "unit", "lengths", "labels"),
    [
        (fixation_features, "sentence", [4, 2], ["I", "C"]),
        (fixation_features, "trial", [7], ["R"]),
        (visit_features, "sentence", [3, 2], ["I", "C"]),
        (visit_features, "trial", [5], ["R"]),
    ],
)
def test_sequences_are_by_fixation_or_visit_for_sentences_or_trials(
    features, unit, lengths, labels
):
    batch = sequence_batch(features(PATH, LIST), TRIALS, unit)
    assert (batch.lengths.tolist(), batch.index.label.tolist()) == (lengths, labels)
    assert (set(batch.index.participant), set(batch.index["item"])) == ({"007"}, {"q1"})
    assert (batch.feature_names == FIXATION_FEATURE_NAMES) == (features is fixation_features)


def test_labels_pass_between_a_screen_and_its_sentences_only_where_they_are_clear():
    def labels(words, trials, unit):
        return cells(sequence_batch(fixation_features(PATH, words), trials, unit).index.label)

    assert labels(LIST, None, "trial") == [None]
    assert labels(LIST.assign(label="C"), None, "trial") == ["C"]
    assert labels(LIST.drop(columns="label"), TRIALS, "sentence") == ["R"]


def test_two_trials_of_one_name_are_refused():
    with pytest.raises(InputError, match="trial 't' twice"):
        sequence_batch(visit_features(PATH, LIST), pd.concat([TRIALS, TRIALS]))
