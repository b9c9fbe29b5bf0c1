"""Where each eye looks at present, as marks for the screen."""

import math

from relgaze.experiment.displays.base import Mark
from relgaze.experiment.displays.shapes import EYE_COLOURS, target_diameter
from relgaze.experiment.trackers.base import Samples

# Longer than the slowest tracker's interval, so that the marks do not flicker.
_SHOWN_MS = 100


class GazeMarks:
    """Follows a stream of samples on a screen of this size."""

    def __init__(self, size_px: tuple[int, int]) -> None:
        self._diameter = 1.2 * target_diameter(size_px[1])
        self._marks: list[Mark] = []
        self._arrived_ms = -math.inf

    def after(self, samples: Samples, now_ms: float) -> list[Mark]:
        """Take a frame's samples, and return a disc for each eye that is seen."""
        if len(samples):
            newest, self._arrived_ms = samples[-1], now_ms
            self._marks = [
                Mark("disc", newest[f"{eye}_x"], newest[f"{eye}_y"], self._diameter, colour)
                for eye, colour in EYE_COLOURS.items()
                if math.isfinite(newest[f"{eye}_x"] + newest[f"{eye}_y"])
            ]
        return self._marks if 0 <= now_ms - self._arrived_ms <= _SHOWN_MS else []
