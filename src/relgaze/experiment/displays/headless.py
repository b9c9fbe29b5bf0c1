"""A display that shows nothing, for simulated and replayed readers."""

from collections.abc import Sequence

from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Key, Mark
from relgaze.stimuli.trial import Page

DEFAULT_SIZE_PX = (1920, 1080)


class HeadlessDisplay:
    """A `Display` with no keyboard or mouse, whose frames pass on the clock at 60 Hz."""

    frame_ms = 1000 / 60

    def __init__(self, clock: Clock, size_px: tuple[int, int] | None = None) -> None:
        self.size_px = size_px or DEFAULT_SIZE_PX
        self._clock = clock

    def prepare(self, page: Page) -> None:
        pass

    def show(self, page: Page | None, target: tuple[float, float] | None = None) -> None:
        pass

    def mark(self, marks: Sequence[Mark]) -> None:
        pass

    def flip(self) -> float:
        self._clock.sleep(self.frame_ms)
        return self._clock.now()

    def keys(self) -> list[Key]:
        return []

    def pointer(self) -> tuple[float, float] | None:
        return None

    def show_pointer(self, is_visible: bool) -> None:
        pass

    def close(self) -> None:
        pass
