"""Changes to stored rows, which only removing, renaming and repairing make."""

from collections.abc import Callable, Collection

from sqlalchemy import Connection, select

from relgaze.data.store import schema
from relgaze.data.store.manifests import Rows, set_revision
from relgaze.data.store.sessions import Session
from relgaze.errors import InputError

_SESSIONS, _PARTS, _CORRECTIONS = schema.sessions, schema.parts, schema.corrections


def delete_sessions(connection: Connection, ids: Collection[int]) -> None:
    """Delete sessions with their parts and corrections. Their files stay."""
    for column in (_CORRECTIONS.c.session_id, _PARTS.c.session_id, _SESSIONS.c.id):
        connection.execute(column.table.delete().where(column.in_(ids)))


def update_session(connection: Connection, session: Session) -> None:
    """Store a session in place of the one with its id, which has as many parts."""
    row = _SESSIONS.update().where(_SESSIONS.c.id == session.id)
    connection.execute(
        row.values(
            participant=session.participant,
            number=session.number,
            status=session.status,
            provenance=dict(session.provenance),
            selection=None if session.selection is None else list(session.selection),
            additions=session.additions and session.additions.model_dump(mode="json"),
        )
    )
    for position, part in enumerate(session.parts, 1):
        row = _PARTS.update().where(
            _PARTS.c.session_id == session.id, _PARTS.c.position == position
        )
        connection.execute(row.values(contents=part.model_dump(mode="json")))


def take_over_corrections(connection: Connection, session: Session) -> None:
    """Attach to a session those of its corrections that were made on sessions before it."""
    ids, columns = [each.id for each in session.corrections], _CORRECTIONS.c
    rows = _CORRECTIONS.update().where(columns.id.in_(ids) | columns.undoes.in_(ids))
    connection.execute(rows.values(session_id=session.id))


def reword_corrections(
    connection: Connection, session_id: int, trial: Callable[[str], str], why: Callable[[str], str]
) -> None:
    """Pass the trial and the reason of each of a session's corrections through these functions."""
    own = select(_CORRECTIONS).where(_CORRECTIONS.c.session_id == session_id)
    for row in connection.execute(own).all():
        if (trial(row.trial), why(row.why)) != (row.trial, row.why):
            change = _CORRECTIONS.update().where(_CORRECTIONS.c.id == row.id)
            connection.execute(change.values(trial=trial(row.trial), why=why(row.why)))


def put_back(connection: Connection, rows: Rows, revision: int) -> None:
    """Store a session's rows from its manifest, in place of any that the database has."""
    session_id, corrections = rows["session"]["id"], rows["corrections"]
    delete_sessions(connection, [session_id])
    connection.execute(_SESSIONS.insert().values(rows["session"]))
    for part in rows["parts"]:
        connection.execute(_PARTS.insert().values(part))
    # A database that was behind may have given their ids to other corrections.
    taken = set(connection.scalars(select(_CORRECTIONS.c.id)))
    ids = {row["id"]: row["id"] for row in corrections}
    if taken.intersection(ids):
        ids = {old: new for new, old in enumerate(ids, max([*taken, *ids]) + 1)}
    for row in corrections:
        renumbered = {"id": ids[row["id"]], "undoes": ids.get(row["undoes"])}
        connection.execute(_CORRECTIONS.insert().values(row | renumbered))
    set_revision(connection, session_id, revision)


def rating_names(connection: Connection) -> set[str]:
    """Name the form's raters, and the users of the imported ratings."""
    columns = (schema.raters.c.name, schema.imported_ratings.c.user)
    return {name for column in columns for name in connection.scalars(select(column).distinct())}


def rename_in_ratings(
    connection: Connection, old: str, new: str | None, reword: Callable[[str], str]
) -> None:
    """Give someone's ratings to `new`, or with None delete them, and `reword` the tables' names."""
    raters, ratings, tables = schema.raters, schema.imported_ratings, schema.rating_imports
    is_rater, is_user = raters.c.name == old, ratings.c.user == old
    if new is None:
        theirs = schema.form_screens.c.rater_id.in_(select(raters.c.id).where(is_rater))
        connection.execute(schema.form_screens.delete().where(theirs))
        connection.execute(raters.delete().where(is_rater))
        connection.execute(ratings.delete().where(is_user))
        connection.execute(tables.delete().where(tables.c.id.not_in(select(ratings.c.import_id))))
    else:
        if {old, new} <= set(connection.scalars(select(raters.c.name))):
            raise InputError(
                f"{old} and {new} each have a link to the rating form, and one name cannot have "
                "two. Choose another name."
            )
        connection.execute(raters.update().where(is_rater).values(name=new))
        connection.execute(ratings.update().where(is_user).values(user=new))
    names = set(connection.scalars(select(tables.c.name)))
    for key, name in connection.execute(select(tables.c.id, tables.c.name)).all():
        if (reworded := reword(name)) != name:
            names.add(reworded := f"{reworded} ({key})" if reworded in names else reworded)
            connection.execute(tables.update().where(tables.c.id == key).values(name=reworded))
