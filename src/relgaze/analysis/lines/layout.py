"""Where the lines and words of a screen lie."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.errors import InputError

EDGES = ("left", "top", "right", "bottom")

# Double-spaced text has about this many letter widths from one line to the next.
LETTERS_PER_SPACING = 4.0

# Boxes on one line have centres closer than this share of their height, even if they hug the ink.
SAME_LINE = 0.4

# In running text more than this share of lines are full, to within so many letters.
WRAPPED_SHARE = 0.6
WRAP_SLACK = 2.0
# A box wider than this many letters may hold several words.
LONG_WORD = 12.0


@dataclass(frozen=True, eq=False)
class Layout:
    """One screen's words, sorted by line number and then by word number. All in pixels."""

    word: Ints
    line: Ints
    left: Floats
    top: Floats
    right: Floats
    bottom: Floats
    letters: Ints

    @cached_property
    def line_starts(self) -> Ints:
        """The index of each line's first word."""
        return np.flatnonzero(np.diff(self.line, prepend=self.line[0] - 1))

    @cached_property
    def line_numbers(self) -> Ints:
        return self.line[self.line_starts]

    @cached_property
    def line_left(self) -> Floats:
        return np.minimum.reduceat(self.left, self.line_starts)

    @cached_property
    def line_right(self) -> Floats:
        return np.maximum.reduceat(self.right, self.line_starts)

    @cached_property
    def line_y(self) -> Floats:
        """The middle of each line."""
        counts = np.diff(self.line_starts, append=len(self.line))
        return np.add.reduceat(self.top + self.bottom, self.line_starts) / (2 * counts)

    @cached_property
    def spacing(self) -> float:
        """The usual distance between lines. For a single line, what it would be."""
        height = float(np.median(self.bottom - self.top))
        gaps = np.diff(np.sort(self.line_y))
        gaps = np.sort(gaps[gaps > SAME_LINE * height])
        if len(gaps):
            return float(gaps[(len(gaps) - 1) // 2])
        return max(height, LETTERS_PER_SPACING * min(self._written_letter or 0, height)) or 1.0

    @cached_property
    def letter_width(self) -> float:
        written = self._written_letter
        # No letter is wider than a line is high: such a text only names its region.
        if written and written <= 1.5 * self.spacing:
            return written
        return self.spacing / LETTERS_PER_SPACING

    @cached_property
    def right_to_left(self) -> bool:
        """Whether word numbers mostly rise leftward."""
        steps = np.diff(self.left + self.right)[np.diff(self.line) == 0]
        return bool(np.sign(steps).sum() < 0)

    @cached_property
    def wrapped(self) -> bool:
        """Whether this is running text: most lines end for lack of room for the next word."""
        widths = self.line_right - self.line_left
        next_word = (self.right - self.left)[self.line_starts[1:]]
        needed = np.minimum(next_word / self.letter_width, LONG_WORD) + WRAP_SLACK
        full = widths[:-1] + needed * self.letter_width > widths.max()
        return bool(full.sum() > WRAPPED_SHARE * len(full))

    @cached_property
    def _written_letter(self) -> float | None:
        written = self.letters > 0
        if not written.any():
            return None
        # A word's box usually takes in a space.
        return float(np.median((self.right - self.left)[written] / (self.letters[written] + 1)))


def with_lines(words: pd.DataFrame) -> pd.DataFrame:
    """Return `words` with a `line` (Int64), counted from 1 downward where a trial has none.

    A trial keeps its own numbers if every word that has a box has one.
    """
    if words.empty:
        return words.assign(line=pd.array([None] * len(words), dtype="Int64"))
    trials, _ = trial_codes(words, "words")
    lines = _lines(words, trials, _boxes(words))
    return words.assign(line=pd.array(lines, dtype="Int64"))


def layouts_by_trial(words: pd.DataFrame) -> dict[str, Layout]:
    """Return the layout of each trial by its name, leaving out words that have no box."""
    if words.empty:
        return {}
    trials, names = trial_codes(words, "words")
    boxes = _boxes(words)
    lines = _lines(words, trials, boxes)
    (numbers,) = numeric_columns(words, ["word"], "words")
    usable = _has_box(boxes) & (trials >= 0)
    _require_whole(numbers, usable, "word")
    text = words["text"] if "text" in words else pd.Series("", index=words.index)
    letters = text.astype("string").str.strip().str.len().to_numpy(np.int64, na_value=0)

    order = np.lexsort((numbers, lines, trials))
    order = order[usable[order]]
    numbered = numbers[order].astype(np.int64), lines[order].astype(np.int64)
    columns: list[NDArray[Any]] = [*numbered, *boxes[:, order], letters[order]]
    return {
        names[trials[order[run.start]]]: Layout(*(column[run] for column in columns))
        for run in runs(trials[order])
    }


def runs(keys: Ints) -> Iterator[slice]:
    """Return a slice for each stretch of equal keys."""
    starts = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1)).tolist()
    return map(slice, starts, [*starts[1:], len(keys)])


