"""EyeLink Data Viewer's fixation and interest-area reports, with whichever columns were chosen."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from relgaze.data.readers import assembly, checks
from relgaze.data.readers.dataviewer_trials import (
    TRIAL_COLUMNS,
    column,
    read_report,
    report_layout,
    trial_names,
)
from relgaze.data.recording import AREA, AREA_LABEL, FIXATED_ONLY, Recording
from relgaze.data.text import Column, Table, find_layout, read_head, read_table
from relgaze.errors import InputError, warn

_LONGEST_SAMPLE_MS = 4  # At 250 Hz.
_AREA_HEADINGS = tuple(f"CURRENT_FIX_INTEREST_AREA{end}" for end in ("_ID", "_INDEX", "S"))
_BY_AREA = "Each fixation is on the interest area that the fixation report names, uncorrected."
_NEED_PLACES = "landing and launch sites, read and skimmed shares, and the measures of screens"

_number = partial(column, number=True)

FIXATION_COLUMNS = (
    _number("start_ms", "CURRENT_FIX_START"),
    _number("x", "CURRENT_FIX_X"),
    _number("y", "CURRENT_FIX_Y"),
    _number("end_ms", "CURRENT_FIX_END"),
    _number("duration", "CURRENT_FIX_DURATION"),
    _number("pupil", "CURRENT_FIX_PUPIL"),
    *(column(name, name) for name in ("CURRENT_FIX_INDEX", *_AREA_HEADINGS, AREA_LABEL)),
    column("eye", "EYE_USED", "EYE_REPORTED", "EYE_TRACKED"),
    *TRIAL_COLUMNS,
)
_LABEL = replace(column("text", "IA_LABEL"), missing=())
AREA_COLUMNS = (
    replace(_number("word", "IA_ID"), required=True),
    *(_number(side, f"IA_{side.upper()}") for side in checks.BOX),
    _LABEL,
    *(column(name, name) for name in ("line", "sentence", "label")),
    *TRIAL_COLUMNS,
)


def is_fixation_report(head: str) -> bool:
    return _names_any(head, FIXATION_COLUMNS, "CURRENT_FIX")


def is_area_report(head: str) -> bool:
    return _names_any(head, AREA_COLUMNS, "IA_") and not is_fixation_report(head)


def read_sessions(path: Path) -> list[Recording]:
    """Return a recording for each session of a fixation report, with the words that it names."""
    recordings = assembly.of_fixations("dataviewer-fixations", read_fixation_report(path))
    return [replace(each, words=fixated_areas(each.fixations)) for each in recordings]


def read_fixation_report(path: Path) -> pd.DataFrame:
    """Read Data Viewer's fixation report, keeping its other columns as text.

    Data Viewer's end is the time of the last sample. `end_ms` is one sample later, so that
    `end_ms - start_ms` is CURRENT_FIX_DURATION. Times or positions that the report lacks are NaN.
    """
    table = read_report(path, FIXATION_COLUMNS, "fixations", keep_others=True)
    table.rows["trial"] = trial_names(table, ["start_ms", "end_ms", "CURRENT_FIX_INDEX"])
    table = _without_blanks(table, ["start_ms", "end_ms", "duration", "x", "y"], "fixations")
    rows = table.rows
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
    _add_places(table)
    if "duration" in rows:
        checks.require_cells(table, "duration")
        table.refuse(rows["duration"] < 0, "duration", "is negative. Export the report again.")
    elif "start_ms" not in rows or "end_ms" not in rows:
        raise InputError(
            f"{path}: the report does not say how long a fixation lasted. Export it again with "
            "CURRENT_FIX_DURATION, or with CURRENT_FIX_START and CURRENT_FIX_END."
        )
    if "start_ms" not in rows and "end_ms" not in rows:
        return _untimed(table)
    rows["start_ms"] = _starts(table)
    rows["end_ms"] = _ends(table)
    if "duration" in rows:
        del rows["duration"]
    return checks.checked_fixations(table)


def fixated_areas(fixations: pd.DataFrame) -> pd.DataFrame:
    """Return the words that a fixation report names, without boxes. They may be none.

    Since the word that ends a sentence may be among the unknown, a trial's words are one sentence.
    """
    if fixations.filter(_AREA_HEADINGS).empty or AREA not in fixations:
        return pd.DataFrame()
    named = fixations.reindex(columns=["trial", AREA, AREA_LABEL]).dropna(subset=AREA)
    named = named.drop_duplicates(["trial", AREA]).set_axis(["trial", "word", "text"], axis=1)
    named = named.iloc[np.lexsort((named["word"].astype("int64"), pd.factorize(named["trial"])[0]))]
    if named.empty:
        return pd.DataFrame()
    return named.reset_index(drop=True).assign(
        word=lambda words: words["word"].astype("int64"),
        text=lambda words: words["text"].astype("string").fillna("").astype(str),
        **dict.fromkeys(checks.BOX, np.nan),
        sentence=pd.array([1] * len(named), dtype="Int64"),
        **{FIXATED_ONLY: True},
    )


def read_area_report(path: Path) -> pd.DataFrame:
    """Read Data Viewer's interest-area report as a table of words.

    `word` is IA_ID, plus 1 in a report that counts from 0. Without all four edges, boxes are NaN.
    """
    table = read_report(path, AREA_COLUMNS, "interest areas", keep_others=True)
    table.rows["trial"] = trial_names(table, ["word"])
    table = _without_blanks(table, ["word", *checks.BOX], "interest areas")
    rows = table.rows
    if "text" in rows:
        rows["text"] = rows["text"].mask(_stands_for_no_label(table))
    absent = [side for side in checks.BOX if side not in rows or rows[side].isna().all()]
    if absent:
        for side in checks.present(rows, *checks.BOX):
            rows[table.headings[side]] = rows.pop(side)
        rows[list(checks.BOX)] = np.nan
        warn(
            f"{path} lacks {', '.join(f'IA_{side.upper()}' for side in absent)}, so the words have "
            f"no boxes. {_BY_AREA} Lines, {_NEED_PLACES} cannot be had."
        )
    words = checks.checked_words(table, has_boxes=not absent)
    words["word"] += int(words["word"].min() == 0)
    for name in checks.present(words, "line", "sentence"):
        # An experiment's variable of that name may hold the text itself.
        if words[name].str.fullmatch(r"[0-9]{1,9}", na=False).all():
            words[name] = words[name].astype("int64").astype("Int64")
        else:
            words = words.rename(columns={name: f"{name} (report)"})
    return words


def _names_any(head: str, columns: tuple[Column, ...], prefix: str) -> bool:
    own = [each for each in columns if each.headings[0].startswith(prefix)]
    layout = find_layout(head, own)
    if layout is None or len(layout.positions(own)) < 2:
        return False
    # A plain table may keep a report's columns beside its own.
    plain = ([Column("start_ms"), Column("end_ms")], [Column(side) for side in checks.BOX])
    return all(layout.lacks(columns) for columns in plain)


def _without_blanks(table: Table, columns: list[str], what: str) -> Table:
    """Drop the row of dots that stands for a trial with nothing to report."""
    if given := checks.present(table.rows, *columns):
        table = replace(table, rows=table.rows[table.rows[given].notna().any(axis=1)].copy())
    checks.require_rows(table, what)
    return table


def _stands_for_no_label(table: Table) -> pd.Series:
    """Mark the dots that are missing labels, and not full stops.

    Where a report quotes its labels, a missing one is bare. Elsewhere, a dot is a full stop if
    most of its trial's areas have words.
    """
    rows = table.rows
    is_dot = rows["text"].isin(["."])
    head = read_head(table.path)
    layout = report_layout(head, AREA_COLUMNS)
    if is_dot.any() and layout and layout.separator == "\t" and '\t"' in head:
        literally = replace(layout, quote="\x01")
        cells = read_table(
            table.path, [_LABEL], layout=literally, keep_others=False, short_rows=True
        )
        written = cells.rows["text"].reindex(rows.index)
        if written[~is_dot].str.startswith('"', na=True).all():
            return written.isin(["."])
    return is_dot & (is_dot.groupby(rows["trial"]).transform("mean") > 0.5)


def _add_places(table: Table) -> None:
    """Give the fixations the number of their interest area, and NaN for positions not exported."""
    rows = table.rows
    for name in checks.present(rows, *_AREA_HEADINGS):
        # Of overlapping areas, as in "[ 3, 4]", the first counts. Some corpora write -1 for none.
        areas = rows[name].astype("string").str.extract(r"^\[? *([0-9]{1,9})\b")[0].astype("Int64")
        if areas.notna().any():
            rows[AREA] = _counted_from_one(areas, table, name)
            break
    absent = [axis for axis in "xy" if axis not in rows]
    if not absent:
        return
    headings = " and ".join(f"CURRENT_FIX_{axis.upper()}" for axis in absent)
    if AREA not in rows:
        raise InputError(
            f"{table.path}: the report lacks {headings}, and names no interest areas. Export it "
            f"again with both positions, or with {_AREA_HEADINGS[0]}."
        )
    rows[absent] = np.nan
    warn(
        f"{table.path} lacks {headings}. {_BY_AREA} Saccade lengths, {_NEED_PLACES} cannot be had, "
        "nor can the gaze be drawn."
    )


def _counted_from_one(areas: pd.Series, table: Table, heading: str) -> pd.Series:
    """Tell by the labels whether 0 is the first area, or was written for none."""
    is_zero = areas.isin([0]).astype(bool)
    if not is_zero.any():
        return areas
    if AREA_LABEL not in table.rows:
        warn(
            f"{table.path}: 0 in {heading} was taken for the first interest area. If it stands "
            "for none, empty those cells."
        )
    elif table.rows[AREA_LABEL][is_zero].isin(["0", None, np.nan]).all():
        return areas.mask(is_zero)
    return areas + 1


def _untimed(table: Table) -> pd.DataFrame:
    """Return fixations that have only durations, each trial's in the order in which they came."""
    rows, order = table.rows, "the rows"
    trials = pd.factorize(rows["trial"])[0]
    index = pd.to_numeric(rows.get("CURRENT_FIX_INDEX", pd.Series(np.nan)), errors="coerce")
    if index.notna().all():
        rows, order = rows.iloc[np.lexsort((index, trials))], "CURRENT_FIX_INDEX"
    else:
        table.refuse(
            np.diff(trials, prepend=0) < 0,
            "trial",
            "comes again after another trial, so the order of its fixations is not known. Give the "
            "report as it was exported, unsorted and with RECORDING_SESSION_LABEL.",
        )
    warn(
        f"{table.path} lacks CURRENT_FIX_START, so the fixations' times are not known. They are "
        f"taken in the order of {order}. Reading measures need no more, but trials' durations, "
        "timelines, merging and corrections by hand cannot be had."
    )
    rows = rows.rename(columns={"duration": "duration_ms"}).assign(start_ms=np.nan, end_ms=np.nan)
    return checks.in_order(rows, ("trial", "start_ms", "end_ms", "x", "y"))


