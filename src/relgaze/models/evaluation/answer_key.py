"""What predictions are scored against: the labels, and how the sentences belong together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from relgaze.data.arrays import Bools, Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.models.evaluation.metrics import Outcomes
from relgaze.models.evaluation.predictions import with_unread
from relgaze.models.evaluation.ranking import RANKING_SCORES, sought_class


@dataclass(frozen=True, eq=False)
class AnswerKey:
    """The truth about the rows of a table of probabilities.

    Attributes:
        is_labelled: (rows,). Those that are scored.
        labels, folds, items: (scored,). Numbers from 0, and for labels positions in `classes`.
        groups: for each way of resampling, (scored,) numbers from 0.
        screens, is_sought: for the scored rows, and then for the labelled sentences that nobody
            looked at: the screen's number, and whether the sentence should come first on it.
    """

    classes: Sequence[str]
    is_labelled: Bools
    labels: Ints
    folds: Ints
    items: Ints
    groups: list[Ints]
    screens: Ints
    is_sought: Bools

    @classmethod
    def of(
        cls,
        batch: SequenceBatch,
        classes: Sequence[str],
        folds: Ints,
        groups: pd.DataFrame,
        unread: pd.DataFrame | None = None,
    ) -> "AnswerKey":
        """Make the key of a batch. `folds` and `groups` have a row for each sequence."""
        return cls.from_table(with_unread(batch, unread), classes, folds, groups)

    @classmethod
    def from_table(
        cls, shown: pd.DataFrame, classes: Sequence[str], folds: Ints, groups: pd.DataFrame
    ) -> "AnswerKey":
        """Make the key of a table of `item`, `trial` and `label`, which may end in unread rows."""
        is_labelled = shown["label"].notna().to_numpy()[: len(folds)]
        labelled = shown.dropna(subset="label")
        scored = labelled.iloc[: is_labelled.sum()]
        screens = pd.factorize(labelled["trial"])[0]
        items, names = pd.factorize(scored["item"])
        return cls(
            classes=classes,
            is_labelled=is_labelled,
            labels=scored["label"].map(classes.index).to_numpy(np.int64),
            folds=folds[is_labelled],
            # A trial of an unknown item counts as an item of its own.
            items=np.where(items < 0, len(names) + screens[: len(items)], items),
            groups=[pd.factorize(groups[name][is_labelled], sort=True)[0] for name in groups],
            screens=screens,
            is_sought=(labelled["label"] == sought_class(classes)).to_numpy(bool),
        )

    def outcomes(self, probabilities: Floats, unread_score: float = np.nan) -> Outcomes:
        """Judge probabilities of shape (rows, classes)."""
        scored = probabilities[self.is_labelled]
        outcomes = Outcomes.of(self.classes, self.labels, scored, self.folds)
        if (sought := sought_class(self.classes)) and np.bincount(self.screens).max() > 1:
            scores = np.full(len(self.screens), unread_score)
            scores[: len(scored)] = scored[:, self.classes.index(sought)]
            outcomes = outcomes.with_ranks(self.screens, self.is_sought, scores)
        return outcomes.with_item_means(self.items)

    def chance(self) -> dict[str, float]:
        """Return the ranking scores of a guess among all of a screen's sentences, read or not."""
        even = 1 / len(self.classes)
        outcomes = self.outcomes(np.full((len(self.is_labelled), len(self.classes)), even), even)
        scores = outcomes.scores(np.ones(len(self.labels)))
        return {name: value for name, value in scores.items() if name.startswith(RANKING_SCORES)}
