"""What a consumer is told."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from relgaze.errors import InputError, unexpected


class SentenceEstimate(NamedTuple):
    """`sentence` is numbered as in the words table, and `line` is its first on the screen.

    `visits` counts the visits to its words so far. `probabilities` has each class.
    """

    sentence: int
    line: int
    visits: int
    probabilities: Mapping[str, float]

    @property
    def predicted(self) -> str:
        """The likeliest class. A tie goes to the first."""
        return max(self.probabilities, key=self.probabilities.__getitem__)


@dataclass(frozen=True, kw_only=True)
class Update:
    """A trial's estimate at one moment. Each replaces the one before.

    Attributes:
        time_ms: how much gaze it rests on, from the text's onset. None if the text never appeared.
        status: "reading", until the final update gives the trial's own.
        sentences: from the top of the screen. A final update has those that `relgaze predict`
            gives: the ones that were looked at, in a complete trial.
        error: why a final update has no sentences, if that is a fault.
    """

    participant: str | None = None
    session: int | None = None
    trial: str
    item: str | None = None
    time_ms: float | None = None
    final: bool = False
    status: str = "reading"
    sentences: tuple[SentenceEstimate, ...] = ()
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the update as in its JSON line, where a sentence is a row of predictions."""
        sentences = [
            {"sentence": each.sentence, "line": each.line, "visits": each.visits}
            | {"predicted": each.predicted}
            | {f"p_{name}": probability for name, probability in each.probabilities.items()}
            for each in self.sentences
        ]
        return {**vars(self), "sentences": sentences}


Consumer = Callable[[Update], object]


def in_words(error: Exception) -> str:
    """Describe a fault, as an update's `error` does."""
    return str(error) if isinstance(error, InputError) else unexpected(error)
