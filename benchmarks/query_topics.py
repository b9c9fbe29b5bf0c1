"""How well the implicit query finds unread titles on a liked topic. The titles are model-written.

Run: python -m benchmarks.query_topics
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score

from benchmarks.harness import ROOT, print_table
from relgaze.data.arrays import Floats, Ints
from relgaze.models.retrieval.query import ImplicitQuery
from relgaze.models.retrieval.words import content_words

LIKED = (2, 5, 15)
READERS_A_TOPIC = 10
Scorer = Callable[[Ints, Floats], Floats]
"""From the positions of the titles read and their relevance, to every title's score."""


def by_similarity(similarity: Floats, read: Ints, relevance: Floats) -> Floats:
    return similarity[:, read] @ (relevance - relevance.mean())


def scorers(texts: list[str]) -> dict[str, Scorer]:
    def similarity(documents: list[str], **options: object) -> Floats:
        vectors = TfidfVectorizer(sublinear_tf=True, **options).fit_transform(documents)
        return np.asarray((vectors @ vectors.T).toarray())

    words = [content_words(text) for text in texts]
    whole = [" ".join(each) for each in words]
    ngrams = similarity(whole, analyzer="char_wb", ngram_range=(3, 5))
    others = {
        "Chance": np.zeros_like(ngrams),
        "Whole words": similarity(whole),
        "First four letters": similarity([" ".join(w[:4] for w in each) for each in words]),
        "N-grams, with stop words": similarity(texts, analyzer="char_wb", ngram_range=(3, 5)),
        "N-grams, smoothed by co-occurrence": ngrams @ ngrams,
    }
    query = ImplicitQuery().fit(texts)
    return {name: partial(by_similarity, matrix) for name, matrix in others.items()} | {
        "`ImplicitQuery`": lambda read, liked: query.score([texts[i] for i in read], liked, texts)
    }


def measured(scorer: Scorer, topics: pd.Series, n_liked: int) -> list[str]:
    """Precision in the top ten, and AUC, with 95% intervals over topics."""
    rng = np.random.default_rng(1)
    relevance = np.repeat([1.0, 0.0], [n_liked, 2 * n_liked])
    results = []
    for topic in np.repeat(topics.unique(), READERS_A_TOPIC):
        wanted = (topics == topic).to_numpy()
        liked = rng.choice(np.flatnonzero(wanted), n_liked, replace=False)
        skipped = rng.choice(np.flatnonzero(~wanted), 2 * n_liked, replace=False)
        read = np.concatenate([liked, skipped])
        # Shuffled, so that the sheet's order by topic breaks no tie.
        unread = rng.permutation(np.setdiff1d(np.arange(len(topics)), read))
        scores, hits = scorer(read, relevance)[unread], wanted[unread]
        results.append([hits[np.argsort(-scores)[:10]].mean(), roc_auc_score(hits, scores)])
    by_topic = np.reshape(results, (-1, READERS_A_TOPIC, 2)).mean(axis=1)
    margins = stats.t.ppf(0.975, len(by_topic) - 1) * stats.sem(by_topic)
    return [f"{m:.2f} ± {e:.2f}" for m, e in zip(by_topic.mean(axis=0), margins, strict=True)]


def main() -> None:
    titles = pd.read_csv(ROOT / "stimuli" / "titles.csv")
    titles = titles[titles["practice"].isna()]
    header = [f"{n} liked: {score}" for n in LIKED for score in ("top ten", "AUC")]
    rows = (
        [name, *(cell for n in LIKED for cell in measured(scorer, titles["topic"], n))]
        for name, scorer in scorers(titles["text"].tolist()).items()
    )
    print_table("Finding the liked topic among unread titles", ["Terms", *header], rows)


if __name__ == "__main__":
    main()
