"""The web form's raters, the screens planned for each, and what they picked.

    form = Store(study, create=True).form
    rater = form.add_rater("Ada", [["A title", "Another", "A third"]], n_choices=2)
    form.answer(rater, position=1, picks=[1, 3])

A screen holds its titles' texts, so a pick keeps its meaning when the sheet is edited.
"""

import secrets
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd
from sqlalchemy import ColumnElement, Connection, select

from relgaze.data.store import schema
from relgaze.data.store.database import Database, now
from relgaze.errors import InputError

MAX_NAME_CHARACTERS = 100
_TOKEN_BYTES = 16


@dataclass(frozen=True)
class Rater:
    """Someone who picks titles on the form. Whoever has the `token` can answer as them."""

    id: int
    name: str
    token: str
    created_at: str


@dataclass(frozen=True)
class FormScreen:
    """One screen of one rater.

    Attributes:
        position: among their screens, from 1.
        titles: the texts, from the top.
        picks: the chosen lines, from 1. None until it is answered.
    """

    position: int
    titles: tuple[str, ...]
    n_choices: int
    picks: tuple[int, ...] | None


class FormRatings:
    """`Store.form`. Each call is one transaction, and any thread or process may make it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add_rater(self, name: str, screens: Sequence[Sequence[str]], n_choices: int) -> Rater:
        """A new rater with these screens of titles, or the one who has this name, unchanged."""
        name = rater_name(name)
        with self._database.writing() as connection:
            for rater in _raters(connection):
                # "ada" is far more likely a slip for "Ada" than another person.
                if rater.name.casefold() == name.casefold():
                    return rater
            token = secrets.token_urlsafe(_TOKEN_BYTES)
            row = schema.raters.insert().values(name=name, token=token, created_at=now())
            connection.execute(row)
            (rater,) = _raters(connection, schema.raters.c.token == token)
            _insert_screens(connection, rater, screens, n_choices)
            return rater

    def replan(self, rater: Rater, screens: Sequence[Sequence[str]], n_choices: int) -> None:
        """Give a rater these screens in place of theirs, unless they have answered one."""
        theirs = schema.form_screens.c.rater_id == rater.id
        with self._database.writing() as connection:
            if all(screen.picks is None for screen in _screens(connection, theirs)):
                connection.execute(schema.form_screens.delete().where(theirs))
                _insert_screens(connection, rater, screens, n_choices)

    def raters(self) -> list[Rater]:
        """Return the raters, in the order in which they were added."""
        with self._database.reading() as connection:
            return _raters(connection)

    def rater(self, token: str) -> Rater | None:
        """Whose token this is, if anyone's."""
        if not token.isascii():
            return None
        with self._database.reading() as connection:
            return next(iter(_raters(connection, schema.raters.c.token == token)), None)

    def screens(self, rater: Rater) -> list[FormScreen]:
        """Return all of a rater's screens in order, answered or not."""
        with self._database.reading() as connection:
            return _screens(connection, schema.form_screens.c.rater_id == rater.id)

    def answer(self, rater: Rater, position: int, picks: Collection[int]) -> bool:
        """Store a screen's chosen lines, from 1. False if it has an answer already, which stays.

        Raises:
            InputError: if the rater has no such screen, or it does not allow these picks.
        """
        columns = schema.form_screens.c
        theirs = columns.rater_id == rater.id
        with self._database.writing() as connection:
            if position not in connection.scalars(select(columns.position).where(theirs)).all():
                raise InputError(f"There is no screen {position}. Open your link again.")
            (screen,) = _screens(connection, theirs, columns.position == position)
            if screen.picks is not None:
                return False
            lines = set(picks).intersection(range(1, len(screen.titles) + 1))
            if not len(picks) == len(lines) == screen.n_choices:
                raise InputError(f"Pick exactly {screen.n_choices} of the titles on the screen.")
            change = schema.form_screens.update().where(theirs, columns.position == position)
            connection.execute(change.values(picks=sorted(map(int, lines)), answered_at=now()))
            return True

    def ratings(self) -> pd.DataFrame:
        """`user, text, rating` for each title of each answered screen: 1 if picked, or else 0."""
        columns = schema.form_screens.c
        answered = (
            select(schema.raters.c.name, columns.titles, columns.picks)
            .join_from(schema.raters, schema.form_screens)
            .where(columns.picks.is_not(None))
            .order_by(columns.rater_id, columns.position)
        )
        with self._database.reading() as connection:
            rows = [
                (name, text, float(line in picks))
                for name, titles, picks in connection.execute(answered)
                for line, text in enumerate(titles, start=1)
            ]
        return pd.DataFrame(rows, columns=["user", "text", "rating"])


def rater_name(given: str) -> str:
    """A rater's name as it is stored: text, without the spaces around it."""
    name = unicodedata.normalize("NFC", given).strip()
    if not (name and name.isprintable() and len(name) <= MAX_NAME_CHARACTERS):
        raise InputError(
            f"{given[:MAX_NAME_CHARACTERS]!r} cannot name a rater. Give a pseudonym of 1 to "
            f"{MAX_NAME_CHARACTERS} printable characters, such as R01."
        )
    return name


def _insert_screens(
    connection: Connection, rater: Rater, screens: Sequence[Sequence[str]], n_choices: int
) -> None:
    if screens:
        connection.execute(
            schema.form_screens.insert().values(rater_id=rater.id, n_choices=n_choices),
            [{"position": at, "titles": list(each)} for at, each in enumerate(screens, 1)],
        )


def _raters(connection: Connection, *conditions: ColumnElement[bool]) -> list[Rater]:
    rows = select(schema.raters).where(*conditions).order_by(schema.raters.c.id)
    return [Rater(**row._asdict()) for row in connection.execute(rows)]


def _screens(connection: Connection, *conditions: ColumnElement[bool]) -> list[FormScreen]:
    rows = select(schema.form_screens).where(*conditions).order_by(schema.form_screens.c.position)
    return [
        FormScreen(row.position, tuple(row.titles), row.n_choices, row.picks and tuple(row.picks))
        for row in connection.execute(rows)
    ]
