"""Fixations in time order, annotated with what every measure then aggregates."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze.analysis.lines.layout import numeric_columns, trial_codes
from relgaze.analysis.measures.groups import (
    Groups,
    changes,
    look_up,
    previous,
    running_count,
    running_max,
)
from relgaze.analysis.measures.settings import MeasureSettings
from relgaze.analysis.measures.text import DescribedText, describe_text
from relgaze.analysis.separating import accepted_rows, by_participant, of_one_eye
from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.data.recording import durations_ms
from relgaze.data.scrolling import in_document
from relgaze.errors import InputError


@dataclass(frozen=True, eq=False)
class Scanpaths:
    """The fixations of every trial that has words, sorted by trial and time.

    Attributes:
        input_rows: where each fixation stood in the input.
        trial: numbered as in `text`.
        word: the position in `text` of the word fixated, or -1.
        start_ms: NaN, like `end_ms`, where a report gives only durations and their order.
        y: as recorded, in the document. `corrected_y` is free of drift, where lines were assigned.
    """

    text: DescribedText
    input_rows: Ints
    trial: Ints
    word: Ints
    start_ms: Floats
    end_ms: Floats
    duration_ms: Floats
    x: Floats
    y: Floats
    corrected_y: Floats

    def __len__(self) -> int:
        return len(self.trial)

    @cached_property
    def begins_trial(self) -> Bools:
        return changes(self.trial)

    @cached_property
    def begins_run(self) -> Bools:
        """A run is consecutive fixations on one word, so a fixation on no word ends it."""
        return changes(self.word) | self.begins_trial

    @cached_property
    def run_number(self) -> Ints:
        """Which of its word's runs a fixation is in, from 1."""
        return running_count(self.begins_run, self.word)

    @cached_property
    def sentence(self) -> Ints:
        return look_up(self.text.sentence, self.word, -1)

    @cached_property
    def line(self) -> Ints:
        return look_up(self.text.line, self.word, -1)

    @cached_property
    def saccade_x(self) -> Floats:
        """Pixels from the trial's previous fixation."""
        return self.x - previous(self.x, self.begins_trial)

    @cached_property
    def saccade_y(self) -> Floats:
        return self.y - previous(self.y, self.begins_trial)

    @cached_property
    def saccade_px(self) -> Floats:
        return np.hypot(self.saccade_x, self.saccade_y)

    @cached_property
    def forward_px(self) -> Floats:
        """`saccade_x` in the direction in which the text runs."""
        return self.saccade_x * self.of_screen(self.text.direction)

    @cached_property
    def previous_word(self) -> Ints:
        """The word fixated last before each fixation on a word, passing over those on none."""
        on_word = np.flatnonzero(self.word >= 0)
        before = np.full(len(self), -1, dtype=np.int64)
        words = self.word[on_word]
        before[on_word] = np.where(changes(self.trial[on_word]), -1, np.roll(words, 1))
        return before

    @cached_property
    def begins_pass(self) -> Bools:
        """A pass is a stay in one sentence. Only a fixation on a word outside it ends it."""
        came_from = look_up(self.text.sentence, self.previous_word, -2)
        return (self.word >= 0) & (self.sentence != came_from)

    @cached_property
    def pass_number(self) -> Ints:
        """Which of its sentence's passes a fixation is in, from 1."""
        return running_count(self.begins_pass, self.sentence)

    @cached_property
    def in_list(self) -> Bools:
        return self.of_screen(self.text.in_list)

    @cached_property
    def furthest_word(self) -> Ints:
        """The latest word fixated so far: on the screen, or in a list in the current sentence."""
        scope = np.where(self.in_list & (self.sentence >= 0), self.sentence, -1 - self.trial)
        furthest = running_max(self.word, scope)
        return np.where(self.word < 0, -1, furthest)

    @cached_property
    def in_first_pass(self) -> Bools:
        """In a word's first run, with no later word fixated before."""
        return (self.word >= 0) & (self.run_number == 1) & (self.word == self.furthest_word)

    @cached_property
    def is_regression(self) -> Bools:
        """The gaze came here from a later word."""
        return (self.word < self.previous_word) & ~(self.in_list & self.begins_pass)

    @cached_property
    def has_geometry(self) -> Bools:
        """For each word: its trial has boxes, and positions unless it has no fixations."""
        text, size = self.text, len(self.text.trial_names)
        fixations = Groups(self.trial, size)
        placed = fixations.where(~np.isnan(self.x + self.y)).any() | ~fixations.any()
        return (placed & Groups(text.trial, size).where(~np.isnan(text.left)).any())[text.trial]

    def of_screen(self, by_word: NDArray[Any]) -> NDArray[Any]:
        """For each fixation, a value that all the words of its trial share."""
        return by_word[changes(self.text.trial)][self.trial]


