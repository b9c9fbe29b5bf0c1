"""A prediction for each of a study's trials, never from a model that was trained on that trial."""

import hashlib
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import relgaze.models
from relgaze.data.arrays import Bools
from relgaze.data.store.digests import digest_of
from relgaze.data.store.parquet import is_sound, read_outline, read_tables, write_table
from relgaze.data.wording import counted
from relgaze.errors import InputError, InputWarning, for_command_line, warn
from relgaze.jobs import Progress, no_progress
from relgaze.models.base import class_counts
from relgaze.models.consensus import Readings
from relgaze.models.evaluation.predictions import SENTENCE_COLUMNS, predict_blind, predictions_table
from relgaze.models.evaluation.results import Evaluation
from relgaze.models.linear_correction import in_classes
from relgaze.models.named import REPORTED
from relgaze.report.trials import Row, records
from relgaze.workflows.analyzing import Analysis, analyzed
from relgaze.workflows.analyzing.results import SessionResult, study_rows
from relgaze.workflows.analyzing.selection import check_task, select_trials
from relgaze.workflows.builtin import BUILTIN, model_path
from relgaze.workflows.model_file import TrainedModel, load_model
from relgaze.workflows.relevance.evaluating import evaluate, widest_split
from relgaze.workflows.relevance.implied import implies_relevance
from relgaze.workflows.relevance.pooling import pool_for
from relgaze.workflows.relevance.provenance import was_trained_on
from relgaze.workflows.relevance.suitability import doubts
from relgaze.workflows.relevance.training import train
from relgaze.workflows.sources import Source, batch_digest
from relgaze.workflows.sources.study_batch import study_batch

# Each fold tunes its own models, so five would take twice as long.
FOLDS = 3

_TRIAL = ["participant", "trial"]
_COLUMNS = [*SENTENCE_COLUMNS, "predicted", "origin"]


@dataclass(frozen=True, eq=False)
class TaskPredictions:
    """One task's predictions.

    Attributes:
        table: the predictions table, with each row's `origin` in words. It may be empty.
        model: the one whose out-of-fold predictions the table has, if any.
        evaluation: as `evaluate --json` gives it, if the labels allow one.
        whole_trials: a row is a whole trial, as its sentence 1.
        cautions: what limits the scores or the predictions, or why there are none.
        consensus: the rows of the consensus table, if items have several included readers.
        is_wanted: False if nothing was predicted because relevance means nothing in the task.
    """

    task: str
    table: pd.DataFrame
    model: str | None = None
    evaluation: dict[str, Any] | None = None
    whole_trials: bool = False
    cautions: list[str] = field(default_factory=list)
    consensus: list[Row] = field(default_factory=list)
    is_wanted: bool = True


@dataclass(frozen=True, eq=False)
class StudyPredictions:
    """The predictions for all tasks.

    Attributes:
        table: the tasks' tables, joined. A class that a row's model lacks has NaN.
        origin: where they came from, in words.
    """

    table: pd.DataFrame
    origin: str
    tasks: list[TaskPredictions]


def study_predictions(
    study: str | Path,
    analysis: Analysis | None = None,
    *,
    task: str | None = None,
    models: Sequence[str] = REPORTED,
    using: str | None = None,
    only_implied: bool = False,
    n_jobs: int | None = None,
    progress: Progress = no_progress,
) -> StudyPredictions:
    """Predict each sentence that was looked at in a complete trial, or read that from the cache.

    Labelled, included trials are predicted out of fold. The others are predicted by the model file
    `using`. Without one, that falls to the fold that holds an included trial's item, or else the
    built-in model, or else, if that knows other classes, the study's own.

    Args:
        analysis: the study's, from a caller that is inside `analyzed`.
        models: those to compare. Of those that can be fitted, the table has the default model's
            predictions, or else the last one's.
        only_implied: predict nothing in a task that `implies_relevance` denies, unless a model is
            named by `using`.
    """
    study = Path(study)
    if analysis is None:
        with analyzed(study, n_jobs=n_jobs, progress=progress) as current:
            return study_predictions(
                study,
                current,
                task=task,
                models=models,
                using=using,
                only_implied=only_implied,
                n_jobs=n_jobs,
                progress=progress,
            )
    tasks = sorted({result.session.task for result in analysis.sessions})
    check_task(study, (each.session for each in analysis.sessions), task)
    plan = _Plan(study, list(dict.fromkeys(models)), using, only_implied, n_jobs, progress)
    found = [_cached(plan, analysis, name) for name in tasks if task in (None, name)]
    tables = [each.table for each in found if len(each.table)]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_COLUMNS)
    counts = table.drop_duplicates(_TRIAL)["origin"].value_counts()
    origins = [f"{origin} ({counted(n, 'trial')})" for origin, n in counts.items()]
    return StudyPredictions(table, "; ".join(origins) or "no model", found)


