"""The screen's geometry, which turns pixels into degrees of visual angle."""

import math

from pydantic import Field, PositiveFloat, PositiveInt

from relgaze.data.settings import Settings


class Screen(Settings):
    """What is known of a screen. Anything may be unknown."""

    size_px: tuple[PositiveInt, PositiveInt] | None = Field(
        default=None, description="Width and height, such as [1920, 1080]."
    )
    size_cm: tuple[PositiveFloat, PositiveFloat] | None = Field(
        default=None, description="Width and height of the picture, such as [53.1, 29.9]."
    )
    distance_cm: PositiveFloat | None = Field(
        default=None, description="From the eyes to the screen."
    )
    px_per_degree: tuple[PositiveFloat, PositiveFloat] | None = Field(
        default=None, description="Across and down, for when one of the above is unknown."
    )

    def scale(self) -> tuple[float, float] | None:
        """Pixels in one degree at the screen's centre, across and down, if that is known."""
        if not (self.size_px and self.size_cm and self.distance_cm):
            return self.px_per_degree
        cm_per_degree = 2 * self.distance_cm * math.tan(math.radians(0.5))
        (width_px, height_px), (width_cm, height_cm) = self.size_px, self.size_cm
        return cm_per_degree * width_px / width_cm, cm_per_degree * height_px / height_cm

    def completed_by(self, other: "Screen") -> "Screen":
        """This screen, with whatever it leaves unknown taken from `other`."""
        return other.model_copy(update=self.model_dump(exclude_none=True))
