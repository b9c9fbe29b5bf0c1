"""Ending tidily when told to: by Ctrl-C, by `kill`, or by a terminal that closes."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from relgaze.data.signals import ENDING_SIGNALS

_STATUS_OF_SIGNAL_0 = 128


@contextmanager
def ending_on_signals() -> Iterator[None]:
    """Treat each as Ctrl-C, so that drafts and workers are cleared away, and exit as shells expect.

    A signal that is ignored, as under nohup, or that has someone else's handler, is left so.
    """
    received: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, interrupt)
        for number in ENDING_SIGNALS
        if is_main and signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler)
    }
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(_STATUS_OF_SIGNAL_0 + (received or [signal.SIGINT])[0])
    except (Exception, SystemExit) as error:
        # A library may turn the interruption into an error of its own, as while it is imported.
        # For a server, being stopped is the normal end.
        if received and not (isinstance(error, SystemExit) and not error.code):
            sys.exit(_STATUS_OF_SIGNAL_0 + received[0])
        raise
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
