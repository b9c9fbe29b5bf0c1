"""Drive SR Research's real graphics in a real window, as the host would. There is no host.

It prints a line after each step, and waits for one before the next.
"""

import json
import sys
import time

from relgaze.experiment.clock import Clock
from relgaze.experiment.displays import DisplaySettings, open_display
from relgaze.experiment.trackers.eyelink_graphics import make_graphics

BACKGROUND = (200, 190, 180)


def step(result=None):
    print(json.dumps(result), flush=True)
    sys.stdin.readline()


def main():
    display = open_display(DisplaySettings(), None, Clock(), BACKGROUND, headless=False)
    for _ in range(2):  # a recalibration meets what the first has left
        graphics = make_graphics(None, display)
        graphics.setup_cal_display()
        graphics.draw_cal_target(100, 400)
        graphics.exit_cal_display()
    graphics.setup_cal_display()
    step()
    graphics.draw_cal_target(100, 400)
    step()
    keys = []
    while 27 not in (key for key, _ in keys):
        keys += [(key.__key__, key.__mod__) for key in graphics.get_input_key()]
        time.sleep(0.01)
    graphics.setup_cal_display()
    graphics.exit_cal_display()
    display.show(None)
    display.flip()
    step([key for key in keys if key[0]])
    display.close()


if __name__ == "__main__":
    main()
