"""Writing files so that neither a crash, a full disk nor a second writer can spoil them."""

import errno
import math
import os
import secrets
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from relgaze.errors import InputError

DATABASE = Path("data", "study.sqlite")
"""What makes a folder a study."""

_REMEDIES = {
    errno.ENOSPC: "Free some space, or write to another disk.",
    errno.EDQUOT: "Free some space, or write to another disk.",
    errno.ENOENT: "Create its folder first, or choose another.",
    errno.EACCES: "Close any program that has it open, or choose a place that you may write to.",
}


class LockHeldError(InputError):
    """Another process, or another part of this one, holds a lock."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an empty file beside `path`, which takes its place once the block has succeeded.

    A link is followed, and a file that exists keeps its permissions. Any `OSError` in the block is
    taken for a failure to write, and becomes an `InputError`.
    """
    with _draft_of(path) as (draft, target):
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        # There may be no old file, and some network shares have no permissions.
        with suppress(OSError):
            shutil.copymode(target, draft)
        draft.replace(target)
        sync_folder(target.parent)


def check_writable(path: Path) -> None:
    """Raise now, before long work, the `InputError` that `replacing(path)` would begin with."""
    with _draft_of(path):
        pass


def text_name(path: Path) -> str:
    """A file's name as valid text, which JSON needs and a name need not be."""
    return os.fsencode(path.name).decode("utf-8", errors="replace")


def make_folder(folder: Path) -> None:
    """Make a folder and those above it, unless they exist."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError) as error:
        raise InputError(
            f"Cannot make the folder {folder}: a file is in its way. Move that file, or choose "
            "another place."
        ) from error
    except OSError as error:
        raise cannot_write(folder, error) from error


def remove_old_drafts(folder: Path, older_than_s: float) -> None:
    """Delete what `replacing` left in `folder` when its process was killed."""
    for draft in folder.glob(".relgaze-*.tmp"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime >= older_than_s:
                draft.unlink()


@contextmanager
def holding_lock(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold the lock file `path`. If another has it, `wait` or else raise `LockHeldError`.

    SQLite's lock works on every platform, and ends with its process however that ends.
    """
    deadline = math.inf if wait else -math.inf
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as connection:
            execute_when_free(connection, "PRAGMA journal_mode = OFF", deadline)
            execute_when_free(connection, "BEGIN EXCLUSIVE", deadline)
            yield
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise LockHeldError(f"{path} is locked. Wait for the other command to end.") from error
        raise InputError(
            f"Cannot lock {path}: {error}. Delete it, and check that you may write to its folder."
        ) from error


def execute_when_free(
    connection: sqlite3.Connection, statement: str, deadline: float = math.inf
) -> None:
    """Try a statement until the database is not locked, or `time.monotonic()` passes `deadline`.

    SQLite's own waiting ignores Ctrl-C, and does not cover a change of journal mode.
    """
    while True:
        try:
            connection.execute(statement).fetchall()
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.05)


@contextmanager
def _draft_of(path: Path) -> Iterator[tuple[Path, Path]]:
    """Yield a new file, which does not outlast the block, and the one that it is to replace."""
    try:
        target = Path(os.path.realpath(path))
        _check_replaceable(path, target)
        draft = target.with_name(f".relgaze-{secrets.token_hex(6)}.tmp")
        # Not tempfile, whose files only their owner may read.
        draft.touch(exist_ok=False)
        try:
            yield draft, target
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error


def cannot_write(path: Path, error: OSError) -> InputError:
    """The error to raise for a failed write, with its remedy."""
    remedy = _REMEDIES.get(error.errno or 0, "Choose another place.")
    return InputError(f"Cannot write {path}: {error.strerror or error}. {remedy}")


def sync_folder(folder: Path) -> None:
    """Make a new name outlast a power cut. Windows cannot open a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _check_replaceable(path: Path, target: Path) -> None:
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file instead.")
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is a device or a pipe. Name a file instead.")
    # Renaming would replace a file that its owner has protected.
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Choose another name.")
