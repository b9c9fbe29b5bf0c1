"""The monitor's routes in process, and sessions whose monitor fails."""

import io
import math
import socket
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from relgaze.data.store import Store
from relgaze.errors import InputError, InputWarning
from relgaze.experiment.clock import Clock
from relgaze.experiment.loop import Question
from relgaze.experiment.texts import Texts
from relgaze.experiment.trackers.base import SAMPLE, Head, View
from relgaze.web.monitor import monitor_page
from relgaze.web.server import Site
from relgaze.workflows.monitoring import board as boards
from relgaze.workflows.monitoring import link
from relgaze.workflows.monitoring.messages import Moment, Press
from relgaze.workflows.session import run_session
from tests.lab import make_study

FAST = {"tracker": "simulated", "headless": True, "speed": math.inf}
READING = Moment(7, 0, "reading", "3", None, None, None, 0)
NAN = math.nan


@pytest.fixture
def desk(monkeypatch):
    desk = SimpleNamespace(pressed=[], now_s=0.0)
    monkeypatch.setattr(boards, "time", SimpleNamespace(monotonic=lambda: desk.now_s))
    desk.board = boards.Board(desk.pressed.append)
    desk.client = monitor_page(desk.board, Site("http://localhost"), "secret").test_client()
    desk.board.show(READING)
    return desk


def test_only_the_page_itself_can_watch_or_press(desk):
    client = desk.client
    assert client.get("/secret/").status_code == 200
    assert {client.get(f"/guess/{x}").status_code for x in ("", "state", "screen.png")} == {403}
    foreign = {"Origin": "http://other.example"}
    assert client.post("/secret/keys", json=["f7", 7], headers=foreign).status_code == 403
    assert client.post("/secret/keys", json=["f7"]).status_code == 400
    assert not desk.pressed


def test_a_press_counts_only_if_it_is_on_offer_now(desk):
    def press(key, turn):
        return desk.client.post("/secret/keys", json=[key, turn]).status_code

    assert [press("return", 7), press("f7", 7)] == [409, 200]
    desk.board.show(READING._replace(turn=8, question=Question("Drift", {"return": "Again"})))
    assert [press("f9", 8), press("return", 8)] == [409, 200]
    desk.now_s += 2  # without a frame, as in a tracker's own set-up
    assert press("return", 8) == 409
    assert desk.pressed == [("f7", 7), ("return", 8)]


def test_the_loop_drops_a_press_whose_meaning_has_changed():
    monitor, none = link.Monitor("", print), np.empty(0, SAMPLE)
    monitor._recorder = SimpleNamespace(trials=[])
    loop = SimpleNamespace(question=None, view=View("blank"), page=None, trial="1", clock=Clock())
    loop.tracker, loop.dropped_frames = SimpleNamespace(head=lambda: None), 0

    def keys_after(*presses):
        monitor._presses += presses
        return [key.name for _ in range(3) for key in monitor.after_frame(loop, none)]

    assert keys_after(Press("f8", 0), Press("f8", 0)) == ["f8"]
    monitor._recorder.trials.append({})
    assert keys_after(Press("f7", 1), Press("f5", 1)) == ["f5"]
    loop.question = Question("Paused", {"f5": "Continue"})
    assert keys_after(Press("f5", 3)) == []
    assert monitor._newest[0].n_late == 3


def test_the_state_has_gaze_and_head_and_tells_of_lost_gaze(desk):
    head = Head((0.4, 0.5), None, NAN, np.float32(600))
    desk.board.show(READING._replace(head=head, gaze=[(0, 0, 10.2, 20, 3, NAN, NAN, NAN)]))
    now = desk.client.get("/secret/state").json["now"]
    assert (now["gaze"], now["lost_s"]) == ({"left": [[10, 20]], "right": [None]}, None)
    assert now["head"].pop("advice") == Texts().head_good
    assert now["head"] == {"left": [0.4, 0.5], "right": None, "depth": None, "distance_mm": 600}
    desk.now_s += 2
    desk.board.show(READING._replace(gaze=[(0, 0, *[NAN] * 6)]))
    assert desk.client.get("/secret/state").json["now"]["lost_s"] == 2


def test_the_screen_arrives_pixel_for_pixel(desk):
    image = Image.effect_noise((30, 37), 50).convert("RGB")
    monitor = link.Monitor("", print)
    monitor._tell = lambda method, *arguments: getattr(desk.board, method)(*arguments)
    monitor._tell_picture(SimpleNamespace(image=image))
    served = Image.open(io.BytesIO(desk.client.get("/secret/screen.png").data))
    assert (served.size, served.tobytes()) == (image.size, image.tobytes())


def test_a_stuck_or_dead_monitor_changes_nothing_that_is_recorded(tmp_path, monkeypatch):
    monkeypatch.setattr(link, "LAST_WORD_S", -1)
    monkeypatch.setattr(link, "_TICK_S", 0.001)

    def samples(name, port=None):
        study = make_study(tmp_path / name, trials=1)
        monitor = port and link.Monitor("tests.stuck_monitor", print, port)
        with pytest.warns(InputWarning, match="stopped early") if port == 1 else nullcontext():
            assert run_session(study, "P1", monitor=monitor, **FAST).status == "complete"
        store = Store(study)
        return store.sessions()[0].read(store.files).samples

    alone = samples("alone")
    pd.testing.assert_frame_equal(samples("dead", port=1), alone)
    pd.testing.assert_frame_equal(samples("stuck", port=2), alone)


@pytest.mark.long
def test_a_port_in_use_is_refused_before_a_session_begins(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        monitor = link.Monitor("relgaze.web.monitor", print, other.getsockname()[1])
        with pytest.raises(InputError, match="Cannot listen"):
            run_session(make_study(tmp_path), "P1", monitor=monitor, **FAST)
    assert not Store(tmp_path, create=True).sessions()
