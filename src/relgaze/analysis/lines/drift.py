"""How far above or below its line a fixation is recorded. Heights are in line spacings.

    recorded height = the line's middle + slope * distance across + offset + noise

The offset lies on a grid, and takes a random walk as the eyes travel.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from relgaze.analysis.lines.layout import LETTERS_PER_SPACING
from relgaze.data.arrays import Floats, Ints


@dataclass(frozen=True)
class Calibration:
    """How well the tracker was calibrated."""

    prior: float
    spread: float  # the standard deviation of the offset
    wander: float  # that of its change while the eyes travel 10 letters


CALIBRATIONS = (
    Calibration(prior=0.6, spread=0.0, wander=0.0),
    Calibration(prior=0.3, spread=0.25, wander=0.03),
    Calibration(prior=0.1, spread=0.45, wander=0.08),
)

OFFSET_STEP = 0.1
# The grid ends this many standard deviations out.
OFFSET_RANGE = 3.5
# The walk is tabulated for saccades of 2, 4, 8... letters.
N_WALKS = 8

# What the noise is taken to be, and how many saccades of evidence that counts for.
USUAL_NOISE = 0.12
USUAL_NOISE_WEIGHT = 5
LEAST_NOISE = 0.07
# Some fixations miss their line by much more than the noise.
LOOSE_SHARE = 0.05
LOOSE_SPREAD = 0.3
# Beyond this the density of the noise counts as 0. Heights are rounded to the step.
NOISE_RANGE = 1.5
HEIGHT_STEP = 0.01

# The standard deviation of the slope, in line spacings a letter.
SLOPE_SPREAD = 0.004
# A saccade shorter than this, across and down, probably stays on its line.
SHORT_SACCADE = (20.0, 0.5)


class Drift(NamedTuple):
    """The tables of csrc/lines/lines.h, and the row of each that a fixation takes."""

    walks: Floats
    walk_rows: Ints
    heights: Floats
    height_rows: Ints


class Heights:
    """What a trial's heights say of each line, whatever the calibration."""

    def __init__(self, x: Floats, y: Floats, line_y: Floats, centre_x: float) -> None:
        across, down = np.diff(x, prepend=x[0]), np.diff(y, prepend=y[0])
        short = (np.abs(across) < SHORT_SACCADE[0]) & (np.abs(down) < SHORT_SACCADE[1])
        short[0] = False
        self._noise = _noise(down[short])
        self._below = y[:, None] - line_y
        self._tilt = _slope(x, y, np.cumsum(~short), self._noise) * (x - centre_x)
        length = np.hypot(across, LETTERS_PER_SPACING * down)
        doublings = np.rint(np.log2(np.clip(length, 2, 2**N_WALKS)))
        self._walk_rows = doublings.astype(np.int64) - 1

    def drift(self, calibration: Calibration) -> Drift:
        heights = _height_table(calibration, round(self._noise, 2))
        below = self._below - self._tilt[:, None] if calibration.spread else self._below
        rows = np.rint(below / HEIGHT_STEP) + len(heights) // 2
        rows = np.where((rows >= 0) & (rows < len(heights)), rows, -1).astype(np.int64)
        return Drift(_walks(calibration), self._walk_rows, heights, rows)


@lru_cache
def offset_prior(calibration: Calibration) -> Floats:
    """The probability of each offset on the grid."""
    if not calibration.spread:
        return np.ones(1)
    density = _normal(_offsets(calibration), calibration.spread)
    return density / density.sum()


def _offsets(calibration: Calibration) -> Floats:
    reach = round(OFFSET_RANGE * calibration.spread / OFFSET_STEP)
    return OFFSET_STEP * np.arange(-reach, reach + 1, dtype=np.float64)


@lru_cache
def _walks(calibration: Calibration) -> Floats:
    """The offset's transition matrices, which leave its prior as it is."""
    prior = offset_prior(calibration)
    # Over so short a way the offset moves one step at most. Squaring doubles the way.
    halvings = 4
    variance = calibration.wander**2 * (2 / 2**halvings) / 10
    neighbours = np.eye(len(prior), k=1) + np.eye(len(prior), k=-1)
    walk = neighbours * np.sqrt(prior / prior[:, None]) * variance / (2 * OFFSET_STEP**2)
    walks = [walk + np.diag(1 - walk.sum(axis=1))]
    while len(walks) < halvings + N_WALKS:
        walks.append(walks[-1] @ walks[-1])
    return np.array(walks[halvings:])


@lru_cache(maxsize=256)
def _height_table(calibration: Calibration, noise: float) -> Floats:
    """The density of each height below a line (rows), given each offset (columns)."""
    offsets = _offsets(calibration)
    reach = round((offsets[-1] + NOISE_RANGE) / HEIGHT_STEP)
    miss = HEIGHT_STEP * np.arange(-reach, reach + 1)[:, None] - offsets
    loose = _normal(miss, float(np.hypot(noise, LOOSE_SPREAD)))
    return (1 - LOOSE_SHARE) * _normal(miss, noise) + LOOSE_SHARE * loose


def _noise(steps: Floats) -> float:
    """The standard deviation of the noise, from the vertical steps of short saccades."""
    # Between two normal values the mean distance is 2 / sqrt(pi) standard deviations.
    total = np.abs(steps).sum() * np.sqrt(np.pi) / 2 + USUAL_NOISE * USUAL_NOISE_WEIGHT
    return max(float(total) / (len(steps) + USUAL_NOISE_WEIGHT), LEAST_NOISE)


def _slope(x: Floats, y: Floats, run: Ints, noise: float) -> float:
    """The slope common to the runs of short saccades, by ridge regression. It needs no lines."""
    run = run - run[0]
    across = x - (np.bincount(run, x) / np.bincount(run))[run]
    return float(across @ y / (across @ across + (2 * noise / SLOPE_SPREAD) ** 2))


def _normal(distance: Floats, spread: float) -> Floats:
    return np.exp(-0.5 * (distance / spread) ** 2) / (spread * np.sqrt(2 * np.pi))
