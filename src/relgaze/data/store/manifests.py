"""A copy of each session's rows beside the database, which shows when the database is behind.

Every transaction that changes a session raises its revision, and once it is committed, the rows are
written to `sessions/ID-REVISION.json`. So a file is never ahead of a sound database, whatever other
processes are doing, and one that is ahead proves that the database has lost something.
"""

import json
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Column, Connection, Integer, MetaData, Table, inspect, select

from relgaze.data.files import delete, make_folder, replacing
from relgaze.data.held_files import patiently
from relgaze.data.store import schema
from relgaze.data.store.digests import digest_of
from relgaze.errors import InputError

Rows = dict[str, Any]
"""A session's row as `session`, and the lists of its `parts` and `corrections`."""

# Made on first use and no part of the format: a session without a row has revision 0.
_REVISIONS = Table(
    "revisions",
    MetaData(),
    Column("session_id", Integer, primary_key=True),
    Column("revision", Integer, nullable=False),
)
_SESSION_COLUMNS = {"sessions": "id", "parts": "session_id", "corrections": "session_id"}
_NAME = re.compile(r"(\d+)-(?:(\d+)|removed)\.json", re.ASCII)


@dataclass(frozen=True)
class Listing:
    """The latest revision of each session that has a manifest, and the ids of removed ones."""

    revisions: dict[int, int]
    removed: set[int]

    def ahead_of(self, stored: dict[int, int]) -> list[int]:
        """Return the sessions that a database with these revisions lacks, wholly or in part."""
        return sorted(key for key, at in self.revisions.items() if at > stored.get(key, -1))


class Manifests:
    """The manifests of the store in `data`."""

    def __init__(self, data: Path) -> None:
        self.folder = data / "sessions"

    def listed(self) -> Listing:
        """Read the files' names. Do so before reading the database that they are compared with."""
        files = list(self._files())
        removed = {key for key, revision, _ in files if revision is None}
        kept = sorted((key, at) for key, at, _ in files if at is not None and key not in removed)
        return Listing(dict(kept), removed)

    def path(self, session_id: int, revision: int | str) -> Path:
        return self.folder / f"{session_id}-{revision}.json"

    def read(self, session_id: int, revision: int) -> Rows | None:
        """Return a manifest's rows, or None if it is damaged."""
        with suppress(ValueError, KeyError, TypeError, FileNotFoundError):
            saved = json.loads(patiently(self.path(session_id, revision).read_bytes))
            if saved["digest"] == digest_of(saved["rows"]):
                return dict(saved["rows"])
        return None

    def catch_up(self, connection: Connection, also: Collection[int] = ()) -> None:
        """Write the manifests that are missing or behind, and `also` these, and delete old ones."""
        listing = self.listed()
        for key, revision in revisions(connection).items():
            is_due = key in also or revision > listing.revisions.get(key, -1)
            if is_due and key not in listing.removed:
                rows = rows_of(connection, key)
                write_json(self.path(key, revision), {"digest": digest_of(rows), "rows": rows})
                listing.revisions[key] = revision
        for key, at, path in self._files():
            if at is not None and (key in listing.removed or at < listing.revisions.get(key, 0)):
                delete(path)

    def mark_removed(self, session_id: int, contents: str | None, *, with_ratings: bool) -> None:
        """Note that a session must never come back, and whether its reader's ratings went too.

        Of the `contents` that an import knows it by, only a digest is kept.
        """
        note = {"with_ratings": with_ratings, "recording": contents and digest_of(contents)}
        write_json(self.path(session_id, "removed"), note)

    def was_removed(self, contents: str) -> bool:
        """Whether a session with these contents was removed."""
        notes = map(read_json, self.folder.glob("*-removed.json"))
        return any(note.get("recording") == digest_of(contents) for note in notes)

    def went_with_ratings(self, session_id: int) -> bool:
        """Whether a session was removed with all else of its participant."""
        return bool(read_json(self.path(session_id, "removed")).get("with_ratings"))

    @contextmanager
    def watching(self, connection: Connection) -> Iterator[set[int]]:
        """Yield the ids of the sessions that the block changes, and then raise their revisions.

        Triggers see every change, so no writer has to report its own.
        """
        changed: set[int] = set()
        driver = connection.connection.driver_connection
        assert isinstance(driver, sqlite3.Connection)
        driver.create_function("changed", 1, changed.add)
        # The first stores of format 1 were made without the corrections.
        for table in (schema.corrections, _REVISIONS):
            table.create(connection, checkfirst=True)
        for name, column in _SESSION_COLUMNS.items():
            for event in ("INSERT", "UPDATE"):
                driver.execute(
                    f"CREATE TEMP TRIGGER {name}_{event} AFTER {event} ON {name} "
                    f"BEGIN SELECT changed(NEW.{column}); END"
                )
        yield changed
        if not changed:
            return
        listing, stored = self.listed(), revisions(connection)
        for key in changed & stored.keys():
            if key in listing.removed or listing.revisions.get(key, 0) > stored[key]:
                raise InputError(
                    f"The database has an outdated copy of the session with the id {key}. Run "
                    "'relgaze study verify --repair', and try again."
                )
            set_revision(connection, key, stored[key] + 1)

    def _files(self) -> Iterator[tuple[int, int | None, Path]]:
        for path in self.folder.glob("*.json"):
            if name := _NAME.fullmatch(path.name):
                yield int(name[1]), None if name[2] is None else int(name[2]), path


def revisions(connection: Connection) -> dict[int, int]:
    """Return the revision of every session in the database."""
    has_table = inspect(connection).has_table(_REVISIONS.name)
    rows = connection.execute(select(_REVISIONS)) if has_table else ()
    raised = {row.session_id: row.revision for row in rows}
    return {key: raised.get(key, 0) for key in connection.scalars(select(schema.sessions.c.id))}


def set_revision(connection: Connection, session_id: int, revision: int) -> None:
    row = _REVISIONS.insert().prefix_with("OR REPLACE")
    connection.execute(row.values(session_id=session_id, revision=revision))


def rows_of(connection: Connection, session_id: int) -> Rows:
    """Return all that the database holds of one session."""

    def rows(name: str) -> list[dict[str, Any]]:
        if not inspect(connection).has_table(name):
            return []
        table = schema.metadata.tables[name]
        own = select(table).where(table.c[_SESSION_COLUMNS[name]] == session_id)
        return [row._asdict() for row in connection.execute(own.order_by(*table.primary_key))]

    (session,) = rows("sessions")
    return {"session": session, "parts": rows("parts"), "corrections": rows("corrections")}


def write_json(path: Path, value: dict[str, Any]) -> None:
    """Write one of the store's small files. Names stay as they are, so that a search finds them."""
    make_folder(path.parent)
    with replacing(path) as draft:
        text = json.dumps(value, ensure_ascii=False)
        draft.write_bytes(text.encode("utf-8", errors="backslashreplace"))


def read_json(path: Path) -> dict[str, Any]:
    """Read one of the store's small files. One that is missing or damaged says nothing."""
    with suppress(ValueError, TypeError, FileNotFoundError):
        return dict(json.loads(patiently(path.read_bytes)))
    return {}
