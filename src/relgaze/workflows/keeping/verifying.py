"""Comparing a study's database with its files, and bringing back what the database has lost."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from relgaze.data.csv_output import write_csv
from relgaze.data.files import DATABASE, connect, delete, make_folder
from relgaze.data.held_files import patiently
from relgaze.data.store import Session, Store, Writer, editing
from relgaze.data.store.database import DamagedDatabaseError, Database, now
from relgaze.data.store.journal.claims import recover
from relgaze.data.store.manifests import Manifests, Rows, revisions, rows_of
from relgaze.data.store.parquet import is_sound, read_tables
from relgaze.data.store.screens import read_screen
from relgaze.data.store.study import UNFINISHED
from relgaze.data.wording import counted, first_few
from relgaze.errors import InputError
from relgaze.jobs import OnProgress
from relgaze.workflows.keeping.erasing import erase, unfinished
from relgaze.workflows.keeping.mentions import NOBODY, Rewording
from relgaze.workflows.keeping.sweeping import SET_ASIDE, alone_in, delete_results, sweep

RECOVERED = "recovered"

_REPAIR = "Add --repair."
_RATING_TABLES = ("raters", "form_screens", "rating_imports", "imported_ratings")


@dataclass(frozen=True)
class Fault:
    """Something that is wrong with a study, and what to do about it."""

    kind: str
    message: str
    remedy: str = _REPAIR


@dataclass(frozen=True)
class Verification:
    """How many sessions and tables were read, the `faults` that remain, and what was `repaired`."""

    sessions: int
    tables: int
    faults: tuple[Fault, ...]
    repaired: tuple[str, ...] = ()


def verify(
    study: Path, *, repair: bool = False, on_progress: OnProgress = lambda done, total: None
) -> Verification:
    """Read all that a study has stored, and with `repair` first mend what its files allow."""
    repaired = []
    try:
        store = _open_sound(study)
    except DamagedDatabaseError:
        if not Manifests((study / DATABASE).parent).listed().revisions:
            raise InputError(
                f"{study / DATABASE} is missing or damaged, and the study has no manifests to "
                "rebuild it from. Restore it from a copy, or import the recordings again."
            ) from None
        if not repair:
            return Verification(0, 0, (Fault("database", f"{DATABASE} is missing or damaged."),))
        repaired.append(_begin_anew(study))
        store = Store(study, check=False)
    if repair:
        repaired += _repair(store)
    lost, unreadable, back, _ = _compare(store)
    # An outdated row may name tables that were rightly deleted, as by a removal.
    sessions = [each for each in store.sessions() if each.id not in {*lost, *back}]
    tables = store.files.paths(part for each in sessions for part in each.stored_parts)
    mismatches = _mismatches(store, lost, unreadable, back)
    faults = (*mismatches, *_damaged_files(store, sessions, on_progress))
    return Verification(len(sessions), len(tables), faults, tuple(repaired))


def _open_sound(study: Path) -> Store:
    store = Store(study, check=False)
    with store.database.reading() as connection:
        if connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() != "ok":
            raise DamagedDatabaseError(str(store.database.path))
    return store


def _compare(store: Store) -> tuple[dict[int, tuple[int, Rows]], list[Path], list[int], list[int]]:
    """Return four findings.

    They are the revision and rows of each session that the database lacks wholly or in part, the
    damaged manifests of such sessions, the removed sessions that it has, and the sessions whose
    manifests need writing.
    """
    manifests = store.database.manifests
    listing, lost, unreadable, stale = manifests.listed(), {}, [], []
    with store.database.reading() as connection:
        stored = revisions(connection)
        for key, revision in listing.revisions.items():
            saved, has = manifests.read(key, revision), stored.get(key, -1)
            if revision > has and saved:
                lost[key] = revision, saved
            elif revision > has:
                unreadable.append(manifests.path(key, revision))
            elif revision == has and saved != (rows := rows_of(connection, key)):
                # A stale log can leave some of the database's pages older than the others.
                if saved and any(len(saved[x]) > len(rows[x]) for x in ("parts", "corrections")):
                    lost[key] = revision, saved
                else:
                    stale.append(key)
    return lost, unreadable, sorted(listing.removed & stored.keys()), stale


def _title(rows: Rows) -> str:
    return f"{rows['session']['participant']}, session {rows['session']['number']}"


def _mismatches(
    store: Store, lost: dict[int, tuple[int, Rows]], unreadable: list[Path], back: list[int]
) -> Iterator[Fault]:
    if (store.files.folder / UNFINISHED).exists():
        yield Fault("unfinished", "A 'study remove' or 'study rename' has not finished.")
    elif back:
        yield Fault("removed", f"The database still lists {counted(len(back), 'removed session')}.")
    for _, rows in lost.values():
        earlier = " (superseded)" if rows["session"]["status"] == "superseded" else ""
        yield Fault("lost", f"The database lacks all or part of {_title(rows)}{earlier}.")
    for path in unreadable:
        yield Fault(
            "manifest",
            f"{path} describes a session that the database lacks, and is damaged.",
            "Restore it from a copy. To go on without the session, delete it.",
        )
    for path in store.unclaimed_gaze():
        yield Fault(
            "unclaimed",
            f"{path} holds gaze of no known session, from before the study kept manifests.",
            "Restore a newer database, or import its recording again. Failing that, --repair "
            f"writes it to {RECOVERED}/.",
        )


def _damaged_files(store: Store, sessions: list[Session], on_progress: OnProgress) -> list[Fault]:
    faults, sound, screens = [], dict[Path, bool](), set[str]()
    for done, session in enumerate(sessions):
        on_progress(done, len(sessions))
        paths = store.files.paths(session.stored_parts)
        sound |= {path: is_sound(path) for path in paths - sound.keys()}
        damaged = sorted(path for path in paths if not sound[path])
        for path in damaged:
            message = f"{session.title}: {path} is missing or damaged."
            faults.append(Fault("table", message, _remedy(store, session, path)))
        if not damaged and session.source != "imported":
            trials = session.read_raw(store.files, ["trials"]).trials
            screens.update(trials["screen"].dropna() if "screen" in trials else ())
    for digest in sorted(screens):
        try:
            read_screen(store.files, digest)
        except InputError:
            message = f"The screen {digest} is missing or damaged."
            faults.append(Fault("screen", message, "Restore it from a copy."))
    return faults


def _remedy(store: Store, session: Session, path: Path) -> str:
    if "file" not in session.provenance or path in store.files.paths(session.annotations):
        return "Restore it from a copy."
    option = "" if path in store.files.paths(session.parts) else f" with --{path.parent.name}"
    return f"Restore it from a copy, or import {session.provenance['file']} again{option}."


def _begin_anew(study: Path) -> str:
    """Put an empty database in the damaged one's place, with the ratings that can be read."""
    path = study.absolute() / DATABASE
    aside = path.with_name(SET_ASIDE) / now().replace(":", "")
    make_folder(aside)
    for name in (path.name + suffix for suffix in ("-shm", "-wal", "")):
        with suppress(FileNotFoundError):
            patiently(path.with_name(name).replace, aside / name)
    Database(path)
    with closing(connect(path, timeout_s=5)) as connection, suppress(sqlite3.Error):
        connection.execute("ATTACH ? AS old", [str(aside / path.name)])
        connection.execute("BEGIN")
        for table in _RATING_TABLES:
            connection.execute(f"INSERT INTO main.{table} SELECT * FROM old.{table}")
        connection.execute("COMMIT")
        return f"Made a new database, with the old one's ratings. That one is in {aside}."
    return (
        "Made a new database. Any ratings from the form or from tables could not be read from the "
        f"old one. What there was of it is in {aside}."
    )


