"""Read what Pro Lab and Studio export: a row for each sample or event, of one recording or many."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze.data.readers import assembly, checks
from relgaze.data.readers.timing import with_rising_time, without_stray_times
from relgaze.data.readers.tobii import clock, columns, events
from relgaze.data.readers.trials import TrialMessages
from relgaze.data.recording import EYES, Recording, eye_prefixes
from relgaze.data.screen import Screen, believable_screen
from relgaze.data.text import Table, TableLayout, read_head, read_table
from relgaze.errors import InputError, warn

_VALID = ("valid", "0")
_INVALID = ("invalid", "1", "2", "3", "4")
# A lost eye is at -1 in fractions of the screen, so at minus its size in pixels.
_SMALLEST_SCREEN = (640, 480)
_RESTART_MS = 1000
_GAZE = ("x", "left_x", "right_x")
# Only the tracker's rows have these.
_PROOFS = ("fine", "left_validity", "right_validity")
_PREAMBLE = {
    "participant": "Participant",
    "recording": "Recording name",
    "date": "Recording date",
    "resolution": "(?:Recording|Screen) resolution",
    "filter": "Fixation filter",
}
_FACTS = {"date": "date", "filter": "fixation filter"}


def read_export(path: Path, trials: TrialMessages) -> list[Recording]:
    """Read each recording in a Tobii export, with time counted from its start."""
    head = read_head(path)
    layout = columns.export_layout(head)
    program = columns.program_of(layout)
    table = read_table(
        path,
        columns.wanted_columns(path, layout),
        layout=layout,
        keep_others=False,
        short_rows=program == columns.STUDIO,
        may_be_cut_off=True,
    )
    is_told = bool(checks.present(table.rows, "sensor", *_PROOFS))
    is_sample = _is_sample(table.rows)
    if not is_sample.any():
        raise InputError(f"{path} is a Tobii export without samples. Export it again with gaze.")
    table.rows["time_ms"] /= _units_per_ms(table, program, is_sample)
    if not is_told and eye_prefixes(table.rows):
        at = np.flatnonzero(is_sample & table.rows["time_ms"].notna())
        has_gaze = _has_any(table.rows, *_GAZE)[at]
        is_sample[at] = clock.on_the_beat(table.rows["time_ms"].to_numpy()[at], has_gaze)
    messages = events.pop_messages(table.rows)
    at = np.searchsorted(table.rows.index, messages.index)
    for key in checks.present(table.rows, "participant", "recording"):
        messages[key] = table.rows[key].array[at]
    table = without_stray_times(replace(table, rows=checks.taken(table.rows, is_sample)))
    table = _with_known_codes(table)
    _mask_lost(table)
    _move_onto_screen(table)

    preamble = _preamble(head, layout)
    return [
        _recording(program, replace(table, rows=rows), own, preamble, trials)
        for rows, own in _recordings(table, messages)
    ]


def _is_sample(rows: pd.DataFrame) -> NDArray[np.bool_]:
    """Which rows are the eye tracker's, lost samples among them."""
    if "sensor" in rows:
        sensors = rows.pop("sensor")
        trackers = [name for name in sensors.cat.categories if "eye" in name.casefold()]
        return sensors.isin(trackers).to_numpy()
    is_sample = _has_any(rows, *_PROOFS, *_GAZE)
    if checks.present(rows, *_PROOFS):
        return is_sample
    is_other = _has_any(rows, "mouse", *(each.name for kind in columns.EVENTS for each in kind))
    return is_sample | (~is_other & _has_any(rows, "time_ms"))


def _has_any(rows: pd.DataFrame, *names: str) -> NDArray[np.bool_]:
    found = np.zeros(len(rows), bool)
    for name in checks.present(rows, *names):
        found |= rows[name].notna().to_numpy()
    return found


def _units_per_ms(table: Table, program: str, is_sample: NDArray[np.bool_]) -> float:
    """Return the clock's unit. Only where the export leaves it open does the spacing decide."""
    rows, heading = table.rows, table.headings["time_ms"]
    if stated := columns.stated_units_per_ms(heading):
        return stated
    # Studio writes milliseconds. Scripts that borrow its headings mark no fixations.
    is_studios = program == columns.STUDIO and checks.present(rows, "index", "fixation_x")
    if (is_studios and "tracker" not in heading.casefold()) or clock.lists_events_in_ms(rows):
        return 1.0
    return clock.units_per_ms(rows["time_ms"].to_numpy()[is_sample], default=1)


