"""Score the User Rating Profile model on held-out ratings, beside its baselines."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from relgaze.data.arrays import Bools, Floats
from relgaze.data.ratings import read_rating_rows, read_ratings
from relgaze.errors import InputError, warn
from relgaze.models.evaluation.metrics import Outcomes
from relgaze.models.evaluation.resampling import bootstrap_weights, percentile_interval
from relgaze.models.retrieval.urp import UserRatingProfile
from relgaze.models.retrieval.urp.baselines import predict_baselines
from relgaze.models.retrieval.urp.estimator import MAX_LEVELS
from relgaze.models.retrieval.urp.ratings import N_FOLDS, random_folds

MIN_RATINGS = 10

_PAIR = ["user", "item"]
_BINS = 10
_FEWEST_USERS_FOR_INTERVAL = 10
_FEW_HELD_OUT = 100


@dataclass(frozen=True, eq=False)
class Split:
    """Two ratings tables, from `n_read` ratings filtered to `min_ratings` a user and an item."""

    train: pd.DataFrame
    test: pd.DataFrame
    n_read: int
    min_ratings: int


@dataclass(frozen=True, eq=False)
class RatingsEvaluation:
    """`p_liked`, and each of `baselines`, is (test rows,)."""

    split: Split
    liked_from: float
    model: UserRatingProfile
    p_liked: Floats
    baselines: dict[str, Floats]

    def predictions(self) -> pd.DataFrame:
        """`user, item, p_liked` for each held-out rating, in the file's order."""
        return self.split.test[_PAIR].assign(p_liked=self.p_liked)

    def to_dict(self) -> dict[str, Any]:
        """The scores of liked against not, and what they rest on, as JSON can hold them."""
        train, test = self.split.train, self.split.test
        liked = _liked(test, self.liked_from)
        ours = _outcomes(liked, self.p_liked)
        others = {name: _outcomes(liked, p_liked) for name, p_liked in self.baselines.items()}
        return {
            **_scores(ours),
            "baselines": {
                name: {**_scores(other), **_excess(other.log_loss - ours.log_loss, test["user"])}
                for name, other in others.items()
            },
            "liked_from": self.liked_from,
            "n_read": self.split.n_read,
            "min_ratings": self.split.min_ratings,
            "n_train": len(train),
            "n_users": train["user"].nunique(),
            "n_items": train["item"].nunique(),
            "n_test": len(test),
            "n_test_liked": int(liked.sum()),
            "n_test_unknown_user": int((~test["user"].isin(train["user"])).sum()),
            "n_test_unknown_item": int((~test["item"].isin(train["item"])).sum()),
            "n_attitudes": self.model.n_attitudes_,
            "user_strength": self.model.user_strength_,
            "item_strength": self.model.item_strength_,
            "selection": self.model.selection_.to_dict("records"),
        }


def split_ratings(
    path: Path,
    liked_from: float,
    *,
    test: Path | None = None,
    min_ratings: int | None = None,
    seed: int = 0,
) -> Split:
    """Hold out the rows of `test`, or else a random fifth of the filtered table.

    Args:
        min_ratings: by default ten, or no filter if there is a `test`, which is never filtered.
    """
    table = read_ratings(path)
    if _liked(table, liked_from).all() or not _liked(table, liked_from).any():
        raise InputError(
            f"The ratings in {path} run from {table['rating'].min():g} to "
            f"{table['rating'].max():g}, so --liked-from {liked_from:g} does not part them. "
            "Give a value that some of them reach and some do not."
        )
    least = min_ratings or (MIN_RATINGS if test is None else 1)
    kept = dense_core(table, least)
    if kept.empty:
        cause = f"No part of {path} has {least} ratings for every user and item."
        if min_ratings is not None:
            raise InputError(f"{cause} Lower --min-ratings.")
        warn(f"{cause} All of its {len(table):,} ratings are used, unfiltered.")
        kept, least = table, 1
    if test is not None:
        return Split(kept, _read_test(test, kept), len(table), least)
    if len(kept) < N_FOLDS:
        raise InputError(
            f"{path} has {len(kept)} ratings to use, too few to hold out a fifth. "
            "Add ratings, or give --test."
        )
    train, held = next(random_folds(len(kept), seed))
    return Split(kept.iloc[train], kept.iloc[held], len(table), least)


