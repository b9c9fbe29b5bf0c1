"""The User Rating Profile model as a scikit-learn estimator."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import count
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from relgaze.data.arrays import Floats, Ints
from relgaze.errors import InputError, InputWarning
from relgaze.models.retrieval.urp.ratings import NumberedRatings
from relgaze.models.retrieval.urp.sampler import MAX_ATTITUDES, sample
from relgaze.models.retrieval.urp.selection import CANDIDATES, choose

if TYPE_CHECKING:
    from typing_extensions import Self

MAX_LEVELS = 32


class UserRatingProfile(BaseEstimator):
    """Predicts what a user will make of an item, from the ratings of all users.

    Each user is a mixture of attitudes, and each attitude rates each item in its own way.
    Users and items are compared as text. One without a rating gets the prior: the average user,
    or an average item.

    Args:
        n_attitudes: 1 to 256. "auto", here and below, chooses on ratings held out within `fit`.
        user_strength: the weight, in ratings, of the prior on a user's mixture.
        item_strength: the same for an attitude's ratings of an item.
        levels: the scale, if the ratings may not show all of it.
        n_chains: independent chains, over whose draws predictions are averaged.
        n_burn_in, n_draws: each chain's sweeps before its first draw, and its draws.
        random_state: seeds the chains, and the choice of held-out ratings.

    Attributes:
        levels_: (levels,). Sorted, and taken to run from disliked to liked.
        n_attitudes_, user_strength_, item_strength_: as given or chosen.
        selection_: a row for each setting tried, with the held-out `perplexity` of the levels.

    Example:
        >>> from relgaze.models.retrieval.urp import UserRatingProfile
        >>> users, items = ["ann", "ann", "bo", "bo", "cy"], ["t1", "t2", "t1", "t2", "t3"]
        >>> model = UserRatingProfile(2, user_strength=1, item_strength=1)
        >>> model = model.fit(users, items, [1, 0, 1, 0, 1])
        >>> model.predict_proba(["cy", "cy"], ["t1", "t2"]).argmax(axis=1).tolist()
        [1, 0]
    """

    def __init__(
        self,
        n_attitudes: int | Literal["auto"] = "auto",
        *,
        user_strength: float | Literal["auto"] = "auto",
        item_strength: float | Literal["auto"] = "auto",
        levels: Sequence[Any] | None = None,
        n_chains: int = 4,
        n_burn_in: int = 150,
        n_draws: int = 25,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_attitudes = n_attitudes
        self.user_strength = user_strength
        self.item_strength = item_strength
        self.levels = levels
        self.n_chains = n_chains
        self.n_burn_in = n_burn_in
        self.n_draws = n_draws
        self.random_state = random_state

    def fit(
        self,
        users: ArrayLike,
        items: ArrayLike,
        ratings: ArrayLike,
        *,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> Self:
        """Learn from three (ratings,) columns. Of a user's ratings of one item, the last counts."""
        given = self._given()
        coded = self._encode(_table(users=users, items=items, ratings=ratings))
        random = check_random_state(self.random_state)
        seeds = random.randint(2**32, size=self.n_chains + 2, dtype=np.int64).tolist()
        choosing_seed, self._fold_in_seed, *chain_seeds = seeds
        steps = count(1)

        def on_step() -> None:
            on_progress(next(steps), len(CANDIDATES) + self.n_chains)

        chosen, tried = choose(coded, given, choosing_seed, on_step)
        self.n_attitudes_ = chosen.n_attitudes
        self.user_strength_, self.item_strength_ = chosen.user_strength, chosen.item_strength
        self.selection_ = pd.DataFrame(
            [{**asdict(setting), "perplexity": score} for setting, score in tried.items()],
            columns=[*asdict(chosen), "perplexity"],
        )
        self._chains = []
        for seed in chain_seeds:
            self._chains.append(sample(coded, chosen, self.n_burn_in, self.n_draws, seed))
            on_step()
        return self

    def predict_proba(self, users: ArrayLike, items: ArrayLike) -> Floats:
        """Return the probability of each of `levels_`, averaged over all draws.

        The shape is (pairs, levels).
        """
        check_is_fitted(self, "n_attitudes_")
        pairs = _table(users=users, items=items)
        coded = _numbers(pairs["users"], self.users_), _numbers(pairs["items"], self.items_)
        return np.mean([chain.predict(*coded) for chain in self._chains], axis=0)

    def fold_in(self, rated_items: ArrayLike, likelihoods: ArrayLike, items: ArrayLike) -> Floats:
        """Predict (items, levels) for a new user, and leave the model as it is.

        `likelihoods` is (rated, levels): one-hot for an explicit rating, or p(gaze | level) up to
        a factor for an uncertain one. Rows about the same item multiply. They act only through the
        user's mixture, so a rated item's prediction is what like-minded users make of it.
        """
        check_is_fitted(self, "n_attitudes_")
        rated, evidence = _evidence(rated_items, likelihoods, len(self.levels_))
        known = _numbers(rated, self.items_)
        wanted = _numbers(_table(items=items)["items"], self.items_)
        return np.mean(
            [
                chain.fold_in(known, evidence, wanted, self._fold_in_seed + number)
                for number, chain in enumerate(self._chains)
            ],
            axis=0,
        )

    def _given(self) -> dict[str, Any]:
        """Check the settings, and return the hyperparameters that are not left to be chosen."""
        given = {name: getattr(self, name) for name in CANDIDATES if getattr(self, name) != "auto"}
        for name, value in given.items():
            if name == "n_attitudes":
                if not (isinstance(value, Integral) and 1 <= int(value) <= MAX_ATTITUDES):
                    raise InputError(f"{name} is {value!r}. Give 1 to {MAX_ATTITUDES}, or 'auto'.")
            elif not (isinstance(value, Real) and 1e-6 <= float(value) <= 1e6):
                raise InputError(f"{name} is {value!r}. Give 0.000001 to 1000000, or 'auto'.")
        for name in ("n_chains", "n_burn_in", "n_draws"):
            value = getattr(self, name)
            if not isinstance(value, Integral) or int(value) < 1:
                raise InputError(f"{name} is {value!r}. Give a whole number from 1.")
        return given

    def _encode(self, table: pd.DataFrame) -> NumberedRatings:
        if table.empty:
            raise InputError("There are no ratings to learn from. Give at least one.")
        scale = table["ratings"].tolist() if self.levels is None else self.levels
        self.levels_ = np.unique(scale)
        if len(self.levels_) > MAX_LEVELS:
            raise InputError(
                f"The ratings take {len(self.levels_):,} different values, and the model treats "
                f"each as a category. Round them to at most {MAX_LEVELS}."
            )
        on_scale = table["ratings"].isin(self.levels_)
        if not on_scale.all():
            user, item, rating = table[~on_scale].iloc[0]
            raise InputError(
                f"User {user!r} rates item {item!r} as {rating}, which is off the scale. "
                f"Correct it, or add it to levels={self.levels_.tolist()}."
            )
        last = table.drop_duplicates(["users", "items"], keep="last")
        if len(last) < len(table):
            warnings.warn(
                f"{len(table) - len(last):,} of the ratings repeat a user and an item. "
                "The last of each counts.",
                InputWarning,
                stacklevel=3,
            )
        self.users_, self.items_ = (pd.Index(last[name].unique()) for name in ("users", "items"))
        # One more user and one more item, without ratings, stand for all unknown ones.
        return NumberedRatings(
            _numbers(last["users"], self.users_),
            _numbers(last["items"], self.items_),
            np.searchsorted(self.levels_, last["ratings"].tolist()).astype(np.int64),
            n_users=len(self.users_) + 1,
            n_items=len(self.items_) + 1,
            n_levels=len(self.levels_),
        )


