"""What one trial shows, and a drawn screen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import pandas as pd
from PIL.Image import Image

LayoutName = Literal["list", "passage", "results"]
ResponseName = Literal["choose", "rate", "rate_each", "none"]


class Region(NamedTuple):
    """A named stretch of a text. Its ends count the characters that are no spaces, from 0."""

    name: str
    start: int
    stop: int


@dataclass(frozen=True)
class Line:
    """What gets a label: a title, a sentence, a paragraph or a search result.

    Attributes:
        sentence: its number in the sheet, wherever it is shown.
        text: a line break in it is kept.
        heading, source: shown above a search result's text.
        variables: further cells of its row, which become columns of its words.
        regions: those that the sheet marks in its text.
    """

    sentence: int
    text: str
    label: str | None = None
    heading: str = ""
    source: str = ""
    variables: Mapping[str, str] = field(default_factory=dict, hash=False)
    regions: tuple[Region, ...] = ()


@dataclass(frozen=True)
class PlannedTrial:
    """One screen that a participant is to read.

    Attributes:
        item: the same for everyone who sees these lines, in whatever order.
        prompt: the question or instruction, shown on a screen of its own first. May be empty.
        lines: from the top. The participant answers with their numbers, from 1.
        n_choices: how many lines the participant picks.
        labelled_by_choice: a chosen line is labelled R, and the others I.
        scale: the answers of `rate` and `rate_each`, the lowest first.
        request: what the response screen asks. If empty, the usual words.
        keeps_prompt: the prompt also stays above the text.
        gives_feedback: the participant is told whether the answer was right.
        min_reading_ms: until then, a key does not end the reading.
        notes_label_source: the tables say whether each label is the sheet's or the reader's.
        variables: further cells of the trial's row, such as its list and its sheet's own columns.
    """

    item: str
    prompt: str
    lines: tuple[Line, ...]
    n_choices: int = 1
    labelled_by_choice: bool = False
    condition: str | None = None
    practice: bool = False
    layout: LayoutName = "list"
    response: ResponseName = "choose"
    scale: tuple[str, ...] = ()
    request: str = ""
    keeps_prompt: bool = False
    gives_feedback: bool = False
    min_reading_ms: float = 0.0
    notes_label_source: bool = False
    block: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, eq=False)
class Page:
    """A whole screen, pixel for pixel, and where its words lie.

    Attributes:
        words: `word, text, left, top, right, bottom, line, sentence, label`. Empty unless the page
            is one to be read in a trial. A word of the prompt has no sentence.
        n_screens: a text that is too long goes on over several. `image` then has them one below
            the other, and the boxes are in its pixels, as on a document that scrolls.
    """

    image: Image
    words: pd.DataFrame = field(default_factory=pd.DataFrame)
    n_screens: int = 1

    def screen(self, number: int) -> "Page":
        """Return one of its screens, counted from 0, with that screen's words in its own pixels."""
        if self.n_screens == 1:
            return self
        height = self.image.height // self.n_screens
        top = number * height
        words = self.words[self.words["top"] // height == number]
        words = words.assign(top=words["top"] - top, bottom=words["bottom"] - top)
        return Page(self.image.crop((0, top, self.image.width, top + height)), words)