def measured(
    measure: Callable[..., pd.DataFrame],
    fixations: pd.DataFrame,
    words: pd.DataFrame,
    settings: MeasureSettings | None,
    *others: pd.DataFrame | None,
) -> pd.DataFrame:
    """Return `measure(scanpaths, *others)` for a user's tables: of one eye, and by participant."""

    def of_one(own: pd.DataFrame, shown: pd.DataFrame, *more: pd.DataFrame | None) -> pd.DataFrame:
        return measure(annotate(own, shown, settings), *more)

    return by_participant(of_one, of_one_eye(fixations), words, *others).reset_index(drop=True)


def annotate(
    fixations: pd.DataFrame, words: pd.DataFrame, settings: MeasureSettings | None = None
) -> Scanpaths:
    """Join fixations that have a `word` to the words table. Either may be in any order."""
    text = describe_text(words, settings)
    columns = ["word", "start_ms", "end_ms", "x", "y"]
    if fixations.empty:
        fixations = pd.DataFrame(columns=["trial", *columns])
    if "word" not in fixations:
        raise InputError("The fixations have no 'word' column. Run assign_words on them first.")
    codes, names = trial_codes(fixations, "fixations")
    trial = look_up(pd.Index(text.trial_names).get_indexer(names), codes, -1).astype(np.int64)
    number, start_ms, end_ms, x, y = numeric_columns(in_document(fixations), columns, "fixations")
    corrected_y = y
    if "corrected_y" in fixations:
        (corrected_y,) = numeric_columns(fixations, ["corrected_y"], "fixations")
        corrected_y = np.where(np.isnan(corrected_y), y, corrected_y)

    duration_ms = durations_ms(fixations).to_numpy()
    used = (trial >= 0) & accepted_rows(fixations)
    rows = np.lexsort((end_ms, start_ms, trial))
    rows = rows[used[rows]]
    if (untimed := ~(np.isfinite(duration_ms) & (duration_ms >= 0))[rows]).any():
        raise InputError(
            f"Row {rows[untimed].min() + 1} of the fixations table lacks a time, or ends before it "
            "starts. Correct start_ms and end_ms, or delete the row."
        )
    trial = trial[rows]
    word = _positions(text, trial, number[rows], rows)
    timed = (values[rows] for values in (start_ms, end_ms, duration_ms, x, y, corrected_y))
    return Scanpaths(text, rows, trial, word, *timed)


def _positions(text: DescribedText, trial: Ints, number: Floats, rows: Ints) -> Ints:
    """Where each fixation's word is in `text`. Numbers may have gaps."""
    numbers = np.unique(text.number)
    rank = pd.Index(numbers).get_indexer(number)
    keys = text.trial * len(numbers) + np.searchsorted(numbers, text.number)
    word = np.where(rank < 0, -1, pd.Index(keys).get_indexer(trial * len(numbers) + rank))
    if len(unknown := np.flatnonzero((word < 0) & ~np.isnan(number))):
        at = unknown[0]
        raise InputError(
            f"Row {rows[at] + 1} of the fixations table is on word {number[at]:g}, which trial "
            f"{text.trial_names[trial[at]]!r} lacks. Assign words with the same words table."
        )
    return word.astype(np.int64)
