"""Recording a session so that no crash loses a finished trial. See docs/reference/study.md."""

import warnings
from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import Any, Protocol

import pandas as pd

from relgaze.data.files import make_folder
from relgaze.data.screen import Screen
from relgaze.data.store import Session, SessionStatus, Store
from relgaze.data.store.journal.claims import Claim, claim_again, claim_new, recover
from relgaze.data.store.journal.compaction import screen_of
from relgaze.data.store.journal.entries import Kind, Row, plain, scroll_at
from relgaze.data.store.journal.writing import JournalWriter
from relgaze.errors import InputError, InputWarning
from relgaze.experiment.trackers.base import SAMPLE, Samples
from relgaze.stimuli.trial import Page

__all__ = ["Listener", "Recorder", "RecordingError", "recover"]

_STORED_SAMPLE = SAMPLE.newbyteorder("<")


class RecordingError(InputError):
    """The session cannot be written, as when the disk is full."""


class Listener(Protocol):
    """Hears of what the recorder has taken. None of these may wait, raise or change anything."""

    def begin_trial(self, row: Mapping[str, Any], words: pd.DataFrame) -> None: ...

    def update_trial(self, cells: Mapping[str, Any]) -> None: ...

    def add_samples(self, samples: Samples) -> None:
        """Their gaze is in the pixels of the words' boxes, on a page of several screens too."""

    def finish_trial(self, row: Mapping[str, Any]) -> None:
        """The trial is in the store, with this row."""


