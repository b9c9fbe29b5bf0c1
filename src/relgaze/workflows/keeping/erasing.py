"""Taking sessions or a name out of a study, in steps of which any can be stopped and done again.

The erasure is noted first, and the note is deleted last. The database changes in one transaction,
before which the study is as it was. All that follows deletes files that nothing refers to.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from relgaze.data.files import check_writable, delete
from relgaze.data.held_files import patiently
from relgaze.data.store import Session, Store, Writer, editing
from relgaze.data.store.copies import rename_in_copies
from relgaze.data.store.journal.claims import recover
from relgaze.data.store.manifests import read_json, revisions, write_json
from relgaze.data.store.study import UNFINISHED
from relgaze.errors import InputError
from relgaze.workflows.config import CONFIG_NAME
from relgaze.workflows.keeping.mentions import NOBODY, Rewording
from relgaze.workflows.keeping.named_settings import save_settings, settings_without
from relgaze.workflows.keeping.rewriting import Rewriter, reworded_provenance
from relgaze.workflows.keeping.sweeping import alone_in, delete_results, sweep


@dataclass(frozen=True)
class Erasure:
    """Either `participant` becomes `new`, or one of their sessions goes, or else all of them."""

    participant: str
    new: str | None = None
    session_id: int | None = None

    @property
    def takes_name(self) -> bool:
        return self.session_id is None

    def doomed(self, sessions: Sequence[Session]) -> list[Session]:
        """Pick the current sessions that go: its own, and the replays, which copy their gaze."""
        current = [each for each in sessions if each.status != "superseded"]
        doomed = [each for each in current if self.new is None and self.is_of(each)]
        for original in doomed:  # It grows as it is read, for the replays of replays.
            doomed += [x for x in current if _replays(x, original) and x not in doomed]
        return doomed

    def is_of(self, session: Session) -> bool:
        return session.participant == self.participant and self.session_id in (None, session.id)


def unfinished(store: Store) -> Erasure | None:
    """Return the erasure that was begun and has not finished, if there is one."""
    note = read_json(store.files.folder / UNFINISHED)
    return Erasure(**note) if note else None


def open_whole(study: Path) -> Store:
    """Open a study to erase from. What its database has lost could not be erased with the rest."""
    store = Store(study, check=False)
    listing = store.database.manifests.listed()
    with store.database.reading() as connection:
        stored = revisions(connection)
    is_back = listing.removed & stored.keys() and not unfinished(store)
    if is_back or listing.ahead_of(stored) or store.unclaimed_gaze():
        raise InputError(
            f"The database of {study} does not match its files. Run 'relgaze study verify "
            "--repair' first."
        )
    recover(store)
    return store


def erase(store: Store, erasure: Erasure) -> None:
    """Carry out an erasure, or what is left of it."""
    study, note = store.study, store.files.folder / UNFINISHED
    names, is_removal = rewording(store, erasure), erasure.new is None
    with alone_in(store):
        settings = None
        if erasure.takes_name and (
            settings := settings_without(study, names, is_removed=is_removal)
        ):
            check_writable(study / CONFIG_NAME)
        with store.writing() as writer:
            going = _change_sessions(store, writer, erasure, names)
            if erasure.takes_name:
                editing.rename_in_ratings(writer.connection, names.old, erasure.new, names.text)
            # Only now, so that a refusal leaves nothing to finish.
            write_json(note, asdict(erasure))
            delete_results(study)
            for session in going:
                is_doomed = session.status != "superseded"
                store.database.manifests.mark_removed(
                    session.id,
                    session.provenance.get("contents") if is_doomed else None,
                    with_ratings=is_doomed and erasure.takes_name and erasure.is_of(session),
                )
            editing.delete_sessions(writer.connection, [session.id for session in going])
        if settings:
            save_settings(study, settings)
        if erasure.takes_name:
            rename_in_copies(study, names.old, erasure.new, names.text)
            for path in list(store.files.folder.glob("trackers/*/*")):
                if (name := names.text(path.stem) + path.suffix) != path.name:
                    _rename_if_free(path, name)
        sweep(store)
        delete(note)


def rewording(store: Store, erasure: Erasure) -> Rewording:
    """Return what the erasure does to texts. While a participant stays, so does their name."""
    new = erasure.new or (NOBODY if erasure.takes_name else erasure.participant)
    return Rewording(erasure.participant, new, (each.participant for each in store.sessions()))


def families(sessions: Sequence[Session], erasure: Erasure) -> Iterator[list[Session]]:
    """Yield, for each recording that the erasure touches, all the sessions that ever held it."""
    roots: dict[object, int] = {}
    members: dict[int, list[Session]] = {}
    for session in sorted(sessions, key=lambda each: each.id):
        links: list[object] = [session.id, *session.provenance.get("replaces", ())]
        if session.selection is not None:
            links += [part.model_dump_json() for part in session.parts]
        joined = {roots[link] for link in links if link in roots}
        members[session.id] = [*(x for root in sorted(joined) for x in members.pop(root)), session]
        roots |= {link: session.id for link, root in roots.items() if root in joined}
        roots |= dict.fromkeys(links, session.id)
    doomed = {each.id for each in erasure.doomed(sessions)}
    originals = [each for each in sessions if erasure.is_of(each)]
    for family in members.values():
        if any(
            x.id in doomed or erasure.is_of(x) or any(_replays(x, own) for own in originals)
            for x in family
        ):
            yield family


def _change_sessions(
    store: Store, writer: Writer, erasure: Erasure, names: Rewording
) -> list[Session]:
    """Store the sessions that stay as they are to be, and return those that go.

    A recording's superseded sessions go too: they hold its old tables, under old names.
    """
    sessions = writer.every_session()
    doomed = {each.id for each in erasure.doomed(sessions)}
    staying = {x.id: x for x in sessions if x.status != "superseded" and x.id not in doomed}
    changed, rewritten = {each.id: each for each in sessions}, set()
    for family in families(sessions, erasure):
        heirs = [each for each in family if each.id in staying]
        is_shared = any(each.id in doomed for each in family)
        kept = {trial for each in heirs for trial in each.trials} if is_shared else None
        rewriter = Rewriter(store.files, names, kept)
        for heir in heirs:
            editing.take_over_corrections(writer.connection, heir)
            provenance = {key: x for key, x in heir.provenance.items() if key != "replaces"}
            changed[heir.id] = rewriter.session(replace(heir, provenance=provenance))
            rewritten.add(heir.id)
        for session in family:
            if session.id not in staying:
                del changed[session.id]
    last = max((x.number for x in staying.values() if x.participant == erasure.new), default=0)
    for before in (each for each in sessions if each.id in changed):
        session = changed[before.id]
        session = replace(session, provenance=reworded_provenance(session, names))
        if erasure.new and erasure.is_of(before):
            session = replace(session, participant=erasure.new, number=last + before.number)
        if session != before:
            editing.update_session(writer.connection, session)
        trial = names.text if before.id in rewritten else str
        editing.reword_corrections(writer.connection, before.id, trial, names.text)
    return [each for each in sessions if each.id not in changed]


def _replays(session: Session, original: Session) -> bool:
    played = session.provenance.get("replay_of", "")
    title = f"{original.participant}, session {original.number}"
    file = original.provenance.get("file") if original.selection is None else None
    return played in (title, file) or played.startswith(f"{title} (")


def _rename_if_free(path: Path, name: str) -> None:
    """Rename a file, unless the name is taken or is none for a file."""
    if Path(name).name == name and not path.with_name(name).exists():
        patiently(path.rename, path.with_name(name))
