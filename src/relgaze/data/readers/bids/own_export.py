"""Restore a recording that relgaze exported, from its files and the notes in its sidecar."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from relgaze.data.bids.names import run_name, words_path
from relgaze.data.bids.notes import EVENT_TYPES, KEY, ColumnNotes, Notes
from relgaze.data.bids.tsv import Cells, read_tsv
from relgaze.data.readers.bids.finding import Described, events_of, physioevents_of, root_of
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.errors import InputError, warn


def read_notes(physio: Described) -> Notes:
    try:
        notes = Notes.model_validate(physio.sidecar[KEY])
    except ValidationError as error:
        first = error.errors()[0]
        raise physio.error(
            f"has an entry {'.'.join(map(str, [KEY, *first['loc']]))} that is damaged, or from a "
            f"newer relgaze: {first['msg']}. Restore it from a copy, or update relgaze."
        ) from None
    if not {"time_ms", "trial"} <= set(notes.tables.get("samples", ())):
        raise physio.error(f"lacks the samples' columns under {KEY}. Restore it from a copy.")
    return notes


def restore(eyes: Sequence[Described], notes: Notes, stated: Screen) -> Recording:
    first = eyes[0].path
    tables: dict[str, Any] = {"samples": _samples(eyes, notes.tables["samples"])}
    files = {"trials": events_of(first), "words": words_path(root_of(first), run_name(first))}
    for name, path in files.items():
        if name in notes.tables and path and path.is_file():
            cells = read_tsv(path)
            tables[name] = _table(cells, notes.tables[name])
            _check_rows(cells, tables[name], tables["samples"])
        elif name in notes.tables:
            _warn_of_missing(first, name)
    if layouts := {name: each for name, each in notes.tables.items() if name in EVENT_TYPES}:
        tables |= _events(eyes, layouts)
    screen = _exact(stated, notes.screen)
    return Recording(notes.format, **tables, screen=screen, facts=notes.facts)


def _samples(eyes: Sequence[Described], layout: ColumnNotes) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    stamps = None
    for physio in eyes:
        cells = physio.read()
        if stamps is not None and not stamps.equals(cells.numbers("timestamp")):
            raise InputError(
                f"{physio.path} and {eyes[0].path.name} differ in their time stamps, so one is cut "
                "short or edited. Restore it from a copy."
            )
        stamps = cells.numbers("timestamp")
        if stamps.empty or not (stamps.diff().iloc[1:] > 0).all():
            raise InputError(f"{physio.path} lacks rising time stamps. Restore it from a copy.")
        for name, stored in layout.items():
            is_here = stored.eye in (None, physio.sidecar.get("RecordedEye"))
            if stored.heading and is_here and name not in columns:
                columns[name] = cells.restored(stored)
    assert stamps is not None
    if lost := {each.eye for name, each in layout.items() if each.heading and name not in columns}:
        _warn_of_missing(eyes[0].path, f"{lost.pop()} eye")
    blank = [name for name, each in layout.items() if not each.heading]
    columns |= {name: pd.Series(np.nan, stamps.index) for name in blank}
    return pd.DataFrame({name: columns[name] for name in layout if name in columns}, copy=False)


def _events(
    eyes: Sequence[Described], layouts: Mapping[str, ColumnNotes]
) -> dict[str, pd.DataFrame]:
    files = [found.read() for physio in eyes if (found := physioevents_of(physio.path))]
    if not files:
        _warn_of_missing(eyes[0].path, "physioevents")
    tables = {}
    for name, layout in layouts.items():
        pieces = []
        for cells in files:
            rows = cells.take(np.flatnonzero(cells.texts("trial_type") == EVENT_TYPES[name]))
            if len(rows):
                pieces.append(_table(rows, layout).set_axis(rows.numbers("row")))
        if pieces:
            table = pd.concat(pieces)
            tables[name] = table[~table.index.duplicated()].sort_index().reset_index(drop=True)
    return tables


def _table(cells: Cells, layout: ColumnNotes) -> pd.DataFrame:
    return pd.DataFrame(
        {name: cells.restored(each) for name, each in layout.items() if each.heading}
    )


def _check_rows(cells: Cells, table: pd.DataFrame, samples: pd.DataFrame) -> None:
    """Samples name their own trials, so a trial cannot be renamed or timed anew by editing."""
    if "trial" not in table:
        raise InputError(
            f"{cells.path}: its run's physio sidecar no longer says which column names the trial. "
            "Restore that sidecar from a copy."
        )
    is_wrong = table["trial"].isna().to_numpy(copy=True)
    if "duration" in cells and {"start_ms", "end_ms"} <= set(table):
        span_ms = (table["end_ms"] - table["start_ms"]).astype(float)
        is_wrong |= ((cells.numbers("duration") * 1000 - span_ms).abs() > 1).to_numpy()
        is_wrong |= table["trial"].duplicated().to_numpy()
    if is_wrong.any():
        raise InputError(
            f"{cells.path}, line {cells.lines[int(is_wrong.argmax())]}: the trial's name is "
            "missing or repeated, or its times and duration disagree. Restore the file from a copy."
        )
    if "duration" in cells and (lost := set(samples["trial"].dropna()) - set(table["trial"])):
        warn(f"{cells.path} has no row for trial {min(lost)!r}, whose samples are still read.")


def _exact(stated: Screen, noted: Screen) -> Screen:
    """Metres may have lost a last digit. A real difference is a correction, and holds."""
    corrected = {
        name: value
        for name, value in stated.model_dump(exclude_none=True).items()
        if not np.allclose(value, getattr(noted, name) or 0, rtol=1e-12)
    }
    return noted.model_copy(update=corrected)


def _warn_of_missing(physio: Path, what: str) -> None:
    warn(f"{physio} is read without its {what}, whose file is missing. Copy the whole data set.")
