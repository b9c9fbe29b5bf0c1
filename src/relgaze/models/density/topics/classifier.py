"""The scikit-learn estimator for the mixture of topic models."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from relgaze.data.arrays import Floats
from relgaze.errors import InputError, unknown_choice
from relgaze.models.density.topics.likelihood import TopicLikelihood
from relgaze.models.density.topics.posterior import Parameters, PositionFormat, TopicPosterior
from relgaze.models.samplers import Sampler, sample
from relgaze.models.samplers.averaging import (
    CHAIN_RANGES,
    DIAGNOSED_EXAMPLES,
    chosen_sampler,
    diagnose_and_warn,
    spread,
)
from relgaze.models.setting_ranges import Ranges, check_ranges

_POSTERIORS = ("discriminative", "joint")
_RANGES: Ranges = {
    "word_scale": (Real, 0.01, 10),
    "max_exact_words": (Integral, 0, 12),
    **CHAIN_RANGES,
}
_THESIS_TOPICS = 4
_DOCUMENTS_AT_ONCE = 256
_REMEDY = (
    "If R-hat stays high, the chains are in different modes: use fewer topics or a lower "
    "word_scale. Against divergences, use sampler=NoUTurn(target_acceptance=0.99)."
)


class TopicMixtureClassifier(ClassifierMixin, BaseEstimator):
    """Classifies word counts. Classes share their topics, and differ in how they mix them.

    Words that no training document has are ignored, and an empty document gets `class_prior_`.

    Args:
        n_topics: by default one for each class, and at least the thesis's four.
        posterior: `"discriminative"` is the prior times the conditional likelihood of the labels.
            `"joint"` is the ordinary one.
        sampler: `"hmc"` (no-U-turn), `"metropolis"`, or a sampler with settings of its own.
            None predicts from the best mode found, which is far quicker.
        word_scale: the prior's standard deviation of a topic's word logits. Less is smoother.
        max_exact_words: the longest document whose topic proportions are integrated exactly. Each
            word triples its cost. Longer ones, and fractional counts, use 512 quasi-random draws.
        n_chains: chains, or searches for the mode, each from its own start.
        n_draws: draws from each chain, after `n_warmup` that tune the sampler and are dropped.
        thin: iterations for each draw.
        random_state: seeds the starts and the chains.

    Attributes:
        classes_: (classes,). The labels, sorted.
        class_prior_: (classes,).
        topics_: (topics, words). Each topic's probabilities. This and `concentrations_` are means
            over the draws, after each draw's topics are matched to the best mode's.
        concentrations_: (classes, topics). Each class's Dirichlet over topic proportions.
        chains_: every draw, with its log density, and what the sampler did. None for a mode.
        diagnostics_: the worst R-hat and effective sample sizes, of the log density and the class
            probabilities of up to 100 training documents. None for a mode.

    Example:
        >>> from relgaze.models import TopicMixtureClassifier
        >>> counts = [[2, 1, 0], [3, 0, 0], [0, 1, 2], [0, 0, 3]] * 5
        >>> model = TopicMixtureClassifier(2, sampler=None, random_state=0)
        >>> model.fit(counts, ["a", "a", "b", "b"] * 5).predict([[0, 1, 3], [2, 0, 0]]).tolist()
        ['b', 'a']
    """

    def __init__(
        self,
        n_topics: int | None = None,
        posterior: str = "discriminative",
        sampler: str | Sampler | None = "hmc",
        *,
        word_scale: float = 2.0,
        max_exact_words: int = 8,
        n_chains: int = 4,
        n_draws: int = 250,
        n_warmup: int = 150,
        thin: int = 1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_topics = n_topics
        self.posterior = posterior
        self.sampler = sampler
        self.word_scale = word_scale
        self.max_exact_words = max_exact_words
        self.n_chains = n_chains
        self.n_draws = n_draws
        self.n_warmup = n_warmup
        self.thin = thin
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> "TopicMixtureClassifier":
        """Learn from (documents, words) counts, dense or sparse. Warns if it did not mix."""
        self._check_settings()
        sampler = None if self.sampler is None else chosen_sampler(self.sampler)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        discriminative = self.posterior == "discriminative"
        if discriminative and len(classes) < 2:
            raise InputError(
                f"The labels have one class, {classes.tolist()[0]!r}, and the discriminative "
                'posterior needs two. Add documents of another class, or use posterior="joint".'
            )
        counts = _counts(X)
        words = np.unique(counts.indices)
        if not words.size:
            raise InputError(
                "Every training document is empty. Keep more words: lower the vectorizer's "
                "min_df, or drop fewer stop words."
            )
        counts = counts[:, words]
        n_topics = self.n_topics or max(_THESIS_TOPICS, len(classes))
        layout = PositionFormat(len(classes), n_topics, len(words), self.word_scale)
        likelihood = TopicLikelihood(counts, self.max_exact_words)
        density = TopicPosterior(layout, likelihood, labels, discriminative)

        random = check_random_state(self.random_state)
        class_counts = np.eye(len(classes))[labels].T @ counts
        modes = [density.mode(layout.start(class_counts, random)) for _ in range(self.n_chains)]
        best = layout.parameters(max(modes, key=lambda mode: mode.log_density).position)
        draws, chains = [best], None
        if sampler is not None:
            chains = sample(
                density,
                np.array([mode.position for mode in modes]),
                sampler,
                n_draws=self.n_draws,
                n_warmup=self.n_warmup,
                thin=self.thin,
                widths=layout.widths,
                seed=random.randint(2**31 - 1),
            )
            positions = np.concatenate(chains.positions)
            draws = [_matched(layout.parameters(position), best) for position in positions]

        self.classes_, self.chains_, self._words, self._draws = classes, chains, words, draws
        self._summarise(draws)
        self._diagnose(counts)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict the likeliest class of each document, with shape (documents,)."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the posterior mean of p(class | words), with shape (documents, classes)."""
        check_is_fitted(self, "classes_")
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        counts = _counts(X)[:, self._words]
        parts = gen_batches(counts.shape[0], _DOCUMENTS_AT_ONCE)
        return np.vstack([self._probabilities(counts[part]).mean(axis=0) for part in parts])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True  # On Gaussian blobs, as for multinomial naive Bayes.
        return tags

    def _check_settings(self) -> None:
        if self.posterior not in _POSTERIORS:
            raise unknown_choice("posterior", self.posterior, _POSTERIORS)
        check_ranges(self, _RANGES)
        if self.n_topics is not None:
            check_ranges(self, {"n_topics": (Integral, 2, np.inf)})

    def _summarise(self, draws: Sequence[Parameters]) -> None:
        self.class_prior_ = np.mean([np.exp(draw.log_class_prior) for draw in draws], axis=0)
        self.concentrations_ = np.mean([draw.concentrations for draw in draws], axis=0)
        self.topics_ = np.zeros((len(draws[0].log_topics), self.n_features_in_))
        self.topics_[:, self._words] = sum(np.exp(draw.log_topics) for draw in draws) / len(draws)

    def _diagnose(self, counts: csr_array) -> None:
        self.diagnostics_ = None
        if self.chains_ is None:
            return
        watched = self._probabilities(counts[spread(counts.shape[0], DIAGNOSED_EXAMPLES)])
        self.diagnostics_ = diagnose_and_warn(self.chains_, watched, _REMEDY)

    def _probabilities(self, counts: csr_array) -> Floats:
        """Return p(class | words) under each draw, with shape (draws, documents, classes)."""
        likelihood = TopicLikelihood(counts, self.max_exact_words)
        return np.array([draw.class_probabilities(likelihood) for draw in self._draws])


def _counts(matrix: Any) -> csr_array:
    """Return a copy of the counts with one entry for each word that a document has."""
    counts = csr_array(matrix, copy=True)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    rows, columns = (counts < 0).nonzero()
    if rows.size:
        raise InputError(
            f"Negative values in data, first in row {rows[0]}, column {columns[0]}. "
            "Give word counts, such as CountVectorizer's."
        )
    return counts


def _matched(draw: Parameters, reference: Parameters) -> Parameters:
    """Put the topics of `draw` in the order most like `reference`'s, since their numbers swap."""
    overlaps = np.exp(reference.log_topics / 2) @ np.exp(draw.log_topics / 2).T
    order = linear_sum_assignment(overlaps, maximize=True)[1]
    return Parameters(draw.log_class_prior, draw.concentrations[:, order], draw.log_topics[order])
