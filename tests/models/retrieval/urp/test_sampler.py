"""The sampler and the fold-in against sums over every assignment of attitudes."""

import _thread
import signal
import threading
from itertools import accumulate, product

import numpy as np
import pytest
from scipy.special import gammaln, softmax

from relgaze._core import urp as core
from relgaze.models.retrieval.urp.posterior import Draws
from relgaze.models.retrieval.urp.prior import Hyperparameters, Prior
from relgaze.models.retrieval.urp.ratings import NumberedRatings
from relgaze.models.retrieval.urp.sampler import Chain

pytestmark = [pytest.mark.long, pytest.mark.c_core]

ROWS = [(0, 0, 2), (0, 1, 0), (1, 0, 2), (1, 1, 1), (2, 0, 0)]
RATINGS = NumberedRatings(*np.array(ROWS, np.int64).T.copy(), n_users=4, n_items=3, n_levels=3)
PRIOR = Prior(
    Hyperparameters(2, user_strength=1.0, item_strength=1.5),
    shares=np.array([0.3, 0.7]),
    habits=np.array([[0.6, 0.1], [0.3, 0.2], [0.1, 0.7]]),
    effects=np.array([0.4, -0.5, 0.0]),
    effect_variance=1.0,
    scores=np.array([-1.0, 0.0, 1.0]),
)


def log_polya(counts, prior):
    """The log probability of sequences with these counts, along axis 1."""
    prior = np.broadcast_to(prior, counts.shape)
    cells = gammaln(prior + counts) - gammaln(prior)
    return cells.sum() - (gammaln((prior + counts).sum(1)) - gammaln(prior.sum(1))).sum()


def log_joint(rows, attitudes):
    by_user, by_item = np.zeros((4, 2)), np.zeros((3, 3, 2))
    for (user, item, level), attitude in zip(rows, attitudes, strict=True):
        by_user[user, attitude] += 1
        by_item[item, level, attitude] += 1
    return log_polya(by_user, PRIOR.of_users) + log_polya(by_item, PRIOR.of_items)


def probability(rows, fixed=()):
    """Of the ratings and the first attitudes, with the other attitudes summed over."""
    free = product(range(2), repeat=len(rows) - len(fixed))
    return sum(np.exp(log_joint(rows, (*fixed, *rest))) for rest in free)


def draws(n_draws):
    return Chain(RATINGS, PRIOR, np.zeros(len(ROWS), np.uint8), seed=1).draw(n_draws)


def test_assignments_are_drawn_as_often_as_the_posterior_says():
    exact = softmax([log_joint(ROWS, each) for each in product(range(2), repeat=len(ROWS))])
    numbers = draws(30_000).attitudes @ 2 ** np.arange(len(ROWS))[::-1]
    found = np.bincount(numbers, minlength=len(exact)) / len(numbers)
    assert (np.abs(found - exact) < 4 * np.sqrt(exact / len(numbers))).all()


def test_predictions_are_the_posterior_predictive():
    pairs = [(2, 1), (0, 2), (3, 0), (3, 2)]  # User 3 and item 2 have no rating.
    exact = [[probability([*ROWS, (*pair, level)]) for level in range(3)] for pair in pairs]
    found = draws(5_000).predict(*np.transpose(pairs))
    np.testing.assert_allclose(found, np.array(exact) / probability(ROWS), atol=0.006)


@pytest.mark.parametrize(
    "likelihoods",
    [
        pytest.param([[0, 0, 1], [0, 0, 1]], id="explicit"),
        pytest.param([[0.9, 0.3, 0.1], [5, 1, 0]], id="uncertain"),
        pytest.param([[1, 1, 1], [1, 1, 1]], id="uninformative"),
    ],
)
def test_folding_in_sums_over_the_new_ratings_and_their_attitudes(likelihoods):
    likelihoods, attitudes = np.array(likelihoods, float), (1, 0, 1, 1, 0)
    exact = np.zeros(3)
    for first, second, level in product(range(3), repeat=3):
        rows = [*ROWS, (3, 0, first), (3, 1, second), (3, 2, level)]
        exact[level] += (
            likelihoods[0, first] * likelihoods[1, second] * probability(rows, attitudes)
        )
    repeated = Draws(RATINGS, PRIOR, np.tile(np.uint8(attitudes), (1_000, 1)))
    found = repeated.fold_in(np.array([0, 1]), likelihoods, np.array([2]), seed=2)
    np.testing.assert_allclose(found[0], exact / exact.sum(), atol=0.005)


