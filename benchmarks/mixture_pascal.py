"""The Dirichlet mixture on real inputs: two models' predictions of the PASCAL table.

Run: python -m benchmarks.mixture_pascal
"""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import softmax

from benchmarks.harness import pascal_batch, print_table
from benchmarks.pascal_accuracy import shown, tested
from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.models.base import encode_labels
from relgaze.models.evaluation.calibration import expected_calibration_error
from relgaze.models.evaluation.fold_jobs import run_fold
from relgaze.models.evaluation.metrics import Outcomes
from relgaze.models.evaluation.scoring import score_models
from relgaze.models.evaluation.splits import Fold, inner_folds, make_folds
from relgaze.models.named import model_class
from relgaze.models.retrieval.dirichlet import DirichletMixture
from relgaze.models.retrieval.linear_mix import LinearMix

PAIRS = (("lda", "hmm"), ("dhmm", "trees"))
MIXTURE = "Dirichlet mixture"


def out_of_fold(name: str, batch: SequenceBatch, folds: list[Fold]) -> Floats:
    """Predictions of the folds' test sequences, in the batch's order."""
    blocks = [run_fold(name, model_class(name), batch, fold).probabilities for fold in folds]
    return np.concatenate(blocks)[np.argsort(np.concatenate([fold.test for fold in folds]))]


def predictions(
    pair: tuple[str, str], batch: SequenceBatch, fold: Fold, rng: np.random.Generator
) -> dict[tuple[str, str], Floats]:
    """Of the fold's test sequences, by condition and method. Training always has both sources."""
    training = batch.take(fold.train)
    inner = {name: out_of_fold(name, training, inner_folds(training)) for name in pair}
    labels = encode_labels(training)[1]
    linear, mixture = LinearMix().fit(inner, labels), DirichletMixture().fit(inner, labels)

    test = {name: out_of_fold(name, batch, [fold]) for name in pair}
    results = {("Both sources", f"`{name}`"): test[name] for name in pair}
    results |= {
        ("Both sources", f"`{name}`, recalibrated"): mixture.predict_proba({name: test[name]})
        for name in pair
    }
    lost = rng.integers(2, size=(len(fold.test), 1))
    gappy = {name: np.where(lost == at, np.nan, test[name]) for at, name in enumerate(pair)}
    whole = mixture.contributions(test)
    kept = np.where(lost == 0, whole[pair[1]], whole[pair[0]])
    results["One missing", "Its factor struck out"] = softmax(mixture.log_prior_ + kept, axis=1)
    for condition, sources in {"Both sources": test, "One missing": gappy}.items():
        results[condition, "Linear mix"] = linear.predict_proba(sources)
        results[condition, MIXTURE] = mixture.predict_proba(sources)
    return results


def print_scores(title: str, tested_on: SequenceBatch, methods: dict[str, Floats]) -> None:
    classes, labels = encode_labels(tested_on)
    outcomes = {name: Outcomes.of(classes.tolist(), labels, p) for name, p in methods.items()}
    items = pd.factorize(tested_on.index["item"], sort=True)[0]
    scores, comparisons = score_models(outcomes, [items])
    gains = {
        each.against: tested(each.log_loss, 1, 1, "+.3f")
        for each in comparisons
        if each.model == MIXTURE
    }
    rows = (
        [
            name,
            shown(scores[name]["accuracy"], 100, ".1f"),
            shown(scores[name]["perplexity"], 1, ".2f"),
            f"{expected_calibration_error(labels, probabilities):.3f}",
            gains.get(name, ""),
        ]
        for name, probabilities in methods.items()
    )
    header = ["Accuracy, %", "Perplexity", "Calibration error", "Mixture's log loss, less this"]
    print_table(title, ["Prediction", *header], rows)


def main() -> None:
    batch = pascal_batch()
    folds = make_folds(batch)
    tested_on = batch.take(np.concatenate([fold.test for fold in folds]))
    for pair in PAIRS:
        rng = np.random.default_rng(0)
        by_fold = [predictions(pair, batch, fold, rng) for fold in folds]
        tables: dict[str, dict[str, Floats]] = defaultdict(dict)
        for condition, method in by_fold[0]:
            tables[condition][method] = np.concatenate([of[condition, method] for of in by_fold])
        for condition, methods in tables.items():
            print_scores(f"{' and '.join(pair)}: {condition.lower()}", tested_on, methods)


if __name__ == "__main__":
    main()
