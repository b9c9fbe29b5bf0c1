"""What a study knows of who saw which titles, what they picked, and how they looked at them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from relgaze.data.files import DATABASE
from relgaze.data.sequences import SequenceBatch
from relgaze.data.store import Session, Store
from relgaze.data.store.sessions import PILOT_SOURCES, of_participants
from relgaze.errors import InputError, did_you_mean, warn
from relgaze.jobs import Progress, no_progress
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.analyzing.results import SessionResult
from relgaze.workflows.analyzing.selection import select_trials
from relgaze.workflows.config import load_config
from relgaze.workflows.ratings.collected import some_of, study_ratings
from relgaze.workflows.ratings.simulating import is_simulated
from relgaze.workflows.ratings.titles import title_ids, titles_if_any
from relgaze.workflows.sources.study_batch import study_batch

_HISTORY = ["user", "item", "text", "screen", "liked", "sequence"]
_LIKED = {"I": 0.0, "R": 1.0, "C": 1.0}


@dataclass(frozen=True, eq=False)
class Evidence:
    """Everything that a recommendation may rest on. Every label is in `history["liked"]`.

    Attributes:
        titles: the pool, with `item` and `text`.
        history: a row for each user and title shown, numbered from 0. `screen` counts a user's
            screens from 0, `liked` is 1, 0 or NaN, and `sequence` is the place of the title's gaze
            in `gaze`, or -1.
        gaze: without labels.
        base_rate: the share of titles that the task has people pick.
        simulated: the users who are not people.
    """

    titles: pd.DataFrame
    history: pd.DataFrame
    gaze: SequenceBatch | None
    base_rate: float
    simulated: frozenset[str] = frozenset()

    def of(self, user: str) -> pd.DataFrame:
        """This user's rows of the history."""
        return self.history[self.history["user"] == user]

    def without_picks(self, rows: ArrayLike) -> "Evidence":
        """As if nobody knew what was picked in these rows, a mask over the history."""
        liked = self.history["liked"].mask(np.asarray(rows))
        return replace(self, history=self.history.assign(liked=liked))


def gather(
    study: Path,
    participant: str,
    task: str = "titles",
    n_jobs: int | None = None,
    progress: Progress = no_progress,
) -> Evidence:
    """The evidence for one participant. Results that are out of date are first made again.

    Raises:
        InputError: if the participant has neither a session of `task` nor a rating.
    """
    if not (study / DATABASE).exists():
        raise InputError(
            f"{study.absolute()} has no sessions or ratings. Name a study with --study, or add "
            "some with 'relgaze run --task titles' or 'relgaze ratings import'."
        )
    store, settings = Store(study), load_config(study).tasks.titles
    titles, ratings = titles_if_any(study), study_ratings(study)
    _require_known(study, participant, task, store.sessions(), ratings)
    sessions = _chosen(store.sessions(), participant, task)
    rated = _with_screens(ratings, store, titles, settings.per_screen)
    shown, gaze = _browsed(study, sessions, titles, n_jobs, progress)
    history = _merged(rated, shown)
    if not (history["user"] == participant).any() and any(
        each.participant == participant for each in sessions
    ):
        raise InputError(
            f"{participant} has no complete trial that is not excluded, and no rating. "
            f"{study / 'results' / 'trials.csv'} has each trial's status and reasons; the rules "
            "are under 'exclusions' in config.yaml."
        )
    simulated = {each.participant for each in sessions if each.source == "simulated"}
    simulated |= set(filter(is_simulated, ratings["user"].unique()))
    if participant not in simulated:
        pilots = {each.participant for each in sessions if each.source in PILOT_SOURCES}
        if left_out := sorted(simulated if participant not in pilots else ()):
            warn(f"Left out simulated people, since {participant} is real: {some_of(left_out)}.")
            history, simulated = history[~history["user"].isin(left_out)], set()
    base_rate = settings.choices / settings.per_screen
    return Evidence(titles, history.reset_index(drop=True), gaze, base_rate, frozenset(simulated))


def _require_known(
    study: Path, participant: str, task: str, sessions: Sequence[Session], ratings: pd.DataFrame
) -> None:
    browsers = {each.participant for each in sessions if each.task == task and each.trials}
    # Whoever names another task wants its gaze, and picks alone would hide their slip.
    known = sorted(browsers | set(ratings["user"].unique() if task == "titles" else ()))
    if participant in known:
        return
    tasks = sorted({each.task for each in sessions if each.participant == participant} - {task})
    if tasks:
        remedy = f"If they browsed titles in the task {tasks[0]}, add --task {tasks[0]}."
    elif hint := did_you_mean(participant, known):
        remedy = hint.strip()
    elif known:
        remedy = f"Name one of the {len(known):,} who have: {some_of(known)}."
    else:
        remedy = "Add some with 'relgaze run --task titles' or 'relgaze ratings import'."
    lacks = f"no trial of the task {task}" + " and no ratings" * (task == "titles")
    raise InputError(f"In {study.absolute()}, {participant!r} has {lacks}. {remedy}")


