"""Play a stored session, or a recording in a file, through the runner.

See docs/guides/piloting.md.
"""

from relgaze.experiment.trackers.replay.loading import load_replay
from relgaze.experiment.trackers.replay.script import Replay, ReplayStep
from relgaze.experiment.trackers.replay.tracker import ReplayTracker

__all__ = ["Replay", "ReplayStep", "ReplayTracker", "load_replay"]
