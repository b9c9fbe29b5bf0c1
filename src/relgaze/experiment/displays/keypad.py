"""The keypad gives digits, whether Num Lock is on or off."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

_DIGITS_ON_X11 = {
    "insert": "0",
    "end": "1",
    "down": "2",
    "next": "3",
    "page_down": "3",
    "left": "4",
    "begin": "5",
    "right": "6",
    "home": "7",
    "up": "8",
    "prior": "9",
    "page_up": "9",
}

# Windows' virtual keys Insert, End, Down, Next, Left, Clear, Right, Home, Up and Prior.
_UNDER_DIGITS = (0x2D, 0x23, 0x28, 0x22, 0x25, 0x0C, 0x27, 0x24, 0x26, 0x21)
_VK_NUMPAD0 = 0x60
_WM_KEYDOWN = 0x100
# It is set for the arrows and the six keys above them, and not for their twins on the keypad.
_EXTENDED_KEY = 1 << 24

_Handler = Callable[[int, int, int], object]


def key_name(psychopy_name: str) -> str:
    """Return the name of a key, which is the same on the keypad as on the main keyboard."""
    name = psychopy_name.removeprefix("num_")
    if name != psychopy_name:
        name = _DIGITS_ON_X11.get(name, name)
    return "return" if name == "enter" else name


@contextmanager
def keypad_as_digits(pyglet_window: Any) -> Iterator[None]:
    """On Windows, tell the keypad from the arrow keys, to which pyglet gives the same names."""
    if sys.platform != "win32":
        yield
        return
    handlers = pyglet_window._event_handlers
    usual = handlers[_WM_KEYDOWN]
    handlers[_WM_KEYDOWN] = partial(_as_if_num_lock, usual)
    try:
        yield
    finally:
        handlers[_WM_KEYDOWN] = usual


def _as_if_num_lock(handle: _Handler, message: int, virtual_key: int, flags: int) -> object:
    if virtual_key in _UNDER_DIGITS and not flags & _EXTENDED_KEY:
        virtual_key = _VK_NUMPAD0 + _UNDER_DIGITS.index(virtual_key)
    return handle(message, virtual_key, flags)
