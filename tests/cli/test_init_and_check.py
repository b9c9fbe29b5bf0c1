import json
import math
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import relgaze as package
from relgaze.errors import InputError
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.headless import HeadlessDisplay
from relgaze.experiment.trackers.base import SAMPLE, Tracker, TrackerError
from relgaze.workflows.init import template_folder
from relgaze.workflows.session import checks as check
from relgaze.workflows.session import equipment_checks as check_equipment
from tests.invented_sheets import item_rows, write_sheet

ROOT = Path(__file__).parents[2]
GEOMETRY = "screen: {size_px: [1024, 768], size_cm: [38, 30], distance_cm: 60}\n"


@pytest.fixture(autouse=True)
def monitor(monkeypatch):
    """A 1024x768 monitor, which a test may unplug, and no waiting."""
    monitor = SimpleNamespace(is_there=True)

    def open_display(settings, size_px, clock, background, headless):
        if not (headless or monitor.is_there):
            raise InputError("Install the lab extra.")
        return HeadlessDisplay(clock, size_px or (1024, 768))

    monkeypatch.setattr(check_equipment, "open_display", open_display)
    monkeypatch.setattr(check, "Clock", lambda: Clock(math.inf))
    return monitor


@pytest.fixture
def study(tmp_path):
    write_sheet(tmp_path, item_rows(2))
    return tmp_path


def configure(study, text):
    (study / "config.yaml").write_text(text, encoding="utf-8")


def faults_of(ran):
    assert ran.status == 2, ran.err
    return json.loads(ran.out)["faults"]


class Device(Tracker):
    """Claims 600 Hz, and gives the same answer to every poll."""

    def __init__(self, answer):
        self.answer, self.is_closed = answer, False

    def open(self, display, folder):
        return {"rate_hz": "600"}

    def start(self, trial):
        self.n_polls = 0

    def poll(self):
        self.n_polls += 1
        if isinstance(self.answer, Exception):
            raise self.answer
        samples = np.full(self.answer, np.nan, SAMPLE)
        samples["time_ms"] = self.n_polls * 1000 / 60
        return samples

    def stop(self, variables):
        pass

    def close(self):
        self.is_closed = True


def test_a_new_study_passes_its_check_even_without_a_display(relgaze, tmp_path, monitor):
    monitor.is_there = False
    created = relgaze("init new --json").json()["created"]
    assert {"config.yaml", "data/README.md", "stimuli/question.csv"} <= set(created)
    for name in created:
        assert (tmp_path / "new" / name).read_bytes() == (ROOT / name).read_bytes()
    result = relgaze("check --study new --json").json()
    assert result["ok"]
    assert list(result["sheets"]) == ["question", "titles", "search", "passages", "snippets"]
    assert "Install the lab extra" in result["warnings"][0]
    previews = list((tmp_path / "new").glob("results/previews/*/*.png"))
    assert len(previews) == sum(sheet["previews"] for sheet in result["sheets"].values()) > 160


def test_init_overwrites_nothing_and_adds_what_is_missing(relgaze, tmp_path):
    configure(tmp_path, "# mine")
    result = relgaze("init . --json").json()
    assert result["kept"] == ["config.yaml"]
    assert (tmp_path / "config.yaml").read_text(encoding="utf-8") == "# mine"
    assert "Created" not in relgaze("init .").out
    assert "a file is in its way" in relgaze("init config.yaml").err


def test_an_installed_package_holds_its_own_template(monkeypatch, tmp_path):
    folder = tmp_path / "site-packages" / "relgaze" / "template"
    monkeypatch.setattr(package, "__file__", str(folder.with_name("__init__.py")))
    with pytest.raises(InputError, match="Install relgaze again"):
        template_folder()
    folder.mkdir(parents=True)
    configure(folder, "")
    assert template_folder() == folder


def test_faults_are_printed_by_row_and_their_screens_still_drawn(relgaze, study):
    rows = item_rows(2, prefix="../")
    rows[1][3], rows[7][2] = "[red]", "A 中 is missing."
    write_sheet(study, rows)
    ran = relgaze("check")
    assert (ran.status, ran.out.splitlines()[-1]) == (2, "2 faults.")
    assert "row 3: '[red]'" in ran.err
    assert any("row 9: " in line and "U+4E2D" in line for line in ran.err.splitlines())
    with Image.open(study / "results/previews/question/002-___2.png") as preview:
        assert preview.size == (1024, 768)


