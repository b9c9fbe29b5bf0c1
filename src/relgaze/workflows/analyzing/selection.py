"""Which of a study's sessions and trials count, and what is left out and why."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from relgaze.analysis.exclusions.verdicts import OF_PARTICIPANT
from relgaze.data.store import Session
from relgaze.data.store.sessions import PILOT_SOURCES, of_participants
from relgaze.data.wording import tallied
from relgaze.errors import InputError, InputWarning, unknown_choice, warn
from relgaze.workflows.analyzing.results import SessionResult


class PilotWarning(InputWarning):
    """Simulated or mouse sessions stand in for real gaze."""


@dataclass(frozen=True, eq=False)
class Selection:
    """The rows of a trials table, divided into those that count and the others.

    Attributes:
        why: for each of `trials`, "excluded", a status such as "practice", or "" if it is kept.
    """

    trials: pd.DataFrame
    why: pd.Series

    @property
    def kept(self) -> pd.DataFrame:
        return self.trials[self.why == ""]

    @property
    def incomplete(self) -> Counter[str]:
        """How many trials were left out for each status."""
        return Counter(self.why[~self.why.isin(["", "excluded"])])

    def account(self, study: Path, results: Iterable[SessionResult] = ()) -> list[str]:
        """Say what was left out and why, with those of `results` that failed. Practice is no news.

        Raises:
            InputError: if every complete trial is excluded.
        """
        said = [*self._of_excluded(study), *failures(results)]
        unfinished = self.incomplete
        del unfinished["practice"], unfinished["failed"]
        if unfinished and len(self.kept):
            said.append(f"Left out trials that are not complete: {tallied(unfinished)}.")
        return said

    def _of_excluded(self, study: Path) -> Iterable[str]:
        is_complete = self.trials["status"] == "complete"
        reasons = self.trials["exclusion"][is_complete & (self.why == "excluded")]
        if not (n_excluded := len(reasons)):
            return []
        n_inherited = int(reasons.str.startswith(OF_PARTICIPANT).sum())
        ways = {"with their participant": n_inherited, "singly": n_excluded - n_inherited}
        counts = tallied(+Counter(ways))
        listed = "The reasons are in the table of exclusions, which a study saves in results/"
        if self.kept.empty:
            raise InputError(
                f"All {n_excluded:,} complete trials of {study} are excluded ({counts}), so "
                f"nothing is left to learn from. The first: {reasons.iloc[0]}. {listed}. If the "
                "rules are too strict, change them under 'exclusions' in config.yaml."
            )
        n_complete = int(is_complete.sum())
        return [
            f"Left out {n_excluded:,} of {n_complete:,} trials as excluded: {counts}. {listed}."
        ]


def failures(results: Iterable[SessionResult]) -> list[str]:
    """Say of each session that could not be analysed that it is left out, and why."""
    return [
        f"Left out {each.session.title}, which cannot be analysed. {each.failure}"
        for each in results
        if each.failure
    ]


def select_trials(trials: pd.DataFrame, *, with_excluded: bool = False) -> Selection:
    """Keep the complete trials of a table like results/trials.csv, less the excluded ones."""
    needed = ["participant", "trial", "status", "excluded", "exclusion"]
    trials = trials.reindex(columns=list(dict.fromkeys([*trials, *needed])))
    status = trials["status"].astype(object)
    why = status.where(status != "complete", "")
    return Selection(
        trials, why if with_excluded else why.mask(trials["excluded"].isin([True]), "excluded")
    )


def check_task(study: Path, sessions: Iterable[Session], task: str | None) -> None:
    """Refuse a `task` that none of the sessions has."""
    if task is not None and task not in (tasks := sorted({each.task for each in sessions})):
        raise InputError(f"{study}: {unknown_choice('task', task, tasks)}")


def choose_sessions(
    study: Path, sessions: Sequence[Session], task: str | None, to_learn: bool
) -> list[Session]:
    """Pick one task's sessions. A model learns from no replay, and from pilots only if it must."""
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
        warnings.warn(
            f"These sessions are not real gaze: {tallied(pilots)}.", PilotWarning, stacklevel=2
        )
    return chosen
