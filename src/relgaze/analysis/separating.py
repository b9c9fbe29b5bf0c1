"""Keeping eyes and participants apart, in a table of fixations that holds several."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from relgaze.analysis.fixations.eyes import better_eyes
from relgaze.data.arrays import Bools
from relgaze.errors import InputError, warn


def of_one_eye(fixations: pd.DataFrame, subject: str = "The fixations table") -> pd.DataFrame:
    """Mark as not `accepted` the other eye's fixations, since each duration would count twice.

    Each trial keeps its better tracked eye, and a warning about `subject` says which that was.
    """
    if not {"eye", "trial", "start_ms", "end_ms", "x"} <= set(fixations):
        return fixations
    is_used = accepted_rows(fixations)
    keys = fixations.filter(["participant", "trial"])
    trials = keys.groupby(list(keys), sort=False, dropna=False, observed=True).ngroup()
    rows = fixations.assign(trial=trials)[is_used]
    if not (rows.groupby("trial")["eye"].nunique() > 1).any():
        return fixations
    eyes = better_eyes(rows)
    counts = eyes.value_counts()
    choice = " and ".join(f"the {eye} eye in {n:,}" for eye, n in counts.items())
    warn(
        f"{subject} has both eyes' fixations. Those of the better tracked were measured: {choice} "
        f"of {counts.sum():,} trials. The other eye's count for no word."
    )
    is_chosen = fixations["eye"].isna() | (fixations["eye"].astype(object) == trials.map(eyes))
    return fixations.assign(accepted=is_used & is_chosen.to_numpy(bool))


def accepted_rows(fixations: pd.DataFrame) -> Bools:
    """Return which rows count: all of them, unless a boolean column `accepted` says otherwise."""
    if "accepted" in fixations and pd.api.types.is_bool_dtype(fixations["accepted"]):
        return fixations["accepted"].to_numpy(bool, na_value=True)
    return np.ones(len(fixations), dtype=bool)


def shares_trial_names(table: pd.DataFrame) -> bool:
    """Return whether one trial name stands for the trials of several participants."""
    if not {"participant", "trial"} <= set(table):
        return False
    return bool(
        table[["participant", "trial"]].dropna().drop_duplicates()["trial"].duplicated().any()
    )


def by_participant(
    make: Callable[..., pd.DataFrame], fixations: pd.DataFrame, *others: pd.DataFrame | None
) -> pd.DataFrame:
    """Return `make(fixations, *others)`, one participant at a time if they share trial names.

    Each of `others`, such as the words, is divided by its own column `participant`. Without one it
    serves every participant, in the trials that they have fixations in. The participants' tables
    are then joined, with their own indexes and with a column `participant`.
    """
    divided = [table for table in others if table is not None and shares_trial_names(table)]
    if not (divided or shares_trial_names(fixations)):
        return make(fixations, *others)
    if "participant" not in fixations or fixations["participant"].isna().any():
        raise InputError(
            "Several participants have trials of the same name, and not every fixation says whose "
            "it is. Give the fixations table a full column 'participant'."
        )
    return pd.concat(_of_each(make, fixations, others))


def _of_each(
    make: Callable[..., pd.DataFrame],
    fixations: pd.DataFrame,
    others: tuple[pd.DataFrame | None, ...],
) -> Iterator[pd.DataFrame]:
    for name, own in fixations.groupby("participant", sort=False, observed=True):
        try:
            table = make(own, *(_share(table, name, own["trial"]) for table in others))
        except InputError as error:
            raise InputError(f"Among the rows of participant {str(name)!r}: {error}") from None
        table = table.assign(participant=name)
        yield table[["participant", *table.columns.drop("participant")]]


def _share(table: pd.DataFrame | None, name: object, trials: pd.Series) -> pd.DataFrame | None:
    if table is None or "trial" not in table:
        return table
    if "participant" in table and table["participant"].notna().any():
        return table[table["participant"].astype(str) == str(name)]
    return table[table["trial"].astype(str).isin(trials.astype(str).unique())]
