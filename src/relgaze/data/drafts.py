"""Drafts: hidden files and folders that are still being written, and clearing dead ones away.

A draft's name says which process owns it, so one that was abandoned can be told from one in use.
"""

import hashlib
import os
import platform
import secrets
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from relgaze.data.held_files import discard_folder, patiently

_PREFIX = ".relgaze-"
_FILE, _FOLDER = ".tmp", ".export"
# Another machine's processes cannot be seen, and this one's numbers are used again.
_ABANDONED_AFTER_S = 24 * 3600

NEW, EARLIER = "new", "earlier"
"""In a draft folder: what is being written, and where what it replaces waits, under its name."""


def draft_beside(target: Path, *, is_folder: bool = False) -> Path:
    """Return an unused name for a draft of this process.

    What dead ones left there is cleared away.
    """
    _clear_once(target.parent, os.getpid())
    name = f"{_PREFIX}{_machine()}-{os.getpid()}-{secrets.token_hex(4)}"
    return target.with_name(name + (_FOLDER if is_folder else _FILE))


def is_draft(path: Path) -> bool:
    return path.name.startswith(_PREFIX) and path.suffix in (_FILE, _FOLDER)


def remove_dead_drafts(folder: Path) -> None:
    """Clear away the drafts in `folder` whose processes were killed."""
    with suppress(OSError):
        for draft in filter(is_draft, list(folder.glob(f"{_PREFIX}*"))):
            try:
                if _is_abandoned(draft):
                    discard(draft)
            except PermissionError:
                # They may all be another user's, and each refusal takes seconds.
                return
            except OSError:
                continue


def discard(draft: Path) -> None:
    """Delete a draft. A folder that it had moved aside, and not yet replaced, is put back."""
    if not draft.is_dir():
        patiently(draft.unlink, missing_ok=True)
        return
    if (draft / NEW).exists():
        for earlier in list((draft / EARLIER).glob("*")):
            if not (place := draft.with_name(earlier.name)).exists():
                patiently(earlier.rename, place)
    discard_folder(draft)


@cache
def _clear_once(folder: Path, _process: int) -> None:
    """Listing a folder for each of its thousands of files would take quadratic time."""
    remove_dead_drafts(folder)


def _is_abandoned(draft: Path) -> bool:
    machine, _, rest = draft.name.removeprefix(_PREFIX).partition("-")
    process = rest.partition("-")[0]
    # The name may hold a number that is no process's.
    with suppress(ValueError, OverflowError):
        if machine == _machine() and not psutil.pid_exists(int(process)):
            return True
    return time.time() - draft.lstat().st_mtime >= _ABANDONED_AFTER_S


@cache
def _machine() -> str:
    """Return an id that is the same for processes that can see each other.

    Containers may share their host's name.
    """
    name = platform.node()
    with suppress(OSError):
        name += str(Path("/proc/self/ns/pid").readlink())
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:8]
