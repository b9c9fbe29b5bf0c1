"""Passes, moves and new words, on a scanpath that can be checked by eye."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from relgaze.models.features.visits import Visits
from tests.invented import as_batch, emptied, invented_visits

NAN = np.nan
# Trial, sentence and word of each visit.
SCANPATH = [(1, 1, 1), (1, 1, 3), (1, 2, 1), (1, 3, 2), (1, 1, 3), (1, 1, 2), (2, 1, 1), (2, 2, 1)]


@pytest.fixture
def batch():
    trials, sentences, words = zip(*SCANPATH, strict=True)
    table = invented_visits(1, 1)[: len(SCANPATH)]
    return as_batch(
        table.assign(trial=trials, sentence=sentences, line=sentences, word_in_sentence=words)
    )


def visits_of(batch):
    return Visits.of(batch, ["word_in_sentence"])


def test_passes_moves_and_new_words(batch):
    visits = visits_of(batch)
    assert_array_equal(visits.pass_number, [0, 0, 1, 2, 3, 3, 4, 5])
    assert_array_equal(visits.pass_length, [2, 2, 1, 1, 2, 2, 1, 1])
    assert_array_equal(visits.words_moved, [NAN, 2, NAN, NAN, NAN, -1, NAN, NAN])
    assert_array_equal(visits.move_in, [NAN, 0, 1, 1, -2, 0, NAN, 1])
    assert_array_equal(visits.move_out, [0, 1, 1, -2, 0, NAN, 1, NAN])
    assert_array_equal(visits.is_new_word, [1, 1, 1, 1, 0, 1, 1, 1])


def test_gaze_that_the_batch_lacks_ends_a_pass_and_hides_the_move(batch):
    visits = visits_of(batch.take([0]))
    assert_array_equal(visits.pass_number, [0, 0, 1, 1])
    assert_array_equal(visits.move_in, [NAN, 0, NAN, 0])


def test_a_sentences_unknown_words_count_as_one(batch):
    visits = visits_of(replace(batch, values=batch.values * NAN))
    assert_array_equal(visits.is_new_word, [1, 0, 1, 1, 0, 0, 1, 1])


def test_a_sentence_without_visits_has_totals_of_0_and_no_other_value(batch):
    visits = visits_of(emptied(batch, np.array([0, 1, 0, 1, 1], bool)))
    assert_array_equal(visits.counts, [4, 0, 1, 0, 0])
    assert_array_equal(visits.total(visits.word), [9, 0, 2, 0, 0])
    assert_array_equal(visits.mean(visits.word), [2.25, NAN, 2, NAN, NAN])
    assert_array_equal(visits.first(visits.word), [1, NAN, 2, NAN, NAN])
    assert_array_equal(visits.last(visits.word), [2, NAN, 2, NAN, NAN])
