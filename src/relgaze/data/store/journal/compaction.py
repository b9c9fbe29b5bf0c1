"""From a journal to a part of its session. A kill at any step loses and doubles nothing."""

import warnings
from contextlib import suppress
from pathlib import Path

from relgaze.data.held_files import patiently
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.store.journal.entries import recording_of
from relgaze.data.store.journal.frames import Frame, unpack_frames
from relgaze.data.store.parts import Part
from relgaze.data.store.sessions import Session
from relgaze.data.store.study import Store
from relgaze.errors import InputError, InputWarning

GEOMETRY = "screen_geometry"
"""The entry of a recorded session's provenance that holds its `Screen`."""


def journals_in(folder: Path) -> list[Path]:
    """A session's journals, oldest first."""
    return sorted(folder.glob("*.journal"))


def screen_of(session: Session) -> Screen:
    """The geometry that a session was begun with."""
    return Screen.model_validate(session.provenance.get(GEOMETRY, {}))


def compact(store: Store, session: Session, journal: Path) -> None:
    """Append a journal to its session, unless that was done, and delete it. Hold the lock."""
    try:
        frames, is_damaged = unpack_frames(patiently(journal.read_bytes))
    except OSError as error:
        raise InputError(
            f"Cannot read {journal}: {error.strerror}. Check that you may, and try again."
        ) from error
    if frames:
        recording = _recording(frames, session, journal)
        part = store.files.write(recording).model_copy(update={"journal": journal.stem})
        with store.writing() as writer:
            if all(each.journal != part.journal for each in writer.session(session.id).parts):
                writer.append(session.id, part)
    kept = journal.with_suffix(".damaged")
    # One that stays held is met again, and known by its name.
    with suppress(OSError):
        if is_damaged:
            patiently(journal.replace, kept)
        else:
            patiently(journal.unlink)
    if is_damaged:
        warnings.warn(
            f"{session.title}: a journal was damaged on disk, and only what came before the "
            f"damage was recovered. It is kept as {kept}. Check the disk.",
            InputWarning,
            stacklevel=2,
        )


def _recording(frames: list[Frame], session: Session, journal: Path) -> Recording:
    """Frames whose checksums hold were written so, perhaps by a newer relgaze: they are kept."""
    screen = screen_of(session)
    try:
        recording = recording_of(frames, session.participant, screen)
        Part.of(recording)
    except MemoryError:
        raise
    except Exception as error:  # JSON, Arrow, pandas and pydantic each have their own.
        raise InputError(
            f"{journal} holds an entry that this relgaze cannot read, and is left as it is. "
            "Upgrade relgaze, or move that file out of the study to go on without its trial."
        ) from error
    return recording
