"""The record of what a model was trained on, and how its trials are recognised later."""

import hashlib
from collections.abc import Sequence

import numpy as np

from relgaze.data.arrays import Bools
from relgaze.data.features import VISIT_FEATURE_NAMES
from relgaze.data.pascal.fetch import DATA_SET
from relgaze.data.sequences import SequenceBatch
from relgaze.models.base import class_counts
from relgaze.models.quota import infer_quota
from relgaze.workflows.model_file import TrainingData
from relgaze.workflows.sources import PUBLIC_TABLE, Source

PASCAL_CREDIT = (
    "Salojärvi, Puolamäki, Simola, Kovanen, Kojo and Kaski (2005), Inferring relevance from eye "
    "movements: feature extraction, Helsinki University of Technology, report A82. "
    f"OpenML data set {DATA_SET}."
)
# Of the public table's sorted trial digests, so that a copy under any name keeps its credit.
_PASCAL_DIGEST = "6b62fbd119f2d226"


def training_data(source: Source) -> TrainingData:
    """Describe the labelled sentences of a source."""
    labelled = source.batch.index["label"].notna().to_numpy()
    of_every_trial = trial_digests(source.batch)
    trials = np.unique(source.batch.trial_numbers[labelled])
    digests = sorted(of_every_trial[trial] for trial in trials)
    was_fetched = source.name == PUBLIC_TABLE and source.path.stem == f"openml-{DATA_SET}"
    is_pascal = hashlib.sha256("".join(digests).encode()).hexdigest().startswith(_PASCAL_DIGEST)
    credits = [training_data(part).credit for part in source.parts if class_counts(part.batch)]
    credits.append(PASCAL_CREDIT if was_fetched or is_pascal else None)
    unread = source.unread["label"].value_counts()
    return TrainingData(
        source=source.name,
        credit=" ".join(dict.fromkeys(filter(None, credits))) or None,
        sha256=source.sha256,
        trials=len(trials),
        sentences=int(labelled.sum()),
        class_counts=class_counts(source.batch),
        unread_counts={str(name): int(count) for name, count in sorted(unread.items())},
        quota=infer_quota(source.batch.take(labelled)),
        trial_digests=digests,
    )


def count_trained_on(batch: SequenceBatch, origins: Sequence[TrainingData]) -> tuple[int, int]:
    """How many of the batch's trials are among those of `origins`, and how many it has."""
    is_known = was_trained_on(batch, origins)
    return int(is_known.sum()), len(is_known)


def was_trained_on(batch: SequenceBatch, origins: Sequence[TrainingData]) -> Bools:
    """(trials,). Whether each is among those of `origins`, under any name."""
    learnt = {digest for data in origins for digest in data.trial_digests}
    return np.array([digest in learnt for digest in trial_digests(batch)], bool)


def trial_digests(batch: SequenceBatch) -> Sequence[str]:
    """A short hash of each trial's gaze, whatever its labels, its name and the file's format."""
    # Two decimals survive a table's being saved again, and adding 0 turns -0 into 0.
    values = np.nan_to_num(batch.columns(VISIT_FEATURE_NAMES)).clip(-1e30, 1e30).round(2) + 0.0
    trials = batch.trial_numbers
    n_visits = np.bincount(trials, batch.lengths).astype(np.int64)
    by_trial = np.split(values[batch.in_time_order()].astype("<f4"), n_visits.cumsum()[:-1])
    # Noisy gaze may have no visit at all.
    shared_ms = np.bincount(trials, np.nan_to_num(batch.measure("shared_ms")) ** 2) ** 0.5
    return [
        hashlib.sha256((rows if len(rows) else ms.round(1)).tobytes()).hexdigest()[:12]
        for rows, ms in zip(by_trial, shared_ms, strict=False)
    ]
