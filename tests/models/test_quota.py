from itertools import permutations

import numpy as np
import pytest

from relgaze.errors import InputError
from relgaze.models import quota as module
from relgaze.models.quota import (
    apply_quota,
    check_quota,
    estimate_rates,
    infer_quota,
    parse_quota,
    rates_from_counts,
)
from tests.invented import as_batch, invented_batch, invented_visits

QUESTION = {"I": 5, "R": 4, "C": 1}
CLASSES = ["C", "I", "R"]


def enumerated(likelihoods, counts):
    """Marginals over every arrangement. `likelihoods` has a row for each sentence on the screen."""
    slots = np.arange(len(likelihoods))
    joint = np.zeros_like(likelihoods)
    for labels in set(permutations(np.repeat(np.arange(len(counts)), counts))):
        joint[slots, labels] += likelihoods[slots, labels].prod()
    return joint / joint.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("counts", [(1, 3, 2), (4, 2), (1, 1, 2, 1), (2, 0, 2)])
def test_marginals_are_those_of_enumeration(counts, monkeypatch):
    monkeypatch.setattr(module, "_STATES_IN_MEMORY", 50)
    rng = np.random.default_rng(0)
    classes, total = list("abcd"[: len(counts)]), sum(counts)
    trials = rng.permutation(np.repeat(7 * np.arange(total), np.arange(total) + 1))
    p = rng.dirichlet(np.ones(len(counts)), len(trials))
    prior, unread = rng.dirichlet(np.ones(len(counts)), 2)
    quota = dict(reversed(list(zip(classes, counts, strict=True))))
    found = apply_quota(p, classes, trials, quota, prior=prior, unread=unread)
    for trial in set(trials):
        read = p[trials == trial] / prior
        screen = np.vstack([read, np.tile(unread, (total - len(read), 1))])
        np.testing.assert_allclose(found[trials == trial], enumerated(screen, counts)[: len(read)])


def test_estimated_rates_give_the_posterior_of_the_process_that_made_the_data():
    counts, skipped = np.array([1, 3, 2]), np.array([0.02, 0.5, 0.2])
    quota = dict(zip(CLASSES, counts.tolist(), strict=True))
    densities = np.random.default_rng(0).random((3, 3))
    truth = enumerated(np.vstack([densities * (1 - skipped), np.tile(skipped, (3, 1))]), counts)

    n_trials = 10**7
    read = n_trials * counts * (1 - skipped)
    one_at_a_time = densities * read / (densities * read).sum(axis=1, keepdims=True)
    rates = rates_from_counts(dict(zip(CLASSES, read, strict=True)), n_trials, CLASSES, quota)
    found = apply_quota(one_at_a_time, CLASSES, np.zeros(3, int), quota, **rates._asdict())
    np.testing.assert_allclose(found, truth[:3], atol=1e-5)


@pytest.mark.parametrize("n_read", [0, 1, 4, 10])
def test_the_prior_is_not_counted_twice(n_read):
    shares = np.tile([0.1, 0.5, 0.4], (n_read, 1))
    found = apply_quota(shares, CLASSES, np.zeros(n_read, int), QUESTION)
    np.testing.assert_allclose(found, shares)


def test_certainties_are_kept_unless_the_quota_forbids_them():
    sure = np.eye(3)[[0, 1, 2, 0, 0, 1]]
    found = apply_quota(sure, CLASSES, np.repeat([0, 1], 3), QUESTION, unread=np.array([0, 1, 1]))
    np.testing.assert_allclose(found[[0, 1, 2, 5]], sure[[0, 1, 2, 5]], atol=1e-12)
    np.testing.assert_allclose(found[3:5, 0], 0.5)
    all_wrong = apply_quota(np.eye(2)[[0] * 80], "ab", np.zeros(80, int), {"a": 20, "b": 60})
    np.testing.assert_allclose(all_wrong, np.tile([0.25, 0.75], (80, 1)))


def test_rates_count_what_was_unread_but_not_what_was_unlabelled():
    visits = invented_visits()
    visits = visits[(visits["label"] != "I") | (visits["participant"] != "1")].copy()
    rates = estimate_rates(as_batch(visits), CLASSES, QUESTION)
    np.testing.assert_allclose(rates.prior, np.array([41, 155, 164]) / 360)
    np.testing.assert_allclose(rates.unread, [1 / 41, 55 / 155, 4 / 164])
    visits.loc[(visits["label"] == "C") & (visits["participant"] == "2"), "label"] = None
    unread = estimate_rates(as_batch(visits), CLASSES, QUESTION).unread
    np.testing.assert_allclose(unread, [1 / 31, 55 / 105, 4 / 124])


def test_a_quota_is_inferred_though_most_trials_have_unread_sentences():
    batch = invented_batch()
    read = np.random.default_rng(0).random(len(batch)) < 0.88
    assert infer_quota(batch.take(read)) == QUESTION
    assert infer_quota(invented_batch(labels="IIIIRR")) == parse_quota("titles")


def test_no_quota_is_inferred_without_evidence():
    batch = invented_batch()
    shuffled = invented_batch()
    shuffled.index["label"] = np.random.default_rng(0).permutation(batch.index["label"])
    assert infer_quota(shuffled) is None
    assert infer_quota(batch.take(batch.index["line"] == 1)) is None
    assert infer_quota(batch.without_labels()) is None
    assert infer_quota(invented_batch(n_items=2)) is None
    assert infer_quota(invented_batch(labels="II")) is None


@pytest.mark.parametrize("text", ["I=5,R=4,C=1", " C = 1, R=4 ,I=5 ", "question", "Question"])
def test_a_quota_is_read(text):
    assert parse_quota(text) == QUESTION


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((text, "not a class with") for text in ("", "5,4,1", "I=5,R=-4", "I=.5", "I=5;R=4")),
        ("I=5 R=4", "not a class with"),
        ("I=5,I=4", "twice"),
        ("I=1,R=0", "at least two"),
        ("I=999,R=999", "too large"),
    ],
)
def test_a_mistyped_quota_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_quota(text)


def test_data_that_contradict_the_quota_are_refused():
    batch, uniform = invented_batch(), np.full((11, 3), 1 / 3)
    with pytest.raises(InputError, match="Trial 1 of participant 1 has gaze on 10 sentences"):
        check_quota(batch.without_labels(), {"I": 4, "R": 2})
    with pytest.raises(InputError, match=r"Trial 1 .* 'R' on 4 .* allows 3\. .* 40 of 40"):
        estimate_rates(batch, CLASSES, {"I": 6, "R": 3, "C": 1})
    with pytest.raises(InputError, match="41 sentences labelled 'C' in 40 trials"):
        rates_from_counts({"C": 41}, 40, CLASSES, QUESTION)
    with pytest.raises(InputError, match="gaze on 11 sentences"):
        apply_quota(uniform, CLASSES, np.zeros(11, int), QUESTION)
    with pytest.raises(InputError, match="classes, which are I, R, C"):
        apply_quota(uniform, CLASSES, np.arange(11), {"i": 5, "r": 4, "c": 1})
