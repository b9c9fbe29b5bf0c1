import math

import numpy as np
import pytest

from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.headless import HeadlessDisplay
from relgaze.experiment.trackers.base import TrackerError
from relgaze.experiment.trackers.mouse import MouseTracker
from tests.experiment.trackers.driving import SCREEN


def test_each_frame_gives_the_pointer_as_both_eyes(tmp_path):
    clock = Clock(math.inf)
    display, tracker = HeadlessDisplay(clock, SCREEN.size_px), MouseTracker(clock, SCREEN)
    display.pointer = iter([(0, 0), (10, 20), (-5, 20), None, (30, 40)]).__next__
    tracker.open(display, tmp_path)
    tracker.start("1")
    flips, samples = [], []
    for _ in range(4):
        flips.append(display.flip())
        samples += [tracker.poll(), tracker.poll()]
    samples = np.concatenate(samples)
    assert samples["time_ms"].tolist() == flips
    np.testing.assert_array_equal(samples["left_x"], [10, np.nan, np.nan, 30])
    np.testing.assert_array_equal(samples["right_y"], [20, np.nan, np.nan, 40])
    assert np.isnan(samples["left_pupil"]).all()


def test_a_display_without_a_mouse_is_refused(tmp_path):
    clock = Clock(math.inf)
    with pytest.raises(TrackerError, match="Leave out --headless"):
        MouseTracker(clock, SCREEN).open(HeadlessDisplay(clock), tmp_path)
