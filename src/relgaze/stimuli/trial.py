"""What one trial shows, and a drawn screen."""

from dataclasses import dataclass, field

import pandas as pd
from PIL.Image import Image


@dataclass(frozen=True)
class Line:
    """A sentence or title. `sentence` is its number in the sheet, wherever it is shown."""

    sentence: int
    text: str
    label: str | None = None


@dataclass(frozen=True)
class PlannedTrial:
    """One screen that a participant is to read.

    Attributes:
        item: the same for everyone who sees these lines, in whatever order.
        prompt: the question or instruction, shown on a screen of its own first. May be empty.
        lines: from the top. The participant answers with their numbers, from 1.
        n_choices: how many lines the participant picks.
        labelled_by_choice: a chosen line is labelled R, and the others I.
    """

    item: str
    prompt: str
    lines: tuple[Line, ...]
    n_choices: int = 1
    labelled_by_choice: bool = False
    condition: str | None = None
    practice: bool = False


@dataclass(frozen=True, eq=False)
class Page:
    """A whole screen, pixel for pixel, and where its words lie.

    Attributes:
        words: `word, text, left, top, right, bottom, line, sentence, label`. Empty unless the page
            is one to be read in a trial.
    """

    image: Image
    words: pd.DataFrame = field(default_factory=pd.DataFrame)
