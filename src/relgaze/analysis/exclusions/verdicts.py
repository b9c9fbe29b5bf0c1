"""From the measures of every trial to a verdict on each participant and trial."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from relgaze.analysis.exclusions.rules import BY_HAND, PARTICIPANT_RULES, TRIAL_RULES, Rule
from relgaze.analysis.exclusions.settings import ExclusionSettings
from relgaze.data.arrays import Floats
from relgaze.data.settings import Settings

FEWEST_FOR_DRIFT = 6
"""Trials of a session: two for each third."""
FEWEST_ANSWERS = 3
OF_PARTICIPANT = "participant excluded"
"""Begins the reasons of a trial that goes with its participant."""

_WHO = ["participant", "task"]
_EXCLUSIONS = [
    *("level", "participant", "task", "session", "trial"),
    *("rule", "value", "limit", "reason"),
]
_MEASURED = [*(rule.column for rule in PARTICIPANT_RULES), "drift_from"]


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The tables of docs/guides/exclusions.md.

    Attributes:
        participants: a row for each participant and task.
        exclusions: a row for each reason.
        trials: those that were judged, with `exclusion`: the reasons in words, or "".
    """

    participants: pd.DataFrame
    exclusions: pd.DataFrame
    trials: pd.DataFrame


def judge(trials: pd.DataFrame, settings: ExclusionSettings) -> Verdicts:
    """Apply the rules to the complete trials. An unknown value breaks no rule.

    Args:
        trials: `participant, task, session, source, trial, status`, the `trial_measures`, and
            `by_hand`, the researcher's reason or "". Each session's are in the order shown.
    """
    trials = trials.reset_index(drop=True)
    complete = trials[trials["status"] == "complete"]
    of_trials = _reasons("trial", complete, TRIAL_RULES, settings.trials)
    failed = of_trials.index[of_trials["rule"] != BY_HAND]
    is_judged = _is_judged(complete, TRIAL_RULES, settings.trials).any(axis=1)
    trials["failed"] = pd.Series(complete.index.isin(failed), complete.index, float)[is_judged]

    people = _participants(trials)
    people["by_hand"] = people["participant"].map(settings.by_hand).astype(object).fillna("")
    of_people = _reasons("participant", people, PARTICIPANT_RULES, settings.participants)
    people["reasons"] = _joined(of_people["reason"], people.index)

    inherited = trials[_WHO].merge(people, "left", on=_WHO)["reasons"]
    unfinished = trials["by_hand"][(trials["status"] != "complete") & (trials["by_hand"] != "")]
    words = [
        inherited[inherited != ""].map(lambda why: f"{OF_PARTICIPANT} ({why})"),
        of_trials["reason"],
        unfinished.map(_by_hand),
    ]
    trials["exclusion"] = _joined(pd.concat([each.astype(object) for each in words]), trials.index)
    exclusions = pd.DataFrame(
        [*of_people.to_numpy(object), *of_trials.to_numpy(object)], columns=_EXCLUSIONS
    ).astype({"session": "Int64", "value": float, "limit": float})
    return Verdicts(_with_verdicts(people, trials, settings), exclusions, trials)


def count_by_rule(exclusions: pd.DataFrame, level: str) -> dict[str, int]:
    """How many broke each rule, in the rules' order. One that broke two counts under both."""
    rules = PARTICIPANT_RULES if level == "participant" else TRIAL_RULES
    counts = exclusions["rule"][exclusions["level"] == level].value_counts()
    names = [*(rule.name for rule in rules), BY_HAND]
    return {name: int(counts[name]) for name in names if name in counts}


def excluded_singly(exclusions: pd.DataFrame) -> pd.DataFrame:
    """Pick one task's reasons for excluding trials whose participant stays in."""
    excluded = exclusions["participant"][exclusions["level"] == "participant"]
    return exclusions[(exclusions["level"] == "trial") & ~exclusions["participant"].isin(excluded)]


