"""Every tracker by its name: the built-in ones, and those that a lab plugs in."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, TypeVar

from relgaze.data.screen import Screen
from relgaze.data.store.sessions import SOURCE_NAME
from relgaze.errors import InputError, unknown_choice
from relgaze.experiment.clock import Clock
from relgaze.experiment.trackers.base import Tracker
from relgaze.experiment.trackers.settings import TrackerSettings

if TYPE_CHECKING:
    from relgaze.experiment.trackers.simulated import Traits

ENTRY_POINTS = "relgaze.trackers"

_Class = TypeVar("_Class", bound=type[Tracker])


@dataclass(frozen=True)
class TrackerSetup:
    """What a tracker may be made from. Only a simulated reader uses the last three."""

    clock: Clock
    screen: Screen
    settings: TrackerSettings
    participant: str
    seed: int
    traits: "Traits | None" = None


@dataclass(frozen=True)
class TrackerEntry:
    """How one tracker is made, and what it asks of a session.

    Attributes:
        make: returns the tracker, which has contacted nothing yet.
        needs_geometry: it measures real eyes, so the screen must have been measured.
        is_self_driven: it presses the participant's keys too, and needs no person or window.
    """

    make: Callable[[TrackerSetup], Tracker]
    needs_geometry: bool = True
    is_self_driven: bool = False


def _tobii(setup: TrackerSetup) -> Tracker:
    from relgaze.experiment.trackers.tobii import TobiiTracker

    return TobiiTracker(setup.clock, setup.screen, setup.settings.tobii)


def _eyelink(setup: TrackerSetup) -> Tracker:
    from relgaze.experiment.trackers.eyelink import EyeLinkTracker

    return EyeLinkTracker(setup.clock, setup.screen, setup.settings.eyelink)


def _replay(setup: TrackerSetup) -> Tracker:
    raise InputError(
        "A replay needs something to play. Give 'relgaze run' a participant of this study, "
        "or a file, with --recording."
    )


def _simulated(setup: TrackerSetup) -> Tracker:
    from relgaze.experiment.trackers.simulated import SimulatedTracker

    return SimulatedTracker(
        setup.clock, setup.screen, setup.participant, setup.seed, traits=setup.traits
    )


def _mouse(setup: TrackerSetup) -> Tracker:
    from relgaze.experiment.trackers.mouse import MouseTracker

    return MouseTracker(setup.clock, setup.screen)


_ENTRIES = {
    "tobii": TrackerEntry(_tobii),
    "eyelink": TrackerEntry(_eyelink),
    "replay": TrackerEntry(_replay, needs_geometry=False, is_self_driven=True),
    "simulated": TrackerEntry(_simulated, needs_geometry=False, is_self_driven=True),
    "mouse": TrackerEntry(_mouse, needs_geometry=False),
}
# The store and config.yaml give the last two a meaning of their own.
_RESERVED = (*_ENTRIES, "imported", "none")


def register_tracker(tracker: _Class) -> _Class:
    """Offer a lab's own tracker under the name in its `source`, and return the class.

    Its gaze counts as real. It is made as `tracker(clock, screen, **options)`, with the texts
    under `tracker.options` in config.yaml.

    Args:
        tracker: a subclass of `Tracker`.

    Example:
        >>> from relgaze.experiment.trackers.mouse import MouseTracker
        >>> @register_tracker
        ... class Trackball(MouseTracker):
        ...     source = "trackball"
        >>> Trackball.source
        'trackball'
    """
    if not (inspect.isclass(tracker) and issubclass(tracker, Tracker)):
        raise InputError(f"{tracker!r} is no tracker. Give a subclass of relgaze.kit.Tracker.")
    name = getattr(tracker, "source", None)
    if not (isinstance(name, str) and SOURCE_NAME.fullmatch(name)) or name in _RESERVED:
        raise InputError(
            f"The tracker {tracker.__name__} cannot be called {name!r}. Set its 'source' to a name "
            f"in lower case, without spaces, and other than {', '.join(_RESERVED)}."
        )
    if missing := sorted(tracker.__abstractmethods__):
        raise InputError(f"The tracker {tracker.__name__} lacks {', '.join(missing)}. Write them.")
    _ENTRIES[name] = TrackerEntry(partial(_with_options, tracker))
    return tracker


def tracker_names() -> list[str]:
    """List the trackers that can be named. No plug-in's code is run for this."""
    return list(dict.fromkeys([*_ENTRIES, *sorted(entry_points(group=ENTRY_POINTS).names)]))


def find_tracker(name: str) -> TrackerEntry:
    """Return the entry of the tracker called `name`, and load its plug-in if need be."""
    if name not in _ENTRIES:
        _load_plug_in(name)
    return _ENTRIES[name]


def _load_plug_in(name: str) -> None:
    if not (point := next(iter(entry_points(group=ENTRY_POINTS, name=name)), None)):
        raise InputError(
            f"{unknown_choice('tracker', name, tracker_names())} Correct --tracker or tracker.name "
            "in config.yaml, or install the package that brings this tracker."
        )
    try:
        tracker = point.load()
    except Exception as error:
        raise InputError(
            f"The tracker {name} cannot be loaded from {point.value} ({type(error).__name__}: "
            f"{error}). Repair or reinstall its package."
        ) from error
    if getattr(tracker, "source", None) != name:
        raise InputError(
            f"The entry point {name} leads to {point.value}, whose 'source' is not {name!r}. Give "
            "both the same name."
        )
    register_tracker(tracker)


def _with_options(tracker: type[Tracker], setup: TrackerSetup) -> Tracker:
    try:
        given = inspect.signature(tracker).bind(setup.clock, setup.screen, **setup.settings.options)
    except TypeError as error:
        raise InputError(
            f"tracker.options in config.yaml does not suit the tracker {tracker.source}: {error}. "
            "Correct it."
        ) from None
    return tracker(*given.args, **given.kwargs)
