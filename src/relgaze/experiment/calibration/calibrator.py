"""A session's calibrations and their checks, each stored under its calibration's number."""

from collections.abc import Iterable, Sequence

from relgaze.experiment.calibration.drift import DriftCheck, check_drift
from relgaze.experiment.calibration.gaze import Point
from relgaze.experiment.calibration.settings import CalibrationSettings
from relgaze.experiment.calibration.targets import calibrate, redo_points
from relgaze.experiment.calibration.validation import Validation, validate
from relgaze.experiment.loop import FrameLoop
from relgaze.experiment.recorder import Recorder


class Calibrator:
    """Calibrates and checks a session's tracker, and records each result.

    Attributes:
        n_done: the session's calibrations, failed ones and those of earlier sittings too.
        in_force: the number of this sitting's last calibration that took effect, if any did.
    """

    def __init__(
        self,
        loop: FrameLoop,
        recorder: Recorder,
        settings: CalibrationSettings,
        is_watched: bool = True,
    ) -> None:
        if not is_watched:  # a simulated reader has no need to be led from target to target
            settings = settings.model_copy(update={"move_ms": 0})
        self._loop, self._recorder, self.settings = loop, recorder, settings
        numbers = (int(row.get("calibration", 0)) for row in recorder.calibrations)
        self.n_done = max(numbers, default=0)
        self.in_force: int | None = None

    def calibrate(self, only: Sequence[Point] = ()) -> bool:
        """Run the tracker's calibration, or redo `only` these points. Say if it took effect."""
        for x, y in only:
            self._loop.log(f"calibration point redone {x:.0f} {y:.0f}")
        if only:
            took_effect = redo_points(self._loop, self.settings, only)
        else:
            took_effect = calibrate(self._loop, self.settings, self.n_done)
        self.n_done += 1
        # A tracker keeps its last calibration when a new one fails.
        if took_effect:
            self.in_force = self.n_done
        row = {
            "time_ms": self._loop.clock.now(),
            "kind": "calibration",
            "eye": "both",
            "result": "passed" if took_effect else "failed",
            "calibration": self.n_done,
        }
        self._recorder.add_calibrations([row])
        return took_effect

    def validate(self) -> Validation:
        """Measure the error on other targets than the calibration's."""
        validation = validate(self._loop, self.settings, max(self.n_done - 1, 0))
        self._add(validation.rows())
        return validation

    def check_drift(self) -> DriftCheck:
        """Check gaze on one target. The tracker must be started."""
        check = check_drift(self._loop, self.settings)
        self._add(check.rows())
        return check

    def _add(self, rows: Iterable[dict[str, object]]) -> None:
        self._recorder.add_calibrations([{**row, "calibration": self.in_force} for row in rows])
