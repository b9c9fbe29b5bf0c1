"""The log of corrections. Entries are only ever added: an undo is one more."""

import unicodedata
from collections import defaultdict
from dataclasses import asdict, replace

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection, func, inspect, select

from relgaze.data.corrections import Change, Correction, OutdatedError, Signature, Step
from relgaze.data.store import schema
from relgaze.data.store.database import Database, now
from relgaze.errors import InputError

MAX_WHO_CHARACTERS = 100
MAX_WHY_CHARACTERS = 1000

_STEPS_TOLD = 5
_CORRECTION = TypeAdapter(Correction)


class CorrectionLog:
    """`Store.corrections`. Each call is one transaction, and any thread or process may make it.

    They are read as `Session.corrections`. A trial's version is the length of its history. A call
    that is given another `version` stores nothing, and raises `OutdatedError`.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def history(self, session_id: int, trial: str) -> list[Step]:
        """Return all that was done to a trial, oldest first."""
        with self._database.reading() as connection:
            return _history(connection, session_id, trial)

    def add(
        self,
        session_id: int,
        trial: str,
        change: Change,
        who: str,
        why: str,
        version: int | None = None,
    ) -> Correction:
        """Store a change to a trial, which is named as its session names it."""
        with self._database.writing() as connection:
            if version is not None:
                require_version(_history(connection, session_id, trial), version)
            entry = {"session_id": session_id, "trial": trial, "change": asdict(change)}
            added = _append(connection, who, why, **entry)
            return _entries(connection)[added][1]

    def revoke(self, correction_id: int, who: str, why: str) -> Correction:
        """Take one correction out of force."""
        with self._database.writing() as connection:
            return _revoke(connection, correction_id, who, why)

    def undo(
        self,
        session_id: int,
        trial: str,
        who: str,
        why: str,
        version: int | None = None,
        correction_id: int | None = None,
    ) -> Correction | None:
        """Revoke that correction of the trial, or else its latest, if it is in force."""
        with self._database.writing() as connection:
            history = _history(connection, session_id, trial)
            require_version(history, version)
            for each in (step.correction for step in reversed(history)):
                if not each.undone and correction_id in (None, each.id):
                    return _revoke(connection, each.id, who, why)
            return None


def require_version(history: list[Step], version: int | None) -> None:
    """Refuse a change that was made without seeing all of `history`, and say what was missed."""
    if version is None or version == len(history):
        return
    missed = [step.description for step in history[version:]]
    if len(missed) > _STEPS_TOLD:
        missed[_STEPS_TOLD:] = [f"That is {_STEPS_TOLD} of {len(missed):,} changes."]
    remedy = "Look at it as it is now, and make your change again if it is still needed."
    raise OutdatedError(" ".join(["The trial has changed since you loaded it.", *missed, remedy]))


def _history(connection: Connection, session_id: int, trial: str) -> list[Step]:
    of_session = by_session(connection).get(session_id, ())
    if not (own := {each.id: each for each in of_session if each.trial == trial}):
        return []
    columns = schema.corrections.c
    return [
        Step(made, made.undone if row.undoes else None)
        for row in connection.execute(select(columns.id, columns.undoes).order_by(columns.id))
        if (made := own.get(row.undoes or row.id))
    ]


def by_session(connection: Connection) -> dict[int, tuple[Correction, ...]]:
    """Every correction, oldest first, under the id of the current session that it belongs to.

    Importing again supersedes a file's sessions, and may divide its trials among others. Each
    correction goes with its trial. If that is gone, it stays with one of the file's sessions.
    """
    if not (entries := _entries(connection)):
        return {}
    columns = schema.sessions.c
    rows = select(
        columns.id,
        columns.participant,
        columns.selection,
        columns.provenance["replaces"].label("replaces"),
    )
    sessions = {row.id: row for row in connection.execute(rows.order_by(columns.id))}
    successors = defaultdict(list)
    for session in sessions.values():
        for earlier in session.replaces or ():
            successors[earlier].append(session)
    found = defaultdict(list)
    for session_id, correction in entries.values():
        owner = sessions[session_id]
        while later := successors[owner.id]:
            holders = [each for each in later if correction.trial in (each.selection or ())]
            namesakes = [each for each in later if each.participant == owner.participant]
            owner = (holders or namesakes or later)[0]
        found[owner.id].append(correction)
    return {session_id: tuple(each) for session_id, each in found.items()}


def _entries(connection: Connection) -> dict[int, tuple[int, Correction]]:
    """Map each correction's id to the session that it was made on, and to the correction."""
    table = schema.corrections
    # The first stores of format 1 were made without the table.
    if not inspect(connection).has_table(table.name):
        return {}
    entries: dict[int, tuple[int, Correction]] = {}
    for row in connection.execute(select(table).order_by(table.c.id)):
        signed = {"who": row.who, "when": row.created_at, "why": row.why}
        try:
            if row.undoes is None:
                fields = {**row.change, **signed, "id": row.id, "trial": row.trial}
                entries[row.id] = row.session_id, _CORRECTION.validate_python(fields)
            else:
                session_id, correction = entries[row.undoes]
                entries[row.undoes] = session_id, replace(correction, undone=Signature(**signed))
        except (ValidationError, KeyError, TypeError) as error:
            raise InputError(
                f"Correction {row.id} in the study store is damaged. Restore the store from a copy."
            ) from error
    return entries


def _revoke(connection: Connection, correction_id: int, who: str, why: str) -> Correction:
    entries = _entries(connection)
    if type(correction_id) is not int or correction_id not in entries:
        raise InputError(
            f"There is no correction {correction_id!r}. Take its id from results/corrections.csv."
        )
    session_id, correction = entries[correction_id]
    if undone := correction.undone:
        raise InputError(
            f"Correction {correction_id} was undone already, by {undone.who} at {undone.when}."
        )
    entry = {"session_id": session_id, "trial": correction.trial, "undoes": correction_id}
    _append(connection, who, why, **entry)
    return _entries(connection)[correction_id][1]


def checked_name(who: object) -> str:
    """The name that a correction is signed with."""
    who = who.strip() if isinstance(who, str) else ""
    if not (who and who.isprintable() and len(who) <= MAX_WHO_CHARACTERS):
        raise InputError(
            "A correction must say who made it. Give a name of 1 to "
            f"{MAX_WHO_CHARACTERS} printable characters."
        )
    return who


def _append(connection: Connection, who: object, why: object, **entry: object) -> int:
    who = checked_name(who)
    why = " ".join(why.split()) if isinstance(why, str) else None
    if why is None or len(why) > MAX_WHY_CHARACTERS or any(map(_is_not_text, why)):
        raise InputError(f"Give the reason as text of at most {MAX_WHY_CHARACTERS:,} characters.")
    connection.execute(
        schema.corrections.insert().values(who=who, why=why, created_at=now(), **entry)
    )
    return connection.execute(select(func.last_insert_rowid())).scalar_one()


def _is_not_text(character: str) -> bool:
    """A control code, or half of a surrogate pair. `isprintable` would refuse joiners too."""
    return unicodedata.category(character) in ("Cc", "Cs")
