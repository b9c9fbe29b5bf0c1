"""BayesianHMMClassifier, as a user meets it. tests/models/samplers checks its posterior."""

import json

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from relgaze.errors import InputError
from relgaze.models import BayesianHMMClassifier
from relgaze.models.hmm import bayesian
from relgaze.models.hmm.estimator import Training
from relgaze.models.samplers import NoUTurn
from relgaze.models.samplers.diagnostics import r_hat
from tests.models.hmm.reference import ALL_FAMILIES, mixed_sequence

pytestmark = [
    pytest.mark.long,
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]

BRIEF = {"n_chains": 2, "n_draws": 12, "n_warmup": 8, "n_init": 1, "random_state": 0}


def examples(n=20):
    random = np.random.default_rng(0)
    labels = ["a", "b"] * (n // 2)
    return [mixed_sequence(random, 4, shift=label == "b") for label in labels], labels


def brief(**settings):
    usual = {"sampler": NoUTurn(max_depth=3), "families": ALL_FAMILIES, **BRIEF}
    return BayesianHMMClassifier(**usual | settings)


@pytest.fixture(scope="module")
def fitted():
    with pytest.warns(ConvergenceWarning, match="have not mixed"):
        return brief(n_kept=16).fit(*examples())


def test_predictions_summarise_the_kept_draws_however_they_are_split(fitted, monkeypatch):
    sequences, labels = examples()
    draws = fitted.predict_draws(sequences)
    assert draws.shape == (16, 20, 2)
    monkeypatch.setattr(bayesian, "_SEQUENCES_AT_ONCE", 7)
    np.testing.assert_allclose(fitted.predict_proba(sequences), draws.mean(axis=0))
    np.testing.assert_allclose(
        fitted.predict_intervals(sequences), np.quantile(draws, [0.025, 0.975], axis=0)
    )
    assert fitted.score(sequences, labels) > 0.8


def test_threads_change_no_draw(fitted):
    threaded = clone(fitted).set_params(n_threads=2).fit(*examples())
    np.testing.assert_array_equal(threaded.chains_.positions, fitted.chains_.positions)


def test_swapped_states_are_not_taken_for_a_failure_to_mix():
    random = np.random.default_rng(0)
    labels = np.arange(60) % 2
    sequences = [random.choice([-4, 4], (5, 1)) + random.normal(c / 2, 1, (5, 1)) for c in labels]
    model = BayesianHMMClassifier(
        2, "joint", prior_strength=1, n_draws=120, n_warmup=40, n_init=1, random_state=0
    ).fit(sequences, labels)
    assert r_hat(model.chains_.positions).max() > 1.5
    assert model.diagnostics_.mixed


def test_a_chain_starts_from_the_best_hmm_of_each_class():
    model = brief()
    given = model._training_set(*examples(), None)
    training = Training(given, 1.0)
    mode = training.best_run("em", 1, 100, 1e-9, np.random.RandomState(0)).point

    def spoiled(number):
        parameters = mode.parameters.copy()
        named = given.structure.unflatten(parameters)
        for part in (named.starts, named.moves, *named.emissions):
            part[number] = part[1 - number]
        return training.problem.evaluate(parameters, "joint")

    best = training.best_of_each_class([spoiled(0), spoiled(1)])
    np.testing.assert_array_equal(best.parameters, mode.parameters)


def test_a_stored_model_predicts_the_same(fitted):
    restored = BayesianHMMClassifier.from_dict(json.loads(json.dumps(fitted.to_dict())))
    sequences, _ = examples()
    np.testing.assert_array_equal(
        restored.predict_draws(sequences), fitted.predict_draws(sequences)
    )


@pytest.mark.parametrize(
    "damage",
    [
        lambda draws: [],
        lambda draws: [draws[0], draws[1][1:]],
        lambda draws: [[1e3] * len(draws[0])],
        lambda draws: [[-1e308] * len(draws[0])],
    ],
)
def test_damaged_draws_are_refused(fitted, damage):
    stored = fitted.to_dict()
    with pytest.raises((InputError, ValidationError), match="draws"):
        BayesianHMMClassifier.from_dict(stored | {"draws": damage(stored["draws"])})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"posterior": "Joint"}, "Did you mean 'joint'"),
        ({"sampler": "gibbs"}, "hmc, metropolis"),
        ({"prior_strength": 0}, "prior_strength must be"),
        ({"n_draws": 3}, "n_draws must be"),
        ({"thin": 1.5}, "thin must be a whole number"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        brief(**settings).fit(*examples())


def test_misuse_is_refused(fitted):
    sequences, _ = examples()
    with pytest.raises(InputError, match='posterior="joint"'):
        brief().fit(sequences, ["a"] * 20)
    with pytest.raises(InputError, match="no parameter to sample"):
        BayesianHMMClassifier(1, "joint").fit([np.ones((2, 1))], ["a"])
    with pytest.raises(InputError, match="level must be"):
        fitted.predict_intervals(sequences, 95)
    with pytest.raises(NotFittedError):
        brief().predict(sequences)
