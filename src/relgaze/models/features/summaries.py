"""Choose the summaries that a training batch has, and put them on one scale."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic import PositiveFloat

from relgaze.data.arrays import Floats
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import StoredFields, stored_array
from relgaze.models.features.cues import is_withheld
from relgaze.models.features.dwell import own_features
from relgaze.models.features.scaling import FURTHEST, SMALLEST_SCALE, centres_and_scales
from relgaze.models.features.screens import (
    SCREEN_BATCH_FEATURES,
    SCREEN_END_CUES,
    screen_summaries,
)
from relgaze.models.features.sentences import SENTENCE_BATCH_FEATURES, sentence_summaries


class _StoredSummaries(StoredFields):
    whole_trials: bool
    names: list[str]
    centres: list[float]
    scales: list[PositiveFloat]


@dataclass(frozen=True, eq=False)
class Summaries:
    """Standardised summaries of sentences or, with `whole_trials`, of whole screens.

    Attributes:
        centres, scales: (names,). The training data's means and standard deviations.
    """

    whole_trials: bool
    names: tuple[str, ...]
    centres: Floats
    scales: Floats

    @classmethod
    def fit(cls, batch: SequenceBatch, end_cues: bool = True) -> Summaries:
        """Keep the summaries that vary in `batch`, or one if none does. Labels are not read."""
        return cls.fit_transform(batch, end_cues)[0]

    @classmethod
    def fit_transform(cls, batch: SequenceBatch, end_cues: bool = True) -> tuple[Summaries, Floats]:
        """Return the results of `fit` and of its `transform`, and summarise only once."""
        table = _summarise(batch, batch.whole_trials, end_cues)
        varies = table.std() > SMALLEST_SCALE
        table = table.loc[:, varies] if varies.any() else table.iloc[:, :1]
        fitted = cls(batch.whole_trials, tuple(table), *centres_and_scales(table))
        return fitted, fitted._standardised(table, batch)

    @property
    def batch_features(self) -> tuple[str, ...]:
        """Return the batch's features from which the summaries are made."""
        return SCREEN_BATCH_FEATURES if self.whole_trials else SENTENCE_BATCH_FEATURES

    def transform(self, batch: SequenceBatch) -> Floats:
        """Return the chosen summaries of a batch, as (sequences, names). NaN is missing."""
        return self._standardised(_summarise(batch, self.whole_trials), batch)

    def _standardised(self, table: pd.DataFrame, batch: SequenceBatch) -> Floats:
        if unknown := [name for name in self.names if name not in table]:
            raise InputError(
                f"The model needs summaries that this relgaze does not know: {', '.join(unknown)}. "
                "Upgrade relgaze, or train the model again."
            )
        standard = (table[list(self.names)].to_numpy(float) - self.centres) / self.scales
        standard[:, is_withheld(batch, self.names)] = 0
        # Values that differ only by the order of a sum must fall on one side of a tree's split.
        return standard.clip(-FURTHEST, FURTHEST).round(11)

    def to_dict(self) -> dict[str, Any]:
        """Return the chosen summaries and their scales, in a form that JSON can hold."""
        return {
            "whole_trials": self.whole_trials,
            "names": list(self.names),
            "centres": self.centres.tolist(),
            "scales": self.scales.tolist(),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Summaries:
        """Rebuild a distribution from the result of `to_dict`."""
        found = _StoredSummaries.model_validate(stored)
        shape = (len(found.names),)
        centres = stored_array("centres", found.centres, shape)
        scales = stored_array("scales", found.scales, shape)
        return cls(found.whole_trials, tuple(found.names), centres, scales)


def _summarise(batch: SequenceBatch, whole_trials: bool, end_cues: bool = True) -> pd.DataFrame:
    if whole_trials:
        table = screen_summaries(batch).drop(columns=[] if end_cues else list(SCREEN_END_CUES))
    else:
        table = sentence_summaries(batch, end_cues)
    own = own_features(batch)
    return table.join(own) if len(own.columns) else table
