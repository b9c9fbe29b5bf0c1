"""Imported tables of ratings, each under a name, with the ratings as they were given."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pandas as pd
from sqlalchemy import Connection, select

from relgaze.data.store import schema
from relgaze.data.store.database import Database, now

_COLUMNS = ["user", "item", "rating"]


@dataclass(frozen=True)
class RatingImport:
    """One table. `digest` stands for its ratings, and those of `liked_from` or more are liked."""

    id: int
    name: str
    digest: str
    liked_from: float
    created_at: str


class RatingImports:
    """`Store.rating_imports`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def ratings(self) -> pd.DataFrame:
        """`user, item, rating, liked_from, table` for them all, with the latest table last."""
        with self._database.reading() as connection:
            return ImportWriter(connection).ratings()

    @contextmanager
    def writing(self) -> Iterator["ImportWriter"]:
        """Make changes that take effect together as the block ends, or not at all."""
        with self._database.writing() as connection:
            yield ImportWriter(connection)


class ImportWriter:
    """The imported tables within one transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def tables(self) -> list[RatingImport]:
        """Return the imported tables, the latest last."""
        rows = select(schema.rating_imports).order_by(schema.rating_imports.c.id)
        return [RatingImport(**row._asdict()) for row in self._connection.execute(rows)]

    def ratings(self) -> pd.DataFrame:
        """Return the table of `RatingImports.ratings`, with this transaction's changes."""
        tables, ratings = schema.rating_imports, schema.imported_ratings
        rows = (
            select(*(ratings.c[name] for name in _COLUMNS), tables.c.liked_from, tables.c.name)
            .join_from(ratings, tables)
            .order_by(ratings.c.import_id, ratings.c.position)
        )
        found = [tuple(row) for row in self._connection.execute(rows)]
        return pd.DataFrame(found, columns=[*_COLUMNS, "liked_from", "table"])

    def add(self, name: str, digest: str, liked_from: float, ratings: pd.DataFrame) -> None:
        """Store `user, item, rating` under a name that is free."""
        tables = schema.rating_imports
        row = tables.insert().values(
            name=name, digest=digest, liked_from=liked_from, created_at=now()
        )
        self._connection.execute(row)
        import_id = self._connection.scalar(select(tables.c.id).where(tables.c.name == name))
        rows = ratings[_COLUMNS].assign(import_id=import_id, position=range(1, len(ratings) + 1))
        self._connection.execute(schema.imported_ratings.insert(), rows.to_dict("records"))

    def remove(self, table: RatingImport) -> None:
        ratings, tables = schema.imported_ratings, schema.rating_imports
        self._connection.execute(ratings.delete().where(ratings.c.import_id == table.id))
        self._connection.execute(tables.delete().where(tables.c.id == table.id))
