"""What an export says beside gaze: messages, Tobii's own fixations, and the stimuli shown."""

import re

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats, Ints
from relgaze.data.readers import checks
from relgaze.data.readers.timing import last_interval_ms
from relgaze.data.readers.tobii.columns import EVENTS, stated_units_per_ms
from relgaze.data.recording import eye_prefixes

_STIMULUS_EVENT = re.compile(
    r"(?P<kind>\w*Stimulus|Image|Movie|Video|Instruction|Question|URL|PDF|ScreenRec|SceneCamera)"
    r"(?:(?P<start>Start(?:ed)?)|End(?:ed)?|Stop(?:ped)?)(?: (?P<item>.*))?",
    re.IGNORECASE | re.DOTALL,
)
_NO_STIMULUS = ("no media", "eyetracker calibration", "eye tracker calibration")
# Durations that are this many times what their samples span are in microseconds.
_FINER_UNIT_RATIO = 200
_TRIAL_COLUMNS = ["start_ms", "end_ms", "item"]


def pop_messages(rows: pd.DataFrame) -> pd.DataFrame:
    """Take the event columns out of `rows`. Returns `time_ms, text`, indexed by line."""
    found = [pd.Series([], index=rows.index[:0], dtype=str)]
    for kind in EVENTS:
        if parts := [rows.pop(column.name) for column in kind if column.name in rows]:
            cells = pd.concat(parts, axis=1)
            cells = cells[cells.notna().any(axis=1)]
            texts = [" ".join(filter(pd.notna, row)) for row in cells.itertuples(index=False)]
            found.append(pd.Series(texts, index=cells.index, dtype=str))
    text = pd.concat(found).sort_index(kind="stable")
    # An export with the tracker's clock alone has no time on its event rows.
    time = rows["time_ms"].bfill().ffill() if rows["time_ms"].hasnans else rows["time_ms"]
    at = np.searchsorted(rows.index, text.index)
    return pd.DataFrame({"time_ms": time.to_numpy()[at], "text": text})


def own_fixations(rows: pd.DataFrame, duration_heading: str = "") -> pd.DataFrame:
    """Return `start_ms, end_ms, x, y` of each fixation that Tobii marked on the samples.

    The position is Tobii's if that was exported, and else the mean of the gaze.
    """
    firsts, lasts = _fixation_rows(rows)
    if not len(firsts):
        return pd.DataFrame()
    time = rows["time_ms"].to_numpy()
    interval = last_interval_ms(time)
    durations = time[lasts] - time[firsts] + interval
    if "duration" in rows:
        stated = rows["duration"].to_numpy()[firsts].astype(float)
        is_finer = (stated > _FINER_UNIT_RATIO * durations).mean() > 0.5
        stated /= stated_units_per_ms(duration_heading) or (1000 if is_finer else 1)
        # Where an export begins or ends within a fixation, the stated duration is the whole's.
        fits = np.abs(stated - durations) <= 2 * interval + 1
        if (firsts == lasts).all() and not eye_prefixes(rows):
            fits = stated > 0  # The rows are fixations, and not samples.
        durations = np.where(fits, stated.round(3), durations)
    fixations = pd.DataFrame({"start_ms": time[firsts], "end_ms": time[firsts] + durations})
    for axis in "xy":
        fixations[axis] = _mean_gaze(rows, axis, firsts, lasts)
        if f"fixation_{axis}" in rows:
            own = pd.Series(rows[f"fixation_{axis}"].to_numpy()[firsts].astype(float).round(2))
            fixations[axis] = own.fillna(fixations[axis])
    return fixations


