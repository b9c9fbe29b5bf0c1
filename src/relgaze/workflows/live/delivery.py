"""Handing updates to a consumer that may be slow, stuck or faulty, without ever waiting for it."""

import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Sequence

from relgaze.data.wording import first_few
from relgaze.errors import InputWarning
from relgaze.workflows.live.json_lines import JsonLines
from relgaze.workflows.live.updates import Consumer, Update

PATIENCE_S = 5.0
"""At the end, how long a consumer may take over one update."""
LONGEST_WAIT_S = 30.0
"""And over all that are left."""

_STALE_S = 1.0
_MOST_PARTIALS = 1000
# A callback that computes keeps the interpreter's lock this long whenever the recording lets go of
# it, which happens several times a frame. Python's own 5 ms would cost frames.
_SWITCH_INTERVAL_S = 1e-4
_NAMES_SHOWN = 10


class Delivery:
    """Calls the consumer from a thread, in order.

    A partial update is dropped once it is stale and a later update waits. A final one never is.
    """

    def __init__(self, consumer: Consumer) -> None:
        self._consumer = consumer
        self._waiting = deque[tuple[float, Update]]()
        self._n_partials = 0
        self._in_hand: Update | None = None
        self._changed = threading.Condition()
        self._is_closed = False
        self._failure: str | None = None
        self._n_failures = 0
        self._failed_finals: list[str] = []
        self._usual_interval_s = sys.getswitchinterval()
        if not isinstance(consumer, JsonLines):
            sys.setswitchinterval(min(self._usual_interval_s, _SWITCH_INTERVAL_S))
        threading.Thread(target=self._deliver, name="relgaze-consumer", daemon=True).start()

    def put(self, update: Update) -> None:
        with self._changed:
            if not update.final and self._n_partials >= _MOST_PARTIALS:
                self._take(next(at for at, (_, old) in enumerate(self._waiting) if not old.final))
            self._waiting.append((time.monotonic(), update))
            self._n_partials += not update.final
            self._changed.notify_all()

    def close(self) -> None:
        """Wait a while for what is left, and warn of what the consumer did not get."""
        if self._is_closed:
            return
        deadline = time.monotonic() + LONGEST_WAIT_S
        with self._changed:
            try:
                while self._waiting or self._in_hand:
                    if not self._changed.wait(min(PATIENCE_S, deadline - time.monotonic())):
                        break
            finally:
                self._is_closed = True
                self._changed.notify_all()
                sys.setswitchinterval(max(self._usual_interval_s, sys.getswitchinterval()))
            left = [*filter(None, [self._in_hand]), *(update for _, update in self._waiting)]
        if self._failure:
            cause = f"failed on {self._n_failures:,} of its updates, first with {self._failure}."
            warn_of_missed(f"The live consumer {cause}", self._failed_finals)
        if left:
            finals = [update.trial for update in left if update.final]
            warn_of_missed("The live consumer was blocked or too slow, and was left.", finals)

    def _deliver(self) -> None:
        while update := self._next():
            try:
                self._consumer(update)
            except BaseException as error:  # sys.exit() too, which would only end this thread
                self._failure = self._failure or f"{type(error).__name__}: {error}".rstrip(".: ")
                self._n_failures += 1
                self._failed_finals += [update.trial] * update.final

    def _next(self) -> Update | None:
        with self._changed:
            self._in_hand = None
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            while self._waiting and not self._is_closed:
                is_stale = time.monotonic() - self._waiting[0][0] > _STALE_S
                update = self._take(0)
                if update.final or not (is_stale and self._waiting):
                    self._in_hand = update
                    break
            return self._in_hand

    def _take(self, at: int) -> Update:
        _, update = self._waiting[at]
        del self._waiting[at]
        self._n_partials -= not update.final
        return update


def warn_of_missed(cause: str, trials: Sequence[str]) -> None:
    """Warn of a fault, and name the trials whose final updates it cost."""
    if trials:
        names = first_few(trials, _NAMES_SHOWN)
        cause += f" Trials without their final update: {names}. 'relgaze predict' gives the same."
    warnings.warn(f"{cause} The recording is not affected.", InputWarning, stacklevel=3)