def _has_code(codes: pd.Series, meanings: tuple[str, ...]) -> pd.Series:
    spellings = codes.cat.categories
    return codes.isin([c for c in spellings if re.sub(r"[.,]0+$", "", c.casefold()) in meanings])


def _with_known_codes(table: Table) -> Table:
    """Return the table with only validity codes that mean what they do in Tobii's programs."""
    names = checks.present(table.rows, "left_validity", "right_validity")
    for name in names:
        codes = table.rows[name]
        is_unknown = codes.notna() & ~_has_code(codes, _VALID + _INVALID)
        table = table.without(is_unknown, name, "is none of Tobii's codes. Export it again.")
    codes = [table.rows[name] for name in names]
    # Studio's 1 is a guess at which single eye it sees, so it never gives it to both.
    is_boolean = len(codes) == 2 and not any(_has_code(c, ("2", "3", "4")).any() for c in codes)
    if is_boolean and (_has_code(codes[0], ("1",)) & _has_code(codes[1], ("1",))).any():
        raise InputError(
            f"{table.path} has Tobii Studio's headings, but not its validity codes: 1 seems to "
            "mean valid. Name its columns under readers.columns in config.yaml, with `valid: [1]`."
        )
    return table


def _mask_lost(table: Table) -> None:
    rows = table.rows
    is_valid = {
        eye: _has_code(rows.pop(f"{eye}_validity"), _VALID)
        for eye in EYES
        if f"{eye}_validity" in rows
    }
    for eye in EYES:
        if (pupil := f"{eye}_pupil") in rows:
            rows[pupil] = rows[pupil].where((rows[pupil] > 0) & is_valid.get(eye, True))
    if len(is_valid) == len(EYES):
        is_valid["unknown"] = is_valid["left"] | is_valid["right"]
    for eye, prefix in eye_prefixes(rows).items():
        x, y = rows[f"{prefix}x"], rows[f"{prefix}y"]
        is_lost = x.isna() | y.isna() | ((x == -1) & (y == -1))
        is_lost |= (x <= -_SMALLEST_SCREEN[0]) & (y <= -_SMALLEST_SCREEN[1]) & (eye not in is_valid)
        if eye in is_valid:
            is_lost |= ~is_valid[eye]
        elif not prefix:
            is_lost |= (x == 0) & (y == 0)  # Studio's mean of two lost eyes.
        rows[f"{prefix}x"] = x.mask(is_lost)
        rows[f"{prefix}y"] = y.mask(is_lost)
    if "x" in rows and (pupils := checks.present(rows, "left_pupil", "right_pupil")):
        # With one eye lost, the mean would jump by half the eyes' difference.
        rows["pupil"] = sum(rows.pop(name) for name in pupils) / len(pupils)


def _move_onto_screen(table: Table) -> None:
    """Turn pixels from the corner of the stimulus into pixels from the corner of the screen."""
    rows = table.rows
    for name in checks.present(rows, "x", "y", "fixation_x", "fixation_y"):
        if not columns.is_on_media(table.headings[name]):
            continue
        if f"media_{name[-1]}" in rows:
            rows[name] += rows[f"media_{name[-1]}"]
        elif name.startswith("fixation") and eye_prefixes(rows):
            rows[name] *= np.nan  # The mean of the gaze takes its place.
        elif name.endswith("x"):
            warn(
                f"{table.path}: positions count from the corner of the stimulus, which was taken "
                "for the screen's. If it did not fill the screen, export MediaPosX and Y too."
            )


def _preamble(head: str, layout: TableLayout) -> dict[str, str]:
    """What the lines above Studio's header say, under the names of the columns that say it now."""
    above = "\n".join(head.split("\n", layout.skipped_lines)[: layout.skipped_lines - 1])
    found = {
        name: re.search(rf'^"?{label}:[" ]*[\t,;]?([^\t\n]*)', above, re.IGNORECASE | re.MULTILINE)
        for name, label in _PREAMBLE.items()
    }
    values = {name: line[1].strip(' \t,;"') for name, line in found.items() if line}
    return {name: value for name, value in values.items() if value}


