"""The quality of the gaze signal, for each trial and eye."""

from collections import Counter, defaultdict
from dataclasses import astuple, dataclass, fields

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze.analysis.gaze import (
    Columns,
    Floats,
    gaze_columns,
    masked_eye,
    stretches,
    take,
    usual_interval_ms,
)
from relgaze.data.precision import mean_squared_steps, median_rms, skipped_rows
from relgaze.data.recording import Recording, eye_prefixes
from relgaze.data.screen import Screen

# A shorter loss is the tracker's flicker, and a longer one a look away.
_BLINK_MS = (50, 700)


@dataclass(frozen=True)
class _Quality:
    samples: int = 0
    duration_ms: float = np.nan
    data_loss: float = np.nan
    rms_s2s_px: float = np.nan
    rms_s2s_deg: float = np.nan
    sampling_rate_hz: float = np.nan
    effective_rate_hz: float = np.nan
    blinks: int | None = None


def measure_quality(recording: Recording, screen: Screen) -> pd.DataFrame:
    """A row for each trial and tracked eye. A recording without samples has none.

    Columns, after `trial` and `eye`:
        samples: rows, valid or not.
        duration_ms: the time recorded, holes included and pauses between blocks not.
        data_loss: the share of that time, 0 to 1, with no valid sample.
        rms_s2s_px, rms_s2s_deg: the root mean square distance between successive samples, as the
            median over windows of 50 ms, which leaves saccades out.
        sampling_rate_hz: the rate of rows, as measured.
        effective_rate_hz: valid samples a second.
        blinks: the tracker's own if the recording has any, or else losses of 50 to 700 ms.

    Args:
        recording: as from `read_recordings`.
        screen: its geometry, which turns pixels into degrees.

    Example:
        >>> from relgaze.data.readers import read_recordings
        >>> (recording,) = read_recordings("p01.asc")
        >>> quality = measure_quality(recording, recording.screen)
        >>> quality["sampling_rate_hz"].round().unique().tolist()
        [250.0]
    """
    samples = recording.samples
    columns = gaze_columns(samples)
    by_trial: defaultdict[str, list[Columns]] = defaultdict(list)
    for trial, rows in stretches(samples):
        if trial is not None:
            by_trial[trial].append(take(columns, rows))
    tracked = _tracked_eyes(recording)
    measured = [
        (trial, eye, *astuple(_measure(parts, prefix, screen.scale())))
        for trial, parts in by_trial.items()
        for eye, prefix in eye_prefixes(samples).items()
        if eye in tracked[trial]
    ]
    names = [field.name for field in fields(_Quality)]
    quality = pd.DataFrame(measured, columns=["trial", "eye", *names])
    if "trial" in recording.blinks and len(recording.blinks):
        quality["blinks"] = _own_blinks(recording.blinks, quality)
    return quality.astype(dict.fromkeys(names, float) | {"samples": int, "blinks": "Int64"})


def _tracked_eyes(recording: Recording) -> defaultdict[str, set[str]]:
    """Return each trial's tracked eyes: those that its blocks name, or else any that was seen.

    An export may have columns for an eye that was never tracked, and that is no loss of data.
    """
    samples, blocks = recording.samples, recording.blocks
    prefixes = eye_prefixes(samples)
    seen = {eye for eye, prefix in prefixes.items() if samples[f"{prefix}x"].count()}
    seen |= set(recording.blinks.get("eye", ())) & set(prefixes)
    tracked: defaultdict[str, set[str]] = defaultdict(lambda: seen or set(prefixes))
    if "eyes" in blocks and "block" in samples:
        of_block = dict(zip(blocks["block"], blocks["eyes"].astype(str), strict=True))
        named = defaultdict(set)
        for trial, rows in stretches(samples):
            named[trial].add(of_block.get(samples["block"].iloc[rows.start], "both"))
        tracked.update({t: eyes for t, eyes in named.items() if t and eyes <= set(prefixes)})
    return tracked


def _measure(parts: list[Columns], prefix: str, scale: tuple[float, float] | None) -> _Quality:
    n_rows = n_valid = blinks = 0
    duration_ms = rows_ms = valid_ms = 0.0
    windows: list[Floats] = [np.empty((0, 2))]
    for part in parts:
        time_ms, eye = part["time_ms"], masked_eye(part, prefix)
        n_rows += len(time_ms)
        usual_ms = usual_interval_ms(time_ms)
        if np.isnan(usual_ms):
            continue
        valid = ~np.isnan(eye["x"])
        steps = np.diff(time_ms)
        interval_ms, skips = skipped_rows(steps, usual_ms)
        n_valid += int(valid.sum())
        duration_ms += interval_ms * len(time_ms) + (steps[skips] - interval_ms).sum()
        rows_ms += interval_ms * len(time_ms)
        valid_ms += interval_ms * valid.sum()
        blinks += _count_blinks(time_ms, valid, interval_ms)
        windows.append(mean_squared_steps(eye["x"], eye["y"], skips, interval_ms))
    if not duration_ms:
        return _Quality(samples=n_rows)
    squares = np.concatenate(windows)
    return _Quality(
        samples=n_rows,
        duration_ms=duration_ms,
        data_loss=1 - valid_ms / duration_ms,
        rms_s2s_px=median_rms(squares),
        rms_s2s_deg=median_rms(squares / np.square(scale)) if scale else np.nan,
        sampling_rate_hz=1000 * n_rows / rows_ms,
        effective_rate_hz=1000 * n_valid / duration_ms,
        blinks=blinks,
    )


def _count_blinks(time_ms: Floats, valid: NDArray[np.bool_], interval_ms: float) -> int:
    """Losses of a blink's length. One that the trial's edge cuts counts by what is left of it."""
    edges = np.flatnonzero(np.diff(valid, prepend=True, append=True))
    lost_ms = time_ms[edges[1::2] - 1] - time_ms[edges[::2]] + interval_ms
    return int(((lost_ms >= _BLINK_MS[0]) & (lost_ms <= _BLINK_MS[1])).sum())


def _own_blinks(blinks: pd.DataFrame, quality: pd.DataFrame) -> list[int]:
    eyes = blinks["eye"].astype(object) if "eye" in blinks else [None] * len(blinks)
    counts = Counter(
        (str(trial), None if pd.isna(eye) else eye)
        for trial, eye in zip(blinks["trial"], eyes, strict=True)
    )
    return [
        counts[trial, eye] + counts[trial, None]
        for trial, eye in zip(quality["trial"], quality["eye"], strict=True)
    ]
