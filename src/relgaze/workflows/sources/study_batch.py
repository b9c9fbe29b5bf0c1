"""A study's trials as a batch: which tables go into it, and which trials are one sequence."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from relgaze.analysis.batches import SENTENCE, TRIAL, build_batch, sentences_shown, with_text
from relgaze.data.features import POSITION_NAMES, SCREEN_MEASURES, VISIT_FEATURE_NAMES
from relgaze.data.sequences import SequenceBatch
from relgaze.data.wording import tallied
from relgaze.errors import InputError, did_you_mean, warn
from relgaze.workflows.analyzing.results import SessionResult, study_rows
from relgaze.workflows.analyzing.selection import Selection, select_trials
from relgaze.workflows.sources.labelling import AS_GIVEN, Labelling
from relgaze.workflows.sources.own_features import sentence_means

FEATURES = VISIT_FEATURE_NAMES + POSITION_NAMES


class StudyBatch(NamedTuple):
    """The sentences of a study's complete trials.

    Attributes:
        batch: those that were looked at. In a noisy trial that is taken to be all.
        whole_trials: some sequence is a whole trial.
        unread: the others, with the columns of the batch's index.
        has_sentence_labels: the words bear labels, which a batch of whole trials leaves out.
        left_out: sentences that say which trials it lacks, and why.
    """

    batch: SequenceBatch
    whole_trials: bool
    unread: pd.DataFrame
    has_sentence_labels: bool
    left_out: list[str]


def study_batch(
    study: Path,
    results: Sequence[SessionResult],
    whole_trials: bool = False,
    *,
    to_learn: bool = False,
    group: str | None = None,
    features: Sequence[str] = (),
    labelling: Labelling = AS_GIVEN,
) -> StudyBatch:
    """Gather the sentences of the complete trials.

    A trial is one sequence if its screen has a label, or if others have and its words have none.
    If all are, their rows also bear SCREEN_MEASURES.

    Args:
        whole_trials: make every trial one sequence.
        to_learn: leave the excluded trials out.
        group: the column of the trials whose values are held out whole, in place of the item.
        features: the columns of the words table that models may read. They get no other.
        labelling: whose labels to take, and where to cut them.
    """
    selection = select_trials(study_rows(results, "trials"), with_excluded=not to_learn)
    left_out = selection.account(study, results)
    read: Callable[[str], pd.DataFrame] = partial(study_rows, results)
    if labelling.source:
        read, selection = _relabelled(study, read, selection, labelling)
    found = batch_of_tables(study, read, selection, whole_trials, group=group, features=features)
    scales = list({scale for result in results for scale in scales_of(result)})
    index, unread = labelling.cut(study, [found.batch.index, found.unread], scales)
    batch = replace(found.batch, index=index)
    return found._replace(batch=batch, unread=unread, left_out=left_out + found.left_out)


def scales_of(result: SessionResult) -> set[tuple[str, ...]]:
    """Return the scales that a session was run with, or else its task's in config.yaml."""
    session, tasks = result.session, result.tables.config.tasks
    if stored := {tuple(each.get("scale", ())) for each in session.provenance.get("plan", ())} - {
        ()
    }:
        return stored
    return {tuple(tasks.of(session.task).scale)} if session.task in tasks.names else set()


def _relabelled(
    study: Path, read: Callable[[str], pd.DataFrame], selection: Selection, labelling: Labelling
) -> tuple[Callable[[str], pd.DataFrame], Selection]:
    """Put the labels of one source in the tables that a batch takes its own from."""
    sentences, trials = with_text(read("sentences")), selection.trials
    labelling.require_sources(study, sentences, trials)
    labels = sentences.reindex(columns=SENTENCE).assign(label=labelling.chosen(sentences))

    def relabelled(name: str) -> pd.DataFrame:
        if (table := read(name)).empty or name != "sharing":
            return table
        return with_text(table).drop(columns="label").merge(labels, "left", on=SENTENCE)

    return relabelled, replace(selection, trials=trials.assign(label=labelling.chosen(trials)))


def batch_of_tables(
    study: Path,
    read: Callable[[str], pd.DataFrame],
    selection: Selection,
    whole_trials: bool = False,
    *,
    group: str | None = None,
    features: Sequence[str] = (),
) -> StudyBatch:
    """Do as `study_batch`, for the selected trials of the tables that `read` gives by name."""

    def table(name: str, columns: Sequence[str]) -> pd.DataFrame:
        return with_text(read(name).reindex(columns=columns))

    n_complete = len(trials := selection.kept)
    sentences = visits = pd.DataFrame()
    if n_complete:
        visits = table("visits", [*SENTENCE, *FEATURES])
        sentences = sentences_shown(read("sharing"), _design(study, trials, group), visits)
    if sentences.empty:
        others = f" The others are: {tallied(each)}." if (each := selection.incomplete) else ""
        raise InputError(
            f"{study} has {n_complete:,} complete trials, and none with a fixation on a word."
            f"{others} If the word boxes are missing, import the recordings again with --words."
        )
    left_out = []
    if n_unread := n_complete - len(sentences.drop_duplicates(TRIAL)):
        left_out.append(
            f"Left out {n_unread:,} of {n_complete:,} trials, which have no fixation on a word."
        )
    if features:
        means = sentence_means(study, with_text(read("words")), features)
        sentences = sentences.merge(means, "left")

    is_whole = _is_whole(sentences) | whole_trials
    if is_whole.all():
        visits = visits.merge(table("screens", [*TRIAL, *SCREEN_MEASURES]), "left", on=TRIAL)
    batch, unread = build_batch(sentences, visits, is_whole)
    has_labels = bool(sentences["label"].notna().any())
    return StudyBatch(batch, bool(is_whole.any()), unread, has_labels, left_out)


def _design(study: Path, trials: pd.DataFrame, group: str | None) -> pd.DataFrame:
    """Pick from the trials table what a batch's index tells of each trial."""
    if group is not None and (group not in trials or trials[group].isna().all()):
        raise InputError(
            f"The trials of {study} have no values in a column {group!r}, which --group names."
            f"{did_you_mean(group, trials.columns)} Name a column of results/trials.csv, or import "
            "the recordings again with a --trials table that has it."
        )
    design = trials.reindex(columns=[*TRIAL, "item", "label", "prompt"])
    if group is not None:
        design["group"] = trials[group].astype("string")
    return design.rename(columns={"label": "screen_label"})


def _is_whole(sentences: pd.DataFrame) -> pd.Series:
    has_screen_label = sentences["screen_label"].notna()
    has_word_labels = sentences.groupby("number")["label"].transform("count") > 0
    is_whole = has_screen_label | (has_screen_label.any() & ~has_word_labels)
    if is_whole.any() and not is_whole.all():
        warn(
            "Some trials are labelled as a whole and others by sentence, so the sequences are of "
            "two kinds. Import them under different tasks, with --task."
        )
    return is_whole
