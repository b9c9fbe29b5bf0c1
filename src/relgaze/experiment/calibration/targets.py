"""Where the targets go, and the calibration that shows them."""

import numpy as np

from relgaze.experiment.calibration.gaze import Point, px_per_degree
from relgaze.experiment.calibration.settings import CalibrationSettings
from relgaze.experiment.loop import FrameLoop
from relgaze.experiment.trackers.base import Samples, View


def _corners(across: float, down: float) -> list[Point]:
    return [(x, y) for y in (-down, down) for x in (-across, across)]


def _sides(reach: float) -> list[Point]:
    return [(0, -reach), (-reach, 0), (reach, 0), (0, reach)]


# From the centre, where 1 is the edge of the calibrated area.
_AROUND_CENTRE = {
    5: _corners(1, 1),
    9: _corners(1, 1) + _sides(1),
    13: _corners(1, 1) + _sides(1) + _corners(0.5, 0.5),
}
# A tracker is at its best where it was calibrated, so these share no point with any layout above.
_VALIDATION = _corners(0.8, 0.8) + _sides(0.4)


def calibration_points(
    size_px: tuple[int, int], settings: CalibrationSettings, attempt: int = 0
) -> list[Point]:
    """Place the targets in pixels: the centre, where gaze is, then the rest in seeded order."""
    layout = [(0, 0), *_shuffled(_AROUND_CENTRE[settings.points], settings.seed, attempt)]
    return _in_pixels(layout, size_px, settings.area)


def validation_points(
    size_px: tuple[int, int], settings: CalibrationSettings, attempt: int = 0
) -> list[Point]:
    """Eight other targets within the calibrated area, in pixels and in a seeded order."""
    return _in_pixels(_shuffled(_VALIDATION, settings.seed, attempt), size_px, settings.area)


def calibrate(loop: FrameLoop, settings: CalibrationSettings, attempt: int = 0) -> bool:
    """Run the tracker's calibration, and say whether it took effect.

    Each `attempt` has its own order of targets, so that the eyes cannot run ahead of them.
    """
    px_per_degree(loop.screen)  # Refuse now, rather than after the participant's effort.
    points = calibration_points(loop.display.size_px, settings, attempt)
    return loop.tracker.calibrate(_TargetScreen(loop, points, settings.settle_ms))


def show_target(loop: FrameLoop, point: Point, duration_ms: float) -> tuple[float, list[Samples]]:
    """Show a target for this long and leave it there. Returns its onset, and what was polled."""
    onset_ms = loop.present(View("target", target=point))
    polled = []
    while True:
        frame = loop.frame()
        polled.append(frame.samples)
        if frame.time_ms >= onset_ms + duration_ms:
            return onset_ms, polled


class _TargetScreen:
    def __init__(self, loop: FrameLoop, points: list[Point], settle_ms: float) -> None:
        self.display, self.points = loop.display, points
        self._loop, self._settle_ms = loop, settle_ms

    def settle_on(self, point: Point) -> None:
        show_target(self._loop, point, self._settle_ms)


def _shuffled(points: list[Point], seed: int, attempt: int) -> list[Point]:
    return [points[i] for i in np.random.default_rng([seed, attempt]).permutation(len(points))]


def _in_pixels(layout: list[Point], size_px: tuple[int, int], area: Point) -> list[Point]:
    pixels = np.round((1 + np.array(layout) * area) * size_px / 2)
    return [(x, y) for x, y in pixels.tolist()]
