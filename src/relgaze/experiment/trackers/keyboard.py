"""The keyboard of a reader who is simulated or replayed."""

from collections import deque
from collections.abc import Sequence

from relgaze.experiment.displays.base import Key
from relgaze.experiment.responses import keys_for
from relgaze.experiment.trackers.base import View

_MESSAGE_MS = 1200.0
_KEYSTROKE_MS = 250.0


class ScriptedKeyboard:
    """Presses the keys that each `View` asks for, once their time has come."""

    def __init__(self) -> None:
        self._planned = deque[Key]()

    def show(
        self, view: View, onset_ms: float, reading_ends_ms: float, answer: Sequence[int] | str
    ) -> None:
        """Plan the keys for a new screen, and forget any that were meant for the last."""
        self._planned.clear()
        if view.kind in ("message", "prompt") and not view.notice:
            self._planned.append(Key("return", onset_ms + _MESSAGE_MS))
        elif view.kind == "reading":
            self._planned.append(Key("return", reading_ends_ms))
        elif view.kind == "response" and view.trial:
            names = keys_for(view.trial, answer)
            self._planned.extend(
                Key(name, onset_ms + _KEYSTROKE_MS * count) for count, name in enumerate(names, 2)
            )

    def repeat(self, keys: Sequence[Key], onset_ms: float) -> None:
        """Plan recorded keys and clicks for a new screen. Their times count from its onset."""
        self._planned = deque(Key(key.name, onset_ms + key.time_ms) for key in keys)

    @property
    def is_idle(self) -> bool:
        """Whether every key that was planned has been pressed."""
        return not self._planned

    def pressed(self, now_ms: float) -> list[Key]:
        """Return the next key if it is due.

        One a frame, so that a slow frame loses none of them.
        """
        is_due = self._planned and self._planned[0].time_ms <= now_ms
        return [self._planned.popleft()] if is_due else []