class Recorder:
    """Writes one session in the background. Use it in a `with` block, from one thread.

    The `add_` methods, `begin_trial` and `update_trial` only queue. Leaving the block stores what
    is left, with a trial that is under way as "interrupted".

    Args:
        claim: the session's lock and folder, which `begin` and `resume` take for you.

    Attributes:
        screen: the geometry that the session was begun with.
        folder: for the tracker's own files.
        trials: the rows stored so far, earlier runs' too. An empty cell is left out of its row.
        calibrations: likewise, the rows of the calibrations table.
        last_time_ms: the latest time that the session holds, or 0.
        listener: may be set, to follow the session as live prediction does.

    Example:
        >>> from relgaze.data.screen import Screen
        >>> screen = Screen(size_px=(1920, 1080), size_cm=(53, 30), distance_cm=65)
        >>> from relgaze.data.store import Store
        >>> store = Store("pilot", create=True)
        >>> recorder = Recorder.begin(store, "P01", task="notes", source="mouse", screen=screen)
        >>> with recorder:
        ...     recorder.finish()
        >>> store.sessions()[0].status
        'complete'
    """

    def __init__(self, claim: Claim) -> None:
        store, session = claim.store, claim.session
        self.session_id = session.id
        self.screen = screen_of(session)
        self.folder = store.files.folder / "trackers" / str(session.id)
        try:
            make_folder(self.folder)
            stored = session.read_raw(store.files, ("trials", "calibrations"))
            self.last_time_ms = _last_time_ms(store, session)
        except BaseException:
            claim.release()
            raise
        self.trials = [_filled(row) for row in stored.trials.to_dict("records")]
        self.calibrations = [_filled(row) for row in stored.calibrations.to_dict("records")]
        self.listener: Listener | None = None
        self._claim = claim
        self._row: Row | None = None
        self._scrolls: list[tuple[float, float]] = []
        self._final_status: SessionStatus = "interrupted"
        self._is_closed = False
        self._writer = JournalWriter(claim)

    @classmethod
    def begin(
        cls,
        store: Store,
        participant: str,
        *,
        task: str,
        source: str,
        screen: Screen,
        provenance: Mapping[str, Any] | None = None,
    ) -> "Recorder":
        """Begin the participant's next session, after recovering any that died."""
        recover(store)
        claim = claim_new(
            store, participant, task=task, source=source, screen=screen, provenance=provenance or {}
        )
        return cls(claim)

    @classmethod
    def resume(cls, store: Store, session: Session) -> "Recorder":
        """Go on with an unfinished session. One that is still being recorded is refused."""
        return cls(claim_again(store, session))

    def add_facts(self, facts: Mapping[str, str]) -> None:
        """Note facts about the session, such as the tracker's model."""
        self._put(Kind.FACTS, {name: plain(str(fact)) for name, fact in facts.items()})

    def add_samples(self, samples: Samples) -> None:
        """Record a copy of these gaze samples.

        If the disk is minutes behind, this waits for it and drops nothing.
        """
        if not len(samples):
            return
        if samples.dtype != SAMPLE:
            raise TypeError(f"Samples must have the type SAMPLE, not {samples.dtype}.")
        self._put(Kind.SAMPLES, samples.astype(_STORED_SAMPLE, copy=False).tobytes())
        self._note_time(samples["time_ms"][-1])
        if self.listener:
            self.listener.add_samples(self._on_page(samples))
        if self._writer.is_far_behind():
            self._wait()

    def add_message(self, time_ms: float, text: str) -> None:
        self._put(Kind.MESSAGE, (float(time_ms), plain(str(text))))
        self._note_time(time_ms)

    def add_calibrations(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Add rows to the calibrations table: see `Recording`."""
        cells = [self._cells(row) for row in rows]
        self._put(Kind.CALIBRATIONS, cells)
        self.calibrations += map(_filled, cells)

    def begin_trial(self, row: Mapping[str, Any], page: Page) -> None:
        """Begin the trial named `row["trial"]`, which will show `page`."""
        name = str(row["trial"])
        if self._row is not None:
            raise RuntimeError(f"Trial {self._row['trial']!r} is still under way.")
        if any(name == stored["trial"] for stored in self.trials):
            raise RuntimeError(f"There is a trial {name!r} already, and none is ever changed.")
        blank = dict.fromkeys(("trial", "status", "start_ms", "end_ms"))
        self._row = blank | self._cells(row) | {"trial": name}
        self._put(Kind.CELLS, self._row | {"screen": page.image})
        self._put(Kind.WORDS, page.words)
        if self.listener:
            self.listener.begin_trial(self._row, page.words)

    def update_trial(self, **cells: Any) -> None:
        """Fill cells of the trial's row. Give `start_ms` as soon as its text has appeared."""
        cells = self._cells(cells)
        self._under_way().update(cells)
        self._put(Kind.CELLS, cells)
        if self.listener:
            self.listener.update_trial(cells)

    def add_scroll(self, time_ms: float, scroll_y: float) -> None:
        """Note that from this time on, `scroll_y` pixels of the page lie above the screen.

        Call it before adding the samples of that time. The trial's samples then get that column.
        """
        self._under_way()
        self._scrolls.append((float(time_ms), float(scroll_y)))
        self._put(Kind.SCROLL, self._scrolls[-1])

    def add_judgements(self, labels: Mapping[int, str]) -> None:
        """Give these sentences the reader's labels, which are kept even if the trial never ends."""
        self._under_way()
        self._put(Kind.JUDGEMENTS, [(int(at), plain(label)) for at, label in labels.items()])

    def finish_trial(self, labels: Mapping[int, str] | None = None, **cells: Any) -> None:
        """The trial is in the store, with this row. Its status is "complete" unless one was given.

        `labels`, by sentence, replace those of its words. The wait covers the compaction too,
        which would otherwise hold the interpreter's lock during the next trial's frames.
        """
        row, cells = self._under_way(), self._cells(cells)
        cells["status"] = (row | cells)["status"] or "complete"
        pairs = [(int(sentence), plain(label)) for sentence, label in (labels or {}).items()]
        self._put(Kind.END, {"cells": cells, "labels": pairs})
        self._row, self._scrolls = None, []
        self._wait()
        self.trials.append(_filled(row | cells | {"screen": self._writer.screen}))
        if self.listener:
            self.listener.finish_trial(self.trials[-1])

    def check(self) -> None:
        """Raise `RecordingError` if the writer has failed. Call it each frame."""
        if self._writer.failure:
            raise self._explained(self._writer.failure)

    def finish(self) -> None:
        """Have the session marked complete as the block ends. Until then, more may be added."""
        if self._row is not None:
            raise RuntimeError(f"Trial {self._row['trial']!r} is still under way.")
        self._final_status = "complete"

    def close(self) -> None:
        """Store what is left, set the session's status, and let others have it."""
        if self._is_closed:
            return
        self._is_closed = True
        try:
            self._writer.close()
            with self._claim.store.writing() as writer:
                writer.set_status(self.session_id, self._final_status)
        except InputError as error:
            raise self._explained(error) from error
        finally:
            self._claim.release()

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(
        self, kind: object, cause: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            self.close()
        except RecordingError as error:
            if cause is None:
                raise
            if not isinstance(cause, RecordingError):
                warnings.warn(str(error), InputWarning, stacklevel=2)

    def _put(self, kind: Kind, value: Any) -> None:
        if self._is_closed:
            raise RuntimeError("The recorder is closed.")
        self._writer.put(kind, value)

    def _on_page(self, samples: Samples) -> Samples:
        if not self._scrolls:
            return samples
        moved, scroll_y = samples.copy(), scroll_at(samples["time_ms"], self._scrolls)
        moved["left_y"] += scroll_y
        moved["right_y"] += scroll_y
        return moved

    def _wait(self) -> None:
        self._writer.wait()
        self.check()

    def _under_way(self) -> Row:
        if self._row is None:
            raise RuntimeError("No trial is under way.")
        return self._row

    def _cells(self, row: Mapping[str, Any]) -> Row:
        """Return a copy that can be stored, whose times count towards `last_time_ms`."""
        cells = {name: plain(cell) for name, cell in row.items()}
        for name in ("time_ms", "start_ms", "end_ms"):
            if isinstance(time_ms := cells.get(name), int | float):
                self._note_time(time_ms)
        return cells

    def _note_time(self, time_ms: float) -> None:
        if time_ms > self.last_time_ms:
            self.last_time_ms = float(time_ms)

    def _explained(self, error: Exception) -> Exception:
        if not isinstance(error, InputError):
            return error
        return RecordingError(
            f"The recording of {self._claim.session.title} has stopped. {error} "
            "Every finished trial is safe."
        )


def _filled(row: Mapping[str, Any]) -> Row:
    return {name: cell for name, given in row.items() if (cell := plain(given)) is not None}


def _last_time_ms(store: Store, session: Session) -> float:
    for part in reversed(session.parts):
        last = store.files.read([part], tables=("samples", "messages", "calibrations", "trials"))
        times = [
            table[name].max()
            for table in (last.samples, last.messages, last.calibrations, last.trials)
            for name in ("time_ms", "start_ms", "end_ms")
            if name in table
        ]
        if times := [time_ms for time_ms in times if pd.notna(time_ms)]:
            return float(max(times))
    return 0.0