def signal_quality(trials: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Sum up the validation error, noise and data loss of each group's complete trials."""
    columns = {"validation_error_deg": "mean", "rms_s2s_deg": "median", "data_loss": "mean"}
    complete = trials[list(columns)].astype(float).where(trials["status"] == "complete")
    return complete.groupby(groups).agg(columns)


def _participants(trials: pd.DataFrame) -> pd.DataFrame:
    """Sum up the complete trials of each participant and task."""
    is_complete = trials["status"] == "complete"
    own = trials.groupby(_WHO, sort=False)
    who = own.ngroup()
    complete = trials[["correct", "failed"]].astype(float).where(is_complete).groupby(who)
    mean = complete.mean()
    drifts: dict[int, list[tuple[float, str]]] = defaultdict(list)
    offsets = trials[["drift_check_deg", "line_offset_deg"]].to_numpy(float)
    sessions = trials.assign(who=who.where(is_complete)).groupby(["who", "session"])
    for rows in sessions.indices.values():
        drifts[int(who.iloc[rows[0]])] += filter(None, [_drift(*offsets[rows].T)])
    worst = [max(drifts[number], default=(np.nan, None)) for number in mean.index]
    return (
        trials[_WHO]
        .drop_duplicates(ignore_index=True)
        .assign(
            source=[", ".join(dict.fromkeys(each)) for each in own["source"].agg(list)],
            sessions=own["session"].nunique().to_numpy(),
            trials=is_complete.groupby(who).sum(),
            **signal_quality(trials, who),
            drift_deg=[drift_deg for drift_deg, _ in worst],
            drift_from=[origin for _, origin in worst],
            correct_share=mean["correct"].where(complete["correct"].count() >= FEWEST_ANSWERS),
            failed_trial_share=mean["failed"],
        )
    )


def _drift(checks_deg: Floats, offsets_deg: Floats) -> tuple[float, str] | None:
    """Return how far a later third of a session departs from the first, and what showed it.

    A change, since boxes need not be centred on their text, nor gaze on a target.
    """
    for series, origin in (checks_deg, "drift checks"), (offsets_deg, "line offsets"):
        if len(values := series[~np.isnan(series)]) >= FEWEST_FOR_DRIFT:
            first, *later = (np.median(third) for third in np.array_split(values, 3))
            changes = np.subtract(later, first)
            # A check's error is a distance, so one that falls is no drift. An offset has a sign.
            worst = changes.clip(0) if series is checks_deg else np.abs(changes)
            return float(worst.max()), origin
    return None


def _reasons(
    level: str, table: pd.DataFrame, rules: tuple[Rule, ...], limits: Settings
) -> pd.DataFrame:
    """The rows of the exclusions, under the index of the rows that they exclude."""
    found: list[tuple[Any, ...]] = []
    for rule in rules:
        if (limit := rule.limit(limits)) is not None:
            broken = table[rule.column][rule.is_broken(table[rule.column], limit)]
            found += [
                (at, rule.name, value, limit, rule.reason(value, limit))
                for at, value in broken.items()
            ]
    given = table["by_hand"][table["by_hand"] != ""]
    found += [(at, BY_HAND, np.nan, np.nan, _by_hand(why)) for at, why in given.items()]
    reasons = pd.DataFrame(found, columns=["at", "rule", "value", "limit", "reason"])
    ids = table.reindex(columns=[*_WHO, "session", "trial"])
    rows = reasons.astype({"at": int}).set_index("at").join(ids).assign(level=level)
    return rows[_EXCLUSIONS].sort_index(kind="stable")


def _is_judged(table: pd.DataFrame, rules: tuple[Rule, ...], limits: Settings) -> pd.DataFrame:
    """A column for each rule that is switched on."""
    known = {r.name: table[r.column].notna() for r in rules if r.limit(limits) is not None}
    return pd.DataFrame(known, table.index, dtype=bool)


def _with_verdicts(
    people: pd.DataFrame, trials: pd.DataFrame, settings: ExclusionSettings
) -> pd.DataFrame:
    is_judged = _is_judged(people, PARTICIPANT_RULES, settings.participants)
    is_excluded = (trials["status"] == "complete") & (trials["exclusion"] != "")
    n_excluded = is_excluded.groupby([trials[key] for key in _WHO], sort=False).sum().to_numpy(int)
    table = people.assign(
        verdict=np.where(people["reasons"] == "", "included", "excluded"),
        not_judged=[", ".join(is_judged.columns[~row]) for row in is_judged.to_numpy()],
        trials_excluded=n_excluded,
        trials_included=people["trials"] - n_excluded,
    )
    said = ["source", "verdict", "reasons", "not_judged"]
    counts = ["sessions", "trials", "trials_excluded", "trials_included"]
    return table[[*_WHO, *said, *_MEASURED, *counts]]


def _joined(reasons: pd.Series, index: pd.Index) -> pd.Series:
    return reasons.astype(object).groupby(level=0).agg("; ".join).reindex(index, fill_value="")


def _by_hand(why: str) -> str:
    return f"by hand: {why}"
