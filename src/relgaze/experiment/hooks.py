"""Telling a lab's own function of each onset and response, as for EEG triggers.

See docs/guides/kit.md.
"""

import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal

from relgaze.errors import InputError, warn

SLOW_MS = 15.0
"""A hook that takes longer than this, about a frame at 60 Hz, is warned of."""


@dataclass(frozen=True, kw_only=True)
class Event:
    """What a hook is told: a screen has just appeared, or the participant has just answered.

    Args:
        kind: "onset" or "response".
        view: what is on the screen: "reading", "prompt", "response", "message", "target" or
            "blank".
        time_ms: of the flip or of the key, on the clock of the session's samples.
        trial: the name of the trial under way, or None between trials.
        item: the item that the screen belongs to, if any.
        condition: that trial's condition, if it has one.
        variables: that trial's further cells, such as its sheet's own columns.
        screen: which screen of a long text, from 1.
        answer: of a response, as text.

    Example:
        >>> Event(kind="onset", view="reading", time_ms=5200.0, trial="7").marker
        'onset reading trial=7'
    """

    kind: Literal["onset", "response"]
    view: str
    time_ms: float
    trial: str | None = None
    item: str | None = None
    condition: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict, hash=False)
    screen: int = 1
    answer: str | None = None

    @property
    def marker(self) -> str:
        """The event in one line of text, for a marker stream."""
        screen = self.screen if self.screen > 1 else None
        cells = {"trial": self.trial, "item": self.item, "screen": screen, "answer": self.answer}
        filled = [f"{name}={cell}" for name, cell in cells.items() if cell is not None]
        return " ".join([self.kind, self.view, *filled])


Hook = Callable[[Event], object]


def load_hook(name: str) -> Hook:
    """Import the function that "module:function" names. The module may be in the working folder."""
    module, _, function = name.partition(":")
    if not (module and function) or module.endswith(".py"):
        raise InputError(
            f"--hook {name} is not understood. For the function send in triggers.py, give "
            "triggers:send."
        )
    # Last, so that no file of a study stands in for an installed module.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        hook = resolve_name(name)
    except Exception as error:
        raise InputError(
            f"--hook {name} cannot be loaded ({type(error).__name__}: {error}). Correct it. Its "
            f"module must be installed, or lie in {here}."
        ) from error
    if not callable(hook):
        raise InputError(f"--hook {name} is no function. Name one that takes an event.")
    return hook


class GuardedHook:
    """Calls a hook in the drawing thread, so that it is on time, and outlives its faults.

    Each fault goes to `log`. Only the first of each kind is warned of.
    """

    def __init__(self, hook: Hook, log: Callable[[str], None]) -> None:
        self._hook, self._log = hook, log
        self._has_failed = self._was_slow = False

    def __call__(self, event: Event) -> None:
        start_s = time.perf_counter()
        try:
            self._hook(event)
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}".rstrip(".: ")
            self._log(f"hook failed at {event.marker}: {cause}")
            if not self._has_failed:
                self._has_failed = True
                warn(
                    f"The hook failed at '{event.marker}' with {cause}. The session goes on, and "
                    "its messages list each event that the hook missed."
                )
        if (taken_ms := 1000 * (time.perf_counter() - start_s)) > SLOW_MS:
            self._log(f"hook took {taken_ms:.0f} ms at {event.marker}")
            if not self._was_slow:
                self._was_slow = True
                warn(
                    f"The hook took {taken_ms:.0f} ms at '{event.marker}', in which no frame was "
                    "drawn and no key was read. Leave its waiting to a thread."
                )
