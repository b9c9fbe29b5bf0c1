"""A lab's own tracker and hook. Stand-ins take the place of a port and of an LSL outlet."""

import json
import math
import sys
from types import SimpleNamespace

import pytest

import relgaze
from relgaze import kit
from relgaze.cli import main
from relgaze.data.store import Store
from relgaze.data.store.sessions import of_participants
from relgaze.errors import InputError, InputWarning
from relgaze.experiment import hooks
from relgaze.experiment.calibration.attended import AttendedCalibration
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.headless import HeadlessDisplay
from relgaze.experiment.loop import FrameLoop
from relgaze.experiment.trackers import registry
from relgaze.experiment.trackers.base import View
from relgaze.workflows.config import load_config
from relgaze.workflows.init import init_study
from relgaze.workflows.session import run_session, running
from tests.conftest import ROOT
from tests.manual.pages import blocks

PLUG_IN = """
from relgaze.experiment.trackers.simulated import SimulatedTracker

class Acme(SimulatedTracker):
    source = "acme"

    def __init__(self, clock, screen, port):
        super().__init__(clock, screen, "someone")
        self.port = port

    def open(self, display, folder):
        return {**super().open(display, folder), "model": f"Acme on {self.port}"}
"""
SETTINGS = """
screen: {size_px: [1280, 720], size_cm: [44, 25], distance_cm: 60}
tasks: {question: {trials: 1, practice_trials: 0}}
"""
FAST = ["--tracker", "simulated", "--headless", "--speed", "max"]


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_ENTRIES", dict(registry._ENTRIES))
    monkeypatch.setattr(sys, "path", list(sys.path))
    init_study(study := tmp_path / "study")
    (study / "config.yaml").write_text(SETTINGS, encoding="utf-8")
    monkeypatch.chdir(study)
    yield study
    for name in ("acme_gaze", "triggers", "markers"):
        sys.modules.pop(name, None)


def install(folder, target="acme_gaze:Acme"):
    (info := folder / "acme_gaze-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: acme-gaze\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[relgaze.trackers]\nacme = {target}\n")
    (folder / "acme_gaze.py").write_text(PLUG_IN)
    sys.path.append(str(folder))


def command(*words):
    with pytest.raises(SystemExit) as ended:
        main(list(words))
    return ended.value.code


def test_a_plugged_in_tracker_records_real_gaze_that_opens_without_it(
    study, tmp_path, monkeypatch, capsys
):
    install(tmp_path / "site")
    tracker = "tracker: {name: Acme, options: {port: 007}}"
    (study / "config.yaml").write_text(SETTINGS + tracker, encoding="utf-8")
    assert registry.tracker_names()[-1] == "acme"
    assert load_config(study).tracker.name == "acme"
    assert "acme_gaze" not in sys.modules

    # The stand-in reads and presses keys by itself, so it needs no window and no real time.
    monkeypatch.setattr(running, "Clock", lambda speed: Clock(math.inf))
    monkeypatch.setattr(
        running, "open_display", lambda _, size, clock, *rest: HeadlessDisplay(clock, size)
    )
    monkeypatch.setattr(AttendedCalibration, "_review", lambda *given: None)
    assert run_session(study, "P01").source == "acme"
    run_session(study, "S01", tracker="simulated", headless=True, speed=math.inf)
    assert [each.participant for each in of_participants(Store(study).sessions())] == ["P01"]
    command("check", "--task", "question", "--headless", "--json")
    assert json.loads(capsys.readouterr().out)["tracker"]["device"]["model"] == "Acme on 007"

    sys.path.remove(str(tmp_path / "site"))
    del registry._ENTRIES["acme"]
    assert set(relgaze.Study(study).trials["source"]) == {"acme", "simulated"}
    with pytest.raises(InputError, match=r"no tracker 'acme'.*install the package"):
        run_session(study, "P02")


