"""The link to an EyeLink's host while it records: samples come in, and messages go out."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from relgaze.data.arrays import Floats
from relgaze.experiment.clock import Clock
from relgaze.experiment.loop import Command
from relgaze.experiment.trackers.device import take_all
from relgaze.experiment.trackers.eyelink_messages import legal

# pylink has no name for the flag of a 2000 Hz sample that is half a millisecond after its stamp.
_SAMPLE_ADD_OFFSET = 0x0002
_PUMP_EVERY_S = 0.01
# The host drops messages that come in a flood.
_MESSAGES_A_PUMP = 4
_BETWEEN_MESSAGES_MS = 2
# The items of the host's abort menu: Setup, Repeat Trial, Next Trial and End Experiment.
_ABORT_MENU = {1: Command.RECALIBRATE, 2: Command.REPEAT, 3: Command.SKIP, 4: Command.QUIT}


class HostLink:
    """Empties pylink's short queue from a thread, however long the runner is busy elsewhere.

    pylink may not be thread-safe. Between `start` and `stop`, reach it only through these methods.

    Attributes:
        is_aborted: the recording was ended by the host's abort menu.
    """

    def __init__(self, pylink: Any, host: Any, clock: Clock, note: Callable[[str], None]) -> None:
        self.is_aborted = False
        self._is_menu_up = False
        self._newest: Any = None
        self._fault: str | None = None
        self._pylink, self._host, self._clock, self._note = pylink, host, clock, note
        self._lock = threading.RLock()
        self._rows: deque[list[float]] = deque()
        self._outbox: deque[Iterator[str]] = deque()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        self.forget_abort()
        self._stopping.clear()
        self._thread = threading.Thread(target=self._pump, name="eyelink-link", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join()
        self._thread = self._newest = None

    def forget_abort(self) -> None:
        """Drop an abort, and any choice in its menu, once the host has been told to go on."""
        self.is_aborted = self._is_menu_up = False
        self._host.userMenuSelection()

    def take_choice(self) -> Command | None:
        """Return what was chosen in the abort menu, once, and close the menu. It does not wait."""
        if not self._is_menu_up:
            return None
        with self._lock:
            try:
                choice = _ABORT_MENU.get(self._host.userMenuSelection())
                # The host opens its set-up screen by itself.
                if not choice and self._host.getCurrentMode() & self._pylink.IN_SETUP_MODE:
                    choice = Command.RECALIBRATE
                if choice:
                    self._is_menu_up = False
                    self._note(f"host chose {choice.name.lower()}")
                    self._host.setOfflineMode()
            except RuntimeError as error:
                self._fault = self._fault or f"its link failed ({error})"
                return None
            return choice

    def sticker(self) -> tuple[float, float, float] | None:
        """Return the forehead sticker's newest x, y and distance in pylink's units, if any."""
        if not ((sample := self._newest) and sample.isTarget()):
            return None
        return sample.getTargetX(), sample.getTargetY(), sample.getTargetDistance()

    def rate_hz(self) -> float:
        with self._lock:
            return self._host.getSampleRate()

    def time_ms(self) -> float:
        with self._lock:
            return self._host.trackerTimeUsec() / 1000

    def receive(self) -> tuple[Floats, str | None]:
        """Return new samples, shaped (n, 8) and on the host's clock, and any later fault."""
        with self._lock:
            self._drain()
            return np.array(take_all(self._rows), float).reshape(-1, 8), self._fault

    def send(self, text: str, happened_ms: float | None = None) -> None:
        """Write a message now, led by how long ago it happened. A failure is only noted."""
        with self._lock:
            if happened_ms is not None:
                text = f"{max(round(self._clock.now() - happened_ms), 0)} {text}"
            try:
                self._host.sendMessage(legal(text))
            except Exception as error:
                self._note(f"message not sent: {text} ({error})")

    def post(self, texts: Iterator[str]) -> None:
        """Have these messages written a few at a time, after those posted before."""
        self._outbox.append(texts)

    def flush(self) -> None:
        while self._send_next():
            self._clock.sleep(_BETWEEN_MESSAGES_MS)

    def _send_next(self) -> bool:
        with self._lock:
            while self._outbox:
                try:
                    self.send(next(self._outbox[0]))
                    return True
                except StopIteration:
                    pass
                except Exception as error:
                    self._note(f"messages not sent: {error!r}")
                self._outbox.popleft()
            return False

    def _pump(self) -> None:
        while not self._stopping.wait(_PUMP_EVERY_S):
            self._drain()
            for _ in range(_MESSAGES_A_PUMP):
                self._send_next()

    def _drain(self) -> None:
        with self._lock:
            if self._fault:
                return
            try:
                # Asked first, so that all that came before a fault is taken.
                self._fault = self._find_fault()
                while kind := self._host.getNextData():
                    if kind == self._pylink.LOSTDATAEVENT:
                        self._note("lost data: the link's queue overflowed")
                    elif kind == self._pylink.SAMPLE_TYPE and (sample := self._host.getFloatData()):
                        self._rows.append(self._row(sample))
                        self._newest = sample
            except Exception as error:
                self._fault = self._fault or f"its link failed ({error})"

    def _find_fault(self) -> str | None:
        if not self._host.isConnected():
            return "its connection broke"
        if not self._thread or self.is_aborted:
            return None
        # Not `isRecording`, which holds the interpreter lock for as long as the abort menu is up.
        mode = self._host.getCurrentMode()
        if mode & self._pylink.IN_USER_MENU:
            self.is_aborted = self._is_menu_up = True
            self._note("host aborted the recording")
        elif not mode & self._pylink.IN_RECORD_MODE:
            return "the recording was stopped on the host PC"
        return None

    def _row(self, sample: Any) -> list[float]:
        time_ms = sample.getTime()
        if sample.getFlags() & _SAMPLE_ADD_OFFSET:
            time_ms = math.floor(time_ms) + 0.5
        row = [time_ms, time_ms]
        missing = abs(self._pylink.MISSING_DATA)
        for eye in sample.getLeftEye(), sample.getRightEye():
            x, y, pupil = (*eye.getGaze(), eye.getPupilSize()) if eye else (math.nan,) * 3
            # Either -32768 or 1e8 stands for a missing position.
            is_seen = abs(x) < missing and abs(y) < missing
            row += (x, y) if is_seen else (math.nan, math.nan)
            row.append(pupil if pupil > 0 else math.nan)
        return row