def _repair(store: Store) -> Iterator[str]:
    lost, _, back, stale = _compare(store)
    stopped, manifests = unfinished(store), store.database.manifests
    if lost or (back and not stopped):
        with store.writing() as writer:
            was_erased = _restore(store, writer, lost, [] if stopped else back)
            if was_erased:
                # Should this be killed before the sweep, the next repair finds the note.
                (store.files.folder / UNFINISHED).touch()
        titles = [_title(x) for _, x in lost.values() if x["session"]["status"] != "superseded"]
        if titles:
            yield f"Brought back {counted(len(titles), 'session')}: {'; '.join(titles)}."
        if back and not stopped:
            yield f"Removed {counted(len(back), 'session')} again. Your backup still holds them."
    with store.database.reading() as connection:
        manifests.catch_up(connection, also=stale)
    recover(store)
    if store.unclaimed_gaze():
        yield _write_out_unclaimed(store)
    if stopped:
        erase(store, stopped)
        yield f"Finished the {'renaming' if stopped.new else 'removal'} that was stopped."
    elif (store.files.folder / UNFINISHED).exists():
        with alone_in(store):
            delete_results(store.study)
            sweep(store)
            delete(store.files.folder / UNFINISHED)


def _restore(
    store: Store, writer: Writer, lost: dict[int, tuple[int, Rows]], back: list[int]
) -> bool:
    """Put back the `lost` and delete those that are `back`. Return whether a name or data went."""
    connection = writer.connection
    before = {each.id: each for each in writer.every_session()}
    for key in back:
        if store.database.manifests.went_with_ratings(key):
            names = Rewording(before[key].participant, NOBODY)
            editing.rename_in_ratings(connection, names.old, None, names.text)
    editing.delete_sessions(connection, [*back, *lost])
    renamed = set()
    for key, (revision, rows) in lost.items():
        editing.put_back(connection, rows, revision)
        if key in before and before[key].participant != rows["session"]["participant"]:
            renamed.add((before[key].participant, rows["session"]["participant"]))
    for old, new in sorted(renamed):
        editing.rename_in_ratings(connection, old, new, Rewording(old, new).text)
    for key in lost:
        _fit_in(writer, writer.session(key), set(lost))
    return bool(back or renamed)


