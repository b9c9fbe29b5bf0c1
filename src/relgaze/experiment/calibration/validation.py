"""How good a calibration is: accuracy, precision and data loss on fresh targets."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from relgaze.data.precision import Floats, mean_squared_steps, median_rms
from relgaze.data.recording import EYES
from relgaze.experiment.calibration import gaze
from relgaze.experiment.calibration.gaze import Point
from relgaze.experiment.calibration.settings import CalibrationSettings
from relgaze.experiment.calibration.targets import show_target, validation_points
from relgaze.experiment.loop import FrameLoop
from relgaze.experiment.texts import Texts, fill
from relgaze.experiment.trackers.base import Samples, TrackerError, View

# With less of its samples than this, a target's gaze is the edge of a blink rather than a fixation.
_LEAST_SHARE_SEEN = 0.25
_MOST_SAMPLES_KEPT = 100
_IN_ENGLISH = Texts()


@dataclass(frozen=True)
class TargetValidation:
    """One eye's gaze on one target. Its figures are NaN if the eye was not seen there.

    Attributes:
        point: the target, in pixels.
        gaze_px: the median gaze.
        spread_deg: the root mean square distance of the samples from their mean.
        samples_px: up to 100 of the samples, evenly spaced.
    """

    point: Point
    gaze_px: Point = (math.nan, math.nan)
    error_deg: float = math.nan
    spread_deg: float = math.nan
    samples_px: tuple[Point, ...] = field(default=(), repr=False)

    def is_poor(self, limits: CalibrationSettings) -> bool:
        """Tell whether this target alone would fail the validation."""
        return not self.error_deg <= limits.max_error_deg


@dataclass(frozen=True)
class EyeValidation:
    """The figures of one eye in a validation.

    Attributes:
        errors_deg: at each target in the order shown, or NaN where the eye was not seen.
        rms_s2s_deg: precision, as the root mean square distance between successive samples.
        data_loss: the share of the samples due, 0 to 1, that were invalid or never came.
        targets: the details of each, in the same order.
    """

    eye: str
    errors_deg: tuple[float, ...]
    rms_s2s_deg: float
    data_loss: float
    targets: tuple[TargetValidation, ...] = ()

    @property
    def tracked(self) -> bool:
        return self.data_loss < 1

    @property
    def mean_error_deg(self) -> float:
        """Accuracy, over the targets at which the eye was seen."""
        return float(np.nanmean(self.errors_deg)) if self._seen_at_any else math.nan

    @property
    def max_error_deg(self) -> float:
        return float(np.nanmax(self.errors_deg)) if self._seen_at_any else math.nan

    @property
    def _seen_at_any(self) -> bool:
        return not np.isnan(self.errors_deg).all()

    def faults(self, limits: CalibrationSettings, texts: Texts = _IN_ENGLISH) -> Iterator[str]:
        """Say in words each way in which the validation falls short."""
        if missed := int(np.isnan(self.errors_deg).sum()):
            yield fill(texts.fault_missed, missed=missed, targets=len(self.errors_deg))
        if self.mean_error_deg > limits.max_mean_error_deg:
            yield fill(texts.fault_mean, limit=f"{limits.max_mean_error_deg:g}°")
        if self.max_error_deg > limits.max_error_deg:
            yield fill(texts.fault_worst, limit=f"{limits.max_error_deg:g}°")
        if self.rms_s2s_deg > limits.max_rms_s2s_deg:
            yield fill(texts.fault_precision, limit=f"{limits.max_rms_s2s_deg:g}°")
        if self.data_loss > limits.max_data_loss:
            yield fill(texts.fault_loss, limit=f"{limits.max_data_loss:.0%}")


@dataclass(frozen=True)
class Validation:
    """The result for the left eye and the right, as of `time_ms`."""

    time_ms: float
    eyes: tuple[EyeValidation, ...]
    settings: CalibrationSettings

    @property
    def passed(self) -> bool:
        judged = self._judged()
        return bool(judged) and not any(any(eye.faults(self.settings)) for eye in judged)

    def rows(self) -> list[dict[str, object]]:
        """Return a row of the calibrations table for each tracked eye, or both if none was seen."""
        return [
            {
                "time_ms": self.time_ms,
                "kind": "validation",
                "eye": eye.eye,
                "mean_error_deg": eye.mean_error_deg,
                "max_error_deg": eye.max_error_deg,
                "rms_s2s_deg": eye.rms_s2s_deg,
                "data_loss": eye.data_loss,
                "result": "failed" if any(eye.faults(self.settings)) else "passed",
            }
            for eye in [eye for eye in self.eyes if eye.tracked or eye.eye == self.settings.eye]
            or self.eyes
        ]

    def summary(self, texts: Texts = _IN_ENGLISH) -> str:
        """Tell the experimenter the verdict, each eye's figures and the limits that it broke."""
        lines = [texts.validation_passed if self.passed else texts.validation_failed, ""]
        for eye in self.eyes:
            name = texts.left_eye if eye.eye == "left" else texts.right_eye
            if not eye.tracked:
                lines.append(fill(texts.eye_unseen, eye=name))
                continue
            angles = {
                "error": eye.mean_error_deg,
                "worst": eye.max_error_deg,
                "precision": eye.rms_s2s_deg,
            }
            figures = {key: _degrees(angle) for key, angle in angles.items()}
            lines.append(fill(texts.eye_figures, eye=name, loss=f"{eye.data_loss:.0%}", **figures))
            if eye not in self._judged():
                lines.append(texts.eye_not_judged)
            elif faults := ", ".join(eye.faults(self.settings, texts)):
                lines.append(fill(texts.eye_fails, faults=faults))
        return "\n".join(lines)

    def poor_targets(self) -> list[Point]:
        """Return the targets at which an eye that is judged was unseen or too far off."""
        targets = (target for eye in self._judged() for target in eye.targets)
        return list(dict.fromkeys(each.point for each in targets if each.is_poor(self.settings)))

    def _judged(self) -> list[EyeValidation]:
        return [eye for eye in self.eyes if eye.tracked and self.settings.eye in ("both", eye.eye)]


