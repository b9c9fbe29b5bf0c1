"""Question a recording that no eye or tracker could have given, whichever reader made it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze.data.arrays import Floats
from relgaze.data.readers.timing import RATE_TOLERANCE, stated_rates_hz, typical_interval_ms
from relgaze.data.recording import Recording, eye_prefixes
from relgaze.data.screen import Screen
from relgaze.data.wording import counted
from relgaze.errors import InputError, warn

_RATES_HZ = (5, 12_000)
# Medians outside these are a thousand times too small or too large.
_FIXATIONS_MS = (2, 30_000)
_NEARLY_ALL = 0.95
_FEWEST_SAMPLES = 30
_FEWEST_FIXATIONS = 10
_ROWS_LOOKED_AT = 20_000
# A longer step is a pause in recording, and says nothing of the rate.
_PAUSE_MS = 1000
_LEAST_SHARE_OF_DUE = 0.75
_LOST_CODES = (0, -1, -999, -9999, 9999, -32768, 1e8)
_FEWEST_AT_ZERO = 3
_NEAR_PX = 30
_MAPPING = "in config.yaml, under readers.columns"


def questioned(path: Path, recording: Recording, screen: Screen | None = None) -> Recording:
    """Return the recording without positions that are codes for lost gaze, and warn of doubts.

    Args:
        screen: what is known of it besides the recording's own.

    Raises:
        InputError: the samples' positions are fractions of the screen.
    """
    name = recording.name
    place = f"{path}, recording {name}" if name and name not in path.name else str(path)
    size_px = (screen or Screen()).completed_by(recording.screen).size_px
    recording = replace(
        recording,
        samples=_without_codes(place, recording.samples, "sample", size_px),
        fixations=_without_codes(place, recording.fixations, "fixation", size_px),
    )
    if _are_fractions(recording.samples):
        raise InputError(
            f"{place}: the positions are fractions of the screen, not pixels. Convert them, or "
            f"set `coordinates: normalised` {_MAPPING}."
        )
    for doubt in (
        *_of_fixations(recording.fixations),
        *_of_validity(recording),
        *_of_place(recording, size_px),
        *_of_rate(recording),
    ):
        warn(f"{place}: {doubt}")
    return recording


def questioned_fixations(path: Path, fixations: pd.DataFrame) -> pd.DataFrame:
    """Do what `questioned` does, for a table of fixations on its own."""
    return questioned(path, Recording("fixations", fixations=fixations)).fixations


def _without_codes(
    place: str, gaze: pd.DataFrame, noun: str, size_px: tuple[int, int] | None
) -> pd.DataFrame:
    codes: list[tuple[float, float]] = [(code, code) for code in _LOST_CODES]
    if size_px:
        # What -1 in fractions of the screen, and 0 from its bottom left, have become.
        codes += [(-size_px[0], -size_px[1]), (0, size_px[1])]
    for eye, prefix in eye_prefixes(gaze).items():
        x, y = (gaze[prefix + axis].to_numpy(float, na_value=np.nan) for axis in "xy")
        for code in codes:
            if (is_lost := _at_code(x, y, code)) is None:
                continue
            gaze = gaze.copy(deep=False)
            for name in gaze.columns.intersection([prefix + each for each in ("x", "y", "pupil")]):
                gaze[name] = gaze[name].mask(is_lost)
            count, whose = counted(int(is_lost.sum()), noun), f" of the {eye} eye" if prefix else ""
            warn(
                f"{place}: the position is exactly {code[0]:g}, {code[1]:g} in "
                f"{count}{whose}. Trackers write that for lost gaze, so it was "
                f"read as lost. To say so yourself, leave such cells empty, or list the code as "
                f"`missing` {_MAPPING}."
            )
    return gaze


def _at_code(x: Floats, y: Floats, code: tuple[float, float]) -> NDArray[np.bool_] | None:
    """Mark the positions on a code, unless the gaze seems merely to pass through that point."""
    if not (is_on := x == code[0]).any():
        return None
    is_on &= y == code[1]
    count = is_on.sum()
    if count < (_FEWEST_AT_ZERO if code[0] == 0 else 1):
        return None
    is_near = (x > code[0] - _NEAR_PX) & (x < code[0] + _NEAR_PX)
    is_near &= (y > code[1] - _NEAR_PX) & (y < code[1] + _NEAR_PX)
    return is_on if count > is_near.sum() - count else None


def _positions(gaze: pd.DataFrame) -> Floats:
    """Return known positions from all over a table, of either eye, as (positions, 2)."""
    some = gaze.iloc[:: len(gaze) // _ROWS_LOOKED_AT + 1]
    pairs = [some[[f"{at}x", f"{at}y"]] for at in eye_prefixes(gaze).values()]
    found = np.concatenate([np.empty((0, 2)), *(p.to_numpy(float, na_value=np.nan) for p in pairs)])
    return found[~np.isnan(found).any(axis=1)]


def _are_fractions(gaze: pd.DataFrame) -> bool:
    values = _positions(gaze).ravel()
    is_enough = (values % 1 != 0).sum() >= _FEWEST_SAMPLES
    return bool(is_enough and (np.abs(values) <= 2).mean() > _NEARLY_ALL)


def _of_fixations(fixations: pd.DataFrame) -> Iterator[str]:
    if _are_fractions(fixations):
        yield "the fixations' positions look like fractions of the screen. Convert them to pixels."
    if "end_ms" not in fixations:
        return
    durations = (fixations["end_ms"] - fixations["start_ms"]).dropna()
    if len(durations) and not _FIXATIONS_MS[0] <= durations.median() <= _FIXATIONS_MS[1]:
        median = durations.median()
        unit, code = ("seconds", "s") if median < _FIXATIONS_MS[0] else ("microseconds", "us")
        yield (
            f"a typical fixation lasts {median:,.6g} ms, so the times look like {unit}. Convert "
            f"them to milliseconds, or set `time_unit: {code}` {_MAPPING}."
        )
    is_rejected = fixations.get("accepted", pd.Series(dtype=bool)).eq(False)
    if len(is_rejected) >= _FEWEST_FIXATIONS and is_rejected.mean() >= _NEARLY_ALL:
        yield (
            f"{is_rejected.sum():,} of {len(fixations):,} fixations are marked as rejected. If "
            "they should count, correct or remove the column accepted."
        )


def _of_validity(recording: Recording) -> Iterator[str]:
    samples = recording.samples
    if len(samples) < _FEWEST_SAMPLES:
        return
    n_valid = max((samples[f"{at}x"].count() for at in eye_prefixes(samples).values()), default=0)
    if n_valid <= (1 - _NEARLY_ALL) * len(samples):
        yield (
            f"only {n_valid:,} of {len(samples):,} samples have a position. Either the tracker "
            "did not find the eyes, or the file's validity codes mean something else than was "
            f"assumed. In that case, name the columns and the codes that are `valid` {_MAPPING}."
        )


def _of_place(recording: Recording, size_px: tuple[int, int] | None) -> Iterator[str]:
    gaze = recording.samples if len(recording.samples) else recording.fixations
    positions = _positions(gaze)
    if len(positions) < _FEWEST_SAMPLES:
        return
    is_off = ((positions < 0) | (positions > (size_px or np.inf))).any(axis=1)
    # Gaze that counts from the centre has three quarters of the screen below zero.
    if is_off.mean() >= _NEARLY_ALL or (positions < 0).any(axis=1).mean() > 0.6:
        yield (
            f"{is_off.mean():.0%} of the gaze is off the screen. Check `screen.size_px`. If the "
            f"positions are no pixels from the top left, set `origin` or `coordinates` {_MAPPING}."
        )


def _of_rate(recording: Recording) -> Iterator[str]:
    samples = recording.samples.iloc[:_ROWS_LOOKED_AT]
    if len(samples) < _FEWEST_SAMPLES:
        return
    steps = np.diff(samples["time_ms"].to_numpy())
    for name in samples.columns.intersection(["trial", "block"]):
        steps[np.diff(pd.factorize(samples[name])[0]) != 0] = np.nan
    steps = steps[steps > 0]
    if not (interval_ms := typical_interval_ms(steps)):
        return
    rate_hz, stated = 1000 / interval_ms, stated_rates_hz(recording.blocks)
    running = steps[steps < _PAUSE_MS]
    if not _RATES_HZ[0] <= rate_hz <= _RATES_HZ[1]:
        unit = "seconds" if rate_hz > _RATES_HZ[1] else "microseconds or nanoseconds"
        yield (
            f"the samples come at {rate_hz:,.1f} Hz, so their times may be in another unit than "
            f"was assumed, such as {unit}. Convert them, or set `time_unit` {_MAPPING}."
        )
    elif len(stated) and not np.isclose(stated, rate_hz, rtol=RATE_TOLERANCE).any():
        yield (
            f"the file states {stated[0]:g} Hz, but its samples come at {rate_hz:,.1f} Hz. Their "
            "time stamps were believed. Check that no rows were removed or added."
        )
    elif len(running) >= _FEWEST_SAMPLES and interval_ms < _LEAST_SHARE_OF_DUE * running.mean():
        yield (
            f"the samples come at {rate_hz:,.1f} Hz, but their count over their span gives "
            f"{1000 / running.mean():,.1f} Hz. The rest counts as data loss. If rows were filtered "
            "out, export them all. If the stamps are times of arrival, name the tracker's own "
            f"clock as `time` {_MAPPING}."
        )
