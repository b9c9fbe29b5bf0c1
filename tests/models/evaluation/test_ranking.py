from itertools import permutations

import numpy as np
import pytest

from relgaze.models.evaluation.ranking import rank_screens


def test_ties_are_guessed_as_over_every_order_of_the_screen():
    rng = np.random.default_rng(0)
    scores = rng.choice([0.2, 0.5, 0.5, np.nan], (40, 5))
    is_sought = rng.random((40, 5)) < 0.3
    is_sought[np.arange(40), rng.integers(5, size=40)] = True
    ranks = rank_screens(np.repeat(np.arange(40), 5), is_sought.ravel(), scores.ravel())
    for at, (own, sought) in enumerate(zip(np.nan_to_num(scores), is_sought, strict=True)):
        orders = [sorted(order, key=(-own).__getitem__) for order in permutations(range(5))]
        places = sought[np.array(orders)].argmax(axis=1) + 1
        assert ranks.first[at] == pytest.approx(np.mean(places == 1))
        assert ranks.reciprocal_rank[at] == pytest.approx(np.mean(1 / places))


def test_an_unread_answer_is_a_miss_however_low_the_others_score():
    ranks = rank_screens(np.zeros(3, int), np.arange(3) == 2, np.array([0.001, 0.009, np.nan]))
    assert np.concatenate(ranks) == pytest.approx([0, 1 / 3, 0.5])
