import json
import pickle

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import ValidationError
from scipy import stats
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from relgaze.errors import InputError, InputWarning
from relgaze.models import HMMClassifier
from relgaze.models.trainers import TRAINERS
from tests.models.hmm.reference import ALL_FAMILIES, mixed_sequence

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def gaussian_data(n=60, seed=0):
    random = np.random.default_rng(seed)
    labels = np.array(["a", "b"] * (n // 2))
    sequences = [random.normal(label == "b", 1, (random.integers(1, 9), 2)) for label in labels]
    return sequences, labels


def mixed_data(n=90, seed=0):
    random = np.random.default_rng(seed)
    labels = np.arange(n) % 3
    return [mixed_sequence(random, random.integers(1, 7), label / 2) for label in labels], labels


def fit(sequences, labels, **settings):
    return HMMClassifier(**{"max_iter": 15, "random_state": 0} | settings).fit(sequences, labels)


def assert_probabilities(probabilities):
    assert np.isfinite(probabilities).all()
    assert_allclose(probabilities.sum(axis=1), 1)


def as_hmmlearn(model, c, **settings):
    peer = GaussianHMM(model.n_states, "diag", init_params="", covars_prior=0, **settings)
    peer.startprob_ = model.start_probabilities_[c]
    peer.transmat_ = model.transition_probabilities_[c]
    peer.means_ = np.column_stack([each["mean"][c] for each in model.emissions_])
    peer.covars_ = np.column_stack([each["variance"][c] for each in model.emissions_])
    return peer


@pytest.mark.parametrize("n_states", [2, 3])
def test_em_takes_hmmlearn_s_steps(instruction_set, n_states):
    sequences, labels = gaussian_data(80)
    sequences = [100 + 20 * sequence for sequence in sequences]
    settings = {"trainer": "em", "n_states": n_states, "tol": 0}
    start = fit(sequences, labels, max_iter=0, **settings)
    model = fit(sequences, labels, max_iter=8, **settings)

    history = np.log(0.5) * len(labels)
    for c, name in enumerate(model.classes_):
        own = [sequences[i] for i in np.flatnonzero(labels == name)]
        peer = as_hmmlearn(start, c, n_iter=8, tol=-np.inf)
        peer.fit(np.vstack(own), list(map(len, own)))
        history += np.array(peer.monitor_.history)
        ours = as_hmmlearn(model, c)
        for parameter in ("startprob_", "transmat_", "means_", "_covars_"):
            assert_allclose(getattr(ours, parameter), getattr(peer, parameter), rtol=1e-9)
    assert_allclose(model.history_.objective[:-1], history, rtol=1e-11)


@pytest.mark.c_core
def test_inference_on_a_long_sequence_is_hmmlearn_s(instruction_set):
    model = fit(*gaussian_data(), n_states=3)
    long = np.random.default_rng(1).normal(0.5, 1.5, (100_000, 2))
    peer = as_hmmlearn(model, 1, implementation="scaling")
    log_likelihood, posteriors = peer.score_samples(long)

    log_joint = log_likelihood + np.log(model.class_probabilities_[1])
    assert_allclose(model.predict_joint_log_proba([long])[0, 1], log_joint, rtol=1e-11)
    assert_allclose(model.state_posteriors([long], ["b"])[0], posteriors, atol=1e-10)
    assert_array_equal(model.viterbi_paths([long], ["b"])[0], peer.predict(long))


def test_states_are_those_of_the_predicted_class_unless_labels_are_given():
    sequences, labels = gaussian_data()
    model = fit(sequences, labels)
    unlabelled = np.vstack(model.state_posteriors(sequences))
    assert_array_equal(
        unlabelled, np.vstack(model.state_posteriors(sequences, model.predict(sequences)))
    )
    assert not np.allclose(unlabelled, np.vstack(model.state_posteriors(sequences, labels[::-1])))


def test_one_state_has_each_family_s_maximum_likelihood_estimate():
    sequences, labels = mixed_data()
    model = fit(sequences, labels, trainer="em", n_states=1, families=ALL_FAMILIES, end_state=True)
    rows = np.vstack(sequences[1::3])
    normal, skewed, flag, category, count, duration = (x[~np.isnan(x)] for x in rows.T)
    expected = [
        {"mean": normal.mean(), "variance": normal.var()},
        {"mean_of_log": np.log(skewed).mean(), "variance_of_log": np.log(skewed).var()},
        {"probabilities": [1 - flag.mean(), flag.mean()]},
        {"probabilities": [(category == value).mean() for value in (2, 5, 7)]},
        {"rate": count.mean()},
        {
            "probability_of_zero": (duration == 0).mean(),
            "mean_of_log": np.log(duration[duration > 0]).mean(),
        },
    ]
    for found, estimates in zip(model.emissions_, expected, strict=True):
        for name, estimate in estimates.items():
            assert_allclose(found[name][1, 0], estimate)
    assert_allclose(model.end_probabilities_[1, 0], len(sequences[1::3]) / len(rows))
    assert model.stop_reason_ == "converged"


def test_a_prior_acts_as_that_many_pooled_observations():
    counts = [np.array([[1], [2], [0]]), np.array([[9]])]
    model = fit(counts, [0, 1], trainer="em", n_states=1, families="poisson", prior_strength=2)
    assert_allclose(model.emissions_[0]["rate"][:, 0], [(3 + 2 * 3) / 5, (9 + 2 * 3) / 3])


@pytest.mark.parametrize("trainer", TRAINERS)
def test_no_variance_goes_under_the_floor(trainer):
    sequences, labels = gaussian_data()
    for sequence in sequences[::2]:
        sequence[:, 0] = 3
    model = fit(sequences, labels, trainer=trainer, prior_strength=0, variance_floor=0.02)
    floor = 0.02 * np.vstack(sequences)[:, 0].var()
    assert_allclose(model.emissions_[0]["variance"].min(), floor, rtol=1e-6)


def test_a_missing_value_is_integrated_out():
    model = fit(*gaussian_data())
    grid = np.linspace(-60, 60, 4001)
    filled = [np.array([[0.2, 1.0], [value, -0.4], [1.5, 0.3]]) for value in grid]
    integral = np.exp(model.predict_joint_log_proba(filled)).sum(axis=0) * (grid[1] - grid[0])
    gap = np.array([[0.2, 1.0], [np.nan, -0.4], [1.5, 0.3]])
    assert_allclose(
        np.exp(model.predict_joint_log_proba([gap, np.ma.masked_equal(filled[0], -60)])),
        [integral] * 2,
    )


def test_length_is_evidence_only_with_an_end_state():
    lengths = np.r_[np.full(20, 2), np.full(20, 10)]
    sequences, labels = [np.ones((length, 1)) for length in lengths], lengths
    blind = fit(sequences, labels, trainer="em", n_states=1)
    assert_allclose(blind.predict_proba(sequences), 0.5)

    model = fit(sequences, labels, trainer="em", n_states=1, end_state=True)
    geometric = stats.geom.pmf(4, [1 / 2, 1 / 10])
    assert_allclose(model.predict_proba([np.ones((4, 1))])[0], geometric / geometric.sum())


@pytest.mark.parametrize("trainer", TRAINERS)
def test_classes_that_differ_only_in_their_order_are_told_apart(trainer):
    random = np.random.default_rng(0)
    labels = np.arange(120) % 2
    orders = np.array([[-1, -1, -1, 1, 1, 1], [-1, 1, -1, 1, -1, 1]])
    sequences = (orders[labels] + random.normal(0, 0.4, (120, 6)))[..., None]
    assert fit(sequences[:60], labels[:60], trainer=trainer).score(sequences[60:], labels[60:]) == 1


def test_restarts_are_seeded_and_keep_the_best():
    data, settings = mixed_data(), {"families": ALL_FAMILIES, "n_states": 3}
    shared = np.random.RandomState(0)
    singles = [fit(*data, random_state=shared, **settings).history_.objective[-1] for _ in range(4)]
    assert len(set(singles)) == 4
    assert fit(*data, n_init=4, **settings).history_.objective[-1] == max(singles)


def with_constant_feature(sequences, labels):
    return [np.c_[s, np.full(len(s), 7.0)] for s in sequences], labels


def with_missing_feature(sequences, labels):
    return [np.c_[s, np.full(len(s), np.nan)] for s in sequences], labels


def with_feature_missing_in_one_class(sequences, labels):
    return [
        s * [1, np.nan if c == "a" else 1] for s, c in zip(sequences, labels, strict=True)
    ], labels


AWKWARD = {
    "length 1": lambda s, c: ([each[:1] for each in s], c),
    "length 100,000": lambda s, c: ([np.tile(s[0][:1], (100_000, 1)), *s[1:]], c),
    "constant feature": with_constant_feature,
    "wholly missing feature": with_missing_feature,
    "feature missing in one class": with_feature_missing_in_one_class,
    "nothing observed": lambda s, c: ([each * np.nan for each in s], c),
    "class of one row": lambda s, c: ([s[0][:1], *s[1:]], ["c", *c[1:]]),
    "two examples": lambda s, c: ([s[0][:1], s[1][:1]], c[:2]),
    "tiny units": lambda s, c: ([each * 1e-150 for each in s], c),
    "huge units": lambda s, c: ([each * 1e90 for each in s], c),
    "far apart": lambda s, c: ([x + 1e3 * (y == "a") for x, y in zip(s, c, strict=True)], c),
}


@pytest.mark.long
@pytest.mark.parametrize("prior_strength", [0, 1])
@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize("make", AWKWARD.values(), ids=AWKWARD)
def test_awkward_data_gives_finite_answers(make, trainer, prior_strength):
    sequences, labels = make(*gaussian_data(20))
    settings = {"max_iter": 4, "tol": 0, "end_state": True, "prior_strength": prior_strength}
    model = fit(sequences, labels, trainer=trainer, **settings)
    assert np.isfinite(model.history_.objective).all()
    assert_probabilities(model.predict_proba(sequences))
    assert_probabilities(np.vstack(model.state_posteriors(sequences)))
    HMMClassifier.from_dict(model.to_dict())


@pytest.mark.parametrize("make", [with_constant_feature, with_missing_feature])
def test_a_feature_that_never_varied_is_ignored(make):
    sequences, labels = gaussian_data()
    model = fit(*make(sequences, labels))
    changed = [np.c_[s, np.full(len(s), -3.0)] for s in sequences]
    assert_array_equal(
        model.predict_proba(changed), fit(sequences, labels).predict_proba(sequences)
    )


@pytest.mark.parametrize("trainer", TRAINERS)
def test_a_far_outlier_is_reported_and_leaves_its_feature_useful(trainer):
    sequences, labels = gaussian_data(200)
    sequences = [sequence[:, :1] for sequence in sequences]
    spoilt = [np.array([[1e60]]), *sequences[1:]]
    with pytest.warns(InputWarning, match="Feature 0 has 1 value"):
        model = fit(spoilt, labels, trainer=trainer)
    assert model.score(sequences, labels) > 0.7
    with pytest.warns(InputWarning):
        assert_probabilities(model.predict_proba(spoilt))


def test_an_unseen_category_counts_as_missing():
    sequences, labels = mixed_data()
    model = fit(sequences, labels, families=ALL_FAMILIES)
    unseen, missing = sequences[0].copy(), sequences[0].copy()
    unseen[:, 3], missing[:, 3] = 99, np.nan
    assert_array_equal(model.predict_proba([unseen]), model.predict_proba([missing]))


GOOD = np.array([[1.0, 2.0], [2.0, 1.0]])


@pytest.mark.parametrize(
    ("sequences", "labels", "settings", "message"),
    [
        ([], [], {}, "no sequences"),
        (None, [], {}, "Expected a list"),
        ([GOOD, np.empty((0, 2))], [0, 1], {}, "Sequence 1 is empty"),
        ([GOOD, np.ones(2)], [0, 1], {}, r"Sequence 1 has shape \(2,\).*reshape"),
        ([GOOD, np.ones((2, 3))], [0, 1], {}, "Sequence 1 has 3 features, but sequence 0 has 2"),
        ([GOOD, [["a", "b"]]], [0, 1], {}, "Sequence 1 is not an array of numbers"),
        ([GOOD, GOOD * [1, np.inf]], [0, 1], {}, "sequence 1, row 0, feature 1 is inf"),
        ([GOOD, GOOD - 1], [0, 1], {"families": "lognormal"}, "sequence 1, row 0.*positive"),
        ([GOOD, GOOD], [0, 1], {"families": "bernoulli"}, "feature 0 is 2.*0 or 1"),
        ([GOOD, GOOD / 2], [0, 1], {"families": "poisson"}, "is 0.5.*counts"),
        ([GOOD, -GOOD], [0, 1], {"families": "duration"}, "is -1.*zero or positive"),
        ([np.arange(300)[:, None]] * 2, [0, 1], {"families": "categorical"}, "300 categories"),
        ([GOOD, GOOD], [0, 1], {"families": ["gaussian"]}, "1 families for 2 features"),
        ([GOOD, GOOD], [0, 1], {"families": "gausian"}, "Did you mean 'gaussian'"),
        ([GOOD, GOOD], [0], {}, "one label for each sequence"),
        ([GOOD, GOOD], ["a", np.nan], {}, "Sequence 1 has no label"),
        ([GOOD, GOOD], ["a", "a"], {}, "needs two classes"),
        ([GOOD, GOOD], [0, 1], {"trainer": "DEM"}, "Did you mean 'dem'"),
        ([GOOD, GOOD], [0, 1], {"n_states": 0}, "n_states must be a whole number from 1"),
        ([GOOD, GOOD], [0, 1], {"tol": "small"}, "tol must be a number"),
    ],
)
def test_bad_input_is_refused_clearly(sequences, labels, settings, message):
    with pytest.raises(InputError, match=message):
        fit(sequences, labels, **settings)


def test_prediction_checks_its_input():
    with pytest.raises(NotFittedError):
        HMMClassifier().predict([GOOD])
    model = fit(*gaussian_data())
    with pytest.raises(InputError, match="have 3 features, but the model was fitted on 2"):
        model.predict([np.ones((4, 3))])
    with pytest.raises(InputError, match="no class 'z'"):
        model.viterbi_paths([GOOD], ["z"])


def test_it_works_with_scikit_learn_s_tools():
    sequences, labels = gaussian_data()
    model = HMMClassifier(max_iter=5, n_threads=2, random_state=0)
    search = GridSearchCV(model, {"n_states": [1, 2]}, cv=2, error_score="raise")
    search.fit(sequences, labels)
    assert search.best_score_ > 0.7
    best = search.best_estimator_
    for twin in (pickle.loads(pickle.dumps(best)), clone(best).fit(sequences, labels)):
        assert_array_equal(twin.predict_proba(sequences), best.predict_proba(sequences))


@pytest.fixture
def stored():
    return fit(*mixed_data(), families=ALL_FAMILIES, end_state=True).to_dict()


def test_a_stored_model_predicts_the_same(stored):
    sequences, labels = mixed_data()
    model = fit(sequences, labels, families=ALL_FAMILIES, end_state=True)
    restored = HMMClassifier.from_dict(json.loads(json.dumps(stored, allow_nan=False)))
    assert_array_equal(restored.predict_proba(sequences), model.predict_proba(sequences))
    assert_array_equal(restored.predict(sequences), model.predict(sequences))


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["n_states"], 3, "start_probabilities must hold 3 by 3"),
        (["classes"], [2, 1, 0], "sorted and distinct"),
        (["families", 0], "cauchy", "no family 'cauchy'"),
        (["class_probabilities", 0], 0.9, "sum to 1"),
        (["start_probabilities", 0], [1.0, 1e-200], "above their floors"),
        (["emissions", 3, "means", 0, 0], [2.0, 1.0], "above their floors"),
        (["emissions", 3, "means", 0, 0], [1e300, 1e300], "above their floors"),
        (["emissions", 3, "term", "scale"], 0.0, "scale"),
        (["emissions", 0, "term", "feature"], 6, "feature that the model does not have"),
        (["move_probabilities", 0, 0, 0], float("nan"), "finite"),
    ],
)
def test_a_damaged_stored_model_is_refused(stored, place, value, message):
    inner = stored
    for key in place[:-1]:
        inner = inner[key]
    inner[place[-1]] = value
    with pytest.raises((InputError, ValidationError), match=message):
        HMMClassifier.from_dict(stored)