def test_a_faulty_plug_in_is_named(study, tmp_path):
    install(tmp_path / "site", "acme_gaze:Missing")
    with pytest.raises(InputError, match="cannot be loaded from acme_gaze:Missing"):
        registry.find_tracker("acme")
    acme = sys.modules["acme_gaze"].Acme
    with pytest.raises(InputError, match="cannot be called 'simulated'"):
        kit.register_tracker(acme.__base__)
    with pytest.raises(InputError, match="lacks close, open, poll, start, stop"):
        kit.register_tracker(type("Bare", (kit.Tracker,), {"source": "bare"}))
    assert kit.register_tracker(acme) is acme
    setup = registry.TrackerSetup(Clock(), None, load_config(study).tracker, "P01", 0)
    with pytest.raises(InputError, match=r"tracker\.options.*'port'"):
        registry.find_tracker("acme").make(setup)
    (study / "config.yaml").write_text("", encoding="utf-8")
    with pytest.raises(InputError, match="acme needs the screen's geometry"):
        run_session(study, "P01", tracker="acme")


def test_the_hook_fires_between_the_flip_and_all_else():
    calls, clock = [], Clock(math.inf)
    display = HeadlessDisplay(clock)
    display.flip = lambda: calls.append("flip") or 123.0
    tracker = SimpleNamespace(show=lambda view, flip_ms: calls.append("tracker") or flip_ms)
    loop = FrameLoop(display, tracker, clock, None, hook=lambda event: calls.append(event.time_ms))
    loop.present(View("blank"))
    assert calls == ["flip", 123.0, "tracker"]


def test_a_slow_and_failing_hook_costs_two_warnings(study, monkeypatch):
    now_s = [0.0]
    monkeypatch.setattr(hooks, "time", SimpleNamespace(perf_counter=lambda: now_s[0]))

    def hook(event):
        now_s[0] += 0.25
        raise OSError("the port is closed")

    with pytest.warns(InputWarning) as caught:
        summary = run_session(
            study, "S01", tracker="simulated", headless=True, speed=math.inf, hook=hook
        )
    assert (summary.status, summary.trials) == ("complete", {"complete": 1})
    failed, slow = (str(each.message) for each in caught if "hook" in str(each.message))
    assert "OSError: the port is closed" in failed
    assert "took 250 ms" in slow
    store = Store(study)
    messages = store.sessions()[0].read(store.files).messages["text"]
    n_onsets = messages.str.startswith("onset ").sum()
    assert messages.str.startswith("hook failed at onset").sum() == n_onsets


def test_the_manual_s_triggers_and_markers_go_to_stand_ins(study, monkeypatch):
    sent = []
    port = SimpleNamespace(write=sent.append)
    monkeypatch.setitem(sys.modules, "serial", SimpleNamespace(Serial=lambda *given: port))
    outlet = SimpleNamespace(push_sample=sent.extend)
    pylsl = SimpleNamespace(StreamInfo=lambda *given: None, StreamOutlet=lambda info: outlet)
    monkeypatch.setitem(sys.modules, "pylsl", pylsl)
    for name in ("triggers", "markers"):
        (code,) = (
            x.text for x in blocks(ROOT / "docs/guides/kit.md") if x.text.startswith(f"# {name}.py")
        )
        (study / f"{name}.py").write_text(code, encoding="utf-8")

    assert command("run", "--participant", "S01", "--hook", "triggers:send", *FAST) == 0
    assert sent == [b"\x01", b"\x02"]
    sent.clear()
    assert command("run", "--participant", "S02", "--hook", "markers:send", *FAST) == 0
    store = Store(study)
    row = store.sessions()[1].read(store.files).trials.iloc[0]
    assert f"onset reading trial=1 item={row['item']}" in sent
    assert f"response response trial=1 item={row['item']} answer={row['response']}" in sent

    for mistake in ("triggers", "triggers.py:send", "triggers:lost", "triggers:port"):
        assert command("run", "--participant", "S03", "--hook", mistake, *FAST) == 2
    assert len(store.sessions()) == 2
