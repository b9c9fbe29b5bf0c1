"""p(words | class) = E[Π_j π·β(:, w_j)], over a document's topic proportions π ~ Dirichlet(α_c).

It is the probability of the words in one order, without the multinomial coefficient. `log_topics`
is log β, (topics, words), and `concentrations` is α, (classes, topics).
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.sparse import csr_array, kron, vstack
from scipy.special import factorial, gammaincinv, gammaln, log_softmax, ndtr, ndtri, softmax
from scipy.stats import qmc

from relgaze.data.arrays import Floats, Ints

_N_NODES = 512
_TINY = 1e-200


class Integral(NamedTuple):
    """The integral over topic proportions, for each document and class.

    Attributes:
        log_likelihood: (documents, classes).
        pull_back: from weights of that shape, to the gradients of the weighted sum with respect to
            log β and log α.
    """

    log_likelihood: Floats
    pull_back: Callable[[Floats], tuple[Floats, Floats]]


class TopicLikelihood:
    """The likelihood of (documents, words) `counts` under each class's topic model.

    It is exact for documents of up to `max_exact_words` whole words.
    """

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
    """The integral as a weighted mean over quasi-random draws of π from each class's Dirichlet.

    A node is a vector of Gamma(α_k) quantiles over its sum. The quantiles' levels are fixed, so the
    mean is smooth in α, and is itself a distribution over documents.
    """

    def __init__(self, counts: csr_array) -> None:
        self._words = np.unique(counts.indices)
        self._counts = counts[:, self._words]
        self._counts_by_word = csr_array(self._counts.T)

    def __call__(self, log_topics: Floats, concentrations: Floats) -> Integral:
        places, log_weights, log_quantiles = _rule(len(log_topics))
        log_gammas, slopes = (
            np.take_along_axis(log_quantiles(np.log(concentrations), derivative), places, axis=2)
            for derivative in (0, 1)
        )
        nodes = softmax(log_gammas, axis=1)  # (classes, topics, nodes)
        topics = np.exp(log_topics[:, self._words])
        mixed = topics.T @ nodes + _TINY  # (classes, words, nodes)
        at_nodes = np.array([self._counts @ np.log(each) for each in mixed]) + log_weights
        peaks = at_nodes.max(axis=2, keepdims=True)
        at_nodes = np.exp(at_nodes - peaks)  # (classes, documents, nodes)
        sums = at_nodes.sum(axis=2, keepdims=True)

        def pull_back(weights: Floats) -> tuple[Floats, Floats]:
            shares = at_nodes * (weights.T[:, :, None] / sums)
            by_mixed = np.array([self._counts_by_word @ each for each in shares]) / mixed
            by_topics = np.zeros_like(log_topics)
            by_topics[:, self._words] = topics * (nodes @ by_mixed.swapaxes(1, 2)).sum(axis=0)
            by_log_nodes = nodes * (topics @ by_mixed)
            by_log_gammas = by_log_nodes - nodes * by_log_nodes.sum(axis=1, keepdims=True)
            return by_topics, (by_log_gammas * slopes).sum(axis=2)

        return Integral((np.log(sums) + peaks)[:, :, 0].T, pull_back)


def _bits(length: int) -> Ints:
    """Tell which words each bit mask holds, with shape (subsets, length)."""
    return np.arange(2**length)[:, None] >> np.arange(length) & 1


@cache
def _splits(length: int) -> list[Ints]:
    """Return the masks of B and S - B for each size from 1, as (2, blocks, subsets).

    The last B is S.
    """
    by_size: list[list[list[list[int]]]] = [[] for _ in range(length)]
    for subset in range(1, 2**length):
        blocks = [b for b in range(subset + 1) if b & subset == b and b & subset & -subset]
        by_size[subset.bit_count() - 1].append([blocks, [subset - block for block in blocks]])
    return [np.array(masks).transpose(1, 2, 0) for masks in by_size]


@cache
def _rule(n_topics: int) -> tuple[Ints, Floats, CubicSpline]:
    """Return the nodes' (1, topics, nodes) places among the levels, log weights, and quantiles."""
    places = (_N_NODES * qmc.Sobol(n_topics, seed=0).random(_N_NODES).T).astype(np.int64)
    scores = ndtri((np.arange(_N_NODES) + 0.5) / _N_NODES)
    # A document unlike its class has its mass in the tails, so the levels are spread wider, and
    # weighted back. Many topics bear less of that, since their weights multiply.
    excess_variance = 4 / n_topics
    log_weights = log_softmax(-excess_variance / 2 * (scores[places] ** 2).sum(axis=0))
    return places[None], log_weights, _log_quantiles(ndtr(np.sqrt(1 + excess_variance) * scores))


def _log_quantiles(levels: Floats) -> CubicSpline:
    """Map log α to the logs of Gamma(α)'s quantiles at `levels`. scipy's have no slope in α."""
    log_shapes = np.linspace(-15, 15, 151)
    shapes = np.exp(log_shapes)[:, None]
    quantiles = gammaincinv(shapes, levels)
    near_zero = (np.log(levels) + gammaln(shapes + 1)) / shapes
    logs = np.where(quantiles > _TINY, np.log(quantiles + _TINY), near_zero)
    return CubicSpline(log_shapes, logs, extrapolate=False)
