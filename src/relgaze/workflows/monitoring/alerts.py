"""Warnings that a participant is heading for exclusion, while something can still be done."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from relgaze.analysis.exclusions import PARTICIPANT_RULES, ExclusionSettings
from relgaze.workflows.monitoring.standing import Check, Standing

RECENT_TRIALS = 3
NEAR_LIMIT = 0.8
"""The share of the room that a limit leaves, from which on a measure is close to it."""

_RULES = {rule.name: rule for rule in PARTICIPANT_RULES}
_REMEDIES = {
    "validation": "Recalibrate.",
    "precision": "Check the light, glasses and the distance.",
    "data_loss": "Check the head's place, glasses and eyelids.",
    "drift": "Recalibrate.",
    "answers": "Pause, and go over the task.",
    "failed_trials": "See why in the list of trials.",
}


class Alert(NamedTuple):
    """An "alarm" is a rule that is broken now. A "caution" is one that soon may be."""

    level: Literal["alarm", "caution"]
    text: str


def alerts(
    standing: Standing | None, validation_error_deg: float, settings: ExclusionSettings
) -> Iterator[Alert]:
    """Yield the warnings, the gravest first, and at most one for each rule.

    Args:
        validation_error_deg: of the newest validation, which no trial may have followed yet.
    """
    checks = standing.checks if standing else []
    warned = {check.rule.name for check in checks if check.is_broken}
    if standing and standing.verdict == "excluded":
        remedies = dict.fromkeys(_REMEDIES[name] for name in _RULES if name in warned)
        yield Alert("alarm", " ".join([f"Excluded as it stands: {standing.reasons}.", *remedies]))
    read = standing.measures.query("status in ('complete', 'practice')") if standing else None
    lately = {"validation": ("The last validation has", validation_error_deg)}
    if read is not None and len(recent := read.tail(RECENT_TRIALS)):
        which = f"The last {len(recent)} trials have" if len(recent) > 1 else "The last trial has"
        lately["precision"] = which, recent["rms_s2s_deg"].median()
        lately["data_loss"] = which, recent["data_loss"].mean()
    for name, (which, value) in lately.items():
        rule = _RULES[name]
        limit = rule.limit(settings.participants)
        if (
            name not in warned
            and limit is not None
            and rule.is_broken(np.array([value], float), limit)[0]
        ):
            warned.add(name)
            reason = rule.reason(value, limit)
            yield Alert("caution", f"Heading for exclusion. {which} {reason}. {_REMEDIES[name]}")
    for check in checks:
        if check.rule.name not in warned and is_near(check):
            yield Alert("caution", f"Close to a limit: {check.words}. {_REMEDIES[check.rule.name]}")
    if read is not None and len(read) and (last := read.iloc[-1])["reasons"]:
        yield Alert("caution", f"Trial {last['trial']} is excluded: {last['reasons']}.")


def is_near(check: Check) -> bool:
    """Return whether most of the room is used up. A floor is on a share, whose best is 1."""
    if check.value is None:
        return False
    best = 0 if check.rule.is_ceiling else 1
    return abs(check.value - best) > NEAR_LIMIT * abs(check.limit - best)
