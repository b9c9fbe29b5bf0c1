"""Put samples' time stamps in rising order, and measure their rate."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze.data.arrays import Floats
from relgaze.data.precision import longest_step_ms
from relgaze.data.readers.checks import taken
from relgaze.data.text import Table
from relgaze.data.wording import counted
from relgaze.errors import warn

RATE_TOLERANCE = 0.03
"""A stated rate within this share of the measured one is right."""

# A sample that comes later than this is no late packet: the clock has started again.
_MAX_LATE_INTERVALS = 10
# 2000 Hz in stamps rounded to 10 ms.
_MAX_REPEATS = 20
_STAMPS_LOOKED_AT = 10_000
# Samples that are closer than this share of their interval arrived together.
_BUNCHED_SHARE = 0.25
_RESTARTED = (
    "is earlier than the time before it. If the clock starts again here, give these rows a trial "
    "or a file of their own. Otherwise sort the rows by time."
)


def with_rising_time(table: Table, clocks: NDArray[Any]) -> pd.DataFrame:
    """Return the rows, with `time_ms` rising strictly among those that share a clock.

    None is dropped.

    Samples that came a little late are sorted in. Those that share a stamp are spread evenly over
    the interval that follows, and those stamped in bunches over the time before. All give a
    warning.

    Args:
        clocks: (rows,). A number for each trial or recording within which time must rise.
    """
    rows = table.rows
    time = rows["time_ms"].to_numpy()
    changes = clocks[1:] != clocks[:-1]
    firsts = np.flatnonzero(np.append(True, changes))
    runs = defaultdict(list)
    for first, stop in zip(firsts, [*firsts[1:], len(rows)], strict=True):
        runs[clocks[first]].append((first, stop))
    if len(runs) == len(firsts) and (changes | (time[1:] > time[:-1])).all():
        return _unbunched(table)

    time = time.copy()
    source = np.arange(len(rows), dtype=np.int32)
    late, repeated = [], []
    for spans in runs.values():
        at = np.concatenate([np.arange(*span, dtype=np.int32) for span in spans])
        if len(behind := _late_samples(table, at, time[at])):
            late.append(behind)
            source[at] = at[np.argsort(time[at], kind="stable")]
            time[at] = time[source[at]]
        if len(again := source[at[1:][np.diff(time[at]) == 0]]):
            repeated.append(again)
            time[at] = _spread(table, source[at], time[at])
    for found, what in (
        (late, "came after later ones, and had to be sorted in"),
        (repeated, "repeated a time stamp, and had to be spread over the next interval"),
    ):
        if found:
            lines = rows.index[np.concatenate(found)]
            warn(f"{table.path}, from line {lines.min()}: {counted(len(lines), 'sample')} {what}.")
    rows = taken(rows, source) if late else rows
    rows["time_ms"] = time
    return rows


def typical_interval_ms(steps: Floats) -> float | None:
    """Return the mean of the steps between time stamps, leaving out holes.

    None if there is no step.

    The median would make 300 Hz in whole milliseconds 333 Hz.
    """
    steps = steps[steps > 0]
    if not len(steps):
        return None
    median = float(np.median(steps))
    # A step of twice the median is a lost sample, unless the stamps are too coarse to tell.
    is_coarse = median <= 2 and bool((steps == steps.round()).all())
    even_ms = median + 1 if is_coarse and median == 1 else 1.6 * median
    return float(steps[steps <= longest_step_ms(steps, even_ms)].mean())


def stated_rates_hz(blocks: pd.DataFrame) -> Floats:
    """Return the rates that a recording's blocks state, that of the most samples first."""
    if "rate_hz" not in blocks:
        return np.empty(0)
    counts = (blocks["end_ms"] - blocks["start_ms"]) * blocks["rate_hz"]
    by_rate = counts.groupby(blocks["rate_hz"]).sum().sort_values(ascending=False)
    return by_rate.index.to_numpy(float)


