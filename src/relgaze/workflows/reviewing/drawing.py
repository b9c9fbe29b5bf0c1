"""A trial's words, lines and fixations as JSON for the page to draw.

Every field is named here, so a label cannot slip in with its table. Words and sentences go by their
place on the screen, since a study's own numbers for them may follow their labels.
"""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from relgaze.data.scrolling import SCROLL, in_document, scroll_of
from relgaze.workflows.corrections import TrialTables

Json = dict[str, Any]

_BOX = ["left", "top", "right", "bottom"]


@dataclass(frozen=True, eq=False)
class DrawnText:
    """The words that have boxes, and their sentences' numbers, from the top of the screen down."""

    words: pd.DataFrame
    sentences: list[int]

    @classmethod
    def of(cls, tables: TrialTables) -> "DrawnText":
        words = tables.words.reindex(columns=["word", "text", *_BOX, "line", "sentence", "label"])
        words = words.dropna(subset=_BOX).sort_values(["line", "left"], ignore_index=True)
        return cls(words, [int(each) for each in words["sentence"].dropna().unique()])

    def labels(self) -> list[str | None]:
        """Return each sentence's label."""
        labels = self.words.dropna(subset="label").groupby("sentence")["label"].first()
        return [str(labels[each]) if each in labels.index else None for each in self.sentences]


def drawing(tables: TrialTables, text: DrawnText, onset_ms: float) -> Json:
    """Positions are in pixels, with the trial's shift. Times are in ms from `onset_ms`.

    Where the text scrolled they are in the document, and each fixation has its `scroll`.
    """
    words = text.words.assign(text=text.words["text"].astype("string").fillna(""))
    places = {number: place for place, number in enumerate(text.sentences)}
    in_reading_order = words.sort_values("word").groupby("sentence")
    wording, first_line = in_reading_order["text"].agg(" ".join), in_reading_order["line"].min()
    return {
        "words": _records(
            words[["text", *_BOX, "line"]].assign(sentence=words["sentence"].map(places))
        ),
        "sentences": [
            {"text": wording[each], "line": int(first_line[each])} for each in text.sentences
        ],
        "lines": [{"number": each.number, "x": each.x, "y": each.y} for each in tables.lines],
        "fixations": _fixations(tables.fixations, words, onset_ms),
    }


def drawn_fixations(table: pd.DataFrame) -> pd.DataFrame:
    """Return the fixations that the page is given, in its order."""
    return table.dropna(subset=["start_ms", "end_ms", "x", "y"]).sort_values("start_ms")


def _fixations(table: pd.DataFrame, words: pd.DataFrame, onset_ms: float) -> list[Json]:
    if table.empty:
        return []
    table = drawn_fixations(table)
    places = {number: place for place, number in enumerate(words["word"])}
    shown = {
        "id": table["start_ms"],
        "start": table["start_ms"] - onset_ms,
        "end": table["end_ms"] - onset_ms,
        "x": table["x"] + table["shift_x"],
        "y": in_document(table)["y"] + table["shift_y"],
        "line": table["line"],
        "line_y": table["corrected_y"],
        "word": table["word"].astype(float).map(places),
        "correction": table["correction"],
        **({"scroll": scroll_of(table)} if SCROLL in table else {}),
    }
    return _records(pd.DataFrame(shown))


def _records(table: pd.DataFrame) -> list[Json]:
    """Return the values with None for the missing, since JSON has no NaN."""
    return [
        {str(name): None if pd.isna(cell) else cell for name, cell in row.items()}
        for row in table.to_dict("records")
    ]
