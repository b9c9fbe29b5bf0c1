"""Loading a vendor's package, and keeping what it prints out of our own output."""

import ctypes
import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from typing import Any

from relgaze.experiment.trackers.base import TrackerError

_STDOUT, _STDERR = 1, 2


def import_sdk(name: str, remedy: str, runtime: str | None = None) -> Any:
    """Import a vendor's module, or raise a `TrackerError` that ends with the remedy.

    `runtime` names what its libraries need on Windows, which installing it again would not bring.
    """
    try:
        with printing_to_stderr():
            return importlib.import_module(name)
    except Exception as error:  # these packages load native libraries, and fail in many ways
        # Python words this part itself, whatever the language of Windows.
        if runtime and "DLL load failed" in str(error):
            remedy = f"It is installed, but needs {runtime}. Install that, and try again."
        raise TrackerError(f"Cannot load {name}: {error}. {remedy}") from error


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Standard output may hold nothing but JSON, and pylink prints from Python and from C."""
    with ExitStack() as undo:
        with suppress(OSError):  # a program without a console has no such files
            kept = os.dup(_STDOUT)
            undo.callback(os.close, kept)
            os.dup2(_STDERR, _STDOUT)
            undo.callback(os.dup2, kept, _STDOUT)
            undo.callback(ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush, None)
        undo.enter_context(redirect_stdout(sys.stderr))
        yield