def test_old_previews_go_and_other_files_stay(relgaze, study):
    relgaze("check")
    folder = study / "results/previews/question"
    (folder / "mine.png").touch()
    write_sheet(study, item_rows(1))
    relgaze("check")
    names = sorted(path.stem for path in folder.iterdir())
    assert names == ["000-instructions", "001-q1", "001-q1-prompt", "mine"]


def test_one_fault_hides_no_other(relgaze, study):
    write_sheet(study, item_rows(2, "CRX"))
    configure(
        study,
        "page: {font: gone.ttf}\ntasks: {titles: {sheet: gone.csv}}\nscreen: {size_px: [800, 600]}",
    )
    faults = faults_of(relgaze("check --json"))
    assert [fault["kind"] for fault in faults] == ["font", "label", "sheet", "display"]
    assert (faults[1]["row"], faults[1]["other_rows"]) == (4, [7])


def test_translated_texts_are_checked(relgaze, study):
    configure(study, "texts: {end: 謝謝}")
    (fault,) = faults_of(relgaze("check --json"))
    assert (fault["kind"], fault["message"][:13]) == ("missing glyph", "In texts.end:")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--study stimuli", "no stimulus sheets"),
        ("--task title", "'titles'"),
        ("--tracker x", "'x'"),
    ],
)
def test_bad_options_are_refused(relgaze, study, options, cause):
    ran = relgaze(f"check {options}")
    assert ran.status == 2
    assert cause in ran.err


def test_no_tracker_is_made_unless_one_is_named(relgaze, study, monkeypatch):
    monkeypatch.setattr(check_equipment, "make_tracker", lambda *_: pytest.fail("contacted"))
    result = relgaze("check --json").json()
    assert result["tracker"] == {}
    assert result["display"]["rate_hz"] == 60


def test_a_named_trackers_rate_is_measured(relgaze, study):
    configure(study, "tracker: {name: simulated}")
    result = relgaze("check --json").json()
    rate_hz = float(result["tracker"]["device"]["rate_hz"])
    assert result["tracker"]["rate_hz"] == pytest.approx(rate_hz, rel=0.01)
    assert result["tracker"]["samples"] == pytest.approx(rate_hz, rel=0.05)
    assert result["warnings"] == []


@pytest.mark.parametrize(
    ("answer", "config", "status", "said"),
    [
        (0, GEOMETRY, 2, "sent no gaze"),
        (TrackerError("The cable is out."), GEOMETRY, 2, "The cable is out."),
        (1, GEOMETRY, 0, "set to 600 Hz, but samples came at 60 Hz"),
        (1, GEOMETRY, 0, "saw no eyes"),
        (1, "", 2, "needs the screen's geometry"),
    ],
)
def test_a_failing_tracker_is_reported_and_closed(
    relgaze, study, monkeypatch, answer, config, status, said
):
    device = Device(answer)
    monkeypatch.setattr(check_equipment, "make_tracker", lambda *_: device)
    configure(study, config)
    ran = relgaze("check --tracker tobii")
    assert (ran.status, device.is_closed) == (status, True)
    assert said in ran.err


def test_the_mouse_is_not_advised_about_cables_or_eyes(relgaze, study, monkeypatch):
    monkeypatch.setattr(check_equipment, "make_tracker", lambda *_: Device(1))
    said = relgaze("check --tracker mouse").err
    assert "one sample a frame" in said
    assert "pointer was not in the window" in said
    assert "cable" not in said


def test_late_frames_are_a_warning(relgaze, study, monkeypatch):
    times = iter(np.cumsum([10, 10, 10, 30] * 20))
    monkeypatch.setattr(HeadlessDisplay, "flip", lambda _: float(next(times)))
    assert "15 of 60 frames came late" in relgaze("check --json").json()["warnings"][0]


def test_a_full_or_unwritable_disk_is_a_fault(relgaze, study, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5e6))
    (study / "data").touch()
    unwritable, full = faults_of(relgaze("check --json"))
    assert "Cannot write in data" in unwritable["message"]
    assert "5 MB free" in full["message"]
