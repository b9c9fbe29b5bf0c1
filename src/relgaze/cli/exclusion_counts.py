"""The counts of exclusions that `relgaze analyze` prints."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from relgaze.analysis.exclusions import count_by_rule, excluded_singly, rule_title
from relgaze.data.wording import counted, tallied


def exclusion_counts(participants: pd.DataFrame, exclusions: pd.DataFrame) -> dict[str, Any]:
    """For each task, as JSON."""
    counts = {}
    for task, people in participants.groupby("task", sort=False):
        reasons = exclusions[exclusions["task"] == task]
        excluded = people[people["verdict"] == "excluded"]
        unknown = Counter(name for names in people["not_judged"] for name in names.split(", "))
        counts[str(task)] = {
            "simulated": bool((people["source"] == "simulated").all()),
            "participants": len(people),
            "participants_excluded": len(excluded),
            "participants_by_rule": count_by_rule(reasons, "participant"),
            "participants_not_judged": {name: n for name, n in unknown.items() if name},
            "trials": int(people["trials"].sum()),
            "trials_excluded": int(people["trials_excluded"].sum()),
            "trials_of_excluded_participants": int(excluded["trials"].sum()),
            "trials_by_rule": count_by_rule(reasons, "trial"),
            "trials_singly_by_rule": count_by_rule(excluded_singly(reasons), "trial"),
        }
    return counts


def exclusion_lines(counts: Mapping[str, Any]) -> Iterator[str]:
    """The same in words."""
    for task, own in counts.items():
        yield (
            f"Excluded in the task {task}: {own['participants_excluded']:,} of "
            f"{counted(own['participants'], 'simulated ' * own['simulated'] + 'participant')}, "
            f"{own['trials_excluded']:,} of {counted(own['trials'], 'complete trial')}."
        )
        if by_rule := own["participants_by_rule"]:
            trials = counted(own["trials_of_excluded_participants"], "trial")
            yield f"  Participants, with {trials}: {_listed('participant', by_rule)}"
        if by_rule := own["trials_singly_by_rule"]:
            yield f"  Trials excluded singly: {_listed('trial', by_rule)}"
        if unknown := own["participants_not_judged"]:
            yield f"  Participants not judged, for lack of data: {_listed('participant', unknown)}"


def unjudged_lines(sources: Sequence[str]) -> Iterator[str]:
    """Why the counts leave out the sessions of these sources, if there are any."""
    if sources:
        yield (
            f"Sessions that no exclusion rule applies to: {tallied(Counter(sources))}. Replays are "
            "never judged, nor simulated and mouse sessions once real ones exist."
        )


def _listed(level: str, counts: Mapping[str, int]) -> str:
    return ", ".join(f"{rule_title(level, name)} ({count:,})" for name, count in counts.items())
