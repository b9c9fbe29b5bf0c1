"""Writing a file so that a crash or a full disk leaves the old one whole."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from relgaze.errors import InputError

_REMEDIES = {
    errno.ENOSPC: "Free some space, or write to another disk.",
    errno.ENOENT: "Create its folder first, or choose another.",
    errno.EACCES: "Close any program that has it open, or choose a place that you may write to.",
}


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


def check_writable(path: Path) -> None:
    """Raise now, before long work, the `InputError` that `replacing(path)` would begin with."""
    with _draft_of(path):
        pass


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
        cause = error.strerror or error
        remedy = _REMEDIES.get(error.errno or 0, "Choose another place.")
        raise InputError(f"Cannot write {path}: {cause}. {remedy}") from error


def _check_replaceable(path: Path, target: Path) -> None:
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file instead.")
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is a device or a pipe. Name a file instead.")
    # Renaming would replace a file that its owner has protected.
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Choose another name.")
