"""Which readings are of the same sentence, and how far each is trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.evaluation.predictions import predictions_table, with_unread

# A recording whose gaze is off by this many line spacings is trusted half as much as a perfect one.
_HALVING_ERROR = 1.0
# So much noisy gaze counts as one visit to a word.
_VISIT_MS = 300.0


@dataclass(frozen=True, eq=False)
class Readings:
    """Each showing of a sentence to a reader. A reader who is shown an item twice counts twice.

    Attributes:
        sentences: a row for each distinct sentence, with `item`, `group`, `sentence`, `text`,
            `readers`, and the `label` that most of them gave it, which is missing on a tie.
        sentence: (readings,). The row of `sentences` that was shown.
        trial: (readings,). The batch's number for the trial.
        row: (readings,). The batch's sequence, or -1 if the reader did not look.
        weight: (readings,). How much the reading counts among those of its sentence.
    """

    sentences: pd.DataFrame
    sentence: Ints
    trial: Ints
    row: Ints
    weight: Floats

    @classmethod
    def of(cls, batch: SequenceBatch, unread: pd.DataFrame | None = None) -> "Readings":
        """Match the sentences of each known item across its trials: by text, or else by number.

        Args:
            unread: like `batch.index`, the sentences that were shown and not looked at. Where
                there is no text, a trial is taken to have shown all of its item's sentences.
        """
        shown = with_unread(batch, unread)
        shown = shown[shown["item"].notna()].sort_values(["trial", "sentence"], kind="stable")
        text = shown["text"].fillna("").astype(str)
        # A text that a screen repeats is told apart by its turn.
        turn = shown.groupby([shown["trial"], text]).cumcount()
        keys = [shown["item"], text, turn.where(text != "", shown["sentence"])]
        shown = shown.assign(at=shown.groupby(keys, sort=False).ngroup(), has_text=text != "")

        sentences = shown.drop_duplicates("at").set_index("at")
        numbered = sentences[~sentences["has_text"]].reset_index()[["item", "at"]]
        every = shown[["item", "trial"]].drop_duplicates().merge(numbered, on="item")
        readings = pd.concat([shown[["trial", "at", "row"]], every[["trial", "at"]].assign(row=-1)])
        trial, at, row = readings.drop_duplicates(["trial", "at"]).to_numpy(np.int64).T
        sentences = sentences[["item", "group", "sentence", "text"]].assign(
            readers=np.bincount(at), label=_majority(shown)
        )
        weight = np.append(_weights(batch), 0.0)[row]
        return cls(sentences.reset_index(drop=True), at, trial, row, weight)

    @property
    def items(self) -> Ints:
        """Return a number from 0 for each sentence's item, with shape (sentences,)."""
        return pd.factorize(self.sentences["item"])[0].astype(np.int64)

    @property
    def most_readers(self) -> int:
        """Return how many readers the most read sentence has."""
        return int(np.bincount(self.sentence, minlength=1).max())

    def take(self, which: Bools) -> "Readings":
        """Keep the readings in a mask. The sentences stay as they are, with their labels."""
        fields = ("sentence", "trial", "row", "weight")
        return replace(self, **{name: getattr(self, name)[which] for name in fields})

    def sample(self, most: int, rng: np.random.Generator) -> "Readings":
        """Keep at most `most` of each item's trials, drawn at random."""
        draw = pd.Series(rng.permutation(self.trial.max() + 1)[self.trial])
        return self.take(draw.groupby(self.items[self.sentence]).rank("dense").to_numpy() <= most)

    def total(self, values: Floats | Bools) -> Floats:
        """Sum the values of each sentence's readings, from (readings,) to (sentences,)."""
        return np.bincount(self.sentence, values, len(self.sentences)).astype(np.float64)

    def table(self, classes: Sequence[str], probabilities: Floats) -> pd.DataFrame:
        """Return the consensus table, from probabilities of shape (sentences, classes)."""
        columns = ["item", "sentence", "readers", "label"]
        table = predictions_table(self.sentences, classes, probabilities, columns)
        if self.sentences["text"].notna().any():
            table["text"] = self.sentences["text"]
        order = np.lexsort((self.sentences["sentence"], self.items))
        return table.iloc[order].reset_index(drop=True)


def _majority(shown: pd.DataFrame) -> pd.Series:
    votes = shown.groupby(["at", "label"]).size().rename("votes").reset_index()
    leading = votes[votes["votes"] == votes.groupby("at")["votes"].transform("max")]
    return leading.drop_duplicates("at", keep=False).set_index("at")["label"]


def _weights(batch: SequenceBatch) -> Floats:
    """Weigh each reading: it counts for more if it holds more gaze, or more exact gaze."""
    error = np.nan_to_num(batch.measure("gaze_error_lines"))
    # Noisy gaze tells how long a screen was read far better than how long each sentence was.
    shared_ms = pd.Series(batch.measure("shared_ms")).groupby(batch.trial_numbers).transform("mean")
    visits = np.where(shared_ms.isna(), batch.lengths, shared_ms / _VISIT_MS)
    return np.sqrt(np.maximum(visits, 1)) / (1 + (error / _HALVING_ERROR) ** 2)
