import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from relgaze.errors import InputError, InputWarning
from relgaze.models.retrieval.urp import UserRatingProfile

LIKES = np.where(np.arange(3)[:, None] == np.arange(60) % 3, 0.9, 0.1)
"""Three tastes, each for its own third of the items."""


def quick(**settings):
    fixed = {"n_attitudes": 3, "user_strength": 0.5, "item_strength": 1.0, "n_draws": 8}
    return UserRatingProfile(**fixed | settings)


@pytest.fixture(scope="module")
def tastes():
    rng = np.random.default_rng(0)
    users, items = np.nonzero(rng.random((45, 60)) < 0.7)
    return users, items, (rng.random(len(users)) < LIKES[users % 3, items]).astype(float)


@pytest.fixture(scope="module")
def model(tastes):
    return UserRatingProfile().fit(*tastes)


def test_held_out_ratings_choose_settings_that_find_the_tastes(model):
    best = model.selection_.loc[model.selection_["perplexity"].idxmin()]
    assert model.n_attitudes_ == best["n_attitudes"] >= 3
    assert model.item_strength_ == best["item_strength"] <= 2
    users, items = np.indices((45, 60)).reshape(2, -1)
    assert np.abs(model.predict_proba(users, items)[:, 1] - LIKES[users % 3, items]).mean() < 0.1


def test_without_tastes_the_prior_finds_leniency_and_item_effects():
    rng = np.random.default_rng(1)
    truth = expit(rng.normal(size=(60, 1)) + rng.normal(size=60))
    seen = rng.random(truth.shape) < 0.7
    fitted = UserRatingProfile(6).fit(*np.nonzero(seen), rng.random(seen.sum()) < truth[seen])
    assert fitted.n_attitudes_ == 6
    assert fitted.item_strength_ >= 8
    assert np.abs(fitted.predict_proba(*np.nonzero(~seen))[:, 1] - truth[~seen]).mean() < 0.09


def test_surer_evidence_moves_a_new_user_further(model):
    rated, wanted = [0, 3, 6, 9], range(12, 60, 3)
    liking = [
        model.fold_in(rated, [[1 - sure, sure]] * 4, wanted)[:, 1].mean()
        for sure in (0.1, 0.5, 0.7, 1.0)
    ]
    assert (np.diff(liking) > 0.05).all()


def test_folding_in_ignores_a_rows_factor_and_multiplies_repeats(model):
    once = model.fold_in([0, 1], [[1, 6], [2, 1]], range(9))
    again = model.fold_in([0, 1, 0], [[1e-200, 2e-200], [20, 10], [1e-200, 3e-200]], range(9))
    np.testing.assert_allclose(once, again)


def test_unknown_users_and_items_get_the_average(model, tastes):
    nobody = model.predict_proba(["new", "new"], [0, "unseen"])
    np.testing.assert_allclose(model.fold_in([], [], [0, "unseen"]), nobody)
    assert nobody[1, 1] == pytest.approx(tastes[2].mean(), abs=0.07)
    assert model.predict_proba([], []).shape == model.fold_in([], [], []).shape == (0, 2)


def test_the_seed_decides_the_result(tastes):
    first, same, other = (
        clone(quick(random_state=seed)).fit(*tastes).predict_proba([0, 1], [0, 0])
        for seed in (5, 5, 6)
    )
    assert (first == same).all()
    assert (first != other).all()


def test_one_rating_on_a_given_scale_rules_nothing_out():
    proba = UserRatingProfile(levels=[1, 0]).fit(["a"], ["x"], [1]).predict_proba(["a"], ["x"])
    assert 0 < proba[0, 0] < proba[0, 1]
    assert proba.sum() == pytest.approx(1)


def test_the_last_of_repeated_ratings_counts():
    with pytest.warns(InputWarning, match="1 of the ratings repeat"):
        repeated = quick().fit(["a", "a", "b"], ["x", "x", "y"], [0, 1, 0])
    single = quick().fit(["a", "b"], ["x", "y"], [1, 0])
    assert (repeated.predict_proba(["a"], ["x"]) == single.predict_proba(["a"], ["x"])).all()


@pytest.mark.parametrize(
    ("settings", "columns", "message"),
    [
        ({}, ([], [], []), "no ratings"),
        ({}, (["a"], ["x", "y"], [1]), "one length"),
        ({}, (["a"], ["x"], [np.nan]), r"ratings\[0\] is missing"),
        ({}, ([None], ["x"], [1]), r"users\[0\] is missing"),
        ({}, (range(40), range(40), range(40)), "Round them"),
        ({"levels": [0, 1]}, (["a"], ["x"], [2]), "'a' rates item 'x' as 2, which is off"),
        ({"n_attitudes": 0}, (["a"], ["x"], [1]), "1 to 256"),
        ({"item_strength": "high"}, (["a"], ["x"], [1]), "item_strength"),
        ({"n_chains": 0}, (["a"], ["x"], [1]), "n_chains"),
    ],
)
def test_bad_training_input_is_refused(settings, columns, message):
    with pytest.raises(InputError, match=message):
        quick(**settings).fit(*columns)


@pytest.mark.parametrize(
    ("likelihoods", "message"),
    [
        ([[1, 0, 0], [1, 0, 0]], r"Give \(2, 2\)"),
        ([[1, 0], [np.nan, 1]], r"likelihoods\[1\]"),
        ([[-1, 2], [1, 1]], r"likelihoods\[0\]"),
        ([[1, 0], [0, 1]], "'7' rule out every level"),
    ],
)
def test_bad_likelihoods_are_refused(model, likelihoods, message):
    with pytest.raises(InputError, match=message):
        model.fold_in([7, 7], likelihoods, [0])


def test_predicting_needs_a_fit():
    with pytest.raises(NotFittedError):
        UserRatingProfile().predict_proba(["a"], ["x"])
