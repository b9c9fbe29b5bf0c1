"""The thread that does all of a recording's disk work."""

import os
import secrets
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL.Image import Image

from relgaze.data.held_files import patiently
from relgaze.data.store.journal.claims import RESERVE, Claim
from relgaze.data.store.journal.compaction import compact
from relgaze.data.store.journal.entries import Kind, frame_of
from relgaze.data.store.journal.frames import Frame, JournalFile
from relgaze.data.store.screens import write_screen

SYNC_INTERVAL_S = 0.2
# Two minutes of binocular gaze at 2000 Hz.
_MOST_WAITING_BYTES = 2**24
_RESERVE_BYTES = 2**20


class JournalWriter:
    """Journals the entries that one other thread puts, and compacts each trial as it ends.

    An entry leaves memory only once it is on disk. After a failure the thread ends, and `close`
    takes up the work where it stopped.

    Attributes:
        failure: what ended the thread.
        screen: the digest of the last image that was stored.
    """

    def __init__(self, claim: Claim) -> None:
        self.failure: Exception | None = None
        self.screen: str | None = None
        self._claim = claim
        self._queue: deque[tuple[Kind, Any]] = deque()
        self._taken: list[tuple[Kind, Any]] = []
        self._number = len(claim.session.parts)
        self._journal = self._next_journal()
        self._ended: deque[Path] = deque()
        # Each is counted by one thread only, so that `put` needs no lock.
        self._n_put = self._n_done = self._bytes_put = self._bytes_done = 0
        self._closing = False
        self._wake = threading.Event()
        self._progress = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="relgaze-journal", daemon=True)
        self._thread.start()

    def put(self, kind: Kind, value: Any) -> None:
        """Queue an entry. An image under "screen" in a trial's cells becomes its digest."""
        self._queue.append((kind, value))
        self._n_put += 1
        if kind is Kind.SAMPLES:
            self._bytes_put += len(value)
        elif kind in (Kind.CELLS, Kind.JUDGEMENTS):
            # Whether a text had appeared decides how its trial is resumed, and a judgement cannot
            # be had again.
            self._wake.set()

    def is_far_behind(self) -> bool:
        """Whether to `wait` before putting more."""
        return self._bytes_put - self._bytes_done > _MOST_WAITING_BYTES

    def wait(self) -> None:
        """Return once all that was put is stored, or the thread has failed."""
        self._wake.set()
        with self._progress:
            while self._n_done < self._n_put and not self.failure:
                # Without a time-out, Windows ignores Ctrl-C.
                self._progress.wait(SYNC_INTERVAL_S)

    def close(self) -> None:
        """Store everything, trying again what failed. Raises if that fails too."""
        self._closing = True
        self._wake.set()
        self._thread.join()
        with suppress(OSError):
            patiently((self._claim.folder / RESERVE).unlink)
        self._write_queued()
        if self._journal.length:
            self._end_journal()
        self._compact_ended()

    def _run(self) -> None:
        with suppress(OSError):
            # Random, since a file system may compress.
            (self._claim.folder / RESERVE).write_bytes(os.urandom(_RESERVE_BYTES))
        while not (self._closing or self.failure):
            self._wake.wait(SYNC_INTERVAL_S)
            self._wake.clear()
            try:
                n_written = self._write_queued()
                self._compact_ended()
                self._n_done += n_written
            except Exception as error:
                self.failure = error
            with self._progress:
                self._progress.notify()

    def _write_queued(self) -> int:
        """Journal the entries that are queued now, and return their number."""
        self._taken += [self._queue.popleft() for _ in range(len(self._queue))]
        n_taken = len(self._taken)
        while self._taken:
            batch = _first_batch(self._taken)
            gaze = b"".join(value for kind, value in batch if kind is Kind.SAMPLES)
            frames = [frame_of(Kind.SAMPLES, gaze)] if gaze else []
            frames += [self._frame(*entry) for entry in batch if entry[0] is not Kind.SAMPLES]
            self._journal.append(frames)
            del self._taken[: len(batch)]
            self._bytes_done += len(gaze)
            if batch[-1][0] is Kind.END:
                self._end_journal()
        return n_taken

    def _frame(self, kind: Kind, value: Any) -> Frame:
        if _has_image(kind, value):
            self.screen = write_screen(self._claim.store.files, value["screen"])
            value = value | {"screen": self.screen}
        return frame_of(kind, value)

    def _end_journal(self) -> None:
        self._journal.close()
        self._ended.append(self._journal.path)
        self._journal = self._next_journal()

    def _next_journal(self) -> JournalFile:
        self._number += 1
        return JournalFile(self._claim.folder / f"{self._number:06}-{secrets.token_hex(4)}.journal")

    def _compact_ended(self) -> None:
        while self._ended:
            compact(self._claim.store, self._claim.session, self._ended[0])
            self._ended.popleft()


def _has_image(kind: Kind, value: Any) -> bool:
    return kind is Kind.CELLS and isinstance(value.get("screen"), Image)


def _first_batch(entries: list[tuple[Kind, Any]]) -> list[tuple[Kind, Any]]:
    """The entries that share one sync: up to a trial's end, and none waits for a later image."""
    for at, (kind, value) in enumerate(entries):
        if kind is Kind.END:
            return entries[: at + 1]
        if at and _has_image(kind, value):
            return entries[:at]
    return entries[:]
