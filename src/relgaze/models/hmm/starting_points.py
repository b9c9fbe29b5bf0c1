"""Where training starts, and where its prior is centred."""

import numpy as np
from scipy.spatial.distance import cdist

from relgaze.data.arrays import Floats, Ints
from relgaze.models.hmm.observations import Columns
from relgaze.models.hmm.structure import HMMParameters, Structure

_ROWS_CLUSTERED = 1000
_CLUSTERING_ROUNDS = 5
# Each row lends this much to the other states, so that none starts empty or without variance.
_SHARED_WEIGHT = 0.05


def pooled_parameters(structure: Structure, data: Columns, labels: Ints) -> Floats:
    """Return the model in which gaze says nothing: every state of every class fits all the data."""
    n_classes, n_states, end_state = structure.topology
    moves = np.full((n_classes, n_states, n_states + end_state), 1 / n_states)
    if end_state:
        ending = len(labels) / (data.lengths.sum() + 1)
        moves *= 1 - ending
        moves[..., -1] = ending
    sums = data.totals()
    emissions = [
        # A Gaussian term is standardised by the usual values, so far outliers have no say here.
        np.array([0.0, 1.0]) if term.kind == "gaussian" else total / count
        for term, (total, count) in zip(structure.terms, data.by_term(sums), strict=True)
    ]
    pooled = HMMParameters(
        np.bincount(labels) / len(labels),
        np.full((n_classes, n_states), 1 / n_states),
        moves,
        [np.tile(means, (n_classes, n_states, 1)) for means in emissions],
    )
    return structure.space.project(structure.flatten(pooled))


def clustered_parameters(
    structure: Structure, data: Columns, labels: Ints, pooled: Floats, random: np.random.RandomState
) -> Floats:
    """Change `pooled` so that each class's states emit k-means clusters of some of its rows."""
    n_classes, n_states, _ = structure.topology
    sums = np.empty((n_classes, n_states, data.n_statistics))
    for label in range(n_classes):
        rows = np.flatnonzero((labels == label).repeat(data.lengths))
        if len(rows) > _ROWS_CLUSTERED:
            rows = random.choice(rows, _ROWS_CLUSTERED)
        sample = data.statistics(rows)
        sums[label] = _memberships(_coordinates(structure, data, sample), n_states, random) @ sample

    named = structure.unflatten(pooled)
    # One pooled observation stands in for a term that the sample lacks.
    emissions = [
        (total + means) / (count + 1)
        for means, (total, count) in zip(named.emissions, data.by_term(sums), strict=True)
    ]
    return structure.space.project(structure.flatten(named._replace(emissions=emissions)))


def _coordinates(structure: Structure, data: Columns, sample: Floats) -> Floats:
    """Return the sample in a space where each term weighs about the same.

    The shape is (rows, dimensions).
    """
    coordinates: list[Floats] = [np.zeros((len(sample), 1))]
    for term, (statistics, _) in zip(structure.terms, data.by_term(sample), strict=True):
        if term.kind == "gaussian":
            coordinates.append(statistics[:, :1].clip(-5, 5))
        else:
            coordinates.append(statistics / max(statistics.std(), 1))
    return np.ascontiguousarray(np.hstack(coordinates))


def _memberships(points: Floats, n_states: int, random: np.random.RandomState) -> Floats:
    """Return each row's weight in each cluster, with shape (states, rows)."""
    # The noise parts states that would otherwise be identical, and so stay identical.
    weights = _SHARED_WEIGHT * random.dirichlet(np.ones(n_states), len(points)).T
    if len(points) < n_states:
        return weights / _SHARED_WEIGHT
    centres = seed_centres(points, n_states, random)
    states = np.eye(n_states)
    for _ in range(_CLUSTERING_ROUNDS):
        nearest = states.take(cdist(points, centres, "sqeuclidean").argmin(axis=1), axis=1)
        sizes = nearest.sum(axis=1, keepdims=True)
        centres = np.where(sizes > 0, nearest @ points / np.maximum(sizes, 1), centres)
    return weights + (1 - _SHARED_WEIGHT) * nearest


def seed_centres(points: Floats, n_centres: int, random: np.random.RandomState) -> Floats:
    """Choose (centres, dimensions) by greedy k-means++ (Arthur and Vassilvitskii 2007).

    It draws as scikit-learn's does, whose checks of its input cost as much as many EM iterations.
    """
    chosen = [random.choice(len(points), p=np.full(len(points), 1 / len(points)))]
    distances = cdist(points[chosen], points, "sqeuclidean")[0]
    for _ in range(1, n_centres):
        draws = random.uniform(size=2 + int(np.log(n_centres))) * distances.sum()
        candidates = np.minimum(np.searchsorted(distances.cumsum(), draws), len(points) - 1)
        offered = np.minimum(distances, cdist(points[candidates], points, "sqeuclidean"))
        best = offered.sum(axis=1).argmin()
        chosen.append(candidates[best])
        distances = offered[best]
    return points[chosen]
