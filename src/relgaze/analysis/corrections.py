"""Checking a researcher's corrections against a trial, and applying those that fit."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from relgaze.analysis.lines.assignment import Placement
from relgaze.analysis.lines.layout import SAME_LINE, Layout, layouts_by_trial
from relgaze.analysis.lines.nearest import nearest_line, nearest_word
from relgaze.data.arrays import Floats, Ints
from relgaze.data.corrections import Correction, SeenLine, Span

# Settings move a fixation's edges by a sample or two. A split or a merge moves one much further.
SAME_EDGE_MS = 10.0


class _MisfitError(Exception):
    """Why a correction cannot be applied."""


@dataclass(frozen=True, eq=False)
class ReviewedTrial:
    """What a trial's corrections are checked against.

    Attributes:
        span_ms: from its first fixation to its last, accepted or not.
        fixations: the accepted ones.
        lines: in the order of `layout`.
    """

    span_ms: Span | None
    fixations: pd.DataFrame
    layout: Layout | None
    lines: list[SeenLine]

    @classmethod
    def of(cls, trial: str, detected: pd.DataFrame, words: pd.DataFrame) -> "ReviewedTrial":
        """Pick one trial from a session's marked fixations and its word boxes."""
        own = detected[detected["trial"] == trial]
        timed = own[["start_ms", "end_ms"]].dropna()
        span = (float(timed.min(axis=None)), float(timed.max(axis=None))) if len(timed) else None
        words = words[words["trial"] == trial] if len(words) else words
        layout = layouts_by_trial(words).get(trial)
        return cls(span, own[own["accepted"]], layout, _lines(layout, words) if layout else [])

    def checked(self, correction: Correction) -> Correction:
        """The correction, with `stale` set if it does not fit. Then no part of it applies."""
        try:
            self._require_same_gaze(correction.trial_ms)
            self.positions(correction.fixations)
            if correction.line:
                self.line_index(correction.line)
        except _MisfitError as misfit:
            return replace(correction, stale=str(misfit))
        return correction

    def positions(self, spans: Sequence[Span]) -> Ints:
        """Where those fixations are in `fixations`."""
        edges = self.fixations[["start_ms", "end_ms"]].to_numpy(float)
        found, faults = [], []
        for start, end in spans:
            overlapping = np.flatnonzero((edges[:, 0] < end) & (edges[:, 1] > start))
            apart = np.abs(edges - (start, end)).max(axis=1)
            if len(apart) and (not apart.min() or apart.argmin() in overlapping):
                nearest = int(apart.argmin())
                if apart[nearest] <= SAME_EDGE_MS and nearest not in found:
                    found.append(nearest)
                    continue
            faults.append(
                f"the fixation at {start:.12g} ms {_fate(edges[overlapping], start, end)}"
            )
        if faults:
            more = f", and {len(faults) - 1:,} more changed" if len(faults) > 1 else ""
            raise _MisfitError(faults[0] + more)
        return np.array(found, dtype=np.int64)

    def line_index(self, line: SeenLine) -> int:
        """The line that lies where this one lay, whatever its number, unless its text has moved."""
        if not self.layout:
            raise _MisfitError("the trial has no word boxes")
        at = int(nearest_line(np.array([line.x]), np.array([line.y]), self.layout)[0])
        is_there = (
            abs(self.lines[at].y - line.y) <= SAME_LINE * self.layout.spacing
            and self.layout.line_left[at] <= line.x <= self.layout.line_right[at]
        )
        alike = [index for index, each in enumerate(self.lines) if each.text == line.text != ""]
        if is_there and (at in alike or not alike):
            return at
        raise _MisfitError(f"line {line.number} {'has moved' if alike else 'is gone'}")

    def _require_same_gaze(self, then: Span | None) -> None:
        now = self.span_ms
        if then and now and then != now and min(then[1], now[1]) <= max(then[0], now[0]):
            raise _MisfitError("the trial's name now belongs to another part of the recording")


def check_corrections(
    corrections: Iterable[Correction], detected: pd.DataFrame, words: pd.DataFrame
) -> list[Correction]:
    """A session's corrections, trial by trial, with `stale` set on those that do not fit."""
    return [each for _, own in _by_trial(corrections, detected, words) for each in own]