def dense_core(table: pd.DataFrame, min_ratings: int) -> pd.DataFrame:
    """The largest part of `table` in which every user and every item has `min_ratings`."""
    rows = np.arange(len(table))
    users, items = (pd.factorize(table[name])[0] for name in _PAIR)
    while True:
        enough = np.minimum(np.bincount(users)[users], np.bincount(items)[items]) >= min_ratings
        if enough.all():
            return table.iloc[rows]
        rows, users, items = rows[enough], users[enough], items[enough]


def evaluate_ratings(
    split: Split,
    liked_from: float,
    *,
    n_attitudes: int | None = None,
    seed: int = 0,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> RatingsEvaluation:
    """Fit and tune on `split.train`. Of `split.test`, only the users and items are seen."""
    train, wanted = split.train, split.test[_PAIR]
    if len(wanted) < _FEW_HELD_OUT:
        warn(f"With only {len(wanted)} held-out rating(s), the scores are rough.")
    ratings, liked = train["rating"].to_numpy(np.float64), _liked(train, liked_from)
    rounded, levels = _on_levels(ratings, liked_from)
    model = UserRatingProfile(n_attitudes or "auto", levels=levels, random_state=seed)
    model.fit(train["user"], train["item"], rounded, on_progress=on_progress)
    proba = model.predict_proba(wanted["user"], wanted["item"])
    others = predict_baselines(train[_PAIR], ratings, liked, wanted, seed)
    p_liked = proba[:, model.levels_ >= liked_from].sum(axis=1)
    return RatingsEvaluation(split, liked_from, model, p_liked, others)


def _read_test(path: Path, train: pd.DataFrame) -> pd.DataFrame:
    """Every row, repeats included."""
    test = read_rating_rows(path).rows
    if n_shared := len(test[_PAIR].merge(train[_PAIR])):
        warn(
            f"{path}: {n_shared:,} of the {len(test):,} ratings have a user and item that are "
            "paired in training too, which flatters the scores. Remove them from one file."
        )
    low, high = train["rating"].min(), train["rating"].max()
    if n_outside := int((~test["rating"].between(low, high)).sum()):
        warn(
            f"{path}: {n_outside:,} rating(s) lie outside the training ratings' {low:g} to "
            f"{high:g}. Check that both files use one scale."
        )
    for name in _PAIR:
        if not test[name].isin(train[name]).any():
            warn(f"{path}: no {name} is known from training. Check that the names agree.")
    return test


def _on_levels(ratings: Floats, liked_from: float) -> tuple[Floats, list[float]]:
    """Each rating rounded down to a level, and the levels, some liked and some not."""
    levels = np.unique(ratings)
    if len(levels) > MAX_LEVELS - 1:
        quantiles = np.quantile(ratings, np.arange(_BINS) / _BINS, method="lower")
        n_values, levels = len(levels), np.union1d(quantiles, [liked_from])
        warn(f"The ratings take {n_values:,} values. The model sees them in {len(levels)} bins.")
    if levels[-1] < liked_from:
        levels = np.append(levels, liked_from)
    if levels[0] >= liked_from:
        levels = np.insert(levels, 0, np.nextafter(liked_from, -np.inf))
    return levels[np.searchsorted(levels, ratings, side="right") - 1], levels.tolist()


def _liked(table: pd.DataFrame, liked_from: float) -> Bools:
    return np.asarray(table["rating"] >= liked_from)


def _outcomes(liked: Bools, p_liked: Floats) -> Outcomes:
    proba = np.column_stack([1 - p_liked, p_liked])
    return Outcomes.of(("not liked", "liked"), liked.astype(np.int64), proba)


def _scores(outcomes: Outcomes) -> dict[str, float]:
    scores = outcomes.scores(np.ones(len(outcomes.labels)))
    return {name: scores[name] for name in ("accuracy", "perplexity")}


def _excess(differences: Floats, users: pd.Series) -> dict[str, Any]:
    """A baseline's log loss less the model's, with an interval from resampling whole users."""
    numbers = pd.factorize(users)[0]
    sums, sizes = np.bincount(numbers, differences), np.bincount(numbers)
    interval = None
    if len(sizes) >= _FEWEST_USERS_FOR_INTERVAL:
        draws = bootstrap_weights([np.arange(len(sizes))])
        interval = percentile_interval(np.array([w @ sums / (w @ sizes) for w in draws]))
    return {"excess_log_loss": float(differences.mean()), "excess_log_loss_interval": interval}
