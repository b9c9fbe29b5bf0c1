"""A private X server for tests: real key presses go in, and screenshots come out."""

import importlib.util
import os
import shutil
import struct
import subprocess
import time
from contextlib import contextmanager

import numpy as np

from tests.conftest import skip_unless_in_ci

PATIENCE_S = 240


class XServer:
    def __init__(self, number, folder):
        self.folder = folder
        # PsychoPy writes to the home folder, and software OpenGL would take every core.
        self.env = os.environ | {
            "DISPLAY": f":{number}",
            "HOME": str(folder),
            "LP_NUM_THREADS": "1",
        }

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self.env, check=True, timeout=60)

    def screenshot(self):
        """(height, width, RGB), read from the server's own frame buffer, which is an XWD file."""
        dump = (self.folder / "Xvfb_screen0").read_bytes()
        header = struct.unpack(">25I", dump[:100])
        width, height, row_bytes, n_colours = header[4], header[5], header[12], header[19]
        pixels = np.frombuffer(dump, np.uint8, height * row_bytes, header[0] + 12 * n_colours)
        return pixels.reshape(height, -1, 4)[:, :width, 2::-1]


def wait_until(find, what, process=None):
    """The first result of `find` that is neither None nor False."""
    deadline = time.monotonic() + PATIENCE_S
    while (found := find()) is None or found is False:
        assert process is None or process.poll() is None, f"it ended before {what}"
        assert time.monotonic() < deadline, f"timed out before {what}"
        time.sleep(0.02)
    return found


def require_psychopy():
    if not importlib.util.find_spec("psychopy"):
        skip_unless_in_ci('needs PsychoPy: pip install ".[lab]", on Python 3.10 to 3.12')


@contextmanager
def ended_afterwards(process):
    with process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()


@contextmanager
def x_server(folder, size_px, *options):
    require_psychopy()
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        skip_unless_in_ci(
            "needs a virtual screen: apt install xvfb xdotool libgl1 libgl1-mesa-dri libglu1-mesa"
        )
    # With -displayfd the server takes a free display number, and prints it once it is ready.
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor"]
    command += ["-screen", "0", "{}x{}x24".format(*size_px), "-fbdir", str(folder), *options]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    with ended_afterwards(process):
        number = process.stdout.readline().decode("ascii").strip()
        assert number, "Xvfb did not start"
        yield XServer(number, folder)