def _starts(table: Table) -> pd.Series:
    rows = table.rows
    if "start_ms" in rows:
        checks.require_cells(table, "start_ms")
        return rows["start_ms"]
    checks.require_cells(table, "end_ms")
    return rows["end_ms"] + _sample_ms(table, rows["duration"], "START") - rows["duration"]


def _ends(table: Table) -> pd.Series:
    rows = table.rows
    if "duration" not in rows:
        checks.require_cells(table, "end_ms")
        return rows["end_ms"] + _sample_ms(table, rows["end_ms"] - rows["start_ms"], "DURATION")
    ends = rows["start_ms"] + rows["duration"]
    if "end_ms" in rows and (differs := (ends - rows["end_ms"]).abs() > _LONGEST_SAMPLE_MS).any():
        warn(
            f"{table.path}, from line {rows.index[differs][0]}: the durations of "
            f"{differs.sum():,} fixations disagree with their ends, as after merging. "
            "The durations were used."
        )
    return ends


def _sample_ms(table: Table, spans_ms: pd.Series, absent: str) -> int:
    """Infer the length of a sample from spans that are whole numbers of samples."""
    sample_ms = int(np.gcd.reduce(spans_ms.round().to_numpy(np.int64), initial=_LONGEST_SAMPLE_MS))
    warn(
        f"{table.path} lacks CURRENT_FIX_{absent}, so a fixation's last sample was taken to last "
        f"{sample_ms} ms, as its times suggest. Export that column too, to be sure."
    )
    return sample_ms
