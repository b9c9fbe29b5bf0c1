"""Which of a study's trials the models get, and the visits of those as sequences."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pandas as pd

from relgaze.analysis.exclusions.verdicts import OF_PARTICIPANT
from relgaze.data.features import POSITION_NAMES, SCREEN_MEASURES, VISIT_FEATURE_NAMES
from relgaze.data.sequences import INDEX_COLUMNS, SequenceBatch
from relgaze.data.store import Session
from relgaze.data.store.sessions import PILOT_SOURCES, of_participants
from relgaze.data.wording import tallied
from relgaze.errors import InputError, unknown_choice, warn
from relgaze.workflows.analyzing.results import SessionResult

FEATURES = VISIT_FEATURE_NAMES + POSITION_NAMES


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
) -> tuple[SequenceBatch, bool]:
    """The visits of the complete trials, and whether any sequence is a whole trial.

    A trial is one sequence if its screen has a label, or if others have and its words have none.
    `whole_trials` makes every trial one. If all are, their rows also bear SCREEN_MEASURES.
    `to_learn` leaves the excluded trials out.
    """
    if to_learn:
        require_included(study, results)
    for result in results:
        if result.failure:
            warn(f"Left out {result.session.title}, which cannot be analysed. {result.failure}")
    readers = [result.read for result in results if not result.failure]
    return batch_of_tables(study, readers, whole_trials, to_learn=to_learn)


def batch_of_tables(
    study: Path,
    readers: Iterable[Callable[[str], pd.DataFrame]],
    whole_trials: bool = False,
    *,
    to_learn: bool = False,
) -> tuple[SequenceBatch, bool]:
    """As `study_batch`, from a function for each session that gives its tables by name."""
    pieces, screens, statuses, n_unread = [], [], Counter[str](), 0
    for read in readers:
        trials = read("trials")
        if trials.empty:
            continue
        if to_learn:
            trials = trials[~trials["excluded"]]
        statuses.update(trials["status"])
        labels = trials[trials["status"] == "complete"].set_index("trial")["label"]
        visits = read("visits")
        n_unread += len(labels.index.difference(visits.get("trial", [])))
        if len(visits) and len(visits := visits[visits["trial"].isin(labels.index)]):
            columns = visits.reindex(columns=[*INDEX_COLUMNS, *FEATURES])
            pieces.append(columns.assign(screen_label=visits["trial"].map(labels)))
            screens.append(read("screens"))
    n_complete = statuses.pop("complete", 0)
    if not pieces:
        others = f" The others are: {tallied(statuses)}." if statuses else ""
        raise InputError(
            f"{study} has {n_complete:,} complete trials, and none with a fixation on a word."
            f"{others} If the word boxes are missing, import the recordings again with --words."
        )
    if unfinished := Counter({name: n for name, n in statuses.items() if name != "practice"}):
        warn(f"Left out trials that are not complete: {tallied(unfinished)}.")
    if n_unread:
        warn(f"Left out {n_unread:,} of {n_complete:,} trials, which have no fixation on a word.")
    text = dict.fromkeys(("participant", "item", "trial", "label", "screen_label"), object)
    visits = pd.concat([piece.astype(text) for piece in pieces], ignore_index=True)
    return _as_batch(visits, screens, whole_trials)


def _as_batch(
    visits: pd.DataFrame, screens: Sequence[pd.DataFrame], whole_trials: bool
) -> tuple[SequenceBatch, bool]:
    has_screen_label = visits["screen_label"].notna()
    has_word_labels = visits.groupby(["participant", "trial"])["label"].transform("count") > 0
    is_whole = has_screen_label | (has_screen_label.any() & ~has_word_labels) | whole_trials
    if is_whole.any() and not is_whole.all():
        warn(
            "Some trials are labelled as a whole and others by sentence, so the sequences are of "
            "two kinds. Import them under different tasks, with --task."
        )
    visits = visits.assign(
        sentence=visits["sentence"].mask(is_whole, 1).astype("int64"),
        line=visits["line"].mask(is_whole, 1).astype("int64"),
        label=visits["label"].mask(is_whole, visits["screen_label"]),
    )
    for name in ("item", "label"):
        visits[name] = visits[name].where(visits[name].notna(), None)
    if not is_whole.all():
        return SequenceBatch.from_table(visits, FEATURES), bool(is_whole.any())
    keys = ["participant", "trial"]
    measures = pd.concat(screens).reindex(columns=[*keys, *SCREEN_MEASURES])
    visits = visits.merge(measures.astype(dict.fromkeys(keys, object)), "left", on=keys)
    return SequenceBatch.from_table(visits, (*FEATURES, *SCREEN_MEASURES), whole_trials=True), True
