"""Sentences without visits, without words, over many lines, or sharing one."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from relgaze.errors import InputError
from relgaze.models.adaptation import AdaptedModel
from relgaze.models.exploration.survey import explore
from relgaze.models.features.sentences import sentence_summaries
from relgaze.models.gaze_profile import departures, gaze_profile
from relgaze.models.named import MODELS, model_class
from relgaze.models.partial import PartialTrialModel
from relgaze.models.partial.visits import recorded_trials
from relgaze.models.quota import apply_quota, estimate_rates, infer_quota
from tests.invented import as_batch, emptied, invented_visits

pytestmark = pytest.mark.usefixtures("few_trees")

VISITS = invented_visits(2, 3, "IIIRRC")
WHOLE = as_batch(VISITS)
# The first trial, the last, and single sentences of the others.
IS_EMPTY = np.isin(WHOLE.trial_numbers, [0, 5]) | (np.arange(len(WHOLE)) % 7 == 2)
MIXED = emptied(WHOLE, IS_EMPTY)
NO_VISITS = emptied(WHOLE, np.ones(len(WHOLE), bool))
NO_SENTENCES = WHOLE.take(np.zeros(len(WHOLE), bool))
SHARES = [1 / 6, 3 / 6, 2 / 6]
HMMS = ["hmm", "dhmm", "hmm-posterior", "dhmm-posterior"]

each_model = pytest.mark.parametrize("name", MODELS)


@cache
def fitted(name):
    return model_class(name)().fit(MIXED)


def predicted(model, batch):
    probabilities = model.predict_proba(batch.without_labels())
    assert probabilities.shape == (len(batch), 3)
    assert (probabilities >= 0).all()
    assert_allclose(probabilities.sum(axis=1), 1)
    return probabilities


@each_model
def test_empty_sequences_are_predicted_and_the_same_after_json(name):
    model = fitted(name)
    assert model.classes_.tolist() == ["C", "I", "R"]
    json.dumps(model.training_summary(), allow_nan=False)
    restored = type(model).from_dict(json.loads(json.dumps(model.to_dict(), allow_nan=False)))
    for batch in (MIXED, NO_VISITS, NO_SENTENCES):
        assert_allclose(predicted(restored, batch), predicted(model, batch), rtol=1e-12)


@each_model
def test_neighbours_go_by_position_and_not_by_line(name):
    model, lines = fitted(name), MIXED.index["line"]
    for other_lines in (1 + lines // 3, 4 * lines):
        batch = replace(MIXED, index=MIXED.index.assign(position=lines, line=other_lines))
        assert_allclose(predicted(model, batch), predicted(model, MIXED))


@pytest.mark.long
@each_model
def test_paragraphs_that_are_single_boxes_are_learned(name):
    boxes = as_batch(VISITS.assign(word_in_sentence=1, sentence_length=1))
    predicted(model_class(name)().fit(boxes), boxes)
    predicted(fitted(name), boxes)


@pytest.mark.long
@pytest.mark.parametrize("name", [name for name in MODELS if name not in HMMS])
def test_training_without_any_visit_gives_sound_probabilities(name):
    model = model_class(name)().fit(NO_VISITS)
    for batch in (NO_VISITS, WHOLE):
        assert (predicted(model, batch) > 0).all()


@pytest.mark.parametrize("name", ["lda", "logistic", "trees", "global"])
def test_a_model_that_saw_no_visit_gives_the_class_frequencies_whatever_the_gaze(name):
    model = model_class(name)().fit(NO_VISITS)
    assert_allclose(predicted(model, WHOLE), [SHARES] * len(WHOLE), atol=0.02)


@pytest.mark.parametrize("model", [*map(model_class, HMMS), PartialTrialModel])
def test_a_model_of_visits_alone_refuses_training_without_any(model):
    with pytest.raises(InputError, match="too noisy"):
        model().fit(NO_VISITS)


@pytest.mark.parametrize("name", HMMS)
def test_an_hmm_gives_an_empty_sequence_the_class_frequencies(name):
    assert_allclose(predicted(fitted(name), MIXED)[IS_EMPTY], [SHARES] * IS_EMPTY.sum())


def test_an_hmm_learns_nothing_from_empty_sequences():
    without = model_class("hmm")().fit(MIXED.visited())
    assert_allclose(predicted(fitted("hmm"), WHOLE), predicted(without, WHOLE))


@pytest.mark.parametrize("name", HMMS)
def test_an_hmm_keeps_a_class_that_has_no_visit(name):
    batch = emptied(WHOLE, (WHOLE.index["label"] == "C").to_numpy())
    predicted(model_class(name)().fit(batch), WHOLE)


def test_an_empty_sequences_interval_is_from_0_to_1():
    model = fitted("dhmm-posterior")
    intervals = np.array(model.predict_intervals(MIXED))
    assert_allclose(intervals[:, ~IS_EMPTY], model.predict_intervals(MIXED.visited()))
    assert (intervals[:, IS_EMPTY].T == [0, 1]).all()
    assert (np.transpose(model.predict_intervals(NO_VISITS)) == [0, 1]).all()


def test_an_empty_sequence_has_no_summary_and_changes_no_other():
    summaries = sentence_summaries(MIXED)
    assert summaries[IS_EMPTY].isna().all(axis=None)
    others = summaries[~IS_EMPTY].reset_index(drop=True)
    pd.testing.assert_frame_equal(others, sentence_summaries(WHOLE.take(~IS_EMPTY)))


@pytest.mark.parametrize("batch", [MIXED, NO_VISITS], ids=["some empty", "all empty"])
def test_a_model_is_adapted(batch):
    model = AdaptedModel("logistic", fitted("logistic")).fit(batch)
    for new in (MIXED, NO_VISITS, NO_SENTENCES):
        predicted(model, new)


@pytest.mark.parametrize("is_empty", [IS_EMPTY, WHOLE.trial_numbers > 0], ids=["some", "most"])
def test_a_partial_model_learns_from_the_trials_that_have_visits(is_empty):
    batch = emptied(WHOLE, is_empty)
    trials = recorded_trials(batch)
    assert [each for trial in trials for each in trial.sequences] == [*np.flatnonzero(~is_empty)]
    model = PartialTrialModel().fit(batch)
    assert_allclose(model.frequencies_, SHARES)
    assert_allclose(model.predict_proba(*trials[0][:2]).sum(axis=1), 1)


def test_a_gaze_profile_is_of_the_visits_alone():
    profile = gaze_profile(MIXED)
    assert profile == gaze_profile(WHOLE.take(~IS_EMPTY))
    assert departures(profile, MIXED) == departures(profile, NO_VISITS) == []
    assert gaze_profile(NO_VISITS) == {}


@pytest.mark.parametrize("batch", [MIXED, NO_VISITS], ids=["some empty", "all empty"])
def test_empty_sequences_count_toward_a_quota(batch):
    quota, classes = infer_quota(batch), ["C", "I", "R"]
    assert quota == {"I": 3, "R": 2, "C": 1}
    rates = estimate_rates(batch, classes, quota)._asdict()
    alone = predicted(fitted("logistic"), batch)
    together = apply_quota(alone, classes, batch.trial_numbers, quota, **rates)
    assert_allclose(together.reshape(6, 6, 3).sum(axis=1), [[1, 3, 2]] * 6)


def test_exploring_leaves_out_empty_sequences():
    assert len(explore(MIXED.without_labels(), "summaries").table) == (~IS_EMPTY).sum()
    with pytest.raises(InputError, match="these data have 0"):
        explore(NO_VISITS)
