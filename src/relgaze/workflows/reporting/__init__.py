"""Gathering a study's results for its report."""

import warnings
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import pandas as pd
from PIL import Image

from relgaze.data.files import text_name
from relgaze.data.store.parts import PartFiles
from relgaze.data.store.screens import read_screen
from relgaze.errors import InputError, InputWarning
from relgaze.jobs import Progress, no_progress
from relgaze.models.evaluation.cross_validation import Evaluation
from relgaze.models.named import MODELS
from relgaze.report import Contents, ModelResults, write_report
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.analyzing.results import SessionResult

REPORT = Path("report", "index.html")


def report_study(
    study: Path,
    models: ModelResults | None = None,
    *,
    n_jobs: int | None = None,
    progress: Progress = no_progress,
) -> Path:
    """Bring the study's results up to date, write its report, and return the page's path."""
    with analyzed(study, n_jobs=n_jobs, progress=progress) as analysis:
        results = analysis.sessions
        contents = Contents(
            title=text_name(study.resolve()),
            trials=_joined(result.read("trials") for result in results),
            words=_joined(result.read("words") for result in results),
            fixations=_joined(result.read("fixations") for result in results),
            validations=_joined(_validations(result) for result in results if not result.failure),
            models=models,
            screen=partial(_screen, results[0].tables.files),
            cautions=[
                f"{result.session.title} could not be analysed: 'relgaze analyze' says why."
                for result in results
                if result.failure
            ],
        )
    with progress("Writing the report") as on_progress:
        write_report(contents, study / REPORT, on_progress)
    return study / REPORT


def model_results(evaluation: Evaluation, shown: str) -> ModelResults:
    """An evaluation as the report takes it, with the predictions of the model `shown`."""
    scores = [
        (model, name, estimate.value, *estimate.interval)
        for model, result in evaluation.models.items()
        for name, estimate in result.scores.items()
    ]
    groups = " and ".join(f"{count:,} {name}s" for name, count in evaluation.held_out.items())
    shared = [f"{name}s" for name, overlap in evaluation.overlap.items() if overlap.shared]
    sharing = f" The same {' and '.join(shared)} occur in training and in test." if shared else ""
    return ModelResults(
        scores=pd.DataFrame(scores, columns=["model", "score", "value", "low", "high"]),
        predictions=evaluation.models[shown].predictions,
        shown=shown,
        descriptions={name: model.description for name, model in MODELS.items()},
        method=f"Scores are for the {evaluation.n_sentences:,} labelled sentences that were looked "
        f"at. The {groups} were divided into {evaluation.n_folds} folds, and each fold was "
        f"predicted by models trained without it.{sharing}",
    )


def _joined(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    # An empty column would have a say in the joined one's type.
    filled = [table.dropna(axis=1, how="all") for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()


def _validations(result: SessionResult) -> pd.DataFrame:
    session = result.session
    rows = session.read_raw(result.tables.files, ["calibrations"]).calibrations
    rows = rows.reindex(columns=["kind", "mean_error_deg"])
    validations = rows[rows["kind"] == "validation"]
    return validations.assign(participant=session.participant, session=session.number)


def _screen(files: PartFiles, digest: str) -> Image.Image | None:
    try:
        return read_screen(files, digest)
    except InputError as error:
        warnings.warn(f"{error} The report draws the words instead.", InputWarning, stacklevel=2)
        return None
