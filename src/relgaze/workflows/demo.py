"""The whole chain on simulated readers: sessions, analysis, models, predictions and a report."""

import math
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from relgaze.data.csv_output import write_csv
from relgaze.data.files import (
    DATABASE,
    LockHeldError,
    cannot_write,
    delete,
    holding_lock,
    make_folder,
)
from relgaze.data.held_files import patiently
from relgaze.data.store import Store
from relgaze.data.store.parts import TABLES
from relgaze.errors import InputError
from relgaze.experiment.trackers.simulated import Traits
from relgaze.jobs import Progress, no_progress
from relgaze.models.named import DEFAULT_MODEL
from relgaze.report.contents import Contents
from relgaze.workflows import relevance
from relgaze.workflows.analyzing.selection import PilotWarning, select_trials
from relgaze.workflows.config import Config, load_config
from relgaze.workflows.init import init_study, template_folder
from relgaze.workflows.model_file import save_model
from relgaze.workflows.reporting.study import REPORT, report_study
from relgaze.workflows.session import SessionSummary, run_session
from relgaze.workflows.sources import load_source

PARTICIPANTS = ("sim01", "sim02", "sim03", "sim04", "sim05")
TRIALS = 20
# So that the report has something to find: one trial without much of its gaze, and one guesser.
_QUIRKS: dict[str, dict[str, Any]] = {"sim02": {"hidden_in": ("7",)}, "sim05": {"accuracy": 0.2}}

MODEL = Path("model.json")
PREDICTIONS = Path("results", "predictions.csv")
CONSENSUS = Path("results", "consensus.csv")
SHEET = Path("stimuli", "demo.csv")
MARKER = ".relgaze-demo"
"""Says that a demo made the folder, and is the lock of a demo that is running."""

_STORE_FOLDERS = (*TABLES, "screens", "journals", "trackers", "sessions", "copies")
# The work is so short that starting other processes would cost more than it saves.
_JOBS = 1


@dataclass(frozen=True)
class Demo:
    """What a demo made. The evaluation is the report's, and holds questions out.

    Attributes:
        contents: what the report shows.
    """

    sessions: list[SessionSummary]
    evaluation: Mapping[str, Any] | None
    model: Path
    predictions: Path
    report: Path
    consensus: Path = CONSENSUS
    contents: Contents = field(default_factory=lambda: Contents(""))


def run_demo(folder: Path | str, progress: Progress = no_progress) -> Demo:
    """Make a study of simulated sessions in `folder`, and take it through to its report.

    Raises:
        InputError: unless the folder is new, empty, or a demo's with only simulated sessions.
    """
    study = Path(folder)
    with _claimed(study):
        init_study(study)
        config = _shortened(study)
        _remove_earlier_demo(study)
        sessions = [_simulate(study, name, config, progress) for name in PARTICIPANTS]
        with warnings.catch_warnings():
            # Of a demo, these are no surprise.
            warnings.simplefilter("ignore", PilotWarning)
            warnings.filterwarnings("ignore", "Left out .* as excluded")
            source = load_source(study, n_jobs=_JOBS, progress=progress)
        with progress(f"Training {DEFAULT_MODEL}"):
            save_model(relevance.train(source, DEFAULT_MODEL, n_threads=_JOBS), study / MODEL)
        report = report_study(study, n_jobs=_JOBS, progress=progress)
        (models,) = report.contents.models
        # The report predicts the included trials out of fold, and others by the built-in model.
        included = select_trials(report.contents.trials).kept[["participant", "trial"]]
        held_out = report.contents.predictions.merge(
            included if models.evaluation else included[:0]
        )
        write_csv(held_out.drop(columns="origin"), study / PREDICTIONS)
        write_csv(pd.DataFrame(models.consensus), study / CONSENSUS)
    paths = study / MODEL, study / PREDICTIONS, report.page, study / CONSENSUS
    return Demo(sessions, models.evaluation, *paths, report.contents)


def _shortened(study: Path) -> Config:
    """Give all readers the same few questions, so that each question has a consensus."""
    # The sheet of an earlier demo may have been edited, as its config.yaml may.
    if not (study / SHEET).exists():
        rows = pd.read_csv(template_folder() / SHEET.with_stem("question"), dtype=str)
        is_first = rows["item"].isin(rows["item"].unique()[:TRIALS])
        write_csv(rows[is_first | rows["practice"].notna()], study / SHEET)
    config = load_config(study)
    question = config.tasks.question.model_copy(update={"sheet": SHEET.as_posix(), "trials": None})
    tasks = config.tasks.model_copy(update={"question": question})
    return config.model_copy(update={"tasks": tasks})


def _simulate(study: Path, participant: str, config: Config, progress: Progress) -> SessionSummary:
    return run_session(
        study,
        participant,
        "question",
        tracker="simulated",
        headless=True,
        speed=math.inf,
        config=config,
        traits=replace(Traits.of(participant, config.tasks.seed), **_QUIRKS.get(participant, {})),
        progress=lambda _: progress(f"Simulating participant {participant}"),
    )


@contextmanager
def _claimed(study: Path) -> Iterator[None]:
    """Mark the folder as a demo's and keep other demos out, unless it holds someone's work."""
    make_folder(study)
    marker = study / MARKER
    if not marker.is_file() and any(study.iterdir()):
        raise InputError(
            f"{study} is not empty, and no demo made it, so it is left as it is. "
            "Name a new folder with --out."
        )
    try:
        patiently(marker.touch)
    except OSError as error:
        raise cannot_write(study, error) from error
    with ExitStack() as stack:
        try:
            stack.enter_context(holding_lock(marker, wait=False))
        except LockHeldError as error:
            raise InputError(
                f"Another demo is running in {study}. Wait for it, or name another --out."
            ) from error
        _refuse_other_sessions(study)
        yield


def _refuse_other_sessions(study: Path) -> None:
    data = (study / DATABASE).parent
    if not (study / DATABASE).exists() and not any(
        (data / name).exists() for name in _STORE_FOLDERS
    ):
        return
    store = Store(study)
    if store.form.raters() or len(store.rating_imports.ratings()):
        raise InputError(
            f"{study} holds raters or their ratings, so it is left as it is. Name a new folder "
            "with --out."
        )
    for session in store.sessions(superseded=True):
        if session.source != "simulated":
            raise InputError(
                f"{study} holds a session that is not simulated: {session.title}, of the source "
                f"{session.source}. So it is left as it is. Name a new folder with --out."
            )
        if session.corrections_in_force:
            raise InputError(
                f"{study} holds corrections, of {session.title}, so it is left as it is. Undo "
                "them in 'relgaze review', or name a new folder with --out."
            )


def _remove_earlier_demo(study: Path) -> None:
    """Only the store and what came of it. Settings, stimuli and the user's own files stay."""
    for path in (REPORT, PREDICTIONS, CONSENSUS, MODEL):
        delete(study / path)
    database = study / DATABASE
    for name in _STORE_FOLDERS:
        delete(database.with_name(name), is_folder=True)
    # Last, since tables without their database could not be shown to be simulated.
    for suffix in ("-wal", "-shm", ""):
        delete(database.with_name(database.name + suffix))
