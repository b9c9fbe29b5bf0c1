"""A batch of labelled sequences: what the models learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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

    Attributes:
        values: (rows, features). NaN is a missing value.
        offsets: (sequences + 1,). Sequence `i` is `values[offsets[i]:offsets[i + 1]]`.
        feature_names: one for each column of `values`.
        steps: (rows,). Each row's place in its trial's time order, from 0, over all sentences.
        index: one row a sequence, with `INDEX_COLUMNS`. `sentence` and `line` are integers and
            the rest text. An unknown participant, item or label is missing.
        whole_trials: a sequence is all the gaze on a screen, with `sentence` and `line` 1.
    """

    values: Floats
    offsets: Ints
    feature_names: tuple[str, ...]
    steps: Ints
    index: pd.DataFrame
    whole_trials: bool = False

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
        """One (length, features) view for each sequence."""
        return np.split(self.values, self.offsets[1:-1]) if len(self) else []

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
        return rows.groupby(self.owners).mean().to_numpy(np.float64, copy=True)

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
        )

    def without_labels(self) -> "SequenceBatch":
        """The same sequences with every label missing, so that a prediction cannot read one."""
        return replace(self, index=self.index.assign(label=None))


def _trial_numbers(table: pd.DataFrame) -> Ints:
    trials = table.groupby(["participant", "trial"], sort=False, dropna=False)
    return trials.ngroup().to_numpy(np.int64)
