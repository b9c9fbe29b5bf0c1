"""The participant's screen, keyboard and mouse, through PsychoPy."""

import math
import time
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from PIL import Image, ImageColor

from relgaze.errors import InputError, InputWarning
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Key, Mark, Shape
from relgaze.experiment.displays.keypad import key_name, keypad_as_digits
from relgaze.experiment.displays.opening import check_size, open_window, shrinkage
from relgaze.experiment.displays.refresh import measure_refresh_ms
from relgaze.experiment.displays.settings import DisplaySettings
from relgaze.experiment.displays.shapes import draw_shape, ink_on, target_diameter
from relgaze.stimuli.trial import Page

_KEPT_PAGES = 8
_LEFT_BUTTON = 1  # pyglet's number for it
_UNSYNCHRONISED_FRAME_MS = 1000 / 60
# Without vertical sync, an unchanged screen is drawn only this often, in case it was covered.
_REPAINT_S = 0.5
_MARK_TEXTURE_PX = 256


class WindowDisplay:
    """A `Display` that shows each page as one texture, pixel for pixel.

    A replay's pages alone may be shrunk to fit, and `size_px` is then theirs.

    Attributes:
        window: the `psychopy.visual.Window`, for a tracker that draws its own calibration.
        background: the colour of a blank screen, as red, green and blue from 0 to 255.
        vertical_sync: whether flips wait for the monitor. If not, they are paced at 60 Hz.
    """

    def __init__(
        self,
        settings: DisplaySettings,
        size_px: tuple[int, int] | None,
        clock: Clock,
        background: str | tuple[int, int, int],
    ) -> None:
        colour = ImageColor.getrgb(background)[:3] if isinstance(background, str) else background
        self._clock = clock
        self._pictures: dict[Page, Any] = {}  # the least recently used first
        self._page: Page | None = None
        self._has_target = False
        self._shapes: dict[tuple[Shape, str | None], Any] = {}
        self._marks: Sequence[Mark] = ()
        self._drawn_marks: Sequence[Mark] = ()
        self._keypad = ExitStack()
        self._is_changed, self._keys_are_held_back = True, False
        self._due_s = self._drawn_s = -math.inf
        self._keys: list[Key] = []
        self._pointer: _Pointer | None = None
        self._is_closed = False
        self.background = colour
        self.window = self._open_window(settings, size_px)
        try:
            self._set_up(size_px, settings.may_shrink)
        except BaseException:
            self.close()
            raise

    def _set_up(self, size_px: tuple[int, int] | None, may_shrink: bool) -> None:
        self._keypad.enter_context(keypad_as_digits(self.window.winHandle))
        self.window.winHandle.activate()
        refresh_ms = measure_refresh_ms(self.window.flip)
        # By now a window manager has had its say on the size. On a Retina monitor this is in
        # points, as are PsychoPy's "pix" units and the mouse.
        width, height = self.window.winHandle.get_size()
        window_px = (int(width), int(height))
        self.size_px = size_px if size_px and may_shrink else window_px
        self._zoom = shrinkage(self.size_px, window_px)
        check_size(self.size_px, size_px)
        self.vertical_sync = refresh_ms is not None
        self.frame_ms = refresh_ms or _UNSYNCHRONISED_FRAME_MS
        if not self.vertical_sync:
            warnings.warn(
                "The window does not wait for the monitor's refresh, so a screen may appear a "
                "frame or more after its recorded onset. Before recording participants, turn on "
                "vertical sync in the graphics driver.",
                InputWarning,
                stacklevel=2,
            )
        self._target = self._new_picture(
            draw_shape("target", target_diameter(height), ink_on(self.background))
        )
        self._pointer = _Pointer(self.window)

    def prepare(self, page: Page) -> None:
        if page in self._pictures:
            picture = self._pictures.pop(page)
        elif page.image.size != self.size_px:
            raise InputError(
                "A page of {}x{} pixels cannot be shown unscaled in a window of {}x{}. Set size_px "
                "under 'screen' in config.yaml to the page's.".format(
                    *page.image.size, *self.size_px
                )
            )
        elif len(self._pictures) < _KEPT_PAGES:
            picture = self._new_picture(self._texture(page))
        else:
            # Loading into an old one frees its texture. Deleting it would leak PsychoPy's buffer.
            picture = self._pictures.pop(next(old for old in self._pictures if old != self._page))
            picture.image = self._texture(page)
        self._pictures[page] = picture

    def show(self, page: Page | None, target: tuple[float, float] | None = None) -> None:
        if page:
            self.prepare(page)
        if target:
            self._target.pos = self._from_centre(round(target[0]), round(target[1]))
        self._page, self._has_target, self._is_changed = page, target is not None, True

    def mark(self, marks: Sequence[Mark]) -> None:
        self._marks = marks

    def flip(self) -> float:
        if math.isinf(self._clock.speed):
            self._clock.sleep(self.frame_ms)
        elif (early_s := self._due_s - time.perf_counter()) > 0:
            time.sleep(early_s)
        start_s, frame_s = time.perf_counter(), self.frame_ms / 1000
        if self._is_changed:
            self._poll_keys()
        previous_s = self._drawn_s
        is_stale = self._marks != self._drawn_marks or start_s > previous_s + _REPAINT_S
        if self._is_changed or self.vertical_sync or is_stale:
            self._draw()
        self._marks = ()
        # Even a synchronised window stops waiting for the monitor while it is hidden.
        if not self.vertical_sync or self._drawn_s - previous_s < frame_s / 4:
            self._due_s = start_s + frame_s
        self._keys_are_held_back, self._is_changed = self._is_changed, False
        return self._clock.now()

    def keys(self) -> list[Key]:
        # Straight after a change of screen, only the presses that came before it. The caller drops
        # those, and must not lose a quick answer to the new screen with them.
        if not self._keys_are_held_back:
            self._poll_keys()
        keys, self._keys, self._keys_are_held_back = self._keys, [], False
        return keys

    def pointer(self) -> tuple[float, float] | None:
        """Return where the mouse is.

        NaN until it has been seen, and while it is outside the window.
        """
        return self._pointer.position() if self._pointer else None

    def show_pointer(self, is_visible: bool) -> None:
        if self._pointer:
            self._pointer.show(is_visible)

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        self._pictures.clear()  # while their OpenGL context still exists
        self._shapes.clear()
        self._keypad.close()
        if self._pointer:
            self._pointer.detach()
        self._target = self._pointer = None
        self._close_window()

    def _open_window(self, settings: DisplaySettings, size_px: tuple[int, int] | None) -> Any:
        return open_window(settings, size_px, self.background)

    def _close_window(self) -> None:
        self.window.close()

    def _new_picture(self, image: Image.Image, smooth: bool = False) -> Any:
        from psychopy.visual import ImageStim

        return ImageStim(self.window, image, units="pix", size=image.size, interpolate=smooth)

    def _texture(self, page: Page) -> Image.Image:
        image = page.image.convert("RGB")
        if self._zoom == 1:
            return image
        width, height = (round(side * self._zoom) for side in image.size)
        return image.resize((width, height), Image.Resampling.HAMMING)

    def _from_centre(self, x: float, y: float) -> tuple[float, float]:
        width, height = self.size_px
        return (x - width / 2) * self._zoom, (height / 2 - y) * self._zoom

    def _draw_mark(self, mark: Mark) -> None:
        if (look := (mark.shape, mark.colour)) not in self._shapes:
            image = draw_shape(mark.shape, _MARK_TEXTURE_PX, mark.colour or ink_on(self.background))
            self._shapes[look] = self._new_picture(image, smooth=True)
        picture = self._shapes[look]
        picture.pos = self._from_centre(mark.x, mark.y)
        picture.size = mark.diameter * self._zoom
        picture.draw()

    def _draw(self) -> None:
        if self._page:
            self._pictures[self._page].draw()
        for mark in self._marks:
            self._draw_mark(mark)
        self._drawn_marks = self._marks
        if self._has_target:
            self._target.draw()
        self.window.flip()
        self._drawn_s = time.perf_counter()

    def _poll_keys(self) -> None:
        from psychopy import event

        names, now_ms = event.getKeys(), self._clock.now()
        # Within one frame the order is unknown, and a click is likelier to come before Enter.
        clicks = self._pointer.take_clicks() if self._pointer else []
        self._keys += [Key.click(x, y, now_ms) for x, y in clicks]
        self._keys += [Key(key_name(name), now_ms) for name in names]


