"""From the measures of every trial to a verdict on each participant and trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from relgaze.analysis.exclusions.rules import BY_HAND, PARTICIPANT_RULES, TRIAL_RULES, Rule
from relgaze.analysis.exclusions.settings import ExclusionSettings
from relgaze.data.arrays import Bools, Floats, Ints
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


class _Reason(NamedTuple):
    """Why the row at a position is excluded."""

    at: int
    rule: str
    value: float
    limit: float
    words: str


def judge(trials: pd.DataFrame, settings: ExclusionSettings) -> Verdicts:
    """Apply the rules to the complete trials. An unknown value breaks no rule.

    Args:
        trials: `participant, task, session, source, trial, status`, the `trial_measures`, and
            `by_hand`, the researcher's reason or "". Each session's are in the order shown.
    """
    trials = trials.reset_index(drop=True)
    is_complete = trials["status"].isin(["complete"]).to_numpy()
    of_trials = _reasons(trials, TRIAL_RULES, settings.trials)
    unfinished = [each for each in of_trials if not is_complete[each.at] and each.rule == BY_HAND]
    of_trials = [each for each in of_trials if is_complete[each.at]]
    failed = np.zeros(len(trials))
    failed[[each.at for each in of_trials if each.rule != BY_HAND]] = 1
    is_judged = np.any(list(_is_judged(trials, TRIAL_RULES, settings.trials).values()), axis=0)
    trials["failed"] = np.where(is_complete & is_judged, failed, np.nan)

    who = _numbered(trials, _WHO)
    people = _participants(trials, who, is_complete)
    people["by_hand"] = [settings.by_hand.get(name, "") for name in people["participant"]]
    of_people = _reasons(people, PARTICIPANT_RULES, settings.participants)
    people["reasons"] = _joined(of_people, len(people))

    inherited = [
        _Reason(at, OF_PARTICIPANT, np.nan, np.nan, f"{OF_PARTICIPANT} ({why})")
        for at, why in enumerate(people["reasons"].to_numpy()[who])
        if why
    ]
    trials["exclusion"] = _joined([*inherited, *of_trials, *unfinished], len(trials))
    n_excluded = np.bincount(who[is_complete & (trials["exclusion"] != "")], minlength=len(people))
    return Verdicts(
        _with_verdicts(people, n_excluded, settings),
        _exclusions(people, of_people, trials, of_trials),
        trials,
    )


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
    complete = _of_complete(trials, list(columns)).groupby(groups)
    return pd.DataFrame({name: complete[name].agg(how) for name, how in columns.items()})


def _of_complete(trials: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """Return those columns as numbers, which are missing unless the trial is complete."""
    is_complete = trials["status"].isin(["complete"]).to_numpy()
    known = {name: np.where(is_complete, _values(trials, name), np.nan) for name in columns}
    return pd.DataFrame(known, trials.index)


def _values(table: pd.DataFrame, column: str) -> Floats:
    return table[column].to_numpy(float, na_value=np.nan)


def _numbered(table: pd.DataFrame, keys: Sequence[str]) -> Ints:
    """Number the groups of rows that share their `keys`, in the order in which they appear."""
    numbers: dict[tuple[object, ...], int] = {}
    rows = zip(*(table[key].tolist() for key in keys), strict=True)
    return np.array([numbers.setdefault(row, len(numbers)) for row in rows], np.int64)


def _participants(trials: pd.DataFrame, who: Ints, is_complete: Bools) -> pd.DataFrame:
    """Sum up the complete trials of each participant and task, whom `who` numbers."""
    first = np.unique(who, return_index=True)[1]
    sources: list[dict[str, None]] = [{} for _ in first]
    sessions: list[dict[int, list[int]]] = [{} for _ in first]
    for at, (source, session) in enumerate(zip(trials["source"], trials["session"], strict=True)):
        sources[who[at]][source] = None
        sessions[who[at]].setdefault(session, []).extend([at] if is_complete[at] else [])
    checks, offsets = _values(trials, "drift_check_deg"), _values(trials, "line_offset_deg")
    drifts = ([_drift(checks[rows], offsets[rows]) for rows in own.values()] for own in sessions)
    worst = [max(filter(None, own), default=(np.nan, None)) for own in drifts]
    complete = _of_complete(trials, ["correct", "failed"]).groupby(who)
    mean = complete.mean()
    return pd.DataFrame(
        {
            **{key: trials[key].take(first).reset_index(drop=True) for key in _WHO},
            "source": [", ".join(each) for each in sources],
            "sessions": np.array(list(map(len, sessions)), np.int64),
            "trials": np.bincount(who[is_complete], minlength=len(first)),
            **signal_quality(trials, pd.Series(who)),
            "drift_deg": [drift_deg for drift_deg, _ in worst],
            "drift_from": [origin for _, origin in worst],
            "correct_share": mean["correct"].where(complete["correct"].count() >= FEWEST_ANSWERS),
            "failed_trial_share": mean["failed"],
        }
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


def _reasons(table: pd.DataFrame, rules: tuple[Rule, ...], limits: Settings) -> list[_Reason]:
    """Return every reason to exclude a row, by row and then in the rules' order."""
    found = []
    for rule in rules:
        if (limit := rule.limit(limits)) is not None:
            values = _values(table, rule.column)
            found += [
                _Reason(at, rule.name, values[at], limit, rule.reason(values[at], limit))
                for at in np.flatnonzero(rule.is_broken(values, limit)).tolist()
            ]
    found += [
        _Reason(at, BY_HAND, np.nan, np.nan, f"by hand: {why}")
        for at, why in enumerate(table["by_hand"])
        if why
    ]
    return sorted(found, key=lambda each: each.at)


