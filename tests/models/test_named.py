"""What every named model must do."""

import json
from functools import cache

import numpy as np
import pytest

from relgaze.data.features import VISIT_FEATURE_NAMES
from relgaze.errors import InputError
from relgaze.models.named import MODELS, model_class
from tests.invented import as_batch, invented_batch, invented_visits

SMALL = {"n_participants": 2, "n_items": 3}


@pytest.fixture(params=MODELS)
def model(request):
    return model_class(request.param)(random_state=0, n_threads=1)


@cache
def fitted(kind):
    """A model of the usual invented visits, which several tests predict with."""
    return kind(random_state=0, n_threads=1).fit(invented_batch(**SMALL))


def assert_predicts(model, batch):
    probabilities = model.predict_proba(batch.without_labels())
    assert probabilities.shape == (len(batch), len(model.classes_))
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    return probabilities


@pytest.mark.long
@pytest.mark.parametrize("labels", ["IRC", "xxy", "abcde", "II"])
def test_any_classes_predict_the_same_after_json(model, labels):
    model.fit(invented_batch(labels=labels, **SMALL))
    assert model.classes_.tolist() == sorted(set(labels))
    json.dumps(model.training_summary(), allow_nan=False)
    restored = type(model).from_dict(json.loads(json.dumps(model.to_dict(), allow_nan=False)))
    new = invented_batch(seed=1, **SMALL)
    np.testing.assert_allclose(assert_predicts(restored, new), model.predict_proba(new), rtol=1e-12)


def test_a_sentences_number_in_the_sheet_changes_no_prediction(model):
    # Sheets list sentences by label, so the number would give the label away.
    visits = invented_visits(**SMALL)
    model = fitted(type(model))
    by_line = []
    for numbers in (visits["line"], visits["line"] * 3 % 11):
        batch = as_batch(visits.assign(sentence=numbers))
        by_line.append(model.predict_proba(batch)[batch.index.sort_values(["trial", "line"]).index])
    np.testing.assert_allclose(*by_line, atol=1e-9)


def test_a_class_with_one_example_is_learned(model):
    visits = invented_visits(labels="IIR", **SMALL)
    visits.loc[(visits["trial"] == "1") & (visits["sentence"] == 1), "label"] = "C"
    assert assert_predicts(model.fit(as_batch(visits)), as_batch(visits)).shape[1] == 3


@pytest.mark.long
@pytest.mark.parametrize("value", [np.nan, 0.0, 1.0])
def test_features_may_be_constant_or_wholly_missing(model, value):
    visits = invented_visits(**SMALL)
    flat = as_batch(visits.assign(**dict.fromkeys(VISIT_FEATURE_NAMES, value)))
    assert_predicts(model.fit(flat), as_batch(visits))
    assert_predicts(fitted(type(model)), flat)


@pytest.mark.long
def test_a_far_outlier_gives_finite_probabilities(model):
    visits = invented_visits(**SMALL)
    extreme = visits.copy()
    extreme.loc[0, ["visit_ms", "saccade_in_px"]] = 1e300
    assert_predicts(fitted(type(model)), as_batch(extreme))
    assert_predicts(model.fit(as_batch(extreme)), as_batch(visits))


def test_training_without_labels_is_refused(model):
    with pytest.raises(InputError, match="label"):
        model.fit(invented_batch(**SMALL).without_labels())


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'lda'"):
        model_class("LDA")
