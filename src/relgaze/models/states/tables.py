"""A fit as the tables that users get. Rows with an empty `condition` are of all trials."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.models.states.description import occupancy, state_statistics, transitions
from relgaze.models.states.fitting import StateFit
from relgaze.models.states.state_names import state_name

TABLES = ("states", "states_by_condition", "transitions", "occupancy", "selection", "trials")


def state_tables(fit: StateFit) -> dict[str, pd.DataFrame]:
    """Return a fit's TABLES.

    `states_by_condition` has rows only if there are several conditions.
    """
    states = state_statistics(fit.trials, fit.posteriors)
    names = [state_name(dict(state)) for _, state in states.iterrows()]
    states.insert(1, "name", pd.Series(names, dtype=object))

    def described(describe: Callable[[SequenceBatch, Floats], pd.DataFrame]) -> pd.DataFrame:
        def of(conditions: list[int]) -> pd.DataFrame:
            own = np.isin(fit.condition_numbers, conditions)
            return describe(fit.trials.take(own), fit.posteriors[own.repeat(fit.trials.lengths)])

        return _all_and_each(fit, of)

    by_condition = described(state_statistics).dropna(subset="condition")
    by_condition.insert(2, "name", [names[state - 1] for state in by_condition["state"]])
    return {
        "states": states,
        "states_by_condition": by_condition,
        "transitions": _all_and_each(fit, lambda conditions: transitions(fit.passages, conditions)),
        "occupancy": described(occupancy),
        "selection": fit.selection,
        "trials": _trials(fit),
    }


def _all_and_each(fit: StateFit, table_of: Callable[[list[int]], pd.DataFrame]) -> pd.DataFrame:
    several = fit.conditions if len(fit.conditions) > 1 else []
    parts = [table_of([*range(len(several) or 1)]), *(table_of([at]) for at in range(len(several)))]
    table = pd.concat(parts, ignore_index=True)
    table.insert(0, "condition", np.array([None, *several], object).repeat(len(parts[0])))
    return table


def _trials(fit: StateFit) -> pd.DataFrame:
    """Return each trial's share of every state, and its held-out probability of each condition."""
    trials, fold = fit.trials, np.empty(len(fit.trials), np.int64)
    for number, each in enumerate(fit.partition.folds, start=1):
        fold[each.test] = number
    shares = np.add.reduceat(fit.posteriors, trials.offsets[:-1]) / trials.lengths[:, None]
    columns = {f"share_{state}": share for state, share in enumerate(shares.T, start=1)}
    if fit.prediction:
        for model in ("dhmm", "logistic"):
            chances = zip(fit.conditions, fit.prediction.probabilities[model].T, strict=True)
            columns |= {f"{model}_p_{condition}": chance for condition, chance in chances}
    return trials.index[["participant", "item", "trial"]].assign(
        condition=trials.index["label"], fold=fold, fixations=trials.lengths, **columns
    )
