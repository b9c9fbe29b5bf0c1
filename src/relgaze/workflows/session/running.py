"""Running a participant: from the study's settings to a stored session."""

import math
import os
import shlex
import subprocess
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relgaze.data.store import Session, Store
from relgaze.errors import InputError, InputWarning
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays import open_display
from relgaze.experiment.hooks import Hook
from relgaze.experiment.loop import FrameLoop
from relgaze.experiment.recorder import Recorder
from relgaze.experiment.runner import Runner
from relgaze.experiment.screens import Screens
from relgaze.experiment.steps import TrialStep
from relgaze.experiment.trackers.base import Tracker
from relgaze.experiment.trackers.registry import find_tracker, tracker_names
from relgaze.experiment.trackers.replay import ReplayTracker
from relgaze.experiment.trackers.simulated import SimulatedTracker, Traits
from relgaze.jobs import OnProgress, Progress, no_progress
from relgaze.stimuli.designs import Assignment
from relgaze.stimuli.sheets import read_sheet
from relgaze.workflows.config import CONFIG_NAME, Config, load_config
from relgaze.workflows.monitoring.link import Monitor
from relgaze.workflows.monitoring.messages import Heading
from relgaze.workflows.session.assignment import assignment_of
from relgaze.workflows.session.participants import pseudonym
from relgaze.workflows.session.planning import (
    ASSUMED_SCREEN,
    Sitting,
    new_sitting,
    replay_sitting,
    resumed_sitting,
)
from relgaze.workflows.session.trackers import connected, make_tracker, with_window_options

if TYPE_CHECKING:
    from relgaze.workflows.live.feed import SessionFeed
    from relgaze.workflows.live.relevance import Model
    from relgaze.workflows.live.updates import Consumer

_SLOWEST, _FASTEST = 0.01, 1000
_MOST_VISITS = 1000
# With nobody watching and no time to keep, frames only pace the polling, and each one costs.
UNWATCHED_FRAME_MS = 100.0


@dataclass(frozen=True)
class SessionSummary:
    """A session as `run_session` left it, earlier sittings included.

    Attributes:
        session: counts this participant's sessions from 1.
        status: "complete", or "interrupted" if the experimenter quit.
        trials: how many have each status.
        answered, correct: of the complete trials that have a correct line.
        dropped_frames: while a trial's text was on the screen.
        assumed_screen: the geometry in words, if it is a typical screen's and was not measured.
        resume_command: for a session that is not complete.
        list, group: the participant's, if the task has any.
    """

    participant: str
    session: int
    task: str
    source: str
    status: str
    trials: Mapping[str, int]
    answered: int
    correct: int
    dropped_frames: int
    assumed_screen: str | None
    resume_command: str | None
    list: str | None = None
    group: str | None = None
    visit: int = 1


