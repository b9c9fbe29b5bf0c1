"""Removing a participant or a session, and renaming a participant, without leaving a trace."""

from dataclasses import dataclass, replace
from pathlib import Path

from relgaze.data.pseudonyms import warn_of_alike_names
from relgaze.data.store import Session, Store, editing
from relgaze.data.store.copies import Copy, copies_of
from relgaze.data.store.parts import TABLES
from relgaze.data.wording import first_few
from relgaze.errors import InputError, did_you_mean, warn
from relgaze.workflows.keeping.erasing import (
    Erasure,
    erase,
    families,
    open_whole,
    rewording,
    unfinished,
)
from relgaze.workflows.session.participants import pseudonym


@dataclass(frozen=True)
class Erased:
    """What a removal or a renaming covers, and what it cannot reach.

    Attributes:
        sessions: those that are removed or renamed, as they were.
        has_ratings: ratings from the form or from a table are among it.
        copies: the models and exports that are known to hold the data, or the old name.
        files: the names of the files that the sessions were imported from.
        mentions: files in the study's folder that still have the name afterwards, such as the
            user's own.
    """

    participant: str
    sessions: tuple[Session, ...]
    has_ratings: bool
    copies: tuple[Copy, ...]
    files: tuple[str, ...]
    mentions: tuple[Path, ...] = ()


def plan_removal(study: Path, participant: str | None = None, session: int | None = None) -> Erased:
    """Say what `remove` would take, and remove nothing."""
    store = open_whole(study)
    return _covered(store, _removal(store, participant, session))


def remove(study: Path, participant: str | None = None, session: int | None = None) -> Erased:
    """Remove all of a participant, or one `session`: by its id, or with both by its number."""
    store = open_whole(study)
    return _carry_out(store, _removal(store, participant, session))


def rename(study: Path, old: str, new: str, *, join: bool = False) -> Erased:
    """Give a participant another name. With `join`, it may be one that has sessions already."""
    store = open_whole(study)
    erasure = Erasure(old.strip(), new := pseudonym(new))
    if erasure != unfinished(store):
        known = _require_known(store, erasure.participant)
        if new == erasure.participant:
            raise InputError(f"{new} has that name already. Give another as NEW.")
        if {erasure.participant, new} <= known and not join:
            raise InputError(
                f"The study has a participant {new} already. Choose another name or, if the two "
                "are one person, add --join."
            )
        warn_of_alike_names([new], known - {erasure.participant})
    return _carry_out(store, erasure)


def _removal(store: Store, participant: str | None, session: int | None) -> Erasure:
    stopped = unfinished(store)
    if participant is not None:
        participant = participant.strip()
        is_alike = stopped and (stopped.participant, stopped.new) == (participant, None)
        if not is_alike:
            _require_known(store, participant)
        if session is None:
            return Erasure(participant)
    elif session is None:
        raise InputError("Say what to remove, with --participant or --session.")
    sessions = store.sessions()
    for each in sessions:
        if (participant, session) in ((None, each.id), (each.participant, each.number)):
            is_last = [x.participant for x in sessions].count(each.participant) == 1
            is_all = is_last and each.participant not in _rating_names(store)
            return Erasure(each.participant, session_id=None if is_all else each.id)
    if stopped and stopped.new is None and participant in (None, stopped.participant):
        return stopped
    whose = "The study has no session with the id" if participant is None else None
    raise InputError(
        f"{whose or f'{participant} has no session'} {session}. See 'relgaze study list'."
    )


def _rating_names(store: Store) -> set[str]:
    with store.database.reading() as connection:
        return editing.rating_names(connection)


def _require_known(store: Store, name: str) -> set[str]:
    """Raise unless the name is or was in the study, and return the present ones."""
    known = {each.participant for each in store.sessions()} | _rating_names(store)
    if name not in known | {each.participant for each in store.sessions(superseded=True)}:
        raise InputError(
            f"The study {store.study} has no participant {name!r}.{did_you_mean(name, known)} "
            f"It has: {first_few(sorted(known), 8) or 'nobody'}."
        )
    return known


def _covered(store: Store, erasure: Erasure) -> Erased:
    every = store.sessions(superseded=True)
    current = [each for each in every if each.status != "superseded"]
    sessions = erasure.doomed(every) or [each for each in current if erasure.is_of(each)]
    # A copy may be from before their name was corrected by another import.
    related = [each for family in families(every, erasure) for each in family]
    names = {each.participant for each in related} - {each.participant for each in current}
    former = {each.id for each in every if erasure.is_of(each) and each not in current}
    heirs = {x.participant for x in current if former & set(x.provenance.get("replaces", ()))}
    if heirs and not sessions:
        warn(
            f"What was once imported as {erasure.participant} now stands under "
            f"{first_few(sorted(heirs))}, and stays as it is. Only the former name goes."
        )
    copies = copies_of(store.study, {erasure.participant, *names})
    return Erased(
        erasure.participant,
        tuple(sessions),
        erasure.takes_name and erasure.participant in _rating_names(store),
        # A model holds no names.
        tuple(each for each in copies if erasure.new is None or each.kind != "model"),
        tuple(dict.fromkeys(x.provenance["file"] for x in sessions if "file" in x.provenance)),
    )


def _carry_out(store: Store, erasure: Erasure) -> Erased:
    if (stopped := unfinished(store)) and stopped != erasure:
        erase(store, stopped)
    covered, names = _covered(store, erasure), rewording(store, erasure)
    erase(store, erasure)
    if not erasure.takes_name:
        return covered
    if not names.is_distinctive:
        warn(
            f"{names.old!r} could mean anything in a text, so it stays in messages, trials' names "
            "and comments. It is gone wherever it names a participant."
        )
    return replace(covered, mentions=tuple(filter(names.is_in_file, _other_files(store))))


def _other_files(store: Store) -> list[Path]:
    """List the folder's files that an erasure does not rewrite."""
    folders = {store.files.folder / name for name in (*TABLES, "screens")}
    # Closing an SQLite file would also end this process's locks on it.
    names = ("lock", *(store.database.path.name + end for end in ("", "-wal", "-shm")))
    return [
        path
        for path in sorted(store.study.rglob("*"))
        if path.is_file() and path.absolute().parent not in folders
        if path.name not in names or path.parent.name not in ("data", "journals", ".cache")
    ]
