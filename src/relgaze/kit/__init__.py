"""relgaze in a lab's own PsychoPy script. See docs/guides/kit.md.

An `Experiment` lays out each `Text`, and records each `RunningTrial`, on the script's own window.
`register_tracker` adds a lab's own `Tracker`, and a hook is told of each `Event`.
"""

from relgaze.experiment.hooks import Event
from relgaze.experiment.trackers.base import SAMPLE, Tracker, TrackerError
from relgaze.experiment.trackers.registry import register_tracker
from relgaze.kit.experiment import Experiment
from relgaze.kit.text import Text
from relgaze.kit.trial import RunningTrial

__all__ = [
    "SAMPLE",
    "Event",
    "Experiment",
    "RunningTrial",
    "Text",
    "Tracker",
    "TrackerError",
    "register_tracker",
]
