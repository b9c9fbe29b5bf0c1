"""A study's exclusion rules, applied to its analysed sessions."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from relgaze.analysis.exclusions import ExclusionSettings, Verdicts, judge
from relgaze.analysis.exclusions.measures import MEASURES
from relgaze.data.store import Store
from relgaze.data.store.sessions import of_participants
from relgaze.errors import InputError, did_you_mean, warn
from relgaze.workflows.analyzing.results import SessionResult, study_rows
from relgaze.workflows.analyzing.sessions import JUDGED, rows_of
from relgaze.workflows.config import CONFIG_NAME

_TEXT = ("participant", "task", "source", "trial", "status")
_NAMES = ["participant", "session", "trial"]


def require_known_names(store: Store, settings: ExclusionSettings) -> None:
    """Refuse a name under `by_hand` that is nobody's, since whoever was meant would stay in."""
    if not settings.by_hand:
        return
    known = {session.participant for session in store.sessions()}
    known |= {rater.name for rater in store.form.raters()}
    known |= set(store.rating_imports.ratings()["user"])
    for name in settings.by_hand:
        if name not in known:
            hint = did_you_mean(name, sorted(known), least_likeness=0.4)
            raise InputError(
                f"{store.study / CONFIG_NAME} (exclusions.by_hand): the study has no participant "
                f"{name!r}.{hint} Correct the name, or remove it."
            )


def measured_trials(
    results: Sequence[SessionResult], only: Collection[str] | None = None
) -> pd.DataFrame:
    """Return the sessions' trials, with what the rules measure in place of any namesakes.

    Args:
        only: as in `study_rows`.
    """
    trials = study_rows(results, "trials", only)
    trials = trials.reindex(
        columns=[x for x in dict.fromkeys([*_NAMES, *trials]) if x not in MEASURES]
    )
    for name, kind in zip(_NAMES, (object, int, object), strict=True):
        trials[name] = trials[name].astype(kind)
    # A session's measures are in the order of its trials. One that failed has none.
    failed = {(x.session.participant, x.session.number) for x in results if x.failure}
    sessions = zip(trials["participant"], trials["session"], strict=True)
    measures = np.full((len(trials), len(MEASURES)), np.nan)
    judged, _ = rows_of([each.tables for each in results if not each.failure], JUDGED)
    is_sound = np.array([each not in failed for each in sessions], bool)
    measures[is_sound] = judged.reindex(columns=MEASURES).to_numpy(float)
    return pd.concat([trials, pd.DataFrame(measures, columns=MEASURES)], axis=1)


def apply_rules(
    results: Sequence[SessionResult], settings: ExclusionSettings
) -> tuple[list[SessionResult], Verdicts]:
    """Return the results with their excluded trials marked, and the verdicts."""
    ids = {session.id for session in of_participants(result.session for result in results)}
    counted = [each for each in results if each.session.id in ids]
    given = measured_trials(counted, ["status", "excluded_by_reviewer"]).reindex(
        columns=[*_TEXT, "excluded_by_reviewer", "session", *MEASURES]
    )
    by_hand = given.pop("excluded_by_reviewer").to_numpy(object, na_value="")
    text = given[list(_TEXT)].assign(by_hand=by_hand).astype(object)
    rows = pd.concat([text, given[["session", *MEASURES]]], axis=1)
    if settings.trials.require_correct:
        _warn_of_unknown_answers(rows, settings.correct_column)
    verdicts = judge(rows, settings)
    judged = verdicts.trials[[*_NAMES, "exclusion"]].to_numpy(object)
    reasons: dict[tuple[str, int], dict[str, str]] = {}
    for participant, session, trial, why in judged[judged[:, -1] != ""]:
        reasons.setdefault((participant, session), {})[trial] = why
    marked = [
        replace(each, reasons=reasons.get((each.session.participant, each.session.number), {}))
        for each in results
    ]
    return marked, verdicts


def _warn_of_unknown_answers(trials: pd.DataFrame, column: str) -> None:
    """Another program's answers may be named or coded in a way that would exclude nothing."""
    imported = trials[(trials["source"] == "imported") & (trials["status"] == "complete")]
    answers = imported.groupby(["participant", "session"])["correct"].count()
    if n_without := int((answers == 0).sum()):
        participant, session = answers.idxmin()
        warn(
            f"require_correct is set, but {n_without:,} of {len(answers):,} imported sessions have "
            f"no answers in a trial variable {column!r}, such as {participant}, session {session}. "
            "Name the variable in exclusions.correct_column, and code it as 1 and 0."
        )
