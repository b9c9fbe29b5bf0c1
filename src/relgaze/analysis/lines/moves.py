"""How readers move along and between lines. Distances are in letters, in the reading direction.

Each weight is the probability of a kind of move times the density of where it landed across the
screen, so that the likelihoods of different styles of reading can be compared.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relgaze.analysis.lines.nearest import outside
from relgaze.data.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Style:
    """A way of going through a screen. Every field is a probability."""

    prior: float
    starts_at_top: float
    ends_at_bottom: float
    sweeps: float  # from the very end of a line to the start of the next
    jumps: float  # from anywhere to any other line
    glances: float  # to elsewhere in running text and back, which is no part of reading


STYLES = (
    Style(
        prior=0.4, starts_at_top=0.9, ends_at_bottom=0.7, sweeps=0.6, jumps=0.004, glances=0.01
    ),  # a passage
    Style(
        prior=0.4, starts_at_top=0.3, ends_at_bottom=0.0, sweeps=0.3, jumps=0.15, glances=0.0
    ),  # a list
    Style(
        prior=0.2, starts_at_top=0.1, ends_at_bottom=0.0, sweeps=0.1, jumps=0.5, glances=0.0
    ),  # scanning
)

FORWARD_SACCADE = 7.0
# The probability that a saccade within a line goes to just anywhere on it.
LEAPS = 0.01
# Return sweeps leave from about this far before a line's end, and land this far into the next.
SWEEP_MARGIN = 8.0
# How far fixations overshoot the ends of a line.
OVERSHOOT = 3.0
# The probability of looking off the text, and of a stray fixation that seems to be on it.
LOOKS_AWAY = 0.01
UNEXPLAINED = 1e-9
# The probability that a stray fixation is followed by another.
LINGERS = 0.3
# Strays fall on an area of about this many letters times lines.
STRAY_AREA = 300.0


class Moves(NamedTuple):
    """The weights of csrc/lines/lines.h."""

    end: Floats
    stay: Floats
    sweep: Floats
    land: Floats
    nearby: Floats
    jump: Floats
    resume: Floats
    returns: float
    leave: Floats
    linger: Floats


class Saccades:
    """What a trial's saccades would be like on each line of their `band`, whatever the style."""

    def __init__(self, x: Floats, line_starts: Floats, line_ends: Floats, band: Ints) -> None:
        starts, ends = line_starts[band], line_ends[band]
        before = np.concatenate([x[:1], x[:-1]])
        on_text = np.exp(-outside(x, starts, ends) / OVERSHOOT)
        anywhere = on_text / (ends - starts + 2 * OVERSHOOT)
        into_line = np.maximum(x[:, None] - starts, 0)
        near_start = on_text * np.exp(-into_line / SWEEP_MARGIN) / (SWEEP_MARGIN + OVERSHOOT)

        reading = on_text * _reading_saccade(x - before)[:, None]
        self._along = (1 - LEAPS) * reading + LEAPS * anywhere
        self._at_end = _near_end(before, ends) * (band < len(line_ends) - 1)
        self._at_end_above = _near_end(before, line_ends[band - 1]) * (band > 0)
        self._swept = 0.85 * near_start + 0.15 * anywhere * (x < before)[:, None]
        self._landed = 0.3 * near_start + 0.7 * anywhere

        # A jump's weight falls with the lines that it crosses, and sums to 1 from each line.
        self._nearby = np.append(0, np.arange(1, len(line_starts)) ** -1.5)
        above = np.cumsum(self._nearby)
        self._per_line = 1 / np.maximum(above + above[::-1], 1)

    def moves(self, style: Style, off_text: Bools, wrapped: bool) -> Moves:
        """Return the kernel's weights for one style of reading.

        In a list, unlike `wrapped` text, a single look at another line is never a stray.
        """
        glances = style.glances if wrapped else 0
        jumps = style.jumps + style.glances - glances
        leave = np.where(off_text, LOOKS_AWAY, UNEXPLAINED) + glances
        linger = np.where(off_text | (glances > 0), LINGERS, UNEXPLAINED)
        # The eyes often start where the previous screen left them.
        linger[0] = 10 * leave[0]
        reads = 1 - jumps - glances
        elsewhere = max(jumps, 0.1)
        return Moves(
            end=len(self._nearby) * self._favouring(-1, style.ends_at_bottom),
            stay=reads * (1 - style.sweeps * self._at_end) * self._along,
            sweep=reads * style.sweeps * self._at_end_above * self._swept,
            land=self._landed,
            nearby=self._nearby,
            jump=jumps * self._per_line,
            resume=(1 - LINGERS) * elsewhere * self._per_line,
            returns=(1 - LINGERS) * (1 - elsewhere),
            leave=leave / STRAY_AREA,
            linger=linger / STRAY_AREA,
        )

    def first_line(self, style: Style) -> Floats:
        """Return the probability that reading starts on each line."""
        return self._favouring(0, style.starts_at_top)

    def _favouring(self, line: int, share: float) -> Floats:
        n_lines = len(self._nearby)
        probabilities = np.full(n_lines, (1 - share) / n_lines)
        probabilities[line] += share
        return probabilities


def _near_end(x: Floats, ends: Floats) -> Floats:
    return np.exp(-np.maximum(ends - x[:, None], 0) / SWEEP_MARGIN)


def _reading_saccade(length: Floats) -> Floats:
    """Return the density of a saccade within a line, which mostly goes forward."""
    forward = _laplace(length - FORWARD_SACCADE, FORWARD_SACCADE / 2)
    return 0.7 * forward + 0.3 * _laplace(length, FORWARD_SACCADE)


def _laplace(distance: Floats, scale: float) -> Floats:
    return np.exp(-np.abs(distance) / scale) / (2 * scale)