def _table(**columns: ArrayLike) -> pd.DataFrame:
    """Put the columns side by side, complete, and all but the ratings as text."""
    arrays = {name: np.asarray(column, dtype=object) for name, column in columns.items()}
    shapes = {array.shape for array in arrays.values()}
    if len(shapes) > 1 or len(shapes.pop()) != 1:
        found = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"The shapes are {found}. Give flat lists of one length.")
    for name, array in arrays.items():
        if (missing := pd.isna(array)).any():
            raise InputError(f"{name}[{missing.argmax()}] is missing. Fill it in, or drop the row.")
    return pd.DataFrame(arrays).astype({name: str for name in arrays if name != "ratings"})


def _numbers(names: pd.Series | pd.Index, known: pd.Index) -> Ints:
    """Return each name's place in `known`. Unknown ones get the place after the last."""
    places = known.get_indexer(pd.Index(names)).astype(np.int64)
    return np.where(places < 0, len(known), places)


def _evidence(items: ArrayLike, likelihoods: ArrayLike, n_levels: int) -> tuple[pd.Index, Floats]:
    """Return the distinct items, and their (items, levels) likelihoods, with a largest of 1."""
    places, distinct = pd.factorize(_table(rated_items=items)["rated_items"])
    rows = np.asarray(likelihoods, dtype=np.float64)
    if rows.size == len(places) == 0:
        return distinct, np.empty((0, n_levels))
    if rows.shape != (len(places), n_levels):
        raise InputError(
            f"likelihoods has the shape {rows.shape}. Give {(len(places), n_levels)}: "
            "a row for each rated item, and a column for each of levels_."
        )
    if (bad := ~(np.isfinite(rows) & (rows >= 0)).all(axis=1)).any():
        raise InputError(
            f"likelihoods[{bad.argmax()}] is {rows[bad.argmax()].tolist()}. Give finite numbers "
            "from 0, or leave out an item about which nothing is known."
        )
    logs = np.zeros((len(distinct), n_levels))
    with np.errstate(divide="ignore"):
        np.add.at(logs, places, np.log(rows))
    peaks = logs.max(axis=1, keepdims=True)
    if np.isinf(peaks).any():
        raise InputError(
            f"The likelihoods of item {distinct[int(peaks.argmin())]!r} rule out every level. "
            "Give it one rating, or leave it out."
        )
    return distinct, np.exp(logs - peaks)
