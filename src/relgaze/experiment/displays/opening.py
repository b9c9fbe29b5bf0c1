"""Loading PsychoPy and opening its window, with a remedy for each way in which that fails."""

import importlib.util
import sys
from contextlib import redirect_stdout, suppress
from typing import Any

from relgaze.errors import InputError
from relgaze.experiment.displays.settings import DisplaySettings

_BESIDE_TASK_BAR = 0.9
_NO_PSYCHOPY = (
    "The window needs PsychoPy, which is not installed. On Python 3.10 to 3.12 (3.11 on Windows), "
    'run pip install ".[lab]" in relgaze\'s folder. A simulated or replayed reader can do without '
    "it: add --headless."
)
_NO_DISPLAY = (
    "There is no display on which to open the window. Run this on the computer's own desktop, or "
    "check the variable DISPLAY. Without a monitor, install Xvfb (apt install xvfb) and use "
    "xvfb-run, or add --headless for a simulated or replayed reader."
)
_NO_OPENGL = (
    "PsychoPy could not open a window ({cause}). It needs OpenGL 2 or later: install the graphics "
    "card's driver, and on Debian or Ubuntu run apt install libgl1 libgl1-mesa-dri libglu1-mesa "
    "libfontconfig1."
)


def open_window(
    settings: DisplaySettings, size_px: tuple[int, int] | None, background: tuple[int, ...]
) -> Any:
    """Open a `psychopy.visual.Window` in pixel units. Its size is yet to be checked."""
    if importlib.util.find_spec("psychopy") is None:
        raise InputError(_NO_PSYCHOPY)
    _ask_for_real_pixels()
    try:
        # Standard output is kept for results.
        with redirect_stdout(sys.stderr):
            return _open(settings, size_px, background)
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(
            f"PsychoPy cannot write its settings to {error.filename}. Run this as a user whose "
            "home folder is writable."
        ) from error
    except Exception as error:  # PsychoPy's and pyglet's errors share no base.
        if type(error).__name__ == "NoSuchDisplayException":
            raise InputError(_NO_DISPLAY) from error
        if isinstance(error, ModuleNotFoundError):
            raise InputError(
                f"PsychoPy is incomplete: it lacks the module {error.name}. Run "
                'pip install ".[lab]" in relgaze\'s folder.'
            ) from error
        raise InputError(_NO_OPENGL.format(cause=str(error) or type(error).__name__)) from error


def check_size(actual_px: tuple[int, int], size_px: tuple[int, int] | None) -> None:
    """Refuse a window in which pixels, and so word boxes and degrees, are not as configured."""
    if size_px and actual_px != tuple(size_px):
        raise InputError(
            f"The window is {_size(actual_px)} pixels, but the session's screen is "
            f"{_size(size_px)}, and pages are never scaled. Set the monitor to that resolution "
            "with the system's scaling at 100%, choose another with 'monitor' under 'display' in "
            "config.yaml, or correct size_px under 'screen'. To pilot in a smaller window, "
            "set full_screen to false under 'display'."
        )


def shrinkage(size_px: tuple[int, int], room_px: tuple[float, float]) -> float:
    """Return the factor, at most 1, at which a picture fits into this much room."""
    return min(1, room_px[0] / size_px[0], room_px[1] / size_px[1])


def _open(
    settings: DisplaySettings, size_px: tuple[int, int] | None, background: tuple[int, ...]
) -> Any:
    from psychopy import logging

    logging.console.stream = sys.stderr
    logging.console.setLevel(logging.ERROR)
    monitor_px = _monitor_size(settings.monitor)
    width, height = size_px or monitor_px
    if settings.may_shrink and shrinkage((width, height), monitor_px) < 1:
        room_px = (_BESIDE_TASK_BAR * monitor_px[0], _BESIDE_TASK_BAR * monitor_px[1])
        factor = shrinkage((width, height), room_px)
        width, height = round(width * factor), round(height * factor)
    if not settings.full_screen and (width > monitor_px[0] or height > monitor_px[1]):
        raise InputError(
            f"A window of {_size((width, height))} pixels does not fit on monitor "
            f"{settings.monitor}, which has {_size(monitor_px)}. Use a larger monitor, or reduce "
            "size_px under 'screen' in config.yaml."
        )
    from psychopy import visual

    window = visual.Window(
        size=(width, height),
        screen=settings.monitor,
        fullscr=settings.full_screen,
        color=background,
        colorSpace="rgb255",
        units="pix",
        title="relgaze",
        allowGUI=False,
        checkTiming=False,
        gammaErrorPolicy="ignore",
        autoLog=False,
    )
    if sys.platform == "linux":
        from pyglet.window import xlib

        # pyglet asks for this on its first connection to X only, and PsychoPy opens a second.
        # Without it, an Enter that is held down presses again and again, and ends trials unread.
        xlib.XkbSetDetectableAutoRepeat(window.winHandle.display._display, 1, None)
    return window


def _monitor_size(number: int) -> tuple[int, int]:
    """PsychoPy itself would quietly take the first monitor in place of a missing one."""
    from pyglet import canvas

    monitors = canvas.get_display().get_screens()
    if number >= len(monitors):
        found = ", ".join(f"{i} ({_size((m.width, m.height))})" for i, m in enumerate(monitors))
        raise InputError(
            f"There is no monitor {number}. Connect it and extend the desktop to it, or set "
            f"'monitor' under 'display' in config.yaml to one of: {found}."
        )
    return monitors[number].width, monitors[number].height


def _ask_for_real_pixels() -> None:
    """Otherwise Windows stretches the window on a high-DPI monitor, and misreports its size."""
    if sys.platform == "win32":
        import ctypes

        with suppress(OSError, AttributeError):
            ctypes.windll.shcore.SetProcessDpiAwareness(2)  # for each monitor


def _size(size_px: tuple[int, int]) -> str:
    return f"{size_px[0]}x{size_px[1]}"
