"""Several small sessions as one recording, since a stage costs much the same for one as for many.

The stages treat each trial by itself. The few decisions that they take for a whole recording, such
as which eye to use, depend only on what `likeness` compares.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from relgaze.data.arrays import Ints
from relgaze.data.store.annotations import sentence_columns
from relgaze.workflows.analyzing.stages import RecordingTables

_POOLED = ("samples", "fixations", "blinks", "words", "trials")


def likeness(session: RecordingTables) -> Hashable:
    """Return a value that is equal for sessions that may be pooled, given equal settings."""
    recording = session.recording
    tables = [*(getattr(recording, name) for name in _POOLED), *session.made.values()]
    eyes = frozenset(recording.fixations.get("eye", pd.Series(dtype=object)).dropna().unique())
    if len(eyes) > 1 or not all(table.empty or _names_trials(table) for table in tables):
        return id(session)
    forms = [
        (table.empty, *table.columns, *(each.name for each in table.dtypes)) for table in tables
    ]
    return (
        recording.format,
        recording.screen,
        eyes,
        *sentence_columns(recording),
        *session.made,
        *forms,
    )


def pooled(sessions: Sequence[RecordingTables]) -> RecordingTables:
    """Join sessions of one `likeness`. Trial "7" of the session at position 2 becomes "2/7"."""
    first = sessions[0]
    if len(sessions) == 1:
        return first
    tables = {name: _joined([getattr(x.recording, name) for x in sessions]) for name in _POOLED}
    corrections = [
        replace(each, trial=f"{at}/{each.trial}")
        for at, session in enumerate(sessions)
        for each in session.corrections
    ]
    known = {name: _joined([each.made[name] for each in sessions]) for name in first.made}
    return RecordingTables(replace(first.recording, **tables), first.config, corrections, known)


def by_session(table: pd.DataFrame, n_sessions: int) -> tuple[pd.DataFrame, Ints]:
    """Sort a pooled table by session. Also return (n_sessions + 1,), the rows' bounds."""
    if n_sessions == 1 or table.empty:
        return table, np.array([0] * n_sessions + [len(table)])
    codes, names = pd.factorize(table["trial"])
    owners = np.array([int(name.partition("/")[0]) for name in names])[codes]
    order = np.argsort(owners, kind="stable")
    bounds = np.searchsorted(owners[order], np.arange(n_sessions + 1))
    return table.take(order).reset_index(drop=True), bounds


def with_own_names(table: pd.DataFrame, n_sessions: int) -> pd.DataFrame:
    """Give the trials of a pooled table the names that they have in their sessions."""
    if n_sessions == 1 or table.empty:
        return table
    codes, names = pd.factorize(table["trial"])
    own = pd.Series([name.partition("/")[2] for name in names])
    if not isinstance(dtype := table["trial"].dtype, pd.CategoricalDtype):
        own = own.astype(dtype)
    return table.assign(trial=own.take(codes).set_axis(table.index))


def _names_trials(table: pd.DataFrame) -> bool:
    return "trial" in table and table["trial"].dtype.kind == "O" and table["trial"].notna().any()


def _joined(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    if tables[0].empty:
        return tables[0]
    codes, names = [], list[str]()
    for at, table in enumerate(tables):
        own, trials = pd.factorize(table["trial"])
        codes.append(np.where(own < 0, -1, own + len(names)))
        names += [f"{at}/{trial}" for trial in trials]
    joined = pd.concat(tables, ignore_index=True)
    joined["trial"] = pd.Categorical.from_codes(np.concatenate(codes), pd.Index(names))
    # Each session has its own categories.
    for (name, kind), now in zip(tables[0].dtypes.items(), joined.dtypes, strict=True):
        if now != (wanted := "category" if kind == "category" else kind):
            joined[name] = joined[name].astype(wanted)
    return joined
