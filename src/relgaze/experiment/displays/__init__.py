"""Screens and keyboards behind one interface: see base.py."""

from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Display
from relgaze.experiment.displays.headless import HeadlessDisplay
from relgaze.experiment.displays.settings import DisplaySettings

__all__ = ["DisplaySettings", "open_display"]


def open_display(
    settings: DisplaySettings,
    size_px: tuple[int, int] | None,
    clock: Clock,
    background: str | tuple[int, int, int],
    headless: bool,
) -> Display:
    """Open a PsychoPy window, or none if `headless`. The caller closes it.

    Args:
        size_px: the size that it must have. None takes the monitor's, or 1920x1080 if headless.
        background: the colour of a blank screen, as Pillow takes it.
    """
    if headless:
        return HeadlessDisplay(clock, size_px)
    from relgaze.experiment.displays.window import WindowDisplay

    return WindowDisplay(settings, size_px, clock, background)
