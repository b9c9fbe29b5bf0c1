"""The `fixations` section of config.yaml."""

from typing import Literal, get_args

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from relgaze.data.settings import Settings

Detector = Literal["adaptive", "ivt", "idt", "tracker"]
DETECTORS: tuple[str, ...] = get_args(Detector)


class FixationSettings(Settings):
    """How fixations are found, merged and accepted."""

    detector: Detector = Field(default="adaptive", description="How fixations are found.")
    eye: Literal["both", "left", "right"] = Field(
        default="both",
        description="The eye to use. Of the tracker's own events, 'both' takes the better eye's.",
    )
    max_gap_ms: NonNegativeFloat = Field(
        default=120, description="The longest loss of data that the adaptive detector bridges."
    )
    velocity_deg_s: PositiveFloat = Field(default=30, description="I-VT's threshold.")
    velocity_window_ms: NonNegativeFloat = Field(
        default=12, description="The time over which I-VT measures velocity."
    )
    dispersion_deg: PositiveFloat = Field(
        default=1, description="I-DT's threshold, on width plus height."
    )
    dispersion_window_ms: PositiveFloat = Field(
        default=100, description="How long gaze must stay within it to start a fixation."
    )
    merge_below_ms: NonNegativeFloat = Field(
        default=0, description="A shorter fixation is merged into a near neighbour. 0 merges none."
    )
    merge_within_deg: PositiveFloat = Field(
        default=0.5, description="How near that neighbour must be in space."
    )
    merge_within_ms: NonNegativeFloat = Field(
        default=75, description="The longest time between the two."
    )
    min_duration_ms: NonNegativeFloat = Field(
        default=40, description="A shorter fixation is rejected, after merging."
    )
    max_duration_ms: PositiveFloat | None = Field(
        default=None, description="A longer fixation is rejected. By default none is."
    )

    @model_validator(mode="after")
    def _limits_leave_room(self) -> "FixationSettings":
        if self.max_duration_ms is not None and self.max_duration_ms < self.min_duration_ms:
            raise ValueError("max_duration_ms is below min_duration_ms, so no fixation could pass")
        return self
