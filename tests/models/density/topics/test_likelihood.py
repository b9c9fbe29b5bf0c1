from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import gammaln, roots_jacobi

from relgaze.models.density.topics.likelihood import TopicLikelihood
from relgaze.models.density.topics.posterior import PositionFormat, TopicPosterior

COUNTS = np.array(
    [[1, 0, 2, 0], [0, 0, 0, 0], [0, 1, 0, 0], [2, 1, 1, 2], [0, 3, 0, 0], [1, 1, 1, 1]], float
)


def parameters(n_topics):
    random = np.random.default_rng(0)
    return random.dirichlet(np.ones(4), n_topics), random.uniform(0.2, 2, (2, n_topics))


def integrated(counts, topics, concentrations, max_exact_words):
    likelihood = TopicLikelihood(csr_array(counts), max_exact_words)
    return likelihood(np.log(topics), concentrations).log_likelihood


def enumerated(document, topics, alpha):
    words, total = np.repeat(np.arange(4), document.astype(int)), 0
    for assignment in product(range(len(topics)), repeat=len(words)):
        assigned = np.array(assignment, int)
        after = alpha + np.bincount(assigned, minlength=len(topics))
        log_urn = (gammaln(after) - gammaln(alpha)).sum()
        log_urn -= gammaln(after.sum()) - gammaln(alpha.sum())
        total += np.exp(log_urn) * topics[assigned, words].prod()
    return np.log(total)


def test_short_documents_match_enumerating_every_assignment_of_topics():
    topics, concentrations = parameters(3)
    expected = [[enumerated(row, topics, alpha) for alpha in concentrations] for row in COUNTS]
    np.testing.assert_allclose(integrated(COUNTS, topics, concentrations, 8), expected, atol=1e-12)


@pytest.mark.parametrize(("factor", "tolerance"), [(1, 1e-10), (10, 0.02), (0.37, 0.02)])
def test_short_long_and_fractional_documents_match_quadrature(factor, tolerance):
    topics, concentrations = parameters(2)
    found = integrated(factor * COUNTS, topics, concentrations, 8)
    for column, (first, second) in enumerate(concentrations):
        nodes, weights = roots_jacobi(60, second - 1, first - 1)
        mixed = np.column_stack([1 + nodes, 1 - nodes]) / 2 @ topics
        expected = np.log(np.exp(factor * COUNTS @ np.log(mixed).T) @ weights / weights.sum())
        np.testing.assert_allclose(found[:, column], expected, atol=tolerance)


@pytest.mark.parametrize("max_exact_words", [0, 8])
def test_all_documents_of_a_length_have_probability_one(max_exact_words):
    counts = np.array([np.bincount(words, minlength=4) for words in product(range(4), repeat=3)])
    found = integrated(counts.astype(float), *parameters(5), max_exact_words)
    np.testing.assert_allclose(np.exp(found).sum(axis=0), 1)


@pytest.mark.parametrize("discriminative", [False, True])
@pytest.mark.parametrize("max_exact_words", [0, 3, 8])
def test_the_gradient_matches_finite_differences(discriminative, max_exact_words):
    layout, labels = PositionFormat(3, 4, 4, 2.0), np.arange(6) % 3
    likelihood = TopicLikelihood(csr_array(COUNTS), max_exact_words)
    density = TopicPosterior(layout, likelihood, labels, discriminative)
    at = np.random.default_rng(1).standard_normal(len(layout.widths))
    slopes = [(density(at + h)[0] - density(at - h)[0]) / 2e-5 for h in 1e-5 * np.eye(len(at))]
    np.testing.assert_allclose(density(at)[1], slopes, atol=1e-6)
