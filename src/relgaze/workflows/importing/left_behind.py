"""Importing a recording again after damage, a removal or a renaming."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from relgaze.data.files import delete
from relgaze.data.recording import Recording
from relgaze.data.store import Part, PartFiles, Session, Store, Writer
from relgaze.data.store.manifests import Manifests
from relgaze.data.store.parquet import DamagedTableError, is_sound
from relgaze.errors import InputError, warn
from relgaze.workflows.importing.additions import Given

OUTDATED_FILES = "outdated_contents"
"""The entry of a session's provenance with the contents that it had before someone was taken out
of its recording, or renamed in it."""


def sound_additions(files: PartFiles, part: Part, given: Given) -> Recording:
    """Read what was given beside a recording, without a damaged table that is `given` anew."""
    damaged = [name for name in part.tables if not is_sound(files.path(name, part.tables[name]))]
    if lacking := [name for name in damaged if getattr(given, name).empty]:
        raise DamagedTableError(
            f"{files.path(lacking[0], part.tables[lacking[0]])} is missing or damaged. It came "
            f"from a table beside the recording, so import again with that table as --{lacking[0]}."
        )
    return files.read([part], tables=[name for name in part.tables if name not in damaged])


def rewritten_sessions(writer: Writer, opening: str) -> list[Session]:
    """Find the sessions of a recording that begins so, and whose file needed a change by hand.

    The changed file need not read exactly as the rewritten tables do.
    """
    alike = writer.sessions(opening=opening) if opening else []
    return [session for session in alike if OUTDATED_FILES in session.provenance]


def check_for_removed(files: PartFiles, earlier: Sequence[Session], contents: str) -> None:
    """Warn if these contents were removed, and raise if the `earlier` keep only a part of them."""
    if not earlier and Manifests(files.folder).was_removed(contents):
        warn(
            "It holds a recording that was removed from the study, and is now back. If its "
            "participant withdrew, run 'relgaze study remove' again, and delete their data from it."
        )
    if any(contents in session.provenance.get(OUTDATED_FILES, ()) for session in earlier):
        raise InputError(
            "It holds a participant who has since been removed from the study, or renamed. Make "
            "the same change in the file, and import it again. To add columns without the file, "
            "use 'relgaze study annotate'."
        )


def discard_unused(store: Store, created: set[Path]) -> None:
    """Delete those of an import's new tables that no session took.

    They may hold someone who was removed, or a name that was replaced.
    """
    if not created:
        return
    # A store that cannot be written is no reason to hide the import's own outcome.
    with suppress(InputError), store.writing() as writer:
        used = store.files.paths(x for each in writer.every_session() for x in each.stored_parts)
        for path in created - used:
            delete(path)
