"""Slow work that is done again on request, while the page goes on answering."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from relgaze.jobs import Progress

# Corrections come in bursts, and one run serves them all.
_QUIET_S = 2.0


class _StoppedError(BaseException):
    """Ends the work at its next step. Like Ctrl-C, it passes the handlers of the work's faults."""


@contextmanager
def in_background(work: Callable[[Progress], None]) -> Iterator[Callable[[], None]]:
    """Run `work` in a thread, at once and after each call of the function that is yielded.

    When the block ends, the work is stopped the next time that it reports progress.
    """
    wanted, ended = threading.Event(), threading.Event()

    def stop_if_ended(*_: object) -> None:
        if ended.is_set():
            raise _StoppedError

    @contextmanager
    def progress(title: str) -> Iterator[Callable[..., None]]:
        stop_if_ended()
        yield stop_if_ended

    def repeat() -> None:
        with suppress(_StoppedError):
            work(progress)
            while wanted.wait() and not ended.wait(_QUIET_S):
                wanted.clear()
                work(progress)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield wanted.set
    finally:
        ended.set()
        wanted.set()
        thread.join()
