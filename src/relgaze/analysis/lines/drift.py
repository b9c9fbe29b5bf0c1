"""How far above or below its line a fixation is recorded. Heights are in line spacings.

    recorded height = the line's middle + a slope and curve across the screen + offset + noise

The offset lies on a grid, and takes a slow random walk as the eyes travel. The noise is
autoregressive along a line. Both are needed: an offset quick enough to follow the eyes' bobbing
within a line would also slide onto the neighbouring line.

The offset belongs to the screen. It walks as far as the eyes travel there, whatever the text does.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from relgaze.analysis.lines.layout import LETTERS_PER_SPACING
from relgaze.data.arrays import Floats, Ints


@dataclass(frozen=True)
class CalibrationQuality:
    """How well the tracker was calibrated."""

    prior: float
    spread: float  # the standard deviation of the offset
    wander: float  # that of its change while the eyes travel 10 letters
    memory: float  # the correlation of the noise in successive fixations on a line
    loose: float  # the share of fixations that miss their line by much more than the noise


CALIBRATIONS = (
    CalibrationQuality(prior=0.5, spread=0.0, wander=0.0, memory=0.0, loose=0.002),  # exact
    CalibrationQuality(prior=0.1, spread=0.0, wander=0.0, memory=0.0, loose=0.6),  # noisy
    CalibrationQuality(prior=0.3, spread=0.25, wander=0.03, memory=0.3, loose=0.05),  # shifted
    CalibrationQuality(prior=0.1, spread=0.55, wander=0.04, memory=0.75, loose=0.05),  # poor
)

OFFSET_STEP = 0.1
# The grid ends this many standard deviations out.
OFFSET_RANGE = 3.5
# The walk is tabulated for saccades of 2, 4, 8... letters; longer ones count as the longest.
N_WALKS = 6
# Scrolling takes the eyes up or down the screen with no reading on the way to follow the offset by.
# An error of gain grows with that way, and its variance with the square, so n lines of it count as
# (n times this) squared letters. The walk is tabulated further for them.
SCROLLED_LETTERS = 4.0
N_SCROLLED_WALKS = 11
# The probability that the offset starts afresh at a saccade, as when the head slips.
SLIPS = 0.0003

# What the noise is taken to be, and how many saccades of evidence that counts for.
USUAL_NOISE = 0.12
USUAL_NOISE_WEIGHT = 5
LEAST_NOISE = 0.07
# The further spread of a loose fixation.
LOOSE_SPREAD = 0.3
# The probability that the noise carries over a short saccade along a line.
FOLLOWS = 0.9
# Beyond this the density of the noise counts as 0. Heights are rounded to the step.
NOISE_RANGE = 1.5
HEIGHT_STEP = 0.01

# How far slope and curve each move a fixation 30 letters from the centre: standard deviations.
SLOPE_SPREAD = 0.12
CURVE_SPREAD = 0.08
# A saccade shorter than this, across and down, probably stays on its line.
SHORT_SACCADE = (20.0, 0.5)


class Drift(NamedTuple):
    """The tables of csrc/lines/lines.h, and the row of each that a fixation takes."""

    walks: Floats
    walk_rows: Ints
    heights: Floats
    follows: Floats
    fresh_rows: Ints
    follow_rows: Ints


class Heights:
    """What a trial's heights say of each line, whatever the calibration.

    `line_y` rises. `band` (fixations, width) indexes it with consecutive lines, among which are
    all that the fixation could be on under any calibration.
    """

    def __init__(
        self, x: Floats, y: Floats, line_y: Floats, centre_x: float, scroll: Floats
    ) -> None:
        across, down = np.diff(x, prepend=x[0]), np.diff(y, prepend=y[0])
        short = (np.abs(across) < SHORT_SACCADE[0]) & (np.abs(down) < SHORT_SACCADE[1])
        short[0] = False
        self._noise = _noise(down[short])
        self._follows = np.where(np.abs(across) < SHORT_SACCADE[0], FOLLOWS, 0)
        self._bend = _bend(x - centre_x, y, np.cumsum(~short) - 1, self._noise)
        self.band = _band(y, y - self._bend, line_y)
        self._y, self._below = y, y[:, None] - line_y[self.band]
        scrolled = np.diff(scroll, prepend=scroll[0])
        on_screen = down - scrolled
        length = np.clip(np.hypot(across, LETTERS_PER_SPACING * on_screen), 2, 2**N_WALKS)
        length += (SCROLLED_LETTERS * np.minimum(np.abs(on_screen), np.abs(scrolled))) ** 2
        doublings = np.rint(np.log2(np.minimum(length, 2**N_SCROLLED_WALKS)))
        self._walk_rows = doublings.astype(np.int64) - 1

    def drift(self, calibration: CalibrationQuality) -> Drift:
        """Return the kernel's tables for one quality of calibration."""
        heights = _height_table(calibration, round(self._noise, 2))
        below = self._below - self._bend[:, None] if calibration.spread else self._below
        n_rows = len(heights) // 2
        fresh = np.rint(below / HEIGHT_STEP) + n_rows // 2
        fresh[(fresh < 0) | (fresh >= n_rows)] = -1
        # The band moves, so the previous fixation's height below these lines is not the row above.
        height = self._y - self._bend if calibration.spread else self._y
        before = below - np.diff(height, prepend=height[0])[:, None]
        unforeseen = below - calibration.memory * before
        follow = n_rows + np.clip(np.rint(unforeseen / HEIGHT_STEP) + n_rows // 2, 0, n_rows - 1)
        rows = fresh.astype(np.int64), follow.astype(np.int64)
        return Drift(_walks(calibration), self._walk_rows, heights, self._follows, *rows)


def _band(y: Floats, unbent_y: Floats, line_y: Floats) -> Ints:
    # Beyond the ends of the height tables a line's density is 0, so the band loses nothing.
    reach = max(_offsets(each)[-1] for each in CALIBRATIONS) + NOISE_RANGE + 2 * HEIGHT_STEP
    first = np.searchsorted(line_y, np.minimum(y, unbent_y) - reach)
    stop = np.searchsorted(line_y, np.maximum(y, unbent_y) + reach)
    width = max(int((stop - first).max()), 1)
    return np.minimum(first, len(line_y) - width)[:, None] + np.arange(width, dtype=np.int64)


@lru_cache
def offset_prior(calibration: CalibrationQuality) -> Floats:
    """Return the probability of each offset on the grid."""
    if not calibration.spread:
        return np.ones(1)
    density = _normal(_offsets(calibration), calibration.spread)
    return density / density.sum()


def _offsets(calibration: CalibrationQuality) -> Floats:
    reach = round(OFFSET_RANGE * calibration.spread / OFFSET_STEP)
    return OFFSET_STEP * np.arange(-reach, reach + 1, dtype=np.float64)


@lru_cache
def _walks(calibration: CalibrationQuality) -> Floats:
    """Return the offset's transition matrices, which leave its prior as it is."""
    prior = offset_prior(calibration)
    # Over so short a way the offset moves one step at most. Squaring doubles the way.
    halvings = 4
    variance = calibration.wander**2 * (2 / 2**halvings) / 10
    neighbours = np.eye(len(prior), k=1) + np.eye(len(prior), k=-1)
    walk = neighbours * np.sqrt(prior / prior[:, None]) * variance / (2 * OFFSET_STEP**2)
    walks = [walk + np.diag(1 - walk.sum(axis=1))]
    while len(walks) < halvings + N_SCROLLED_WALKS:
        walks.append(walks[-1] @ walks[-1])
    return (1 - SLIPS) * np.array(walks[halvings:]) + SLIPS * prior


@lru_cache(maxsize=256)
def _height_table(calibration: CalibrationQuality, noise: float) -> Floats:
    """Tabulate the density of each height below a line (rows), given each offset (columns).

    The first half is for fresh noise. The second is for noise that carries over, and its heights
    are less `memory` times the previous fixation's.
    """
    offsets, memory = _offsets(calibration), calibration.memory
    reach = round((offsets[-1] + NOISE_RANGE) / HEIGHT_STEP)
    below = HEIGHT_STEP * np.arange(-reach, reach + 1)[:, None]
    # Both spreads are such that successive heights differ as much as was measured.
    fresh = _miss(below - offsets, noise / np.sqrt(1 - memory), calibration.loose)
    follow = _miss(below - (1 - memory) * offsets, noise * np.sqrt(1 + memory), calibration.loose)
    return np.concatenate([fresh, follow])


def _miss(distance: Floats, spread: float, loose_share: float) -> Floats:
    loose = _normal(distance, float(np.hypot(spread, LOOSE_SPREAD)))
    return (1 - loose_share) * _normal(distance, spread) + loose_share * loose


def _noise(steps: Floats) -> float:
    """Estimate the standard deviation of the noise from the vertical steps of short saccades."""
    # Between two normal values the mean distance is 2 / sqrt(pi) standard deviations.
    total = np.abs(steps).sum() * np.sqrt(np.pi) / 2 + USUAL_NOISE * USUAL_NOISE_WEIGHT
    return max(float(total) / (len(steps) + USUAL_NOISE_WEIGHT), LEAST_NOISE)


def _bend(x: Floats, y: Floats, run: Ints, noise: float) -> Floats:
    """Return the part of `y` that is a slope and a curve in `x` in all runs of short saccades.

    It is a ridge regression within the runs, and so needs no lines.
    """
    # The limit keeps a fixation far off the screen from dominating.
    across = np.clip(x / 30, -3, 3)
    shapes = np.array([SLOPE_SPREAD * across, CURVE_SPREAD * (across**2 - np.mean(across**2))])
    counts = np.bincount(run)
    within = shapes - [(np.bincount(run, shape) / counts)[run] for shape in shapes]
    # Neighbouring fixations share much of their error, so each counts for less than one.
    penalty = (2 * noise) ** 2 * np.eye(2)
    return np.linalg.solve(within @ within.T + penalty, within @ y) @ shapes


def _normal(distance: Floats, spread: float) -> Floats:
    return np.exp(-0.5 * (distance / spread) ** 2) / (spread * np.sqrt(2 * np.pi))
