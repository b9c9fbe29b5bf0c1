"""Where the targets go, and the calibration that shows them."""

from collections.abc import Sequence

import numpy as np

from relgaze.experiment.calibration.gaze import Point, px_per_degree
from relgaze.experiment.calibration.settings import CalibrationSettings
from relgaze.experiment.displays.base import Mark
from relgaze.experiment.displays.shapes import target_diameter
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
# A target travels at this many times its size, and is back to it after this share of `settle_ms`.
_SWOLLEN, _SHRINKING_SHARE = 2.5, 0.6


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
    return loop.tracker.calibrate(_TargetScreen(loop, points, settings))


def redo_points(loop: FrameLoop, settings: CalibrationSettings, points: Sequence[Point]) -> bool:
    """Replace these points of the last calibration, and say whether that took effect."""
    return loop.tracker.recalibrate(_TargetScreen(loop, list(points), settings))


def show_target(
    loop: FrameLoop, point: Point, settings: CalibrationSettings, measured_ms: float = 0
) -> tuple[float, list[Samples]]:
    """Bring the target to a point, let gaze settle, and leave it there for `measured_ms` more.

    Returns the time of its arrival, and what was polled.
    """
    polled = _glide(loop, point, settings.move_ms)
    shrinking_ms = _SHRINKING_SHARE * settings.settle_ms if settings.move_ms else 0
    if shrinking_ms:
        _swell(loop, point, 1)
    now_ms = onset_ms = loop.present(View("target", target=point))
    while now_ms < onset_ms + settings.settle_ms + measured_ms:
        if now_ms < onset_ms + shrinking_ms:
            _swell(loop, point, 1 - (now_ms - onset_ms) / shrinking_ms)
        now_ms, samples, _ = loop.frame()
        polled.append(samples)
    return onset_ms, polled


def _glide(loop: FrameLoop, goal: Point, move_ms: float) -> list[Samples]:
    """Move a target that is up, speeding up and slowing down so that the eyes can follow."""
    origin, start_ms = loop.view.target, loop.clock.now()
    polled: list[Samples] = []
    while origin and (since_ms := loop.clock.now() - start_ms) < move_ms:
        share = (since_ms / move_ms) ** 2 * (3 - 2 * since_ms / move_ms)
        x, y = (start + share * (end - start) for start, end in zip(origin, goal, strict=True))
        loop.display.show(None, (x, y))
        _swell(loop, (x, y), share)
        polled.append(loop.frame().samples)
    return polled


def _swell(loop: FrameLoop, point: Point, share: float) -> None:
    diameter = target_diameter(loop.display.size_px[1]) * (1 + share * (_SWOLLEN - 1))
    loop.display.mark([Mark("target", round(point[0]), round(point[1]), diameter)])


class _TargetScreen:
    def __init__(self, loop: FrameLoop, points: list[Point], settings: CalibrationSettings) -> None:
        self.display, self.points = loop.display, points
        self._loop, self._settings = loop, settings

    def settle_on(self, point: Point) -> None:
        show_target(self._loop, point, self._settings)


def _shuffled(points: list[Point], seed: int, attempt: int) -> list[Point]:
    return [points[i] for i in np.random.default_rng([seed, attempt]).permutation(len(points))]


def _in_pixels(layout: list[Point], size_px: tuple[int, int], area: Point) -> list[Point]:
    pixels = np.round((1 + np.array(layout) * area) * size_px / 2)
    return [(x, y) for x, y in pixels.tolist()]
