"""The fixations of a trial up to the present moment, with a guess at those not yet settled."""

import math

import numpy as np

from relgaze.analysis.fixations.detection import KernelStream
from relgaze.analysis.fixations.scale import working_scale
from relgaze.analysis.fixations.settings import FixationSettings
from relgaze.analysis.gaze import Columns, EyeCombiner, Floats
from relgaze.data.screen import Screen

# The most unsettled gaze that is searched again. Only a stare or lost data leaves this much.
_LONGEST_TAIL_MS = 2000.0


class ProvisionalDetector:
    """`IncrementalDetector` without its lag, and on arrays, since tables take ten times as long.

    The adaptive detector settles a fixation 0.6 s after its end. The guess at those since is what
    it would find in the rest of the gaze, were the trial to end now.
    """

    def __init__(self, screen: Screen, settings: FixationSettings) -> None:
        scale = working_scale(screen)
        self._settings = settings
        self._eyes = EyeCombiner()
        self._settling, self._guessing = (
            KernelStream(scale, settings),
            KernelStream(scale, settings),
        )
        self._tail: Floats = np.empty((3, 0))

    def push(self, columns: Columns) -> tuple[Floats, Floats]:
        """Take one or more samples, as from `gaze_columns`.

        Returns:
            The newly settled fixations and then the guessed, the present one too, which replace
            the last guess. Each is (fixations, 4): `start_ms, end_ms, x, y`. The duration limits
            apply, but merging does not.
        """
        if f"{(eye := self._settings.eye)}_x" in columns:
            columns = {name: columns[name] for name in ("time_ms", f"{eye}_x", f"{eye}_y")}
        gaze = {"time_ms": columns["time_ms"], **self._eyes.combine(columns)}
        settled = self._settling.push(gaze)

        tail = np.concatenate([self._tail, list(gaze.values())], axis=1)
        since_ms = settled[:, 1].max(initial=tail[0, -1] - _LONGEST_TAIL_MS)
        self._tail = tail[:, tail[0].searchsorted(since_ms) :]
        guessed = self._guessing.push(dict(zip(gaze, self._tail, strict=True)))
        guessed = np.concatenate([guessed, self._guessing.finish()])
        return self._within_limits(settled), self._within_limits(guessed)

    def _within_limits(self, fixations: Floats) -> Floats:
        shortest, longest = self._settings.min_duration_ms, self._settings.max_duration_ms
        duration_ms = (fixations[:, 1] - fixations[:, 0]).round(4)
        return fixations[(duration_ms >= shortest) & (duration_ms <= (longest or math.inf))]
