"""Making a session's tracker, connecting it, and the screen geometry that it needs."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from relgaze.data.limits import MAX_GEOMETRY
from relgaze.data.screen import Screen
from relgaze.errors import InputError, InputWarning
from relgaze.experiment.clock import Clock
from relgaze.experiment.loop import FrameLoop
from relgaze.experiment.recorder import Recorder
from relgaze.experiment.trackers.base import Tracker
from relgaze.experiment.trackers.registry import TrackerSetup, find_tracker
from relgaze.experiment.trackers.simulated import Traits
from relgaze.workflows.config import CONFIG_NAME, Config

# A sitting's times follow the last one's, with a hole that no fixation is merged across.
_BETWEEN_SITTINGS_MS = 10_000
# A 24-inch monitor at a desk.
_TYPICAL_WIDTH_CM, _TYPICAL_DISTANCE_CM = 53.0, 65.0
_REHEARSED = ("mouse", "simulated")


def make_tracker(
    name: str,
    clock: Clock,
    screen: Screen,
    config: Config,
    participant: str,
    traits: Traits | None = None,
) -> Tracker:
    """The tracker called `name`, which has contacted nothing yet. A replay is made elsewhere."""
    if config.calibration.rehearse and name in _REHEARSED:
        from relgaze.experiment.trackers.rehearsal import RehearsingMouse, RehearsingReader

        if name == "mouse":
            return RehearsingMouse(clock, screen)
        return RehearsingReader(clock, screen, participant, config.tasks.seed, traits)
    setup = TrackerSetup(clock, screen, config.tracker, participant, config.tasks.seed, traits)
    return find_tracker(name).make(setup)


@contextmanager
def connected(loop: FrameLoop, recorder: Recorder) -> Iterator[None]:
    """Open the tracker, and close it whatever happens, so that its own files are fetched."""
    if recorder.last_time_ms:
        loop.clock.set(math.ceil(recorder.last_time_ms) + _BETWEEN_SITTINGS_MS)
        loop.log("resumed")
    try:
        recorder.add_facts(loop.tracker.open(loop.display, recorder.folder))
        loop.log(f"display frame {loop.display.frame_ms:.2f} ms")
        yield
    except BaseException as cause:
        loop.log(f"stopped by {type(cause).__name__}: {cause}")
        try:
            _disconnect(loop)
        except InputError as error:
            warnings.warn(str(error), InputWarning, stacklevel=2)
        raise
    _disconnect(loop)


def _disconnect(loop: FrameLoop) -> None:
    try:
        loop.tracker.close()
    finally:
        loop.collect_messages()


def unmeasured(screen: Screen) -> list[str]:
    """The names of the settings that are missing from a screen's geometry."""
    return [name for name in ("size_px", "size_cm", "distance_cm") if not getattr(screen, name)]


def require_geometry(name: str, screen: Screen) -> None:
    """Refuse a real tracker on a screen that was not measured: its degrees would be guesses."""
    if find_tracker(name).needs_geometry and (missing := unmeasured(screen)):
        raise InputError(
            f"The tracker {name} needs the screen's geometry, but {CONFIG_NAME} lacks "
            f"{', '.join(missing)} under 'screen'. Measure the picture and its distance from the "
            "eyes, and enter them there."
        )


def with_typical_geometry(screen: Screen, size_px: tuple[int, int]) -> Screen:
    """The screen at this size, with a typical monitor's geometry if it has no scale of its own."""
    screen = screen.model_copy(update={"size_px": size_px})
    if screen.scale():
        return screen
    height_cm = round(_TYPICAL_WIDTH_CM * size_px[1] / size_px[0], 1)
    size_cm = (_TYPICAL_WIDTH_CM, min(max(height_cm, 0.1), MAX_GEOMETRY))
    return screen.completed_by(Screen(size_cm=size_cm, distance_cm=_TYPICAL_DISTANCE_CM))


def with_window_options(
    config: Config, source: str, headless: bool, *, show_gaze: bool = False, rehearse: bool = False
) -> Config:
    """The settings with `--show-gaze` and `--rehearse` applied.

    A session without a window is no rehearsal, whatever config.yaml says.
    """
    if show_gaze and source != "replay":
        raise InputError("--show-gaze is for a replay. Give --recording, or leave it out.")
    if rehearse and source not in _REHEARSED:
        raise InputError(f"--rehearse is for --tracker mouse or simulated, not for {source}.")
    if headless and (show_gaze or rehearse):
        option = "--show-gaze" if show_gaze else "--rehearse"
        raise InputError(f"{option} needs a window. Leave out --headless.")
    display = config.display.model_copy(update={"show_gaze": show_gaze or config.display.show_gaze})
    rehearse = (rehearse or config.calibration.rehearse) and source in _REHEARSED and not headless
    calibration = config.calibration.model_copy(update={"rehearse": rehearse})
    return config.model_copy(update={"display": display, "calibration": calibration})
