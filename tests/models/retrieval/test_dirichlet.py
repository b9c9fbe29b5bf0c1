import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from relgaze.errors import InputError, InputWarning
from relgaze.models.retrieval.dirichlet import DirichletMixture, conditional_loss
from relgaze.models.retrieval.linear_mix import LinearMix

both = pytest.mark.parametrize("mixture", [DirichletMixture])
ALPHAS = {
    "gaze": np.array([[4, 2, 1], [2, 3, 2], [1, 2, 5.0]]),
    "ratings": np.array([[3, 1, 2], [2, 4, 1], [2, 2, 2.0]]),
}
PRIOR = np.array([0.5, 0.3, 0.2])


def drawn(n, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.choice(3, n, p=PRIOR)
    gammas = {name: rng.gamma(alpha[labels]) for name, alpha in ALPHAS.items()}
    return {name: g / g.sum(axis=1, keepdims=True) for name, g in gammas.items()}, labels


def bayes(sources, alphas, prior):
    densities = [
        np.column_stack([stats.dirichlet(alpha).pdf(values.T) for alpha in alphas[name]])
        for name, values in sources.items()
    ]
    joint = prior * np.prod(densities, axis=0)
    return joint / joint.sum(axis=1, keepdims=True)


def binary(p):
    return np.column_stack([1 - np.asarray(p), p])


def test_predictions_are_bayes_rule_on_scipys_densities():
    model, (new, _) = DirichletMixture().fit(*drawn(300)), drawn(20, 1)
    expected = bayes(new, model.alphas(*new), np.exp(model.log_prior_))
    assert model.predict_proba(new) == pytest.approx(expected)


def test_the_gradient_matches_finite_differences():
    sources, labels = drawn(50)
    logs = [np.log(sources["gaze"]), np.log(binary(sources["ratings"][:, 0]))]
    at, rest = np.random.default_rng(0).normal(size=15), (logs, labels, np.log(PRIOR))
    numeric = approx_fprime(at, lambda x: conditional_loss(x, *rest)[0])
    assert conditional_loss(at, *rest)[1] == pytest.approx(numeric, abs=1e-3)


def test_without_a_prior_it_is_logistic_regression_on_log_probabilities():
    sources, labels = drawn(600)
    logs = np.log(np.hstack(list(sources.values())))
    peer = LogisticRegression(C=1e12, tol=1e-10, max_iter=5000).fit(logs, labels)
    ours = DirichletMixture(penalty=0).fit(sources, labels).predict_proba(sources)
    assert ours == pytest.approx(peer.predict_proba(logs), abs=1e-3)


@pytest.mark.parametrize("kept", [["gaze"], ["ratings"], ["gaze", "ratings"]])
def test_it_finds_the_true_posterior_given_any_sources(kept):
    model, (new, _) = DirichletMixture().fit(*drawn(4000)), drawn(200, 1)
    new = {name: new[name] for name in kept}
    assert np.abs(model.predict_proba(new) - bayes(new, ALPHAS, PRIOR)).mean() < 0.015


def test_a_source_regains_its_full_weight_when_its_twin_is_missing():
    rng = np.random.default_rng(0)
    truth = binary(rng.beta(2, 3, 4000))
    labels = rng.random(4000) < truth[:, 1]
    model = DirichletMixture().fit({"a": truth, "b": truth}, labels)
    for given in ({"a": truth, "b": truth}, {"a": truth, "b": truth * np.nan}):
        assert np.abs(model.predict_proba(given) - truth).mean() < 0.015


def test_sources_never_seen_together_count_as_independent():
    (sources, labels), (new, _) = drawn(8000), drawn(200, 1)
    sources["gaze"][::2] = sources["ratings"][1::2] = np.nan
    predicted = DirichletMixture().fit(sources, labels).predict_proba(new)
    assert np.abs(predicted - bayes(new, ALPHAS, PRIOR)).mean() < 0.015


def test_a_source_never_seen_in_training_is_believed():
    model = DirichletMixture().fit({"gaze": np.full((30, 2), np.nan)}, [0, 0, 1] * 10)
    assert model.predict_proba({"gaze": binary([0.9])}) == pytest.approx(binary([0.9]))


def test_a_timid_source_is_sharpened():
    rng = np.random.default_rng(0)
    evidence = rng.normal(size=3000)
    truth = binary(stats.logistic.cdf(2 * evidence - 1))
    timid = {"query": binary(0.5 + evidence / 100)}
    model = DirichletMixture().fit(timid, rng.random(3000) < truth[:, 1])
    assert np.abs(model.predict_proba(timid) - truth).mean() < 0.02


def test_a_source_may_have_more_columns_than_there_are_classes():
    sources, labels = drawn(3000)
    predicted = DirichletMixture().fit(sources, labels == 0).predict_proba(sources)
    assert np.abs(predicted[:, 1] - bayes(sources, ALPHAS, PRIOR)[:, 0]).mean() < 0.04
    with pytest.raises(InputError, match="a column for each class"):
        LinearMix().fit(sources, labels == 0)


def test_the_linear_mix_finds_the_weights_that_made_the_labels():
    rng = np.random.default_rng(0)
    a, b = (binary(rng.beta(0.5, 0.5, 5000)) for _ in "ab")
    model = LinearMix().fit({"a": a, "b": b}, rng.random(5000) < (0.8 * a + 0.2 * b)[:, 1])
    weight = model.weights_["a"]
    assert weight == pytest.approx(0.8, abs=0.03)
    expected = weight * a + (1 - weight) * b
    assert model.predict_proba({"a": a, "b": b}) == pytest.approx(expected, abs=1e-5)
    assert model.predict_proba({"b": b}) == pytest.approx(b, abs=1e-5)


@both
def test_contributions_sum_to_the_logits_and_are_zero_where_missing(mixture):
    sources, labels = drawn(200)
    sources["gaze"][::2] = sources["ratings"][::3] = np.nan
    model = mixture().fit(sources, labels)
    parts, predicted = model.contributions(sources), model.predict_proba(sources)
    assert softmax(model.log_prior_ + sum(parts.values()), axis=1) == pytest.approx(predicted)
    assert not parts["gaze"][::2].any()
    assert parts["gaze"][1::2].all()
    assert predicted[0] == pytest.approx(np.bincount(labels) / 200)


def test_few_examples_of_a_class_raise_a_warning():
    with pytest.warns(InputWarning, match="only 2 of the rarest"):
        DirichletMixture().fit({"a": binary([0.5] * 50)}, [0] * 48 + [1] * 2)


@both
@pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")
def test_two_examples_and_certain_sources_give_no_certainty(mixture):
    model = mixture().fit({"a": np.eye(2), "b": np.eye(2)}, ["no", "yes"])
    predicted = model.predict_proba({"a": binary([0, 1, 1]), "b": binary([1, 0, 1])})
    assert predicted[:2] == pytest.approx(0.5, abs=0.01)
    assert predicted[2, 1] > 0.5
    assert (predicted > 0).all()


@both
def test_no_rows_give_no_predictions(mixture):
    assert mixture().fit(*drawn(100)).predict_proba({"gaze": np.empty((0, 3))}).shape == (0, 3)


@both
@pytest.mark.parametrize(
    ("sources", "labels", "message"),
    [
        ({}, [], "no source"),
        ({"a": np.empty((0, 2))}, [], "two classes"),
        ({"a": np.eye(2)}, [1, 1], "two classes"),
        ({"a": np.eye(2)}, [0, 1, 1], "one label for each"),
        ({"a": np.eye(2)}, ["yes", np.nan], "unlabelled"),
        ({"a": [0.2, 0.7]}, [0, 1], "1 - p and p"),
        ({"a": [["x", "y"]]}, [0], "table of numbers"),
        ({"a": [[0.5, 0.5], [0.2, np.nan]]}, [0, 1], "index 1"),
        ({"a": [[20, 80], [50, 50]]}, [0, 1], "sum to 1"),
        ({"a": [[-1, 2], [0, 1]]}, [0, 1], "index 0"),
        ({"a": np.eye(2), "b": binary([0.5])}, [0, 1], "'b' has 1"),
    ],
)
def test_bad_training_data_is_refused(mixture, sources, labels, message):
    with pytest.raises(InputError, match=message):
        mixture().fit(sources, labels)


@both
def test_a_source_unlike_trainings_is_refused(mixture):
    model = mixture().fit(*drawn(100))
    with pytest.raises(InputError, match="Did you mean 'gaze'"):
        model.predict_proba({"gaz": np.eye(3)})
    with pytest.raises(InputError, match="had 3 in training"):
        model.predict_proba({"gaze": np.eye(2)})
