"""`logistic`, `trees`, `gp` and `svm`, on summaries that each test makes up."""

import json

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from relgaze.errors import InputError
from relgaze.models.evaluation.splits import Fold
from relgaze.models.evaluation.tuning import choose_setting
from relgaze.models.features.summaries import Summaries
from relgaze.models.kernels import GaussianProcess, LargeMargin
from relgaze.models.summaries.boosting import BoostedTrees, boost
from relgaze.models.summaries.logistic import Logistic
from tests.invented import invented_batch

CLASSIFIERS = [Logistic, BoostedTrees, GaussianProcess, LargeMargin]


def restored(model):
    return type(model).from_dict(json.loads(json.dumps(model.to_dict(), allow_nan=False)))


@pytest.fixture
def summarised_as(monkeypatch):
    """Make `x` the summaries of every batch."""

    summaries = Summaries.fit(invented_batch(n_participants=1, n_items=2))

    def use(x):
        names = tuple(f"column_{number}" for number in range(x.shape[1]))
        monkeypatch.setattr(Summaries, "fit_transform", lambda *_: (summaries, x))
        monkeypatch.setattr(Summaries, "transform", lambda *_: x)
        monkeypatch.setattr(Summaries, "from_dict", lambda _: summaries)
        object.__setattr__(summaries, "names", names)

    return use


def noisy(labels, seed, missing=0.0):
    """Three columns, two of which lean with the class, and the true probabilities."""
    random = np.random.default_rng(seed)
    means = np.array([[1.0, 0, 0], [-0.5, 0.8, 0], [0, -0.8, 0]])[: labels.max() + 1]
    x = means[labels] + random.normal(size=(len(labels), 3))
    x[random.random(x.shape) < missing] = np.nan
    log_densities = -np.nansum((x[:, None] - means) ** 2, axis=2) / 2
    return x, softmax(log_densities + np.log(np.bincount(labels)), axis=1)


def labelled(screen, **design):
    batch = invented_batch(labels=screen, **design)
    return batch, np.unique(batch.index["label"], return_inverse=True)[1]


@pytest.mark.parametrize("screen", ["IIIRRC", "IIR"])
def test_stored_logistic_predicts_as_scikit_learn_does(summarised_as, screen):
    batch, labels = labelled(screen)
    x, new = (noisy(labels, seed, missing=0.1)[0] for seed in (0, 1))
    summarised_as(x)
    model = Logistic().fit(batch)
    peer = LogisticRegression(C=model.training_summary()["prior_variance"])
    expected = peer.fit(np.nan_to_num(x), labels).predict_proba(np.nan_to_num(new))
    summarised_as(new)
    np.testing.assert_allclose(restored(model).predict_proba(batch), expected)


@pytest.mark.parametrize("screen", ["IIIRRC", "IIR"])
def test_stored_trees_predict_as_scikit_learn_does(summarised_as, screen):
    batch, labels = labelled(screen)
    x, new = (noisy(labels, seed, missing=0.1)[0] for seed in (0, 1))
    # Only its absence tells anything, which makes splits at infinity.
    x[:, 2] = np.where(labels == 1, np.nan, x[:, 2])
    summarised_as(x)
    model = BoostedTrees().fit(batch)
    peer = boost(x, labels, model.training_summary()["rounds"], model.random_state)
    summarised_as(new)
    np.testing.assert_allclose(restored(model).predict_proba(batch), peer.predict_proba(new))


@pytest.mark.parametrize("model_class", CLASSIFIERS)
def test_probabilities_are_near_the_true_ones_despite_gaps(summarised_as, model_class):
    batch, labels = labelled("IIIRRC", n_items=30)
    summarised_as(noisy(labels, 0, missing=0.15)[0])
    model = model_class().fit(batch)
    new, truth = noisy(labels, 1, missing=0.15)
    summarised_as(new)
    error = np.abs(restored(model).predict_proba(batch) - truth).mean()
    assert error < np.abs(truth.mean(axis=0) - truth).mean() / 2.5


@pytest.mark.parametrize("model_class", [GaussianProcess, LargeMargin])
def test_kernels_learn_a_border_that_no_line_follows(summarised_as, model_class):
    batch, labels = labelled("IIRR")

    def crossed(seed):
        x = np.random.default_rng(seed).normal(size=(len(labels), 2))
        x[:, 1] = np.abs(x[:, 1]) * np.sign(x[:, 0]) * (2 * labels - 1)
        return x

    summarised_as(crossed(0))
    model = model_class().fit(batch)
    summarised_as(crossed(1))
    assert (model.predict_proba(batch).argmax(axis=1) == labels).mean() > 0.85


@pytest.mark.parametrize("model_class", CLASSIFIERS)
def test_a_single_trial_can_be_learned_and_predicted(model_class):
    batch = invented_batch(n_participants=1, n_items=1, labels="IRC")
    probabilities = restored(model_class().fit(batch)).predict_proba(batch)
    assert probabilities.min() > 0.01
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_a_model_without_end_cues_has_fewer_summaries_and_a_file_of_its_own():
    class Early(Logistic):
        end_cues = False

    batch = invented_batch(n_participants=2, n_items=2)
    early, late = Early().fit(batch), Logistic().fit(batch)
    assert set(early.summaries_.names) < set(late.summaries_.names)
    with pytest.raises(InputError, match="end_cues must be false"):
        Early.from_dict(late.to_dict())


def test_the_setting_is_chosen_on_all_folds_together():
    labels = np.array([0, 1, 1])
    folds = [Fold(np.array([1, 2]), np.array([0])), Fold(np.array([0]), np.array([1, 2]))]
    shares = [0.1, 0.4, 0.7, 0.9, 1.0]

    def predict(fold):
        return (np.tile([1 - share, share], (len(fold.test), 1)) for share in shares)

    assert choose_setting(shares[:2], [], labels, predict) == 0.4
    assert choose_setting(shares, folds, labels, predict) == 0.7
