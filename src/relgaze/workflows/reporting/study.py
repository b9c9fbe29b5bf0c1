"""Gathering a study's results for its report."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from relgaze.data.csv_output import write_csv
from relgaze.data.files import DATABASE, check_writable, make_folder, replacing_together, text_name
from relgaze.data.store import Store
from relgaze.data.store.sessions import PILOT_SOURCES
from relgaze.errors import InputError, InputWarning, unknown_choice
from relgaze.jobs import Progress, no_progress
from relgaze.models.named import REPORTED, model_class
from relgaze.report.contents import Contents, TaskModels
from relgaze.report.figures import FIGURE_FORMATS
from relgaze.report.page import remove_old_figures, write_report
from relgaze.report.trial_data import FIXATION_COLUMNS, WORD_COLUMNS
from relgaze.workflows.analyzing import Analysis, analyzed
from relgaze.workflows.analyzing.excluding import measured_trials
from relgaze.workflows.analyzing.results import SessionResult
from relgaze.workflows.analyzing.selection import check_task
from relgaze.workflows.analyzing.sessions import joined
from relgaze.workflows.builtin import model_path
from relgaze.workflows.config import CONFIG_NAME, load_config
from relgaze.workflows.model_file import load_model
from relgaze.workflows.relevance.held_out import StudyPredictions, study_predictions
from relgaze.workflows.reporting.methods import methods_paragraph
from relgaze.workflows.reporting.unusual import FLAGGED_ABOVE, unusual_trials
from relgaze.workflows.sources.study_batch import scales_of

REPORT = Path("report", "index.html")
UNUSUAL = REPORT.with_name("unusual_trials.csv")


@dataclass(frozen=True)
class Report:
    """A report that was written: its page, the figures saved beside it, and what it shows."""

    page: Path
    figures: list[Path]
    contents: Contents


def report_study(
    study: Path,
    *,
    task: str | None = None,
    models: Sequence[str] = REPORTED,
    using: str | None = None,
    figure_format: str | None = None,
    n_jobs: int | None = None,
    progress: Progress = no_progress,
) -> Report:
    """Bring the study's results up to date, and write its report. One without sessions has one too.

    Args:
        task: the only one to report on.
        models, using: as for `study_predictions`. Without models, nothing is predicted. Nor is
            it in a task that implies no relevance, unless `using` names a model.
    """
    if figure_format not in (None, *FIGURE_FORMATS):
        raise unknown_choice("figure format", str(figure_format), FIGURE_FORMATS)
    # A mistaken name should not wait for the analysis.
    for name in models:
        model_class(name)
    if using:
        load_model(model_path(using))
    contents = Contents(text_name(study.resolve()))
    with ExitStack() as stack:
        analysis = _analysis(stack, study, n_jobs, progress)
        make_folder((study / REPORT).parent)
        check_writable(study / REPORT)
        if analysis:
            with progress("Gathering results"):
                contents = _contents(study, analysis, task)
            if models:
                found = study_predictions(
                    study,
                    analysis,
                    task=task,
                    models=models,
                    using=using,
                    only_implied=True,
                    n_jobs=n_jobs,
                    progress=progress,
                )
                contents = _with_predictions(contents, found)
    with progress("Writing the report"), replacing_together(study / REPORT):
        figures = write_report(contents, study / REPORT, figure_format)
        write_csv(contents.unusual, study / UNUSUAL)
    remove_old_figures(study / REPORT, figures)
    return Report(study / REPORT, figures, contents)


def _analysis(
    stack: ExitStack, study: Path, n_jobs: int | None, progress: Progress
) -> Analysis | None:
    """None if the folder is a study in which no trial has been recorded."""
    if (study / CONFIG_NAME).is_file():
        load_config(study)
        database = study / DATABASE
        if not database.exists() and not any(database.parent.glob("*/*.parquet")):
            return None
    store = Store(study)
    try:
        return stack.enter_context(analyzed(study, n_jobs=n_jobs, progress=progress))
    except InputError:
        if any(session.trials for session in store.sessions()):
            raise
        return None


def _of_task(study: Path, analysis: Analysis, task: str | None) -> Analysis:
    if task is None:
        return analysis
    check_task(study, (each.session for each in analysis.sessions), task)
    people, reasons, judged = (
        table[table["task"] == task]
        for table in (analysis.participants, analysis.exclusions, analysis.judged)
    )
    results = [each for each in analysis.sessions if each.session.task == task]
    return replace(
        analysis, sessions=results, participants=people, exclusions=reasons, judged=judged
    )


def _contents(study: Path, whole: Analysis, task: str | None) -> Contents:
    analysis = _of_task(study, whole, task)
    # Which sessions count is decided for the whole study.
    conditions = whole.conditions
    if task is not None:
        conditions = conditions[conditions["task"] == task]
    results = analysis.sessions
    sound = [result for result in results if not result.failure]
    # The page is sent on, and they may have withdrawn their consent.
    by_hand = list(analysis.config.exclusions.by_hand)
    shown = [result for result in sound if result.session.participant not in by_hand]
    unusual = unusual_trials(analysis).dropna(subset="score")
    scales = {scale for result in sound for scale in scales_of(result)}
    failures = [
        f"{result.session.title} could not be analysed. {result.failure}"
        for result in results
        if result.failure
    ]
    for failure in failures:
        warnings.warn(failure, InputWarning, stacklevel=3)
    return Contents(
        title=text_name(study.resolve()),
        trials=joined([measured_trials(results)]),
        words=joined(result.read("words").filter(WORD_COLUMNS) for result in shown),
        fixations=joined(result.read("fixations").filter(FIXATION_COLUMNS) for result in shown),
        participants=analysis.participants,
        exclusions=analysis.exclusions,
        conditions=conditions,
        rules=analysis.config.exclusions,
        screens={
            (result.session.participant, result.session.number): result.tables.screen.size_px
            for result in sound
        },
        unusual=unusual[~unusual["participant"].isin(by_hand)],
        methods=methods_paragraph(study, analysis) if len(analysis.participants) else [],
        failures=[_without_folders(failure, study) for failure in failures],
        cautions=[_without_folders(caution, study) for caution in _cautions(sound)],
        flagged_above=FLAGGED_ABOVE,
        scale=[
            grade
            for scale in sorted(scales, key=lambda each: (-len(each), each))
            for grade in scale
        ],
    )


def _with_predictions(contents: Contents, found: StudyPredictions) -> Contents:
    tasks = []
    trials = contents.trials.reindex(columns=["task", "source"])
    for each in found.tasks:
        sources = set(trials["source"][trials["task"] == each.task]) - {"replay"}
        is_simulated = "simulated" in sources and sources <= set(PILOT_SOURCES)
        tasks.append(
            TaskModels(
                each.task,
                each.evaluation,
                each.model,
                each.whole_trials,
                is_simulated,
                each.cautions,
                each.consensus,
                each.is_wanted,
            )
        )
        for caution in each.cautions:
            where = f"Task {each.task}: " if len(found.tasks) > 1 else ""
            warnings.warn(where + caution, InputWarning, stacklevel=3)
    return replace(contents, predictions=found.table, models=tasks)


def _cautions(results: Sequence[SessionResult]) -> Iterator[str]:
    titles = defaultdict(list)
    for result in results:
        for message in result.tables.warnings():
            titles[message].append(result.session.title)
    return (f"{'; '.join(own)}: {message}" for message, own in titles.items())


def _without_folders(message: str, study: Path) -> str:
    """A report is sent on, and the folders above a study often name its owner."""
    for folder in (study.absolute(), study.resolve()):
        message = message.replace(f"{folder}{os.sep}", "")
    return message
