"""The chain's marginals against enumeration, and its gradient against finite differences."""

from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

from relgaze.data.sequences import SequenceBatch
from relgaze.models.crf.graph import Graph
from relgaze.models.crf.likelihood import Field, FieldWeights, Penalties

# The lines that each trial's gaze visited, in time order.
PATHS = [[2, 3, 3, 2, 3, 6, 2], [4], [5, 1, 2, 3, 4, 5, 4], [3, 1], [2, 1]]
N_CLASSES, N_FEATURES = 3, 2


def batch_of(paths):
    """Sentence numbers are not in the order of their lines, as on a shuffled screen."""
    rows = [(str(trial), 3 * line % 7, line) for trial, path in enumerate(paths) for line in path]
    table = pd.DataFrame(rows, columns=["trial", "sentence", "line"])
    return SequenceBatch.from_table(table.assign(participant="1", item=None, label=None), [])


@pytest.fixture
def batch():
    return batch_of(PATHS)


@pytest.fixture
def field(batch):
    return Field(Graph.of(batch), np.random.default_rng(0).normal(size=(len(batch), N_FEATURES)))


@pytest.fixture
def labels(batch):
    return np.resize([0, 2, -1, 1, 1], len(batch))


def random_weights(scale=1):
    zeros = FieldWeights.zeros(N_CLASSES, N_FEATURES)
    return zeros.with_values(np.random.default_rng(1).normal(0, scale, len(zeros.flat())))


def enumerated(batch, x, weights):
    """For each trial: its sequences, their classes in every labelling, and its log probability."""
    for trial, path in enumerate(PATHS):
        row_of = {
            line: row for row, line in batch.index["line"][batch.trial_numbers == trial].items()
        }
        lines, moves = range(min(path), max(path) + 1), list(pairwise(path))
        labellings = np.array(list(product(range(N_CLASSES), repeat=len(lines))))
        scores = np.zeros(len(labellings))
        for at, line in enumerate(lines):
            own = weights.unread
            if line in row_of:
                own = weights.sentence @ x[row_of[line]] + weights.intercepts
            scores += own[labellings[:, at]]
            if at:
                counts = [moves.count((line - 1, line)), moves.count((line, line - 1))]
                pair = weights.pairs @ [1, *np.log1p(counts)]
                scores += pair[labellings[:, at - 1], labellings[:, at]]
        read = labellings[:, [lines.index(line) for line in row_of]]
        yield list(row_of.values()), read, scores - logsumexp(scores)


@pytest.mark.parametrize("scale", [1, 20])
def test_marginals_and_likelihood_are_those_of_enumeration(batch, field, labels, scale):
    weights = random_weights(scale)
    found, loss = field.probabilities(weights), 0
    for rows, classes, log_p in enumerated(batch, field.x, weights):
        expected = np.tensordot(np.exp(log_p), np.eye(N_CLASSES)[classes], 1)
        np.testing.assert_allclose(found[rows], expected, atol=1e-12)
        loss -= logsumexp(log_p[((classes == labels[rows]) | (labels[rows] < 0)).all(axis=1)])
    assert field.loss(weights, labels)[0] == pytest.approx(loss)


def test_the_gradient_is_that_of_finite_differences(field, labels):
    weights = random_weights()

    def loss_at(step):
        return field.loss(weights.with_values(weights.flat() + step), labels)[0]

    slopes = [(loss_at(s) - loss_at(-s)) / 2e-5 for s in 1e-5 * np.eye(len(weights.flat()))]
    np.testing.assert_allclose(field.loss(weights, labels)[1].flat(), slopes, atol=1e-7)


def test_a_fit_ends_where_the_prior_balances_the_gradient(field, labels):
    fit = field.fit(labels, Penalties(2, 5), random_weights(), 1e-14)
    gradient = field.loss(fit.weights, labels)[1]
    np.testing.assert_allclose(gradient.sentence, -2 * fit.weights.sentence, atol=1e-3)
    np.testing.assert_allclose(gradient.pairs, -5 * fit.weights.pairs, atol=1e-3)


def test_huge_weights_and_gaps_give_probabilities():
    batch = batch_of([[1, 2, 3, 10**9]])
    field = Field(Graph.of(batch), np.ones((4, N_FEATURES)))
    np.testing.assert_allclose(field.probabilities(random_weights(1e5)).sum(axis=1), 1)
