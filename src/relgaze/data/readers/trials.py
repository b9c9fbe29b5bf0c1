"""Trials, from the messages that an experiment wrote into its recording."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pydantic import BeforeValidator, Field, StringConstraints

from relgaze.data.readers.eyetrack import screen_variables
from relgaze.data.settings import Settings
from relgaze.errors import InputError, unknown_choice

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _as_several(value: Any) -> Any:
    return (value,) if isinstance(value, str) else () if value is None else value


_Markers = Annotated[tuple[_Name, ...], BeforeValidator(_as_several)]

_ROLES = ("participant", "item", "label")
_VARIABLE = re.compile(r"(?:(?:!V\s+)?TRIAL_VAR|var)\s+(\S+)\s*(.*)", re.DOTALL)
_VARIABLE_ROW = re.compile(r"(?:!V\s+)?TRIAL_VAR_(LABELS|DATA)\s+(.*)")
# The word in a box is the stimulus's, and marks nothing.
_WORD_BOX = re.compile(r"\s*!V\s+IAREA\s+(RECTANGLE|ELLIPSE|FREEHAND)\b", re.IGNORECASE)


class TrialMessages(Settings):
    """The messages that mark trials. Each may stand anywhere in a message, in any letter case."""

    start: _Markers = Field(
        default=("TRIALID", "start_trial"),
        description="Starts a trial, and is followed by its name. Of several, the first that "
        "the file holds is used.",
    )
    end: _Markers = Field(
        default=("TRIAL_RESULT", "TRIAL OK", "stop_trial", "end_trial"),
        description="Any of these ends a trial. Without one, it lasts until the next.",
    )
    onset: _Markers = Field(
        default=("SYNCTIME", "DISPLAY ON", "!V DRAW_LIST"),
        description="The text appears: earlier gaze is in no trial. Of several, the first that "
        "the trial holds is used.",
    )
    offset: _Markers = Field(
        default=("DISPLAY OFF", "DISPLAY_BLANK"),
        description="The text disappears: later gaze is in no trial.",
    )
    item: _Name | None = Field(default=None, description="The trial variable that names the item.")
    participant: _Name | None = Field(
        default=None, description="The trial variable that names the participant."
    )
    label: _Name | None = Field(
        default=None, description="The trial variable that holds the label."
    )

    def is_default(self, setting: str) -> bool:
        return getattr(self, setting) == type(self).model_fields[setting].default


@dataclass(frozen=True)
class TrialMarks:
    """Where trials lie among the messages, as row positions.

    Attributes:
        ids: what follows each start message. It may be empty, or repeated.
        starts: each trial's start message.
        ends: each trial's first end message, if it has one.
    """

    ids: list[str]
    starts: list[int]
    ends: list[int | None]

    def owners(self, rows: Sequence[int]) -> list[int]:
        """Return the trial, from 0 or -1 for none, that each message of one kind describes.

        Between two trials a message describes the earlier, unless the experiment writes such
        messages ahead of each trial: then some precede the first trial, and none follow the last.
        """
        if not (self.starts and rows):
            return [0] * len(rows)
        ends = [end or start for start, end in zip(self.starts, self.ends, strict=True)]
        ahead = rows[0] < self.starts[0] and rows[-1] < ends[-1]
        latest = [bisect_right(self.starts, row) - 1 for row in rows]
        return [
            trial + (ahead and (trial < 0 or row > ends[trial]))
            for row, trial in zip(rows, latest, strict=True)
        ]


def mark_trials(messages: pd.DataFrame, settings: TrialMessages) -> TrialMarks:
    """Find the messages that start and end trials."""
    texts = _texts(messages)
    found = next((hits for word in settings.start if (hits := _find(texts, [word]))), {})
    starts = list(found)
    ends = list(_find(texts, settings.end))
    first_ends = [
        next(iter(_between(ends, start, stop)), None)
        for start, stop in zip(starts, [*starts[1:], len(texts)], strict=False)
    ]
    return TrialMarks(list(found.values()), starts, first_ends)


def find_trials(
    messages: pd.DataFrame, settings: TrialMessages, span_ms: tuple[float, float]
) -> pd.DataFrame:
    """Return the trials table: `trial, start_ms, end_ms`, then each trial variable as text.

    Without a start message, the whole recording is the trial "1".

    Args:
        messages: `time_ms, text`, in the order written.
        span_ms: when the recorded gaze begins, and the first moment after it.

    Raises:
        InputError: the settings name a message or a variable that is not there.
    """
    marks = mark_trials(messages, settings)
    texts = _texts(messages)
    if not marks.starts:
        if settings.start and not settings.is_default("start"):
            raise _missing_message("start", settings.start)
        spans, names = [span_ms], ["1"]
    else:
        spans = list(_spans(texts, messages["time_ms"].tolist(), marks, settings, span_ms[1]))
        names = distinct_names(name or str(at + 1) for at, name in enumerate(marks.ids))
    starts, ends = np.array(spans, dtype=np.float64).T
    columns: dict[str, Any] = {"trial": names, "start_ms": starts, "end_ms": ends}
    variables = _variables(texts, marks)
    for role in _ROLES:
        if (values := _role_values(role, variables, marks, settings)) is not None:
            columns[role] = values
    for name, values in variables.items():
        if not (name.lower() in _ROLES and columns.get(name.lower()) is values):
            columns[f"var_{name}" if name.lower() in columns else name] = values
    return pd.DataFrame(columns)


def label_trials(times_ms: ArrayLike, trials: pd.DataFrame) -> pd.Categorical:
    """Return the trial in which each time lies, from its start up to but not including its end."""
    times = np.asarray(times_ms, dtype=np.float64)
    order = None if (times[1:] >= times[:-1]).all() else np.argsort(times, kind="stable")
    rising = times if order is None else times[order]
    starts, ends = trials["start_ms"].to_numpy(), trials["end_ms"].to_numpy()
    firsts, stops = np.searchsorted(rising, starts), np.searchsorted(rising, ends)
    codes = np.full(len(times), -1, dtype=np.min_scalar_type(-len(trials) - 1))
    # Where trials overlap, the one that began later has the screen.
    for trial in np.argsort(starts, kind="stable"):
        span = slice(firsts[trial], stops[trial])
        codes[span if order is None else order[span]] = trial
    return pd.Categorical.from_codes(codes, categories=trials["trial"].tolist())


def middles_ms(events: pd.DataFrame) -> NDArray[np.float64]:
    """Return the time that decides each event's trial.

    The eyes often rest before a text appears.
    """
    return ((events["start_ms"] + events["end_ms"]) / 2).to_numpy(np.float64)


def distinct_names(names: Iterable[str]) -> list[str]:
    """Make trials' names distinct, so that a second "7" becomes "7 (2)"."""
    given = list(names)
    taken = set(given)
    counts: dict[str, int] = defaultdict(int)
    distinct = []
    for name in given:
        counts[name] += 1
        while counts[name] > 1 and f"{name} ({counts[name]})" in taken:
            counts[name] += 1
        distinct.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return distinct