@dataclass(frozen=True)
class _Plan:
    study: Path
    models: list[str]
    using: str | None
    only_implied: bool
    n_jobs: int | None
    progress: Progress


def _cached(plan: _Plan, analysis: Analysis, task: str) -> TaskPredictions:
    results = [result for result in analysis.sessions if result.session.task == task]
    if plan.only_implied and not plan.using and not implies_relevance(results):
        return TaskPredictions(task, pd.DataFrame(columns=_COLUMNS), is_wanted=False)
    ids = analysis.counted_ids
    # A task that only pilots have done still gets their scores, which are called simulated.
    learnable = [result for result in results if result.session.id in ids] or [
        result for result in results if result.session.source != "replay"
    ]
    trained = load_model(model_path(plan.using)) if plan.using else None
    key = digest_of(
        _code_version(),
        [_inputs(result) for result in results],
        [result.session.id for result in learnable],
        hashlib.sha256(model_path(plan.using or BUILTIN).read_bytes()).hexdigest(),
    )
    name = digest_of(task, plan.models, plan.using)
    path = analysis.folder / ".cache" / "predictions" / f"{name}.parquet"
    if not is_sound(path) or read_outline(path).notes.get("key") != key:
        made = _predict_task(plan, task, results, learnable, trained)
        facts = {name: value for name, value in vars(made).items() if name != "table"}
        write_table(made.table, path, {"key": key, "facts": facts})
    return TaskPredictions(table=read_tables([path]), **read_outline(path).notes["facts"])


def _inputs(result: SessionResult) -> list[object]:
    keys = result.tables.keys
    return [result.session.participant, keys, result.trial_names, result.reasons, result.failure]


@cache
def _code_version() -> str:
    digest = hashlib.sha256()
    here = Path(__file__).parent
    packages = Path(relgaze.models.__file__).parent, here, here.with_name("sources")
    for source in sorted((x for each in packages for x in each.rglob("*.py")), key=Path.as_posix):
        digest.update(source.read_bytes())
    return digest.hexdigest()


def _predict_task(
    plan: _Plan,
    task: str,
    results: Sequence[SessionResult],
    learnable: Sequence[SessionResult],
    trained: TrainedModel | None,
) -> TaskPredictions:
    cautions: list[str] = []
    tables, evaluation, source, consensus = [], None, None, pd.DataFrame()
    with _noting(cautions):
        source = _source(plan.study, results, to_learn=False)
    if source is None:
        return TaskPredictions(task, pd.DataFrame(columns=_COLUMNS), cautions=cautions)
    taught = source
    if learnable and len(class_counts(source.batch)) > 1:
        with _noting(cautions):
            if len(learnable) < len(results) or any(result.reasons for result in results):
                taught = _source(plan.study, learnable, to_learn=True)
            evaluation = _evaluate(plan, taught)
    is_left: Bools = np.ones(len(source.batch), bool)
    if evaluation:
        shown = evaluation.main
        if evaluation.consensus:
            consensus = evaluation.consensus.table
        tested = evaluation.models[shown].predictions.drop(columns="fold")
        if trained:
            tested = tested[_is_among(tested, tested.dropna(subset="label"))]
        tables.append(tested.assign(origin=f"{shown}, out of fold"))
        is_left = ~_is_among(source.batch.index, tested)
    if is_left.any():
        rest = replace(source, batch=source.batch.take(is_left))
        with _noting(cautions), plan.progress("Predicting other trials"):
            model, origin = trained or _builtin_for(source), _origin(plan.using or BUILTIN)
            if model is None and evaluation:
                own = replace(
                    source, batch=taught.batch.take(_is_among(taught.batch.index, tables[0]))
                )
                model = train(own, shown, n_threads=plan.n_jobs)
                origin = f"{shown}, trained on the study's other trials"
            if model is None:
                raise InputError(
                    "The built-in model knows other classes or units than this study's, so it "
                    "predicts nothing here. Name a model of your own with --using."
                )
            classes = list(class_counts(source.batch))
            if len(table := _unseen(rest, model, classes)):
                tables.append(table.assign(origin=origin))
                if not evaluation:
                    consensus = _unscored_consensus(source, table, model, learnable)
    return TaskPredictions(
        task,
        pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_COLUMNS),
        evaluation.main if evaluation else None,
        evaluation.to_dict() if evaluation else None,
        source.whole_trials,
        list(dict.fromkeys(map(for_command_line, cautions))),
        records(consensus),
    )


