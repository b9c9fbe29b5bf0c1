"""The check, before a trial, that gaze is still reported where the participant looks."""

import math
from dataclasses import dataclass

import numpy as np

from relgaze.data.precision import Floats
from relgaze.data.recording import EYES
from relgaze.experiment.calibration import gaze
from relgaze.experiment.calibration.gaze import Point
from relgaze.experiment.calibration.settings import CalibrationSettings
from relgaze.experiment.loop import FrameLoop
from relgaze.experiment.trackers.base import SAMPLE, Samples, View

# Of the samples due in the hold. The rest allows for noise and the tracker's flicker.
_LEAST_SHARE_NEAR = 0.8
# Older gaze is from before the tracker fell silent, and says nothing of the error now.
_STALE_MS = 1000


@dataclass(frozen=True)
class DriftCheck:
    """How a drift check ended. It corrects nothing.

    Attributes:
        error_deg: from the target to gaze in the last hold, or NaN if no eye was seen.
        eye: "left", "right", or "both" for the mean of those that were seen.
        target, gaze_px: the two ends of that error, in pixels.
    """

    time_ms: float
    passed: bool
    error_deg: float
    eye: str
    target: Point = (math.nan, math.nan)
    gaze_px: Point = (math.nan, math.nan)

    def rows(self) -> list[dict[str, object]]:
        """Return the check as rows of the calibrations table."""
        return [
            {
                "time_ms": self.time_ms,
                "kind": "drift check",
                "eye": self.eye,
                "mean_error_deg": self.error_deg,
                "max_error_deg": self.error_deg,
                "result": "passed" if self.passed else "failed",
            }
        ]


def check_drift(loop: FrameLoop, settings: CalibrationSettings) -> DriftCheck:
    """Show a target until gaze is held near it, or time is up. The tracker must be started."""
    scale = gaze.px_per_degree(loop.screen)
    x, y = np.round(np.multiply(settings.drift_target, loop.display.size_px)).tolist()
    onset_ms = loop.present(View("target", target=(x, y)))
    hold: Samples = np.empty(0, SAMPLE)

    def result(time_ms: float, passed: bool, offsets: Floats) -> DriftCheck:
        error_deg, gaze_px = gaze.error_deg(offsets), gaze.median_px(offsets, (x, y), scale)
        return DriftCheck(time_ms, passed, error_deg, settings.eye, (x, y), gaze_px)

    while True:
        frame = loop.frame()
        if len(frame.samples):
            # The hold ends at the newest sample rather than now, since samples reach us late.
            start_ms = frame.samples["time_ms"][-1] - settings.drift_hold_ms
            hold = np.concatenate([hold, frame.samples])
            hold = hold[hold["time_ms"] > start_ms]
            if start_ms >= onset_ms:
                offsets = _offsets(hold, settings.eye, (x, y), scale)
                if _is_held(hold["time_ms"], offsets, settings):
                    return result(frame.time_ms, True, offsets)
        if frame.time_ms >= onset_ms + settings.drift_timeout_ms:
            hold = hold[hold["time_ms"] > frame.time_ms - _STALE_MS]
            return result(frame.time_ms, False, _offsets(hold, settings.eye, (x, y), scale))


def _offsets(samples: Samples, eye: str, target: Point, scale: Point) -> Floats:
    if eye != "both":
        return gaze.offsets_deg(samples, eye, target, scale)
    left, right = (gaze.offsets_deg(samples, one, target, scale) for one in EYES)
    return np.where(np.isnan(left), right, np.where(np.isnan(right), left, (left + right) / 2))


def _is_held(time_ms: Floats, offsets: Floats, settings: CalibrationSettings) -> bool:
    near = np.hypot(offsets[:, 0], offsets[:, 1]) <= settings.max_drift_deg
    # The newest sample too, or the text could appear in a blink or as the eyes leave.
    if not near[-1] or near.mean() < _LEAST_SHARE_NEAR:
        return False
    interval_ms, _ = gaze.timing(time_ms)
    due = gaze.samples_due(len(near), settings.drift_hold_ms, interval_ms)
    return bool(near.sum() >= _LEAST_SHARE_NEAR * due)
