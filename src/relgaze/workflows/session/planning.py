"""What one `relgaze run` is to do: begin a session, resume one, or replay a recording."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from relgaze.data.files import DATABASE
from relgaze.data.pseudonyms import warn_of_alike_names
from relgaze.data.screen import Screen
from relgaze.data.store import Session, Store
from relgaze.data.store.journal.compaction import screen_of
from relgaze.data.store.sessions import PILOT_SOURCES
from relgaze.errors import InputError, warn
from relgaze.experiment.recorder import Recorder, recover
from relgaze.experiment.steps import (
    Step,
    plan_from_json,
    plan_to_json,
    replay_steps,
    session_steps,
)
from relgaze.experiment.trackers.replay import Replay, load_replay
from relgaze.stimuli.designs import Assignment, list_names
from relgaze.stimuli.lists import faultless_sheet, plan_from_sheet
from relgaze.stimuli.trial import PlannedTrial
from relgaze.workflows.config import Config
from relgaze.workflows.session.assignment import (
    as_provenance,
    assign,
    assignment_of,
    counted_assignments,
    refuse_change,
)
from relgaze.workflows.session.participants import (
    earlier_sessions,
    of_visit,
    refuse_repeat,
    session_to_resume,
)
from relgaze.workflows.session.trackers import require_geometry, with_typical_geometry

ASSUMED_SCREEN = "assumed_screen"
"""The entry of a session's provenance that says that its screen was not measured."""


@dataclass(frozen=True, eq=False)
class Sitting:
    """Everything that is settled before a window or a tracker is opened.

    Attributes:
        screen: as far as it is known.
        steps: gives what is left to run, from the rows of the trials stored so far.
    """

    study: Path
    participant: str
    task: str
    source: str
    screen: Screen
    n_trials: int
    steps: Callable[[Sequence[Mapping[str, Any]]], list[Step]]
    provenance: Mapping[str, Any] = field(default_factory=dict)
    resumed: Session | None = None
    replay: Replay | None = None
    assignment: Assignment = field(default_factory=Assignment)

    @property
    def size_px(self) -> tuple[int, int] | None:
        """The size that the display must have, if any."""
        return self.replay.size_px if self.replay else self.screen.size_px

    def screen_at(self, size_px: tuple[int, int]) -> Screen:
        """Its geometry on a display of this size. A replay's stays that of its original."""
        return self.screen if self.replay else with_typical_geometry(self.screen, size_px)

    def readers_sessions(self) -> list[Session]:
        """The participant's sessions that come before this one, and itself if it is resumed."""
        last = self.resumed.number if self.resumed else math.inf
        own = (each for each in stored_sessions(self.study) if each.participant == self.participant)
        return [session for session in own if session.number <= last]

    def open_recorder(self, store: Store, screen: Screen) -> Recorder:
        """Begin the session, or take it up again."""
        if self.resumed:
            return Recorder.resume(store, self.resumed)
        provenance = dict(self.provenance)
        if not self.replay:
            self._set_false_starts_aside(store)
            if (
                screen.size_cm != self.screen.size_cm
                or screen.distance_cm != self.screen.distance_cm
            ):
                provenance[ASSUMED_SCREEN] = _in_words(screen)
        return Recorder.begin(
            store,
            self.participant,
            task=self.task,
            source=self.source,
            screen=screen,
            provenance=provenance,
        )

    def _set_false_starts_aside(self, store: Store) -> None:
        with store.writing() as writer:
            earlier = earlier_sessions(writer.sessions(), self.participant, self.task, self.source)
            earlier = of_visit(earlier, self.assignment.visit)
            refuse_repeat(earlier)  # again, since opening a window takes seconds
            for session in earlier:
                writer.set_status(session.id, "superseded")


def new_sitting(
    study: Path, participant: str, task: str, source: str, config: Config, asked: Assignment
) -> Sitting:
    """A session of the participant's own list of trials, unless it would repeat one."""
    settings = _settings(config, task)
    require_geometry(source, config.screen)
    sessions = stored_sessions(study)
    visits = earlier_sessions(sessions, participant, task, source)
    refuse_repeat(of_visit(visits, asked.visit))
    if visits and asked.visit > 1:
        participant = visits[-1].participant  # in the same letter case
    warn_of_alike_names([participant], (each.participant for each in sessions))
    sheet = faultless_sheet(study, task, config.tasks)
    lists, groups = list_names(sheet.items), list(config.tasks.of(task).groups)
    others = counted_assignments(sessions, task, pilots=source in PILOT_SOURCES)
    assignment = assign(asked, task, lists, groups, others, visits)
    plan = plan_from_sheet(sheet, task, config.tasks, participant, assignment)
    steps = _steps(plan, config, task, assignment)
    provenance = {"settings": settings, "plan": plan_to_json(plan), **as_provenance(assignment)}
    return Sitting(
        study,
        participant,
        task,
        source,
        config.screen,
        len(plan),
        steps,
        provenance,
        assignment=assignment,
    )


