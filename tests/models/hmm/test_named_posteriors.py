"""What `hmm-posterior` and `dhmm-posterior` add to the contract in test_named.py."""

import json

import numpy as np
import pytest

from relgaze.errors import InputError, InputWarning
from relgaze.models.features.emissions import visit_families
from relgaze.models.named import model_class
from tests.invented import invented_batch


@pytest.mark.parametrize(
    ("name", "posterior"), [("hmm-posterior", "joint"), ("dhmm-posterior", "discriminative")]
)
def test_short_chains_warn_and_their_intervals_survive_the_file(name, posterior):
    batch = invented_batch(n_participants=2, n_items=3)
    with pytest.warns(InputWarning, match="have not mixed"):
        model = model_class(name)().fit(batch)
    summary = model.training_summary()
    assert (summary["posterior"], summary["mixed"]) == (posterior, False)

    stored = json.loads(json.dumps(model.to_dict()))
    low, high = type(model).from_dict(stored).predict_intervals(batch.without_labels())
    np.testing.assert_array_equal((low, high), model.predict_intervals(batch))
    assert low.shape == (len(batch), 3)
    assert np.median(high - low) > 0

    stored["mode"]["families"][0] = "gaussian"
    with pytest.raises(InputError, match="families"):
        type(model).from_dict(stored)


def test_without_end_cues_the_posterior_has_none():
    class Blind(model_class("dhmm-posterior")):
        end_cues = False

    batch = invented_batch(n_participants=2, n_items=3)
    stored = Blind().fit(batch).to_dict()
    assert not stored["mode"]["end_state"]
    assert stored["mode"]["families"] == list(visit_families(end_cues=False).values())
    assert Blind.from_dict(stored).predict_proba(batch).shape == (len(batch), 3)