def _recordings(
    table: Table, messages: pd.DataFrame
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Split an export into each recording's sample rows and messages.

    Without names, a new clock tells them apart.
    """
    rows = table.rows
    keys = checks.present(rows, "participant", "recording")
    time = rows["time_ms"].to_numpy()
    is_new = np.zeros(len(rows) - 1, bool)
    for key in keys:
        is_new |= np.diff(rows[key].cat.codes) != 0
    restarts = ~is_new & (time[1:] < time[:-1] - _RESTART_MS)
    if restarts.any():
        warn(
            f"{table.path}, line {rows.index[1:][restarts][0]}: time starts again, so a new "
            "recording was begun here. Export Recording name and Participant name to name each."
        )
    firsts = np.flatnonzero(np.append(True, is_new | restarts))
    lasts = np.append(firsts[1:], len(rows)) - 1
    for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
        part = pd.DataFrame({name: rows[name].iloc[first : last + 1] for name in rows}, copy=False)
        is_own = np.ones(len(messages), bool)
        # Events between two recordings' samples go by name, or else to the nearer clock.
        for edge, other, side in ((first, first - 1, -1), (last, last + 1, 1)):
            if 0 <= other < len(rows):
                is_nearer = _is_nearer(messages, rows, keys, edge, other)
                is_own &= side * (rows.index[other] - messages.index) > 0
                is_own &= (side * (messages.index - rows.index[edge]) <= 0) | is_nearer
        own = messages.loc[is_own, ["time_ms", "text"]]
        yield part, own.sort_values("time_ms", kind="stable", ignore_index=True)


def _is_nearer(
    messages: pd.DataFrame, rows: pd.DataFrame, keys: list[str], edge: int, other: int
) -> NDArray[np.bool_]:
    """Which messages belong rather with the sample at `edge` than with that at `other`."""
    here, there = rows.iloc[edge], rows.iloc[other]
    if telling := [key for key in keys if here[key] != there[key] and pd.notna(here[key])]:
        return (messages[telling] == here[telling]).all(axis=1).to_numpy()
    time = messages["time_ms"].to_numpy()
    return np.abs(time - here["time_ms"]) < np.abs(time - there["time_ms"])


def _recording(
    program: str,
    table: Table,
    messages: pd.DataFrame,
    preamble: dict[str, str],
    trials: TrialMessages,
) -> Recording:
    rows = table.rows
    first = rows.iloc[0]
    said = preamble | {
        name: first[name]
        for name in checks.present(rows, *_PREAMBLE, "width", "height")
        if pd.notna(first[name])
    }
    if "fine" in rows:
        rows["time_ms"] = clock.refined(rows["time_ms"].to_numpy(), rows.pop("fine").to_numpy())
    rows = with_rising_time(table, np.zeros(len(rows), np.int8))
    gaze = [prefix + part for prefix in eye_prefixes(rows).values() for part in ("x", "y", "pupil")]
    fixations = events.own_fixations(rows, table.headings.get("duration", ""))
    if not gaze and fixations.empty:
        raise InputError(
            f"{table.path}, from line {rows.index[0]}: the export has neither gaze points nor "
            "fixations. Export it again with the columns Gaze point left and right, X and Y."
        )
    names = ["time_ms", *checks.present(rows, *gaze)]
    samples = pd.DataFrame({name: rows[name].array for name in names}, copy=False)
    recording = Recording(
        program,
        samples=samples,
        fixations=fixations,
        messages=messages,
        blocks=assembly.blocks_of(samples),
        screen=_screen(said),
        participant=said.get("participant"),
        name=said.get("recording"),
        facts={fact: said[name] for name, fact in _FACTS.items() if name in said},
    )
    recording = assembly.with_marked_trials(recording, trials) or assembly.with_trials(
        recording, events.stimulus_trials(messages, rows)
    )
    return recording if gaze else replace(recording, samples=pd.DataFrame())


def _screen(said: dict[str, str]) -> Screen:
    text = said.get("resolution") or f"{said.get('width')} x {said.get('height')}"
    side = r"([1-9]\d{0,19})(?:[.,]0+)?"
    size = re.fullmatch(f"{side} *[x×] *{side}", text, re.IGNORECASE)
    return believable_screen(size_px=(int(size[1]), int(size[2])) if size else None)
