"""The scale on which thresholds in degrees are applied."""

import warnings

from relgaze.data.screen import Screen
from relgaze.errors import InputWarning

# Desktop screens at a usual distance give 30 to 50.
TYPICAL_PX_PER_DEGREE = 40.0


class UnknownScaleWarning(InputWarning):
    """The screen does not tell how many pixels make a degree. It depends on nothing else."""


def working_scale(screen: Screen) -> tuple[float, float]:
    """Pixels in a degree, across and down: the screen's own, or a typical scale with a warning."""
    if scale := screen.scale():
        return scale
    warnings.warn(
        "The screen's geometry is not fully known, so fixations are found as if a degree were "
        f"{TYPICAL_PX_PER_DEGREE:.0f} pixels, and figures in degrees stay empty. Give --screen-px, "
        "--screen-cm and --distance-cm, or size_px, size_cm and distance_cm under 'screen' in "
        "config.yaml.",
        UnknownScaleWarning,
        stacklevel=2,
    )
    return TYPICAL_PX_PER_DEGREE, TYPICAL_PX_PER_DEGREE
