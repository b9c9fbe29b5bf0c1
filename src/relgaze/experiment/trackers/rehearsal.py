"""The mouse and the simulated reader as they are under `--rehearse`, with a Tobii's screens."""

import math
from dataclasses import replace

from relgaze.data.screen import Screen
from relgaze.experiment.clock import Clock
from relgaze.experiment.trackers.base import CalibrationScreen, Head, View
from relgaze.experiment.trackers.mouse import MouseTracker
from relgaze.experiment.trackers.simulated import SimulatedTracker, Traits

_HALF_BETWEEN_EYES = 0.08
_NEAREST_MM, _FARTHEST_MM = 450, 850
_SETTLING_MS = 2500
_MISS_DEG = 2.5


class RehearsingMouse(MouseTracker):
    """The pointer is the head in the guide, and then follows the targets."""

    needs_calibration = guides_head = redoes_points = True

    def calibrate(self, stage: CalibrationScreen) -> bool:
        for point in stage.points:
            stage.settle_on(point)
        return True

    def recalibrate(self, stage: CalibrationScreen) -> bool:
        return self.calibrate(stage)

    def head(self) -> Head | None:
        if self._display is None:
            return None
        x, y = self._display.pointer() or (math.nan, math.nan)
        width, height = self._display.size_px
        return _head_at(x / width, y / height, 0.5)


class RehearsingReader(SimulatedTracker):
    """Gives the experimenter something to mend.

    It sits down badly, its first calibration is poor at the bottom right, and it misses the target
    of its first drift check.
    """

    guides_head = redoes_points = True

    def __init__(
        self,
        clock: Clock,
        screen: Screen,
        participant: str,
        seed: int,
        traits: Traits | None = None,
    ) -> None:
        super().__init__(clock, screen, participant, seed, traits=traits)
        self._seated_ms: float | None = None
        self._poor_point: tuple[float, float] | None = None
        self._was_calibrated = False
        self._n_drift_checks = 0

    def calibrate(self, stage: CalibrationScreen) -> bool:
        self._poor_point = None if self._was_calibrated else max(stage.points, key=sum)
        self._was_calibrated = True
        return super().calibrate(stage)

    def recalibrate(self, stage: CalibrationScreen) -> bool:
        for point in stage.points:
            stage.settle_on(point)
        if self._poor_point in stage.points:
            self._poor_point = None
        return True

    def head(self) -> Head:
        if self._seated_ms is None:
            self._seated_ms = self.clock.now()
        since_ms = self.clock.now() - self._seated_ms
        off, sway = math.exp(-since_ms / _SETTLING_MS), 0.01 * math.sin(since_ms / 700)
        return _head_at(0.5 - 0.3 * off + sway, 0.5 + 0.2 * off, 0.5 + 0.45 * off - sway)

    def show(self, view: View, flip_ms: float) -> float:
        self._n_drift_checks += view.kind == "target" and self._trial is not None
        if view.target and self._misses(view.target):
            x, y = view.target
            across, down = self.screen.scale() or (0, 0)
            inward = _MISS_DEG if x < self._centre[0] else -_MISS_DEG
            view = replace(view, target=(x + 0.8 * inward * across, y + 0.6 * inward * down))
        return super().show(view, flip_ms)

    def _misses(self, target: tuple[float, float]) -> bool:
        if self._trial is not None and self._n_drift_checks == 1:
            return True
        poor = self._poor_point
        return poor is not None and math.dist(target, poor) < math.dist(poor, self._centre) / 3


def _head_at(x: float, y: float, depth: float) -> Head:
    left, right = (
        (at, y) if 0 <= at <= 1 and 0 <= y <= 1 else None
        for at in (x - _HALF_BETWEEN_EYES, x + _HALF_BETWEEN_EYES)
    )
    if not (left or right):
        return Head(None, None, math.nan, math.nan)
    return Head(left, right, depth, _NEAREST_MM + depth * (_FARTHEST_MM - _NEAREST_MM))
