"""Which of a study's trials the models get, and their sentences as a batch."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from relgaze.analysis.exclusions.verdicts import OF_PARTICIPANT
from relgaze.data.features import (
    BATCH_MEASURES,
    OWN_PREFIX,
    POSITION_NAMES,
    SCREEN_MEASURES,
    VISIT_FEATURE_NAMES,
)
from relgaze.data.sequences import INDEX_COLUMNS, SequenceBatch
from relgaze.data.store import Session
from relgaze.data.store.sessions import PILOT_SOURCES, of_participants
from relgaze.data.wording import tallied
from relgaze.errors import InputError, did_you_mean, unknown_choice, warn
from relgaze.workflows.analyzing.results import SessionResult, joined
from relgaze.workflows.sources.own_features import sentence_means

FEATURES = VISIT_FEATURE_NAMES + POSITION_NAMES

_TRIAL = ["participant", "trial"]
_SENTENCE = [*_TRIAL, "sentence"]
_INDEX = [*INDEX_COLUMNS, "position", "text", "prompt", "group"]
_TEXT = ("participant", "item", "trial", "label", "screen_label", "text", "prompt", "group")


class StudyBatch(NamedTuple):
    """The sentences of a study's complete trials.

    Attributes:
        batch: those that were looked at. In a noisy trial that is taken to be all.
        whole_trials: some sequence is a whole trial.
        unread: the others, with the columns of the batch's index.
        has_sentence_labels: the words bear labels, which a batch of whole trials leaves out.
    """

    batch: SequenceBatch
    whole_trials: bool
    unread: pd.DataFrame
    has_sentence_labels: bool


def check_task(study: Path, sessions: Iterable[Session], task: str | None) -> None:
    """Refuse a `task` that none of the sessions has."""
    if task is not None and task not in (tasks := sorted({each.task for each in sessions})):
        raise InputError(f"{study}: {unknown_choice('task', task, tasks)}")


def choose_sessions(
    study: Path, sessions: Sequence[Session], task: str | None, to_learn: bool
) -> list[Session]:
    """The sessions of one task. A model learns from no replay, and from pilots only if it must."""
    check_task(study, sessions, task)
    chosen = of_participants(sessions) if to_learn else list(sessions)
    if task is None and len(tasks := sorted({session.task for session in chosen})) > 1:
        raise InputError(f"{study} holds several tasks: {', '.join(tasks)}. Pick one with --task.")
    chosen = [session for session in chosen if task in (None, session.task)]
    unused = [each for each in sessions if task in (None, each.task) and each not in chosen]
    left_out = tallied(Counter(session.source for session in unused))
    why = "Replays are never learnt from, nor simulated and mouse sessions once real ones exist."
    if not chosen:
        raise InputError(f"{study} has no session to learn from, only: {left_out}. {why}")
    if unused:
        warn(f"Left out sessions: {left_out}. {why}")
    if pilots := Counter(each.source for each in chosen if each.source in PILOT_SOURCES):
        warn(f"These sessions are not real gaze: {tallied(pilots)}.")
    return chosen


def require_included(study: Path, results: Sequence[SessionResult]) -> None:
    """Count the excluded trials in a warning, for a caller that leaves them out.

    Raises:
        InputError: if every complete trial is excluded.
    """
    if not any(result.reasons for result in results):
        return
    tables = [table for result in results if len(table := result.read("trials"))]
    trials = pd.concat([table[["status", "excluded", "exclusion"]] for table in tables])
    complete = trials[trials["status"] == "complete"]
    if not (n_excluded := int(complete["excluded"].sum())):
        return
    reasons = complete["exclusion"].dropna()
    n_inherited = int(reasons.str.startswith(OF_PARTICIPANT).sum())
    ways = {"with their participant": n_inherited, "singly": n_excluded - n_inherited}
    counts = tallied(+Counter(ways))
    listed = f"The reasons are in {study / 'results' / 'exclusions.csv'}"
    if n_excluded == len(complete):
        raise InputError(
            f"All {n_excluded:,} complete trials of {study} are excluded ({counts}), so nothing is "
            f"left to learn from. The first: {reasons.iloc[0]}. {listed}. If the rules are too "
            "strict, change them under 'exclusions' in config.yaml."
        )
    warn(f"Left out {n_excluded:,} of {len(complete):,} trials as excluded: {counts}. {listed}.")


def study_batch(
    study: Path,
    results: Sequence[SessionResult],
    whole_trials: bool = False,
    *,
    to_learn: bool = False,
    group: str | None = None,
    features: Sequence[str] = (),
) -> StudyBatch:
    """Gather the sentences of the complete trials.

    A trial is one sequence if its screen has a label, or if others have and its words have none.
    If all are, their rows also bear SCREEN_MEASURES.

    Args:
        whole_trials: make every trial one sequence.
        to_learn: leave the excluded trials out.
        group: the column of the trials whose values are held out whole, in place of the item.
        features: the columns of the words table that models may read. They get no other.
    """
    if to_learn:
        require_included(study, results)
    for result in results:
        if result.failure:
            warn(f"Left out {result.session.title}, which cannot be analysed. {result.failure}")
    readers = [result.read for result in results if not result.failure]
    return batch_of_tables(
        study, readers, whole_trials, to_learn=to_learn, group=group, features=features
    )


def batch_of_tables(
    study: Path,
    readers: Sequence[Callable[[str], pd.DataFrame]],
    whole_trials: bool = False,
    *,
    to_learn: bool = False,
    group: str | None = None,
    features: Sequence[str] = (),
) -> StudyBatch:
    """As `study_batch`, from a function for each session that gives its tables by name."""

    def table(name: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        whole = joined(read(name) for read in readers)
        return _with_text(whole if columns is None else whole.reindex(columns=columns))

    trials = table("trials")
    if to_learn and len(trials):
        trials = trials[~trials["excluded"]]
    statuses = Counter(trials.get("status", []))
    n_complete = statuses.pop("complete", 0)
    sentences = visits = pd.DataFrame()
    if n_complete:
        design = _design(study, trials[trials["status"] == "complete"], group)
        visits = table("visits", [*_SENTENCE, *FEATURES])
        sentences = _sentences(table("sharing", _OF_SHARING), design, visits)
    if sentences.empty:
        others = f" The others are: {tallied(statuses)}." if statuses else ""
        raise InputError(
            f"{study} has {n_complete:,} complete trials, and none with a fixation on a word."
            f"{others} If the word boxes are missing, import the recordings again with --words."
        )
    if unfinished := Counter({name: n for name, n in statuses.items() if name != "practice"}):
        warn(f"Left out trials that are not complete: {tallied(unfinished)}.")
    if n_unread := n_complete - len(sentences.drop_duplicates(_TRIAL)):
        warn(f"Left out {n_unread:,} of {n_complete:,} trials, which have no fixation on a word.")
    if features:
        sentences = sentences.merge(sentence_means(study, table("words"), features), "left")

    has_labels = bool(sentences["label"].notna().any())
    is_whole = _is_whole(sentences) | whole_trials
    if is_whole.any():
        whole = pd.MultiIndex.from_frame(sentences.loc[is_whole, _TRIAL])
        visits.loc[pd.MultiIndex.from_frame(visits[_TRIAL]).isin(whole), "sentence"] = 1
        sentences = pd.concat([sentences[~is_whole], _as_one(sentences[is_whole])]).sort_index()
    if is_whole.all():
        visits = visits.merge(table("screens", [*_TRIAL, *SCREEN_MEASURES]), "left", on=_TRIAL)
    batch = replace(
        _batch(sentences[sentences["is_read"]], visits), whole_trials=bool(is_whole.all())
    )
    unread = _index(sentences[~sentences["is_read"]])
    return StudyBatch(batch, bool(is_whole.any()), unread, has_labels)


_OF_SHARING = (
    *(*_SENTENCE, "line", "label", "position", "text", "layout", "line_count", "size", "noisy"),
    *("width_px", "shared_ms", "shared_ending_ms", "gaze_error_lines"),
)


def _with_text(table: pd.DataFrame) -> pd.DataFrame:
    """Hold names and labels as objects with None for the missing, under pandas 2 and 3 alike."""
    texts = {name: table[name].astype(object) for name in _TEXT if name in table}
    return table.assign(**{name: each.where(each.notna(), None) for name, each in texts.items()})


def _design(study: Path, trials: pd.DataFrame, group: str | None) -> pd.DataFrame:
    """Pick from the trials table what a batch's index tells of each trial."""
    if group is not None and (group not in trials or trials[group].isna().all()):
        raise InputError(
            f"The trials of {study} have no values in a column {group!r}, which --group names."
            f"{did_you_mean(group, trials.columns)} Name a column of results/trials.csv, or import "
            "the recordings again with a --trials table that has it."
        )
    design = trials.reindex(columns=[*_TRIAL, "item", "label", "prompt"])
    if group is not None:
        design["group"] = trials[group].astype("string")
    return _with_text(design.rename(columns={"label": "screen_label"}))


