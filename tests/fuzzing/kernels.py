"""Odd shapes and values for the C. Sanitizers judge these cases: see docs/checks.md."""

import os
import warnings
from contextlib import suppress
from random import Random
from unittest import mock

import numpy as np

from relgaze._core import asc, fixations, hmm, lines, urp
from relgaze.models import HMMClassifier
from tests.fuzzing import samples
from tests.fuzzing.mutations import mutated

_ODD = [0, -1, np.nan, np.inf, -np.inf, 1e308, -1e308, 1e18, 5e-324, 1e-300]
_ASC = samples.asc()["gaze.asc"].encode()[:2500]


def _spoiled(random, values, odd=_ODD, chance=0.3):
    """Some arrays get a few odd values, and some nothing else."""
    if random.random() < chance:
        where = random.random(values.shape) < random.choice([0.02, 0.3, 1])
        values[where] = random.choice(random.choice(odd, 2), where.sum())
    return values


def _floats(random, *shape):
    return _spoiled(random, random.random(shape), chance=0.1)


def _indices(random, limit, *shape):
    values = random.integers(max(limit, 1), size=shape)
    return _spoiled(random, values, [-1, -2, limit, 2**62, -(2**63)], chance=0.05)


def _sizes(random, count):
    return random.choice([0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 17], count).tolist()


def scan_asc(random):
    text, draw = _ASC, Random(int(random.integers(2**62)))
    for _ in range(4):
        text = mutated("a.asc", text, draw)
    text, start, (rows, others) = text + b"\n", 0, random.integers(1, 40, 2)
    arrays = np.empty((7, rows)), *np.empty((2, rows), np.uint8), np.empty((others, 3), np.int64)
    while start < len(text):
        stop, n_rows, n_others = asc.scan(text, start, *(each.copy() for each in arrays))
        assert start < stop <= len(text)
        assert n_rows <= rows
        assert n_others <= others
        start = stop


def detect_fixations(random):
    n = random.choice([0, 1, 2, 5, 60, 700, 3000])
    time = np.cumsum(random.choice(random.choice([0, -1, 1e-9, 0.5, 1, 4, 17, 1e9], 2), n))
    time = _spoiled(random, time if random.random() < 0.4 else 2.0 * np.arange(n))
    x, y = (
        _spoiled(random, np.repeat(random.normal(500, 90, 30), 100)[:n] + random.normal(0, 1, n))
        for _ in "xy"
    )
    *scale, threshold, window = _spoiled(random, np.array([40.0, 40, 30, 12]))
    fixations.combine(np.full(5, np.nan), time, x, y, np.empty(n))
    with suppress(ValueError):
        detector = fixations.new_detector(int(random.integers(3)), tuple(scale), threshold, window)
        for part in np.split(np.arange(n), np.sort(random.integers(n + 1, size=3))):
            fixations.push(detector, time[part], x[part], y[part], random.random() < 0.3)


def decode_lines(random):
    T, L, K = _sizes(random, 3)
    W = random.integers(min(L, 1), L + 1)
    drift = (
        *(_floats(random, 2, K, K), _indices(random, 2, T), _floats(random, 4, K)),
        *(_floats(random, T), _indices(random, 4, T, W), _indices(random, 4, T, W)),
    )
    by_line = (_floats(random, *shape) for shape in [(L,), *[(T, W)] * 3, *[(L,)] * 3])
    moves = (*by_line, *_floats(random, 1), _floats(random, T), _floats(random, T))
    first, start = _indices(random, L - W + 1, T), _floats(random, L, K)
    with suppress(ValueError):
        lines.decode(first, start, moves, drift, -np.inf, np.empty((T, W)))


def sample_attitudes(random):
    N, U, items, V, K = _sizes(random, 5)
    K = random.choice([K, K, K, 256, 257])
    ratings = tuple(_indices(random, limit, N) for limit in (U, items, V))
    priors = _floats(random, K), _floats(random, items, V, K)
    attitudes = _indices(random, K, N).astype(np.uint8)
    with suppress(ValueError):
        urp.sweep(ratings, priors, 3, 1, attitudes, (np.empty((U, K)), np.empty((items, V, K))))
    with suppress(ValueError):
        urp.fold_in(_floats(random, N, K), priors[0], 2, 3, 1, np.empty(K))


def pack_columns(random):
    B, L, K, n_rows = _sizes(random, 4)
    starts = np.cumsum([0, *random.integers(1, 5, B)])
    lanes = _indices(random, n_rows + 1, B, L), _indices(random, n_rows + 1, B, L), starts
    column = _floats(random, n_rows) if random.random() < 0.8 else None, *_floats(random, 2)
    with suppress(ValueError):
        hmm.pack_column(lanes, column, np.empty((starts[-1], K, L)), *_indices(random, K, 1))


def fit_hmms(random):
    n_states, n_features, n_classes = random.integers(1, [10, 5, 4]).tolist()
    lengths = random.choice([1, 1, 2, 3, 8, 9, 40, 1500], random.choice([2, 3, 9, 17]))
    rows = _spoiled(random, random.normal(size=(lengths.sum(), n_features)), [*_ODD[:3], 1e18])
    sequences = np.split(rows, lengths.cumsum()[:-1])
    model = HMMClassifier(
        n_states,
        str(random.choice(["em", "dem"])),
        end_state=bool(random.integers(2)),
        max_iter=2,
        n_threads=int(random.integers(1, 3)),
        random_state=0,
    )
    path = str(random.choice(list(hmm.instruction_sets())))
    with mock.patch.dict(os.environ, RELGAZE_INSTRUCTION_SET=path), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        model.fit(sequences, np.arange(len(lengths)) % (n_classes + 1))
        scale = random.choice([1, 1e-18, 1e18])
        assert np.isfinite(model.predict_proba([scale * each for each in sequences])).all()


KERNELS = {
    "c-asc": scan_asc,
    "c-fixations": detect_fixations,
    "c-lines": decode_lines,
    "c-urp": sample_attitudes,
    "c-packing": pack_columns,
    "c-hmm": fit_hmms,
}
