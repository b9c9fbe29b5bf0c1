"""A recording's gaze, in the form that a tracker delivers."""

import numpy as np
import pandas as pd

from relgaze.data.recording import EYES, eye_prefixes
from relgaze.experiment.trackers.base import SAMPLE, Samples

_MADE_INTERVAL_MS = 2.0
_LONGEST_SACCADE_MS = 100


def stored_samples(rows: pd.DataFrame) -> Samples:
    """Return the rows of a samples table, unchanged. An eye that was not tracked is missing.

    An unnamed eye is given as both, so that it is found whichever eye the analysis asks for.
    """
    samples = np.full(len(rows), np.nan, SAMPLE)
    columns = {name: name for name in SAMPLE.names or ()}
    if "unknown" in eye_prefixes(rows):
        columns |= {f"{eye}_{name}": name for eye in EYES for name in ("x", "y", "pupil")}
    for name, stored in columns.items():
        if stored in rows:
            samples[name] = rows[stored].to_numpy(dtype=float, na_value=np.nan)
    return samples


def made_samples(fixations: pd.DataFrame) -> Samples:
    """Samples at 500 Hz that rest on each fixation, and go straight from one to the next.

    Gaze is lost in a gap too long for a saccade. They have no pupil.
    """
    time_ms = np.arange(fixations["start_ms"].min(), fixations["end_ms"].max(), _MADE_INTERVAL_MS)
    samples = np.full(len(time_ms), np.nan, SAMPLE)
    samples["time_ms"] = time_ms
    placed = fixations.dropna(subset=["start_ms", "end_ms", "x", "y"]).sort_values("start_ms")
    eyes = placed.reindex(columns=["eye"])["eye"].astype(object)
    for eye in EYES:
        own = placed[(eyes == eye) | ~eyes.isin(EYES)]
        if own.empty:
            continue
        edges_ms = np.maximum.accumulate(own[["start_ms", "end_ms"]].to_numpy(dtype=float).ravel())
        # Odd stretches are fixations. Even ones are the gaps before, between and after them.
        stretch = edges_ms.searchsorted(time_ms, side="right")
        lasting_ms = np.diff(edges_ms, prepend=-np.inf, append=np.inf)[stretch]
        is_seen = (stretch % 2 == 1) | (lasting_ms <= _LONGEST_SACCADE_MS)
        for axis in "xy":
            position = np.interp(time_ms, edges_ms, own[axis].to_numpy(dtype=float).repeat(2))
            samples[f"{eye}_{axis}"] = np.where(is_seen, position, np.nan)
    return samples
