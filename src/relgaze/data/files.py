"""Writing files so that neither a crash, a full disk nor a second writer can spoil them."""

import errno
import logging
import math
import os
import shutil
import signal
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from relgaze.data.drafts import discard, draft_beside, is_draft
from relgaze.data.held_files import patiently, wait_for_database
from relgaze.data.signals import ENDING_SIGNALS
from relgaze.errors import InputError

DATABASE = Path("data", "study.sqlite")
"""What makes a folder a study."""

_REMEDIES = {
    errno.ENOSPC: "Free some space, or write to another disk.",
    errno.EDQUOT: "Free some space, or write to another disk.",
    errno.ENOENT: "Create its folder first, or choose another.",
    errno.EACCES: "Close any program that has it open, or choose a place that you may write to.",
}
_SILENT_WAIT_S = 1
_MIXTURE = """\
relgaze was stopped while it replaced these files, so some may be old and others new.
Run the command again before you use them. That also removes this note.

"""


class _Replacement(NamedTuple):
    draft: Path
    target: Path


_waiting: ContextVar[list[_Replacement] | None] = ContextVar("waiting", default=None)
_held_locks: set[tuple[int, int, str]] = set()


class CannotWriteError(InputError):
    """The disk refused a write. The data are not at fault, so it is no reason to leave any out."""


class LockHeldError(InputError):
    """Another process, or another part of this one, holds a lock."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an empty file beside `path`, which takes its place once the block has succeeded.

    A link is followed, and a file that exists keeps its permissions. Any `OSError` in the block is
    taken for a failure to write, and becomes an `InputError`.
    """
    if is_draft(path):
        # Whoever made it will put it in place, and knows which file to name in an error.
        yield path
        return
    with _draft_of(path) as (draft, target):
        # While it is open for writing, no other program can shut writers out of it.
        with patiently(draft.open, "rb+") as written:
            yield draft
            os.fsync(written.fileno())
        # There may be no old file, and some network shares have no permissions.
        with suppress(OSError):
            shutil.copymode(target, draft)
        if (waiting := _waiting.get()) is None:
            patiently(draft.replace, target)
            sync_folder(target.parent)
        else:
            waiting.append(_Replacement(draft, target))


@contextmanager
def replacing_together(main: Path) -> Iterator[None]:
    """Let no file of the block's `replacing` take its place until all are whole.

    Several renames cannot be made one. Ctrl-C waits for them, and should the process be killed
    among them, it leaves the `mixture_note` of `main`, which is one of the files.
    """
    waiting: list[_Replacement] = []
    outer = _waiting.set(waiting)
    try:
        try:
            yield
        finally:
            _waiting.reset(outer)
        _put_in_place(waiting, mixture_note(main))
    finally:
        for draft, _ in waiting:
            with suppress(OSError):
                discard(draft)


def mixture_note(main: Path) -> Path:
    """Name the file that exists while `main` and those written with it may not match."""
    return main.with_name(f"INCOMPLETE-{main.stem[:50]}.txt")


def check_writable(path: Path) -> None:
    """Raise now, before long work, the `InputError` that `replacing(path)` would begin with."""
    with _draft_of(path):
        pass


def delete(path: Path, *, is_folder: bool = False) -> None:
    """Delete a file if it exists or, with `is_folder`, a folder and all that is in it."""
    try:
        if is_folder and path.exists():
            patiently(shutil.rmtree, path)
        else:
            patiently(path.unlink, missing_ok=True)
    except OSError as error:
        raise CannotWriteError(
            f"Cannot delete {path}: {error.strerror or error}. Close any program that has it "
            "open, and try again."
        ) from error


def text_name(path: Path) -> str:
    """Return a file's name as valid text, which JSON needs and a name need not be."""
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


