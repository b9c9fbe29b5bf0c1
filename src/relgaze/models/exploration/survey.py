"""Run every view that the data allow, and say why any other is left out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from relgaze.data.arrays import Floats, Ints
from relgaze.data.sequences import SequenceBatch
from relgaze.errors import InputError
from relgaze.jobs import OnProgress
from relgaze.models.base import class_counts
from relgaze.models.exploration.ard import ard_relevance
from relgaze.models.exploration.features import (
    Scaling,
    class_separation,
    feature_table,
    rank_correlations,
    unusable_features,
)
from relgaze.models.exploration.held_out import HeldOutScores, choose_groups, hold_out
from relgaze.models.exploration.learning_metric import LearningMetric
from relgaze.models.exploration.projections import (
    Projection,
    discriminant_directions,
    principal_components,
)
from relgaze.models.exploration.som import SelfOrganisingMap

MOST_ROWS = 6000
"""Models are fitted to a random sample of this size."""

_FEWEST_ROWS = 5
_MOST_CLASSES = 8
_FEW_GROUPS = 10
_ROWS_A_FEATURE = 5


@dataclass(frozen=True, eq=False)
class Supervised:
    """The views that need two classes. `ard` is by feature."""

    discriminants: Projection
    learning_map: SelfOrganisingMap
    ard: pd.Series
    held_out: HeldOutScores | None


@dataclass(frozen=True, eq=False)
class Exploration:
    """The rankings, projections and maps that `explore` made of a batch's features.

    Attributes:
        unit: what a row is, "sentence" or "trial".
        table: (rows, features) in their own units, the one that best separates the classes first.
        labels: (rows,). Missing unless among `classes`, the classes that are compared.
        counts: the rows of every class, compared or not.
        left_out: the features that are "constant" or "missing".
        knees, separation: by feature. See `Scaling` and `class_separation`.
        correlated: groups of strongly correlated features.
        sample, sample_labels: the standardised rows to which the models were fitted, and their
            positions among `classes`. Without two classes, all are 0.
        notes: what was left out or is doubtful, and why.
    """

    feature_set: str
    unit: str
    table: pd.DataFrame
    labels: pd.Series
    classes: list[str]
    counts: dict[str, int]
    left_out: dict[str, str]
    knees: pd.Series
    separation: pd.Series
    correlations: pd.DataFrame
    correlated: list[list[str]]
    sample: Floats
    sample_labels: Ints
    components: Projection
    plain_map: SelfOrganisingMap
    supervised: Supervised | None
    notes: list[str]

    @property
    def ranking(self) -> list[str]:
        """Return the features, best first: by held-out importance, or failing that by ARD."""
        if self.supervised is None:
            return list(self.table)
        held_out = self.supervised.held_out
        scores = held_out.importance["value"] if held_out else self.supervised.ard
        return list(scores.sort_values(ascending=False, kind="stable").index)


def explore(
    batch: SequenceBatch,
    feature_set: str | None = None,
    seed: int = 0,
    on_progress: OnProgress = lambda done, total: None,
) -> Exploration:
    """Explore "challenge" features or "summaries". By default, the latter only for whole trials.

    Empty sequences have neither, and are left out.
    """
    batch = batch.visited()
    if feature_set is None:
        feature_set = "summaries" if batch.whole_trials else "challenge"
    unit = "trial" if batch.whole_trials else "sentence"
    if len(batch) < _FEWEST_ROWS:
        raise InputError(
            f"Exploring needs gaze on at least {_FEWEST_ROWS} {unit}s, and these data have "
            f"{len(batch)}. Give more of the data."
        )
    counts = class_counts(batch)
    classes, notes = _compared_classes(counts, len(batch), unit)
    labels = batch.index["label"].where(batch.index["label"].isin(classes))
    picked = np.flatnonzero(labels.notna()) if classes else np.arange(len(batch))
    if len(picked) > MOST_ROWS:
        picked = _sample(picked, labels, seed)
    table = feature_table(batch, feature_set)
    left_out = unusable_features(table.iloc[picked])
    if len(left_out) == table.shape[1]:
        raise InputError(
            "Every feature is constant or missing, so there is nothing to explore. Check the "
            "recording's columns, or try the other set with --features."
        )
    table = table.drop(columns=list(left_out))
    separation = class_separation(table, labels).sort_values(ascending=False, kind="stable")
    table = table[separation.index]
    correlations, correlated = rank_correlations(table)
    rows = table.iloc[picked]
    scaling = Scaling.fit(rows.to_numpy(float))
    x = scaling.transform(rows.to_numpy(float))
    codes = pd.Index(classes, dtype=object).get_indexer(labels.iloc[picked]).clip(0)
    # The matrices are small, and the result must not depend on the number of cores.
    with threadpool_limits(1):
        supervised = None
        if classes:
            sampled = batch.take(picked)
            groups = pd.factorize(choose_groups(sampled)[1])[0]
            supervised = Supervised(
                discriminant_directions(x, codes),
                SelfOrganisingMap.fit(x, LearningMetric.fit(x, codes, groups, seed)),
                pd.Series(ard_relevance(x, codes), table.columns),
                hold_out(sampled, rows, codes, correlated, seed, on_progress),
            )
            notes += _doubts(supervised.held_out, x, unit)
        components, plain_map = principal_components(x), SelfOrganisingMap.fit(x)
    return Exploration(
        feature_set=feature_set,
        unit=unit,
        table=table,
        labels=labels,
        classes=classes,
        counts=counts,
        left_out=left_out,
        knees=pd.Series(scaling.knees, table.columns),
        separation=separation,
        correlations=correlations,
        correlated=correlated,
        sample=x,
        sample_labels=codes,
        components=components,
        plain_map=plain_map,
        supervised=supervised,
        notes=notes,
    )


def _compared_classes(
    counts: dict[str, int], n_rows: int, unit: str
) -> tuple[list[str], list[str]]:
    """Return the two or more classes to compare, or none, and notes on the rest."""
    common = [name for name, count in counts.items() if count >= _FEWEST_ROWS]
    largest = sorted(common, key=lambda name: -counts[name])[:_MOST_CLASSES]
    classes = [name for name in common if name in largest]
    if len(classes) < 2:
        why = f"Fewer than two classes have {_FEWEST_ROWS} {unit}s"
        if len(counts) < 2:
            why = f"Every label is {next(iter(counts))!r}" if counts else "There are no labels"
        return [], [
            f"{why}, so there are no discriminant directions, learning metric or ranking of "
            "features. Those need labels of two or more classes."
        ]
    notes = []
    if others := [name for name in counts if name not in classes]:
        named = ", ".join(others[:_MOST_CLASSES]) + ", ..." * (len(others) > _MOST_CLASSES)
        notes.append(
            f"Left out classes: {named}. At most {_MOST_CLASSES} are compared, each of at least "
            f"{_FEWEST_ROWS} {unit}s."
        )
    if unlabelled := n_rows - sum(counts.values()):
        notes.append(f"Unlabelled {unit}s ({unlabelled:,}) count only toward the correlations.")
    return classes, notes


def _sample(positions: Ints, labels: pd.Series, seed: int) -> Ints:
    """Draw `MOST_ROWS` of the positions at random, among them a few of even the rarest class."""
    shuffled = np.random.default_rng(seed).permutation(positions)
    classes = labels.iloc[shuffled]
    is_spare = classes.groupby(classes, dropna=False).cumcount().to_numpy() >= _FEWEST_ROWS
    return np.sort(shuffled[np.argsort(is_spare, kind="stable")[:MOST_ROWS]])


def _doubts(held_out: HeldOutScores | None, x: Floats, unit: str) -> list[str]:
    notes = []
    if len(x) < _ROWS_A_FEATURE * x.shape[1]:
        notes.append(
            f"With {len(x)} {unit}s and {x.shape[1]} features, the discriminant directions and the "
            "learning metric can separate classes by chance. Trust only held-out figures."
        )
    if held_out is None:
        return [
            *notes,
            "Nothing could be held out with two classes left to learn from, so there is no "
            "held-out importance or accuracy. Give more trials, with each class in several items.",
        ]
    if held_out.grouping != "item":
        notes.append(
            f"Too few items are known to hold them out, so folds hold out {held_out.grouping}s. "
            "A feature may then rank high because it tells which text was shown."
        )
    if held_out.n_rows < len(x):
        notes.append(
            f"Held-out figures rest on {held_out.n_rows:,} of {len(x):,} {unit}s. The others have "
            f"no known {held_out.grouping}, or their fold left only one class to learn from."
        )
    if held_out.n_groups < _FEW_GROUPS:
        notes.append(
            f"Intervals from only {held_out.n_groups} {held_out.grouping}s are too narrow."
        )
    return notes