def _texts(messages: pd.DataFrame) -> list[str]:
    return messages["text"].fillna("").tolist() if len(messages) else []


def _find(texts: Sequence[str], markers: Sequence[str]) -> dict[int, str]:
    """The rows that hold any of the markers as words of their own, and what follows it there."""
    if not markers:
        return {}
    words = "|".join(r"\s+".join(map(re.escape, marker.split())) for marker in markers)
    search = re.compile(rf"(?<![^\W_])(?:{words})(?![^\W\d_])[ \t:=_]*(.*)", re.IGNORECASE).search
    # A variable may be called trial_result, or quote any word, without marking anything.
    wants_variable = any(_VARIABLE.match(marker) for marker in markers)
    return {
        row: hit[1].strip()
        for row, text in enumerate(texts)
        if (hit := search(text))
        and not _WORD_BOX.match(text)
        and (wants_variable or not (_VARIABLE.match(text) or _VARIABLE_ROW.match(text)))
    }


def _between(rows: list[int], after: int, before: int) -> list[int]:
    return rows[bisect_right(rows, after) : bisect_right(rows, before - 1)]


def _spans(
    texts: list[str], times: list[float], marks: TrialMarks, settings: TrialMessages, last_ms: float
) -> Iterator[tuple[float, float]]:
    onsets = [list(_find(texts, [marker])) for marker in settings.onset]
    offsets = list(_find(texts, settings.offset))
    occurs = {"end": any(marks.ends), "onset": any(onsets), "offset": bool(offsets)}
    for name, is_there in occurs.items():
        if getattr(settings, name) and not (settings.is_default(name) or is_there):
            raise _missing_message(name, getattr(settings, name))

    begins = sorted(times[start] for start in marks.starts)
    stops = [*marks.starts[1:], len(texts)]
    for start, end, stop in zip(marks.starts, marks.ends, stops, strict=True):
        later = bisect_right(begins, times[start])
        end_ms = times[end] if end else begins[later] if later < len(begins) else last_ms
        shown = [rows for found in onsets if (rows := _between(found, start - 1, end or stop))]
        start_ms = times[shown[0][0] if shown else start]
        hidden = _between(offsets, shown[0][0] if shown else start, end or stop)
        if hidden and not settings.is_default("offset"):
            end_ms = times[hidden[0]]
        # A blank that another screen follows may have come before the text.
        elif hidden and all(rows[-1] < hidden[-1] for rows in shown):
            end_ms = times[hidden[-1]]
        yield start_ms, max(start_ms, end_ms)