def splitmix(state):
    while True:
        bits = state = (state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        yield ((bits ^ bits >> 31) >> 11) / 2**53


def test_a_seed_fixes_every_draw():
    chain, expected = Chain(RATINGS, PRIOR, np.zeros(len(ROWS), np.uint8), 7), [0] * len(ROWS)
    uniforms = splitmix(7)
    for _ in range(50):
        for n in range(len(ROWS)):
            logs = [log_joint(ROWS, [*expected[:n], k, *expected[n + 1 :]]) for k in range(2)]
            point = next(uniforms)
            expected[n] = sum(edge <= point for edge in accumulate(softmax(logs)))
        chain.sweep(1)
        assert chain.attitudes.tolist() == expected


def sweep(n_sweeps=1, **changes):
    given = {
        "users": RATINGS.users,
        "items": RATINGS.items,
        "levels": RATINGS.levels,
        "user_prior": PRIOR.of_users,
        "item_prior": PRIOR.of_items,
        "attitudes": np.zeros(5, np.uint8),
        "user_counts": np.zeros((4, 2)),
        "item_counts": np.zeros((3, 3, 2)),
    }
    arrays = list((given | changes).values())
    core.sweep(arrays[:3], arrays[3:5], n_sweeps, 0, arrays[5], arrays[6:])


def fold_in(n_sweeps=1, evidence=((1.0, 2.0),)):
    evidence = np.array(evidence)
    width = evidence.shape[1]
    core.fold_in(evidence, np.ones(width), 0, n_sweeps, 0, np.zeros(width))


@pytest.mark.parametrize(
    ("call", "changes", "message"),
    [
        (sweep, {"users": np.full(5, 4)}, "no such user"),
        (sweep, {"users": np.full(5, -1)}, "no such user"),
        (sweep, {"items": np.full(5, 3)}, "no such item"),
        (sweep, {"items": np.full(5, -1)}, "no such item"),
        (sweep, {"levels": np.full(5, 3)}, "no such level"),
        (sweep, {"levels": np.full(5, -1)}, "no such level"),
        (sweep, {"attitudes": np.full(5, 2, np.uint8)}, "no such attitude"),
        (sweep, {"items": np.zeros(4, np.int64)}, "wrong shape"),
        (sweep, {"users": np.zeros(5, np.int32)}, "int64"),
        (sweep, {"item_counts": np.zeros((3, 2, 2))}, "wrong shape"),
        (sweep, {"user_prior": np.array([1, np.nan])}, "positive"),
        (sweep, {"item_prior": np.zeros((3, 3, 2))}, "positive"),
        (sweep, {"n_sweeps": -1}, "negative"),
        (fold_in, {"n_sweeps": 0}, "a sweep"),
        (fold_in, {"evidence": [[1, np.inf]]}, "positive"),
        (fold_in, {"evidence": np.ones((1, 257))}, "1 to 256"),
        (fold_in, {"evidence": np.ones((1, 0))}, "1 to 256"),
    ],
)
def test_the_binding_refuses_what_the_kernel_cannot_take(call, changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(**changes)


@pytest.mark.parametrize("call", [sweep, fold_in])
def test_other_threads_run_and_ctrl_c_is_heard(call, request):
    """Otherwise this would run for days."""
    # A job in the background starts with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    ctrl_c = threading.Timer(0.2, _thread.interrupt_main)
    ctrl_c.start()
    with pytest.raises(KeyboardInterrupt):
        call(n_sweeps=10**14)
    ctrl_c.join()
