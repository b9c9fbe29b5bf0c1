"""Whether the mixture of topic models helps `relgaze recommend`, on simulated studies.

    python -m benchmarks.topics_recommend [--studies 1]

The studies and the scoring are those of `benchmarks.retrieval`.
"""

import argparse
import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from benchmarks import retrieval
from benchmarks.harness import print_machine, print_table
from relgaze.data.arrays import Floats
from relgaze.errors import InputWarning
from relgaze.models import TopicMixtureClassifier
from relgaze.models.retrieval.words import content_words
from relgaze.workflows.recommend.evidence import Evidence
from relgaze.workflows.recommend.sources import SOURCES

POSTERIORS = ("discriminative", "joint")


class Topics:
    """A source that classifies titles as liked or not, from a mode, since each fold needs a fit."""

    needs = "titles that were liked, and others that were not"
    posterior = POSTERIORS[0]

    def __init__(self, evidence: Evidence, users: Sequence[str], texts: Sequence[str]) -> None:
        self._base_rate = evidence.base_rate

    def chances(self, user: str, feedback: pd.DataFrame, targets: pd.DataFrame) -> Floats:
        liked = feedback["liked"]
        if not liked.isin([0, 1]).all():  # Gaze's chances: the task's share counts as liked.
            liked = liked > liked.quantile(1 - self._base_rate)
        if liked.nunique() < 2:
            return np.full(len(targets), np.nan)
        model = TopicMixtureClassifier(4, self.posterior, None, n_chains=1, random_state=0)
        pipeline = make_pipeline(CountVectorizer(analyzer=content_words), model)
        pipeline.fit(feedback["text"], liked.astype(int))
        return pipeline.predict_proba(targets["text"])[:, 1]


def predictions(evidence: Evidence, reader: str, n_with_picks: int) -> pd.DataFrame:
    table = retrieval.predictions(evidence, reader, n_with_picks)
    for posterior in POSTERIORS:
        with patch.dict(SOURCES, topics=Topics), patch.object(Topics, "posterior", posterior):
            with_topics = retrieval.predictions(evidence, reader, n_with_picks)
        table[f"With {posterior} topics"] = with_topics[retrieval.OURS]
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1)
    n_studies = parser.parse_args().studies
    print_machine()
    warnings.simplefilter("ignore", InputWarning)
    studies = []
    for seed in range(n_studies):
        with TemporaryDirectory() as folder:
            studies.append(retrieval.simulated_study(Path(folder), seed))
    header = ["Method", "Accuracy, %", "Perplexity", "AUC", "Log loss above the last"]
    methods = [*(f"With {posterior} topics" for posterior in POSTERIORS), retrieval.OURS]
    for known, n_with_picks in retrieval.SCREENS_WITH_PICKS.items():
        table = pd.concat(
            predictions(evidence, reader, n_with_picks).assign(study=seed)
            for seed, evidence in enumerate(studies)
            for reader in retrieval.READERS
        )
        title = f"Simulated: {len(table):,} titles, of readers known by {known}"
        print_table(title, header, retrieval.rows(table, methods))


if __name__ == "__main__":
    main()
