"""A hidden Markov model of the line being read and of the tracker's vertical offset.

Neither the style of reading nor the state of the calibration is known, so the trial is decoded
under every pair of them, and the answers are averaged by how well each pair explains it.
"""

import math

import numpy as np

from relgaze._core.lines import decode
from relgaze.analysis.lines import drift, moves
from relgaze.analysis.lines.layout import Layout
from relgaze.analysis.lines.nearest import is_near_a_line
from relgaze.data.arrays import Floats, Ints

# A pair whose log probability is this far below another's is left out of the average.
NEGLIGIBLE = 8.0

# Real gaze surprises the model more than it expects. This power softens its probabilities to fit.
TEMPERING = 0.85

# The text reaches this many letters beyond its lines' ends, and line spacings from their middles.
MARGIN_ACROSS = 5.0
MARGIN_DOWN = 0.75


def likeliest_lines(
    x: Floats, y: Floats, layout: Layout, scroll: Floats | None = None
) -> tuple[Ints, Floats]:
    """Return each fixation's index among the lines, or -1 for a stray, and its probability.

    `x` and `y` are pixels, in time order, with none missing. `y` is in the document, of which
    `scroll` pixels were above the screen.
    """
    downward = np.argsort(layout.line_y, kind="stable")
    letter = -layout.letter_width if layout.right_to_left else layout.letter_width
    edges = np.array([layout.line_left, layout.line_right])[:, downward] / letter
    starts, ends = edges.min(axis=0), edges.max(axis=0)
    heights = drift.Heights(
        x / letter,
        y / layout.spacing,
        layout.line_y[downward] / layout.spacing,
        centre_x=float(starts.mean() + ends.mean()) / 2,
        scroll=np.zeros(len(y)) if scroll is None else scroll / layout.spacing,
    )
    saccades = moves.Saccades(x / letter, starts, ends, heights.band)
    first, lines = heights.band[:, 0].copy(), downward[heights.band]
    margins = MARGIN_ACROSS * layout.letter_width, MARGIN_DOWN * layout.spacing
    off_text = ~is_near_a_line(x, y, layout, *margins)
    styles = [
        (style, saccades.first_line(style), saccades.moves(style, off_text, layout.wrapped))
        for style in moves.STYLES
    ]

    best = -math.inf
    scores, posteriors = [], []
    for calibration in reversed(drift.CALIBRATIONS):
        tables = heights.drift(calibration)
        for style, first_line, weights in styles:
            start = first_line[:, None] * drift.offset_prior(calibration)
            start *= style.prior * calibration.prior
            on_line = np.empty(lines.shape)
            score = decode(first, start, weights, tables, best - NEGLIGIBLE, on_line)
            if score > best - NEGLIGIBLE:
                scores.append(score)
                posteriors.append(on_line)
                best = max(best, score)

    shares = np.exp(np.array(scores) - best)
    on_line = np.average(posteriors, axis=0, weights=shares)
    tempered = np.column_stack([on_line, 1 - on_line.sum(axis=1)]).clip(0, 1) ** TEMPERING
    answers = np.column_stack([lines, np.full(len(x), -1)])
    likeliest = answers[np.arange(len(x)), tempered.argmax(axis=1)]
    return likeliest, tempered.max(axis=1) / tempered.sum(axis=1)
