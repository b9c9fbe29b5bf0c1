import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from relgaze.errors import InputError
from relgaze.models.dwell import Dwell, General, NoGaze, TextBaseline
from relgaze.models.explanation import explain
from relgaze.models.features.dwell import dwell_features
from relgaze.models.features.prompts import prompt_features
from relgaze.models.named import model_class, with_equal_classes
from relgaze.models.shrinkage import justified_share, reading_weights
from relgaze.models.wrappers import Balanced, ByLines, restore
from tests.invented import as_batch, emptied, invented_batch, invented_visits


def test_dwell_is_the_share_of_time_over_the_share_of_words():
    visits = invented_visits(1, 1, "IR").drop_duplicates("sentence")
    batch = as_batch(visits.assign(visit_ms=[100.0, 300.0], sentence_length=[6, 2]))
    logs = np.log([0.25 / 0.75 + 0.1, 0.75 / 0.25 + 0.1])
    np.testing.assert_allclose(dwell_features(batch)["dwell"], logs - logs.mean())


def test_the_baselines_without_gaze_do_not_read_it():
    batch = invented_batch()
    lengths = np.array(batch.feature_names) == "sentence_length"
    other = replace(batch, values=np.where(lengths, batch.values, 7.0))
    for model in NoGaze().fit(batch), TextBaseline().fit(batch):
        np.testing.assert_array_equal(model.predict_proba(other), model.predict_proba(batch))


def test_the_default_model_is_blind_to_the_prompt_and_text_needs_it():
    batch = invented_batch(n_items=4)
    blank = replace(batch, index=batch.index.drop(columns=["text", "prompt"]))
    found = [model_class("ensemble")().fit(x).predict_proba(x) for x in (batch, blank)]
    np.testing.assert_array_equal(*found)
    with pytest.raises(InputError, match="column 'prompt'"):
        TextBaseline().fit(blank)


def test_overlap_finds_an_inflected_word():
    batch = invented_batch(n_participants=1, n_items=1, labels="IRC")
    texts = ["The dogs were barking.", "The koalas slept all day.", "The end."]
    batch = replace(batch, index=batch.index.assign(text=texts, prompt="What is the koala doing?"))
    assert prompt_features(batch)["overlap"].idxmax() == 1


def test_an_items_many_readers_count_for_less_than_as_many_items():
    weights = reading_weights(invented_batch(n_participants=11, n_items=2))
    np.testing.assert_allclose(weights, 1 / (1 + 0.3 * 10))


@pytest.mark.parametrize(("own_to_item", "low", "high"), [(True, 0, 0.1), (False, 0.7, 1)])
def test_a_gain_counts_only_if_it_holds_from_item_to_item(own_to_item, low, high):
    shares = []
    for seed in range(20):
        rng, items = np.random.default_rng(seed), np.repeat(np.arange(12), 100)
        outcomes = rng.choice([-1.0, 1.0], len(items))
        helps = rng.choice([-1, 1], 12)[items] if own_to_item else 1
        bold = 0.5 * helps * outcomes + rng.normal(0, 1, len(items))
        shares.append(justified_share(np.zeros(len(items)), bold, outcomes, items))
    assert low <= np.mean(shares) <= high


@pytest.mark.parametrize("labels", ["IIIR", "IRRR", "xxxy", "yyyx"])
def test_general_learns_which_way_the_labels_run(labels):
    batch = invented_batch(labels=labels)
    model = General().fit(batch)
    read_most = model.classes_.tolist().index(labels[-1])
    chances = model.predict_proba(batch)[:, read_most]
    assert roc_auc_score(batch.index["label"] == labels[-1], chances) > 0.6


def test_equal_weight_brings_a_rare_class_back_and_survives_storage():
    batch = invented_batch(labels="IIIIIIIIIR")
    is_rare = (batch.index["label"] == "R").to_numpy()
    plain, equal = Dwell().fit(batch), with_equal_classes(Dwell)().fit(batch)
    recalls = [each.predict_proba(batch).argmax(1)[is_rare].mean() for each in (plain, equal)]
    assert recalls[0] < 0.2 < 0.55 < recalls[1]
    stored = pickle.loads(pickle.dumps(restore(Dwell, equal.to_dict())))
    assert isinstance(stored, Balanced)
    np.testing.assert_array_equal(stored.predict_proba(batch), equal.predict_proba(batch))


def test_a_model_of_the_first_format_goes_by_lines_and_visits_alone():
    batch = invented_batch()
    model = model_class("competition")().fit(batch)
    is_empty = np.arange(len(batch)) % 7 == 0
    flowing = replace(batch, index=batch.index.assign(position=3 * batch.index["line"]))
    old = ByLines(model, {"C": 1, "I": 2, "R": 1})
    found = old.predict_proba(emptied(flowing, is_empty))
    np.testing.assert_array_equal(found[~is_empty], model.predict_proba(batch.take(~is_empty)))
    assert (found[is_empty] == [0.25, 0.5, 0.25]).all()


def test_a_linear_models_effects_are_its_weights_times_its_features():
    batch = invented_batch(labels="IIR")
    model = Dwell().fit(batch)
    model.rounds_ = [model.rounds_[0]._replace(rivalry=0.0)]
    table = explain(model.predict_proba, batch, np.ones(len(batch), int))
    assert list(table) == ["effect_dwell", "explanation"]
    expected = logit(model.predict_proba(batch)[:, 1]) - model.rounds_[0].intercept
    np.testing.assert_allclose(table["effect_dwell"], expected, atol=1e-9)
    assert set(table["explanation"][expected > 0.1]) == {"for: dwell"}


@pytest.mark.parametrize("name", ["lda", "hmm", "global", "logistic", "crf"])
def test_other_models_explain_invented_gaze_by_its_time(name):
    batch = invented_batch(labels="IIR")
    model = model_class(name)().fit(batch)
    labels = (batch.index["label"] == "R").to_numpy(int)
    assert explain(model.predict_proba, batch, labels)["effect_dwell"].mean() > 0.02
