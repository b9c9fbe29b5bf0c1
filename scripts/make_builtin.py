"""Fit the built-in model to the three corpora of the shared folder, and replace its file.

Run: python -m scripts.make_builtin [FOLDER]

FOLDER keeps the imported studies for another run. See docs/methods/models.md.
"""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_expit, logit

from benchmarks import corpora
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputWarning
from relgaze.models.ensemble import Ensemble
from relgaze.models.shrinkage import reading_weights
from relgaze.models.wrappers import ByKind
from relgaze.workflows.builtin import BUILTIN_PATH
from relgaze.workflows.model_file import TrainedModel, save_model
from relgaze.workflows.relevance import train
from relgaze.workflows.sources import PUBLIC_TABLE, Source

CREDITS = {
    "noisy": "Ribeiro, Brandl, Søgaard and Hollenstein (2023), WebQAmGaze, with texts and answers "
    "from XQuAD, by Artetxe, Ruder and Yogatama (2020).",
    "screen": "Barz, Bhatti and Sonntag (2022), the g-REL recordings of the gazeRE data set.",
}


class TimeAndLength(Ensemble):
    """Readers of an ordinary passage end on its last sentence, so the ending is left out."""

    end_cues = False
    sentence_members = ("general",)


def earned_confidence(batch: SequenceBatch, others: Sequence[SequenceBatch]) -> float:
    """Find the factor, from 0 to 1, on the evidence of a model of `others` that suits `batch`."""
    odds = logit(TimeAndLength().fit(SequenceBatch.concat(others)).predict_proba(batch)[:, 1])
    signs, weights = np.where(batch.index["label"] == "R", 1, -1), reading_weights(batch)

    def loss(factor: float) -> float:
        return -weights @ log_expit(signs * (odds.mean() + factor * (odds - odds.mean())))

    return float(minimize_scalar(loss, bounds=(0, 1), method="bounded").x)


def builtin(pascal: Source, webcam: Source, grel: Source) -> TrainedModel:
    lists = train(replace(pascal, name=PUBLIC_TABLE), "ensemble", n_threads=1)
    others = {"noisy": train(webcam, "ensemble", 0, 1), "screen": train(grel, "ensemble", 0, 1)}
    sentences = [pascal.batch, webcam.batch, corpora.as_paragraphs(grel.batch)]
    sentences = [corpora.relevant_or_not(batch) for batch in sentences]
    passages = TimeAndLength().fit(SequenceBatch.concat(sentences))
    factors = [earned_confidence(x, [y for y in sentences if y is not x]) for x in sentences]
    factor, general = np.mean(factors), passages.members_["general"]
    general.rounds_ = [each._replace(weights=factor * each.weights) for each in general.rounds_]
    members = {"list": lists.model, "passage": passages}
    members |= {kind: trained.model for kind, trained in others.items()}
    summaries = {kind: member.training_summary() for kind, member in members.items()}
    return replace(
        lists,
        model=ByKind(members),
        pool=None,
        training_summary={**summaries, "earned_confidence": factors},
        other_data=[
            trained.training_data.model_copy(update={"credit": CREDITS[kind]})
            for kind, trained in others.items()
        ],
    )


def main(folder: Path) -> None:
    warnings.simplefilter("ignore", InputWarning)
    trained = builtin(corpora.pascal(), corpora.webcam(folder), corpora.grel(folder))
    save_model(trained, BUILTIN_PATH)
    print(f"Wrote {BUILTIN_PATH}: {trained.training_summary['passage']}")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if sys.argv[1:] else temporary))