def _fit_in(writer: Writer, session: Session, restored: set[int]) -> None:
    """Settle a restored session with those that were stored while the database lacked it."""
    if session.status == "superseded":
        return
    contents = session.provenance.get("contents")
    twins = writer.sessions(contents=contents) if contents else []
    if twins := [each for each in twins if each.id not in restored and each.id > session.id]:
        # Its file was imported again. Its corrections pass to the newer sessions.
        editing.update_session(writer.connection, replace(session, status="superseded"))
        for twin in twins:
            replaces = [*twin.provenance.get("replaces", ()), session.id]
            inherited = {**session.provenance, **twin.provenance, "replaces": replaces}
            editing.update_session(writer.connection, replace(twin, provenance=inherited))
        return
    theirs = writer.sessions_of(session.participant)
    for later in theirs:
        if later.number == session.number and later.id not in restored:
            number = max(each.number for each in theirs) + 1
            editing.update_session(writer.connection, replace(later, number=number))


def _write_out_unclaimed(store: Store) -> str:
    """Write the tables of no session as CSV. Nothing says whose they are, or which go together."""
    sessions = store.sessions(superseded=True)
    used = store.files.paths(part for each in sessions for part in each.stored_parts)
    paths = sorted(store.files.on_disk() - used, key=lambda path: path.stat().st_mtime_ns)
    make_folder(folder := store.study / RECOVERED)
    names = []
    for at, path in enumerate(filter(is_sound, paths), 1):
        if len(table := read_tables([path])):
            names.append(f"{at:04}-{path.parent.name}-{path.stem[:8]}.csv")
            write_csv(table, folder / names[-1])
    store.set_unclaimed_gaze([])
    return (
        f"Wrote {counted(len(names), 'table')} of no known session to {folder}, in the order in "
        f"which they were stored: {first_few(names)}. Nothing says whose they are. Import the "
        "recordings again or, if they are lost, import these with --participant, --words and "
        "--trials."
    )
