"""A real PsychoPy window under Xvfb, seen and operated from outside."""

import json
import math
import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from relgaze.errors import InputError
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays import DisplaySettings, open_display
from tests import forks
from tests.experiment.displays import puppet
from tests.experiment.displays.xserver import (
    ended_afterwards,
    require_psychopy,
    wait_until,
    x_server,
)

pytestmark = pytest.mark.external

# Odd, so that a picture that is centred on half a pixel would show.
SIZE = (641, 481)


@contextmanager
def puppet_in(env):
    """Anything that PsychoPy printed on standard output would break the JSON."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    process = forks.popen([puppet.__file__], env=env, **pipes)

    def ask(expression):
        print(expression, file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    with ended_afterwards(process):
        yield ask


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with x_server(tmp_path_factory.mktemp("x"), SIZE) as server:
        yield server


@pytest.fixture(scope="module")
def process(server):
    with puppet_in(server.env) as ask:
        yield ask


@pytest.fixture
def ask(process):
    assert process("full_screen()") == list(SIZE)
    return process


def wait_for_pixels(server, expected):
    wait_until(lambda: np.array_equal(server.screenshot(), expected), "the page was on the screen")


def test_pages_appear_pixel_for_pixel_and_their_textures_are_reused(server, ask):
    for seed in range(12):
        ask(f"present(page({seed}))")
        wait_for_pixels(server, puppet.noise(SIZE, seed))
    ask("[display.prepare(page(seed)) for seed in range(20, 40)]")
    assert ask("len(display._pictures)") == 8
    ask("display._draw()")
    wait_for_pixels(server, puppet.noise(SIZE, 11))


def test_a_target_is_centred_on_its_point_on_a_blank_screen(server, ask):
    ask("present(None)")
    wait_for_pixels(server, np.full((SIZE[1], SIZE[0], 3), puppet.BACKGROUND))
    ask("present(None, (100, 50))")
    wait_until(lambda: bool((server.screenshot() == 0).any()), "the target was on the screen")
    rows, columns = np.nonzero(server.screenshot()[..., 0] < 100)
    # A pixel's centre is half a pixel beyond its index.
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx((100, 50), abs=0.2)


def test_keys_have_one_name_on_the_keypad_and_off_it(server, ask):
    server.xdotool("key", "1", "KP_3", "KP_0", "KP_End", "KP_Next", "KP_Begin", "KP_Enter")
    server.xdotool("key", "Return", "BackSpace", "space", "Escape", "a", "F8")
    names = [name for name in ask("keys_until('f8')") if name != "numlock"]
    assert names == [*"130135", "return", "return", "backspace", "space", "escape", "a", "f8"]


def test_a_held_key_counts_once(server, ask):
    server.xdotool("keydown", "Return", "sleep", 1, "keyup", "Return", "key", "F8")
    assert ask("keys_until('f8')") == ["return", "f8"]


def test_a_press_after_a_new_screen_is_kept_apart_from_those_before_it(server, ask):
    server.xdotool("key", "1")
    wait_until(lambda: ask("display._poll_keys() or bool(display._keys)"), "the key arrived")
    ask("present(page(0))")
    server.xdotool("key", "2")
    assert ask("[key.name for key in display.keys()]") == ["1"]
    assert ask("keys_until('2')") == ["2"]


def test_a_smaller_window_has_its_own_pixels_and_pointer(server, ask):
    assert ask("reopen((321, 241), full_screen=False)") == [321, 241]
    ask("present(page(1))")
    wait_until(
        lambda: np.array_equal(server.screenshot()[120:361, 160:481], puppet.noise((321, 241), 1)),
        "the page was in the middle",
    )
    server.xdotool("mousemove", 170, 150)
    wait_until(lambda: ask("display.pointer()") == [10, 30], "the pointer was seen")
    server.xdotool("mousemove", 5, 5)
    wait_until(lambda: math.isnan(ask("display.pointer()")[0]), "the pointer had left")
    server.xdotool("mousemove", 320, 240)


@pytest.mark.parametrize(("full_screen", "zoom"), [(True, 0.5), (False, 0.45)])
def test_a_replay_shrinks_to_fit_with_its_marks_in_place(server, ask, full_screen, zoom):
    assert ask(f"reopen((1282, 600), replay=True, full_screen={full_screen})") == [1282, 600]
    ask("show_dot(841, 200)")

    def shown():
        grey = server.screenshot()[..., 0].copy()
        return grey if ((grey > 70) & (grey < 100)).any() else None

    grey = wait_until(shown, "the mark was on the screen")
    rows, columns = np.nonzero(grey == 255)
    assert (np.ptp(columns) + 1, np.ptp(rows) + 1) == pytest.approx(
        (1282 * zoom, 600 * zoom), abs=1
    )
    rows, columns = np.nonzero((grey > 70) & (grey < 100))
    assert (columns.mean(), rows.mean()) == pytest.approx(
        (320 + 200 * zoom, 240 - 100 * zoom), abs=1
    )


def test_flips_are_on_the_sessions_clock_and_do_not_spin(ask):
    # Xvfb never waits, like a synchronised window that is hidden. Load can only lengthen these.
    for vertical_sync in (False, True):
        ask(f"setattr(display, 'vertical_sync', {vertical_sync})")
        first, *_, last = ask("[display.flip() for _ in range(21)]")
        assert last - first > 20 * ask("display.frame_ms") / 5
    ask("reopen(speed=math.inf)")
    assert ask("display.flip()") == ask("display.frame_ms")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("reopen((600, 400))", "is 641x481 pixels, but the session's screen is 600x400"),
        ("reopen((800, 400), full_screen=False)", "does not fit on monitor 0, which has 641x481"),
        ("reopen(monitor=1)", "There is no monitor 1."),
        ("present(page(0, (600, 400)))", "cannot be shown unscaled"),
    ],
)
def test_nothing_is_scaled_or_sent_to_another_monitor(ask, call, message):
    assert message in ask(call)


def test_without_psychopy_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "psychopy", None)
    with pytest.raises(InputError, match=r"pip install .*\[lab\]"):
        open_display(DisplaySettings(), None, Clock(), "white", headless=False)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_message_says_what_to_do(tmp_path):
    require_psychopy()
    env = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    with puppet_in(env | {"HOME": str(tmp_path)}) as ask:
        assert "There is no display" in ask("reopen()")


def test_without_opengl_the_message_says_what_to_install(tmp_path):
    with x_server(tmp_path, SIZE, "-extension", "GLX") as server, puppet_in(server.env) as ask:
        assert "apt install libgl1" in ask("reopen()")
