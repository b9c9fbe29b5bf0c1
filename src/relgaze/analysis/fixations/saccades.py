"""Saccades: the movements between fixations."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze._core import fixations as core
from relgaze.analysis.fixations.detection import uses_own_events
from relgaze.analysis.fixations.eyes import chosen_columns, own_events
from relgaze.analysis.fixations.settings import FixationSettings
from relgaze.analysis.gaze import EyeCombiner, Floats, stretches, take, usual_interval_ms
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen

_COLUMNS = ["trial", "start_ms", "end_ms", "start_x", "start_y", "end_x", "end_y"]
_VELOCITY_WINDOW_MS = 6
# A longer time between fixations holds more than one movement, or a blink.
_LONGEST_MS = 200


def find_saccades(
    recording: Recording,
    fixations: pd.DataFrame,
    screen: Screen,
    settings: FixationSettings | None = None,
) -> pd.DataFrame:
    """The saccades between `fixations`, which come from `find_fixations` with the same settings.

    The columns are `trial, start_ms, end_ms, start_x, start_y, end_x, end_y, duration_ms,
    amplitude_deg, direction_deg, peak_velocity_deg_s`. Direction is anticlockwise from rightward.
    Where the fixations are the tracker's own, so are the saccades, if it gives any.

    Args:
        recording: as from `read_recordings`.
        screen: its geometry, which turns pixels into degrees.
        settings: the detector and its limits. By default, as in a new config.yaml.

    Example:
        >>> from relgaze.analysis.fixations import find_fixations
        >>> from relgaze.data.readers import read_recordings
        >>> (recording,) = read_recordings("p01.asc")
        >>> fixations = find_fixations(recording, recording.screen)
        >>> saccades = find_saccades(recording, fixations, recording.screen)
        >>> round(float(saccades["amplitude_deg"].median()))
        4
    """
    settings = settings or FixationSettings()
    scale = np.array(screen.scale() or (np.nan, np.nan))
    if uses_own_events(recording, settings) and not recording.saccades.empty:
        saccades = own_events(recording.saccades, recording, settings.eye)[_COLUMNS]
        peaks, _ = _look_at_samples(saccades, recording.samples, scale, settings)
    else:
        saccades = _between(fixations[fixations["reason"].fillna("") != "merged"])
        peaks, broken = _look_at_samples(saccades, recording.samples, scale, settings)
        saccades, peaks = saccades[~broken].reset_index(drop=True), peaks[~broken]
    across = saccades["end_x"] - saccades["start_x"]
    up = saccades["start_y"] - saccades["end_y"]
    return saccades.assign(
        duration_ms=saccades["end_ms"] - saccades["start_ms"],
        amplitude_deg=np.hypot(across / scale[0], up / scale[1]),
        direction_deg=np.degrees(np.arctan2(up, across)),
        peak_velocity_deg_s=peaks,
    ).round(4)


def _between(fixations: pd.DataFrame) -> pd.DataFrame:
    following = fixations.shift(-1)
    sources = [fixations["trial"], fixations["end_ms"], following["start_ms"]]
    sources += [fixations["x"], fixations["y"], following["x"], following["y"]]
    saccades = pd.DataFrame(dict(zip(_COLUMNS, sources, strict=True)))
    direct = (saccades["end_ms"] - saccades["start_ms"]).between(0, _LONGEST_MS)
    return saccades[direct & (fixations["trial"] == following["trial"])].reset_index(drop=True)


def _look_at_samples(
    saccades: pd.DataFrame, samples: pd.DataFrame, scale: Floats, settings: FixationSettings
) -> tuple[Floats, NDArray[np.bool_]]:
    """Find each saccade's peak velocity, and whether a hole, block's end or blink breaks it."""
    peaks = np.full(len(saccades), np.nan)
    broken = np.full(len(saccades), not samples.empty)
    if samples.empty:
        return peaks, broken
    columns = chosen_columns(samples, settings.eye)
    spans = saccades[["start_ms", "end_ms"]].to_numpy(dtype=float)
    by_trial = saccades.groupby("trial").indices
    for trial, rows in stretches(samples):
        if trial not in by_trial:
            continue
        time_ms = columns["time_ms"][rows]
        gaze = EyeCombiner().combine(take(columns, rows))
        usual_ms = usual_interval_ms(time_ms)
        lag = max(1, round(_VELOCITY_WINDOW_MS / usual_ms)) if usual_ms > 0 else 1
        for i in by_trial[trial]:
            first = np.searchsorted(time_ms, spans[i, 0], side="left") - 1
            last = np.searchsorted(time_ms, spans[i, 1], side="right")
            if first < 0 or last >= len(time_ms) or last <= first:
                continue
            part = slice(first, last + 1)
            times, x, y = time_ms[part], gaze["x"][part] / scale[0], gaze["y"][part] / scale[1]
            lost_ms = np.isnan(gaze["x"][part]).sum() * usual_ms
            hole = np.diff(times).max() > core.longest_interval_ms(usual_ms)
            broken[i] = hole or lost_ms > settings.max_gap_ms / 2
            if not hole and not lost_ms:
                peaks[i] = _peak_velocity(times, x, y, min(lag, len(times) - 1))
    return peaks, broken


def _peak_velocity(time_ms: Floats, x: Floats, y: Floats, lag: int) -> float:
    seconds = (time_ms[lag:] - time_ms[:-lag]) / 1000
    degrees = np.hypot(x[lag:] - x[:-lag], y[lag:] - y[:-lag])
    return float((degrees / np.where(seconds > 0, seconds, np.inf)).max())
