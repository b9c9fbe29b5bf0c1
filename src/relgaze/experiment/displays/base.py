"""What the runner needs of a screen and a keyboard."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from relgaze.stimuli.trial import Page

Shape = Literal["target", "ring", "disc"]


class Key(NamedTuple):
    """A key press. Names are "return", "space", "backspace", "escape", "0" to "9", "a", "f1"...

    A press of the left mouse button is one too, with its pixel in its name: "click 300 200".
    """

    name: str
    time_ms: float

    @classmethod
    def click(cls, x: int, y: int, time_ms: float) -> "Key":
        return cls(f"click {x} {y}", time_ms)

    @property
    def clicked(self) -> tuple[int, int] | None:
        """Where the mouse was, if this is a click."""
        kind, *pixel = self.name.split(" ")
        return (int(pixel[0]), int(pixel[1])) if kind == "click" else None


class Mark(NamedTuple):
    """A round shape over the page, in pixels. Without a colour it has the target's."""

    shape: Shape
    x: float
    y: float
    diameter: float
    colour: str | None = None


class Display(Protocol):
    """A window, or none. Positions are pixels from the top left, and times are the clock's.

    Attributes:
        frame_ms: the time between flips.
    """

    size_px: tuple[int, int]
    frame_ms: float

    def prepare(self, page: Page) -> None:
        """Do the slow part of showing a page, such as loading its texture, ahead of time."""

    def show(self, page: Page | None, target: tuple[float, float] | None = None) -> None:
        """From the next flip on, show the page or a blank screen, with any target over it."""

    def mark(self, marks: Sequence[Mark]) -> None:
        """Draw these over the page and under the target, at the next flip only."""

    def flip(self) -> float:
        """Wait for the next frame, and return the time at which it appeared."""

    def keys(self) -> list[Key]:
        """Return the key presses and clicks since the last call.

        After a change of screen, first those from before it.
        """

    def pointer(self) -> tuple[float, float] | None:
        """Return where the mouse is, if there is one, or NaN outside the window.

        Asking shows it.
        """

    def show_pointer(self, is_visible: bool) -> None:
        """Show or hide the mouse's pointer, if there is one."""

    def close(self) -> None:
        """Close the window. Calling it again does nothing."""
