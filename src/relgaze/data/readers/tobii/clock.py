"""The unit of Tobii's time stamps, and the fractions that its milliseconds lack."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze.data.arrays import Floats

_STAMPS_LOOKED_AT = 100_000
# Rounding to milliseconds, and a little jitter.
_AGREEMENT_MS = 2.0
_LONGEST_FIXATION_MS = 5000
# In whole milliseconds, faster samples cannot be told from the rows between them.
_SHORTEST_INTERVAL_MS = 2.5


def units_per_ms(stamps: Floats, default: float) -> float:
    """1000 for microseconds, and so on, from the step between samples.

    Trackers run at 10 to 2000 Hz, so the steps in one unit never reach those in the next.
    """
    steps = np.diff(stamps[:_STAMPS_LOOKED_AT])
    steps = steps[steps > 0]
    if not len(steps):
        return default
    step = np.median(steps)
    return next((unit for unit in (1e-3, 1.0, 1e3) if step < 250 * unit), 1e6)


def lists_events_in_ms(rows: pd.DataFrame) -> bool:
    """Tell whether each row is an eye movement, as far from the next as it lasts in milliseconds.

    Such rows are a few hundred milliseconds apart, as fast samples are in microseconds.
    """
    if (
        "duration" not in rows
        or len(rows := rows[:_STAMPS_LOOKED_AT].dropna(subset="duration")) < 2
    ):
        return False
    marks = rows.filter(["duration", "index", "fixation_x"]).fillna(0).to_numpy()
    is_new = (marks[1:] != marks[:-1]).any(axis=1)
    step, duration = rows["time_ms"].diff().median(), rows["duration"].median()
    return bool(is_new.mean() > 0.5 and step <= 20 * duration <= 20 * _LONGEST_FIXATION_MS)


def on_the_beat(time_ms: Floats, has_gaze: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Mark the rows with gaze, and of the others the nearest to each time that a sample was due.

    Where no column says so, only its time tells a lost sample from a row of the mouse.
    """
    seen = time_ms[has_gaze]
    steps = np.diff(seen[:_STAMPS_LOOKED_AT])
    if has_gaze.all() or not len(steps := steps[steps > 0]):
        return np.ones(len(time_ms), bool)
    interval = steps[steps <= 1.5 * np.quantile(steps, 0.1) + 1].mean()
    if interval < _SHORTEST_INTERVAL_MS and not (seen % 1).any():
        return np.ones(len(time_ms), bool)
    empty = np.flatnonzero(~has_gaze)
    time, gap = time_ms[empty], np.cumsum(has_gaze)[empty]
    before, after = np.append(np.nan, seen)[gap], np.append(seen, np.nan)[gap]
    is_between = (before <= time) & (time <= after) & (before < after)
    n_steps = np.where(is_between, np.maximum(((after - before) / interval).round(), 1), np.nan)
    origin = np.where((before <= time) | np.isnan(after), before, after)
    beats = (time - origin) / np.where(is_between, (after - before) / n_steps, interval)
    due = pd.DataFrame({"gap": gap, "beat": beats.round(), "off": np.abs(beats - beats.round())})
    due = due[(due["beat"] != 0) & (due["beat"] != n_steps)].sort_values("off", kind="stable")
    is_sample = has_gaze.copy()
    is_sample[empty[due.drop_duplicates(["gap", "beat"]).index]] = True
    # The beat drifts in a long loss, but a row of the mouse always crowds a sample.
    has_room = np.abs(np.diff(time_ms, prepend=-np.inf, append=np.inf)) > 0.7 * interval
    is_sample |= has_room[:-1] & has_room[1:]
    # A row on its own, such as that of the recording's start, is an event.
    kept = np.flatnonzero(is_sample)
    is_apart = np.abs(np.diff(time_ms[kept], prepend=-np.inf, append=np.inf)) > 2.5 * interval
    is_sample[kept[is_apart[:-1] & is_apart[1:]]] = False
    return is_sample | has_gaze


def refined(time_ms: Floats, fine: Floats) -> Floats:
    """Whole milliseconds, with their fractions restored from a finer clock if that agrees.

    The result stays on the clock of `time_ms`, which the events are on.
    """
    if not len(fine) or np.isnan(fine).any() or (time_ms % 1).any():
        return time_ms
    result = fine / units_per_ms(fine, default=1000)
    # Studio has a column with the very same origin.
    if not _agree(result, time_ms):
        result -= result[0]
        some = slice(None, None, len(fine) // _STAMPS_LOOKED_AT + 1)
        result += np.median(time_ms[some] - result[some])
        if not _agree(result, time_ms) and np.ptp(result[some]):
            # The tracker's clock drifts against the computer's.
            slope, intercept = np.polyfit(result[some], time_ms[some], 1)
            result *= slope
            result += intercept
    return result.round(3, out=result) if _agree(result, time_ms) else time_ms


def _agree(one: Floats, other: Floats) -> bool:
    parts = (slice(at, at + _STAMPS_LOOKED_AT) for at in range(0, len(one), _STAMPS_LOOKED_AT))
    return all(np.abs(one[part] - other[part]).max() <= _AGREEMENT_MS for part in parts)
