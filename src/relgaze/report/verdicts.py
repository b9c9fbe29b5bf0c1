"""Each task's participants against the exclusion rules, and its exclusions counted."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from relgaze.analysis.exclusions import (
    PARTICIPANT_RULES,
    TRIAL_RULES,
    ExclusionSettings,
    count_by_rule,
    excluded_singly,
    rule_title,
)
from relgaze.report.contents import Contents
from relgaze.report.trials import Row, records


class RuleCount(NamedTuple):
    """How many participants or trials a rule excluded."""

    level: str
    title: str
    limit: str
    n_excluded: int


@dataclass(frozen=True)
class TaskVerdicts:
    """One task's verdicts.

    Attributes:
        people: rows of participants.csv, the excluded first, each with the rules it has `broken`.
        counts: every rule that is on, even if it excluded nothing.
        trials: the excluded trials of the included participants, each with its `reason`.
    """

    task: str
    people: list[Row]
    counts: list[RuleCount]
    trials: list[Row]


def task_verdicts(contents: Contents) -> Iterator[TaskVerdicts]:
    """Yield the verdicts of each task that has participants."""
    if contents.participants.empty:
        return
    for task, people in contents.participants.groupby("task", sort=False):
        reasons = contents.exclusions[contents.exclusions["task"] == task]
        broken = reasons[reasons["level"] == "participant"].groupby("participant")["rule"].agg(set)
        rows = records(people.sort_values("verdict", kind="stable"))
        of_trials = excluded_singly(reasons).groupby(["participant", "trial"], sort=False)
        yield TaskVerdicts(
            str(task),
            [{**row, "broken": broken.get(row["participant"], set())} for row in rows],
            list(_counts(reasons, contents.rules)),
            records(of_trials["reason"].agg("; ".join).reset_index()),
        )


def limits_in_words(settings: ExclusionSettings, level: str) -> dict[str, str]:
    """Return what each rule that is on asks for, such as "at most 30%"."""
    is_trial = level == "trial"
    limits = settings.trials if is_trial else settings.participants
    return {
        rule.name: f"at {'most' if rule.is_ceiling else 'least'} {rule.show_limit(limit)}"
        * (not rule.is_switch)
        for rule in (TRIAL_RULES if is_trial else PARTICIPANT_RULES)
        if (limit := rule.limit(limits)) is not None
    }


def _counts(reasons: pd.DataFrame, settings: ExclusionSettings) -> Iterator[RuleCount]:
    for level, own in ("participant", reasons), ("trial", excluded_singly(reasons)):
        limits, counts = limits_in_words(settings, level), count_by_rule(own, level)
        for name in limits | counts:
            yield RuleCount(
                level, rule_title(level, name), limits.get(name, ""), counts.get(name, 0)
            )
