"""Checking a researcher's corrections against a trial, and applying those that fit."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from relgaze.analysis.lines.assignment import Placement
from relgaze.analysis.lines.layout import SAME_LINE, Layout, layouts_by_trial
from relgaze.analysis.lines.nearest import nearest_line, nearest_word
from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.data.corrections import Correction, SeenLine, Span

# A fixation that has no duration is taken to last this long, so that a stretch can hold it.
_INSTANT_MS = 1e-3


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

    def checked(self, corrections: Sequence[Correction]) -> list[Correction]:
        """Return the trial's corrections, with `stale` set on those that cannot be applied."""
        is_decided = self.deciders(corrections) >= 0
        checked = []
        for each in corrections:
            try:
                self._require_same_gaze(each.trial_ms)
                if each.line:
                    self.line_index(each.line)
                if each.stretches:
                    self._require_fixations(each, is_decided)
                checked.append(each)
            except _MisfitError as misfit:
                checked.append(replace(each, stale=str(misfit)))
        return checked

    def deciders(self, corrections: Sequence[Correction]) -> Ints:
        """Return, for each fixation, the place in `corrections` of the one that decides it, or -1.

        Each moment belongs to the last move or discard whose stretches hold it. A fixation that
        lies mostly in such time goes with the correction that has the most of it.
        """
        deciders = np.full(len(self.fixations), -1)
        stretches = [_lasting(each.stretches) for each in corrections]
        if not any(map(len, stretches)):
            return deciders
        cuts = np.unique(np.concatenate(stretches))
        owners = np.full(len(cuts) - 1, -1)
        for at, own in enumerate(stretches):
            for first, last in np.searchsorted(cuts, own):
                owners[first:last] = at
        most_ms, total_ms = np.zeros((2, len(deciders)))
        for at in np.unique(owners[owners >= 0]):
            elapsed_ms = np.append(0, np.cumsum(np.diff(cuts) * (owners == at)))
            held_ms = np.diff(np.interp(self._edges, cuts, elapsed_ms)).ravel()
            deciders[held_ms >= most_ms] = at
            most_ms, total_ms = np.maximum(most_ms, held_ms), total_ms + held_ms
        deciders[~(total_ms > np.diff(self._edges).ravel() / 2)] = -1
        # Time cannot tell apart the fixations of a table that has two at once.
        for row in np.flatnonzero(self._is_simultaneous()):
            span = tuple(self.fixations[["start_ms", "end_ms"]].iloc[row])
            naming = (at for at, each in enumerate(corrections) if span in each.fixations)
            deciders[row] = max(naming, default=-1)
        return deciders

    def runs(self, chosen: Bools) -> tuple[Span, ...]:
        """Return the time of each unbroken run of the `chosen` fixations, which is (fixations,)."""
        table = self.fixations.assign(chosen=chosen).sort_values("start_ms")
        runs = table[table["chosen"]].groupby((~table["chosen"]).cumsum())
        return tuple(zip(runs["start_ms"].min(), runs["end_ms"].max(), strict=True))

    def touched(self, correction: Correction) -> Bools:
        """Return which fixations lie in the correction's stretches, wholly or in part."""
        starts, ends = _lasting(correction.stretches).T
        touched: Bools = ((self._edges[:, :1] < ends) & (self._edges[:, 1:] > starts)).any(axis=1)
        return touched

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

    @cached_property
    def _edges(self) -> Floats:
        return _lasting(self.fixations[["start_ms", "end_ms"]].to_numpy(float))

    def _is_simultaneous(self) -> Bools:
        """Return which fixations share half of their time, or of another's, with that other."""
        starts, ends = self._edges.T
        middles = (starts + ends) / 2
        holding = np.searchsorted(np.sort(starts), middles) - np.searchsorted(
            np.sort(ends), middles
        )
        held = np.diff(np.searchsorted(np.sort(middles), self._edges)).ravel()
        return (holding > 1) | (held > 1)

    def _require_fixations(self, correction: Correction, is_decided: Bools) -> None:
        touched = self.touched(correction)
        if not touched.any():
            raise _MisfitError("no fixation is left in the time that it covers")
        if not (touched & is_decided).any():
            raise _MisfitError("the time that it covers is now the lesser part of a fixation")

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


def shifts_by_trial(fixations: pd.DataFrame) -> dict[str, Floats]:
    """Return each trial's shift, as pixels across and down."""
    firsts = fixations.drop_duplicates("trial")
    return dict(zip(firsts["trial"], firsts[["shift_x", "shift_y"]].to_numpy(float), strict=True))


def correct_fixations(
    fixations: pd.DataFrame,
    corrections: Iterable[Correction],
    detected: pd.DataFrame,
    words: pd.DataFrame,
    place: Callable[[pd.DataFrame], pd.DataFrame],
) -> pd.DataFrame:
    """The table of `uncorrected`, after those corrections that fit. `x` and `y` are not changed.

    Shifts add up, and come before lines are assigned. Moves and discards come after, so they
    affect no other fixation. One whose line is gone still keeps out those that it overrode.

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
        deciders = trial.deciders(own)
        for at in np.unique(deciders[deciders >= 0]):
            if not own[at].stale:
                _place_by_hand(fixations, rows[deciders == at], own[at].line, trial)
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
        yield trial, trial.checked(own)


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


def _lasting(spans: Sequence[Span] | Floats) -> Floats:
    """Return (spans, 2), in which each end comes after its start."""
    starts, ends = np.array(spans, float).reshape(-1, 2).T
    return np.column_stack([starts, np.maximum(ends, starts + _INSTANT_MS)])
