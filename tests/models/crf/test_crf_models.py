from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from relgaze.errors import InputError
from relgaze.models.crf import KernelCRF, LinearCRF
from tests.invented import as_batch, invented_batch, invented_visits


def accuracy(model, batch):
    predicted = model.classes_[model.predict_proba(batch.without_labels()).argmax(axis=1)]
    return np.mean(predicted == batch.index["label"])


def with_lines(visits, rearrange):
    """The same gaze, with each screen's lines renumbered, and read from the top."""
    sentences = visits.drop_duplicates(["trial", "sentence"])[["trial", "sentence", "label"]]
    sentences["line"] = sentences.groupby("trial")["label"].transform(rearrange)
    moved = visits.drop(columns="line").merge(sentences.drop(columns="label"))
    return as_batch(moved.sort_values(["trial", "line"], kind="stable"))


def test_neighbours_help_where_classes_come_in_runs():
    rng = np.random.default_rng(0)

    def in_runs(labels):
        return labels.eq(rng.choice(["I", "R"])).rank(method="first").astype(int)

    train, test = (
        with_lines(invented_visits(2, 20, "IIIIIRRRRR", seed), in_runs) for seed in (0, 1)
    )
    model = LinearCRF().fit(train)
    assert model.training_summary()["pair_penalty"] == 10
    chained = accuracy(model, test)
    model.weights_.pairs[:] = 0
    assert chained > accuracy(model, test) + 0.04


def test_the_neighbours_on_a_few_repeated_screens_are_not_learned():
    model = LinearCRF().fit(invented_batch(n_participants=20, n_items=4))
    assert model.training_summary()["pair_penalty"] > 10


@pytest.mark.parametrize("model_class", [LinearCRF, KernelCRF])
def test_unlabelled_and_unread_sentences_do_not_stop_learning(model_class):
    visits, new = (invented_visits(2, 10, "IIIRRR", seed) for seed in (0, 1))
    for table in (visits, new):
        table.loc[table["label"] == "R", ["visit_ms", "mean_fixation_ms"]] *= 5
    visits.loc[visits["sentence"] == 2, "label"] = None
    model = model_class().fit(as_batch(visits[visits["sentence"] != 4]))
    assert model.classes_.tolist() == ["I", "R"]
    assert accuracy(model, as_batch(new)) > 0.9


@pytest.mark.parametrize(
    "damage", [{"unread": [0.0]}, {"pairs": [[[0.0]]]}, {"unread": [1e308] * 3}]
)
def test_damaged_weights_are_refused(damage):
    stored = LinearCRF().fit(invented_batch(n_participants=1, n_items=1)).to_dict()
    stored["classifier"] |= damage
    with pytest.raises((InputError, ValidationError), match=next(iter(damage))):
        LinearCRF.from_dict(stored)


def test_screens_labelled_as_a_whole_are_chains_of_one_node():
    batch = replace(invented_batch(labels="I", n_participants=2), whole_trials=True)
    batch.index.loc[::4, "label"] = "R"
    model = LinearCRF().fit(batch)
    assert not model.weights_.pairs.any()
    assert model.predict_proba(batch)[:, 1].mean() == pytest.approx(0.25, abs=0.01)
