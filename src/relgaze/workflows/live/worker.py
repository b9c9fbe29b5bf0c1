"""The process in which a session's estimates are made. `feed.py` starts it, and talks to it.

It reads calls of `Follower`'s methods from its standard input, and answers on its standard output.
"""

import os
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from relgaze.data.store import Session, Store
from relgaze.data.store.journal.compaction import screen_of
from relgaze.errors import InputWarning, warn
from relgaze.experiment.trackers.base import SAMPLE
from relgaze.workflows import side_process
from relgaze.workflows.analyzing.results import distinct_trial_names
from relgaze.workflows.analyzing.stages import QUICKEST_SACCADE_MS
from relgaze.workflows.config import Config
from relgaze.workflows.live.final_estimates import FinalEstimator
from relgaze.workflows.live.reading import Reading
from relgaze.workflows.live.updates import Update, in_words
from relgaze.workflows.model_file import TrainedModel

_COLUMNS = SAMPLE.names or ()
_ANALYSED = ("samples", "fixations", "blinks", "blocks", "trials", "words")


@dataclass(frozen=True, eq=False)
class Brief:
    """What the worker is told before the session begins.

    Attributes:
        earlier: the reader's sessions up to and including one that is resumed, of any task.
    """

    study: Path
    participant: str
    task: str
    model: TrainedModel
    config: Config
    earlier: Sequence[Session]


class Follower:
    """Follows a session's trials, and tells its updates."""

    def __init__(self, tell: Callable[[Update | None], None]) -> None:
        self._tell = tell
        self._reading: Reading | None = None
        self._row: dict[str, Any] = {}

    def prepare(self, brief: Brief) -> None:
        """Read the reader's earlier trials, and tell None when that is done."""
        self._brief = brief
        self._finals = FinalEstimator(brief.model, brief.config, brief.participant)
        for session in brief.earlier:
            try:
                if session.task == brief.task:
                    self._finals.add(session.read(Store(brief.study).files, _ANALYSED))
            except Exception as error:  # the batch leaves such a session out too
                warn(f"Left out {session.title}, which cannot be analysed. {in_words(error)}")
        self._tell(None)

    def begin_session(self, session_id: int, planned: Sequence[str]) -> None:
        self._store = Store(self._brief.study)
        self._session = session = self._store.session(session_id)
        self._screen = screen_of(session).outranking(self._brief.config.screen)
        # A session that repeats an earlier one's names has a suffix on each, in the results.
        whole = replace(session, selection=("", *session.trials, *planned))
        others = [each for each in self._brief.earlier if each.id != session_id]
        *_, names = distinct_trial_names([*others, whole])
        self._suffix = names[""]

    def begin_trial(self, row: Mapping[str, Any], words: pd.DataFrame) -> None:
        self._row, brief = dict(row), self._brief
        if words.empty:
            warn("A trial has no word boxes, and so no sentences to judge.")
        elif brief.model.partial:
            blank = self._blank(row)
            self._reading = Reading(blank, words, brief.model.partial, self._screen, brief.config)

    def update_trial(self, cells: Mapping[str, Any]) -> None:
        self._row |= cells
        if "end_ms" in cells:
            self._reading = None
        elif self._reading and "start_ms" in cells:
            saw_target = self._row.get("drift_deg") is not None
            lag_ms = QUICKEST_SACCADE_MS if saw_target else -np.inf
            self._reading.start(cells["start_ms"], cells["start_ms"] + lag_ms)

    def add_samples(self, packed: bytes) -> None:
        samples = np.frombuffer(packed).reshape(-1, len(_COLUMNS))
        if self._reading and (update := self._reading.push(samples, _COLUMNS)):
            self._tell(update)

    def finish_trial(self, row: Mapping[str, Any]) -> None:
        """Judge the trial as it was stored, whatever part of its gaze came this way."""
        self._reading = None
        final = replace(self._blank(row), final=True, status=str(row["status"]).strip().lower())
        if "start_ms" in row and "end_ms" in row:
            final = replace(final, time_ms=round(row["end_ms"] - row["start_ms"], 3))
        try:
            parts = self._store.session(self._session.id).parts
            own = [part for part in parts if row["trial"] in part.trials]
            final = self._finals.judge(final, self._store.files.read(own, tables=_ANALYSED))
        except Exception as error:
            final = replace(final, error=in_words(error))
        if final.error:
            warn(f"A final update has no probabilities. {final.error}")
        self._tell(final)

    def end_session(self) -> None:
        self._finals.warn_of_doubts(self._brief.study.absolute())

    def abandon_trial(self, cause: str) -> None:
        self._reading = None
        warn(f"A trial's partial updates stopped early. {cause}")

    def _blank(self, row: Mapping[str, Any]) -> Update:
        return Update(
            participant=self._session.participant,
            session=self._session.number,
            trial=row["trial"] + self._suffix,
            item=row.get("item"),
        )


def main() -> None:
    """Answer with an `Update`, the text of a warning, or None for "ready"."""
    tell = side_process.answering()
    warnings.simplefilter("always", InputWarning)
    warnings.showwarning = lambda message, *where, **more: tell(str(message))
    follower = Follower(tell)
    with suppress(BrokenPipeError):
        for method, *arguments in side_process.received(sys.stdin.buffer):
            try:
                getattr(follower, method)(*arguments)
            except Exception as error:
                if method in ("prepare", "begin_session"):
                    raise
                follower.abandon_trial(in_words(error))
    # Nothing is left to save, and unloading the libraries would keep the session waiting.
    os._exit(0)
