"""A batch of labelled sequences: what the models learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError

INDEX_COLUMNS = ("participant", "item", "trial", "sentence", "line", "label")

# Values are clipped to this for their means, so that the squares of those stay finite.
_LARGEST_VALUE = 1e100


@dataclass(frozen=True, eq=False)
class SequenceBatch:
    """Sequences of different lengths, laid end to end. A sequence is the gaze on one sentence.

    A sentence is whatever gets a label: a title, a sentence of a passage or a paragraph. Its
    sequence is empty if its trial's gaze was near the text, but too noisy to be put on its words.

    Attributes:
        values: (rows, features). NaN is a missing value.
        offsets: (sequences + 1,). Sequence `i` is `values[offsets[i]:offsets[i + 1]]`.
        feature_names: one for each column of `values`.
        steps: (rows,). Each row's place in its trial's time order, from 0, over all sentences.
        index: one row a sequence, with `INDEX_COLUMNS`. `sentence` and `line` are integers and
            the rest text. An unknown participant, item or label is missing. A study adds
            `position` and `group`, for which see `positions` and `groups`, and the sentence's
            `text` and its trial's `prompt`, which may be missing.
        whole_trials: a sequence is all the gaze on a screen, with `sentence` and `line` 1.
        measures: numbers that describe a sequence as a whole, one row for each. See `measure`.
        withheld: a cue that models are to take as usual, so that its effect can be seen.
    """

    values: Floats
    offsets: Ints
    feature_names: tuple[str, ...]
    steps: Ints
    index: pd.DataFrame
    whole_trials: bool = False
    measures: pd.DataFrame = field(default_factory=pd.DataFrame)
    withheld: str | None = None

    @classmethod
    def from_table(
        cls, table: pd.DataFrame, feature_names: Sequence[str], whole_trials: bool = False
    ) -> "SequenceBatch":
        """Group a table with `INDEX_COLUMNS`, in time order within each trial, by sentence.

        Sequences come in the order of their trials' first rows, then by sentence number.
        """
        trials = _trial_numbers(table)
        sentences = table["sentence"].to_numpy(np.int64)
        order = np.lexsort((sentences, trials))
        starts = np.flatnonzero(
            np.diff(trials[order], prepend=-1) | np.diff(sentences[order], prepend=-1)
        )
        index = table[list(INDEX_COLUMNS)].iloc[order[starts]].reset_index(drop=True)
        return cls(
            values=table[list(feature_names)].to_numpy(np.float64, na_value=np.nan)[order],
            offsets=np.append(starts, len(table)),
            feature_names=tuple(feature_names),
            steps=table.groupby(trials).cumcount().to_numpy(np.int64)[order],
            index=index,
            whole_trials=whole_trials,
        )

    @classmethod
    def concat(cls, batches: Sequence["SequenceBatch"]) -> "SequenceBatch":
        """Join batches whose trials differ. What only some of them have is missing in the rest."""
        names = tuple(dict.fromkeys(name for each in batches for name in each.feature_names))
        tables = [pd.DataFrame(each.values, columns=each.feature_names) for each in batches]
        indexes = [each.index.assign(position=each.positions) for each in batches]
        if any("group" in index for index in indexes):
            indexes = [index.assign(group=index.get("group", index["item"])) for index in indexes]
        measures = [each.measures.reindex(range(len(each))) for each in batches]
        return cls(
            values=np.vstack([table.reindex(columns=names).to_numpy(float) for table in tables]),
            offsets=np.cumsum(np.concatenate([[0], *(each.lengths for each in batches)])),
            feature_names=names,
            steps=np.concatenate([each.steps for each in batches]),
            index=pd.concat(indexes, ignore_index=True),
            whole_trials=all(each.whole_trials for each in batches),
            measures=pd.concat(measures, ignore_index=True),
        )

    def __len__(self) -> int:
        return len(self.index)

    @property
    def unit(self) -> str:
        """What messages call a sequence."""
        return "trial" if self.whole_trials else "sentence"

    @property
    def lengths(self) -> Ints:
        """(sequences,). The rows in each sequence."""
        return np.diff(self.offsets)

    @property
    def positions(self) -> Ints:
        """(sequences,). Each sentence's place on its screen in reading order, from 1.

        Sentences that were not looked at count too. Neighbours differ by 1, however many lines
        they take or share. Where the index has no `position`, a sentence is a line.
        """
        return self.index.get("position", self.index["line"]).to_numpy(np.int64)

    @property
    def groups(self) -> pd.Series:
        """(sequences,). What a fold holds out whole: the index's `group`, or else the item."""
        return self.index.get("group", self.index["item"])

    @property
    def trial_numbers(self) -> Ints:
        """(sequences,). A number from 0, shared by the sequences of one participant's trial."""
        return _trial_numbers(self.index)

    @property
    def owners(self) -> Ints:
        """(rows,). The position of each row's sequence."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def in_time_order(self) -> Ints:
        """(rows,). The positions of the rows, trial after trial and in time order within each."""
        return np.lexsort((self.steps, self.trial_numbers[self.owners]))

    def sequences(self) -> list[Floats]:
        """One (length, features) view for each sequence. An empty one has a row of NaN."""
        views = np.split(self.values, self.offsets[1:-1]) if len(self) else []
        return [view if len(view) else np.full((1, view.shape[1]), np.nan) for view in views]

    def columns(self, names: Sequence[str]) -> Floats:
        """(rows, len(names)). The named features."""
        if absent := [name for name in names if name not in self.feature_names]:
            raise InputError(
                f"The model needs features that these sequences lack: {', '.join(absent)}. "
                "Train a model on data of the same kind as that to be predicted."
            )
        return self.values[:, [self.feature_names.index(name) for name in names]]

    def means(self, names: Sequence[str]) -> Floats:
        """(sequences, len(names)). Each feature's mean over the rows that have it, or NaN."""
        rows = pd.DataFrame(self.columns(names).clip(-_LARGEST_VALUE, _LARGEST_VALUE))
        means = rows.groupby(self.owners).mean().reindex(range(len(self)))
        return means.to_numpy(np.float64, copy=True)

    def measure(self, name: str) -> Floats:
        """(sequences,). One column of `measures`, which is all NaN if the batch lacks it."""
        if name not in self.measures:
            return np.full(len(self), np.nan)
        return self.measures[name].to_numpy(np.float64, na_value=np.nan)

    def take(self, which: ArrayLike) -> "SequenceBatch":
        """The sequences picked by positions, or by a mask over sequences."""
        picked = np.arange(len(self))[np.asarray(which)]
        lengths = self.lengths[picked]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        rows = np.arange(offsets[-1]) + np.repeat(self.offsets[picked] - offsets[:-1], lengths)
        return replace(
            self,
            values=self.values[rows],
            offsets=offsets,
            steps=self.steps[rows],
            index=self.index.iloc[picked].reset_index(drop=True),
            measures=self.measures.reindex(picked).reset_index(drop=True),
        )

    def visited(self) -> "SequenceBatch":
        """The sequences that are not empty."""
        return self if self.lengths.all() else self.take(self.lengths > 0)

    def without_labels(self) -> "SequenceBatch":
        """The same sequences with every label missing, so that a prediction cannot read one."""
        return replace(self, index=self.index.assign(label=None))


def _trial_numbers(table: pd.DataFrame) -> Ints:
    # Models ask hundreds of times, and this is several times as fast as a groupby.
    (participants, _), (trials, names) = (
        pd.factorize(table[name], use_na_sentinel=False) for name in ("participant", "trial")
    )
    return pd.factorize(participants * len(names) + trials)[0].astype(np.int64)
