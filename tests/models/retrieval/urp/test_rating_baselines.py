import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from relgaze.models.retrieval.urp.baselines import predict_baselines


def errors(user_spread, seed):
    rng = np.random.default_rng(seed)
    logits = (user_spread * rng.normal(size=(40, 1)) + rng.normal(size=40)).ravel()
    pairs = pd.DataFrame(np.indices((40, 40)).reshape(2, -1).T, columns=["user", "item"])
    ratings = np.round(logits + rng.logistic(size=len(logits)) - 0.5)
    seen = rng.random(len(logits)) < 0.8
    found = predict_baselines(pairs[seen], ratings[seen], ratings[seen] >= 0, pairs[~seen], 0)
    design = np.hstack([user_spread * np.eye(40)[pairs["user"]], np.eye(40)[pairs["item"]]])
    oracle = LogisticRegression().fit(design[seen], ratings[seen] >= 0)
    found["oracle"] = oracle.predict_proba(design[~seen])[:, 1]
    return {name: np.abs(p - expit(logits[~seen])).mean() for name, p in found.items()}


@pytest.mark.long
@pytest.mark.parametrize("user_spread", [0.0, 3.0])
def test_tuning_does_as_well_as_knowing_each_effects_spread(user_spread):
    # In one small sample, users can differ by chance, and cross-validation rightly follows that.
    error = pd.DataFrame([errors(user_spread, seed) for seed in range(4)]).mean()
    assert error["whole_scale"] < error["users_and_items"] < 1.05 * error["oracle"]
    assert error["items"] < error["base_rate"]
