"""The plain tables: samples, fixations, words and trials.

Times are milliseconds, and positions are screen pixels from the top left. Ids are text. Further
columns of words and trials are typed by `typed_variables`. Rows keep the file's order.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from relgaze.data.readers import checks, dataviewer
from relgaze.data.readers.plausibility import questioned_fixations
from relgaze.data.readers.scroll_column import SCROLL_COLUMN, with_whole_scroll
from relgaze.data.readers.timing import with_rising_time, without_stray_times
from relgaze.data.recording import EYES
from relgaze.data.text import Column, Table, find_layout, read_head, read_table
from relgaze.data.text.booleans import BOOLEAN_WORDS
from relgaze.data.variables import nearly_numeric, typed_variables
from relgaze.errors import InputError, warn

_PARTICIPANT = Column("participant", required=False)
_LABEL = Column("label", required=False, missing=checks.NO_LABEL)
_SAMPLE_IDS = ("trial", "participant", "item")
_EYE_NAMES = {"l": "left", "r": "right"}

FIXATION_COLUMNS = (
    Column("trial"),
    *(Column(name, number=True) for name in ("start_ms", "end_ms", "x", "y")),
    Column("pupil", number=True, required=False),
    SCROLL_COLUMN,
    *(Column(name, required=False) for name in ("eye", "accepted", "item")),
    _PARTICIPANT,
)
WORD_COLUMNS = (
    Column("trial"),
    Column("word", number=True),
    Column("text"),
    *(Column(side, number=True) for side in checks.BOX),
    *(Column(name, number=True, required=False) for name in ("line", "sentence")),
    _LABEL,
)
TRIAL_COLUMNS = (
    Column("trial"),
    Column("participant"),
    Column("item"),
    _LABEL,
)


def sample_columns(head: str) -> list[Column]:
    """The columns of a samples table that starts so: for each eye that it names, or else bare."""

    def gaze(prefix: str) -> list[Column]:
        names = ("x", "y", "pupil")
        return [Column(prefix + name, number=True, required=name != "pupil") for name in names]

    time = Column("time_ms", number=True)
    layout = find_layout(head, [time, *gaze(""), *gaze("left_"), *gaze("right_")])
    eyes = [f"{eye}_" for eye in EYES if layout and layout.positions(gaze(f"{eye}_")[:2])]
    return [
        time,
        *(column for prefix in eyes or [""] for column in gaze(prefix)),
        SCROLL_COLUMN,
        *(Column(name, required=False, compact=True) for name in (*_SAMPLE_IDS, "eye", "block")),
        replace(_LABEL, compact=True),
    ]


def read_samples(path: Path | str) -> pd.DataFrame:
    """Read `time_ms, x, y [, trial, pupil, scroll_y]`, or with `left_x` ... `right_pupil`.

    `trial` is categorical, and is "1" in a file without it. Time rises within a trial.
    """
    columns = sample_columns(read_head(path))
    return checked_samples(read_table(path, columns, may_be_cut_off=True))


def read_fixations(path: Path | str) -> pd.DataFrame:
    """Read `trial, start_ms, end_ms, x, y [, scroll_y]`, or a Data Viewer fixation report.

    A column `accepted` of true and false is bool. Each trial must be one participant's.

    Args:
        path: the file.

    Example:
        >>> list(read_fixations("fixations.csv"))
        ['trial', 'start_ms', 'end_ms', 'x', 'y']
    """
    if dataviewer.is_fixation_report(read_head(path)):
        return questioned_fixations(Path(path), dataviewer.read_fixation_report(Path(path)))
    fixations = questioned_fixations(Path(path), read_fixation_table(Path(path)))
    if "participant" in fixations:
        pairs = fixations[["trial", "participant"]].dropna().drop_duplicates()
        if len(shared := pairs[pairs["trial"].duplicated()]):
            raise InputError(
                f"{path}: trial {shared['trial'].iloc[0]!r} has fixations of several participants. "
                "Give each reading its own trial, or add the file to a study with 'relgaze import'."
            )
    return fixations


def read_words(path: Path | str, *, as_written: bool = False) -> pd.DataFrame:
    """Read `trial, word, text, left, top, right, bottom [, line, sentence, label]`.

    A Data Viewer interest-area report will do too. `word` is int64, and `line` and `sentence` are
    Int64. `text` is "" for a region without words. An optional column that is empty is left out.

    Args:
        path: the file.
        as_written: whether further columns stay text even if they hold numbers.

    Example:
        >>> read_words("words.csv")["word"].head(3).tolist()
        [1, 2, 3]
    """
    if dataviewer.is_area_report(read_head(path)):
        return _typed(dataviewer.read_area_report(Path(path)), path, as_written)
    table = read_table(path, WORD_COLUMNS)
    checks.require_rows(table, "words")
    rows = table.rows
    for name in checks.present(rows, "line", "sentence", "label"):
        if rows[name].isna().all():
            del rows[name]
        elif name != "label":
            rows[name] = checks.whole_numbers(table, name)
    return _typed(checks.checked_words(table), path, as_written)


def read_trials(path: Path | str, *, as_written: bool = False) -> pd.DataFrame:
    """Read `trial, participant, item [, label]`. Participants may use the same names for trials.

    Args:
        path: the file.
        as_written: whether further columns stay text even if they hold numbers.

    Example:
        >>> read_trials("trials.csv")["participant"].tolist()
        ['A', 'A', 'A', 'B', 'B', 'B']
    """
    table = read_table(path, TRIAL_COLUMNS)
    checks.require_rows(table, "trials")
    checks.require_cells(table, "trial", "participant")
    table.refuse(
        table.rows.duplicated(["participant", "trial"]),
        "trial",
        "is in an earlier row of this participant too. Keep one row for each trial.",
    )
    checks.respell_labels(table)
    trials = checks.in_order(table.rows, [column.name for column in TRIAL_COLUMNS])
    return _typed(trials, path, as_written)


def _typed(rows: pd.DataFrame, path: Path | str, as_written: bool) -> pd.DataFrame:
    typed = typed_variables(rows)
    for name, cell in nearly_numeric(typed).items():
        warn(
            f"{path}, column {name}: {cell!r} is not plainly a number, so the column is text. If "
            "it should be numbers, give each with one decimal mark and no thousands separator, "
            "and leave missing ones empty."
        )
    return rows if as_written else typed


def read_fixation_table(path: Path) -> pd.DataFrame:
    """A plain table of fixations, in which participants may use the same names for trials."""
    table = read_table(path, FIXATION_COLUMNS, may_be_cut_off=True)
    checks.require_rows(table, "fixations")
    rows = table.rows
    if "eye" in rows:
        rows["eye"] = eye_names(rows["eye"])
    if "accepted" in rows:
        answers = rows["accepted"].str.lower().map(BOOLEAN_WORDS)
        table.refuse(answers.isna(), "accepted", "is neither true nor false. Correct it.")
        rows["accepted"] = answers.astype(bool)
    return checks.checked_fixations(with_whole_scroll(table))


def eye_names(cells: pd.Series) -> pd.Series:
    """Spell each eye as "left" or "right", however a table abbreviates it."""
    return cells.str.lower().replace(_EYE_NAMES)


def checked_samples(table: Table) -> pd.DataFrame:
    """A table of samples whose ids are categorical, in the form that `read_samples` gives."""
    checks.require_rows(table, "samples")
    table = without_stray_times(table)
    checks.require_cells(table, *checks.present(table.rows, "participant"))
    table = with_whole_scroll(table)
    rows = table.rows
    if "trial" not in rows or rows["trial"].isna().all():
        rows["trial"] = pd.Categorical.from_codes(np.zeros(len(rows), np.int8), ["1"])
    if "block" in rows:
        blocks = rows.pop("block")
        # The word also means a part of an experiment, such as "practice".
        if blocks.hasnans or not blocks.cat.categories.str.fullmatch(r"[0-9]{1,9}").all():
            rows["block (table)"] = blocks
        else:
            rows["block"] = blocks.cat.categories.astype("int32").to_numpy()[blocks.cat.codes]
    clocks = _clocks(rows)
    if "eye" in rows and rows["eye"].nunique() > 1:
        table.refuse(
            rows["eye"].groupby(clocks).transform("nunique") > 1,
            "eye",
            "shares its trial with another eye. Put both eyes in one row, as left_x, left_y, "
            "right_x and right_y.",
        )
    for prefix in ("", "left_", "right_"):
        if f"{prefix}x" in table.headings and pd.api.types.is_float_dtype(rows[f"{prefix}x"]):
            pair = [f"{prefix}x", f"{prefix}y"]
            is_half = rows[pair[0]].isna() != rows[pair[1]].isna()
            if is_half.any():
                rows.loc[is_half, pair] = np.nan
    return checks.in_order(with_rising_time(table, clocks), ("time_ms", "trial"))


def _clocks(rows: pd.DataFrame) -> NDArray[Any]:
    """A number for each participant's trial, and for each stretch between trials."""
    trials = rows["trial"].cat.codes.to_numpy()
    clocks = trials.astype(np.int64)
    if "participant" in rows:
        people = rows["participant"].cat.codes.to_numpy()
        clocks += people * np.int64(len(rows["trial"].cat.categories))
    if (is_outside := trials < 0).any():
        stretches = np.cumsum(np.diff(clocks, prepend=clocks[0]) != 0)
        clocks[is_outside] = -1 - stretches[is_outside]
    return clocks
