"""Who may touch a session's journals, and recovering those that nobody holds.

A session's lock is held for as long as it is recorded, and ends with its process. It is only tried
or removed behind the store's gate, a second lock that is held briefly. So whoever finds it taken
has found a live recording, and never another command that is just looking.
"""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relgaze.data.drafts import remove_dead_drafts
from relgaze.data.files import (
    LockHeldError,
    holding_lock,
    make_folder,
    sync_folder,
)
from relgaze.data.held_files import patiently
from relgaze.data.screen import Screen
from relgaze.data.store.digests import digest_of
from relgaze.data.store.journal.compaction import GEOMETRY, compact, journals_in
from relgaze.data.store.parts import TABLES
from relgaze.data.store.sessions import Session
from relgaze.data.store.study import Store
from relgaze.errors import InputError, InputWarning

RESERVE = "reserve"
"""A file beside the journals that holds some room for the moment when the disk is full."""

_LOCK = "lock"


@dataclass(frozen=True)
class Claim:
    """The sole right to record `session`, whose journals go in `folder`."""

    store: Store
    session: Session
    folder: Path
    lock: ExitStack

    def release(self) -> None:
        with self.lock, suppress(InputError), _gate(self.store):
            self.lock.close()
            # Until its status is stored, the folder is what tells `recover` of the session.
            if self.store.session(self.session.id).status != "recording":
                _clear(self.folder)


def claim_new(
    store: Store,
    participant: str,
    *,
    task: str,
    source: str,
    screen: Screen,
    provenance: Mapping[str, Any],
) -> Claim:
    """Begin a session."""
    provenance = {**provenance, GEOMETRY: screen.model_dump(mode="json")}
    with _gate(store), ExitStack() as lock:
        with store.writing() as writer:
            session_id = writer.begin(participant, source=source, task=task, provenance=provenance)
            session = writer.session(session_id)
            folder = lock.enter_context(_locked(store, session))
        return Claim(store, session, folder, lock.pop_all())


def claim_again(store: Store, session: Session) -> Claim:
    """Take up a session that is unfinished, with all that its journals held."""
    with _gate(store), ExitStack() as lock:
        try:
            folder = lock.enter_context(_locked(store, session))
        except LockHeldError:
            raise InputError(
                f"{session.title} is being recorded by another 'relgaze run'. "
                "Go on in that one, or quit it first."
            ) from None
        with store.writing() as writer:
            writer.set_status(session.id, "recording")
        for journal in journals_in(folder):
            compact(store, session, journal)
        return Claim(store, store.session(session.id), folder, lock.pop_all())


def recover(store: Store) -> list[Session]:
    """Store what dead sessions left in their journals, mark them interrupted, and return them.

    A session that is being recorded is left alone. One that cannot be recovered now keeps its
    journals, with a warning.
    """
    if not _folders(store):
        return []
    recovered = []
    with _gate(store):
        sessions = {_folder_of(store, each): each for each in store.sessions(superseded=True)}
        for folder in _folders(store):
            try:
                recovered += _recover(store, sessions.get(folder), folder)
            except LockHeldError:
                continue
            except InputError as error:
                warnings.warn(
                    f"A session's last moments are not recovered yet, and are kept in {folder}. "
                    f"{error}",
                    InputWarning,
                    stacklevel=2,
                )
    for name in (*TABLES, "screens") if recovered else ():
        remove_dead_drafts(store.files.folder / name)
    return recovered


@contextmanager
def no_recording(store: Store) -> Iterator[None]:
    """Let no session begin during the block. Raise if one is under way, or is not recovered."""
    with _gate(store):
        for folder in _folders(store):
            try:
                with holding_lock(folder / _LOCK, wait=False):
                    if journals_in(folder):
                        raise InputError(
                            f"{folder} holds gaze that is not recovered yet. Run 'relgaze "
                            "analyze', and do as it says."
                        )
            except LockHeldError:
                raise InputError(
                    "A session of this study is being recorded. Try again when it has ended."
                ) from None
        yield


def _recover(store: Store, session: Session | None, folder: Path) -> list[Session]:
    recovered = []
    with holding_lock(folder / _LOCK, wait=False):
        with suppress(OSError):
            patiently((folder / RESERVE).unlink)
        for journal in journals_in(folder):
            if session is None:
                raise InputError(
                    "The database lacks that session. Restore a newer copy of it, or run "
                    "'relgaze study verify --repair'."
                )
            compact(store, session, journal)
        if session and store.session(session.id).status == "recording":
            with store.writing() as writer:
                writer.set_status(session.id, "interrupted")
                recovered.append(writer.session(session.id))
    _clear(folder)
    return recovered


def _gate(store: Store) -> AbstractContextManager[None]:
    make_folder(_root(store))
    return holding_lock(_root(store) / _LOCK)


@contextmanager
def _locked(store: Store, session: Session) -> Iterator[Path]:
    folder = _folder_of(store, session)
    make_folder(folder)
    sync_folder(folder.parent)
    with holding_lock(folder / _LOCK, wait=False):
        yield folder


def _clear(folder: Path) -> None:
    """Remove a session's folder, unless a journal is left in it."""
    with suppress(OSError):
        patiently((folder / RESERVE).unlink, missing_ok=True)
        patiently((folder / _LOCK).unlink, missing_ok=True)
        if not any(folder.iterdir()):
            patiently(folder.rmdir)


def _root(store: Store) -> Path:
    return store.files.folder / "journals"


def _folders(store: Store) -> list[Path]:
    return sorted(path for path in _root(store).glob("*-*") if path.is_dir())


def _folder_of(store: Store, session: Session) -> Path:
    # An id alone could be given again, by a database that was restored from an older copy.
    return _root(store) / f"{session.id}-{digest_of(session.participant, session.created_at)[:8]}"
