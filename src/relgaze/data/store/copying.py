"""Reading another study's store without touching it, and writing its entries as they are."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, func, select

from relgaze.data.corrections import Correction, Signature
from relgaze.data.files import DATABASE, make_folder, replacing
from relgaze.data.held_files import patiently, temporary_folder
from relgaze.data.store import schema
from relgaze.data.store.manifests import Manifests, revisions
from relgaze.data.store.parts import PartFiles
from relgaze.data.store.rating_imports import ImportWriter
from relgaze.data.store.sessions import Session
from relgaze.data.store.study import UNFINISHED, Store, Writer
from relgaze.errors import InputError

Row = dict[str, Any]


@contextmanager
def untouched(study: Path) -> Iterator[Store]:
    """Open a study that may be read-only, and must not be migrated.

    SQLite writes beside a database even to read it, so this is a copy of the database.
    """
    database = study / DATABASE
    originals = [database, database.with_name(f"{database.name}-wal")]

    def stamps() -> list[tuple[int, int]]:
        found = (path.stat() for path in originals if path.exists())
        return [(each.st_size, each.st_mtime_ns) for each in found if each.st_size]

    with temporary_folder() as folder:
        listing = Manifests(database.parent).listed()
        copy, before = folder / DATABASE, stamps()
        if not before:
            raise InputError(f"{database} is empty. Restore it from a copy.")
        copy.parent.mkdir()
        for path in filter(Path.exists, originals):
            patiently(shutil.copyfile, path, copy.with_name(path.name))
        if stamps() != before:
            raise InputError(f"Another command is writing to {study}. Try again when it has ended.")
        try:
            store = Store(folder, check=False)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), str(database))) from error
        with store.database.reading() as connection:
            stored = revisions(connection)
        is_behind = listing.ahead_of(stored) or listing.removed & stored.keys()
        if is_behind or (database.parent / UNFINISHED).exists():
            raise InputError(
                f"The study {study} needs repair: its database and its files disagree. Run "
                f"'relgaze study verify --study {study}' first."
            )
        store.study, store.files = study, PartFiles(database.parent.absolute())
        yield store


def copy_file(original: Path, copy: Path) -> None:
    """Copy a file's bytes, whole or not at all. A read-only file's copy can be written."""
    make_folder(copy.parent)
    with (
        patiently(original.open, "rb") as source,
        replacing(copy) as draft,
        draft.open("wb") as target,
    ):
        shutil.copyfileobj(source, target)


@contextmanager
def copying(store: Store) -> Iterator["Copier"]:
    """Like `Store.writing`, for entries that keep their dates."""
    with store.writing() as writer:
        yield Copier(writer)


def form_rows(store: Store) -> list[tuple[Row, list[Row]]]:
    """Return each rater's row, with the rows of their screens."""
    with store.database.reading() as connection:
        raters = _rows(connection, schema.raters)
        return [
            (rater, _rows(connection, schema.form_screens, rater_id=rater["id"]))
            for rater in raters
        ]


def imported_tables(store: Store) -> list[tuple[Row, list[Row]]]:
    """Return each imported table's row, with the rows of its ratings."""
    with store.database.reading() as connection:
        tables = _rows(connection, schema.rating_imports)
        return [
            (table, _rows(connection, schema.imported_ratings, import_id=table["id"]))
            for table in tables
        ]


class Copier:
    """Adds another store's entries within the transaction of `writer`."""

    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self._connection = writer.connection

    def add_session(self, session: Session) -> int:
        """Add a session without its corrections, under its own number if free. Return its id."""
        session_id = self.writer.begin(
            session.participant,
            source=session.source,
            task=session.task,
            provenance=session.provenance,
            number=session.number,
            selection=session.selection,
            additions=session.additions,
        )
        dated = schema.sessions.update().where(schema.sessions.c.id == session_id)
        self._connection.execute(
            dated.values(created_at=session.created_at, relgaze_version=session.relgaze_version)
        )
        for part in session.parts:
            self.writer.append(session_id, part)
        self.writer.set_status(session_id, session.status)
        return session_id

    def add_corrections(self, session_id: int, corrections: Sequence[Correction]) -> int:
        """Add the corrections, and undoings, that a session lacks. Return how many were new."""
        unmatched, count = list(self.writer.session(session_id).corrections), 0
        for each in corrections:
            twin = next((own for own in unmatched if _entry(own) == _entry(each)), None)
            if twin:
                unmatched.remove(twin)
            change = asdict(each.change)
            made = twin.id if twin else self._sign(session_id, each, each, change=change)
            undoing = None if twin and twin.undone else each.undone
            if undoing:
                self._sign(session_id, each, undoing, undoes=made)
            count += bool(undoing or not twin)
        return count

    def add_rater(self, rater: Row, screens: Sequence[Row]) -> int:
        """Add a rater, known by their token, and their answers. Return how many were new."""
        table = schema.form_screens
        known = _rows(self._connection, schema.raters, token=rater["token"])
        rater_id = known[0]["id"] if known else self._insert(schema.raters, {**rater, "id": None})
        own = {row["position"]: row for row in _rows(self._connection, table, rater_id=rater_id)}
        count = 0
        for screen in screens:
            if earlier := own.get(screen["position"]):
                if earlier["picks"] is not None or screen["picks"] is None:
                    continue
                self._connection.execute(
                    table.delete().filter_by(rater_id=rater_id, position=screen["position"])
                )
            self._insert(table, {**screen, "rater_id": rater_id})
            count += 0 if screen["picks"] is None else len(screen["titles"])
        return count

    def add_ratings(self, table: Row, ratings: Sequence[Row]) -> None:
        """Add an imported table, in place of any of the same name."""
        imports = ImportWriter(self._connection)
        for earlier in imports.tables():
            if earlier.name == table["name"]:
                imports.remove(earlier)
        import_id = self._insert(schema.rating_imports, {**table, "id": None})
        if rows := [{**rating, "import_id": import_id} for rating in ratings]:
            self._connection.execute(schema.imported_ratings.insert(), rows)

    def _sign(
        self, session_id: int, about: Correction, by: Correction | Signature, **entry: Any
    ) -> int:
        # The first stores of format 1 were made without the table.
        schema.corrections.create(self._connection, checkfirst=True)
        signed = {"who": by.who, "why": by.why, "created_at": by.when}
        row = {"session_id": session_id, "trial": about.trial, **signed, **entry}
        return self._insert(schema.corrections, row)

    def _insert(self, table: Table, row: Row) -> int:
        self._connection.execute(table.insert().values(row))
        return self._connection.execute(select(func.last_insert_rowid())).scalar_one()


def _rows(connection: Connection, table: Table, **having: Any) -> list[Row]:
    rows = select(table).filter_by(**having).order_by(*table.primary_key)
    return [row._asdict() for row in connection.execute(rows)]


def _entry(correction: Correction) -> tuple[object, ...]:
    return correction.trial, correction.change, correction.who, correction.when
