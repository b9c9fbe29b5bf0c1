"""The joint density classifiers on PASCAL's sentence averages: held-out scores, and mixing.

Run: python -m benchmarks.density
"""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.harness import pascal_batch, print_machine, print_table
from relgaze.data.arrays import Floats, Ints
from relgaze.models import LinearDiscriminantClassifier, MixtureClassifier, NaiveBayesClassifier
from relgaze.models.baselines import LinearDiscriminant
from relgaze.models.evaluation.splits import make_folds

KINDS = (NaiveBayesClassifier, LinearDiscriminantClassifier, MixtureClassifier)
CRITERIA = ("joint", "conditional")
SAMPLED_ROWS, SAMPLED_FEATURES = 200, 6


def scores(X: Floats, y: Ints, folds: list[tuple[Ints, Ints]]) -> Iterator[list[object]]:
    models = [
        (kind(criterion, random_state=0), criterion) for kind in KINDS for criterion in CRITERIA
    ]
    peers = [GaussianNB(), LinearDiscriminantAnalysis(), LogisticRegression(max_iter=1000)]
    for model, criterion in [*models, *((peer, "scikit-learn") for peer in peers)]:
        pipeline = make_pipeline(SimpleImputer(), StandardScaler(), model)
        found = cross_validate(pipeline, X, y, cv=folds, scoring=["accuracy", "neg_log_loss"])
        accuracy, loss = found["test_accuracy"].mean(), -found["test_neg_log_loss"].mean()
        yield [f"`{type(model).__name__}`", criterion, f"{accuracy:.1%}", f"{loss:.3f}"]


def mixing(X: Floats, y: Ints) -> Iterator[list[object]]:
    complete = np.flatnonzero(~np.isnan(X).any(axis=1))
    rows = np.random.default_rng(0).choice(complete, SAMPLED_ROWS, replace=False)
    for kind in KINDS:
        for criterion in CRITERIA:
            model = kind(criterion, "hmc", prior_strength=10, n_draws=250, random_state=0)
            found = model.fit(X[rows, :SAMPLED_FEATURES], y[rows]).diagnostics_
            size = min(found.bulk_ess, found.tail_ess)
            yield [
                f"`{kind.__name__}`",
                criterion,
                f"{model.chains_.passes:,}",
                f"{found.r_hat:.2f}",
                f"{size:.0f}",
                found.divergences,
            ]


def main() -> None:
    print_machine()
    batch = pascal_batch()
    X = batch.means(LinearDiscriminant.feature_names)
    y = batch.index["label"].factorize(sort=True)[0]
    folds = [(fold.train, fold.test) for fold in make_folds(batch)]
    print_table(
        "Held-out items", ["Model", "Criterion", "Accuracy", "Log loss"], scores(X, y, folds)
    )
    warnings.simplefilter("ignore", ConvergenceWarning)  # The table says as much.
    header = ["Model", "Criterion", "Passes", "Worst R-hat", "Worst ESS", "Divergences"]
    print_table("Mixing", header, mixing(X, y))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
