"""Waiting for files that another program holds.

On Windows, virus scanners and indexers hold a new file for a moment, and it cannot then be renamed,
deleted or opened. So every such step goes through `patiently`.
"""

import errno
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import ParamSpec, TypeVar

PATIENCE_S = 5.0
_PAUSE_S = 0.02
# Windows's codes for a folder whose deleted files are still open, and for a file mapped to memory.
_ALSO_HELD = (145, 1224)

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def patiently(
    step: Callable[_Arguments, _Result], *arguments: _Arguments.args, **options: _Arguments.kwargs
) -> _Result:
    """Call `step` until its file is free, and raise `PermissionError` after `PATIENCE_S` seconds.

    Windows has one error for a held file and a forbidden one, so both are waited for. A network
    share gives that error on any system.
    """
    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            return step(*arguments, **options)
        except OSError as error:
            if not _may_be_held(error):
                raise
            if time.monotonic() > deadline:
                cause = (
                    f"access was refused for {PATIENCE_S:g} s, perhaps because a spreadsheet, a "
                    "virus scanner or another program holds it"
                )
                raise PermissionError(errno.EACCES, cause, error.filename) from error
        time.sleep(_PAUSE_S)


def wait_for_database(path: Path) -> None:
    """Wait until an SQLite file can be written. SQLite itself soon takes it for read-only."""
    # Elsewhere, closing a file would end every lock that this process has on it.
    if os.name != "nt":
        return
    for file in (path.with_name(path.name + suffix) for suffix in ("", "-wal", "-shm")):
        if os.access(file, os.W_OK):
            with suppress(FileNotFoundError):
                patiently(file.open, "rb+").close()


def discard_folder(folder: Path) -> None:
    """Delete as much of a folder as can be deleted."""
    try:
        patiently(shutil.rmtree, folder)
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def temporary_folder(prefix: str = "relgaze-", inside: Path | None = None) -> Iterator[Path]:
    """Yield a new folder, and then discard it. A file that stays held is left, without an error."""
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=inside))
    try:
        yield folder
    finally:
        discard_folder(folder)


def _may_be_held(error: OSError) -> bool:
    return (
        isinstance(error, PermissionError)
        or error.errno == errno.EBUSY
        or getattr(error, "winerror", None) in _ALSO_HELD
    )
