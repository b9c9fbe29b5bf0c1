import math
import subprocess
import sys

import pytest

from relgaze.experiment.clock import Clock
from relgaze.experiment.displays import DisplaySettings, open_display


def test_each_flip_is_one_frame_on_the_clock():
    clock = Clock(math.inf)
    display = open_display(DisplaySettings(), (800, 600), clock, "white", headless=True)
    assert [display.flip() for _ in range(60)][-1] == clock.now() == pytest.approx(1000)
    assert (display.size_px, display.keys(), display.pointer()) == ((800, 600), [], None)


def test_it_is_full_hd_unless_told_and_needs_no_psychopy():
    script = (
        "import sys; sys.modules['psychopy'] = sys.modules['pyglet'] = None\n"
        "from relgaze.experiment.displays import Clock, DisplaySettings, open_display\n"
        "print(open_display(DisplaySettings(), None, Clock(), 'white', True).size_px)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], encoding="utf-8")
    assert printed.strip() == "(1920, 1080)"
