"""From a batch's passes to the standardised arrays that the potentials are linear in."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, model_validator

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.models.base import StoredFields
from relgaze.models.features.centring import against_trial
from relgaze.models.features.cues import is_withheld
from relgaze.models.features.passes import Passes, find_passes
from relgaze.models.features.scaling import FURTHEST, centres_and_scales

PHASE_CUES = ("visits", "time", "rightmost", "is_return", "backs_in", "skips_in")
"""The cues that tell phases apart, and whose meaning may differ between them."""

N_STRETCHES = 5
# The passes in a stretch, where the trial's length must not be known.
_OPEN_STRETCH = 3
# A sentence is judged against its trial's others, but the trial's own level says something too.
_CENTRING = 0.6


class TrialEvidence(NamedTuple):
    """What the model sees of some trials.

    Attributes:
        sentences: (sentences, cues).
        stretches: (sentences, stretches, 1 + phase cues). The passes over a sentence in each
            stretch: their weight, and their weighted cues.
        trials: (sentences,), numbered from 0.
    """

    sentences: Floats
    stretches: Floats
    trials: Ints

    def take(self, which: Ints) -> TrialEvidence:
        trials = np.unique(self.trials[which], return_inverse=True)[1]
        return TrialEvidence(self.sentences[which], self.stretches[which], trials)

    def in_one_stretch(self) -> TrialEvidence:
        """Merge each trial's stretches, which saves work for a model of one phase."""
        return self._replace(stretches=self.stretches.sum(axis=1, keepdims=True))

    def blocks(self, n_sentences: int) -> list[Ints]:
        """Split the sentences' positions into blocks of whole trials, of about the given size."""
        counts = np.bincount(self.trials)
        blocks = ((np.cumsum(counts) - counts) // n_sentences)[self.trials]
        order = np.argsort(blocks, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1)


class Scales(StoredFields):
    """Each cue's mean and standard deviation in the training data."""

    names: list[str]
    centres: list[float]
    spreads: list[PositiveFloat]

    @model_validator(mode="after")
    def _one_for_each_name(self) -> Scales:
        if not len(self.names) == len(self.centres) == len(self.spreads):
            raise ValueError("each name needs one centre and one spread")
        return self

    @classmethod
    def of(cls, table: pd.DataFrame) -> Scales:
        centres, spreads = centres_and_scales(table)
        return cls(names=list(table.columns), centres=centres.tolist(), spreads=spreads.tolist())

    def standardise(self, table: pd.DataFrame, batch: SequenceBatch) -> pd.DataFrame:
        """Standardise features.

        A value that is missing, or that the batch withholds, becomes the mean: no evidence.
        """
        if list(table.columns) != self.names:
            raise InputError(
                "The model was trained on other cues than this relgaze computes. Train it again."
            )
        standard = table.to_numpy() - np.array(self.centres)
        standard /= np.array(self.spreads)
        standard[np.isnan(standard) | is_withheld(batch, self.names)] = 0
        standard.clip(-FURTHEST, FURTHEST, out=standard)
        return pd.DataFrame(standard, table.index, table.columns, copy=False)


@dataclass(frozen=True)
class Encoder:
    """Turns batches into `TrialEvidence`, on the scales of a training batch."""

    end_cues: bool
    pass_scales: Scales
    sentence_scales: Scales

    @classmethod
    def fit(cls, batch: SequenceBatch, end_cues: bool) -> tuple[Encoder, TrialEvidence]:
        """Return the encoder on this batch's scales, and the batch encoded."""
        passes, trials = find_passes(batch, end_cues), batch.trial_numbers
        scales = Scales.of(passes.cues)
        cues = scales.standardise(passes.cues, batch)
        pooled = _pool(passes, cues, trials)
        encoder = cls(end_cues, scales, Scales.of(pooled))
        return encoder, encoder._evidence(passes, cues, pooled, batch)

    def encode(self, batch: SequenceBatch) -> TrialEvidence:
        passes, trials = find_passes(batch, self.end_cues), batch.trial_numbers
        cues = self.pass_scales.standardise(passes.cues, batch)
        return self._evidence(passes, cues, _pool(passes, cues, trials), batch)

    def _evidence(
        self, passes: Passes, cues: pd.DataFrame, pooled: pd.DataFrame, batch: SequenceBatch
    ) -> TrialEvidence:
        sentences, trials = self.sentence_scales.standardise(pooled, batch), batch.trial_numbers
        stretches = np.zeros((len(trials), N_STRETCHES, 1 + len(PHASE_CUES)))
        np.add.at(
            stretches,
            (passes.sequences, self._stretches(trials[passes.sequences])),
            np.column_stack([np.ones(len(cues)), cues[list(PHASE_CUES)]]) * _weights(passes),
        )
        return TrialEvidence(sentences.to_numpy(), stretches, trials)

    def _stretches(self, trials: Ints) -> Ints:
        """Return the stretch of each pass, from the trial of each, with shape (passes,)."""
        counts = np.bincount(trials)
        places = np.arange(len(trials)) - (np.cumsum(counts) - counts)[trials]
        if self.end_cues:
            return ((places + 0.5) / counts[trials] * N_STRETCHES).astype(np.int64)
        return np.minimum(places // _OPEN_STRETCH, N_STRETCHES - 1)


def _weights(passes: Passes) -> Floats:
    """Weigh the passes, (passes, 1), so that n over one sentence count as √n: they are alike."""
    counts = np.bincount(passes.sequences).astype(np.float64)
    return counts[passes.sequences, None] ** -0.5


def _pool(passes: Passes, cues: pd.DataFrame, trials: Ints) -> pd.DataFrame:
    """Make a row for each sentence: its passes' weighted cues and its totals, against its trial's.

    The row of a sentence without a pass is missing.
    """
    table = (cues * _weights(passes)).groupby(passes.sequences).sum().join(passes.totals)
    columns = table.reindex(range(len(trials))).to_numpy().T
    return pd.DataFrame(against_trial(columns, trials, _CENTRING).T, columns=table.columns)
