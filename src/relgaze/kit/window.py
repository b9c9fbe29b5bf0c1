"""A script's own PsychoPy window, or none, as a display."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from relgaze.errors import InputError
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.settings import DisplaySettings
from relgaze.experiment.displays.window import WindowDisplay
from relgaze.stimuli.trial import Page

# What an EyeLink's calibration graphics change.
_RESTORED = ("units", "color", "mouseVisible", "autoLog")


class ScriptDisplay(WindowDisplay):
    """Draws in pixels whatever the window's units, and leaves the window open and as it was."""

    def __init__(self, window: Any, size_px: tuple[int, int] | None, clock: Clock) -> None:
        _require_usable(window)
        from psychopy.colors import Color

        self.window = window
        red, green, blue = (int(level) for level in Color(window.color, window.colorSpace).rgb255)
        super().__init__(DisplaySettings(), size_px, clock, (red, green, blue))

    def draw(self, page: Page) -> None:
        """Draw a page for the script's next flip."""
        self.prepare(page)
        self._pictures[page].draw()

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Let a tracker use the window, and then undo whatever it has set."""
        before = {name: getattr(self.window, name) for name in _RESTORED}
        try:
            yield
        finally:
            for name, value in before.items():
                if not np.array_equal(getattr(self.window, name), value):
                    setattr(self.window, name, value)

    def _open_window(self, *_: object) -> Any:
        return self.window

    def _close_window(self) -> None:
        """Leave it open, since it is the script's, and hide a pointer that stood for gaze."""
        if not self.window._closed:
            self.window.winHandle.set_mouse_visible(self.window.mouseVisible)


def _require_usable(window: Any) -> None:
    if getattr(window, "winType", None) != "pyglet":
        raise InputError(
            f"The window is a {type(window).__name__} that relgaze cannot draw in. Give a "
            "psychopy.visual.Window with winType='pyglet', or None for a simulated reader."
        )
    for name, usual in (("viewScale", 1), ("viewPos", 0), ("viewOri", 0)):
        if (value := getattr(window, name)) is not None and np.any(np.asarray(value) != usual):
            raise InputError(
                f"The window's {name} would move the words out of their boxes. Leave it unset."
            )
