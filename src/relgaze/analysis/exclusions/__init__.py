"""Which participants and trials are excluded, and why. See docs/guides/exclusions.md."""

from relgaze.analysis.exclusions.measures import trial_measures
from relgaze.analysis.exclusions.rules import PARTICIPANT_RULES, TRIAL_RULES, Rule, rule_title
from relgaze.analysis.exclusions.settings import ExclusionSettings
from relgaze.analysis.exclusions.verdicts import (
    Verdicts,
    count_by_rule,
    excluded_singly,
    judge,
    signal_quality,
)

__all__ = [
    "PARTICIPANT_RULES",
    "TRIAL_RULES",
    "ExclusionSettings",
    "Rule",
    "Verdicts",
    "count_by_rule",
    "excluded_singly",
    "judge",
    "rule_title",
    "signal_quality",
    "trial_measures",
]
