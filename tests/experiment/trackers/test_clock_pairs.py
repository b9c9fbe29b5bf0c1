import math

import numpy as np
import pytest

from relgaze.experiment.clock import Clock
from relgaze.experiment.trackers.clock_pairs import ClockMap, ClockPair, read_pair


def test_the_least_delayed_reading_is_kept():
    clock, delays = Clock(math.inf), [30, 0.2, 8]

    def read():
        clock.sleep(delays[0] / 2)
        tracker_ms = clock.now() + 500
        clock.sleep(delays.pop(0) / 2)
        return tracker_ms

    assert read_pair(clock, read) == pytest.approx((30.1, 530.1, 0.1))


def test_an_hour_of_drift_and_jitter_is_followed_without_a_step():
    random, drift = np.random.default_rng(0), 1.0001
    clock_map, mapped = ClockMap(ClockPair(0, 0, 0)), []
    true_ms = np.arange(0, 3_600_000, 50.0).reshape(3600, -1)
    for second in true_ms:
        clock_map.follow(ClockPair(second[0] + random.uniform(-0.1, 0.1), second[0] * drift, 0.1))
        mapped.append(clock_map.to_session(second * drift))
    errors = (np.array(mapped) - true_ms).ravel()
    assert np.abs(errors).max() < 0.35
    assert np.abs(np.diff(errors)).max() < 0.02


def test_a_new_pair_leaves_earlier_times_as_they_were():
    clock_map, times = ClockMap(ClockPair(0, 100, 0)), np.arange(100, 1600.0)
    clock_map.follow(ClockPair(1002, 1100, 0))
    before = clock_map.to_session(times)
    clock_map.follow(ClockPair(1495, 1600, 0))
    np.testing.assert_allclose(clock_map.to_session(times), before)


@pytest.mark.parametrize(
    ("pair", "expected_ms"), [(ClockPair(1005, 1000, 5), 3000), (ClockPair(1500, 1000, 0), 3500)]
)
def test_a_vague_pair_is_ignored_and_a_clock_that_was_set_is_followed(pair, expected_ms):
    clock_map = ClockMap(ClockPair(0, 0, 0))
    clock_map.follow(pair)
    assert clock_map.to_session(np.array([3000.0])) == expected_ms
