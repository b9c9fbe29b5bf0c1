"""Each complete trial as the page shows it: its scanpath, and its sentences' labels."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Any

import pandas as pd

from relgaze.report.contents import Contents
from relgaze.report.scanpaths import EDGES, Frame, Scanpath, draw_scanpath, text_area
from relgaze.report.sessions import SESSION

_TRIAL = ["participant", "trial"]
_TRIAL_COLUMNS = [
    *(*SESSION, "trial", "item", "status", "prompt", "screen"),
    *("response", "correct", "duration_ms", "data_loss"),
]
# As shares of the frame's width. Labels that are closer than their height would overlap.
_LABEL_HEIGHT, _HEADINGS_TOP = 0.04, 0.015
_LETTER_WIDTH = 0.58  # in font sizes

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Sentence:
    """One sentence. `top` is its middle, as a share of the frame's height.

    It has no `predicted` if no model judged it, as when it was never looked at.
    """

    text: str
    top: float
    label: str | None
    predicted: str | None
    probabilities: Mapping[str, float]
    was_fixated: bool

    @property
    def is_wrong(self) -> bool:
        return None not in (self.label, self.predicted) and self.label != self.predicted


@dataclass(frozen=True)
class TrialView:
    """A trial's row of the trials table, and what is drawn of it."""

    row: Row
    scanpath: Scanpath
    words: list[Row]
    sentences: list[Sentence]

    @property
    def font_size(self) -> float:
        """For a screen without an image: the pixels at which a typical word fits its box."""
        fitting = [
            min(
                0.7 * (word["bottom"] - word["top"]),
                (word["right"] - word["left"]) / (_LETTER_WIDTH * (len(word["text"] or "") + 1)),
            )
            for word in self.words
        ]
        return median(fitting or [0])

    @property
    def has_room_for_labels(self) -> bool:
        """Whether each sentence's labels fit beside it. In running text they do not."""
        frame = self.scanpath.frame
        # The first is the headings'.
        tops = [_HEADINGS_TOP * frame.width, *(each.top * frame.height for each in self.sentences)]
        return all(below - above >= _LABEL_HEIGHT * frame.width for above, below in pairwise(tops))


class TrialViews:
    """The trials of each session, drawn one at a time so that a large study needs little memory."""

    def __init__(self, contents: Contents) -> None:
        self._screen = contents.screen
        trials = contents.trials.reindex(columns=_TRIAL_COLUMNS)
        self._trials = trials[trials["status"] == "complete"]
        words = contents.words.reindex(
            columns=[*SESSION, "trial", "word", "text", *EDGES, "sentence", "label"]
        )
        self._words = words.dropna(subset=EDGES)
        self._fixations = contents.fixations.reindex(
            columns=[*_TRIAL, "start_ms", "end_ms", "x", "y", "word"]
        )
        self._fixations_at = self._fixations.groupby(_TRIAL).indices
        self._classes = contents.models.classes if contents.models else []
        self._predictions = {
            (row["participant"], row["trial"], row["sentence"]): row
            for row in (records(contents.models.predictions) if contents.models else [])
        }

    def of_session(self, participant: str, session: int) -> Iterator[TrialView]:
        def own(table: pd.DataFrame) -> pd.DataFrame:
            return table[(table["participant"] == participant) & (table["session"] == session)]

        # One area for the whole session gives its screens one scale.
        area = text_area(own_words := own(self._words))
        words_of = defaultdict(list)
        for word in records(own_words):
            words_of[word["trial"]].append(word)
        for row in records(own(self._trials)):
            key = participant, row["trial"]
            words = words_of[row["trial"]]
            fixations = self._fixations.iloc[self._fixations_at.get(key, [])]
            screen = None if row["screen"] is None else self._screen(row["screen"])
            scanpath = draw_scanpath(fixations, area, screen)
            sentences = self._sentences(words, set(fixations["word"].dropna()), scanpath.frame)
            yield TrialView(row, scanpath, words, sorted(sentences, key=lambda each: each.top))

    def _sentences(self, words: list[Row], fixated: set[int], frame: Frame) -> Iterator[Sentence]:
        by_sentence: dict[tuple[str, str, int], list[Row]] = {}
        for word in words:
            if word["sentence"] is not None:
                key = word["participant"], word["trial"], word["sentence"]
                by_sentence.setdefault(key, []).append(word)
        for key, own in by_sentence.items():
            first, prediction = own[0], self._predictions.get(key, {})
            yield Sentence(
                text=" ".join(word["text"] or "" for word in own),
                top=((first["top"] + first["bottom"]) / 2 - frame.top) / frame.height,
                label=first["label"],
                predicted=prediction.get("predicted"),
                probabilities={
                    name: prediction[f"p_{name}"] for name in self._classes if prediction
                },
                was_fixated=any(word["word"] in fixated for word in own),
            )


def records(table: pd.DataFrame) -> list[Row]:
    """A table's rows, with None for every kind of missing value."""
    cells = table.to_numpy(object, copy=True)
    cells[pd.isna(cells)] = None
    names = list(table)
    return [dict(zip(names, row, strict=True)) for row in cells.tolist()]
