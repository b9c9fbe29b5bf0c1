"""Live estimates beside a session, made in another process so that they cannot cost a frame.

    recorder -> queue -> thread -> worker process -> thread -> `Delivery` -> consumer

The session's own thread only ever adds to the queue.
"""

import queue
import threading
import time
import warnings
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

import pandas as pd

from relgaze.errors import InputError, InputWarning
from relgaze.experiment.trackers.base import Samples
from relgaze.workflows import side_process
from relgaze.workflows.live.delivery import Delivery, warn_of_missed
from relgaze.workflows.live.updates import Consumer, Update
from relgaze.workflows.live.worker import Brief

STALL_S = 20.0
"""At the end, a worker that has been silent for this long is stopped."""

_LONGEST_START_S = 300.0
# Four minutes of gaze at 2000 Hz.
_MOST_BYTES = 32 * 2**20


class SessionFeed:
    """A recorder's `Listener`. Entering it waits until the worker is ready.

    Attributes:
        newest: the last update, however far behind the consumer is.
    """

    def __init__(self, brief: Brief, consumer: Consumer) -> None:
        self._brief, self._consumer = brief, consumer
        self.newest: Update | None = None
        self._calls = queue.SimpleQueue[tuple[Any, ...] | None]()
        # Each count has one thread that writes it.
        self._bytes_queued = self._bytes_sent = 0
        self._is_reading = False
        self._awaited = deque[str]()
        self._warnings: dict[str, None] = {}
        self._has_answered = threading.Event()
        self._is_ready = False
        self._heard_at = 0.0

    def __enter__(self) -> "SessionFeed":
        self._worker = side_process.start(Brief.__module__)
        self._delivery = Delivery(self._consumer)
        self._listening = threading.Thread(
            target=self._listen, args=[self._worker.stdout], daemon=True
        )
        try:
            self._listening.start()
            threading.Thread(target=self._send, args=[self._worker.stdin], daemon=True).start()
            self._calls.put(("prepare", self._brief))
            deadline = time.monotonic() + _LONGEST_START_S
            # In short waits, since on Windows a long one ignores Ctrl-C.
            while not self._has_answered.wait(0.2) and time.monotonic() < deadline:
                pass
            if not self._is_ready:
                raise InputError(
                    "The process that makes live estimates did not start, so no session was begun. "
                    "Run without --live, and use 'relgaze predict' afterwards."
                )
        except BaseException:
            self._stop()
            raise
        return self

    def begin_session(self, session_id: int, planned: Sequence[str]) -> None:
        """Say which session is recorded, and the names of the trials to come."""
        self._calls.put(("begin_session", session_id, planned))

    def begin_trial(self, row: Mapping[str, Any], words: pd.DataFrame) -> None:
        self._calls.put(("begin_trial", dict(row), words))

    def update_trial(self, cells: Mapping[str, Any]) -> None:
        if "start_ms" in cells or "end_ms" in cells:
            self._is_reading = "end_ms" not in cells
        self._calls.put(("update_trial", dict(cells)))

    def add_samples(self, samples: Samples) -> None:
        if not self._is_reading:
            return
        if self._bytes_queued - self._bytes_sent > _MOST_BYTES:
            self._is_reading = False
            self._warnings["Some partial updates were left out, to catch up."] = None
            return
        self._bytes_queued += samples.nbytes
        self._calls.put(("add_samples", samples.tobytes()))

    def finish_trial(self, row: Mapping[str, Any]) -> None:
        self._is_reading = False
        self._awaited.append(row["trial"])
        self._calls.put(("finish_trial", dict(row)))

    def __exit__(self, *exception: object) -> None:
        self._calls.put(("end_session",))
        self._calls.put(None)
        self._heard_at = time.monotonic()
        try:
            while self._listening.is_alive() and time.monotonic() - self._heard_at < STALL_S:
                self._listening.join(0.1)
        finally:
            self._stop()

    def _stop(self) -> None:
        self._calls.put(None)
        self._worker.kill()
        self._worker.wait()
        self._listening.join(1)
        for message in list(self._warnings):
            warnings.warn(f"Live estimates: {message}", InputWarning, stacklevel=3)
        if self._awaited:
            warn_of_missed("The process that makes live estimates stopped.", list(self._awaited))
        self._delivery.close()

    def _send(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while call := self._calls.get():
                side_process.send(pipe, call)
                self._bytes_sent += len(call[1]) if call[0] == "add_samples" else 0

    def _listen(self, pipe: IO[bytes]) -> None:
        for answer in side_process.received(pipe):
            self._heard_at = time.monotonic()
            if answer is None:
                self._is_ready = True
                self._has_answered.set()
            elif isinstance(answer, str):
                self._warnings[answer] = None
            else:
                self.newest = answer
                self._delivery.put(answer)
                if answer.final:
                    self._awaited.popleft()
        self._has_answered.set()
