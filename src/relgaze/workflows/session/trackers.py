"""The choice of a tracker by name, and the screen geometry that it needs."""

from relgaze.data.limits import MAX_GEOMETRY
from relgaze.data.screen import Screen
from relgaze.errors import InputError, unknown_choice
from relgaze.experiment.clock import Clock
from relgaze.experiment.trackers.base import Tracker
from relgaze.experiment.trackers.settings import TRACKERS
from relgaze.workflows.config import CONFIG_NAME, Config

HARDWARE = ("tobii", "eyelink")
SELF_DRIVEN = ("simulated", "replay")
"""Trackers that press the participant's keys too, and so need neither a person nor a window."""

# A 24-inch monitor at a desk.
_TYPICAL_WIDTH_CM, _TYPICAL_DISTANCE_CM = 53.0, 65.0


def make_tracker(
    name: str, clock: Clock, screen: Screen, config: Config, participant: str
) -> Tracker:
    """The tracker called `name`, which has contacted nothing yet. A replay is made elsewhere."""
    if name == "tobii":
        from relgaze.experiment.trackers.tobii import TobiiTracker

        return TobiiTracker(clock, screen, config.tracker.tobii)
    if name == "eyelink":
        from relgaze.experiment.trackers.eyelink import EyeLinkTracker

        return EyeLinkTracker(clock, screen, config.tracker.eyelink)
    if name == "simulated":
        from relgaze.experiment.trackers.simulated import SimulatedTracker

        return SimulatedTracker(clock, screen, participant, seed=config.tasks.seed)
    if name == "mouse":
        from relgaze.experiment.trackers.mouse import MouseTracker

        return MouseTracker(clock, screen)
    if name == "replay":
        raise InputError(
            "A replay needs something to play. Give 'relgaze run' a participant of this study, "
            "or a file, with --recording."
        )
    raise unknown_choice("tracker", name, TRACKERS)


def unmeasured(screen: Screen) -> list[str]:
    """The names of the settings that are missing from a screen's geometry."""
    return [name for name in ("size_px", "size_cm", "distance_cm") if not getattr(screen, name)]


def require_geometry(name: str, screen: Screen) -> None:
    """Refuse a real tracker on a screen that was not measured: its degrees would be guesses."""
    if name in HARDWARE and (missing := unmeasured(screen)):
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
