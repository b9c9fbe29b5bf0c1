from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from relgaze.errors import InputError
from relgaze.models.dwell import Dwell
from relgaze.models.ensemble import Ensemble
from relgaze.models.evaluation.cross_validation import cross_validate
from relgaze.workflows.sources import load_source
from tests.invented import invented_batch


class WithMemoriser(Ensemble):
    sentence_members = ("competition", "layout")


def test_a_member_that_only_remembers_screens_earns_little_weight():
    weights = WithMemoriser().fit(invented_batch(n_items=16)).training_summary()["weights"]
    assert all(memoriser < gaze / 2 for gaze, memoriser in weights.values())


def test_the_weights_of_a_large_study_come_from_a_sample_of_whole_trials(monkeypatch):
    monkeypatch.setattr("relgaze.models.ensemble._MOST_TRIALS_FOR_WEIGHTS", 6)
    sizes, fit = [], Ensemble._fit_members

    def counting(self, names, batch):
        sizes.append(len(batch))
        return fit(self, names, batch)

    monkeypatch.setattr(Ensemble, "_fit_members", counting)
    Ensemble().fit(invented_batch(n_participants=3, n_items=4))
    # Each sampled trial of ten sentences is trained on in two of the three folds.
    assert (sizes[0], sum(sizes[1:])) == (120, 2 * 60)


def test_with_a_single_item_nothing_justifies_leaving_the_start():
    model = Ensemble().fit(invented_batch(n_items=1))
    assert list(model.training_summary()["weights"].values()) == [[1, 0, 0]] * 2


def test_a_kind_of_trial_that_it_has_not_learnt_from_is_left_to_its_first_member():
    batch = invented_batch(n_items=16)
    model = Ensemble().fit(batch)
    first = model.members_["general"].predict_proba(batch)
    assert np.abs(model.predict_proba(batch) - first).max() > 0.05
    passages = replace(batch, measures=pd.DataFrame({"in_list": np.zeros(len(batch))}))
    np.testing.assert_allclose(model.predict_proba(passages), first)


@pytest.mark.long
def test_on_twelve_questions_it_does_not_lose_to_dwell(pascal_csv):
    batch = load_source(pascal_csv).batch
    batch = batch.take((batch.index["item"].astype(int) <= 12).to_numpy())
    models = cross_validate(batch, {"it": Ensemble, "dwell": Dwell}, n_folds=3, n_jobs=1).models
    assert models["it"].scores["perplexity"].value < models["dwell"].scores["perplexity"].value
    assert models["it"].scores["accuracy"].value > models["dwell"].scores["accuracy"].value


@pytest.mark.parametrize("name", ["ensemble", "oracle"])
def test_an_unknown_or_nested_member_is_refused(name):
    with pytest.raises(InputError, match=name):
        Ensemble.from_dict({"members": [{"name": name, "parameters": {}}], "combination": None})


@pytest.mark.long
def test_it_beats_the_discriminative_hmm_on_new_questions(pascal_csv):
    batch = load_source(pascal_csv).batch
    evaluation = cross_validate(batch, {"it": Ensemble}, n_folds=3, seed=1, n_jobs=1)
    scores = evaluation.models["it"].scores
    assert scores["accuracy"].value > 0.68
    assert scores["perplexity"].value < 1.84
