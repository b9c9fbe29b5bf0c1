"""The mixture of topic models under both posteriors, beside naive Bayes and logistic regression.

python -m benchmarks.topics [integral] [toy] [titles] [all-titles] [--repeats 2]
"""

import argparse
import warnings
from collections.abc import Iterator, Sequence
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.naive_bayes import MultinomialNB

from benchmarks.harness import ROOT, print_machine, print_table
from relgaze.models import TopicMixtureClassifier
from relgaze.models.density.topics.likelihood import TopicLikelihood
from relgaze.models.retrieval.words import content_words

Split = tuple[Any, Any, Any, Any]
"""Training counts and labels, then test counts and labels. Labels count from 0."""

SHORT_CHAINS = {"n_chains": 2, "n_draws": 150, "n_warmup": 100}


def methods(sampled: bool) -> dict[str, Any]:
    """The peers are tuned within each training set. The topic models keep their default prior."""
    peers = {
        "Multinomial naive Bayes": (MultinomialNB(), {"alpha": [0.03, 0.1, 0.3, 1, 3, 10]}),
        "Logistic regression": (LogisticRegression(max_iter=500), {"C": [0.1, 1, 10, 100]}),
    }
    models = {name: GridSearchCV(*peer, scoring="neg_log_loss") for name, peer in peers.items()}
    for how, sampler in {"mode": None, **({"sampled": "hmc"} if sampled else {})}.items():
        for posterior in ("joint", "discriminative"):
            models[f"Topics, {posterior}, {how}"] = TopicMixtureClassifier(
                None, posterior, sampler, random_state=0, **SHORT_CHAINS
            )
    return models


def compare(title: str, splits: Sequence[Split], sampled: bool = True) -> None:
    def rows() -> Iterator[list[str]]:
        first = None
        for name, model in methods(sampled).items():
            began, right, losses, checks = process_time(), [], [], []
            for counts, labels, test_counts, truth in splits:
                fitted = clone(model).fit(counts, labels)
                chances = fitted.predict_proba(test_counts)
                right.append(np.mean(chances.argmax(axis=1) == truth))
                losses.append(-np.log(chances[np.arange(len(truth)), truth]).mean())
                checks.append(getattr(fitted, "diagnostics_", None))
            seconds = process_time() - began
            first = first or seconds
            mixing = ""
            if all(checks):
                mixing = (
                    f"{sum(each.mixed for each in checks)} of {len(checks)}; "
                    f"{max(each.r_hat for each in checks):.2f}; "
                    f"{min(min(each.bulk_ess, each.tail_ess) for each in checks):.0f}; "
                    f"{sum(each.divergences for each in checks)}"
                )
            low, middle, high = np.exp([min(losses), np.mean(losses), max(losses)])
            perplexity = f"{middle:.2f} ({low:.2f} to {high:.2f})"
            yield [
                name,
                f"{100 * np.mean(right):.1f}",
                perplexity,
                f"{seconds / first:.1f}",
                mixing,
            ]

    mixing = "Mixed; worst R-hat; least ESS; divergences"
    print_table(title, ["Method", "Accuracy, %", "Perplexity (range)", "CPU time", mixing], rows())


def toy_split(n_topics: int, seed: int) -> Split:
    """Documents of four words from 20, in two classes that each favour one of the topics."""
    random = np.random.default_rng(seed)
    topics = random.dirichlet(np.full(20, 0.1), n_topics)
    concentrations = np.full((2, n_topics), 0.2)
    concentrations[[0, 1], [0, 1]] = 1.5
    labels = np.arange(2100) % 2
    counts = np.array(
        [random.multinomial(4, random.dirichlet(concentrations[c]) @ topics) for c in labels]
    )
    return counts[:100], labels[:100], counts[100:], labels[100:]


def title_splits(titles: pd.DataFrame) -> Iterator[Split]:
    texts, labels = titles["text"].to_numpy(object), pd.factorize(titles["topic"])[0]
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(texts, labels):
        words = CountVectorizer(analyzer=content_words).fit(texts[train])
        counts = words.transform(texts)
        yield counts[train], labels[train], counts[test], labels[test]


def integral_errors() -> Iterator[list[object]]:
    """Of the nodes against the exact integral, for ten words drawn from the model itself."""
    random = np.random.default_rng(0)
    for n_topics in (2, 4, 8, 20):
        topics = random.dirichlet(np.full(50, 0.1), n_topics) + 1e-9
        topics /= topics.sum(axis=1, keepdims=True)
        alpha = random.lognormal(0, 1.5, (5, n_topics)) / n_topics
        mixed = [random.dirichlet(row) @ topics for row in alpha.repeat(20, axis=0)]
        counts = csr_array(random.multinomial(10, mixed), dtype=float)
        rough, exact = (TopicLikelihood(counts, n)(np.log(topics), alpha)[0] for n in (0, 10))
        errors = np.abs(rough - exact)[np.arange(100), np.arange(100) // 20]
        yield [n_topics, f"{np.median(errors):.3f}", f"{errors.max():.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["integral", "toy", "titles", "all-titles"])
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    print_machine()
    warnings.simplefilter("ignore", ConvergenceWarning)  # The tables report the mixing.
    titles = pd.read_csv(ROOT / "stimuli" / "titles.csv").query("practice.isna()")
    if "integral" in options.parts:
        header = ["Topics", "Median error, nats", "Greatest"]
        print_table("The integral at fixed nodes", header, integral_errors())
    if "toy" in options.parts:
        for n_topics in (4, 12):
            splits = [toy_split(n_topics, seed) for seed in range(options.repeats)]
            compare(f"Simulated: {n_topics} true topics, 4 fitted", splits)
    if "titles" in options.parts:
        four = titles[titles["topic"].isin(titles["topic"].unique()[:4])]
        compare("Model-labelled titles, the first 4 classes", list(title_splits(four)))
    if "all-titles" in options.parts:
        compare("Model-labelled titles, all 20 classes", list(title_splits(titles)), sampled=False)


if __name__ == "__main__":
    main()