def run_session(
    study: Path | str,
    participant: str,
    task: str | None = None,
    *,
    tracker: str | None = None,
    recording: str | None = None,
    headless: bool = False,
    speed: float = 1.0,
    resume: bool = False,
    config: Config | None = None,
    progress: Progress = no_progress,
    on_update: "Consumer | None" = None,
    using: "Model" = None,
    resume_options: Sequence[str] = (),
    hook: Hook | None = None,
    list: str | None = None,
    group: str | None = None,
    visit: int | None = None,
    rehearse: bool = False,
    show_gaze: bool = False,
    monitor: Monitor | None = None,
    traits: Traits | None = None,
) -> SessionSummary:
    """Run a session, as `relgaze run` does. However it ends, each finished trial is stored.

    Args:
        study: the study's folder.
        participant: their name in the study.
        task: by default "question", or the task of what is replayed.
        tracker: by default the one in the settings.
        recording: the participant or the file to replay.
        headless: open no window, for a simulated reader or a replay.
        speed: times real time. `math.inf` is as fast as can be, and repeats exactly.
        resume: go on with their interrupted session.
        config: by default the study's config.yaml.
        progress: is told of long work, as the commands' progress bar is.
        on_update: gets live estimates, in a thread of its own. See docs/guides/live.md.
        using: their model, or its file. By default the built-in one.
        resume_options: further options for the command that resumes.
        hook: is called with an `Event` at each onset flip and response. See docs/guides/kit.md.
        list: their Latin-square list. By default their last visit's, or else the next in turn.
        group: their group, likewise.
        visit: 2 or more for a participant who comes back. By default 1, or the one to resume.
        rehearse: go through the experimenter's screens with the mouse or the simulated tracker.
        show_gaze: show where the reader of a replay looks.
        monitor: serves the experimenter's page during the session. See docs/guides/sessions.md.
        traits: how a simulated reader reads. By default that follows from their name.

    Example:
        >>> fast = {"tracker": "simulated", "headless": True, "speed": float("inf")}
        >>> run_session("my-study", "S01", **fast).status
        'complete'
    """
    study, participant = Path(study), pseudonym(participant)
    config = config or load_config(study)
    source = _source(study, tracker, recording, config)
    _refuse_options(source, headless, speed, resume)
    config = with_window_options(config, source, headless, show_gaze=show_gaze, rehearse=rehearse)
    asked = _asked(list, group, visit, source)
    with config.decoding(), ExitStack() as stack:
        if recording is not None:
            sitting = replay_sitting(study, participant, task, recording, config)
        elif resume:
            task = task or "question"
            sitting = resumed_sitting(study, participant, task, source, config, asked, visit)
        else:
            sitting = new_sitting(study, participant, task or "question", source, config, asked)

        style = config.page.in_study(study)
        if monitor:  # before the window, from which a browser would take the keyboard
            stack.enter_context(monitor)
        feed = None
        if on_update is not None:
            feed = stack.enter_context(live_feed(sitting, config, using, on_update))
        clock = Clock(speed)
        window = config.display.for_replay() if sitting.replay else config.display
        display = open_display(window, sitting.size_px, clock, style.background, headless)
        stack.enter_context(closing(display))
        if headless and speed == math.inf:
            display.frame_ms = UNWATCHED_FRAME_MS
        screen = sitting.screen_at(display.size_px)
        screens = Screens(display.size_px, style, config.texts)
        screens.require_drawable(sitting.steps([]))
        device: Tracker
        if sitting.replay:
            device = ReplayTracker(clock, sitting.replay, window.show_gaze)
        else:
            device = make_tracker(source, clock, screen, config, sitting.participant, traits)
        if isinstance(device, SimulatedTracker) and sitting.task == "titles":
            device.reader.know_topics(read_sheet(study, "titles", config.tasks).topics)
        store = Store(study, create=True)
        recorder = sitting.open_recorder(store, screen)
        command = _resume_command(sitting, headless, speed, resume_options)
        stack.enter_context(_saying_how_to_resume(store, recorder, command))
        stack.enter_context(recorder)
        if feed:
            steps = sitting.steps(recorder.trials)
            planned = [step.name for step in steps if isinstance(step, TrialStep)]
            feed.begin_session(recorder.session_id, planned)
            recorder.listener = feed
        on_progress = stack.enter_context(progress("Trials"))
        loop = FrameLoop(display, device, clock, screen, recorder, hook)
        if monitor:
            session = store.session(recorder.session_id)
            heading = Heading(study, session, sitting.n_trials, display.size_px, config)
            monitor.follow(heading, loop, recorder, feed)
        _record(sitting, loop, recorder, screens, config, on_progress)
    return _summary(store.session(recorder.session_id), recorder.trials, command)


def live_feed(
    sitting: Sitting, config: Config, using: "Model", consumer: "Consumer"
) -> "SessionFeed":
    """Make the listener that tells `consumer` of a sitting's live estimates."""
    # Other sessions need no model, and models are slow to import.
    from relgaze.workflows.live.feed import SessionFeed
    from relgaze.workflows.live.relevance import live_model
    from relgaze.workflows.live.worker import Brief

    model, earlier = live_model(using, config), sitting.readers_sessions()
    brief = Brief(sitting.study, sitting.participant, sitting.task, model, config, earlier)
    return SessionFeed(brief, consumer)


def _source(study: Path, tracker: str | None, recording: str | None, config: Config) -> str:
    if tracker is not None:
        find_tracker(tracker)
    if recording is not None:
        if tracker not in (None, "replay"):
            raise InputError(
                f"--recording is for a replay, not for --tracker {tracker}. Leave out one of them."
            )
        return "replay"
    if not (name := tracker or config.tracker.name):
        raise InputError(
            f"No tracker is named. Set tracker.name in {study / CONFIG_NAME}, or give --tracker: "
            f"{', '.join(tracker_names())}. To try a study out, use simulated or mouse."
        )
    if name == "replay":
        raise InputError(
            "A replay needs something to play. Give a participant of this study, or a file, with "
            "--recording."
        )
    return name


