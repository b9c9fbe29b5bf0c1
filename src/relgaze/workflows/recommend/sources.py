"""The sources that judge a title by what a person made of other titles.

To add one, write a class like these and name it in `SOURCES`. Holding out, mixing and printing
follow from that.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from relgaze.data.arrays import Floats
from relgaze.models.retrieval.query import ImplicitQuery
from relgaze.models.retrieval.urp import UserRatingProfile
from relgaze.workflows.recommend.evidence import Evidence

# Log odds for a match of one standard deviation, until a fitted mixture says otherwise.
_QUERY_WEIGHT = 0.5
_TUNED = ("n_attitudes", "user_strength", "item_strength")


class Recommender(Protocol):
    """It will be asked about `users`, and may know their picks only from `feedback`.

    Attributes:
        needs: completes "It needs ...", for when it has nothing to say.
    """

    needs: str

    def __init__(self, evidence: Evidence, users: Sequence[str], texts: Sequence[str]) -> None:
        """`texts` are those of all that is to be ranked."""

    def chances(self, user: str, feedback: pd.DataFrame, targets: pd.DataFrame) -> Floats:
        """(targets,). That the user likes each, or NaN where the source cannot say.

        Both tables have `item` and `text`. `feedback["liked"]` is a pick, or a chance from gaze.
        """


class Ratings:
    """A User Rating Profile model of everyone else, into which the user is folded."""

    needs = "other people's likes and dislikes of what is ranked"

    def __init__(self, evidence: Evidence, users: Sequence[str], texts: Sequence[str]) -> None:
        self._ratings = evidence.history.dropna(subset="liked")
        self._base_rate = evidence.base_rate
        self._models: dict[str, UserRatingProfile] = {}
        self._settings: dict[str, Any] = {}
        # Tuning is most of a fit. It can be shared if it sees none of the users' picks.
        outsiders = self._ratings[~self._ratings["user"].isin(users)]
        if outsiders["user"].nunique() >= 2 * len(users) > 2 and outsiders["liked"].std() > 0:
            tuned = self._fit(outsiders)
            self._settings = {name: getattr(tuned, f"{name}_") for name in _TUNED}

    def chances(self, user: str, feedback: pd.DataFrame, targets: pd.DataFrame) -> Floats:
        others = self._ratings[self._ratings["user"] != user]
        is_rated = targets["item"].isin(others["item"].unique()).to_numpy()
        chances = np.full(len(targets), np.nan)
        if not is_rated.any() or others["liked"].nunique() < 2:
            return chances
        if user not in self._models:
            self._models[user] = self._fit(others)
        liked = feedback["liked"].to_numpy(float)
        # Dividing by the prior that gaze's chance holds leaves p(gaze | level), up to a factor.
        likelihoods = np.column_stack([1 - liked, liked]) / [1 - self._base_rate, self._base_rate]
        folded = self._models[user].fold_in(
            feedback["item"], likelihoods, targets["item"][is_rated]
        )
        chances[is_rated] = folded[:, 1]
        return chances

    def _fit(self, ratings: pd.DataFrame) -> UserRatingProfile:
        model = UserRatingProfile(**self._settings)
        return model.fit(ratings["user"], ratings["item"], ratings["liked"])


class Query:
    """How well a title matches the implicit query, against the titles that it was not made of."""

    needs = "texts of which some were liked more than others, and that share words with the rest"

    def __init__(self, evidence: Evidence, users: Sequence[str], texts: Sequence[str]) -> None:
        known = [*evidence.titles["text"], *evidence.history["text"].dropna()]
        self._pool = list(dict.fromkeys(known))
        self._base_rate = evidence.base_rate
        self._query = ImplicitQuery().fit(list(dict.fromkeys([*known, *texts])))

    def chances(self, user: str, feedback: pd.DataFrame, targets: pd.DataFrame) -> Floats:
        read = feedback.dropna(subset="text")
        read_texts = set(read["text"])
        texts = [*targets["text"], *(text for text in self._pool if text not in read_texts)]
        scores = self._query.score(read["text"].tolist(), read["liked"].to_numpy(float), texts)
        own, usual = np.split(scores, [len(targets)])
        if not own.any():
            return np.full(len(targets), np.nan)
        spread = np.sqrt(np.mean(np.square(usual if usual.any() else own)))
        # A near copy of a title lies far out, and arcsinh keeps it from seeming certain.
        chances = expit(logit(self._base_rate) + _QUERY_WEIGHT * np.arcsinh(own / spread))
        return np.where(targets["text"].isna(), np.nan, chances)

    def words(self, feedback: pd.DataFrame, n: int) -> list[str]:
        """The query's `n` strongest words."""
        read = feedback.dropna(subset="text")
        found = self._query.top_words(read["text"].tolist(), read["liked"].to_numpy(float), n)
        return [word for word, _ in found]


SOURCES: dict[str, type[Recommender]] = {"ratings": Ratings, "query": Query}
