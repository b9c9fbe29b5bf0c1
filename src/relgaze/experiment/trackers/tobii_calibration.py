"""A Tobii's calibration, whose single points can be redone for as long as it is kept open."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from relgaze.experiment.trackers.base import CalibrationScreen, TrackerError
from relgaze.experiment.trackers.tobii_calls import ask

_TRIES_A_POINT = 3

_Point = tuple[float, float]


class TobiiCalibration:
    """Keeps the tracker in calibration mode after a success, since leaving it drops the points."""

    def __init__(
        self, sdk: Any, device: Any, size_px: tuple[int, int], note: Callable[[str], None]
    ) -> None:
        self._sdk, self._device, self._size_px, self._note = sdk, device, size_px, note
        self._mode: Any = None
        self._points: list[_Point] = []

    def run(self, stage: CalibrationScreen) -> bool:
        """Calibrate afresh, and say whether that took effect."""
        self.end()
        self._points = []
        return self.redo(stage)

    def redo(self, stage: CalibrationScreen) -> bool:
        """Replace or add the stage's points. Once the mode was left, all are shown again."""
        held = set(self._points if self._mode else ())
        self._points = list(dict.fromkeys([*self._points, *stage.points]))
        wanted = list(stage.points if self._mode else self._points)
        self._mode = self._mode or ask("calibrate", self._enter)
        try:
            took_effect = self._collect(stage, wanted, held)
        except BaseException:
            with suppress(TrackerError):
                self.end()
            raise
        if not took_effect:
            self.end()
        return took_effect

    def end(self) -> None:
        """Leave calibration mode, if the tracker is in it. What was applied stays in force."""
        mode, self._mode = self._mode, None
        if mode:
            ask("calibrate", mode.leave_calibration_mode)

    def _enter(self) -> Any:
        mode = self._sdk.ScreenBasedCalibration(self._device)
        try:
            mode.enter_calibration_mode()
        except self._sdk.EyeTrackerInvalidOperationError:
            # A program that was killed has left it in that mode.
            mode.leave_calibration_mode()
            mode.enter_calibration_mode()
        return mode

    def _collect(self, stage: CalibrationScreen, wanted: list[_Point], held: set[_Point]) -> bool:
        """Show each target, then those again that gave no data or none that could be used."""
        missing = wanted
        for _ in range(_TRIES_A_POINT):
            for point in missing:
                if point in held:
                    ask("calibrate", partial(self._mode.discard_data, *self._share(point)))
                stage.settle_on(point)
                ask("calibrate", partial(self._mode.collect_data, *self._share(point)))
                held.add(point)
            result = ask("calibrate", self._mode.compute_and_apply)
            missing = [point for point in wanted if not self._is_used(point, result)]
            for point in missing:
                self._note("calibration point failed {:.0f} {:.0f}".format(*point))
            if not missing:
                break
        return result.status == self._sdk.CALIBRATION_STATUS_SUCCESS

    def _share(self, point: _Point) -> _Point:
        """Convert pixels to the fractions of the screen that the SDK takes."""
        return point[0] / self._size_px[0], point[1] / self._size_px[1]

    def _is_used(self, point: _Point, result: Any) -> bool:
        return any(
            self._sdk.VALIDITY_VALID_AND_USED in (each.left_eye.validity, each.right_eye.validity)
            for found in result.calibration_points
            # The SDK hands the points back in single precision.
            if math.dist(self._share(point), found.position_on_display_area) < 1e-3
            for each in found.calibration_samples
        )
