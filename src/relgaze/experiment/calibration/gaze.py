"""Gaze as seen from a target, in degrees."""

import math

import numpy as np
from numpy.typing import NDArray

from relgaze.data.precision import Floats, skipped_rows
from relgaze.data.screen import Screen
from relgaze.errors import InputError
from relgaze.experiment.trackers.base import Samples

Point = tuple[float, float]

# The slowest trackers run at 30 Hz. Sparser samples are the remains of a faster stream.
_LONGEST_INTERVAL_MS = 40.0


def px_per_degree(screen: Screen) -> Point:
    """Return the screen's scale, without which no threshold in degrees means anything."""
    if scale := screen.scale():
        return scale
    raise InputError(
        "Calibration is judged in degrees, but the screen's geometry is unknown. Measure the "
        "picture and its distance from the eyes, and give size_cm and distance_cm under 'screen' "
        "in config.yaml."
    )


def offsets_deg(samples: Samples, eye: str, target: Point, scale: Point) -> Floats:
    """Return gaze less the target in degrees, across and down, shaped (samples, 2).

    Both are NaN where either is lost.
    """
    offsets = (np.column_stack([samples[f"{eye}_x"], samples[f"{eye}_y"]]) - target) / scale
    offsets[~np.isfinite(offsets).all(axis=1)] = np.nan
    return offsets


def error_deg(offsets: Floats) -> float:
    """Return how far the median gaze lies from the target.

    The median ignores the edges of a blink.
    """
    seen = offsets[~np.isnan(offsets[:, 0])]
    return math.hypot(*np.median(seen, axis=0)) if len(seen) else math.nan


def median_px(offsets: Floats, target: Point, scale: Point) -> Point:
    """Return the pixel of the median gaze, or NaN if none was seen."""
    seen = offsets[~np.isnan(offsets[:, 0])]
    x, y = np.median(seen, axis=0) * scale + target if len(seen) else (math.nan, math.nan)
    return float(x), float(y)


def timing(time_ms: Floats) -> tuple[float, NDArray[np.bool_]]:
    """Return the interval at which samples are due, and the steps between them that skip one."""
    steps = np.diff(time_ms)
    if not (steps > 0).any():
        return _LONGEST_INTERVAL_MS, np.ones(len(steps), dtype=bool)
    interval_ms, skips = skipped_rows(steps, float(np.median(steps[steps > 0])))
    return min(interval_ms, _LONGEST_INTERVAL_MS), skips


def samples_due(arrived: int, duration_ms: float, interval_ms: float) -> int:
    """Return how many samples a span should hold, so that those that never came count as lost."""
    return max(arrived, int(duration_ms / interval_ms))
