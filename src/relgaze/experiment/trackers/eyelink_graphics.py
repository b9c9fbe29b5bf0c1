"""EyeLink's camera set-up and calibration, drawn in our window by SR Research's graphics."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from relgaze.experiment.displays.base import Display
from relgaze.experiment.trackers.base import TrackerError
from relgaze.experiment.trackers.sdk import import_sdk


@contextmanager
def calibration_graphics(
    pylink: Any, host: Any, display: Display, on_target: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """Let the host draw on the display, and take its keys. `on_target` follows each target."""
    graphics = make_graphics(host, display)
    graphics.draw_cal_target = _followed_by(graphics.draw_cal_target, on_target)
    pylink.openGraphicsEx(graphics)
    try:
        yield
    finally:
        pylink.closeGraphics()
        graphics.exit_cal_display()


def make_graphics(host: Any, display: Display) -> Any:
    window = getattr(display, "window", None)
    if window is None:
        raise TrackerError("An EyeLink is calibrated in a window. Run it without --headless.")
    graphics_class = import_sdk(
        "EyeLinkCoreGraphicsPsychoPy",
        'Run `pip install ".[lab,eyelink]"` in relgaze\'s folder, which brings '
        "psychopy-eyelink-coregraphics.",
    ).EyeLinkCoreGraphicsPsychoPy
    # It would make PsychoPy's own Keyboard, which crashes the process for an ordinary Linux user.
    keyboard = SimpleNamespace(Keyboard=_Keyboard)
    with patch.object(sys.modules[graphics_class.__module__], "keyboard", keyboard):
        graphics = graphics_class(host, window, disableAudio=True)
    # The page's own background keeps the pupil at the size that it has in reading.
    # In hex, since the window and the targets take numbers in different colour spaces.
    levels = [round(float(level)) for level in getattr(display, "background", window.color)]
    background = "#{:02x}{:02x}{:02x}".format(*levels)
    graphics.setCalibrationColors("black" if sum(levels) > 3 * 127 else "white", background)
    if window.size[0] == 2 * display.size_px[0]:
        graphics.fixMacRetinaDisplay()
    # It draws its list of keys without a flip, which leaves the screen before it standing.
    graphics.setup_cal_display = _followed_by(graphics.setup_cal_display, window.flip)
    return graphics


def _followed_by(first: Callable[..., None], then: Callable[[], object]) -> Callable[..., None]:
    def both(*arguments: object) -> None:
        first(*arguments)
        then()

    return both


class _Keyboard:
    """As much of PsychoPy's `Keyboard` as the graphics use. A key is released once it is read."""

    def __init__(self) -> None:
        self._down: list[SimpleNamespace] = []

    def getKeys(self, keyList: None, waitRelease: bool, clear: bool) -> list[SimpleNamespace]:
        from psychopy import event

        if waitRelease:
            released, self._down = self._down, []
            return released
        for name, held in event.getKeys(modifiers=True):
            modifiers = [f"l{key}" for key in ("alt", "ctrl", "shift") if held.get(key)]
            self._down += [SimpleNamespace(name=key) for key in (*modifiers, name)]
        return self._down
