"""What one `relgaze run` is to do: begin a session, resume one, or replay a recording."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from relgaze.data.files import DATABASE
from relgaze.data.screen import Screen
from relgaze.data.store import Session, Store
from relgaze.data.store.journal.compaction import screen_of
from relgaze.errors import warn
from relgaze.experiment.recorder import Recorder, recover
from relgaze.experiment.steps import (
    Step,
    plan_from_json,
    plan_to_json,
    replay_steps,
    session_steps,
)
from relgaze.experiment.trackers.replay import Replay, load_replay
from relgaze.stimuli.lists import plan_trials
from relgaze.stimuli.trial import PlannedTrial
from relgaze.workflows.config import Config
from relgaze.workflows.session.participants import (
    earlier_sessions,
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
        own = (each for each in _sessions(self.study) if each.participant == self.participant)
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
            refuse_repeat(earlier)  # again, since opening a window takes seconds
            for session in earlier:
                writer.set_status(session.id, "superseded")


def new_sitting(study: Path, participant: str, task: str, source: str, config: Config) -> Sitting:
    """A session of the participant's own list of trials, unless it would repeat one."""
    settings = _settings(config, task)
    require_geometry(source, config.screen)
    refuse_repeat(earlier_sessions(_sessions(study), participant, task, source))
    plan = plan_trials(study, task, config.tasks, participant)
    steps = _steps(plan, config, task)
    provenance = {"settings": settings, "plan": plan_to_json(plan)}
    return Sitting(study, participant, task, source, config.screen, len(plan), steps, provenance)


def resumed_sitting(
    study: Path, participant: str, task: str, source: str, config: Config
) -> Sitting:
    """The rest of an interrupted session, with the plan and the geometry that it began with."""
    settings = _settings(config, task)
    earlier = earlier_sessions(_sessions(study), participant, task, source)
    session = session_to_resume(earlier, participant, task, source)
    screen = screen_of(session)
    if config.screen.completed_by(screen) != screen:
        warn(f"{session.title} keeps the screen geometry that it began with, not config.yaml's.")
    if settings["page"] != session.provenance["settings"]["page"]:
        warn(
            f"The settings under 'page' have changed since {session.title} began, so its remaining "
            "screens will look different."
        )
    plan = plan_from_json(session.provenance["plan"])
    steps = _steps(plan, config, task)
    return Sitting(
        study, session.participant, task, source, screen, len(plan), steps, resumed=session
    )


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


def _sessions(study: Path) -> list[Session]:
    store = _store(study)
    return store.sessions() if store else []


def _steps(plan: Sequence[PlannedTrial], config: Config, task: str) -> partial[list[Step]]:
    own = config.tasks.of(task)
    return partial(
        session_steps,
        plan,
        instructions=own.instructions,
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
