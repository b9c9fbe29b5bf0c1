"""The SQLite file: transactions that several processes can share, and its format version."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timezone
from functools import lru_cache, partial
from pathlib import Path

from sqlalchemy import Connection, Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from relgaze import __version__
from relgaze.data.files import connect, execute_when_free
from relgaze.data.store.manifests import Manifests
from relgaze.errors import InputError

FORMAT_VERSION = 1

_PATIENCE_SECONDS = 60
_REMEDIES = {
    "locked": "Close the program that is writing to it, and try again.",
    "full": "Free some space, and try again.",
    "I/O": "Check that the disk has space, and try again.",
    "readonly": "Copy the study to a place that you may write to.",
    "unable to open": "Check that you may write to its folder.",
}


class DamagedDatabaseError(InputError):
    """SQLite cannot make sense of the file."""


class Database:
    """A store's database, made or brought up to `FORMAT_VERSION` as it is opened.

    No connection outlasts its transaction, so there is nothing to close, and any thread may call.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifests = Manifests(path.parent)
        with self.reading() as connection:
            version = self._version(connection)
        if version < FORMAT_VERSION:
            # In this mode, which the file remembers, readers and a writer never block each other.
            with self._transaction("PRAGMA journal_mode = WAL"):
                pass
            with self._transaction("BEGIN IMMEDIATE") as connection:
                if self._version(connection) < FORMAT_VERSION:
                    _migrate(connection)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A view of the database as it stood at one moment."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """The one transaction that may write. Others wait, so what it reads stays true."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            self._version(connection)
            with self.manifests.watching(connection) as changed:
                yield connection
        if changed:
            # The change is stored. Should its manifest fail, the next change writes that too.
            with suppress(InputError), self.reading() as connection:
                self.manifests.catch_up(connection)

    def erase_deleted(self) -> None:
        """Leave nothing of deleted rows in the file's free pages, or in its log."""
        with self._explaining(), closing(_connect(self.path)) as connection:
            execute_when_free(connection, "VACUUM", time.monotonic() + _PATIENCE_SECONDS)
            is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            raise InputError(
                f"Another program is reading {self.path}, so its log cannot be emptied. Close "
                "that program, and run the command again."
            )

    @contextmanager
    def _transaction(self, opening: str) -> Iterator[Connection]:
        with self._explaining(), _engine(self.path).begin() as connection:
            driver = connection.connection.driver_connection
            assert driver is not None
            execute_when_free(driver, opening, time.monotonic() + _PATIENCE_SECONDS)
            yield connection

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = str(getattr(error, "orig", error))
            remedy = next(
                (remedy for sign, remedy in _REMEDIES.items() if sign in cause),
                "Restore it from a copy. 'relgaze study verify --repair' may rebuild it.",
            )
            is_damaged = "malformed" in cause or "not a database" in cause
            raise (DamagedDatabaseError if is_damaged else InputError)(
                f"Cannot use the study store {self.path}: {cause}. {remedy}"
            ) from error

    def _version(self, connection: Connection) -> int:
        version: int = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
        if version > FORMAT_VERSION:
            raise InputError(
                f"The study store {self.path} has format version {version}, and relgaze "
                f"{__version__} reads up to version {FORMAT_VERSION}. Upgrade relgaze to use it."
            )
        if version < 1 and connection.exec_driver_sql("SELECT 1 FROM sqlite_master").first():
            raise InputError(f"{self.path} is another program's database. Move it elsewhere.")
        return version


def now() -> str:
    """The time as the store writes it: ISO 8601, in UTC."""
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def _connect(path: Path) -> sqlite3.Connection:
    connection = connect(path, timeout_s=5)
    connection.execute("PRAGMA foreign_keys = ON")
    return connection


@lru_cache(maxsize=8)
def _engine(path: Path) -> Engine:
    """An engine holds no connection, only the statements that it has compiled, which is slow."""
    # A URL would read "?" and "%" in the path as syntax.
    return create_engine("sqlite://", creator=partial(_connect, path), poolclass=NullPool)


def _migrate(connection: Connection) -> None:
    # Alembic is slow to import, and is needed once in a store's life.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    scripts = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    command.upgrade(config, str(FORMAT_VERSION))
    connection.exec_driver_sql(f"PRAGMA user_version = {FORMAT_VERSION}")
