"""What could mislead the reader of an evaluation, measured on the folds themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from relgaze.models.evaluation.splits import Fold

_FEW_GROUPS = 10


@dataclass(frozen=True)
class Overlap:
    """Scored sentences whose item (or participant) is in their training fold, or may be."""

    shared: int
    unknown: int


def overlap(values: pd.Series, labels: pd.Series, folds: Sequence[Fold]) -> Overlap:
    """Measure how far the sequences have the same `values` in training and in test."""
    shared = unknown = 0
    for fold in folds:
        trained = values.iloc[fold.train]
        tested = values.iloc[fold.test][labels.iloc[fold.test].notna()]
        seen = tested.isin(trained.dropna())
        shared += int(seen.sum())
        unknown += int((~seen & (tested.isna() | trained.isna().any())).sum())
    return Overlap(shared, unknown)


def cautions(
    index: pd.DataFrame, folds: Sequence[Fold], groups: pd.DataFrame, unit: str = "sentence"
) -> Iterator[str]:
    """Return a warning for each thing about these folds that changes what their scores mean.

    `groups` are those that the folds hold out, from `held_out_groups`.
    """
    labelled = index.dropna(subset="label")
    scored = index[index["label"].notna() & groups.notna().all(axis=1)]
    items = overlap(index["item"], index["label"], folds)
    if items.shared:
        yield (
            f"This split shares questions between training and test, for {items.shared:,} of "
            f"{len(scored):,} scored {unit}s. A model can score well by remembering screens, "
            "as the model 'layout' shows. The splits 'items' and 'both' hold questions out"
            f"{'' if list(groups) == ['participant'] else ', unless --group divides them'}."
        )
    if items.unknown:
        yield (
            f"This split may share questions between training and test for {items.unknown:,} of "
            f"{len(scored):,} scored {unit}s, since some trials' questions are unknown."
        )
    if left_out := len(labelled) - len(scored):
        yield (
            f"Left out {left_out:,} of {len(labelled):,} labelled {unit}s, whose "
            f"{' or '.join(groups)} is unknown and so could be on both sides of a fold."
        )
    if unlabelled := len(index) - len(labelled):
        yield (
            f"No label on {unlabelled:,} of {len(index):,} {unit}s: "
            "they are not scored, and serve only as context for the others."
        )
    for name in sorted(scored["label"].unique()):
        if lacking := sum(name not in set(index["label"].iloc[fold.train]) for fold in folds):
            yield (
                f"The class {name!r} is absent from training in {lacking} of {len(folds)} folds. "
                "No model can predict it there, and all give it the same small probability."
            )
    for column in groups:
        if (count := groups.loc[scored.index, column].nunique()) < _FEW_GROUPS:
            yield (
                f"With only {count} {column}s to resample, the intervals are likely to be too "
                "narrow, and the tests have little power."
            )
