"""Whether a participant may begin a task, and which of their sessions is to be resumed."""

from collections.abc import Sequence

from relgaze.data.store import Session
from relgaze.data.store.sessions import PILOT_SOURCES
from relgaze.errors import InputError
from relgaze.workflows.session.assignment import assignment_of, is_false_start


def pseudonym(given: str) -> str:
    """A participant's ID as it is stored: text, without the spaces around it."""
    if not (name := given.strip()) or not name.isprintable():
        raise InputError(
            f"{given!r} cannot name a participant. Give --participant a pseudonym, such as P01."
        )
    return name


def earlier_sessions(
    sessions: Sequence[Session], participant: str, task: str, source: str
) -> list[Session]:
    """Those that a new session would repeat. No replay counts, nor a pilot against real gaze."""
    ignored = ("replay",) if source in PILOT_SOURCES else ("replay", *PILOT_SOURCES)
    return [
        session
        for session in sessions
        # "p01" is far more likely a slip for "P01" than another person.
        if session.participant.casefold() == participant.casefold()
        and session.task == task
        and session.source not in ignored
    ]


def of_visit(sessions: Sequence[Session], visit: int) -> list[Session]:
    """Return the sessions that were this visit of their participant."""
    return [session for session in sessions if assignment_of(session).visit == visit]


def refuse_repeat(earlier: Sequence[Session]) -> None:
    """Raise unless all the `earlier` sessions are false starts."""
    for session in reversed(earlier):
        if is_false_start(session):
            continue
        if session.status == "recording":
            raise InputError(
                f"{_described(session)} is still being recorded. Go on in that 'relgaze run', or "
                "quit it and add --resume."
            )
        if session.status == "complete":
            raise InputError(
                f"{_described(session)} is complete, and is never overwritten. Give another "
                "--participant, or another --task. If they have come back, add "
                f"--visit {assignment_of(session).visit + 1}."
            )
        raise InputError(
            f"{_described(session)} was interrupted, and is never overwritten. Go on with it by "
            f"adding --resume, with --tracker {session.source}, or give another --participant."
        )


def session_to_resume(
    earlier: Sequence[Session], participant: str, task: str, source: str
) -> Session:
    """Return the latest of the `earlier` sessions with this tracker that is unfinished."""
    if not earlier:
        raise InputError(
            f"{participant} has no session of the task {task} with the tracker {source} to resume. "
            "Check --participant, --task and --tracker, and any --visit, or leave out --resume to "
            "begin one."
        )
    alike = [each for each in earlier if each.source == source] or earlier
    session = ([x for x in alike if x.status in ("interrupted", "recording")] or alike)[-1]
    if session.status == "complete":
        raise InputError(
            f"{_described(session)} is complete, so there is nothing to resume. To begin another, "
            "leave out --resume and give another --participant."
        )
    if session.source != source:
        raise InputError(
            f"{_described(session)} cannot go on with another tracker. Resume it with "
            f"--tracker {session.source}."
        )
    return session


def _described(session: Session) -> str:
    return f"{session.title} ({session.task}, {session.source})"