def without_stray_times(table: Table) -> Table:
    """Leave out the few samples whose time is empty, or far from that of both their neighbours."""
    table = table.without(table.rows["time_ms"].isna(), "time_ms", "is empty. Fill it in.")
    time = table.rows["time_ms"].to_numpy()
    back = np.flatnonzero(time[1:] < time[:-1])
    if not len(back):
        return table
    near_ms = _MAX_LATE_INTERVALS * (typical_interval_ms(np.diff(time[:_STAMPS_LOOKED_AT])) or 0)
    at = np.union1d(back, back + 1)
    at = at[(at > 0) & (at < len(time) - 1)]
    before, after = time[at - 1], time[at + 1]
    is_bridged = (before <= after) & (after - before <= near_ms)
    is_stray = np.zeros(len(time), bool)
    is_stray[at] = is_bridged & ((time[at] < before - near_ms) | (time[at] > after + near_ms))
    return table.without(is_stray, "time_ms", "is far from the times around it. Correct it.")


def last_interval_ms(time: Floats) -> float:
    """Return how long the last sample of a series of time stamps lasts."""
    return typical_interval_ms(np.diff(time[-1000:])) or 1.0


def _unbunched(table: Table) -> pd.DataFrame:
    """Return the rows, evenly spaced if they were stamped as they arrived, several at a time."""
    rows = table.rows
    time = rows["time_ms"].to_numpy()
    some = np.diff(time[:_STAMPS_LOOKED_AT])
    interval = typical_interval_ms(some)
    if not interval or (some < _BUNCHED_SHARE * interval).mean() < 0.4:
        return rows
    steps = np.diff(time)
    longest = longest_step_ms(some, interval)
    is_break = np.concatenate([[True], (steps <= 0) | (steps > longest), [True]])
    # The last sample of a bunch has waited least.
    ends_bunch = np.append(steps >= _BUNCHED_SHARE * interval, True)
    kept = np.flatnonzero(is_break[:-1] | is_break[1:] | ends_bunch)
    rows["time_ms"] = np.interp(np.arange(len(time)), kept, time[kept])
    warn(
        f"{table.path}: the samples were stamped in bunches, as they arrived, and had to be spread "
        "evenly. If the file has the tracker's own clock too, name that as `time` in config.yaml, "
        "under readers.columns."
    )
    return rows


def _late_samples(table: Table, at: NDArray[np.int32], time: Floats) -> NDArray[np.int32]:
    lag = np.maximum.accumulate(time) - time
    if not lag.any():
        return at[:0]
    interval = typical_interval_ms(np.diff(time)) or 0.0
    restarts = (lag > _MAX_LATE_INTERVALS * interval) | ((lag > 1.5 * interval) & (time <= time[0]))
    if restarts.any():
        raise table.error(table.rows.index[at[restarts.argmax()]], "time_ms", _RESTARTED)
    return at[lag > 0]


def _spread(table: Table, at: NDArray[np.int32], time: Floats) -> Floats:
    firsts = np.flatnonzero(np.append(True, time[1:] != time[:-1]))
    stamps, counts = time[firsts], np.diff(firsts, append=len(time))
    if len(stamps) == 1 or counts.max() > _MAX_REPEATS:
        raise table.error(
            table.rows.index[at[firsts[counts.argmax()]]],
            "time_ms",
            f"is the time of {counts.max():,} samples. A spreadsheet may have rounded the stamps: "
            "use the file as the tracker wrote it.",
        )
    steps = np.diff(stamps)
    usual = np.median(steps)
    ranks = np.arange(len(time)) - np.repeat(firsts, counts)
    waits = steps / counts[1:]
    if np.median(np.abs(waits / np.median(waits) - 1)) < np.median(np.abs(steps / usual - 1)) / 2:
        # The longer the wait, the more samples: they bear the time of their arrival.
        wait = np.median(waits)
        shares = np.minimum(np.append(wait, waits), 2 * wait)
        if waits[-1] > wait and steps[-1] <= steps[:-1].max(initial=0):
            # The recording's end cut the last bunch short.
            stamps[-1], shares[-1] = stamps[-2] + counts[-1] * wait, wait
        behind = np.repeat(counts - 1, counts) - ranks
        return np.repeat(stamps, counts) - behind * np.repeat(shares, counts)
    shares = np.minimum(np.append(steps, usual), usual) / counts
    return time + ranks * np.repeat(shares, counts)