def stimulus_trials(messages: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return `trial, start_ms, end_ms, item` for each stimulus, by events or else its column."""
    time = rows["time_ms"].to_numpy()
    trials = _by_events(messages, time[-1] + last_interval_ms(time))
    if "stimulus" in rows:
        names = rows["stimulus"]
        if trials.empty:
            trials = _by_names(names, time)
        middles = np.searchsorted(time, (trials["start_ms"] + trials["end_ms"]) / 2)
        shown = (
            names.to_numpy()[middles.clip(max=len(time) - 1)] if trials["item"].hasnans else None
        )
        trials["item"] = trials["item"].where(trials["item"].notna(), shown)
    trials.insert(0, "trial", pd.Series(trials.index + 1).astype(str))
    return trials


def _by_events(messages: pd.DataFrame, end_ms: float) -> pd.DataFrame:
    events = [
        (time, event)
        for time, text in zip(messages["time_ms"], messages["text"], strict=True)
        if (event := _STIMULUS_EVENT.fullmatch(text))
    ]
    # In Pro Lab, the pages of a web stimulus have events of their own within it.
    events = [pair for pair in events if "stimulus" in pair[1]["kind"].lower()] or events
    trials = []
    for at, (time, event) in enumerate(events):
        if event["start"]:
            # The end of the last stimulus may be logged just after the start of this one.
            ends = (
                then
                for then, later in events[at + 1 : at + 4]
                if later["start"] or later["item"] in (None, event["item"]) or not event["item"]
            )
            trials.append((time, next(ends, max(time, end_ms)), event["item"]))
    return pd.DataFrame(trials, columns=_TRIAL_COLUMNS)


def _by_names(names: pd.Series, time: Floats) -> pd.DataFrame:
    codes = names.cat.codes.to_numpy()
    firsts = np.flatnonzero(np.append(True, codes[1:] != codes[:-1]))
    ends = np.append(time[firsts[1:]], time[-1] + last_interval_ms(time))
    runs = zip(time[firsts], ends, names.iloc[firsts], strict=True)
    shown = [run for run in runs if pd.notna(run[2]) and run[2].casefold() not in _NO_STIMULUS]
    return pd.DataFrame(shown, columns=_TRIAL_COLUMNS)


def _fixation_rows(rows: pd.DataFrame) -> tuple[Ints, Ints]:
    """Return the positions of each fixation's first and last row."""
    if "movement" in rows:
        kinds = rows["movement"]
        is_fixation = kinds.isin([k for k in kinds.cat.categories if k.casefold() == "fixation"])
    elif marks := checks.present(rows, "fixation_x", "index"):
        is_fixation = rows[marks].notna().any(axis=1)
    else:
        is_fixation = pd.Series([], dtype=bool)
    # Masks, since positions would take eight times the memory.
    mask = is_fixation.to_numpy()
    if not mask.any():
        return np.empty(0, np.int64), np.empty(0, np.int64)
    is_new = np.append(True, ~mask[:-1])[mask][1:]
    for name in checks.present(rows, "index") or checks.present(rows, "duration", "fixation_x"):
        values = np.nan_to_num(rows[name].to_numpy()[mask], copy=False)
        changes = values[1:] != values[:-1]
        is_new = changes if name == "index" else is_new | changes
    is_first, is_last = mask.copy(), mask.copy()
    is_first[mask], is_last[mask] = np.append(True, is_new), np.append(is_new, True)
    return np.flatnonzero(is_first), np.flatnonzero(is_last)


def _mean_gaze(rows: pd.DataFrame, axis: str, firsts: Ints, lasts: Ints) -> Floats:
    """Return the mean gaze of each fixation.

    Each eye has its own mean first, so that losing one shifts nothing.
    """
    means = {}
    for eye, prefix in eye_prefixes(rows).items():
        values = rows[prefix + axis].to_numpy()
        spans = (values[first : last + 1] for first, last in zip(firsts, lasts, strict=True))
        known = (span[~np.isnan(span)] for span in spans)
        means[eye] = [span.mean() if len(span) else np.nan for span in known]
    return pd.DataFrame(means, index=range(len(firsts))).mean(axis=1).to_numpy(float)
