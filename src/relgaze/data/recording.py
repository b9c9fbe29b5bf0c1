"""One recording, in the form that every reader gives and every analysis takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from relgaze.data.screen import Screen

EYES = ("left", "right")
AREA = "reported_word"
"""A column of fixations: the number of the word that the tracker's software put each on."""
AREA_LABEL = "CURRENT_FIX_INTEREST_AREA_LABEL"
"""A column of fixations: that word's text."""
FIXATED_ONLY = "fixated_only"
"""A column of words: true where the trial's words are known only as far as they were fixated."""


@dataclass(frozen=True, eq=False)
class Recording:
    """Milliseconds on the tracker's clock, and screen pixels from the top left, y downward.

    What a file does not hold is an empty table, which may have no columns. Bracketed columns are
    optional, and a table may have more. A missing value is NaN, never a tracker's code for it.
    `trial` is text, and is missing outside any trial. A file without trials is one trial, "1".

    Attributes:
        format: such as "eyelink-asc".
        samples: `time_ms, trial [, block]`, then `x, y [, pupil]` for each tracked eye, prefixed
            `left_` or `right_`, or bare where the file names no eye. `trial` is categorical.
            Time rises within a trial, but may start again in the next. `scroll_y`, here or in
            `fixations`, says that the text scrolled, and that `words` are in the document's pixels.
        fixations: the tracker's own: `trial, start_ms, end_ms, x, y [, eye, pupil]`. Their
            duration is `end_ms - start_ms`. A report may lack the times, and then has `duration_ms`
            and its rows in time order. It may lack the positions, and then has `reported_word`.
        saccades: the tracker's own: `trial, start_ms, end_ms, start_x, start_y, end_x, end_y
            [, eye]`.
        blinks: the tracker's own: `trial, start_ms, end_ms [, eye]`.
        messages: `time_ms, text`.
        blocks: spans of continuous recording, as numbered from 1 in `samples`: `block, start_ms,
            end_ms [, eyes, rate_hz]`, where `eyes` is "left", "right" or "both".
        trials: `trial [, start_ms, end_ms, participant, item, label]`, in the order shown.
        words: `trial, word, text, left, top, right, bottom [, line, sentence, label]`.
        calibrations: `time_ms, kind, eye [, mean_error_deg, max_error_deg]`, where `kind` is
            "calibration", "validation" or "drift check".
        screen: what the file says of it.
        participant: if the file names one for the whole recording.
        name: what the file calls this recording, if it may hold several.
        facts: what else the file says, such as the tracker's model and the date.
    """

    format: str
    samples: pd.DataFrame = field(default_factory=pd.DataFrame)
    fixations: pd.DataFrame = field(default_factory=pd.DataFrame)
    saccades: pd.DataFrame = field(default_factory=pd.DataFrame)
    blinks: pd.DataFrame = field(default_factory=pd.DataFrame)
    messages: pd.DataFrame = field(default_factory=pd.DataFrame)
    blocks: pd.DataFrame = field(default_factory=pd.DataFrame)
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)
    words: pd.DataFrame = field(default_factory=pd.DataFrame)
    calibrations: pd.DataFrame = field(default_factory=pd.DataFrame)
    screen: Screen = field(default_factory=Screen)
    participant: str | None = None
    name: str | None = None
    facts: Mapping[str, str] = field(default_factory=dict)


def eye_prefixes(samples: pd.DataFrame) -> dict[str, str]:
    """Return the prefix of each tracked eye's columns. Bare columns are the eye "unknown"."""
    named = {eye: f"{eye}_" for eye in EYES if f"{eye}_x" in samples}
    return named or ({"unknown": ""} if "x" in samples else {})


def durations_ms(fixations: pd.DataFrame) -> pd.Series:
    """Return how long each fixation lasted: by its times, or without any by its `duration_ms`."""
    start_ms, end_ms = fixations["start_ms"].astype(float), fixations["end_ms"].astype(float)
    if "duration_ms" not in fixations:
        return end_ms - start_ms
    stated = pd.to_numeric(fixations["duration_ms"], errors="coerce").astype(float)
    return (end_ms - start_ms).where(start_ms.notna() | end_ms.notna(), stated)


def lacks_position(fixations: pd.DataFrame) -> pd.Series:
    """Mark the fixations that are nowhere. In a trial without positions, areas stand for them."""
    is_lost = fixations.filter(["x", "y"]).isna().any(axis=1)
    if AREA not in fixations:
        return is_lost
    trials = pd.factorize(fixations["trial"])[0]
    has_areas = fixations[AREA].notna().groupby(trials).transform("any")
    return is_lost & ~(has_areas & is_lost.groupby(trials).transform("all")).astype(bool)


def is_fixated_only(words: pd.DataFrame) -> pd.Series:
    """Mark the words of the trials whose unfixated words are not known."""
    if FIXATED_ONLY not in words:
        return pd.Series(False, words.index)
    return words[FIXATED_ONLY].isin([True])
