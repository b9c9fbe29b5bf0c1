"""What all of Data Viewer's reports share: their headings, and which trial a row belongs to."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from relgaze.data.readers import checks
from relgaze.data.text import Column, Table, TableLayout, find_layout, read_head, read_table
from relgaze.data.text.layout import heading_key
from relgaze.errors import InputError, warn

MISSING = (".",)

# Hides a heading from the matching, which ignores letter case and underscores.
_APART = " (variable)"
# Whatever else they mean, these do not change within a trial.
_OF_TRIALS = {"trialstarttime", "trialfixationtotal", "trialid", "item", "itemid", "textid"}


def column(name: str, *headings: str, number: bool = False) -> Column:
    """Return a column that a report may have under any of these headings."""
    return Column(name, number, False, headings, by_name=False, missing=MISSING)


TRIAL_COLUMNS = (
    column("participant", "RECORDING_SESSION_LABEL", "DATA_FILE", "participant", "participant_id"),
    column("TRIAL_INDEX", "TRIAL_INDEX", "TRIAL_LABEL"),
    column("trial", "trial"),
)


def report_layout(head: str, columns: Sequence[Column]) -> TableLayout | None:
    """Find a report's layout, in which `Trial_Index_` does not pass for a second `TRIAL_INDEX`."""
    if (layout := find_layout(head, columns)) is None:
        return None
    spelt = {heading for each in columns for heading in each.headings}
    headings = list(layout.headings)
    for places in layout.positions(columns).values():
        own = next((headings[at] for at in places if headings[at] in spelt), headings[places[0]])
        for at in places:
            headings[at] += _APART * (headings[at] != own)
    return replace(layout, headings=tuple(headings))


def read_report(path: Path, columns: Sequence[Column], what: str, keep_others: bool) -> Table:
    """Read a report of `what`, such as "fixations", and refuse one without rows."""
    layout = report_layout(read_head(path), columns)
    table = read_table(
        path,
        columns,
        layout=layout,
        missing=MISSING,
        keep_others=keep_others,
        may_be_cut_off=what != "interest areas",
    )
    checks.require_rows(table, what)
    taken = {*table.rows, *(each.name for each in columns)}
    names = {name: name.removesuffix(_APART) for name in table.rows}
    table.rows.columns = [old if new in taken else new for old, new in names.items()]
    table.headings.setdefault("trial", "TRIAL_INDEX")
    return table


def trial_names(table: Table, counters: Sequence[str]) -> pd.Series:
    """Return the column `trial` if it tells the trials apart, or else the session and the index.

    Args:
        counters: columns of numbers that start again in each trial. They show the trials of a
            report that names none.
    """
    rows = table.rows
    keys = checks.present(rows, "participant", "TRIAL_INDEX")
    if "trial" in rows and rows["trial"].notna().all():
        if not rows[["trial", *keys]].drop_duplicates()["trial"].duplicated().any():
            return rows["trial"]
        keys = keys if "TRIAL_INDEX" in keys else [*keys, "trial"]
    checks.require_cells(table, *keys)
    if keys in ([], ["participant"]):
        index = _counted_trials(table, counters)
    else:
        index = rows[keys[-1]].str.replace(r"^Trial: *", "", regex=True)
    return rows["participant"].astype(str) + "_" + index if "participant" in keys else index


def shows_trials(table: Table, counters: Sequence[str]) -> bool:
    """Tell whether `trial_names` has anything to go by."""
    named = checks.present(table.rows, "TRIAL_INDEX", "trial", *counters)
    return bool(named or _of_trials(table.rows))


def _of_trials(rows: pd.DataFrame) -> list[str]:
    return [name for name in rows if heading_key(name) in _OF_TRIALS]


def _counted_trials(table: Table, counters: Sequence[str]) -> pd.Series:
    """Number each session's trials from 1, in the order of the rows."""
    rows = table.rows
    counters, variables = checks.present(rows, *counters), _of_trials(rows)
    if not counters and not variables:
        raise InputError(
            f"{table.path}: the report does not say which trial a row belongs to. Export it again "
            "with RECORDING_SESSION_LABEL and TRIAL_INDEX, or head a column that does 'trial'."
        )
    sessions = rows.get("participant", pd.Series("", rows.index))
    begins = pd.Series(False, rows.index)
    for name in counters:
        counts = pd.to_numeric(rows[name].astype(object), errors="coerce")
        begins |= counts.groupby(sessions, observed=True).diff() < 0
        # The two eyes may well begin a fixation together.
        eyes = [sessions, *(rows[eye].fillna("") for eye in checks.present(rows, "eye"))]
        begins |= counts.groupby(eyes, observed=True).diff() == 0
    for name in variables:
        codes = pd.Series(pd.factorize(rows[name])[0], rows.index)
        begins |= codes.groupby(sessions, observed=True).diff().fillna(0) != 0
    signs = [f"{table.headings[name]} starts again" for name in counters[:1]]
    signs += [f"{name} changes" for name in variables]
    warn(
        f"{table.path} lacks TRIAL_INDEX, so a trial was taken to begin wherever "
        f"{' or '.join(signs)}: {begins.sum() + sessions.nunique():,} in all, numbered from 1 in "
        "each session. A trial that the report leaves out shifts the later numbers, so check them "
        "against any other table."
    )
    return (begins.groupby(sessions, observed=True).cumsum() + 1).astype(str)