def _exclusions(
    people: pd.DataFrame,
    of_people: Sequence[_Reason],
    trials: pd.DataFrame,
    of_trials: Sequence[_Reason],
) -> pd.DataFrame:
    person = [people[key].tolist() for key in _WHO]
    trial = [trials[key].tolist() for key in (*_WHO, "session", "trial")]
    rows = [
        *(
            ("participant", *(x[at] for x in person), np.nan, np.nan, *why)
            for at, *why in of_people
        ),
        *(("trial", *(x[at] for x in trial), *why) for at, *why in of_trials),
    ]
    table = pd.DataFrame(np.array(rows, object).reshape(-1, len(_EXCLUSIONS)), columns=_EXCLUSIONS)
    for name, kind in ("session", "Int64"), ("value", "float64"), ("limit", "float64"):
        table[name] = table[name].astype(kind)
    return table


def _is_judged(table: pd.DataFrame, rules: tuple[Rule, ...], limits: Settings) -> dict[str, Bools]:
    """Mark, for each rule that is switched on, the rows whose value is known."""
    return {
        rule.name: ~np.isnan(_values(table, rule.column))
        for rule in rules
        if rule.limit(limits) is not None
    }


def _with_verdicts(
    people: pd.DataFrame, n_excluded: Ints, settings: ExclusionSettings
) -> pd.DataFrame:
    is_judged = _is_judged(people, PARTICIPANT_RULES, settings.participants)
    table = people.assign(
        verdict=np.where(people["reasons"] == "", "included", "excluded"),
        not_judged=[
            ", ".join(name for name, known in is_judged.items() if not known[at])
            for at in range(len(people))
        ],
        trials_excluded=n_excluded,
        trials_included=people["trials"] - n_excluded,
    )
    said = ["source", "verdict", "reasons", "not_judged"]
    counts = ["sessions", "trials", "trials_excluded", "trials_included"]
    return table[[*_WHO, *said, *_MEASURED, *counts]]


def _joined(reasons: Sequence[_Reason], n_rows: int) -> pd.Series:
    """Return each row's reasons in words, which is "" if it has none."""
    words: list[list[str]] = [[] for _ in range(n_rows)]
    for each in reasons:
        words[each.at].append(each.words)
    return pd.Series(list(map("; ".join, words)), dtype=str)
