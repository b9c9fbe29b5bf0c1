"""The `exclusions` section of config.yaml."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, field_validator

from relgaze.data.settings import InNewStudies, Settings


def _as_share(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("this is a share from 0 to 1, such as 0.3 for 30%")
    return value


_Share = Annotated[float, AfterValidator(_as_share)]


class ParticipantLimits(Settings):
    """Limits on a participant's complete trials of one task."""

    max_validation_error_deg: PositiveFloat | None = Field(
        default=1, description="Accuracy: the mean error of the validations in force."
    )
    max_rms_s2s_deg: PositiveFloat | None = Field(
        default=0.5, description="Precision, as RMS sample to sample, in the median trial."
    )
    max_data_loss: _Share | None = Field(
        default=0.3, description="The mean share of a trial without gaze, in the better eye."
    )
    max_drift_deg: PositiveFloat | None = Field(
        default=1,
        description="How much the error grows after a session's first third, by the drift checks "
        "or else the line correction.",
    )
    min_correct_share: _Share | None = Field(
        default=0.5, description="The share of answers that are correct. Set it above chance."
    )
    max_failed_trial_share: _Share | None = Field(
        default=0.5, description="The share of their trials that break a rule for trials."
    )


class TrialLimits(Settings):
    """Limits on one complete trial."""

    max_validation_error_deg: PositiveFloat | None = Field(
        default=1.5, description="The mean error of the last validation before it."
    )
    max_rms_s2s_deg: PositiveFloat | None = Field(
        default=1, description="Precision, as RMS sample to sample."
    )
    max_data_loss: _Share | None = Field(
        default=0.5, description="The share of it without gaze, in the better eye."
    )
    max_drift_deg: PositiveFloat | None = Field(
        default=2, description="The error at the drift check before it."
    )
    require_correct: bool = Field(default=False, description="Exclude it if the answer was wrong.")
    min_duration_ms: Annotated[PositiveFloat | None, InNewStudies(500)] = Field(
        default=None, description="How long its gaze lasts. An early key press leaves no reading."
    )
    min_fixation_count: Annotated[PositiveInt | None, InNewStudies(3)] = Field(
        default=None, description="Its accepted fixations."
    )
    require_first_reading: Annotated[bool, InNewStudies(True)] = Field(
        default=False,
        description="Exclude it if its text had appeared in an earlier attempt, as after a pause.",
    )


class ExclusionSettings(Settings):
    """Who and what models do not learn from."""

    participants: ParticipantLimits = Field(
        default=ParticipantLimits(), description="A participant is judged for each task."
    )
    trials: TrialLimits = Field(default=TrialLimits(), description="Single trials.")
    correct_column: str = Field(
        default="correct",
        description="The trials' column that says if the answer was right: 1 or 0, true or false.",
    )
    by_hand: dict[str, str] = Field(
        default={},
        description='Participants to exclude from every task, and why: {P07: "fell asleep"}.',
    )

    @field_validator("by_hand", mode="before")
    @classmethod
    def _each_has_a_reason(cls, given: Any) -> Any:
        given = given or {}
        if not isinstance(given, dict) or not all(
            isinstance(why, str) and why.strip() for why in given.values()
        ):
            raise ValueError("give each participant a reason, on a line such as `P07: fell asleep`")
        return {str(name).strip(): " ".join(why.split()) for name, why in given.items()}
