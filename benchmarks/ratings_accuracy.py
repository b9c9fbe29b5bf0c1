"""The User Rating Profile model against its baselines, on MovieTweetings with liked from 8.

Run: python -m benchmarks.ratings_accuracy
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, log_loss
from threadpoolctl import threadpool_limits

from benchmarks.harness import print_machine, print_table, shared_data
from relgaze.data.arrays import Floats
from relgaze.models.retrieval.urp import UserRatingProfile
from relgaze.workflows.ratings.evaluation import Split, evaluate_ratings, split_ratings

LIKED_FROM = 8
SEEDS = range(5)
N_NEWCOMERS = 100


def movietweetings() -> Path:
    return shared_data() / "movietweetings" / "ratings.dat"


def from_liked_alone(split: Split, seed: int) -> Floats:
    train, test = split.train, split.test
    model = UserRatingProfile(random_state=seed)
    model.fit(train["user"], train["item"], train["rating"] >= LIKED_FROM)
    return model.predict_proba(test["user"], test["item"])[:, 1]


def folded_in(split: Split, settings: dict[str, float]) -> Floats:
    """For the users of `split.test`, from a model that was fitted without them."""
    train, test = split.train, split.test
    others = train[~train["user"].isin(test["user"])]
    model = UserRatingProfile().set_params(**settings)
    model.fit(others["user"], others["item"], others["rating"])
    p_liked = pd.Series(np.nan, test.index)
    for user, wanted in test.groupby("user"):
        own = train[train["user"] == user]
        one_hot = own["rating"].to_numpy()[:, None] == model.levels_
        proba = model.fold_in(own["item"], one_hot, wanted["item"])
        p_liked[wanted.index] = proba[:, model.levels_ >= LIKED_FROM].sum(axis=1)
    return p_liked.to_numpy(np.float64)


def scores(split: Split, p_liked: Floats) -> tuple[float, float]:
    liked = split.test["rating"] >= LIKED_FROM
    return 100 * accuracy_score(liked, p_liked > 0.5), np.exp(log_loss(liked, p_liked))


def main() -> None:
    print_machine()
    results, newcomers, choices = defaultdict(list), defaultdict(list), []
    for seed in SEEDS:
        split = split_ratings(movietweetings(), LIKED_FROM, seed=seed)
        done = evaluate_ratings(split, LIKED_FROM, seed=seed)
        ours = {"URP": done.p_liked, "URP, liked or not alone": from_liked_alone(split, seed)}
        for name, p_liked in {**ours, **done.baselines}.items():
            results[name].append(scores(split, p_liked))
        names = ("n_attitudes", "user_strength", "item_strength")
        chosen = {name: getattr(done.model, f"{name}_") for name in names}
        choices.append([seed, *chosen.values()])

        users = split.test["user"]
        is_new = users.isin(users.drop_duplicates().sample(N_NEWCOMERS, random_state=seed))
        theirs = replace(split, test=split.test[is_new])
        newcomers["In training"].append(scores(theirs, done.p_liked[is_new]))
        newcomers["Folded in"].append(scores(theirs, folded_in(theirs, chosen)))

    for title, table in {"A random fifth": results, f"{N_NEWCOMERS} users": newcomers}.items():
        print_table(
            f"{title}, seeds {SEEDS[0]} to {SEEDS[-1]}",
            ["Model", "Accuracy %", "Perplexity", "Its range"],
            (
                [
                    name,
                    f"{accuracy.mean():.1f}",
                    f"{perplexity.mean():.3f}",
                    f"{perplexity.min():.3f} to {perplexity.max():.3f}",
                ]
                for name, runs in table.items()
                for accuracy, perplexity in [np.transpose(runs)]
            ),
        )
    print_table("Chosen", ["Seed", "Attitudes", "User strength", "Item strength"], choices)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
