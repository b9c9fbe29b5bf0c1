"""A search query that nobody typed: the words of what was read, weighted by its relevance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from relgaze.data.arrays import Floats
from relgaze.errors import InputError
from relgaze.models.retrieval.words import content_words

if TYPE_CHECKING:
    from typing_extensions import Self

# Parts of words match inflections and compounds in any language. Hashing needs no vocabulary, so
# texts from outside the collection can match each other too.
_NGRAMS = HashingVectorizer(
    analyzer="char_wb", ngram_range=(3, 5), n_features=2**20, alternate_sign=False, norm=None
)
_ROUNDING = 1e-12


class ImplicitQuery:
    """Scores unread texts by how like they are to those that a reader found relevant.

    This is Rocchio's relevance feedback on the tf-idf of character n-grams. It has no settings.

    The query is the sum of the texts read, each times its relevance less the reader's average.
    `relevance` is (read texts,), on any scale, and NaN where unknown. If it never varies, there is
    no query: every score is 0. A missing text counts as empty.

    Example:
        >>> from relgaze.models.retrieval.query import ImplicitQuery
        >>> read, unread = ["A Planet Is Born", "Baking Bread"], ["Planetary Rings", "Breadcrumbs"]
        >>> query = ImplicitQuery().fit(read + unread)
        >>> (query.score(read, [0.9, 0.2], unread) > 0).tolist()
        [True, False]
    """

    def fit(self, texts: Sequence[str]) -> Self:
        """Learn from the collection which n-grams are common, and so say little."""
        # The empty text lets an empty collection through.
        self.tfidf_ = TfidfTransformer(sublinear_tf=True).fit(_counts([*_listed(texts), ""]))
        return self

    def score(
        self, read_texts: Sequence[str], relevance: Floats, candidates: Sequence[str]
    ) -> Floats:
        """Return the (candidates,) cosines with the query: -1 to 1, and 0 if nothing is shared.

        A candidate that is among `read_texts` matches itself. Leave it out of them to judge it.
        """
        query, texts = self._query(_listed(read_texts), relevance), _listed(candidates)
        if query is None or not texts:
            return np.zeros(len(texts))
        return np.asarray(self._vectors(texts) @ query)

    def top_words(
        self, read_texts: Sequence[str], relevance: Floats, n: int = 10
    ) -> list[tuple[str, float]]:
        """List up to `n` words read that count in a text's favour, with scores, best first."""
        if n < 0:
            raise InputError(f"Cannot list {n} words. Give a number from 0 up.")
        words = sorted({word for text in _listed(read_texts) for word in content_words(text)})
        scores = self.score(read_texts, relevance, words).tolist()
        favoured = {word: score for word, score in zip(words, scores, strict=True) if score > 0}
        return sorted(favoured.items(), key=lambda pair: -pair[1])[:n]

    def _query(self, texts: list[str], relevance: Floats) -> Floats | None:
        """Return a unit vector over the n-grams, or None if the reading shows no preference."""
        given = np.asarray(relevance, dtype=np.float64)
        if given.shape != (len(texts),) or np.isinf(given).any():
            raise InputError(
                f"The query needs one finite relevance for each of the {len(texts)} texts read, "
                f"and has an array of shape {given.shape}. Give NaN where it is unknown."
            )
        known = given[~np.isnan(given)]
        if not known.size or np.ptp(known) <= _ROUNDING * np.abs(known).max():
            return None
        weights = np.nan_to_num(given - known.mean()) / np.ptp(known)
        query = self._vectors(texts).T @ weights
        length = np.linalg.norm(query)
        return np.asarray(query / length) if length > _ROUNDING else None

    def _vectors(self, texts: list[str]) -> csr_matrix:
        return self.tfidf_.transform(_counts(texts))


def _counts(texts: list[str]) -> csr_matrix:
    return _NGRAMS.transform(" ".join(content_words(text)) for text in texts)


def _listed(texts: Sequence[str]) -> list[str]:
    if isinstance(texts, str):
        raise InputError("The query was given one text where it needs a list. Put it in a list.")
    return ["" if pd.isna(text) else str(text) for text in texts]