def _chosen(sessions: Sequence[Session], participant: str, task: str) -> list[Session]:
    """Those that models may learn from, and the participant's own whatever their source."""
    of_task = [each for each in sessions if each.task == task and each.trials]
    own = [each for each in of_task if each.participant == participant]
    if own and not of_participants(own):
        warn(f"{participant} is a replay, so its original counts as someone else who picks alike.")
    others = [each for each in of_participants(of_task) if each.participant != participant]
    return others + (of_participants(own) or own)


def _with_screens(
    ratings: pd.DataFrame, store: Store, titles: pd.DataFrame, per_screen: int
) -> pd.DataFrame:
    """An imported table names no screens, so its ratings are taken `per_screen` at a time."""
    on_form = pd.DataFrame(
        [
            (rater.name, text, f"form {screen.position}")
            for rater in store.form.raters()
            for screen in store.form.screens(rater)
            if screen.picks
            for text in screen.titles
        ],
        columns=["user", "text", "screen"],
        dtype=str,
    )
    on_form["item"] = _items(on_form["text"], titles)
    on_form = on_form.drop_duplicates(["user", "item"], keep="last")
    rated = ratings.merge(on_form, "left", on=["user", "item"])
    in_turn = (rated.groupby(["user", "source"]).cumcount() // per_screen).astype(str)
    texts = rated["item"].map(dict(zip(titles["item"], titles["text"], strict=True)))
    return rated.assign(
        screen=rated["screen"].where(rated["source"] == "form", rated["source"] + in_turn),
        text=texts.astype(object).where(texts.notna(), rated["text"]),
        sequence=-1,
    )[_HISTORY]


def _browsed(
    study: Path,
    sessions: Sequence[Session],
    titles: pd.DataFrame,
    n_jobs: int | None,
    progress: Progress,
) -> tuple[pd.DataFrame, SequenceBatch | None]:
    """The history of the sessions' complete trials, and their gaze."""
    ids, gaze, tables = {each.id for each in sessions}, None, []
    if sessions:
        with analyzed(study, n_jobs=n_jobs, progress=progress) as analysis:
            results = [result for result in analysis.sessions if result.session.id in ids]
            tables = [table for table in map(_titles_shown, results) if len(table)]
            gaze = _gaze(study, results)
    if not tables:
        return pd.DataFrame(columns=_HISTORY), None
    shown = pd.concat(tables, ignore_index=True)
    keys = ["participant", "trial", "sentence"]
    places = {} if gaze is None else gaze.index.groupby(keys).indices
    return shown.assign(
        user=shown["participant"],
        item=_items(shown["text"], titles),
        screen="trial " + shown["trial"].astype(str),
        liked=shown["label"].astype(object).map(_LIKED),
        sequence=[places.get(key, [-1])[0] for key in shown[keys].itertuples(False, None)],
    )[_HISTORY], gaze


def _titles_shown(result: SessionResult) -> pd.DataFrame:
    trials, sentences = result.read("trials"), result.read("sentences")
    if sentences.empty:
        return sentences
    complete = sentences[sentences["trial"].isin(select_trials(trials).kept["trial"])]
    columns = ["participant", "trial", "sentence", "text", "label"]
    return complete.reindex(columns=columns).astype(object).dropna(subset="text")


def _gaze(study: Path, results: Sequence[SessionResult]) -> SequenceBatch | None:
    try:
        batch, has_whole_trials, *_, left_out = study_batch(study, results, to_learn=True)
    except InputError as error:
        warn(f"Gaze is not used. {error}")
        return None
    for message in left_out:
        warn(message)
    if has_whole_trials:
        warn("Gaze is not used, since trials are labelled as a whole and not title by title.")
        return None
    return batch.without_labels()


def _merged(rated: pd.DataFrame, shown: pd.DataFrame) -> pd.DataFrame:
    """A title that was met twice has its last screen and gaze, and its last known pick."""
    history = pd.concat([rated.astype(object), shown.astype(object)], ignore_index=True)
    history = history.astype({"liked": float, "sequence": "int64"})
    history["liked"] = history.groupby(["user", "item"])["liked"].transform("last")
    history = history.drop_duplicates(["user", "item"], keep="last")
    numbers = history.groupby("user")["screen"].transform(lambda own: pd.factorize(own)[0])
    return history.assign(screen=numbers.astype("int64"))


def _items(texts: pd.Series, titles: pd.DataFrame) -> pd.Series:
    """As in the study's ratings, a title that is not in the sheet goes by its text."""
    ids = title_ids(texts, titles)
    return ids.where(ids.notna(), texts).astype(str)
