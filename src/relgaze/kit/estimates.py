"""A session's live updates, kept for a script to ask for."""

import threading

from relgaze.workflows.live.feed import STALL_S
from relgaze.workflows.live.updates import Update


class Estimates:
    """A consumer of updates that keeps each trial's latest. Trials are counted from 0."""

    def __init__(self) -> None:
        self._latest: dict[int, Update] = {}
        self._n_final = 0
        self._changed = threading.Condition()

    def __call__(self, update: Update) -> None:
        # Updates come in order, and each trial ends with one that is final.
        with self._changed:
            self._latest[self._n_final] = update
            self._n_final += update.final
            self._changed.notify_all()

    def latest(self, trial: int) -> Update | None:
        return self._latest.get(trial)

    def final(self, trial: int) -> Update | None:
        """Wait for the trial's final update. None if the process that makes it has stalled."""
        with self._changed:
            has_come = self._changed.wait_for(lambda: self._n_final > trial, STALL_S)
        return self._latest[trial] if has_come else None
