"""The screen's geometry, which turns pixels into degrees of visual angle."""

import math
import warnings
from typing import Annotated, Any

from pydantic import Field, ValidationError, field_validator

from relgaze.data.limits import LEAST_GEOMETRY, MAX_GEOMETRY, MAX_SCREEN_PIXELS, MAX_SCREEN_SIDE_PX
from relgaze.data.settings import Settings
from relgaze.errors import InputWarning

_Pixels = Annotated[int, Field(gt=0, le=MAX_SCREEN_SIDE_PX)]
_Measure = Annotated[float, Field(ge=LEAST_GEOMETRY, le=MAX_GEOMETRY)]


class Screen(Settings):
    """What is known of a screen. Anything may be unknown.

    Example:
        >>> screen = Screen(size_px=(1920, 1080), size_cm=(53, 30), distance_cm=65)
        >>> [round(pixels) for pixels in screen.scale()]
        [41, 41]
    """

    size_px: tuple[_Pixels, _Pixels] | None = Field(
        default=None, description="Width and height, such as [1920, 1080]."
    )
    size_cm: tuple[_Measure, _Measure] | None = Field(
        default=None, description="Width and height of the picture, such as [53.1, 29.9]."
    )
    distance_cm: _Measure | None = Field(default=None, description="From the eyes to the screen.")
    px_per_degree: tuple[_Measure, _Measure] | None = Field(
        default=None, description="Across and down, for when one of the above is unknown."
    )

    @field_validator("size_px")
    @classmethod
    def _can_be_drawn(cls, size_px: tuple[int, int] | None) -> tuple[int, int] | None:
        if size_px and math.prod(size_px) > MAX_SCREEN_PIXELS:
            raise ValueError(f"a screen may have at most {MAX_SCREEN_PIXELS:,} pixels")
        return size_px

    def scale(self) -> tuple[float, float] | None:
        """Pixels in one degree at the screen's centre, across and down, if that is known."""
        if not (self.size_px and self.size_cm and self.distance_cm):
            return self.px_per_degree
        cm_per_degree = 2 * self.distance_cm * math.tan(math.radians(0.5))
        (width_px, height_px), (width_cm, height_cm) = self.size_px, self.size_cm
        return cm_per_degree * width_px / width_cm, cm_per_degree * height_px / height_cm

    def completed_by(self, other: "Screen") -> "Screen":
        """Return this screen, with whatever it leaves unknown taken from `other`."""
        return other.model_copy(update=self.model_dump(exclude_none=True))

    def outranking(self, configured: "Screen") -> "Screen":
        """Return the geometry in force, where this is what was given or a recording states.

        The settings' screen, `configured`, only fills the gaps. Its sizes would replace a stated
        `px_per_degree`, so they count only if a size or a distance was stated too.
        """
        if self.px_per_degree and not (self.size_cm or self.distance_cm):
            configured = Screen(size_px=configured.size_px)
        return self.completed_by(configured)


def believable_screen(**stated: Any) -> Screen:
    """What a recording says of its screen. What no screen could be is unknown, with a warning."""
    for name, value in stated.items():
        try:
            Screen(**{name: value})
        except ValidationError:
            stated[name] = None
            warnings.warn(
                f"A recording gives its screen's {name} as {str(value)[:40]}, which no screen has, "
                "so that is ignored. Give the right value under 'screen' in config.yaml.",
                InputWarning,
                stacklevel=2,
            )
    return Screen(**stated)
