import json
import subprocess
from importlib.machinery import PathFinder
from unittest.mock import Mock

import numpy as np
import pytest

from relgaze.experiment.trackers import eyelink_graphics
from tests import forks
from tests.conftest import skip_unless_in_ci
from tests.experiment.displays.xserver import ended_afterwards, wait_until, x_server
from tests.experiment.trackers import draw_eyelink_targets
from tests.experiment.trackers.draw_eyelink_targets import BACKGROUND
from tests.experiment.trackers.fakes import pylink


def test_the_window_is_given_back_after_an_error(monkeypatch):
    exits = []
    graphics = Mock(exit_cal_display=lambda: exits.append(pylink._graphics))
    monkeypatch.setattr(eyelink_graphics, "make_graphics", lambda *_: graphics)
    with pytest.raises(KeyError), eyelink_graphics.calibration_graphics(pylink, None, None):
        raise KeyError
    assert exits == [None]


@pytest.mark.external
def test_the_vendors_graphics_draw_in_our_window_and_take_its_keys(tmp_path):
    if not PathFinder.find_spec("EyeLinkCoreGraphicsPsychoPy"):
        skip_unless_in_ci('needs the EyeLink graphics: pip install ".[lab,eyelink]"')
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    command = [draw_eyelink_targets.__file__]
    with (
        x_server(tmp_path, (640, 480)) as server,
        ended_afterwards(forks.popen(command, env=server.env, **pipes)) as child,
    ):

        def ink():
            return np.argwhere((np.abs(server.screenshot() - np.array(BACKGROUND)) > 2).any(axis=2))

        assert child.stdout.readline() == "null\n"
        wait_until(lambda: len(ink()) > 500, "the set-up screen's keys were listed", child)
        print(file=child.stdin, flush=True)
        assert child.stdout.readline() == "null\n"
        wait_until(lambda: 0 < len(ink()) < 100, "the target was drawn", child)
        assert ink().mean(axis=0) == pytest.approx((400, 100), abs=1)
        assert server.screenshot()[400, 100].tolist() == pytest.approx(BACKGROUND, abs=2)

        server.xdotool("mousemove", 320, 240, "key", "c", "Escape")
        print(file=child.stdin, flush=True)
        assert json.loads(child.stdout.readline()) == [[ord("c"), 0], [27, 0]]
        wait_until(lambda: not len(ink()), "the screen was blank", child)
