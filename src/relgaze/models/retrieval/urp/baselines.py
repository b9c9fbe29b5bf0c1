"""What the model must beat: regressions with an effect for each item, and for each user.

Each kind of effect has its own normal prior, whose width is chosen by five-fold cross-validation
within the training ratings. An unknown user or item has no effect.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.preprocessing import OneHotEncoder

from relgaze.data.arrays import Bools, Floats
from relgaze.models.retrieval.urp.ratings import random_folds
from relgaze.models.retrieval.urp.selection import FEWEST_RATINGS, descend

_WIDTHS = tuple(2 ** (step / 2) for step in range(-10, 7))
_START = 2**-0.5

_Predictor = Callable[[sparse.csr_matrix, Floats, sparse.csr_matrix], Floats]


def predict_baselines(
    known: pd.DataFrame, ratings: Floats, liked: Bools, wanted: pd.DataFrame, seed: int
) -> dict[str, Floats]:
    """Return each baseline's P(liked), (wanted,). Both tables have the columns `user` and `item`.

    `whole_scale` is there if the ratings say more than liked or not. It stacks `users_and_items`
    with a ridge regression of the ratings, by logistic regression on out-of-fold predictions.
    """
    targets = liked.astype(np.float64)
    loss = partial(log_loss, labels=[0, 1])
    _, by_item = _tuned(_logistic, loss, known[["item"]], targets, wanted[["item"]], seed)
    by_both = _tuned(_logistic, loss, known, targets, wanted, seed)
    predictions = {
        "base_rate": np.full(len(wanted), (liked.sum() + 1) / (len(liked) + 2)),
        "items": by_item,
        "users_and_items": by_both[1],
    }
    if len(np.unique(ratings)) > 2 and len(known) >= FEWEST_RATINGS:
        standard = (ratings - ratings.mean()) / ratings.std()
        by_ridge = _tuned(_ridge, mean_squared_error, known, standard, wanted, seed)
        held_out, new = (
            sparse.csr_matrix(np.column_stack([logit(p_liked), rating]))
            for p_liked, rating in zip(by_both, by_ridge, strict=True)
        )
        predictions["whole_scale"] = _logistic(held_out, targets, new)
    return predictions


def _tuned(
    predict: _Predictor,
    loss: Callable[[Floats, Floats], float],
    known: pd.DataFrame,
    targets: Floats,
    wanted: pd.DataFrame,
    seed: int,
) -> tuple[Floats, Floats]:
    """Predict `known` out of fold, and `wanted`, under the best widths."""
    encoder = OneHotEncoder(handle_unknown="ignore").fit(known)
    design, sizes = encoder.transform(known), [len(names) for names in encoder.categories_]

    def scaling(widths: tuple[float, ...]) -> sparse.dia_matrix:
        # Under one penalty, a column scaled by w has a prior w times as wide.
        return sparse.diags(np.repeat(widths, sizes))

    @cache
    def out_of_fold(widths: tuple[float, ...]) -> Floats:
        rows, predicted = design @ scaling(widths), np.full(len(targets), targets.mean())
        for kept, held in random_folds(len(targets), seed):
            if len(kept):
                predicted[held] = predict(rows[kept], targets[kept], rows[held])
        return predicted

    best = (_START,) * len(sizes)
    if len(known) >= FEWEST_RATINGS:
        for at in 2 * [*range(len(sizes))]:
            line = [(*best[:at], width, *best[at + 1 :]) for width in _WIDTHS]
            best = descend(line, best, lambda widths: loss(targets, out_of_fold(widths)))
    scale = scaling(best)
    return out_of_fold(best), predict(design @ scale, targets, encoder.transform(wanted) @ scale)


def _logistic(rows: sparse.csr_matrix, liked: Floats, wanted: sparse.csr_matrix) -> Floats:
    # Two blank rows, one liked and one not, as in Laplace's rule: a fold may lack a class.
    padded = sparse.vstack([rows, sparse.csr_matrix((2, rows.shape[1]))])
    model = LogisticRegression(solver="newton-cg", tol=1e-6).fit(padded, np.append(liked, [0, 1]))
    return np.asarray(model.predict_proba(wanted)[:, 1])


def _ridge(rows: sparse.csr_matrix, ratings: Floats, wanted: sparse.csr_matrix) -> Floats:
    return np.asarray(Ridge().fit(rows, ratings).predict(wanted))
