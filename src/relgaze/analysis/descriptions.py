"""A few numbers that say how each trial went, none of which depends on a label."""

import numpy as np
import pandas as pd

from relgaze.analysis.lines.layout import Layout, layouts_by_trial, numeric_columns
from relgaze.analysis.lines.nearest import is_near_a_line
from relgaze.data.arrays import Bools, Floats
from relgaze.data.recording import durations_ms
from relgaze.data.scrolling import in_document

_OF_TEXT = (
    *("text_letters", "down_lines", "right_letters", "stray_share", "coverage"),
    *("needed_share", "choice_fixations"),
)
# Fewer fixations say little about where gaze lies.
_FEWEST_FIXATIONS = 10
# In less time, one long saccade decides the noise.
_SHORTEST_FOR_NOISE_MS = 1500
_WHOLE_LINES = np.array([0, -1, 1, -2, 2, -3, 3])
# Each whole line of offset must bring so many fixations onto the text, and such a share of them.
_GAIN_FIXATIONS, _GAIN_SHARE = 1.5, 0.03
_MARGIN_LETTERS = 3.0
_LEADING_SHARE = 0.05


def describe_trials(
    trials: pd.DataFrame, fixations: pd.DataFrame, words: pd.DataFrame
) -> pd.DataFrame:
    """A row for each of one session's `trials`, on its index. What is unknown is NaN.

    Args:
        trials: its `chosen`, if it has one, holds the numbers of the lines chosen, as text.

    Returns:
        `data_loss`, `noise_px`, `duration_ms`, `response_ms`, `fixation_count`, and
        `fixation_ms`: the median fixation.
        `text_letters`: the length of all lines, in letter widths.
        `down_lines`: how far gaze lies below the text, in line spacings.
        `right_letters`: how far right of the lines' starts the gaze nearest to them lies.
        `stray_share`: of fixations, those on no word.
        `coverage`: of lines, those with a fixation.
        `needed_share`: of lines, those down to the last that was chosen.
        `choice_fixations`: those on the chosen lines.
    """
    layouts = layouts_by_trial(words)
    columns = ["start_ms", "end_ms", "x", "y", "line"]
    fixations = in_document(fixations)
    known = fixations.reindex(columns=[*columns, "duration_ms"])
    values = np.vstack([numeric_columns(known, columns, "fixations"), durations_ms(known)])
    rows_of = fixations.groupby("trial", observed=True).indices if len(fixations) else {}
    rows = []
    choices = trials.reindex(columns=["chosen"])["chosen"].astype("string").fillna("")
    for trial, chosen in zip(trials["trial"], choices, strict=True):
        start_ms, end_ms, x, y, line, duration_ms = values[:, rows_of.get(trial, [])]
        row = {}
        if layout := layouts.get(trial):
            row = _on_text(x, y, line, layout) | _of_choice(chosen, line, layout)
        if len(x):
            row["span_ms"] = end_ms.max() - start_ms.min()
        if len(x) >= _FEWEST_FIXATIONS:
            row["fixation_ms"] = float(np.median(duration_ms))
        rows.append(row)
    found = pd.DataFrame(rows, trials.index, ["span_ms", "fixation_ms", *_OF_TEXT], dtype=float)

    def given(name: str) -> pd.Series:
        # A user's column of that name may hold anything.
        column = trials.reindex(columns=[name])[name]
        numbers = pd.to_numeric(column, errors="coerce").astype(float)
        return numbers.where(np.isfinite(numbers) & (numbers >= 0))

    return found.drop(columns="span_ms").assign(
        data_loss=given("data_loss"),
        noise_px=given("rms_s2s_px").where(given("duration_ms") >= _SHORTEST_FOR_NOISE_MS),
        duration_ms=given("duration_ms").fillna(found["span_ms"]),
        response_ms=given("response_ms"),
        fixation_count=given("fixation_count"),
    )


def _on_text(x: Floats, y: Floats, line: Floats, layout: Layout) -> dict[str, float]:
    placed = np.isin(line, layout.line_numbers)
    at = np.searchsorted(layout.line_numbers, line[placed])
    row = {
        "text_letters": (layout.line_right - layout.line_left).sum() / layout.letter_width,
        "coverage": len(set(at)) / len(layout.line_numbers),
    }
    if len(x) >= _FEWEST_FIXATIONS:
        row["stray_share"] = 1 - placed.mean()
    if len(at) >= _FEWEST_FIXATIONS and not np.isnan(x + y)[placed].any():
        down_px = float(np.median(y[placed] - layout.line_y[at]))
        row["down_lines"] = down_px / layout.spacing + _whole_lines(x, y - down_px, layout)
        if layout.right_to_left:
            right_px = np.quantile(x[placed] - layout.line_right[at], 1 - _LEADING_SHARE)
        else:
            right_px = np.quantile(x[placed] - layout.line_left[at], _LEADING_SHARE)
        row["right_letters"] = right_px / layout.letter_width
    return row


def _of_choice(chosen: str, line: Floats, layout: Layout) -> dict[str, float]:
    numbers = [float(each) for each in chosen.split() if each.isdecimal()]
    if not numbers or not np.isin(numbers, layout.line_numbers).all():
        return {}
    return {
        "needed_share": float((layout.line_numbers <= max(numbers)).mean()),
        "choice_fixations": float(np.isin(line, numbers).sum()),
    }


def _whole_lines(x: Floats, y: Floats, layout: Layout) -> int:
    """The offset that line assignment missed by taking each line for another.

    It shows in gaze above or below the text, and beyond the ends of short lines.
    """
    hits = [_is_on_line(x, y - layout.spacing * lines, layout).sum() for lines in _WHOLE_LINES]
    price = max(_GAIN_FIXATIONS, _GAIN_SHARE * len(x))
    return int(_WHOLE_LINES[np.argmax(hits - price * np.abs(_WHOLE_LINES))])


def _is_on_line(x: Floats, y: Floats, layout: Layout) -> Bools:
    return is_near_a_line(x, y, layout, _MARGIN_LETTERS * layout.letter_width, layout.spacing / 2)
