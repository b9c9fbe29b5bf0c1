"""What every named model must do."""

import json
from functools import cache

import numpy as np
import pytest

from relgaze.data.features import VISIT_FEATURE_NAMES
from relgaze.errors import InputError
from relgaze.models.named import MODELS, model_class
from tests.invented import as_batch, invented_batch, invented_visits

pytestmark = pytest.mark.usefixtures("few_trees")

# Two items are the fewest that give inner folds, on which models are tuned.
SMALL = {"n_participants": 3, "n_items": 2}
VISITS = invented_visits(**SMALL)
USUAL, NEW = as_batch(VISITS), invented_batch(seed=1, **SMALL)


@pytest.fixture(params=MODELS)
def model(request):
    return model_class(request.param)(random_state=0, n_threads=1)


@cache
def fitted(kind):
    """A model of the usual invented visits, which several tests predict with."""
    return kind(random_state=0, n_threads=1).fit(USUAL)


def assert_predicts(model, batch):
    probabilities = model.predict_proba(batch.without_labels())
    assert probabilities.shape == (len(batch), len(model.classes_))
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    return probabilities


@pytest.mark.long
@pytest.mark.parametrize("labels", ["xxy", "abcde", "II"])
def test_any_classes_predict_the_same_after_json(model, labels):
    """The usual three classes are in test_any_shape.py."""
    model.fit(invented_batch(labels=labels, **SMALL))
    assert model.classes_.tolist() == sorted(set(labels))
    json.dumps(model.training_summary(), allow_nan=False)
    restored = type(model).from_dict(json.loads(json.dumps(model.to_dict(), allow_nan=False)))
    np.testing.assert_allclose(assert_predicts(restored, NEW), model.predict_proba(NEW), rtol=1e-12)


def test_a_sentences_number_in_the_sheet_changes_no_prediction(model):
    # Sheets list sentences by label, so the number would give the label away.
    model = fitted(type(model))
    by_line = []
    for numbers in (VISITS["line"], VISITS["line"] * 3 % 11):
        batch = as_batch(VISITS.assign(sentence=numbers))
        by_line.append(model.predict_proba(batch)[batch.index.sort_values(["trial", "line"]).index])
    np.testing.assert_allclose(*by_line, atol=1e-9)


def test_a_class_with_one_example_is_learned(model):
    visits = invented_visits(labels="IIR", **SMALL)
    visits.loc[(visits["trial"] == "1") & (visits["sentence"] == 1), "label"] = "C"
    batch = as_batch(visits)
    assert assert_predicts(model.fit(batch), batch).shape[1] == 3


@pytest.mark.long
@pytest.mark.parametrize("value", [np.nan, 0.0, 1.0])
def test_features_may_be_constant_or_wholly_missing(model, value):
    flat = as_batch(VISITS.assign(**dict.fromkeys(VISIT_FEATURE_NAMES, value)))
    assert_predicts(model.fit(flat), USUAL)
    assert_predicts(fitted(type(model)), flat)


@pytest.mark.long
def test_a_far_outlier_gives_finite_probabilities(model):
    extreme = VISITS.copy()
    extreme.loc[0, ["visit_ms", "saccade_in_px"]] = 1e300
    assert_predicts(fitted(type(model)), as_batch(extreme))
    assert_predicts(model.fit(as_batch(extreme)), USUAL)


def test_training_without_labels_is_refused(model):
    with pytest.raises(InputError, match="label"):
        model.fit(USUAL.without_labels())


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'lda'"):
        model_class("LDA")
