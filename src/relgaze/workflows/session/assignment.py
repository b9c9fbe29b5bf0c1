"""Which list and group a participant gets, and which visit this is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from typing import Any

from relgaze.data.store import Session
from relgaze.data.store.sessions import PILOT_SOURCES
from relgaze.errors import InputError, unknown_choice, warn
from relgaze.stimuli.designs import Assignment

_ENTRY = "assignment"


def assignment_of(session: Session) -> Assignment:
    """Return a stored session's list, group and visit. One that names none was a first visit."""
    return Assignment(**session.provenance.get(_ENTRY, {}))


def as_provenance(assignment: Assignment) -> dict[str, Any]:
    """Return the entry of a session's provenance that `assignment_of` reads."""
    return {} if assignment == Assignment() else {_ENTRY: asdict(assignment)}


def is_false_start(session: Session) -> bool:
    """Whether it ended before any trial, as when the tracker was not switched on."""
    return session.status in ("interrupted", "superseded") and not session.trials


def counted_assignments(
    sessions: Sequence[Session], task: str, pilots: bool = False
) -> list[Assignment]:
    """Return the first assignment of each participant who has begun a task.

    Pilots are counted apart from the others, and false starts and replays not at all.
    """
    first: dict[str, Assignment] = {}
    for session in sessions:
        is_run = session.source not in ("replay", "imported") and not is_false_start(session)
        if session.task == task and is_run and (session.source in PILOT_SOURCES) == pilots:
            first.setdefault(session.participant.casefold(), assignment_of(session))
    return list(first.values())


def assign(
    asked: Assignment,
    task: str,
    lists: Sequence[str],
    groups: Sequence[str],
    others: Sequence[Assignment],
    visits: Sequence[Session],
) -> Assignment:
    """Fill in what was not asked for: from the participant's other visits, or else in turn.

    Args:
        others: what those who count have been given.
        visits: the participant's sessions of this task.
    """
    last = next((assignment_of(x) for x in reversed(visits) if not is_false_start(x)), None)
    if last is None and asked.visit > 1:
        unknown = f"This participant has no earlier visit to the task {task} in this study"
        if (lists and not asked.list) or (groups and not asked.group):
            raise InputError(
                f"{unknown}. Check --participant, or give the --list or --group that they had."
            )
        warn(f"{unknown}. If --participant is mistyped, quit with F8.")
    last = last or Assignment()
    cells = product(
        _candidates("group", asked.group or last.group, groups, task, asked.group),
        _candidates("list", asked.list or last.list, lists, task, asked.list),
    )
    in_cell = Counter((each.group, each.list) for each in others)
    in_group, in_list = Counter(x.group for x in others), Counter(x.list for x in others)
    group, name = min(cells, key=lambda x: (in_cell[x], in_group[x[0]], in_list[x[1]]))
    return Assignment(name, group, asked.visit)


def _candidates(
    what: str, wanted: str | None, names: Sequence[str], task: str, asked: str | None
) -> Sequence[str | None]:
    if asked and not names:
        raise InputError(f"The task {task} has no {what}s. Leave out --{what}.")
    if not wanted or not names:
        return names or [None]
    if wanted in names:
        return [wanted]
    if asked:
        raise unknown_choice(what, wanted, names)
    raise InputError(
        f"This participant had the {what} {wanted!r}, which the task {task} no longer has. Give "
        f"--{what}: {', '.join(names)}."
    )


def refuse_change(session: Session, asked: Assignment) -> None:
    """Raise if a session is to be resumed with another list or group than it began with."""
    had = asdict(assignment_of(session))
    for what in ("list", "group"):
        if getattr(asked, what) not in (None, had[what]):
            began = f"the {what} {had[what]}" if had[what] else f"no {what}"
            raise InputError(f"{session.title} began with {began}. Leave out --{what} to resume.")
