"""The main path of every page in Firefox. The other tests of pages use Chromium."""

import pytest

from relgaze.data.store import Store
from relgaze.workflows.exploring import explore_source
from relgaze.workflows.reporting.study import report_study
from relgaze.workflows.states.finding import PAGE, find_states
from tests.firefox import RIGHT, TAB, firefox  # noqa: F401
from tests.invented_readings import add_session, reading
from tests.lab import make_study
from tests.monitored import monitored
from tests.quick_figures import quick_fonts  # noqa: F401
from tests.rating_server import running, serving, titles_study

# ruff: noqa: F811

pytestmark = [
    pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning"),
    pytest.mark.usefixtures("quick_fonts"),
]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Without labels, so that no model is fitted."""
    study, recording = tmp_path_factory.mktemp("study"), reading(0, "abcdefghi")
    recording.words["label"] = None
    add_session(study, "P1", recording, task="reading")
    return study


def test_the_report(firefox, study):
    firefox.open(report_study(study, n_jobs=1).page.as_uri())
    firefox.click("nav a", "Trials")
    firefox.press(RIGHT)
    firefox.find("#caption", "P1, trial b")
    firefox.until("location.hash === '#trial-2'")
    firefox.click("[data-save=png]")
    assert firefox.saved("P1-trial-b.png").startswith(b"\x89PNG")
    firefox.click("#copy")
    firefox.find("#copied", "Copied")


def test_explore(firefox, study):
    explore_source(str(study))
    firefox.open((study / "results" / "explore.html").as_uri())
    firefox.click("#figure-maps a", "SVG")
    assert b"<svg" in firefox.saved("maps.svg")


def test_states(firefox, study):
    firefox.open((find_states(str(study), numbers=[1], n_jobs=1).folder / PAGE).as_uri())
    firefox.click("[data-save=svg]")
    assert b"<circle" in firefox.saved("P1-trial-a-states.svg")


def test_the_review_page(firefox, study):
    with running(["review"], study, "--who", "AB", "--jobs", "1") as process:
        firefox.open(process.printed["url"])
        firefox.click("[data-at='0']")
        firefox.click("[data-command=down]")
        firefox.find("#saving", "Saved: move 1 fixation to line 2")
        firefox.press("z")
        firefox.find("#saving", "Saved: undo")
        firefox.open("about:blank")


def test_the_rating_form(firefox, tmp_path):
    with serving(titles_study(tmp_path, trials=1), "--rater", "Ada") as process:
        firefox.open(process.links["Ada"])
        firefox.click("label")
        firefox.press(f"{TAB} ")
        firefox.click("button")
        firefox.find("main", "Thank you")
    assert Store(tmp_path).form.ratings()["rating"].tolist() == [1, 1, 0, 0, 0, 0]


def test_the_monitor(firefox, tmp_path, monkeypatch):
    with monitored(make_study(tmp_path, trials=1), monkeypatch) as (url, session):
        firefox.open(url)
        firefox.find("#status", "Trial 1: the text")
        firefox.find("#picture[href]")
        firefox.click("[data-key=f7]")
        firefox.find("[data-phase=ended]")
        assert session.result(60).trials == {"skipped": 1}
