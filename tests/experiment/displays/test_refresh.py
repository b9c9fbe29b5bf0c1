import math

import pytest

from relgaze.experiment.displays.refresh import measure_refresh_ms


class Monitor:
    """Flips take `drawing_ms`, and then wait for the next refresh if there is a rate."""

    def __init__(self, drawing_ms, rate_hz=None):
        self.time_s, self.drawing_s, self.rate_hz = 0.0, drawing_ms / 1000, rate_hz

    def now(self):
        self.time_s += 1e-5
        return self.time_s

    def flip(self):
        self.time_s += self.drawing_s
        if self.rate_hz:
            self.time_s = math.ceil(self.time_s * self.rate_hz) / self.rate_hz


@pytest.mark.parametrize("rate_hz", [60, 144, 360])
def test_a_synchronised_window_gives_the_monitors_period(rate_hz):
    monitor = Monitor(0.5, rate_hz)
    assert measure_refresh_ms(monitor.flip, monitor.now) == pytest.approx(1000 / rate_hz, rel=0.01)


@pytest.mark.parametrize("drawing_ms", [0.3, 16.7, 80])
def test_drawing_is_not_taken_for_a_refresh_however_long_it_takes(drawing_ms):
    monitor = Monitor(drawing_ms)
    assert measure_refresh_ms(monitor.flip, monitor.now) is None
