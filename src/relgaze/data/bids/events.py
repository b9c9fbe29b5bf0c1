"""A run's events: its trials, and what the tracker reported between its samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from relgaze.data.bids import tsv
from relgaze.data.bids.columns import EVENTS, PHYSIOEVENTS, described
from relgaze.data.bids.notes import EVENT_TYPES, ColumnNotes
from relgaze.data.readers.timing import last_interval_ms
from relgaze.data.recording import Recording

_IN_EVENTS = (
    *("onset", "duration", "trial_type", "response_time", "stim_file", "sentence_labels"),
    *("channel", "sample", "value"),
)
_IN_PHYSIOEVENTS = ("onset", "duration", "trial_type", "message", "row")


@dataclass(frozen=True, eq=False)
class TimeAxis:
    """One rising time axis in ms, also where the tracker's clock starts again in each trial.

    Attributes:
        stamps: (samples,).
        shifts: what is added to each trial's times. Empty if the clock never starts again.
        starts: the first stamp of each of the clock's runs, if there are several.
    """

    stamps: pd.Series
    shifts: Mapping[str, float]
    starts: Sequence[float] = ()

    @classmethod
    def of(cls, samples: pd.DataFrame) -> "TimeAxis":
        time = samples["time_ms"].to_numpy()
        restarts = np.flatnonzero(time[1:] <= time[:-1]) + 1
        if not len(restarts):
            return cls(samples["time_ms"], {})
        shifts = np.zeros(len(time))
        shifts[restarts] = time[restarts - 1] - time[restarts] + last_interval_ms(time)
        added = pd.Series(shifts.cumsum(), samples.index)
        by_trial = added.groupby(samples["trial"], observed=True).first()
        stamps = samples["time_ms"] + added
        return cls(stamps, by_trial.to_dict(), stamps.iloc[[0, *restarts]].tolist())

    def spans(self, table: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        """Return each row's start on this axis in ms, and its duration in seconds."""
        unknown = pd.Series(np.nan, table.index)
        start = table.get("start_ms", table.get("time_ms", unknown)).astype(float)
        duration_s = ((table.get("end_ms", unknown).astype(float) - start) / 1000).round(9)
        if self.shifts and "trial" in table:
            start = start + table["trial"].astype(object).map(self.shifts).astype(float)
        elif self.shifts:
            # Which of the clock's runs is meant is unknown, but for blocks, which are those runs.
            is_runs = "block" in table and len(table) == len(self.starts)
            start = pd.Series(self.starts, table.index) if is_runs else unknown
        return start, duration_s.where(duration_s >= 0)


def write_events(
    path: Path, recording: Recording, clock: TimeAxis, screens: Mapping[str, str]
) -> tuple[ColumnNotes, dict[str, Any]]:
    """Write a row for each trial. Return the layout, and the columns' descriptions.

    Args:
        screens: the `stim_file` for each value of the trials' `screen` that has one.
    """
    trials = recording.trials
    layout = tsv.layout_of(trials, _IN_EVENTS)
    start_ms, duration_s = clock.spans(trials)
    status = trials.get("status", pd.Series("", trials.index)).astype("string")
    is_practice = status.str.strip().str.lower().isin(["practice"])
    columns = {
        "onset": ((start_ms - clock.stamps.iloc[0]) / 1000).round(9),
        "duration": duration_s,
        "trial_type": is_practice.map({True: "practice", False: "trial"}),
    }
    if "response_ms" in trials and trials["response_ms"].dtype.kind in "iuf":
        columns["response_time"] = (trials["response_ms"] / 1000).round(9)
    if screens:
        columns["stim_file"] = trials["screen"].map(screens)
    columns |= tsv.under_headings(trials, layout)
    if labels := _sentence_labels(recording.words):
        columns["sentence_labels"] = trials["trial"].map(labels)
    tsv.write_tsv(path, columns)
    return layout, described(columns, EVENTS)


def physioevent_layouts(recording: Recording) -> dict[str, ColumnNotes]:
    tables = {name: getattr(recording, name) for name in EVENT_TYPES}
    layouts = {name: tsv.layout_of(table, _IN_PHYSIOEVENTS) for name, table in tables.items()}
    if text := layouts["messages"].get("text"):
        layouts["messages"]["text"] = text.model_copy(update={"heading": "message"})
    return {name: layout for name, layout in layouts.items() if layout}


def write_physioevents(
    path: Path,
    recording: Recording,
    layouts: Mapping[str, ColumnNotes],
    clock: TimeAxis,
    other_eye: str,
) -> dict[str, Any] | None:
    """Write all events but those of `other_eye`, in time order. Return the sidecar, if any."""
    pieces, onsets = [], []
    for name, layout in layouts.items():
        table = getattr(recording, name).reset_index(drop=True)
        if "eye" in table:
            table = table[~table["eye"].isin([other_eye])]
        if table.empty:
            continue
        onset, duration_s = clock.spans(table)
        columns = {
            "onset": onset,
            "duration": duration_s,
            "trial_type": pd.Series(EVENT_TYPES[name], table.index),
            "row": table.index.to_series() + 1,
            **tsv.under_headings(table, layout),
        }
        pieces.append(pa.table({heading: tsv.cells(each) for heading, each in columns.items()}))
        onsets.append(onset.to_numpy())
    if not pieces:
        return None
    rows = pa.concat_tables(pieces, promote_options="default")
    rows = rows.take(np.argsort(np.concatenate(onsets), kind="stable"))
    first = [heading for heading in _IN_PHYSIOEVENTS if heading in rows.column_names]
    headings = list(dict.fromkeys([*first, *rows.column_names]))
    tsv.write_cells(path, [[rows[heading].fill_null(tsv.MISSING) for heading in headings]])
    return {
        "Description": "Messages, calibrations and the tracker's own eye-movement events.",
        "Columns": headings,
        "OnsetSource": "timestamp",
        **described(headings, PHYSIOEVENTS),
    }


def _sentence_labels(words: pd.DataFrame) -> dict[str, str]:
    if not {"sentence", "label"} <= set(words):
        return {}
    sentences = words[["trial", "sentence", "label"]].dropna().drop_duplicates()
    pairs = sentences["sentence"].astype(str) + ":" + sentences["label"].astype(str)
    return pairs.groupby(sentences["trial"]).agg(" ".join).to_dict()
