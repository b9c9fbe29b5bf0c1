import numpy as np
import pandas as pd
import pytest

from relgaze.errors import InputError
from relgaze.models.features.sentences import sentence_summaries
from relgaze.models.features.summaries import Summaries
from tests.invented import as_batch, invented_visits

# Line and word of each visit. Lines have six words, and line 3 is skipped.
SCANPATH = [(1, 1), (1, 2), (2, 1), (2, 3), (2, 6), (2, 3), (4, 1), (2, 1)]


@pytest.fixture
def by_hand():
    lines, words = zip(*SCANPATH, strict=True)
    visits = invented_visits(1, 1)[: len(SCANPATH)].assign(
        line=lines, sentence=lines, word_in_sentence=words, sentence_length=6, visit_ms=200.0
    )
    return sentence_summaries(as_batch(visits))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("coverage", [2 / 8, 3 / 8, 1 / 8]),
        ("furthest", [2 / 6, 1, 1 / 6]),
        ("second_half_time", np.log1p([0, 1, 0])),
        ("visits", np.log([2, 5, 1])),
        ("longest_pass", np.log([2, 4, 1])),
        ("revisits", np.log1p([0, 2, 0])),
        ("regressions", np.log1p([0, 1, 0])),
        ("looks_back", [0, 1, 0]),
        ("first_exit_place", [1.5 / 6, 2.5 / 6, 0.5 / 6]),
        ("onset", np.log1p([0, 2, 6])),
        ("entries_from_above", np.log1p([0, 1, 0])),
        ("exits_to_below", np.log1p([1, 0, 0])),
        ("after_the_last", [0, 0, 1]),
        ("exits_to_the_last", np.log1p([1, 0, 1])),
    ],
)
def test_measures_are_taken_against_the_trials_mean(by_hand, name, values):
    np.testing.assert_allclose(by_hand[f"{name}_in_trial"], values - np.mean(values), atol=1e-12)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("is_last", [0, 1, 0]),
        ("next_to_last", [1, 0, 0]),
        ("visits_to_end", np.log1p([6, 0, 1])),
        ("passes_to_end", np.log1p([3, 0, 1])),
        ("new_words_to_end", np.log1p([4, 0, 0])),
        ("skipped_above", [0, 0, 1]),
        ("skipped_below", [0, 1, 0]),
    ],
)
def test_the_ending_and_the_neighbours(by_hand, name, values):
    np.testing.assert_allclose(by_hand[name], values)


def test_a_later_trial_or_another_reader_changes_nothing():
    visits = invented_visits(2, 4)
    everything = sentence_summaries(as_batch(visits))
    kept = as_batch(visits[visits["trial"].isin(["5", "6"])])
    expected = everything[as_batch(visits).index["trial"].isin(["5", "6"])]
    pd.testing.assert_frame_equal(sentence_summaries(kept), expected.reset_index(drop=True))


@pytest.mark.parametrize(("participant", "slower"), [("1", np.log(4) / 2), (None, 0)])
def test_pace_is_taken_against_a_known_readers_earlier_trials(participant, slower):
    visits = invented_visits(1, 2).assign(participant=participant)
    visits["visit_ms"] = np.where(visits["trial"] == "1", 100.0, 400.0)
    pace = sentence_summaries(as_batch(visits))["pace_for_reader"]
    np.testing.assert_allclose(pace, [0] * 10 + [slower] * 10, atol=1e-12)


def test_the_screens_scale_its_margin_and_the_labels_change_nothing():
    visits = invented_visits(2, 3)
    other = visits.assign(
        saccade_in_px=visits["saccade_in_px"] * 2.7, line=visits["line"] + 3, label=None, item="x"
    )
    pd.testing.assert_frame_equal(*(sentence_summaries(as_batch(v)) for v in (visits, other)))


def test_end_cues_can_be_left_out():
    visits = invented_visits(2, 3)
    with_cues, without = (Summaries.fit(as_batch(visits), cues).names for cues in (True, False))
    assert set(without) < set(with_cues)
    assert not [name for name in without if name.endswith(("last", "last_in_trial", "to_end"))]


def test_a_summary_from_a_later_version_is_refused():
    batch = as_batch(invented_visits(1, 2))
    stored = Summaries.fit(batch).to_dict()
    stored["names"][0] = "not_yet_invented"
    with pytest.raises(InputError, match=r"not_yet_invented.*Upgrade"):
        Summaries.from_dict(stored).transform(batch)
