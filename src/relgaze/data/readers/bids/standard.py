"""Interpret a run that another program wrote, by the standard alone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from relgaze.data.bids.notes import EVENT_TYPES, EYE_COLUMNS
from relgaze.data.bids.tsv import MISSING
from relgaze.data.readers import assembly
from relgaze.data.readers.bids import onsets, units
from relgaze.data.readers.bids.finding import Described, events_of, physioevents_of
from relgaze.data.readers.timing import with_rising_time, without_stray_times
from relgaze.data.readers.trials import TrialMessages, distinct_names, label_trials, middles_ms
from relgaze.data.recording import EYES, Recording
from relgaze.data.screen import Screen
from relgaze.data.scrolling import SCROLL, scroll_of
from relgaze.data.text import Column, Table, read_table
from relgaze.errors import InputError, warn

_FACTS = {"Manufacturer": "manufacturer", "ManufacturersModelName": "model"}
_EVENT_COLUMNS = (
    *(Column(name, number=True) for name in ("onset", "duration")),
    *(
        Column(name, required=False, missing=(MISSING,))
        for name in ("trial", "trial_type", "stim_file", "item", "label")
    ),
)
_LONGEST_TYPICAL_EVENT_S = 5
# Onsets and durations are often rounded to a millisecond.
_OVERLAP_MS = 2


def interpret(
    eyes: Sequence[Described], origin: Any, screen: Screen, marks: TrialMessages
) -> Recording:
    """Make a recording of a run's samples, events and trials. `origin` is its `ScreenOrigin`."""
    by_eye = _by_eye(eyes)
    signals, scrolls, found = [], [], []
    for eye, physio in by_eye.items():
        samples, power = _samples(physio, origin, screen)
        found += _physioevents(physio, eye, samples, power)
        signal = samples.set_index("time_ms")
        if SCROLL in signal:
            scrolls.append(signal.pop(SCROLL))
        signals.append(signal.add_prefix(f"{eye}_" if eye in EYES else ""))
    first = next(iter(by_eye.values()))
    samples = _joined(first.path, signals)
    if scrolls:
        samples[SCROLL] = samples["time_ms"].map(pd.concat(scrolls).groupby(level=0).first())
        samples[SCROLL] = scroll_of(samples)
    tables: dict[str, Any] = {
        name: pd.concat([table for kind, table in found if kind == name], ignore_index=True)
        for name in dict(found)
    }
    for name, table in tables.items():
        tables[name] = table.sort_values(table.columns[0], kind="stable", ignore_index=True)
    if "messages" in tables and len(by_eye) > 1:
        tables["messages"] = tables["messages"].drop_duplicates(ignore_index=True)
    facts = {name: str(first.sidecar[key]) for key, name in _FACTS.items() if key in first.sidecar}
    recording = Recording(
        "bids", samples, blocks=assembly.blocks_of(samples), facts=facts, **tables
    )
    clock = units.Clock(signals[0].index[0], samples["time_ms"].iloc[-1], power)
    recording = _in_trials(recording, first, clock, marks)
    labelled: dict[str, Any] = {
        name: table.assign(trial=np.asarray(label_trials(middles_ms(table), recording.trials)))
        for name, table in tables.items()
        if name in ("saccades", "blinks")
    }
    return replace(recording, **labelled)


def _by_eye(eyes: Sequence[Described]) -> dict[str, Described]:
    found: dict[str, Described] = {}
    for physio in eyes:
        eye = str(physio.sidecar.get("RecordedEye")).lower()
        if eye not in (*EYES, "cyclopean"):
            raise physio.error("has no RecordedEye of left, right or cyclopean. Add it.")
        if eye in found:
            raise physio.error(
                f"names the {eye} eye, as that of {found[eye].path.name} does. Correct "
                "RecordedEye, or give each recording a run of its own."
            )
        found[eye] = physio
    # The eyes' combination adds nothing to the eyes themselves.
    return {eye: found[eye] for eye in EYES if eye in found} or found


def _samples(physio: Described, origin: Any, screen: Screen) -> tuple[pd.DataFrame, int]:
    """`time_ms, x, y [, pupil, scroll_y]`, and the power of ten that made the stamps ms."""
    cells = physio.read(signals=("timestamp", *EYE_COLUMNS.values()))
    for heading in ("timestamp", "x_coordinate", "y_coordinate"):
        if heading not in cells:
            raise physio.error(f"has no {heading} among its Columns. BIDS 1.11 requires it.")
    if not len(cells):
        raise InputError(f"{physio.path} has no samples. Check that the file is whole.")
    rows = pd.DataFrame({name: cells.numbers(h) for name, h in EYE_COLUMNS.items() if h in cells})
    for axis in "xy":
        rows[axis] = units.in_pixels(physio, rows[axis], axis, origin, screen)
    rows.loc[~np.isfinite(rows["x"] + rows["y"]), ["x", "y"]] = np.nan
    if SCROLL in cells:
        rows[SCROLL] = cells.numbers(SCROLL)
    rows.insert(0, "time_ms", cells.numbers("timestamp"))
    rows.index = pd.Index(cells.lines.to_numpy())
    table = Table(physio.path, rows, {"time_ms": "timestamp"})
    table = table.without(~np.isfinite(rows["time_ms"]), "time_ms", "has no time. Remove the row.")
    table = without_stray_times(table)
    rows = table.rows
    power = units.clock_power(physio, rows["time_ms"])
    rows["time_ms"] = units.in_ms(rows["time_ms"], power)
    return with_rising_time(table, np.zeros(len(rows), np.int8)), power


