"""The study's table of means by condition and region, from the trials that count."""

from collections.abc import Iterator, Sequence

import pandas as pd

from relgaze.analysis.conditions import COLUMNS, MEASURES, condition_means, participant_totals
from relgaze.data.store.sessions import of_participants
from relgaze.workflows.analyzing.results import SessionResult, header, in_batches, study_rows
from relgaze.workflows.analyzing.selection import select_trials

_TRIAL = ["participant", "trial"]


def conditions_table(results: Sequence[SessionResult]) -> pd.DataFrame:
    """Return results/conditions.csv for all of a study's sessions.

    A task without regions has the means of its words. One without conditions too has no rows.
    """
    counted = {each.id for each in of_participants(result.session for result in results)}
    sound = [each for each in results if each.session.id in counted and not each.failure]
    totals = [
        part
        for task in sorted({each.session.task for each in sound})
        for part in _totals([each for each in sound if each.session.task == task])
    ]
    return condition_means(pd.concat(totals)) if totals else pd.DataFrame(columns=COLUMNS)


def _totals(results: Sequence[SessionResult]) -> Iterator[pd.DataFrame]:
    """Yield the totals of one task, with few sessions' words in memory at a time."""
    has_regions = any(each.tables.kept["regions"].size for each in results)
    of_words = _condition_columns(header(results, "words"))
    if not (has_regions or of_words or _condition_columns(header(results, "trials"))):
        return
    trials = select_trials(study_rows(results, "trials")).kept
    if trials.empty:
        return
    trials = trials.assign(of_trial=_conditions(trials))
    if not (has_regions or of_words or trials["of_trial"].notna().any()):
        return
    # In a trial without gaze on its text, every word would count as skipped.
    trials = trials.loc[trials["fixations_on_words"] > 0, [*_TRIAL, "task", "of_trial"]]
    for batch in in_batches(results, "words"):
        rows = study_rows(batch, "regions" if has_regions else "words")
        if rows.empty:
            continue
        own = rows[[*_TRIAL, "word", *MEASURES]].assign(
            region=_as_names(rows["region"]) if has_regions else "", of_word=None
        )
        if of_words:
            words = study_rows(batch, "words") if has_regions else rows
            by_word = words[[*_TRIAL, "word"]].assign(of_word=_conditions(words))
            own = own.drop(columns="of_word").merge(by_word, "left", on=[*_TRIAL, "word"])
        own = own.merge(trials, on=_TRIAL)
        if len(own):
            condition = own["of_trial"].fillna(own["of_word"].astype("string")).fillna("")
            yield participant_totals(own.assign(condition=condition))


def _condition_columns(columns: Sequence[str]) -> list[str]:
    """Experiment Builder's variables are often in capitals. The usual spelling comes first."""
    return sorted((name for name in columns if name.casefold() == "condition"), reverse=True)


def _conditions(table: pd.DataFrame) -> pd.Series:
    found = pd.Series(pd.NA, table.index, dtype="string")
    for name in _condition_columns(list(table)):
        found = found.fillna(_as_names(table[name]))
    return found


def _as_names(values: pd.Series) -> pd.Series:
    """Condition 2 is the same in a table whose gaps made it 2.0."""
    codes, distinct = pd.factorize(values.astype(object))
    names = [str(x).removesuffix(".0") if isinstance(x, float) else str(x) for x in distinct]
    known = pd.array([name.strip() or None for name in names], dtype="string")
    return pd.Series(known.take(codes, allow_fill=True), values.index)