def trial_codes(table: pd.DataFrame, name: str) -> tuple[Ints, list[str]]:
    """Return each row's index among the trials (-1 outside any), and the trials' names."""
    _require_columns(table, ["trial"], name)
    codes, trials = pd.factorize(table["trial"])
    return codes.astype(np.int64), [str(trial) for trial in trials.tolist()]


def numeric_columns(table: pd.DataFrame, columns: Sequence[str], name: str) -> Floats:
    """Return numbers of shape (columns, rows), with NaN for what is missing or infinite."""
    _require_columns(table, columns, name)
    values = np.empty((len(columns), len(table)))
    for row, column in zip(values, columns, strict=True):
        try:
            row[:] = table[column].to_numpy(np.float64, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"Column {column!r} of the {name} table holds something other than numbers "
                f"({error}). Leave a missing value empty."
            ) from None
    values[np.isinf(values)] = np.nan
    return values


def _require_columns(table: pd.DataFrame, columns: Sequence[str], name: str) -> None:
    if missing := [column for column in columns if column not in table]:
        raise InputError(f"The {name} table lacks {', '.join(map(repr, missing))}. Add it.")


def _require_whole(numbers: Floats, needed: Bools, column: str) -> None:
    wrong = np.flatnonzero(needed & (numbers != np.round(numbers)))
    if len(wrong):
        raise InputError(
            f"Row {wrong[0] + 1} of the words table has no whole number for {column!r}. "
            f"Number the {column}s from 1."
        )


def _boxes(words: pd.DataFrame) -> Floats:
    """Return left, top, right and bottom, whichever pair of opposite corners was given."""
    edges = numeric_columns(words, EDGES, "words")
    return np.concatenate([np.minimum(edges[:2], edges[2:]), np.maximum(edges[:2], edges[2:])])


def _has_box(boxes: Floats) -> Bools:
    return ~np.isnan(boxes.sum(axis=0))


def _lines(words: pd.DataFrame, trials: Ints, boxes: Floats) -> Floats:
    lines = np.full(len(words), np.nan)
    if "line" in words:
        (lines,) = numeric_columns(words, ["line"], "words")
        _require_whole(lines, ~np.isnan(lines), "line")
    boxed = _has_box(boxes)
    unnumbered = boxed & np.isnan(lines)
    if not unnumbered.any():
        return lines

    redone = np.isin(trials, trials[unnumbered])
    middle, height = (boxes[1] + boxes[3]) / 2, boxes[3] - boxes[1]
    order = np.lexsort((middle, trials))
    order = order[(redone & boxed)[order]]
    lower = np.diff(middle[order]) > SAME_LINE * np.minimum(height[order][1:], height[order][:-1])
    count = np.concatenate([[0], np.cumsum(lower)])
    first_of_trial = np.searchsorted(trials[order], trials[order])
    lines[redone] = np.nan
    lines[order] = count - count[first_of_trial] + 1
    return lines
