"""One gaze signal from a table of samples: its continuous stretches, and its eyes combined."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze._core import fixations as core
from relgaze.data.recording import eye_prefixes
from relgaze.data.scrolling import SCROLL, scroll_of
from relgaze.data.scrolling import in_document as in_document

Floats = NDArray[np.float64]
Columns = Mapping[str, Floats]

_POSITION = ("x", "y")


def combine_eyes(samples: pd.DataFrame) -> pd.DataFrame:
    """`time_ms, x, y, pupil` for each row of `samples`, with its `trial, block, scroll_y`.

    Each value is the mean of the eyes. Where one eye is lost, the other stands in for both,
    shifted by half their recent difference, so that the signal does not jump. Positions are on
    the screen: `in_document` puts them on a document that scrolls.
    """
    channels = (*_POSITION, "pupil")
    kept = {name: samples[name] for name in ("time_ms", "trial", "block") if name in samples}
    scroll = {SCROLL: scroll_of(samples)} if SCROLL in samples else {}
    combined = {name: np.full(len(samples), np.nan) for name in channels}
    if eye_prefixes(samples):
        columns = gaze_columns(samples)
        for rows in _spans(samples):
            values = EyeCombiner(channels).combine(take(columns, rows))
            for name in channels:
                combined[name][rows] = values[name]
    table = {"time_ms": np.nan, **kept, **combined, **scroll}
    return pd.DataFrame(table, index=samples.index, copy=False)


class EyeCombiner:
    """Combines the eyes of one stretch, chunk by chunk, looking only backward."""

    def __init__(self, channels: tuple[str, ...] = _POSITION) -> None:
        self._memory = {name: np.zeros(5) for name in channels}

    def combine(self, columns: Columns) -> dict[str, Floats]:
        """Each channel's values for the next rows, given as by `gaze_columns`."""
        prefixes = [prefix for prefix in ("left_", "right_") if f"{prefix}x" in columns] or [""]
        eyes = [masked_eye(columns, prefix, tuple(self._memory)) for prefix in prefixes]
        if len(eyes) == 1:
            return eyes[0]
        left, right = eyes
        combined = {name: np.empty_like(left[name]) for name in self._memory}
        for name, memory in self._memory.items():
            core.combine(memory, columns["time_ms"], left[name], right[name], combined[name])
        return combined


def masked_eye(
    columns: Columns, prefix: str, channels: tuple[str, ...] = _POSITION
) -> dict[str, Floats]:
    """One eye's channels, NaN wherever either coordinate is lost. A pupil of 0 is lost too."""
    seen = np.isfinite(columns[f"{prefix}x"]) & np.isfinite(columns[f"{prefix}y"])
    masked = {}
    for name in channels:
        values = columns[prefix + name] if prefix + name in columns else np.full(len(seen), np.nan)
        valid = seen & (values > 0) if name == "pupil" else seen
        masked[name] = values if valid.all() else np.where(valid, values, np.nan)
    return masked


def gaze_columns(samples: pd.DataFrame) -> dict[str, Floats]:
    """The time, and each eye's position and pupil, as arrays. Those of float64 are not copied."""
    prefixes = eye_prefixes(samples).values()
    names = ["time_ms", *(prefix + name for prefix in prefixes for name in (*_POSITION, "pupil"))]
    return {
        name: np.ascontiguousarray(samples[name], dtype=np.float64)
        for name in names
        if name in samples
    }


def usual_interval_ms(time_ms: Floats) -> float:
    """The mean time between rows, holes aside. NaN if time never advances."""
    steps = np.diff(time_ms)
    rising = steps[steps > 0]
    if not len(rising):
        return np.nan
    longest = max(core.longest_interval_ms(median := np.median(rising)), median)
    return float(steps[(steps >= 0) & (steps <= longest)].mean())


def take(columns: Columns, rows: slice) -> dict[str, Floats]:
    return {name: values[rows] for name, values in columns.items()}


def stretches(samples: pd.DataFrame) -> Iterator[tuple[str | None, slice]]:
    """Yield each stretch of rows in one trial and block, after its trial: None outside any."""
    spans = _spans(samples)
    starts = [rows.start for rows in spans]
    trials = samples["trial"].array[starts].tolist() if "trial" in samples else ["1"] * len(starts)
    for trial, rows in zip(trials, spans, strict=True):
        yield None if pd.isna(trial) else str(trial), rows


def _spans(samples: pd.DataFrame) -> list[slice]:
    if samples.empty:
        return []
    changes = np.zeros(len(samples) - 1, dtype=bool)
    for name in ("trial", "block"):
        if name in samples:
            codes = _codes(samples[name])
            changes |= codes[1:] != codes[:-1]
    bounds = [0, *(np.flatnonzero(changes) + 1).tolist(), len(samples)]
    return [slice(start, stop) for start, stop in pairwise(bounds)]


def _codes(column: pd.Series) -> NDArray[np.integer]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu":
        return column.to_numpy()
    return pd.factorize(column)[0]
