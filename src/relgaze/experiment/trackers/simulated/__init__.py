"""A simulated reader, and the tracker that watches them. See docs/methods/simulation.md."""

from relgaze.experiment.trackers.simulated.reader import Reader
from relgaze.experiment.trackers.simulated.tracker import SimulatedTracker
from relgaze.experiment.trackers.simulated.traits import (
    Interest,
    Traits,
    topic_interest,
    word_interest,
)

__all__ = ["Interest", "Reader", "SimulatedTracker", "Traits", "topic_interest", "word_interest"]
