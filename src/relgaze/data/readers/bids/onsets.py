"""Place the events of a run on the clock of its samples."""

from pathlib import Path

import pandas as pd

from relgaze.data.readers.bids import units
from relgaze.data.readers.bids.finding import Described, sidecar_of
from relgaze.errors import warn

_STANDARD = "seconds on the axis on which the first sample is at StartTime"
# A tracker is told to start a little before its first sample.
_START_LAG_MS = 1000


def are_time_stamps(events: Described) -> bool:
    """Tell whether a table's sidecar says that its onsets are on the clock of the samples."""
    # The standard's drafts, and so eye2bids, have the second name.
    source = events.sidecar.get("OnsetSource", events.sidecar.get("ForeignIndexColumn"))
    return bool(source == "timestamp")


def onsets_ms(
    path: Path, onsets: pd.Series, durations_s: pd.Series, physio: Described, clock: units.Clock
) -> pd.Series:
    """Return the onsets of an events file as times of the samples.

    The standard's reading holds, unless the sidecar names the device's clock or no event would
    meet a sample. Of the other readings, the one that puts most events among the samples holds.
    """
    start = physio.sidecar.get("StartTime")
    # eye2bids writes a list of one.
    start = start[0] if isinstance(start, list) and len(start) == 1 else start
    is_declared = are_time_stamps(Described(path, sidecar_of(physio.path, "events")))
    readings = {"seconds on the device's clock": onsets * 1000}
    if is_declared:
        readings["time stamps"] = units.in_ms(onsets, clock.power)
    if units.is_number(start):
        readings[_STANDARD] = clock.first_ms + (onsets - start) * 1000
        if start and abs(start * 10.0**clock.power - clock.first_ms) < _START_LAG_MS:
            readings["seconds from the first sample"] = clock.first_ms + onsets * 1000
    elif not is_declared:
        raise physio.error("has no StartTime, which places the events. Add it, in seconds.")

    def n_met(name: str) -> int:
        ends = readings[name] + durations_s.fillna(0) * 1000
        return int(((readings[name] <= clock.last_ms) & (ends > clock.first_ms)).sum())

    best = max(readings, key=n_met)
    if _STANDARD in readings and (not n_met(best) or (n_met(_STANDARD) and not is_declared)):
        best = _STANDARD
    elif not is_declared:
        warn(
            f"{path}: no event meets a sample if onsets are {_STANDARD}, so they are taken for "
            f"{best}. Check the trials' times."
        )
    if best != _STANDARD and 0 < n_met(best) < onsets.count():
        warn(
            f"{path}: {onsets.count() - n_met(best):,} events lie outside the samples, with onsets "
            f"as {best}. Check that the clock is the tracker's."
        )
    return readings[best].round(6)