def uncorrected(fixations: pd.DataFrame) -> pd.DataFrame:
    """Fixations that have their words, with the columns that say that none was corrected."""
    return fixations.assign(
        correction=pd.Series(None, fixations.index, dtype="string"),
        shift_x=0.0,
        shift_y=0.0,
        uncorrected_line=fixations["line"],
        uncorrected_word=fixations["word"],
    )


def shifted(fixations: pd.DataFrame) -> pd.DataFrame:
    """Return the fixations with `x` and `y` where the researcher shifted them."""
    return fixations.assign(
        x=fixations["x"] + fixations["shift_x"], y=fixations["y"] + fixations["shift_y"]
    )


def correct_fixations(
    fixations: pd.DataFrame,
    corrections: Iterable[Correction],
    detected: pd.DataFrame,
    words: pd.DataFrame,
    place: Callable[[pd.DataFrame], pd.DataFrame],
) -> pd.DataFrame:
    """The table of `uncorrected`, after those corrections that fit. `x` and `y` are not changed.

    Shifts add up, and come before lines are assigned. Moves and discards come after, so they
    affect no other fixation, and the last to name a fixation decides.

    Args:
        fixations: the accepted rows of `detected`, in order.
        place: gives fixations their lines and words.
    """
    fixations = fixations.copy()
    placement = list(Placement._fields)
    for trial, own in _by_trial(corrections, detected, words):
        rows = fixations.index[fixations["trial"] == own[0].trial]
        fitting = [each for each in own if not each.stale]
        dx, dy = (round(sum(getattr(each, axis) for each in fitting), 6) for axis in ("dx", "dy"))
        if (dx or dy) and len(rows):
            fixations.loc[rows, ["shift_x", "shift_y"]] = dx, dy
            placed = place(shifted(fixations.loc[rows]).drop(columns=placement))
            for column in placement:
                fixations.loc[rows, column] = placed[column]
            fixations.loc[rows, "correction"] = "shifted"
        for each in fitting:
            if each.fixations:
                _place_by_hand(fixations, rows[trial.positions(each.fixations)], each.line, trial)
    return fixations


def _place_by_hand(
    fixations: pd.DataFrame, rows: pd.Index, line: SeenLine | None, trial: ReviewedTrial
) -> None:
    """Put fixations on a line, or on none as strays are."""
    for column in Placement._fields:
        fixations.loc[rows, column] = np.nan
    fixations.loc[rows, "correction"] = "moved" if line else "discarded"
    if line and trial.layout:
        at, x = trial.line_index(line), shifted(fixations.loc[rows])["x"].to_numpy(float)
        words = nearest_word(x, np.full(len(x), at), trial.layout)
        fixations.loc[rows, "line"] = trial.lines[at].number
        fixations.loc[rows, "corrected_y"] = trial.lines[at].y
        fixations.loc[rows, "word"] = trial.layout.word[words]


def _by_trial(
    corrections: Iterable[Correction], detected: pd.DataFrame, words: pd.DataFrame
) -> Iterator[tuple[ReviewedTrial, list[Correction]]]:
    grouped = defaultdict(list)
    for correction in corrections:
        grouped[correction.trial].append(correction)
    for name, own in grouped.items():
        trial = ReviewedTrial.of(name, detected, words)
        yield trial, [trial.checked(each) for each in own]


def _lines(layout: Layout, words: pd.DataFrame) -> list[SeenLine]:
    texts = words["text"].astype("string").fillna("") if "text" in words else [""] * len(words)
    text_of = dict(zip(words["word"], texts, strict=True))
    middles = (layout.line_left + layout.line_right) / 2
    return [
        SeenLine(
            int(number), float(x), float(y), " ".join(text_of[word] for word in on_line).strip()
        )
        for number, x, y, on_line in zip(
            layout.line_numbers,
            middles,
            layout.line_y,
            np.split(layout.word, layout.line_starts[1:]),
            strict=True,
        )
    ]


def _fate(overlapping: Floats, start: float, end: float) -> str:
    if not len(overlapping):
        return "is gone"
    if len(overlapping) > 1:
        return "was split"
    ((new_start, new_end),) = overlapping
    is_longer = new_end - new_start > end - start
    return "was merged or lengthened" if is_longer else "was shortened"
