"""The `calibration` section of config.yaml."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from relgaze.data.limits import MAX_CALIBRATION_WAIT_MS
from relgaze.data.settings import Settings

_Share = Annotated[float, Field(ge=0, le=1)]
_Wait = Annotated[float, Field(gt=0, le=MAX_CALIBRATION_WAIT_MS)]
_Extent = Annotated[float, Field(ge=0.2, le=0.98)]


class CalibrationSettings(Settings):
    """Calibration, its validation, and the drift check before each trial."""

    points: Literal[5, 9, 13] = Field(default=9, description="How many calibration targets.")
    area: tuple[_Extent, _Extent] = Field(
        default=(0.88, 0.84),
        description="The share of the screen's width and height that the targets span.",
    )
    seed: NonNegativeInt = Field(default=0, description="Decides the order of the targets.")
    settle_ms: _Wait = Field(
        default=800, description="How long a target is shown before gaze on it counts."
    )
    move_ms: float = Field(
        default=400,
        ge=0,
        le=MAX_CALIBRATION_WAIT_MS,
        description="How long a target glides to its next place, where it shrinks. With 0 it "
        "jumps, and keeps its size.",
    )
    sample_ms: _Wait = Field(
        default=600, ge=100, description="How long gaze is then measured, in validation."
    )
    eye: Literal["both", "left", "right"] = Field(
        default="both", description="The eye that is judged. 'both' means each that is tracked."
    )
    max_mean_error_deg: PositiveFloat = Field(
        default=0.75, description="Validation fails if the mean error over the targets is larger."
    )
    max_error_deg: PositiveFloat = Field(
        default=1.5, description="It fails if the error at any one target is larger."
    )
    max_rms_s2s_deg: PositiveFloat = Field(
        default=0.5, description="It fails if precision, as RMS sample to sample, is worse."
    )
    max_data_loss: _Share = Field(
        default=0.2, description="It fails if a larger share of the samples is lost."
    )
    drift_target: tuple[_Share, _Share] = Field(
        default=(0.06, 0.08),
        description="The drift check's target, as shares of the screen from the top left.",
    )
    max_drift_deg: PositiveFloat = Field(
        default=1.5, description="How near to that target gaze must stay."
    )
    drift_hold_ms: _Wait = Field(default=300, ge=100, description="How long it must stay there.")
    drift_timeout_ms: _Wait = Field(
        default=5000, description="The drift check fails if it has not passed by then."
    )
    rehearse: bool = Field(
        default=False,
        description="Go through the experimenter's screens with the mouse or the simulated "
        "tracker, in a window. Other trackers ignore it.",
    )

    @model_validator(mode="after")
    def _drift_check_can_pass(self) -> "CalibrationSettings":
        if self.drift_timeout_ms <= self.drift_hold_ms:
            raise ValueError("drift_timeout_ms must exceed drift_hold_ms, or no check could pass")
        return self
