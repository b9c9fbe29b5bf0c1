"""`predict --consensus`, and the pool in the model file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from relgaze.errors import InputError, InputWarning
from relgaze.workflows import relevance
from relgaze.workflows.model_file import load_model
from relgaze.workflows.relevance import consensus
from relgaze.workflows.sources import load_source

COMMAND = "predict new.csv --using model.json --out p.csv --consensus c.csv"


@pytest.fixture
def stored(relgaze, trained):
    return json.loads(Path("model.json").read_text(encoding="utf-8"))


def test_the_pool_that_training_fitted_is_the_one_that_predicts(relgaze, stored):
    assert relgaze(COMMAND, "--json").json()["consensus"] == "c.csv"
    fitted, single = pd.read_csv("c.csv"), pd.read_csv("p.csv")
    expected = consensus(load_source("new.csv"), relevance.train(load_source("gaze.csv"), "lda"))
    np.testing.assert_allclose(fitted["p_R"], expected["p_R"], atol=1e-5)

    del stored["consensus"]
    Path("model.json").write_text(json.dumps(stored), encoding="utf-8")
    assert relgaze(COMMAND).status == 0
    default = pd.read_csv("c.csv")
    assert not np.allclose(default["p_R"], fitted["p_R"], atol=0.01)
    *pooled, alone = (
        (each["label"] == each["predicted"]).mean() for each in (fitted, default, single)
    )
    assert min(pooled) > alone + 0.05


def test_a_damaged_pool_is_named(relgaze, stored):
    stored["consensus"]["rounds"][0]["weights"].pop()
    Path("model.json").write_text(json.dumps(stored), encoding="utf-8")
    assert "in consensus, weights must hold 3 numbers" in relgaze(COMMAND).err


def test_readers_of_unknown_items_cannot_be_pooled(stored):
    source, trained = load_source("new.csv"), load_model(Path("model.json"))
    source.batch.index.loc[source.batch.index["item"] != "1", "item"] = None
    with pytest.warns(InputWarning, match="leaves out 360 of 400 sentences"):
        assert len(consensus(source, trained)) == 10
    source.batch.index["item"] = None
    with pytest.raises(InputError, match="names its item"):
        consensus(source, trained)
