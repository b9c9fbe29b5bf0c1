"""A process beside a session, for work that must not cost a frame. The two exchange pickles."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any

# Not multiprocessing, which would run a lab's script again. This also keeps its import path.
_START = "import sys; sys.path[:] = sys.argv[1:]; from {module} import main; main()"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def start(module: str) -> "subprocess.Popen[bytes]":
    """Run a module's `main` at low priority, and out of reach of Ctrl-C, which it must outlast."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.BELOW_NORMAL_PRIORITY_CLASS
    return subprocess.Popen(
        [sys.executable, "-c", _START.format(module=module), *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ONE_THREAD,
        start_new_session=True,
        creationflags=flags,
    )


def answering() -> Callable[[object], None]:
    """In the side process, return what answers the session. Prints then go to standard error."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if hasattr(os, "nice"):
        os.nice(5)
    return lambda answer: send(answers, answer)


def send(pipe: IO[bytes], message: object) -> None:
    """Write one message. It waits while the pipe is full, so the frame loop never calls it."""
    pickle.dump(message, pipe)
    pipe.flush()


def received(pipe: IO[bytes]) -> Iterator[Any]:
    """Yield the other process's messages, until it closes the pipe or dies."""
    with suppress(EOFError, OSError, pickle.UnpicklingError), pipe:
        while True:
            yield pickle.load(pipe)