@contextmanager
def holding_lock(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold the lock file `path`. If another has it, `wait` or else raise `LockHeldError`.

    SQLite's lock works on every platform, and ends with its process however that ends. A thread
    never waits for a lock that it holds itself.
    """
    holder = os.getpid(), threading.get_ident(), os.path.realpath(path)
    if holder in _held_locks:
        raise LockHeldError(f"{path} is locked by this program. End the block that holds it first.")
    deadline = math.inf if wait else -math.inf
    try:
        with closing(connect(path, timeout_s=0)) as connection:
            execute_when_free(connection, "PRAGMA journal_mode = OFF", deadline)
            execute_when_free(connection, "BEGIN EXCLUSIVE", deadline)
            _held_locks.add(holder)
            yield
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise LockHeldError(f"{path} is locked. Wait for the other command to end.") from error
        remedy = "Check that the disk has space, and that you may write to the study, or copy it."
        if "not a database" in str(error):
            remedy = "Delete it."
        raise InputError(f"Cannot lock {path}: {error}. {remedy}") from error
    finally:
        _held_locks.discard(holder)


def connect(path: Path, *, timeout_s: float) -> sqlite3.Connection:
    """Open an SQLite file. It begins no transaction unasked, and waits `timeout_s` for a lock."""
    try:
        wait_for_database(path)
    except OSError as error:
        raise cannot_write(path, error) from error
    return sqlite3.connect(path, timeout=timeout_s, isolation_level=None)


def execute_when_free(
    connection: sqlite3.Connection, statement: str, deadline: float = math.inf
) -> None:
    """Try a statement until the database is not locked, or `time.monotonic()` passes `deadline`.

    SQLite's own waiting ignores Ctrl-C, and does not cover a change of journal mode.
    """
    silent_until = time.monotonic() + _SILENT_WAIT_S
    while True:
        try:
            connection.execute(statement).fetchall()
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
        if time.monotonic() > silent_until:
            silent_until = math.inf
            logging.getLogger(__name__).warning(
                "Waiting for another command that is using the study. Ctrl-C stops this one."
            )
        time.sleep(0.05)


@contextmanager
def _draft_of(path: Path) -> Iterator[_Replacement]:
    """Yield a new file and its target. It outlasts the block only if it waits for others."""
    try:
        target = Path(os.path.realpath(path))
        _check_replaceable(path, target)
        replacement = _Replacement(draft_beside(target), target)
        try:
            # Not tempfile, whose files only their owner may read.
            replacement.draft.touch(exist_ok=False)
            yield replacement
        finally:
            if replacement not in (_waiting.get() or ()):
                with suppress(OSError):
                    discard(replacement.draft)
    except OSError as error:
        raise cannot_write(path, error) from error


def _put_in_place(waiting: list[_Replacement], note: Path) -> None:
    target = note
    try:
        for _, target in waiting:
            # Windows will not replace a file that a spreadsheet has open. Find out beforehand.
            with suppress(FileNotFoundError):
                patiently(target.open, "rb+").close()
        with _signals_put_off():
            if len(waiting) > 1:
                with replacing(note) as draft:
                    names = "".join(f"{text_name(each.target)}\n" for each in waiting)
                    draft.write_text(_MIXTURE + names, encoding="utf-8")
            for draft, target in waiting:
                patiently(draft.replace, target)
            for folder in {each.target.parent for each in waiting}:
                sync_folder(folder)
            if waiting:
                patiently(note.unlink, missing_ok=True)
    except OSError as error:
        more = f" Until then, old and new files may be mixed: see {note}." if note.exists() else ""
        raise CannotWriteError(f"{cannot_write(target, error)}{more}") from error


@contextmanager
def _signals_put_off() -> Iterator[None]:
    """Ctrl-C and `kill` take effect when the block has ended."""
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in ENDING_SIGNALS
        if is_main and signal.getsignal(number) is not None
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


def cannot_write(path: Path, error: OSError) -> CannotWriteError:
    """Return the error to raise for a failed write, with its remedy."""
    remedy = _REMEDIES.get(error.errno or 0, "Choose another place.")
    return CannotWriteError(f"Cannot write {path}: {error.strerror or error}. {remedy}")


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
