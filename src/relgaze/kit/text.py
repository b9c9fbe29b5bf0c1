"""A text with its word boxes, as a script draws it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from relgaze.errors import InputError
from relgaze.stimuli.result_columns import is_result_column
from relgaze.stimuli.trial import Line, Page, PlannedTrial

Sentences: TypeAlias = Iterable[str | Mapping[str, Any]] | pd.DataFrame

_EDGES = ["left", "top", "right", "bottom"]
_NUMBERS = ["line", "sentence"]


class Text:
    """What a participant is to read. `Experiment.lay_out` and `Experiment.own_text` make one.

    Attributes:
        planned: its item, layout and sentences.
        page: its picture and words, with its screens one below the other.
        screen: the one that `draw` draws, from 1. Each trial begins with the first.
    """

    def __init__(self, planned: PlannedTrial, page: Page, draw: Callable[[Page], None]) -> None:
        self.planned, self.page = planned, page
        self.screen = 1
        self._screens = [page.screen(number) for number in range(page.n_screens)]
        self._draw = draw

    @property
    def words(self) -> pd.DataFrame:
        """A copy of the words table. Boxes are in pixels from the first screen's top left."""
        return self.page.words.copy()

    @property
    def screens(self) -> list[Page]:
        """Each screen's picture, with its words in that screen's own pixels."""
        return list(self._screens)

    def draw(self) -> None:
        """Draw the present screen over the whole window, for the script's next flip."""
        self._draw(self._screens[self.screen - 1])

    def turn(self) -> bool:
        """Go on to the next screen, and say whether there was one."""
        if self.screen == len(self._screens):
            return False
        self.screen += 1
        return True


def as_variables(given: Mapping[str, Any]) -> dict[str, str]:
    """Return a script's variables as text, without the empty ones. None may hide a result."""
    if taken := [name for name in given if not str(name).strip() or is_result_column(str(name))]:
        raise InputError(
            f"A variable cannot be called {taken[0]!r}, which is blank or names a column of "
            f"relgaze's results. Call it otherwise, such as 'own_{taken[0]}'."
        )
    return {str(name): text for name, cell in given.items() if (text := _as_text(cell))}


def lines_of(sentences: Sentences) -> tuple[Line, ...]:
    """Number a script's sentences from 1. Each is a text, or a mapping like a sheet's row."""
    if isinstance(sentences, pd.DataFrame):
        sentences = sentences.to_dict("records")
    elif isinstance(sentences, str | Mapping):
        sentences = [sentences]
    lines = []
    for number, sentence in enumerate(sentences, start=1):
        cells = dict(sentence) if isinstance(sentence, Mapping) else {"text": sentence}
        text, label, heading, source = (
            _as_text(cells.pop(name, None)) for name in ("text", "label", "heading", "source")
        )
        if not text.strip():
            raise InputError(f"Sentence {number} has no text. Give it one, or leave it out.")
        lines.append(Line(number, text, label or None, heading, source, as_variables(cells)))
    if not lines:
        raise InputError("There are no sentences to lay out. Give at least one.")
    return tuple(lines)


def checked_words(words: pd.DataFrame, size_px: tuple[int, int]) -> pd.DataFrame:
    """Return a script's own word boxes, in reading order, as a page's words table."""
    if missing := [name for name in ("text", *_EDGES, *_NUMBERS) if name not in words]:
        raise InputError(f"The words lack {', '.join(missing)}. Add a column for each.")
    if words.empty:
        raise InputError("There are no words. Give a row for each.")
    words = words.reset_index(drop=True)
    boxes = words[_EDGES].apply(pd.to_numeric, errors="coerce").astype(float)
    numbers = words[_NUMBERS].apply(pd.to_numeric, errors="coerce").astype(float)
    left, top, right, bottom = boxes.to_numpy().T
    across = (left >= 0) & (left < right) & (right <= size_px[0])
    if len(bad := np.flatnonzero(~(across & (top >= 0) & (top < bottom) & (bottom <= size_px[1])))):
        raise InputError(
            f"The box of word {bad[0] + 1} is not on the screen of {size_px[0]}x{size_px[1]}. Give "
            "pixels from the top left with y downward, not PsychoPy's, which are from the centre."
        )
    if not ((numbers >= 1) & (numbers % 1 == 0)).all(axis=None):
        raise InputError("A word has no line or sentence. Number both from 1.")
    own = words.drop(columns=["word", "text", *_EDGES, *_NUMBERS, "label"], errors="ignore")
    as_variables(dict.fromkeys(own.columns.drop("region", errors="ignore")))
    labels = [_as_text(label) or None for label in words.get("label", [None] * len(words))]
    first = pd.DataFrame({"word": words.index + 1, "text": words["text"].map(_as_text)})
    table = pd.concat([first, boxes, numbers.astype(int)], axis=1).assign(label=labels)
    return table.join(own.map(lambda cell: _as_text(cell) or None))


def lines_in(words: pd.DataFrame) -> tuple[Line, ...]:
    """Put the sentences of a words table together again, for a simulated reader."""
    return tuple(
        Line(int(number), " ".join(own["text"]), _as_text(own["label"].iloc[0]) or None)
        for number, own in words.groupby("sentence", sort=False)
    )


def _as_text(cell: Any) -> str:
    return "" if pd.api.types.is_scalar(cell) and pd.isna(cell) else str(cell)
