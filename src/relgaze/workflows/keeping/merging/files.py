"""The files that come with another study's sessions: tables, screens and the tracker's own."""

import filecmp
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.store import Part, PartFiles, Session
from relgaze.data.store.copying import copy_file
from relgaze.data.store.parquet import is_sound
from relgaze.data.store.screens import read_screen, screen_path
from relgaze.data.store.sessions import with_additions
from relgaze.errors import InputError, warn
from relgaze.workflows.importing.additions import ADDITIONS_FORMAT


def check_tables(sessions: Sequence[Session], theirs: PartFiles) -> None:
    """Refuse a recording's sessions if one of their tables is missing or damaged."""
    for name, digest in _tables([part for each in sessions for part in each.stored_parts]):
        if not is_sound(path := theirs.path(name, digest)):
            raise InputError(
                f"{path}, of {sessions[0].title}, is missing or damaged. Nothing was merged. "
                "Restore it from a copy, or see what 'relgaze study verify' says of that study."
            )


def copy_recording(
    sessions: Sequence[Session],
    theirs: PartFiles,
    ours: PartFiles,
    names: Mapping[str, str],
    screen: Screen,
) -> list[Session]:
    """Copy one recording's files, and return its sessions as this study will hold them.

    Args:
        names: what this study calls their people.
        screen: that of their settings, which the sessions take along.
    """
    first = sessions[0]
    for name, digest in _tables([x for each in sessions for x in (*each.parts, *each.annotations)]):
        if not is_sound(path := ours.path(name, digest)):
            copy_file(theirs.path(name, digest), path)
    if first.source != "imported":
        _copy_screens(first, theirs, ours)
    owners = {trial: names[each.participant] for each in sessions for trial in each.trials}
    is_renamed = any(names[each.participant] != each.participant for each in sessions)
    written: dict[str, Part] = {}
    copies = []
    for each in sessions:
        additions, geometry = each.additions, each.screen.outranking(screen)
        if additions or geometry.scale() != each.screen.scale():
            if (key := additions.model_dump_json() if additions else "") not in written:
                added = theirs.read([additions]) if additions else Recording(ADDITIONS_FORMAT)
                if is_renamed and "contents" in each.provenance:
                    added = _renamed(added, each, theirs, owners, names[each.participant])
                if geometry != each.screen:
                    added = replace(added, screen=geometry)
                written[key] = ours.write(added)
            additions = written[key]
        copies.append(replace(each, participant=names[each.participant], additions=additions))
    return copies


def copy_tracker_files(
    given: Sequence[Session], theirs: PartFiles, held: Sequence[Session], ours: PartFiles
) -> None:
    """Copy those that are missing here. Each list is a session and those that it replaced."""

    def found(sessions: Sequence[Session], files: PartFiles) -> dict[str, Path]:
        folders = [files.folder / "trackers" / str(each.id) for each in reversed(sessions)]
        paths = ((folder, path) for folder in folders for path in folder.rglob("[!.]*"))
        return {str(path.relative_to(folder)): path for folder, path in paths if path.is_file()}

    here = found(held, ours)
    for name, path in found(given, theirs).items():
        # A file is renamed with its participant.
        if name not in here and not any(filecmp.cmp(path, own, False) for own in here.values()):
            copy_file(path, ours.folder / "trackers" / str(held[0].id) / name)


def _tables(parts: Sequence[Part]) -> list[tuple[str, str]]:
    return list(dict.fromkeys(table for part in parts for table in part.tables.items()))


def _copy_screens(session: Session, theirs: PartFiles, ours: PartFiles) -> None:
    trials = session.read_raw(theirs, ["trials"]).trials
    for digest in trials["screen"].dropna().unique() if "screen" in trials else ():
        try:
            if screen_path(ours, digest).is_file():
                continue
            read_screen(theirs, digest)
        except InputError as error:
            warn(f"{session.title} is merged without one of its screens. {error}")
        else:
            copy_file(screen_path(theirs, digest), screen_path(ours, digest))


def _renamed(
    added: Recording, session: Session, files: PartFiles, owners: Mapping[str, str], name: str
) -> Recording:
    """State the new names as an import's options would, so that importing again keeps them."""
    if session.selection is None:
        added = replace(added, participant=name)
        if "participant" not in session.read(files, ["trials"]).trials:
            return added
    trials = pd.DataFrame({"trial": list(owners), "participant": list(owners.values())})
    return with_additions(added, Recording(ADDITIONS_FORMAT, trials=trials))
