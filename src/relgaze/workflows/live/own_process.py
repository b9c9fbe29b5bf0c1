"""A callback in a process of its own, where it cannot keep the frame loop's interpreter lock."""

import os
import signal

from joblib.externals.loky import ProcessPoolExecutor

from relgaze.workflows.live.updates import Consumer, Update

_callbacks: list[Consumer] = []


class InOwnProcess:
    """A consumer that hands each update to a copy of `callback`. Use it in a `with` block.

    The copy keeps its state from call to call, but changes nothing in this process.

    Example:
        >>> with InOwnProcess(print) as consumer:
        ...     callable(consumer)
        True
    """

    def __init__(self, callback: Consumer) -> None:
        self._callback = callback

    def __enter__(self) -> "InOwnProcess":
        self._pool = ProcessPoolExecutor(1)
        try:
            self._pool.submit(_keep, self._callback).result()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __call__(self, update: Update) -> None:
        self._pool.submit(_call, update).result()

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(kill_workers=True)


def _keep(callback: Consumer) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a final update follows Ctrl-C
    if hasattr(os, "nice"):
        os.nice(10)
    _callbacks.append(callback)


def _call(update: Update) -> None:
    _callbacks[0](update)
