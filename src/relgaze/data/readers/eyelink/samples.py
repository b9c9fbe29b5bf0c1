"""From rows of numbers to samples: which rows are sound, and which eye each column is."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.data.readers.eyelink.messages import ScreenEdges
from relgaze.data.readers.eyelink.rows import FLAGS_OF_ONE_EYE, FLAGS_OF_TWO_EYES
from relgaze.data.readers.eyelink.transcript import RecordingBlock, Transcript
from relgaze.data.recording import EYES
from relgaze.errors import InputError

_Bytes = NDArray[np.uint8]
_MEASURES = ("x", "y", "pupil")
_TYPICAL_ROWS = 2001


@dataclass(frozen=True)
class RisingSpan:
    """Samples whose time rises: a block, or a part of one in which the clock starts again.

    Attributes:
        source: which of the transcript's blocks it is, or is part of.
        rows: its place in the columns.
    """

    block: RecordingBlock
    source: int
    rows: slice


def read_samples(
    transcript: Transcript, frames: list[ScreenEdges], warn: Callable[[str], None]
) -> tuple[dict[str, Floats], list[RisingSpan]]:
    """Return the columns of the samples table, and its runs.

    Damaged rows join the transcript's list.
    """
    blocks = transcript.blocks
    bounds = [*(block.first_row for block in blocks), len(transcript.rows)]
    columns, widths, flags = transcript.rows.take()
    is_sound = np.ones(len(widths), dtype=bool)
    parts = []
    for source, (block, frame) in enumerate(zip(blocks, frames, strict=True)):
        rows = slice(bounds[source], bounds[source + 1])
        restarts: list[int] = []
        if rows.stop > rows.start:
            block.eyes = _check_shapes(block, widths[rows], flags[rows], is_sound[rows], warn)
            restarts = _check_times(columns[0][rows], is_sound[rows], block.rate_hz)
            for eye in range(len(block.eyes)):
                x, y, pupil = (column[rows] for column in columns[1 + 3 * eye : 4 + 3 * eye])
                _to_pixels(x, y, pupil, block, frame)
        edges = [rows.start, *(rows.start + row for row in restarts), rows.stop]
        parts += [(source, start, stop) for start, stop in pairwise(edges)]
        if restarts:
            line = transcript.rows.lines_of(np.array(edges[1:2]))[0]
            warn(f"has a clock that goes back at line {line}. A new block and trial start there.")

    damaged = np.flatnonzero(~is_sound)
    transcript.damaged_lines += transcript.rows.lines_of(damaged)
    if len(damaged):
        for at in range(len(columns)):
            columns[at] = columns[at][is_sound]

    runs = []
    for source, start, stop in parts:
        block = replace(blocks[source], first_row=start)
        if start > bounds[source]:
            block.start_ms = math.nan
        if stop < bounds[source + 1]:
            block.end_ms = math.nan
        first, last = np.searchsorted(damaged, [start, stop]).tolist()
        runs.append(RisingSpan(block, source, slice(start - first, stop - last)))
        _measure(block, columns[0][runs[-1].rows])
    return _by_eye(columns, [run for run in runs if run.rows.stop > run.rows.start]), runs


def _check_shapes(
    block: RecordingBlock,
    widths: _Bytes,
    flags: _Bytes,
    is_sound: Bools,
    warn: Callable[[str], None],
) -> tuple[str, ...]:
    """Mark the rows whose columns differ from the usual ones, and give the eyes of those."""
    shapes = flags.astype(np.uint16) << 8 | widths
    usual = int(shapes[0])
    if not (shapes == usual).all():
        counts = np.bincount(shapes)
        # Only the first rows may lack the flags, so rows that have them are the better guide.
        has_flags = counts[256:].sum() > 1 or flags[-1]
        usual = int(counts[256:].argmax()) + 256 if has_flags else int(counts.argmax())
    n_flags, width = divmod(usual, 256)

    eyes = block.eyes
    if width < 6 or n_flags == FLAGS_OF_ONE_EYE:
        eyes = eyes if len(eyes) == 1 else ("unknown",)
    elif n_flags == FLAGS_OF_TWO_EYES:
        eyes = EYES
    elif not eyes:
        eyes = EYES
        warn(
            "has neither a header nor status flags, and its first six numbers were taken for two "
            "eyes. If it holds one eye's velocities instead, convert it again with its header."
        )

    np.equal(shapes, usual, out=is_sound)
    first = int(is_sound.argmax())
    is_sound[:first] = (flags[:first] == 0) & (widths[:first] == width) & (n_flags > 0)
    if n_flags:
        # Rows that lack the flags may lack later columns too, but then they agree with each other.
        lead = shapes[:first]
        if first > 1 and (lead == lead[0]).all() and 3 * len(eyes) <= lead[0] < 256:
            is_sound[:first] = True
    return eyes


def _check_times(times: Floats, is_sound: Bools, rate_hz: float) -> list[int]:
    """Part the twin times of 2000 Hz, mark stray ones, and give where the clock restarts."""
    if (times[1:] > times[:-1]).all():
        return []
    if not is_sound.all():
        rows = np.flatnonzero(is_sound)
        sound_times, still_sound = times[rows], is_sound[rows]
        restarts = _check_times(sound_times, still_sound, rate_hz)
        times[rows], is_sound[rows] = sound_times, still_sound
        return rows[restarts].tolist()

    is_twin = times[1:] == times[:-1]
    if (rate_hz > 1000 or is_twin.mean() > 0.25) and not (times[:_TYPICAL_ROWS] % 1).any():
        np.add(times[1:], 0.5, out=times[1:], where=is_twin)
        if len(times) > 2 and times[1] == times[0] + 1 and is_twin[1]:
            times[0] += 0.5
    restarts = []
    for row in (np.flatnonzero(times[1:] <= times[:-1]) + 1).tolist():
        is_last = row + 1 == len(times)
        if is_last or times[row] == times[row - 1] or times[row - 1] < times[row + 1]:
            is_sound[row] = False
        elif row == 1 or times[row - 2] < times[row]:
            is_sound[row - 1] = False
        else:
            restarts.append(row)
    return restarts


def _to_pixels(
    x: Floats, y: Floats, pupil: Floats, block: RecordingBlock, frame: ScreenEdges
) -> None:
    lost: Ints = np.flatnonzero(pupil <= 0)
    pupil[lost] = np.nan
    # The converter can be told to write any number for a missing position.
    coded = lost[x[lost] == y[lost]]
    x[coded] = y[coded] = np.nan
    if block.sample_space != "GAZE":
        x[:] = y[:] = np.nan
    if block.prescaler != 1:
        x /= block.prescaler
        y /= block.prescaler
    frame.move_to_screen(x, y)


def _measure(block: RecordingBlock, times: Floats) -> None:
    """Fill in what the block's header left out, and overrule a rate that its samples belie."""
    if len(times) > 1:
        measured_hz = 1000 / max(float(np.median(np.diff(times[:_TYPICAL_ROWS]))), 0.5)
        is_steady = len(times) > 50
        if math.isnan(block.rate_hz) or (is_steady and abs(measured_hz / block.rate_hz - 1) > 0.2):
            block.rate_hz = measured_hz
    if len(times):
        interval_ms = 1000 / block.rate_hz if block.rate_hz > 0 else 1
        block.start_ms = float(np.fmin(block.start_ms, times[0]))
        block.end_ms = float(np.fmax(block.end_ms, times[-1] + interval_ms))


def _by_eye(columns: list[Floats], runs: list[RisingSpan]) -> dict[str, Floats]:
    if not runs:
        return {}
    times, first, second = columns[0], columns[1:4], columns[4:]
    eyes = {eye for run in runs for eye in run.block.eyes}
    if len(eyes) == 1:
        prefix = "" if "unknown" in eyes else f"{eyes.pop()}_"
        names = [prefix + measure for measure in _MEASURES]
        return dict(zip(["time_ms", *names], [times, *first], strict=True))
    if "unknown" in eyes:
        raise InputError(
            "Some blocks hold one eye's samples without saying which. Convert the EDF file again."
        )
    second = second or [np.empty(len(times)) for _ in _MEASURES]
    for run in runs:
        for left, right in zip(first, second, strict=True):
            if run.block.eyes == ("right",):
                right[run.rows], left[run.rows] = left[run.rows], np.nan
            elif run.block.eyes == ("left",):
                right[run.rows] = np.nan
    names = [f"{eye}_{measure}" for eye in EYES for measure in _MEASURES]
    return dict(zip(["time_ms", *names], [times, *first, *second], strict=True))