@contextmanager
def _noting(cautions: list[str]) -> Iterator[None]:
    """Keep the block's warnings, and the fault in the data that ends it, if one does."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InputWarning)
        try:
            yield
        except InputError as error:
            cautions.append(str(error))
    cautions += [str(each.message) for each in caught]


def _source(study: Path, results: Sequence[SessionResult], *, to_learn: bool) -> Source:
    # The cautions may be sent on in a report, so they name no folder above the study.
    name = Path(study.resolve().name)
    # What is left out goes unsaid, since the study's tables tell it in full.
    found = study_batch(name, results, to_learn=to_learn)
    return Source(str(name), name, batch_digest(found.batch), *found[:-1])


def _evaluate(plan: _Plan, source: Source) -> Evaluation:
    split, readings = widest_split(source), Readings.of(source.batch, source.unread)
    has_consensus = readings.sentences.query("readers > 1")["label"].notna().any()
    return evaluate(
        source,
        plan.models,
        consensus=bool(has_consensus) and split == "items",
        split=split,
        n_folds=FOLDS,
        skip_unfit=True,
        n_jobs=plan.n_jobs,
        progress=lambda _: plan.progress("Evaluating models"),
    )


def _unscored_consensus(
    source: Source, table: pd.DataFrame, trained: TrainedModel, learnable: Sequence[SessionResult]
) -> pd.DataFrame:
    """Pool the predictions of the included trials, if any item has several."""
    if (
        table := table[_is_among(table, select_trials(study_rows(learnable, "trials")).kept)]
    ).empty:
        return pd.DataFrame()
    readings = Readings.of(source.batch.take(_is_among(source.batch.index, table)), source.unread)
    if readings.most_readers < 2:
        return pd.DataFrame()
    classes = sorted(name.removeprefix("p_") for name in table if name.startswith("p_"))
    probabilities = table[[f"p_{name}" for name in classes]].to_numpy()
    return readings.table(classes, pool_for(trained, classes).apply(readings, probabilities))


def _is_among(rows: pd.DataFrame, trials: pd.DataFrame) -> Bools:
    return pd.MultiIndex.from_frame(rows[_TRIAL]).isin(pd.MultiIndex.from_frame(trials[_TRIAL]))


def _builtin_for(source: Source) -> TrainedModel | None:
    """The built-in model, if it suits the source's unit and labels."""
    builtin = load_model(model_path(BUILTIN))
    suits = set(class_counts(source.batch)) <= set(builtin.model.classes_)
    return builtin if suits and not source.whole_trials else None


def _origin(using: str) -> str:
    return "the built-in model" if using == BUILTIN else f"the model {Path(using).name}"


def _unseen(source: Source, trained: TrainedModel, labels: list[str]) -> pd.DataFrame:
    """The predictions for the trials that the model never learnt from, under any name."""
    is_new = ~was_trained_on(source.batch, trained.origins)
    if n_seen := int(np.sum(~is_new)):
        warn(f"No prediction for {counted(n_seen, 'trial')} whose gaze the model was trained on.")
    if not n_seen < len(is_new):
        return pd.DataFrame(columns=_COLUMNS)
    batch = source.batch.take(is_new[source.batch.trial_numbers])
    classes, probabilities = trained.model.classes_.tolist(), predict_blind(trained.model, batch)
    if set(labels) == {"I", "R"} and set(classes) == {"I", "R", "C"}:
        classes, probabilities = labels, in_classes(probabilities, classes, labels)
    for doubt in doubts(replace(source, batch=batch), trained, classes):
        warn(doubt)
    return predictions_table(batch.index, classes, probabilities)