def resumed_sitting(
    study: Path,
    participant: str,
    task: str,
    source: str,
    config: Config,
    asked: Assignment,
    visit: int | None,
) -> Sitting:
    """The rest of an interrupted session, with the plan and the geometry that it began with.

    Without a `visit`, it is the latest that is unfinished.
    """
    settings = _settings(config, task)
    earlier = earlier_sessions(stored_sessions(study), participant, task, source)
    earlier = of_visit(earlier, visit) if visit else earlier
    session = session_to_resume(earlier, participant, task, source)
    refuse_change(session, asked)
    assignment = assignment_of(session)
    screen = _screen_to_resume(session, config)
    if settings["page"] != session.provenance["settings"]["page"]:
        warn(
            f"The settings under 'page' have changed since {session.title} began, so its remaining "
            "screens will look different."
        )
    plan = plan_from_json(session.provenance["plan"])
    steps = _steps(plan, config, task, assignment)
    return Sitting(
        study,
        session.participant,
        task,
        source,
        screen,
        len(plan),
        steps,
        resumed=session,
        assignment=assignment,
    )


def script_sitting(
    study: Path, participant: str, task: str, source: str, config: Config, resume: bool
) -> Sitting:
    """A session, or the rest of one, whose trials a lab's own script chooses as it goes."""
    is_taken = task.casefold() in map(str.casefold, config.tasks.names)
    if is_taken or not re.fullmatch(r"\w[\w-]{0,60}", task):
        raise InputError(
            f"A script's task cannot be called {task!r}. Use letters, digits, - and _, and none of "
            f"the names of the study's own tasks: {', '.join(config.tasks.names)}."
        )
    earlier = earlier_sessions(stored_sessions(study), participant, task, source)
    if resume:
        session = session_to_resume(earlier, participant, task, source)
        screen = _screen_to_resume(session, config)
        name = session.participant
        return Sitting(study, name, task, source, screen, 0, lambda stored: [], resumed=session)
    require_geometry(source, config.screen)
    refuse_repeat(earlier)
    provenance = {"settings": config.model_dump(mode="json", include={"page", "calibration"})}
    return Sitting(
        study, participant, task, source, config.screen, 0, lambda stored: [], provenance
    )


def _screen_to_resume(session: Session, config: Config) -> Screen:
    screen = screen_of(session)
    if config.screen.completed_by(screen) != screen:
        warn(f"{session.title} keeps the screen geometry that it began with, not config.yaml's.")
    return screen


def replay_sitting(
    study: Path, participant: str, task: str | None, recording: str, config: Config
) -> Sitting:
    """A new session that plays a stored one, or a file."""
    style = config.page.in_study(study)
    replay = load_replay(_store(study), recording, task, config.readers, style, config.screen)
    steps = replay_steps(replay)
    return Sitting(
        study,
        participant,
        replay.task,
        "replay",
        replay.screen,
        len(steps),
        lambda stored: steps,
        {"replay_of": replay.facts["replay_of"], **replay.provenance},
        replay=replay,
    )


def _store(study: Path) -> Store | None:
    """The study's store if it has one, with whatever a crash left behind recovered."""
    if not (study / DATABASE).exists():
        return None
    recover(store := Store(study))
    return store


def stored_sessions(study: Path) -> list[Session]:
    """Return the study's sessions, which are none before it has a store."""
    store = _store(study)
    return store.sessions() if store else []


def _steps(
    plan: Sequence[PlannedTrial], config: Config, task: str, assignment: Assignment
) -> partial[list[Step]]:
    own = config.tasks.of(task)
    return partial(
        session_steps,
        plan,
        instructions=own.instructions,
        group_instructions=own.groups.get(assignment.group or "", ""),
        block_instructions=own.blocks,
        break_every=own.break_every,
        texts=config.texts,
    )


def _settings(config: Config, task: str) -> dict[str, Any]:
    """Those that shape a session, for its record."""
    return {
        "seed": config.tasks.seed,
        "task": config.tasks.of(task).model_dump(mode="json"),
        **config.model_dump(mode="json", include={"page", "calibration"}),
    }


def _in_words(screen: Screen) -> str:
    (width_px, height_px), (width_cm, height_cm) = (
        screen.size_px or (0, 0),
        screen.size_cm or (0, 0),
    )
    return f"{width_px}x{height_px} px, {width_cm:g}x{height_cm:g} cm, at {screen.distance_cm:g} cm"
