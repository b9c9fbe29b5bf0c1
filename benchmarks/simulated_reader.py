"""The simulated reader beside the PASCAL table, through the runner, the store and the analysis.

Run: python -m benchmarks.simulated_reader
"""

import math
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.harness import ROOT, pascal_batch, print_table, shared_data
from relgaze.data.pascal import read_pascal
from relgaze.data.sequences import SequenceBatch
from relgaze.models.evaluation.cross_validation import cross_validate
from relgaze.models.named import MODELS
from relgaze.stimuli.settings import QuestionSettings, TaskSettings
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.config import Config
from relgaze.workflows.session import run_session
from relgaze.workflows.sources import load_source

# As many readers and trials as the table has, near enough.
N_READERS, N_TRIALS = 11, 30


def describe(visits: pd.DataFrame) -> dict[str, float]:
    """Figures of a table with a row for each visit to a word, in time order within trials."""
    trials = visits.groupby(["participant", "trial"])
    durations = visits["mean_fixation_ms"]
    by_reader = durations.groupby(visits["participant"]).mean()
    figures = {
        "Mean fixation in a visit, ms": durations.mean(),
        "Its standard deviation, ms": durations.std(),
        "Standard deviation of the readers' means, ms": by_reader.std(),
        "Fixations a visit": visits["fixation_count"].mean(),
        "Visits a trial": trials.size().mean(),
        "Their standard deviation": trials.size().std(),
        "Trials that end on C, %": 100 * (trials["label"].last() == "C").mean(),
    }
    for label in "IRC":
        own = visits[visits["label"] == label]
        sentences = own.groupby(["participant", "trial", "sentence"])
        figures |= {
            f"{label}: mean fixation, ms": own["mean_fixation_ms"].mean(),
            f"{label}: sentences looked at, a trial": sentences.ngroups / trials.ngroups,
            f"{label}: visits to each of them": sentences.size().mean(),
        }
    return figures


def scores(batch: SequenceBatch) -> dict[str, float]:
    """How well relevance shows: each model's scores on new questions."""
    models = {name: MODELS[name].model_class for name in ("majority", "lda", "dhmm")}
    results = cross_validate(batch, models, n_jobs=1).models
    return {
        **{
            f"`{name}`: accuracy, %": 100 * results[name].scores["accuracy"].value
            for name in models
        },
        "`dhmm`: AUC, R against I": results["dhmm"].scores["auc"].value,
    }


def simulate(study: Path) -> pd.DataFrame:
    """Run the readers on the question task, and return the visits that the analysis finds."""
    shutil.copytree(ROOT / "stimuli", study / "stimuli")
    config = Config(
        tasks=TaskSettings(question=QuestionSettings(trials=N_TRIALS, practice_trials=0))
    )
    for number in range(1, N_READERS + 1):
        run_session(
            study,
            f"S{number:02}",
            tracker="simulated",
            headless=True,
            speed=math.inf,
            config=config,
        )
    with analyzed(study, n_jobs=1) as analysis:
        return pd.concat([result.read("visits") for result in analysis.sessions], ignore_index=True)


def main() -> None:
    real = describe(read_pascal(shared_data() / "pascal" / "eye_movements.csv"))
    real |= scores(pascal_batch())
    with TemporaryDirectory() as study:
        simulated = describe(simulate(Path(study))) | scores(load_source(study, n_jobs=1).batch)
    print_table(
        f"{N_READERS} simulated readers of {N_TRIALS} questions each",
        ["", "PASCAL", "Simulated"],
        ([name, f"{real[name]:.3g}", f"{simulated[name]:.3g}"] for name in real),
    )


if __name__ == "__main__":
    main()
