import itertools
import math

import numpy as np
import pytest

from relgaze._core.lines import decode
from relgaze.analysis.lines.drift import Drift
from relgaze.analysis.lines.moves import Moves

pytestmark = pytest.mark.c_core


def random_model(T, L, K):
    random = np.random.default_rng(T + L + K)
    moves = Moves(*map(random.random, [L, (T, L), (T, L), (T, L), (L, L), (L, L), T, T]))
    drift = Drift(
        walks=random.random((2, K, K)),
        walk_rows=random.integers(2, size=T),
        heights=random.random((4, K)),
        follows=random.random(T),
        fresh_rows=random.integers(-1, 4, (T, L)),
        follow_rows=random.integers(4, size=(T, L)),
    )
    return random.random((L, K)), moves, drift


def step_weight(moves, drift, t, before, after):
    (was_astray, i, k), (astray, j, m) = before, after
    if astray:
        return (moves.linger if was_astray else moves.leave)[t] * ((i, k) == (j, m))
    if drift.fresh_rows[t, j] < 0:
        return 0
    fresh = drift.heights[drift.fresh_rows[t, j], m]
    if was_astray:
        return moves.land[t, j] * moves.resume[i, j] * fresh * (k == m)
    weight = (moves.land[t, j] * moves.jump[i, j] + moves.sweep[t, j] * (j == i + 1)) * fresh
    if i == j:
        follow = drift.heights[drift.follow_rows[t, j], m]
        weight += moves.stay[t, j] * (drift.follows[t] * follow + (1 - drift.follows[t]) * fresh)
    return weight * drift.walks[drift.walk_rows[t], k, m]


@pytest.mark.parametrize(("T", "L", "K"), [(1, 1, 1), (4, 3, 1), (3, 2, 2), (2, 2, 5), (3, 1, 6)])
def test_equals_the_sum_over_every_path(T, L, K):
    start, moves, drift = random_model(T, L, K)
    states = list(itertools.product([False, True], range(L), range(K)))
    total, expected = 0, np.zeros((T, L))
    for first in states[L * K :]:
        for path in itertools.product(states, repeat=T):
            steps = enumerate(itertools.pairwise([first, *path]))
            weight = math.prod(step_weight(moves, drift, t, *step) for t, step in steps)
            weight *= start[first[1:]] * moves.end[path[-1][1]]
            total += weight
            for t, (astray, line, _) in enumerate(path):
                expected[t, line] += weight * (not astray)

    on_line = np.empty((T, L))
    assert decode(start, moves, drift, -math.inf, on_line) == pytest.approx(math.log(total))
    np.testing.assert_allclose(on_line, expected / total, atol=1e-12)


def test_an_unlikely_or_impossible_model_is_not_decoded():
    start, moves, drift = random_model(3, 2, 2)
    on_line = np.full((3, 2), -1.0)
    assert math.isfinite(decode(start, moves, drift, 100.0, on_line))
    assert decode(0 * start, moves, drift, -math.inf, on_line) == -math.inf
    assert (on_line == -1).all()


@pytest.mark.parametrize("rows", ["walk_rows", "fresh_rows", "follow_rows"])
@pytest.mark.parametrize("row", [-2, 4])
def test_a_row_outside_its_table_is_refused(rows, row):
    start, moves, drift = random_model(3, 2, 2)
    getattr(drift, rows)[-1] = row
    with pytest.raises(ValueError, match="no such"):
        decode(start, moves, drift, 0.0, np.empty((3, 2)))


def test_a_wrong_shape_is_refused():
    with pytest.raises(ValueError, match="on_line has the wrong shape"):
        decode(*random_model(3, 2, 2), 0.0, np.empty((2, 2)))
