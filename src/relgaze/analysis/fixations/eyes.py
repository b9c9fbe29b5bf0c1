"""Which eye's samples or events to use."""

import pandas as pd

from relgaze.analysis.gaze import Floats, gaze_columns
from relgaze.data.recording import Recording, durations_ms, eye_prefixes, lacks_position
from relgaze.errors import InputError


def chosen_columns(samples: pd.DataFrame, eye: str) -> dict[str, Floats]:
    """`gaze_columns`, without the eye that was not asked for."""
    tracked = eye_prefixes(samples)
    if not tracked or "time_ms" not in samples:
        raise InputError("The samples lack a time or a position. They need time_ms, x and y.")
    columns = gaze_columns(samples)
    if eye == "both" or "unknown" in tracked:
        return columns
    if eye not in tracked:
        raise _not_tracked(eye)
    return {name: columns[name] for name in ("time_ms", f"{eye}_x", f"{eye}_y")}


def own_events(events: pd.DataFrame, recording: Recording, eye: str) -> pd.DataFrame:
    """Return the tracker's `events` that lie in a trial and are of one eye, in time order.

    For "both", each trial takes the eye with the most time in fixations over the recording, unless
    in that trial it has under 80% of the other's. The eye thus changes only for a reason.
    """
    events = _in_trials(events)
    fixations = _in_trials(recording.fixations)
    if "eye" in events and "eye" in fixations and fixations["eye"].notna().any():
        if eye != "both" and not (fixations["eye"] == eye).any():
            raise _not_tracked(eye)
        wanted = events["trial"].map(better_eyes(fixations)) if eye == "both" else eye
        events = events[events["eye"].isna() | (events["eye"].astype(object) == wanted)]
    order = events.assign(shown=pd.factorize(events["trial"])[0])
    return order.sort_values(["shown", "start_ms"]).drop(columns="shown").reset_index(drop=True)


def _in_trials(events: pd.DataFrame) -> pd.DataFrame:
    if "trial" not in events:
        return events.assign(trial="1")
    return events[events["trial"].notna()].astype({"trial": str})


def better_eyes(fixations: pd.DataFrame) -> pd.Series:
    """Return the eye that each trial takes, by the rule of `own_events`."""
    durations = durations_ms(fixations).mask(lacks_position(fixations), 0)
    by_trial_and_eye = durations.groupby([fixations["trial"], fixations["eye"].astype(object)])
    time_ms = by_trial_and_eye.sum().unstack(fill_value=0)
    overall = time_ms.sum().idxmax()
    return time_ms.idxmax(axis=1).where(time_ms[overall] < 0.8 * time_ms.max(axis=1), overall)


def _not_tracked(eye: str) -> InputError:
    return InputError(f"The {eye} eye was not tracked. Choose the other eye, or 'both'.")
