"""EyeLink Data Viewer's fixation and interest-area reports."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from relgaze.data.readers import checks
from relgaze.data.text import Column, Table, find_layout, read_table
from relgaze.errors import InputError, warn

_MISSING = (".",)
_LONGEST_SAMPLE_MS = 4  # At 250 Hz.


def _column(name: str, *headings: str, number: bool = False, required: bool = False) -> Column:
    return Column(name, number, required, headings, by_name=False, missing=_MISSING)


_number = partial(_column, number=True, required=True)

_TRIAL_COLUMNS = (
    _column("participant", "RECORDING_SESSION_LABEL", "DATA_FILE", "participant", "participant_id"),
    _column("TRIAL_INDEX", "TRIAL_INDEX", "TRIAL_LABEL"),
    _column("trial", "trial"),
)
FIXATION_COLUMNS = (
    _number("start_ms", "CURRENT_FIX_START"),
    _number("x", "CURRENT_FIX_X"),
    _number("y", "CURRENT_FIX_Y"),
    _number("end_ms", "CURRENT_FIX_END", required=False),
    _number("duration", "CURRENT_FIX_DURATION", required=False),
    _number("pupil", "CURRENT_FIX_PUPIL", required=False),
    _column("CURRENT_FIX_INDEX", "CURRENT_FIX_INDEX"),
    _column("eye", "EYE_USED", "EYE_REPORTED", "EYE_TRACKED"),
    *_TRIAL_COLUMNS,
)
AREA_COLUMNS = (
    _number("word", "IA_ID"),
    *(_number(side, f"IA_{side.upper()}") for side in checks.BOX),
    _column("text", "IA_LABEL"),
    *(_column(name, name) for name in ("line", "sentence", "label")),
    *_TRIAL_COLUMNS,
)


def is_fixation_report(head: str) -> bool:
    return _names_any(head, FIXATION_COLUMNS, "CURRENT_FIX")


def is_area_report(head: str) -> bool:
    return _names_any(head, AREA_COLUMNS, "IA_") and not is_fixation_report(head)


def read_fixation_report(path: Path) -> pd.DataFrame:
    """Read Data Viewer's fixation report, keeping its other columns as text.

    Data Viewer's end is the time of the last sample. `end_ms` is one sample later, so that
    `end_ms - start_ms` is CURRENT_FIX_DURATION.
    """
    table = _read_report(path, FIXATION_COLUMNS, "fixations")
    rows = table.rows
    checks.require_cells(table, "start_ms")
    rows["end_ms"] = _ends(table)
    if "duration" in rows:
        del rows["duration"]
    if "CURRENT_FIX_INDEX" in rows:
        table.refuse(
            rows.duplicated(checks.present(rows, "trial", "eye", "CURRENT_FIX_INDEX")),
            "CURRENT_FIX_INDEX",
            "numbers an earlier fixation of this trial too. If the report holds several sessions, "
            "export it again with RECORDING_SESSION_LABEL.",
        )
    if "eye" in rows:
        eyes = rows["eye"].str.lower()
        rows["eye"] = eyes.where(eyes.isin(["left", "right"]))
    return checks.checked_fixations(table)


def read_area_report(path: Path) -> pd.DataFrame:
    """Read Data Viewer's interest-area report as a table of words.

    `word` is IA_ID, plus 1 in a report that counts from 0.
    """
    table = _read_report(path, AREA_COLUMNS, "interest areas")
    rows = table.rows
    # A trial without interest areas has one row of dots.
    is_blank = rows[["word", *checks.BOX]].isna().all(axis=1)
    table = replace(table, rows=rows[~is_blank].copy())
    checks.require_rows(table, "interest areas")
    words = checks.checked_words(table)
    words["word"] += int(words["word"].min() == 0)
    for name in checks.present(words, "line", "sentence"):
        # An experiment's variable of that name may hold the text itself.
        if words[name].str.fullmatch(r"[0-9]{1,9}", na=False).all():
            words[name] = words[name].astype("int64").astype("Int64")
        else:
            words = words.rename(columns={name: f"{name} (report)"})
    return words


def _names_any(head: str, columns: tuple[Column, ...], prefix: str) -> bool:
    own = [column for column in columns if column.headings[0].startswith(prefix)]
    layout = find_layout(head, own)
    if layout is None or len(layout.positions(own)) < 2:
        return False
    # A plain table may keep a report's columns beside its own.
    plain = ([Column("start_ms"), Column("end_ms")], [Column(side) for side in checks.BOX])
    return all(layout.lacks(columns) for columns in plain)


def _read_report(path: Path, columns: tuple[Column, ...], what: str) -> Table:
    table = read_table(path, columns, missing=_MISSING)
    checks.require_rows(table, what)
    table.rows["trial"] = _trial_names(table)
    table.headings.setdefault("trial", "TRIAL_INDEX")
    return table


def _trial_names(table: Table) -> pd.Series:
    """Return the column `trial` if it tells the trials apart, or else the session and the index."""
    rows = table.rows
    keys = checks.present(rows, "participant", "TRIAL_INDEX")
    if "trial" in rows and rows["trial"].notna().all():
        if not rows[["trial", *keys]].drop_duplicates()["trial"].duplicated().any():
            return rows["trial"]
        keys = keys if "TRIAL_INDEX" in keys else [*keys, "trial"]
    elif "TRIAL_INDEX" not in rows:
        raise InputError(
            f"{table.path}: the report does not say which trial a row belongs to. "
            "Export it again with RECORDING_SESSION_LABEL and TRIAL_INDEX."
        )
    checks.require_cells(table, *keys)
    index = rows[keys[-1]].str.replace(r"^Trial: *", "", regex=True)
    return rows["participant"] + "_" + index if "participant" in keys else index


def _ends(table: Table) -> pd.Series:
    rows = table.rows
    if "duration" in rows:
        checks.require_cells(table, "duration")
        table.refuse(rows["duration"] < 0, "duration", "is negative. Export the report again.")
        ends = rows["start_ms"] + rows["duration"]
        if "end_ms" in rows:
            differs = (ends - rows["end_ms"]).abs() > _LONGEST_SAMPLE_MS
            if differs.any():
                warn(
                    f"{table.path}, from line {rows.index[differs][0]}: the durations of "
                    f"{differs.sum():,} fixations disagree with their ends, as after merging. "
                    "The durations were used."
                )
        return ends
    if "end_ms" not in rows:
        raise InputError(
            f"{table.path}: the report has neither CURRENT_FIX_DURATION nor CURRENT_FIX_END. "
            "Export it again with both."
        )
    checks.require_cells(table, "end_ms")
    spans = (rows["end_ms"] - rows["start_ms"]).round().to_numpy(np.int64)
    sample_ms = int(np.gcd.reduce(spans, initial=_LONGEST_SAMPLE_MS))
    warn(
        f"{table.path} lacks CURRENT_FIX_DURATION, so a fixation's last sample was taken to last "
        f"{sample_ms} ms, as its times suggest. Export that column too, to be sure."
    )
    return rows["end_ms"] + sample_ms
