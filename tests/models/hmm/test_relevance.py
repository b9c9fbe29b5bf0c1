"""`hmm` and `dhmm`: their end cues, and the accuracy that `dhmm` must keep."""

from dataclasses import replace

import numpy as np
import pytest

from relgaze.errors import InputError
from relgaze.models.evaluation.splits import make_folds
from relgaze.models.hmm.relevance import DiscriminativeHMM, JointHMM
from relgaze.models.named import without_end_cues
from relgaze.workflows.sources import load_source
from tests.invented import invented_batch


@pytest.mark.c_core
@pytest.mark.parametrize("seeing", [JointHMM, DiscriminativeHMM])
def test_without_end_cues_the_end_of_a_trial_changes_nothing(seeing):
    batch = invented_batch(n_participants=2, n_items=3)
    early = batch.index["sentence"].to_numpy() < 5
    cut = batch.take(early)
    values = cut.values.copy()
    values[cut.offsets[1:] - 1, cut.feature_names.index("saccade_out_px")] = np.nan
    cut = replace(cut, values=values)

    model = seeing().fit(batch)
    assert not np.allclose(model.predict_proba(cut), model.predict_proba(batch)[early])
    blind = without_end_cues(seeing)
    stored = blind().fit(batch).to_dict()
    assert not stored["end_state"]
    model = blind.from_dict(stored)
    np.testing.assert_allclose(model.predict_proba(cut), model.predict_proba(batch)[early])
    with pytest.raises(InputError, match="families"):
        seeing.from_dict(stored)


@pytest.mark.long
def test_dhmm_is_right_on_64_percent_of_new_questions(pascal_csv):
    batch = load_source(pascal_csv).batch
    labels, right = batch.index["label"].to_numpy(str), 0
    for fold in make_folds(batch, seed=1):
        model = DiscriminativeHMM().fit(batch.take(fold.train))
        probabilities = model.predict_proba(batch.take(fold.test).without_labels())
        right += np.sum(model.classes_[probabilities.argmax(axis=1)] == labels[fold.test])
    assert right / len(batch) >= 0.64
