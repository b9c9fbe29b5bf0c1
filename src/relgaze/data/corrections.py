"""A researcher's correction of a trial, in terms that outlast a change of settings."""

from dataclasses import dataclass, fields
from typing import Literal

from relgaze.data.wording import counted
from relgaze.errors import InputError

Kind = Literal["move", "shift", "discard", "exclude"]
Span = tuple[float, float]
"""A start and an end, in ms."""


@dataclass(frozen=True)
class SeenLine:
    """A line of text as the researcher saw it. `x` and `y` are its middle, in pixels."""

    number: int
    x: float
    y: float
    text: str


@dataclass(frozen=True)
class Change:
    """What is to be done to a trial.

    Attributes:
        trial_ms: from the trial's first fixation to its last, if it had any. Other reader settings
            may give the trial's name to another stretch of the recording.
        fixations: those that were moved or discarded, as they were detected then.
        line: where to move them.
        dx, dy: a shift in pixels, to the right and down.
        runs: from the start to the end of each unbroken run of those fixations. The first
            corrections of format 1 were stored without them.
    """

    kind: Kind
    trial_ms: Span | None = None
    fixations: tuple[Span, ...] = ()
    line: SeenLine | None = None
    dx: float = 0.0
    dy: float = 0.0
    runs: tuple[Span, ...] = ()

    @property
    def stretches(self) -> tuple[Span, ...]:
        """The time that is moved or discarded, whichever fixations are found in it."""
        return self.runs or self.fixations


@dataclass(frozen=True)
class Signature:
    """Who made an entry, when (ISO 8601, in UTC) and why."""

    who: str
    when: str
    why: str


@dataclass(frozen=True, kw_only=True)
class Correction(Change):
    """A researcher's change to a trial, as it is stored.

    Attributes:
        id: unique in its study, and higher for a later one.
        trial: as its session calls it, so never with the "@2" of the study's tables.
        undone: set if it is no longer in force.
        stale: why it no longer fits, once it has been checked against the trial.
    """

    id: int
    trial: str
    who: str
    when: str
    why: str
    undone: Signature | None = None
    stale: str | None = None

    @property
    def change(self) -> Change:
        """What it does, without its signature."""
        return Change(**{each.name: getattr(self, each.name) for each in fields(Change)})

    @property
    def description(self) -> str:
        """The change in words, such as "move 3 fixations to line 2"."""
        fixations = counted(len(self.fixations), "fixation")
        if self.line:
            return f"move {fixations} to line {self.line.number}"
        if self.kind == "shift":
            return f"shift by {self.dx:g}, {self.dy:g} px"
        return f"discard {fixations}" if self.kind == "discard" else "exclude the trial"


@dataclass(frozen=True)
class Step:
    """One entry in a trial's history: a correction was made, or it was undone."""

    correction: Correction
    undoing: Signature | None = None

    @property
    def description(self) -> str:
        """The step as a sentence that says who took it."""
        made = self.correction
        if self.undoing:
            whose = "their own" if self.undoing.who == made.who else f"{made.who}'s"
            return f"{self.undoing.who} undid {whose} “{made.description}”."
        return f"{made.who} saved “{made.description}”{f' ({made.why})' if made.why else ''}."


class OutdatedError(InputError):
    """A change was made on a view of a trial that has been corrected since."""