def validate(loop: FrameLoop, settings: CalibrationSettings, attempt: int = 0) -> Validation:
    """Show the validation targets, and measure gaze on each. It starts and stops the tracker."""
    scale = gaze.px_per_degree(loop.screen)
    points = validation_points(loop.display.size_px, settings, attempt)
    onsets_ms, samples = _record(loop, points, settings)
    # Samples are picked by their own times, since they reach us late.
    time_ms = samples["time_ms"]
    on_targets = [
        (point, samples[(start_ms <= time_ms) & (time_ms < start_ms + settings.sample_ms)])
        for point, start_ms in zip(points, np.add(onsets_ms, settings.settle_ms), strict=True)
    ]
    interval_ms, _ = gaze.timing(time_ms)
    eyes = tuple(_measure(eye, on_targets, scale, settings.sample_ms, interval_ms) for eye in EYES)
    return Validation(loop.clock.now(), eyes, settings)


def _record(
    loop: FrameLoop, points: list[Point], settings: CalibrationSettings
) -> tuple[list[float], Samples]:
    onsets_ms, polled = [], []
    loop.tracker.start(None)
    try:
        for point in points:
            onset_ms, on_target = show_target(loop, point, settings, settings.sample_ms)
            onsets_ms.append(onset_ms)
            polled += on_target
    except BaseException:
        # The experimenter may go on after this, so leave the tracker ready, and the cause in view.
        with suppress(TrackerError):
            loop.tracker.stop({})
        raise
    loop.tracker.stop({})
    polled.append(loop.collect())
    loop.present(View("blank"))
    return onsets_ms, np.concatenate(polled)


def _measure(
    eye: str,
    on_targets: list[tuple[Point, Samples]],
    scale: Point,
    sample_ms: float,
    interval_ms: float,
) -> EyeValidation:
    targets, squares = [], []
    n_seen = n_due = 0
    for point, samples in on_targets:
        offsets = gaze.offsets_deg(samples, eye, point, scale)
        seen = int((~np.isnan(offsets[:, 0])).sum())
        due = gaze.samples_due(len(samples), sample_ms, interval_ms)
        is_seen = seen >= _LEAST_SHARE_SEEN * due
        targets.append(_on_target(point, offsets, scale) if is_seen else TargetValidation(point))
        _, skips = gaze.timing(samples["time_ms"])
        squares.append(mean_squared_steps(offsets[:, 0], offsets[:, 1], skips, interval_ms))
        n_seen, n_due = n_seen + seen, n_due + due
    errors_deg = tuple(target.error_deg for target in targets)
    rms_s2s_deg = median_rms(np.concatenate(squares))
    return EyeValidation(eye, errors_deg, rms_s2s_deg, 1 - n_seen / n_due, tuple(targets))


def _on_target(point: Point, offsets: Floats, scale: Point) -> TargetValidation:
    seen = offsets[~np.isnan(offsets[:, 0])]
    kept = seen[:: math.ceil(len(seen) / _MOST_SAMPLES_KEPT)] * scale + point
    return TargetValidation(
        point,
        gaze.median_px(seen, point, scale),
        gaze.error_deg(seen),
        math.sqrt(seen.var(axis=0).sum()),
        tuple((x, y) for x, y in kept.tolist()),
    )


def _degrees(value: float) -> str:
    return "?" if math.isnan(value) else f"{value:.2f}°"
