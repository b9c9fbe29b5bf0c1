"""How far a trial's noisy gaze lies above or below the text that was being read.

The gaze's own mean cannot tell, since a reader who stops halfway also looks high. The course of
the reading can: it starts near the first word, moves along lines and down, and sometimes jumps.
So each offset is scored by the likelihood of the gaze under a hidden Markov model of the place in
the text, and the estimate is the posterior mean.
"""

import numpy as np
from scipy.ndimage import convolve1d
from scipy.special import softmax

from relgaze.analysis.sharing.trace import Trace
from relgaze.data.arrays import Floats

STEP_MS = 200.0
# The eyes take about this long to reach a new text.
_ARRIVAL_MS = 400.0
# Distances are in line spacings.
_CELL_WIDTH = 1.25
_OFFSETS = np.linspace(-4.5, 4.5, 13)
_USUAL_OFFSET = 1.8
_SMALLEST_ERRORS = np.array([1.0, 0.4])
# A step's mean is a little less noisy than its samples.
_ERROR_SHARES = np.array([0.7, 0.8])
# The chances of moving on by -6 to 6 cells in a step.
_MOVES = softmax(-np.abs(np.arange(-6, 7) - 0.7))
_JUMP_CHANCE = 0.03
_OPENING_CELLS = 4.0
# A tracker's errors outlast a step, so steps are not independent evidence.
_STEPS_PER_ERROR = 2.0


def vertical_offset(trace: Trace, runs: Floats, error_px: Floats, spacing: float) -> float:
    """Estimate by how many pixels the gaze lies below the place that was read.

    Args:
        runs: (runs, 3). The x at which each run of words on a line begins and ends, and its middle
            y, in the order of reading.
        error_px: (2,). The standard deviations of the gaze's error, across and down.
        spacing: pixels from one line to the next.
    """
    steps = trace.in_steps(STEP_MS)
    arrived = steps.time_ms > steps.time_ms[0] + _ARRIVAL_MS
    if not arrived.any():
        return 0.0
    cell_x, cell_y = _cells(runs, _CELL_WIDTH * spacing)
    x, y = steps.x[arrived], steps.y[arrived]
    # Lines are read from end to end, so across the screen the gaze's own middle does tell.
    x = x - 0.6 * (np.median(x) - np.median(cell_x))
    across, down = np.hypot(_ERROR_SHARES * error_px, _SMALLEST_ERRORS * spacing)
    offsets = _OFFSETS * spacing
    expected_y = (cell_y + offsets[:, None]) / down

    opening = np.exp(-np.arange(len(cell_x)) / _OPENING_CELLS)
    belief = np.tile(0.9 * opening / opening.sum() + 0.1 / len(opening), (len(offsets), 1))
    stays_in_text = convolve1d(np.ones(len(cell_x)), _MOVES[::-1], mode="constant")
    log_likelihood = np.zeros(len(offsets))
    for gaze_x, gaze_y in zip(x, y / down, strict=True):
        # Student's t with 6 degrees of freedom, since webcams also make wild errors.
        squares = (expected_y - gaze_y) ** 2 + ((cell_x - gaze_x) / across) ** 2
        belief /= np.square(np.square(1 + np.minimum(squares, 1e6) / 6))
        total = belief.sum(axis=1)
        log_likelihood += np.log(total)
        belief *= (1 - _JUMP_CHANCE) / total[:, None] / stays_in_text
        belief = convolve1d(belief, _MOVES, mode="constant") + _JUMP_CHANCE / len(cell_x)
    log_prior = -2.5 * np.log1p((_OFFSETS / _USUAL_OFFSET) ** 2 / 4)
    return float(softmax(log_likelihood / _STEPS_PER_ERROR + log_prior) @ offsets)


def _cells(runs: Floats, width: float) -> tuple[Floats, Floats]:
    """Cut the text into cells of about `width`, and return their x and y in reading order."""
    begin, end, y = runs.T
    counts = np.round(np.abs(end - begin) / width).clip(1, 100).astype(np.int64)
    run = np.repeat(np.arange(len(runs)), counts)
    share = (np.arange(len(run)) - (np.cumsum(counts) - counts)[run] + 0.5) / counts[run]
    return begin[run] + share * (end - begin)[run], y[run]
