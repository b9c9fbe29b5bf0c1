import numpy as np
import pytest
from sklearn import metrics

from relgaze.models.evaluation.metrics import Outcomes


@pytest.mark.parametrize("weighted", [False, True])
def test_scores_equal_those_of_scikit_learn(weighted):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=300)
    votes = (
        rng.integers(0, 4, (300, 3)) + [1, 0, 0] + np.eye(3)[labels] * (rng.random((300, 1)) < 0.5)
    )
    p = votes / votes.sum(axis=1, keepdims=True)  # with ties, and zeros for true classes
    weights = rng.poisson(1, 300).astype(float) if weighted else np.ones(300)
    given, predicted, two = {"sample_weight": weights}, p.argmax(axis=1), labels < 2
    loss = metrics.log_loss(labels, p, **given)
    share = p[two, 1] / (p[two, 1] + p[two, 0])
    outcomes = Outcomes.of(["I", "R", "C"], labels, p)
    assert outcomes.scores(weights) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(labels, predicted, **given),
            "balanced_accuracy": metrics.balanced_accuracy_score(labels, predicted, **given),
            "log_loss": loss,
            "perplexity": np.exp(loss),
            "auc": metrics.roc_auc_score(labels[two], share, sample_weight=weights[two]),
        }
    )
    assert outcomes.confusion().tolist() == metrics.confusion_matrix(labels, predicted).tolist()


@pytest.mark.parametrize(("classes", "folds"), [("RC", [0, 0]), ("IR", [0, 1])])
def test_there_is_no_auc_without_both_of_its_classes_in_a_fold(classes, folds):
    outcomes = Outcomes.of(list(classes), np.array([0, 1]), np.full((2, 2), 0.5), np.array(folds))
    assert "auc" not in outcomes.scores(np.ones(2))


def test_the_auc_counts_the_pairs_within_each_fold_and_without_r_is_of_c():
    rng = np.random.default_rng(0)
    labels, folds = rng.integers(2, size=60), rng.integers(3, size=60)
    p = (rng.integers(4, size=60) + labels + 2 * folds) / 10
    weights = rng.poisson(1, 60).astype(float)
    pairs = np.outer(weights * labels, weights * (1 - labels)) * (folds[:, None] == folds)
    wins = (p[:, None] > p) + (p[:, None] == p) / 2
    outcomes = Outcomes.of(["I", "C"], labels, np.column_stack([1 - p, p]), folds)
    assert outcomes.scores(weights)["auc"] == pytest.approx(np.average(wins, weights=pairs))


def test_a_mean_over_items_gives_a_small_item_the_say_of_a_large_one():
    p = np.array([[0.8, 0.2]] * 4)
    outcomes = Outcomes.of(["I", "R"], np.array([0, 0, 0, 1]), p)
    scores = outcomes.with_item_means(np.array([0, 0, 0, 1])).scores(np.ones(4))
    assert (scores["accuracy"], scores["accuracy_by_item"]) == pytest.approx((0.75, 0.5))
    assert scores["perplexity_by_item"] == pytest.approx(1 / np.sqrt(0.8 * 0.2))


def test_certainty_of_the_third_class_is_a_tie_between_the_other_two():
    outcomes = Outcomes.of(["I", "R", "C"], np.array([0, 1]), np.array([[0, 0, 1], [0.5, 0.5, 0]]))
    assert outcomes.scores(np.ones(2))["auc"] == 0.5