def _sentences(sharing: pd.DataFrame, design: pd.DataFrame, visits: pd.DataFrame) -> pd.DataFrame:
    """Describe each sentence of the trials that have gaze on the text, in the order of a batch."""
    table = sharing.merge(design, on=_TRIAL).dropna(subset="sentence")
    visited = pd.MultiIndex.from_frame(visits[_SENTENCE])
    table["is_read"] = pd.MultiIndex.from_frame(table[_SENTENCE]).isin(visited) | table["noisy"]
    table["number"] = table.groupby(_TRIAL, sort=False).ngroup()
    table = table.sort_values(["number", "position"])
    size, by_trial = table["size"].astype(float), table["number"]
    sizes = size.groupby(by_trial)
    one_line = (table["layout"] == "list") & (table["line_count"] == 1) & table["text"].notna()
    table = table.assign(
        log_size=np.log(size),
        place=(sizes.cumsum() - size / 2) / sizes.transform("sum"),
        in_list=one_line.groupby(by_trial).transform("all"),
    )
    table = table[table["is_read"].groupby(by_trial).transform("any").astype(bool)]
    return table.astype({"is_read": bool}).sort_values(["number", "sentence"], ignore_index=True)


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


def _as_one(sentences: pd.DataFrame) -> pd.DataFrame:
    """Make each trial's sentences one, which bears the label of the screen."""
    trials = sentences.groupby("number")
    own = [name for name in sentences if name.startswith(OWN_PREFIX)]
    summed = trials[["size", "width_px", "shared_ms", "shared_ending_ms"]].transform(
        "sum", min_count=1
    )
    texts = trials["text"].transform(lambda each: " ".join(each.dropna()) or None)
    whole = sentences.assign(**summed, **trials[own].transform("mean"), text=texts)
    whole = whole.drop_duplicates("number")
    return whole.assign(
        **dict.fromkeys(("sentence", "line", "position"), 1),
        label=whole["screen_label"],
        log_size=np.log(whole["size"].astype(float)),
        place=0.5,
        in_list=False,
        is_read=True,
    )


def _index(sentences: pd.DataFrame) -> pd.DataFrame:
    index = sentences.filter(_INDEX).assign(line=sentences["line"].fillna(0))
    numbers = dict.fromkeys(("sentence", "line", "position"), "int64")
    return _with_text(index.astype(numbers)).reset_index(drop=True)


def _batch(sentences: pd.DataFrame, visits: pd.DataFrame) -> SequenceBatch:
    index = _index(sentences)
    owners = pd.MultiIndex.from_frame(index[_SENTENCE]).get_indexer(
        pd.MultiIndex.from_frame(visits[_SENTENCE])
    )
    rows = np.argsort(owners, kind="stable")[np.count_nonzero(owners < 0) :]
    values = visits.drop(columns=_SENTENCE)
    own = [name for name in sentences if name.startswith(OWN_PREFIX)]
    return SequenceBatch(
        values=values.to_numpy(np.float64, na_value=np.nan)[rows],
        offsets=np.searchsorted(owners[rows], np.arange(len(index) + 1)),
        feature_names=tuple(values),
        steps=visits.groupby(_TRIAL).cumcount().to_numpy(np.int64)[rows],
        index=index,
        measures=sentences[[*BATCH_MEASURES, *own]].astype(float).reset_index(drop=True),
    )