def _asked(list_name: str | None, group: str | None, visit: int | None, source: str) -> Assignment:
    if visit is not None and (not isinstance(visit, Integral) or not 1 <= visit <= _MOST_VISITS):
        raise InputError(f"--visit {visit} is out of range. Give 1 to {_MOST_VISITS:,}.")
    list_name, group = (None if x is None else str(x).strip() for x in (list_name, group))
    asked = Assignment(list_name, group, int(visit or 1))
    if source == "replay" and asked != Assignment():
        raise InputError(
            "A replay keeps its original's design. Leave out --list, --group and --visit."
        )
    return asked


def _refuse_options(source: str, headless: bool, speed: float, resume: bool) -> None:
    is_self_driven = find_tracker(source).is_self_driven
    if not (_SLOWEST <= speed <= _FASTEST or speed == math.inf):
        raise InputError(
            f"--speed {speed:g} is out of range. Give {_SLOWEST} to {_FASTEST}, or max."
        )
    if headless and not is_self_driven:
        raise InputError(
            f"With the tracker {source}, a person reads the screen and presses the keys. Leave out "
            "--headless, which is for simulated and replay."
        )
    if speed != 1 and not is_self_driven:
        raise InputError(
            f"The tracker {source} records a person, in real time. Leave out --speed, which is for "
            "simulated and replay."
        )
    if resume and source == "replay":
        raise InputError(
            "A replay cannot be resumed. Leave out --resume to play it from the start."
        )


def _record(
    sitting: Sitting,
    loop: FrameLoop,
    recorder: Recorder,
    screens: Screens,
    config: Config,
    on_progress: OnProgress,
) -> None:
    runner = Runner(
        loop,
        recorder,
        screens,
        config.calibration,
        sitting.steps(recorder.trials),
        attended=not find_tracker(sitting.source).is_self_driven,
        on_trial=lambda position: on_progress(position, sitting.n_trials),
    )
    try:
        with connected(loop, recorder):
            runner.run()
    finally:
        # What fails after the last trial, such as fetching a file, leaves nothing to resume.
        if runner.is_finished:
            recorder.finish()


@contextmanager
def _saying_how_to_resume(store: Store, recorder: Recorder, command: str | None) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if command is None or _is_complete(store, recorder.session_id):
            raise
        n_finished = sum(row["status"] in ("complete", "practice") for row in recorder.trials)
        remedy = f"Finished trials stored: {n_finished}. To go on: {command}"
        if isinstance(error, InputError):
            error.args = (f"{error}\n{remedy}",)
        else:
            warnings.warn(f"The session was interrupted. {remedy}", InputWarning, stacklevel=2)
        raise


def _is_complete(store: Store, session_id: int) -> bool:
    try:
        return store.session(session_id).status == "complete"
    except InputError:  # the disk may be what failed
        return False


def _resume_command(
    sitting: Sitting, headless: bool, speed: float, options: Sequence[str]
) -> str | None:
    if sitting.source == "replay":
        return None
    words = ["relgaze", "run", "--study", str(sitting.study)]
    words += ["--participant", sitting.participant, "--task", sitting.task]
    for name, value in asdict(sitting.assignment).items():
        words += [f"--{name}", str(value)] if value not in (None, 1) else []
    words += ["--tracker", sitting.source, *["--headless"] * headless]
    if speed != 1:
        words += ["--speed", "max" if speed == math.inf else f"{speed:g}"]
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([*words, *options, "--resume"])


def _summary(
    session: Session, rows: Sequence[Mapping[str, Any]], command: str | None
) -> SessionSummary:
    verdicts = [row.get("correct") for row in rows if row["status"] == "complete"]
    return SessionSummary(
        participant=session.participant,
        session=session.number,
        task=session.task,
        source=session.source,
        status=session.status,
        trials=dict(Counter(row["status"] for row in rows)),
        answered=sum(isinstance(verdict, bool) for verdict in verdicts),
        correct=sum(verdict is True for verdict in verdicts),
        dropped_frames=int(sum(row.get("dropped_frames", 0) for row in rows)),
        assumed_screen=session.provenance.get(ASSUMED_SCREEN),
        resume_command=None if session.status == "complete" else command,
        **asdict(assignment_of(session)),
    )