def _missing_message(setting: str, markers: Sequence[str]) -> InputError:
    return InputError(
        f"No trial has the message {' or '.join(map(repr, markers))}. Correct the setting "
        f"readers.trials.{setting}, or remove it."
    )


def _variables(texts: list[str], marks: TrialMarks) -> dict[str, list[str | None]]:
    """Return the last value that each trial variable took in each trial."""
    written: dict[str, dict[int, str]] = defaultdict(dict)
    labels: list[str] = []
    for row, text in enumerate(texts):
        if hit := _VARIABLE.match(text):
            written[hit[1]][row] = hit[2].strip()
        elif (hit := _VARIABLE_ROW.match(text)) and hit[1] == "LABELS":
            labels = hit[2].split()
        elif hit and len(cells := hit[2].split()) == len(labels):
            for name, value in zip(labels, cells, strict=True):
                written[name][row] = value

    variables = {}
    for name, by_row in written.items():
        rows = list(by_row)
        values: list[str | None] = [None] * max(len(marks.starts), 1)
        if marks.starts and rows[-1] < marks.starts[0]:
            values = [by_row[rows[-1]]] * len(values)
        for row, trial in zip(rows, marks.owners(rows), strict=True):
            if trial >= 0:
                values[trial] = by_row[row]
        variables[name] = [None if value in ("", ".") else value for value in values]

    for name, values in screen_variables(marks.ids, marks.starts, texts).items():
        variables.setdefault(name, values)
    return variables


def _role_values(
    role: str, variables: dict[str, list[str | None]], marks: TrialMarks, settings: TrialMessages
) -> list[str | None] | None:
    """The variable that the settings name for this role, or else one of the role's own name."""
    named = getattr(settings, role)
    if named in variables:
        return variables[named]
    by_name = {name.lower(): values for name, values in variables.items()}
    if marks.ids:
        for marker in settings.start:
            by_name.setdefault(marker.lower(), [name or None for name in marks.ids])
    if named and named.lower() not in by_name:
        error = unknown_choice("trial variable", named, by_name or ["none"])
        raise InputError(f"{error} Correct the setting readers.trials.{role}.")
    return by_name.get((named or role).lower())
