"""p(words | class) = E[Π_j π·β(:, w_j)], over a document's topic proportions π ~ Dirichlet(α_c).

It is the probability of the words in one order, without the multinomial coefficient. `log_topics`
is log β, (topics, words), and `concentrations` is α, (classes, topics).
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, kron, vstack
from scipy.special import factorial, gammaincinv, gammaln, logsumexp, softmax
from scipy.stats import qmc

from relgaze.data.arrays import Floats, Ints

_NODES_FROM_EACH = 256
# The sums of the symmetric Dirichlets that nodes come from: near the corners, and inside.
_NODE_CONCENTRATIONS = (1.0, 4.0)
_TINY = 1e-200


class Integral(NamedTuple):
    """The integral for each document and class.

    Attributes:
        log_likelihood: (documents, classes).
        pull_back: from weights of that shape, to the gradients of the weighted sum with respect to
            log β and log α.
    """

    log_likelihood: Floats
    pull_back: Callable[[Floats], tuple[Floats, Floats]]


class Likelihood:
    """Of (documents, words) `counts`: exact for up to `max_exact_words` whole words."""

    def __init__(self, counts: csr_array, max_exact_words: int) -> None:
        fractions = abs(counts - counts.rint()).sum(axis=1)
        is_short = (counts.sum(axis=1) <= max_exact_words) & (fractions == 0)
        short, long = np.flatnonzero(is_short), np.flatnonzero(~is_short)
        self._n_documents = counts.shape[0]
        self._parts: list[tuple[Ints, _Partitions | _Nodes]] = []
        if short.size:
            self._parts.append((short, _Partitions(counts[short])))
        if long.size:
            self._parts.append((long, _Nodes(counts[long])))

    def __call__(self, log_topics: Floats, concentrations: Floats) -> Integral:
        parts = [(rows, integrate(log_topics, concentrations)) for rows, integrate in self._parts]
        log_likelihood = np.empty((self._n_documents, len(concentrations)))
        for rows, part in parts:
            log_likelihood[rows] = part.log_likelihood

        def pull_back(weights: Floats) -> tuple[Floats, Floats]:
            gradients = [part.pull_back(weights[rows]) for rows, part in parts]
            by_topics, by_concentrations = map(sum, zip(*gradients, strict=True))
            return np.asarray(by_topics), np.asarray(by_concentrations)

        return Integral(log_likelihood, pull_back)


class _Partitions:
    """The exact integral, in 3ⁿ / 2 steps for n words, where assigning topics would take Kⁿ.

    π is a vector of independent Gamma(α_k) over its sum, and a moment is a sum of products of
    cumulants. So for subsets B and S of a document's words,

        κ(B) = (|B| - 1)! Σ_k α_k Π_{j in B} β(k, w_j)
        m(S) = Σ_{B ⊆ S that hold S's first word} κ(B) m(S - B),    m(∅) = 1
        p(words) = m(all) Γ(Σα) / Γ(Σα + n),    ∂m(all) / ∂κ(B) = m(all - B)

    Each subset of each document has one row: the document's first row plus the subset's bit mask.
    """

    def __init__(self, counts: csr_array) -> None:
        self._counts, self._lengths = counts, counts.sum(axis=1).astype(np.int64)
        tokens = np.repeat(counts.indices, counts.data.astype(np.int64))
        first_token = np.cumsum(self._lengths) - self._lengths
        self._whole = np.empty(len(self._lengths), np.int64)
        members, owners = [], []
        splits: list[list[Ints]] = [[] for _ in range(self._lengths.max())]
        n_rows = 0
        for length in np.unique(self._lengths).tolist():
            documents = np.flatnonzero(self._lengths == length)
            words = tokens[first_token[documents, None] + np.arange(length)].ravel()
            one_hot = csr_array(
                (np.ones(len(words)), words, np.arange(len(words) + 1)),
                shape=(len(words), counts.shape[1]),
            )
            each = csr_array((np.ones(len(documents)), (np.arange(len(documents)),) * 2))
            members.append(kron(each, _bits(length), format="csr") @ one_hot)
            owners.append(np.repeat(documents, 2**length))
            first_rows = n_rows + 2**length * np.arange(len(documents))
            self._whole[documents] = first_rows + 2**length - 1
            for size, masks in enumerate(_splits(length)):
                rows = masks[:, :, None] + first_rows[:, None]
                splits[size].append(rows.reshape(*masks.shape[:2], -1))
            n_rows += 2**length * len(documents)

        self._members = csr_array(vstack(members))  # (rows, words)
        self._members_by_word = csr_array(self._members.T)
        self._owners = np.concatenate(owners)
        self._splits = [np.concatenate(parts, axis=2) for parts in splits]
        whole = self._whole[self._owners]
        self._complements = 2 * whole - (2 ** self._lengths[self._owners] - 1) - np.arange(n_rows)
        sizes = self._members.sum(axis=1)[:, None]
        self._orders = factorial(sizes - 1)  # 0 for the empty set, which is never a block.

    def __call__(self, log_topics: Floats, concentrations: Floats) -> Integral:
        # With each word's likeliest topic at 1, no moment underflows.
        peaks = log_topics.max(axis=0)
        products = self._orders * np.exp(self._members @ (log_topics - peaks).T)
        cumulants = products @ concentrations.T
        moments = np.ones_like(cumulants)
        for blocks, rests in self._splits:
            terms = cumulants.take(blocks, axis=0), moments.take(rests, axis=0)
            moments[blocks[-1]] = np.einsum("bsc,bsc->sc", *terms)
        whole = moments[self._whole]

        total = concentrations.sum(axis=1)
        rising = total + np.arange(len(self._splits))[:, None]
        log_rising, slopes = np.zeros((2, len(rising) + 1, len(total)))
        log_rising[1:], slopes[1:] = np.log(rising).cumsum(axis=0), (1 / rising).cumsum(axis=0)

        def pull_back(weights: Floats) -> tuple[Floats, Floats]:
            by_cumulants = (weights / whole).take(self._owners, axis=0)
            by_cumulants *= moments.take(self._complements, axis=0)
            by_topics = self._members_by_word @ (products * (by_cumulants @ concentrations))
            by_total = (weights * slopes[self._lengths]).sum(axis=0)
            return by_topics.T, concentrations * (by_cumulants.T @ products - by_total[:, None])

        scale = (self._counts @ peaks)[:, None]
        return Integral(np.log(whole) + scale - log_rising[self._lengths], pull_back)


class _Nodes:
    """The integral by importance sampling, on the same quasi-random proportions every time.

    The weights sum to 1, so the result is itself a distribution over documents, and smooth.
    """

    def __init__(self, counts: csr_array) -> None:
        self._counts, self._counts_by_word = counts, csr_array(counts.T)

    def __call__(self, log_topics: Floats, concentrations: Floats) -> Integral:
        nodes, log_nodes, log_proposal = _nodes(len(log_topics))
        shares = softmax(concentrations @ log_nodes.T - log_proposal, axis=1)  # (classes, nodes)
        topics = np.exp(log_topics)
        mixed = topics.T @ nodes.T + _TINY  # (words, nodes)
        log_at_nodes = self._counts @ np.log(mixed)
        peaks = log_at_nodes.max(axis=1, keepdims=True)
        at_nodes = np.exp(log_at_nodes - peaks)
        means = at_nodes @ shares.T + _TINY

        def pull_back(weights: Floats) -> tuple[Floats, Floats]:
            by_means = weights / means
            by_mixed = self._counts_by_word @ (at_nodes * (by_means @ shares)) / mixed
            by_shares = shares * (by_means.T @ at_nodes - weights.sum(axis=0)[:, None])
            return topics * (by_mixed @ nodes).T, concentrations * (by_shares @ log_nodes)

        return Integral(np.log(means) + peaks, pull_back)


def _bits(length: int) -> Ints:
    """(subsets, length). Which words each bit mask holds."""
    return np.arange(2**length)[:, None] >> np.arange(length) & 1


@cache
def _splits(length: int) -> list[Ints]:
    """For each size from 1: (2, blocks, subsets), the masks of B and S - B. The last B is S."""
    by_size: list[list[list[list[int]]]] = [[] for _ in range(length)]
    for subset in range(1, 2**length):
        blocks = [b for b in range(subset + 1) if b & subset == b and b & subset & -subset]
        by_size[subset.bit_count() - 1].append([blocks, [subset - block for block in blocks]])
    return [np.array(masks).transpose(1, 2, 0) for masks in by_size]


@cache
def _nodes(n_topics: int) -> tuple[Floats, Floats, Floats]:
    """(nodes, topics) proportions, their logs, and the log density of those logs' source."""
    sobol = qmc.Sobol(n_topics, seed=0)
    shapes = np.array(_NODE_CONCENTRATIONS) / n_topics
    gammas = np.vstack([gammaincinv(a, sobol.random(_NODES_FROM_EACH)) for a in shapes]) + _TINY
    nodes = gammas / gammas.sum(axis=1, keepdims=True)
    log_nodes = np.log(nodes)
    normalisers = gammaln(n_topics * shapes) - n_topics * gammaln(shapes)
    log_proposal = logsumexp(normalisers + np.outer(log_nodes.sum(axis=1), shapes), axis=1)
    return nodes, log_nodes, log_proposal
