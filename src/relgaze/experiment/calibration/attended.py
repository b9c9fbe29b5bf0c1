"""Calibration and failed drift checks, when there is an experimenter to judge them."""

import math
from collections.abc import Sequence

from relgaze.experiment.calibration.calibrator import Calibrator
from relgaze.experiment.calibration.drift import DriftCheck
from relgaze.experiment.calibration.gaze import Point, px_per_degree
from relgaze.experiment.calibration.head import guide_head
from relgaze.experiment.calibration.maps import POINT_KEYS, ValidationMap
from relgaze.experiment.calibration.targets import calibration_points
from relgaze.experiment.calibration.validation import Validation
from relgaze.experiment.displays.base import Mark
from relgaze.experiment.displays.shapes import BAD, NEUTRAL, target_diameter
from relgaze.experiment.loop import Command, FrameLoop, Interruption
from relgaze.experiment.notices import ask, tell
from relgaze.experiment.screens import Screens
from relgaze.experiment.texts import fill
from relgaze.experiment.trackers.base import View
from relgaze.experiment.trackers.gaze_marks import GazeMarks

_CUE_MS = 2000
_AFTER_CALIBRATION = {"f5": "Accept", "f6": "Calibrate again"}
_AFTER_DRIFT = {"return": "Try again", "f5": "Run the trial anyway", "f6": "Recalibrate"}


class AttendedCalibration:
    """The experimenter's screens. A key that a screen does not offer raises `Interruption`."""

    def __init__(self, loop: FrameLoop, screens: Screens, calibrator: Calibrator) -> None:
        self._loop, self._screens, self._calibrator = loop, screens, calibrator
        self._texts, self._settings = screens.texts, calibrator.settings

    def calibrate(self) -> Validation | None:
        """Return the validation that the experimenter accepts, or None if calibration failed."""
        loop, calibrator, texts = self._loop, self._calibrator, self._texts
        if loop.tracker.guides_head:
            guide_head(loop, self._screens)
        tell(loop, self._screens, texts.calibration)
        took_effect = calibrator.calibrate()
        while took_effect:
            self._cue(texts.validation)
            validation = calibrator.validate()
            if (points := self._review(validation)) is None:
                return validation
            if points:
                self._cue(texts.redo)
                took_effect = calibrator.calibrate(only=points)
        words = f"{texts.calibration_failed}\n\n{texts.calibration_keys}"
        command = ask(loop, self._screens, words, "The calibration failed.", _AFTER_CALIBRATION)
        if command is not Command.PAUSE:
            raise Interruption(command)
        return None

    def is_to_check_again(self, check: DriftCheck) -> bool:
        """Show gaze beside the target of a failed drift check, and ask how to go on.

        A reader who only looked away needs no new calibration.
        """
        loop, texts, limit_deg = self._loop, self._texts, self._settings.max_drift_deg
        still = [
            Mark("ring", *check.target, 2 * limit_deg * px_per_degree(loop.screen)[0], NEUTRAL)
        ]
        found = texts.drift_unseen
        if math.isfinite(check.error_deg):
            found = fill(texts.drift_error, error=f"{check.error_deg:.1f}", limit=f"{limit_deg:g}")
            size = 1.6 * target_diameter(loop.display.size_px[1])
            still.append(Mark("target", *check.gaze_px, size, BAD))
        words = "\n\n".join([texts.drift_failed, found, texts.drift_keys])
        down = self._settings.drift_target[1]
        beside_target = (0, down + 0.1, 1, 1) if down < 0.5 else (0, 0, 1, down - 0.1)
        page = self._screens.panels((words, beside_target))
        loop.present(View("message", page, target=check.target, notice=words))
        gaze, live = GazeMarks(loop.display.size_px), list[Mark]()
        try:
            with loop.asking("The drift check failed.", _AFTER_DRIFT):
                while True:
                    loop.display.mark([*still, *live])
                    frame = loop.frame()
                    if any(key.name == "return" for key in frame.keys):
                        return True
                    live = gaze.after(frame.samples, frame.time_ms)
        except Interruption as interruption:
            if interruption.command is Command.PAUSE:
                return False
            raise

    def _cue(self, text: str) -> None:
        """Announce targets. It needs no key, since reaching for one would move the head."""
        if text.strip():
            onset_ms = self._loop.present(View("message", self._screens.text(text)))
            while self._loop.frame().time_ms < onset_ms + _CUE_MS:
                pass

    def _review(self, validation: Validation) -> list[Point] | None:
        """Return the calibration points to redo before validating again, or None to accept."""
        loop, can_redo = self._loop, self._loop.tracker.redoes_points
        points = calibration_points(loop.display.size_px, self._settings) if can_redo else []
        picture = ValidationMap(self._screens, validation, px_per_degree(loop.screen), points)
        marked = _nearest(points, validation.poor_targets())
        loop.present(View("message", picture.draw(marked), notice=picture.words))
        by_key = dict(zip(POINT_KEYS, picture.points, strict=False))
        title = "The validation passed." if validation.passed else "The validation failed."
        again = "Redo any marked points, and validate again" if can_redo else "Validate again"
        loop.display.show_pointer(can_redo)
        try:
            with loop.asking(title, {**_AFTER_CALIBRATION, "f9": again}):
                while True:
                    for key in loop.frame().keys:
                        point = (
                            picture.point_at(key.clicked) if key.clicked else by_key.get(key.name)
                        )
                        if point:
                            marked ^= {point}
                            loop.redraw(picture.draw(marked))
        except Interruption as interruption:
            if interruption.command is Command.PAUSE:
                return None
            if interruption.command is Command.REPEAT:
                return [point for point in points if point in marked]
            raise
        finally:
            loop.display.show_pointer(False)


def _nearest(points: Sequence[Point], targets: Sequence[Point]) -> set[Point]:
    """Return the calibration point that is nearest to each of these validation targets."""
    if not points:
        return set()
    return {min(points, key=lambda point: math.dist(point, target)) for target in targets}
