"""Evaluates each line of its input, so that tests can drive a window in a process of its own."""

import json
import math  # noqa: F401
import sys

import numpy as np
from PIL import Image

from relgaze.errors import InputError
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays import DisplaySettings, open_display
from relgaze.experiment.displays.base import Mark
from relgaze.stimuli.trial import Page

BACKGROUND = (200, 210, 220)
display = opened_with = None


def noise(size_px, seed):
    """Random pixels show any scaling, shift or change of colour."""
    return np.random.default_rng(seed).integers(0, 256, (size_px[1], size_px[0], 3), np.uint8)


def page(seed, size_px=None):
    return Page(Image.fromarray(noise(size_px or display.size_px, seed)))


def reopen(size_px=None, speed=1, replay=False, **settings):
    global display, opened_with  # noqa: PLW0603
    if display:
        display.close()
    opened_with = (size_px, speed, settings)
    window = DisplaySettings(**settings).for_replay() if replay else DisplaySettings(**settings)
    display = open_display(window, size_px, Clock(speed), BACKGROUND, False)
    return display.size_px


def full_screen():
    return display.size_px if opened_with == (None, 1, {}) else reopen()


def present(page, target=None):
    display.show(page, target)
    return display.flip()


def show_dot(x, y):
    display.show(Page(Image.new("RGB", display.size_px, "white")))
    display.mark([Mark("disc", x, y, 40, "black")])
    return display.flip()


def keys_until(last):
    names = []
    while last not in names:
        display.flip()
        names += [key.name for key in display.keys()]  # noqa: SIM118
    return names


if __name__ == "__main__":
    for line in sys.stdin:
        try:
            answer = eval(line)
        except InputError as error:
            answer = f"InputError: {error}"
        print(json.dumps(answer), flush=True)
