"""Opening a study's store, listing its sessions, and writing new ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from relgaze import __version__
from relgaze.data.files import DATABASE, make_folder
from relgaze.data.store import schema
from relgaze.data.store.corrections import CorrectionLog, by_session
from relgaze.data.store.database import DamagedDatabaseError, Database, now
from relgaze.data.store.manifests import Manifests, read_json, revisions, write_json
from relgaze.data.store.parts import TABLES, Part, PartFiles
from relgaze.data.store.rating_imports import RatingImports
from relgaze.data.store.ratings import FormRatings
from relgaze.data.store.sessions import SOURCE_NAME, Session, SessionStatus
from relgaze.data.wording import counted
from relgaze.errors import InputError, warn

UNFINISHED = "unfinished.json"
"""In data/: the removal or renaming that is under way, or was stopped."""

_GAZE = ("samples", "fixations")
_IS_CURRENT = schema.sessions.c.status != "superseded"


class Store:
    """The sessions of the study in `study`. Any number of processes and threads may have it open.

    Args:
        create: make the store if the folder has none.
        check: warn if its files show that the database is behind.

    Attributes:
        files: its tables. Write a part there first, and then append it to a session.
        form: the web form's raters, and their picks.
        rating_imports: the tables of ratings that were imported.
        corrections: where a researcher's corrections are added.
        database: its SQLite file.

    Example:
        >>> [session.participant for session in Store("my-study").sessions()]
        ['P01', 'P02']
    """

    def __init__(self, study: Path | str, *, create: bool = False, check: bool = True) -> None:
        self.study = study = Path(study)
        path = study.absolute() / DATABASE
        self.files = PartFiles(path.parent)
        has_tables = any(any((path.parent / name).glob("?" * 32 + ".parquet")) for name in TABLES)
        if has_tables and not (path.is_file() and path.stat().st_size):
            raise DamagedDatabaseError(
                f"{study / DATABASE} is missing or empty, though the study has recordings. "
                "Restore it from a copy, or import them into a new study. "
                "'relgaze study verify --repair' may rebuild it."
            )
        if create:
            make_folder(path.parent)
        elif not path.is_file():
            raise InputError(
                f"{study.absolute()} is not a study: it has no {DATABASE}. Name a study folder, "
                "or make this one a study with 'relgaze import'."
            )
        self.database = Database(path)
        self.form = FormRatings(self.database)
        self.rating_imports = RatingImports(self.database)
        self.corrections = CorrectionLog(self.database)
        self._suspects = self.database.manifests.folder / "unclaimed.json"
        if check:
            self.warn_of_damage()

    def warn_of_damage(self) -> None:
        """Warn of what the files hold and the database does not. Only their names are read."""
        listing = self.database.manifests.listed()
        with self.database.reading() as connection:
            stored = revisions(connection)
        faults = []
        if (self.files.folder / UNFINISHED).exists():
            faults.append("a 'study remove' or 'study rename' has not finished")
        elif back := listing.removed & stored.keys():
            faults.append(f"its database still lists {counted(len(back), 'removed session')}")
        if lost := listing.ahead_of(stored):
            faults.append(
                f"its database is older than its files, and lacks all or part of "
                f"{counted(len(lost), 'session')}"
            )
        if unclaimed := self.unclaimed_gaze():
            faults.append(f"its database knows nothing of {counted(len(unclaimed), 'gaze table')}")
        if faults:
            warn(
                f"The study {self.study} needs repair: {'; '.join(faults)}. Run 'relgaze study "
                "verify', and then add --repair."
            )

    def unclaimed_gaze(self) -> list[Path]:
        """Return the gaze of no session that is from before the store kept manifests.

        Later gaze without a manifest is of an import that failed, or is under way.
        """
        if not self._suspects.exists():
            found = self.files.on_disk(_GAZE)
            # Every writer opens the store first, so none that keeps manifests wrote these.
            if not self._suspects.exists():
                unclaimed = self._without_session(found)
                with suppress(InputError), self.database.reading() as connection:
                    self.set_unclaimed_gaze(unclaimed)
                    self.database.manifests.catch_up(connection)
                return unclaimed
        named = {self.files.path(*each) for each in read_json(self._suspects).get("tables", ())}
        return self._without_session(set(filter(Path.exists, named)))

    def set_unclaimed_gaze(self, paths: Sequence[Path]) -> None:
        """Note which tables `unclaimed_gaze` is to look at."""
        write_json(self._suspects, {"tables": [[path.parent.name, path.stem] for path in paths]})

    def _without_session(self, paths: set[Path]) -> list[Path]:
        sessions = self.sessions(superseded=True) if paths else []
        return sorted(paths - self.files.paths(part for each in sessions for part in each.parts))

    def sessions(
        self, *, superseded: bool = False, participant: str | None = None
    ) -> list[Session]:
        """Return the sessions by participant and number, with the superseded if asked for.

        With `participant`, only theirs are read, which in a large study is much quicker.
        """
        conditions = [] if superseded else [_IS_CURRENT]
        if participant is not None:
            # A mistyped name may hold what SQLite cannot be given.
            name = participant.encode(errors="backslashreplace").decode()
            conditions.append(schema.sessions.c.participant == name)
        with self.database.reading() as connection:
            return _sessions(connection, *conditions)

    def session(self, session_id: int) -> Session:
        """Return one session, as it stands now."""
        with self.database.reading() as connection:
            return _session(connection, session_id)

    @contextmanager
    def writing(self) -> Iterator["Writer"]:
        """Make changes that take effect together as the block ends, or not at all.

        Other writers wait meanwhile, so write large parts beforehand.
        """
        with self.database.writing() as connection:
            yield Writer(connection, self.files)


class Writer:
    """The changes of one `Store.writing` block."""

    def __init__(self, connection: Connection, files: PartFiles | None = None) -> None:
        self.connection = connection
        self._files = files

    def sessions_of(self, participant: str) -> list[Session]:
        """Return one participant's sessions that are not superseded."""
        return _sessions(self.connection, _IS_CURRENT, schema.sessions.c.participant == participant)

    def every_session(self) -> list[Session]:
        """Return the sessions with this block's changes, the superseded too."""
        return _sessions(self.connection)

    def session(self, session_id: int) -> Session:
        """Return one session, with this block's changes."""
        return _session(self.connection, session_id)

    def sessions(self, **provenance: str) -> list[Session]:
        """The sessions that are not superseded, and have these entries in their provenance."""
        column = schema.sessions.c.provenance
        entries = [column[key].as_string() == value for key, value in provenance.items()]
        return _sessions(self.connection, _IS_CURRENT, *entries)

    def begin(
        self,
        participant: str,
        *,
        source: str,
        task: str,
        provenance: Mapping[str, Any] | None = None,
        number: int | None = None,
        selection: Sequence[str] | None = None,
        additions: Part | None = None,
    ) -> int:
        """Begin a session, with the status "recording", and return its id. See `Session`.

        It is numbered after the participant's last, unless it takes a superseded one's `number`.
        """
        if not SOURCE_NAME.fullmatch(source):
            raise InputError(
                f"There is no source {source!r}. Give 'imported' or a lower-case tracker name."
            )
        if not participant.strip():
            raise InputError("A participant's name cannot be blank. Give a pseudonym, such as P01.")
        if (
            self._files
            and read_json(self._files.folder / UNFINISHED).get("participant") == participant
        ):
            raise InputError(
                f"{participant} is still being removed or renamed. Finish that with 'relgaze "
                "study verify --repair', and try again."
            )
        sessions = schema.sessions.c
        theirs = select(sessions.number).where(_IS_CURRENT, sessions.participant == participant)
        taken = set(self.connection.scalars(theirs))
        row = schema.sessions.insert().values(
            id=self._free_id(),
            participant=participant,
            number=max(taken, default=0) + 1 if number is None or number in taken else number,
            task=task,
            source=source,
            status="recording",
            created_at=now(),
            relgaze_version=__version__,
            provenance=dict(provenance or {}),
            selection=None if selection is None else list(selection),
            additions=additions and additions.model_dump(mode="json"),
        )
        self.connection.execute(row)
        return self.connection.execute(select(func.last_insert_rowid())).scalar_one()

    def _free_id(self) -> int:
        """Return an id that no session has had, even one that is removed, or lost for now."""
        last = self.connection.scalar(select(func.max(schema.sessions.c.id))) or 0
        if self._files:
            listing = Manifests(self._files.folder).listed()
            last = max([last, *listing.revisions, *listing.removed])
            while (self._files.folder / "trackers" / str(last + 1)).exists():
                last += 1
        return last + 1

    def append(self, session_id: int, part: Part) -> None:
        """Add a part to a session that is recording. A trial that is run again needs a new name."""
        session = self.session(session_id)
        if session.status != "recording":
            raise InputError(f"{session.title} is {session.status}. Resume it, or begin another.")
        if self._files and not all(map(Path.exists, self._files.paths([part]))):
            raise InputError(
                f"The new tables of {session.title} are gone, as when 'relgaze study remove' "
                "runs at the same time. Try again."
            )
        stored = {trial for earlier in session.parts for trial in earlier.trials}
        if repeated := stored.intersection(part.trials):
            raise InputError(
                f"{session.title} has a trial {min(repeated)!r} already, and a stored trial is "
                "never changed. Give the new one another name."
            )
        row = schema.parts.insert().values(
            session_id=session_id,
            position=len(session.parts) + 1,
            created_at=now(),
            contents=part.model_dump(mode="json"),
        )
        self.connection.execute(row)

    def set_provenance(self, session_id: int, provenance: Mapping[str, Any]) -> None:
        """Replace a session's provenance, as adding an annotation does."""
        change = schema.sessions.update().where(schema.sessions.c.id == session_id)
        self.connection.execute(change.values(provenance=dict(provenance)))

    def set_status(self, session_id: int, status: SessionStatus) -> None:
        """End a session, or resume an interrupted one. A complete one can only be superseded."""
        session = self.session(session_id)
        if session.status in ("complete", "superseded") and status != "superseded":
            raise InputError(f"{session.title} is {session.status}. Begin another session.")
        change = schema.sessions.update().where(schema.sessions.c.id == session_id)
        self.connection.execute(change.values(status=status))


def _session(connection: Connection, session_id: int) -> Session:
    (session,) = _sessions(connection, schema.sessions.c.id == session_id)
    return session


def _sessions(connection: Connection, *conditions: ColumnElement[bool]) -> list[Session]:
    parts = defaultdict(list)
    stored = select(schema.parts).join(schema.sessions).where(*conditions)
    for row in connection.execute(stored.order_by(schema.parts.c.position)):
        parts[row.session_id].append(Part.model_validate(row.contents))
    corrections = by_session(connection)
    columns = schema.sessions.c
    rows = select(schema.sessions).where(*conditions)
    return [
        Session(
            **{
                **row._asdict(),
                "parts": tuple(parts[row.id]),
                "selection": None if row.selection is None else tuple(row.selection),
                "additions": row.additions and Part.model_validate(row.additions),
                "corrections": corrections.get(row.id, ()),
            }
        )
        for row in connection.execute(
            rows.order_by(columns.participant, columns.number, columns.id)
        )
    ]
