"""The rules: what each measures, its setting, and its words."""

from dataclasses import dataclass

from relgaze.data.arrays import Bools, Floats
from relgaze.data.settings import Settings

BY_HAND = "by_hand"
"""The rule of an exclusion that the researcher made: in config.yaml, or on the review page."""

_MOST_DECIMALS = 6


@dataclass(frozen=True)
class Rule:
    """A limit on one measure.

    Attributes:
        name: in the column `rule` of the exclusions.
        setting: holds the limit. It is a floor unless its name starts with "max".
        column: holds the measured value, in degrees, in milliseconds, as a count or as a share.
            That of a switch is 1 or 0.
    """

    name: str
    title: str
    setting: str
    column: str

    @property
    def is_ceiling(self) -> bool:
        return self.setting.startswith("max")

    @property
    def is_switch(self) -> bool:
        return self.setting.startswith("require")

    def limit(self, limits: Settings) -> float | None:
        """Return the limit, or None if the rule is off. A switch that is on asks for 1."""
        given = getattr(limits, self.setting)
        return None if given is None or given is False else float(given)

    def is_broken(self, values: Floats, limit: float) -> Bools:
        """Never by an unknown value, nor by one at the limit but for rounding."""
        excess = (values - limit).round(9)
        return excess > 0 if self.is_ceiling else excess < 0

    def show(self, value: float, more_decimals: int = 0) -> str:
        """Such as "0.62°", "157 ms", "2" or "31%"."""
        if self.column.endswith(("_ms", "_count")):
            return f"{value:.{more_decimals}f}" + " ms" * self.column.endswith("_ms")
        if self.column.endswith("_deg"):
            return f"{value:.{2 + more_decimals}f}°"
        return f"{value:.{more_decimals}%}"

    def show_summary(self, value: float) -> str:
        """Show a participant's or a session's figure. Loss and noise are small, and get a digit."""
        return self.show(value, more_decimals=int(self.name in ("data_loss", "precision")))

    def show_limit(self, limit: float) -> str:
        if self.column.endswith(("_ms", "_count")):
            return f"{limit:g}" + " ms" * self.column.endswith("_ms")
        return f"{limit:g}°" if self.column.endswith("_deg") else f"{100 * limit:g}%"

    def reason(self, value: float, limit: float) -> str:
        """Such as "data loss 42%, over 30%", with digits enough to tell the two apart."""
        if self.is_switch:
            return self.title
        differing = (n for n in range(_MOST_DECIMALS) if self.show(value, n) != self.show(limit, n))
        shown = self.show(value, next(differing, _MOST_DECIMALS))
        side = "over" if self.is_ceiling else "under"
        return f"{self.title} {shown}, {side} {self.show_limit(limit)}"


_OF_SIGNAL = (
    Rule("validation", "validation error", "max_validation_error_deg", "validation_error_deg"),
    Rule("precision", "RMS noise", "max_rms_s2s_deg", "rms_s2s_deg"),
    Rule("data_loss", "data loss", "max_data_loss", "data_loss"),
)
PARTICIPANT_RULES = (
    *_OF_SIGNAL,
    Rule("drift", "drift over time", "max_drift_deg", "drift_deg"),
    Rule("answers", "correct answers", "min_correct_share", "correct_share"),
    Rule("failed_trials", "failed trials", "max_failed_trial_share", "failed_trial_share"),
)
TRIAL_RULES = (
    *_OF_SIGNAL,
    Rule("drift", "drift check error", "max_drift_deg", "drift_check_deg"),
    Rule("answers", "wrong answer", "require_correct", "correct"),
    Rule("duration", "duration", "min_duration_ms", "duration_ms"),
    Rule("fixations", "fixation count", "min_fixation_count", "fixation_count"),
    Rule("seen_before", "text seen before", "require_first_reading", "first_reading"),
)


def rule_title(level: str, name: str) -> str:
    """The words for a rule of the level "participant" or "trial"."""
    rules = PARTICIPANT_RULES if level == "participant" else TRIAL_RULES
    return next((rule.title for rule in rules if rule.name == name), "by hand")
