"""The default model on each real corpus, beside the baselines: trained on it, and on the others.

Run: python -m benchmarks.across_corpora [FOLDER]

FOLDER keeps the imported studies for another run.
"""

import sys
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import corpora
from benchmarks.harness import print_table
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputWarning
from relgaze.models.ensemble import Ensemble
from relgaze.models.evaluation.cross_validation import cross_validate
from relgaze.models.evaluation.fold_jobs import FoldResult
from relgaze.models.evaluation.scoring import Estimate
from relgaze.models.features.trial_kinds import KINDS
from relgaze.models.linear_correction import in_classes
from relgaze.models.wrappers import ByKind
from relgaze.workflows.relevance import evaluate
from relgaze.workflows.sources import Source

ELSEWHERE = "`ensemble`, other corpora only"
# Each corpus's scores for the columns Right, Perplexity and AUC.
SCORES = {
    "PASCAL": ("accuracy", "perplexity", "auc"),
    "Webcam": ("ranked_first_by_item", "choice_perplexity_by_item", "auc"),
    "g-REL": ("balanced_accuracy", "perplexity", "auc"),
}
N_CUTS, CUT_QUESTIONS = 5, 12


def cells(scores: Mapping[str, Estimate], names: tuple[str, ...]) -> Iterator[str]:
    for name, scale, style in zip(names, (100, 1, 1), (".1f", ".2f", ".2f"), strict=True):
        numbers = scores[name].value, *scores[name].interval
        yield "{} ({} to {})".format(*(format(scale * x, style) for x in numbers))


def from_elsewhere(source: Source, others: list[SequenceBatch], split: str) -> dict[str, Estimate]:
    """Score a model that has learnt from no gaze or label of the source.

    The corpora agree only on what is relevant, so R and C are divided as the built-in model does.
    """
    learnt = Ensemble().fit(corpora.relevant_or_not(SequenceBatch.concat(others)))
    model = ByKind(dict.fromkeys(KINDS, learnt))
    batch = source.batch
    classes = sorted(batch.index["label"].unique())
    shown = corpora.as_paragraphs(batch) if batch.whole_trials else batch
    found = in_classes(model.predict_proba(shown.without_labels()), model.classes_, classes)
    saved = {"it": FoldResult(classes, found, {}, [])}
    scored = cross_validate(batch, {}, split=split, saved=saved, unread=source.unread)
    return scored.models["it"].scores


def rows(sources: Mapping[str, Source]) -> Iterator[list[str]]:
    sentences = {
        name: corpora.as_paragraphs(each.batch) if each.whole_trials else each.batch
        for name, each in sources.items()
    }
    for name, source in sources.items():
        split = "both" if source.whole_trials else "items"
        found = evaluate(source, ["ensemble"], split=split, consensus=not source.whole_trials)
        others = [batch for other, batch in sentences.items() if other != name]
        scores = {f"`{model}`": found.models[model].scores for model in reversed(found.models)}
        scores[ELSEWHERE] = from_elsewhere(source, others, split)
        if found.consensus:
            scores["`ensemble`, by consensus"] = found.consensus.scores
        for model, of_model in scores.items():
            yield [name, model, *cells(of_model, SCORES[name])]


def small_studies(pascal: Source) -> Iterator[list[str]]:
    """The mean and the range over random sets of twelve questions."""
    items, found = pascal.batch.index["item"], []
    for seed in range(N_CUTS):
        kept = np.random.default_rng(100 + seed).choice(items.unique(), CUT_QUESTIONS, False)
        cut = replace(pascal, batch=pascal.batch.take(items.isin(kept).to_numpy()))
        found.append(evaluate(cut, ["ensemble"]).models)
    for model in reversed(found[0]):
        values = {x: [each[model].scores[x].value for each in found] for x in SCORES["PASCAL"]}
        ranges = {x: Estimate(np.mean(v), (min(v), max(v))) for x, v in values.items()}
        yield [f"PASCAL, {CUT_QUESTIONS} questions", f"`{model}`", *cells(ranges, SCORES["PASCAL"])]


def main(folder: Path) -> None:
    warnings.simplefilter("ignore", InputWarning)
    sources = {
        "PASCAL": corpora.pascal(),
        "Webcam": corpora.webcam(folder),
        "g-REL": corpora.grel(folder),
    }
    header = ["Corpus", "Model", "Right, %", "Perplexity", "AUC"]
    print_table("Across corpora", header, [*rows(sources), *small_studies(sources["PASCAL"])])


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if sys.argv[1:] else temporary))
