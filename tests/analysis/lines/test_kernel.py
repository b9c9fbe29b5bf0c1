import itertools
import math

import numpy as np
import pytest

from relgaze._core.lines import decode
from relgaze.analysis.lines.drift import Drift
from relgaze.analysis.lines.moves import Moves

pytestmark = pytest.mark.c_core


def random_model(T, L, K, W=None):
    W = W or L
    random = np.random.default_rng(T + L + K)
    moves = Moves(*map(random.random, [L, (T, W), (T, W), (T, W), L, L, L, None, T, T]))
    drift = Drift(
        walks=random.random((2, K, K)),
        walk_rows=random.integers(2, size=T),
        heights=random.random((4, K)),
        follows=random.random(T),
        fresh_rows=random.integers(-1, 4, (T, W)),
        follow_rows=random.integers(4, size=(T, W)),
    )
    return random.integers(L - W + 1, size=T), random.random((L, K)), moves, drift


def step_weight(first, moves, drift, t, before, after):
    (was_astray, i, k), (astray, j, m) = before, after
    if astray:
        return (moves.linger if was_astray else moves.leave)[t] * ((i, k) == (j, m))
    at = t, j - first[t]
    if at[1] not in range(moves.stay.shape[1]) or drift.fresh_rows[at] < 0:
        return 0
    fresh, nearby = drift.heights[drift.fresh_rows[at], m], moves.nearby[abs(i - j)]
    if was_astray:
        resume = moves.resume[i] * nearby + moves.returns * (i == j)
        return moves.land[at] * resume * fresh * (k == m)
    weight = (moves.land[at] * moves.jump[i] * nearby + moves.sweep[at] * (j == i + 1)) * fresh
    if i == j:
        follow = drift.heights[drift.follow_rows[at], m]
        weight += moves.stay[at] * (drift.follows[t] * follow + (1 - drift.follows[t]) * fresh)
    return weight * drift.walks[drift.walk_rows[t], k, m]


def on_all_lines(first, on_band, L):
    on_line = np.zeros((len(first), L))
    np.put_along_axis(on_line, first[:, None] + np.arange(on_band.shape[1]), on_band, axis=1)
    return on_line


@pytest.mark.parametrize(
    ("T", "L", "K", "W"),
    [(1, 1, 1, 1), (4, 3, 1, 3), (3, 2, 2, 2), (2, 2, 5, 2), (3, 1, 6, 1), (3, 5, 1, 2)],
)
def test_equals_the_sum_over_every_path(T, L, K, W):
    first, start, moves, drift = model = random_model(T, L, K, W)
    states = list(itertools.product([False, True], range(L), range(K)))
    total, expected = 0, np.zeros((T, L))
    for origin in states[L * K :]:
        for path in itertools.product(states, repeat=T):
            steps = enumerate(itertools.pairwise([origin, *path]))
            weight = math.prod(step_weight(first, moves, drift, t, *step) for t, step in steps)
            weight *= start[origin[1:]] * moves.end[path[-1][1]]
            total += weight
            for t, (astray, line, _) in enumerate(path):
                expected[t, line] += weight * (not astray)

    on_band = np.empty((T, W))
    assert decode(*model, -math.inf, on_band) == pytest.approx(math.log(total))
    np.testing.assert_allclose(on_all_lines(first, on_band, L), expected / total, atol=1e-12)


def test_dropping_unlikely_lines_and_finding_them_again_equals_dense_matrices():
    T, L, K, W = 60, 9, 2, 3
    first, start, moves, drift = model = random_model(T, L, K, W)
    # Strays die out within a few steps, and then are born again as the band comes back.
    moves.linger[:] *= 1e-6
    drift.fresh_rows[:, 0] = 0
    states = list(itertools.product([False, True], range(L), range(K)))
    steps = [
        np.array([[step_weight(first, moves, drift, t, a, b) for b in states] for a in states])
        for t in range(T)
    ]
    forward = list(itertools.accumulate(steps, np.matmul, initial=np.append(0 * start, start)))
    end = np.tile(np.repeat(moves.end, K), 2)
    backward = list(itertools.accumulate(steps[::-1], lambda b, step: step @ b, initial=end))
    total = forward[-1] @ end
    expected = (np.array(forward) * backward[::-1] / total)[1:, : L * K].reshape(T, L, K)

    on_band = np.empty((T, W))
    assert decode(*model, -math.inf, on_band) == pytest.approx(math.log(total), abs=1e-10)
    np.testing.assert_allclose(on_all_lines(first, on_band, L), expected.sum(axis=2), atol=1e-11)


def test_an_unlikely_or_impossible_model_is_not_decoded():
    first, start, moves, drift = random_model(3, 2, 2)
    on_line = np.full((3, 2), -1.0)
    assert math.isfinite(decode(first, start, moves, drift, 100.0, on_line))
    assert decode(first, 0 * start, moves, drift, -math.inf, on_line) == -math.inf
    assert (on_line == -1).all()


@pytest.mark.parametrize("rows", ["walk_rows", "fresh_rows", "follow_rows"])
@pytest.mark.parametrize("row", [-2, 4])
def test_a_row_outside_its_table_is_refused(rows, row):
    first, start, moves, drift = random_model(3, 2, 2)
    getattr(drift, rows)[-1] = row
    with pytest.raises(ValueError, match="no such"):
        decode(first, start, moves, drift, 0.0, np.empty((3, 2)))


@pytest.mark.parametrize("line", [-1, 3])
def test_a_band_outside_the_lines_is_refused(line):
    first, *model = random_model(3, 4, 2, W=2)
    first[-1] = line
    with pytest.raises(ValueError, match="no such band"):
        decode(first, *model, 0.0, np.empty((3, 2)))


def test_a_wrong_shape_is_refused():
    with pytest.raises(ValueError, match="on_line has the wrong shape"):
        decode(*random_model(3, 2, 2), 0.0, np.empty((2, 2)))