class _Pointer:
    """Follows the mouse's events, since PsychoPy reports a mouse that it has not seen as (0, 0)."""

    def __init__(self, window: Any) -> None:
        self._handle = window.winHandle
        self._clicks: list[tuple[int, int]] = []
        self._is_visible = self._is_followed = False
        self._leave()
        moves = dict.fromkeys(("on_mouse_enter", "on_mouse_motion", "on_mouse_drag"), self._move)
        self._handlers = {**moves, "on_mouse_leave": self._leave, "on_mouse_press": self._press}
        self._handle.push_handlers(**self._handlers)

    def detach(self) -> None:
        """Stop following, for a window that stays open."""
        self._handle.remove_handlers(**self._handlers)

    def show(self, is_visible: bool) -> None:
        """Show or hide it. Once it stands for gaze, it stays."""
        is_visible |= self._is_followed
        if is_visible != self._is_visible:
            self._is_visible = is_visible
            self._handle.set_mouse_visible(is_visible)

    def position(self) -> tuple[float, float]:
        self._is_followed = True
        self.show(True)
        self._handle.dispatch_events()
        return self._position

    def take_clicks(self) -> list[tuple[int, int]]:
        """Return the pixel of each press of the left button since the last call."""
        clicks, self._clicks = self._clicks, []
        return clicks

    def _move(self, x: float, y: float, *_: object) -> None:
        self._position = (float(x), float(self._handle.height - 1 - y))

    def _press(self, x: int, y: int, button: int, *_: object) -> None:
        if button == _LEFT_BUTTON:
            self._clicks.append((int(x), int(self._handle.height - 1 - y)))

    def _leave(self, *_: object) -> None:
        self._position = (math.nan, math.nan)