def _joined(path: Path, signals: Sequence[pd.DataFrame]) -> pd.DataFrame:
    samples = pd.concat(signals, axis=1, sort=True).rename_axis("time_ms")
    # An eye may be tracked for a part of the run, but not at moments between the other's.
    has_one = [samples.index.isin(each.index) for each in signals]
    alone = np.flatnonzero(has_one[0] != has_one[-1])
    if np.count_nonzero(np.diff(has_one[0][alone])) > len(samples) / 4:
        raise InputError(
            f"{path}: the two eyes were sampled at different moments. Resample them to the same "
            "time stamps, or import a copy of the data set that has one eye."
        )
    return samples.reset_index()


def _physioevents(
    physio: Described, eye: str, samples: pd.DataFrame, power: int
) -> list[tuple[str, pd.DataFrame]]:
    """Messages, fixations, saccades and blinks, each table with its time first."""
    if not (file := physioevents_of(physio.path)):
        return []
    if not onsets.are_time_stamps(file):
        warn(f'{file.path} is left out, since its OnsetSource is not "timestamp".')
        return []
    cells = file.read()
    start_ms = units.in_ms(cells.numbers("onset"), power)
    tables = []
    if "message" in cells:
        messages = pd.DataFrame({"time_ms": start_ms, "text": cells.texts("message")})
        tables.append(("messages", messages.dropna()))
    if "trial_type" in cells and "duration" in cells:
        kinds, duration = (
            cells.texts("trial_type").astype("string").str.lower(),
            cells.numbers("duration"),
        )
        stated = units.time_power(file, "duration")
        typical = duration[kinds.isin(["fixation", "saccade", "blink"])].median()
        if stated is None and power < 3 and typical > _LONGEST_TYPICAL_EVENT_S:
            # eye2bids, which follows the standard's drafts, always writes them so.
            if "OnsetSource" in file.sidecar:
                warn(f"{file.path}: durations are too long for seconds, and get the onsets' unit.")
            stated = power
        end_ms = start_ms + units.in_ms(duration, 3 if stated is None else stated)
        spans = pd.DataFrame({"start_ms": start_ms, "end_ms": end_ms})
        spans = spans.assign(eye=eye) if eye in EYES else spans
        for name in ("fixations", "saccades", "blinks"):
            rows = spans[kinds.isin([EVENT_TYPES[name]]) & (end_ms >= start_ms)]
            tables.append((name, rows.assign(**_positions(name, rows, samples))))
    return [(name, table) for name, table in tables if len(table)]


def _positions(name: str, events: pd.DataFrame, samples: pd.DataFrame) -> dict[str, Any]:
    """BIDS has no columns for them, so they come from the samples within each event."""
    time = samples["time_ms"].to_numpy()
    firsts, stops = (np.searchsorted(time, events[end]) for end in ("start_ms", "end_ms"))
    positions = {}
    for axis in "xy":
        values = samples[axis].to_numpy()
        if name == "fixations":
            sums = np.append(0, np.nancumsum(values))
            counts = np.append(0, np.isfinite(values).cumsum())
            with np.errstate(invalid="ignore"):
                positions[axis] = (sums[stops] - sums[firsts]) / (counts[stops] - counts[firsts])
        elif name == "saccades":
            for end, at in (("start", firsts), ("end", stops - 1)):
                inside = values.take(at, mode="clip")
                positions[f"{end}_{axis}"] = np.where(stops > firsts, inside, np.nan)
    return positions


def _in_trials(
    recording: Recording, physio: Described, clock: units.Clock, marks: TrialMessages
) -> Recording:
    """Trials come from the events file, unless the settings name messages or it has none."""
    path = events_of(physio.path)
    trials = pd.DataFrame()
    if path and marks.is_default("start"):
        trials = _trials(path, physio, clock)
    if trials.empty and (marked := assembly.with_marked_trials(recording, marks)):
        return marked
    recording = assembly.with_trials(recording, trials)
    if recording.samples["trial"].isna().all():
        raise InputError(
            f"{path}: no event lies within the samples of {physio.path.name}. Onsets must be "
            "seconds, on the axis on which the first sample is at StartTime."
        )
    return recording


def _trials(path: Path, physio: Described, clock: units.Clock) -> pd.DataFrame:
    # People edit this table in a spreadsheet, unlike those of samples.
    events = read_table(path, _EVENT_COLUMNS, missing=(MISSING,)).rows
    start_ms = onsets.onsets_ms(path, events.pop("onset"), events["duration"], physio, clock)
    spans = pd.DataFrame({"start_ms": start_ms})
    spans["end_ms"] = (start_ms + events.pop("duration") * 1000).round(6)
    own = ("start_ms", "end_ms", "participant", "status")
    rows = spans.join(events.rename(columns={name: f"given_{name}" for name in own}))
    rows = rows[rows["end_ms"] > rows["start_ms"]].sort_values("start_ms", kind="stable")
    if (rows["start_ms"] + _OVERLAP_MS < rows["end_ms"].cummax().shift()).any():
        warn(
            f"{path}: its events overlap, so they are not taken for trials. Keep a row for each "
            "trial, or name the messages that mark trials under readers.trials in config.yaml."
        )
        return pd.DataFrame()
    rows = rows.reset_index(drop=True)
    given = rows.pop("trial") if "trial" in rows else [None] * len(rows)
    names = (name if isinstance(name, str) else str(at) for at, name in enumerate(given, start=1))
    rows.insert(0, "trial", distinct_names(names))
    if "trial_type" in rows and (is_practice := rows["trial_type"].isin(["practice"])).any():
        rows["status"] = is_practice.map({True: "practice", False: "complete"})
    return (
        rows.assign(item=rows["stim_file"]) if "stim_file" in rows and "item" not in rows else rows
    )
