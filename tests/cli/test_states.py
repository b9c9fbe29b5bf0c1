from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.states import NAMES, simulate, with_true_states
from relgaze.cli.terminal import counts_in_words
from relgaze.workflows.corrections import Corrections
from tests.browser import chromium, open_page, saved  # noqa: F401
from tests.manual.shortening import shortened  # noqa: F401
from tests.quick_figures import quick_fonts, unrendered  # noqa: F401

HOSTILE = "<script>$^$"
# A4 within its margins.
PAPER = {"width": 715, "height": 1045}
pytestmark = pytest.mark.usefixtures("quick_fonts")


@pytest.mark.long
def test_the_simulated_reader_s_states_and_their_number_are_recovered(relgaze):
    truth = simulate(Path("study"), "search", ["U01", "U02"])
    found = relgaze("states study --states 1-4 --jobs 1 --json").json()
    assert (found["n_states"], found["condition"], found["real_gaze"]) == (3, "condition", False)
    assert tuple(state["name"] for state in found["states"]) == NAMES
    assert found["prediction"]["models"]["dhmm"]["intervals"]["accuracy"][0] > 1 / 3

    fixations = pd.read_csv("study/results/states/fixation_states.csv")
    assert len(fixations) > 2000
    both = with_true_states(fixations, truth)
    agrees = both["name"] == both["true"]
    assert agrees.mean() > 0.85
    assert agrees.groupby(both["true"]).mean().min() > 0.7


@pytest.fixture
def imported(relgaze, shortened):  # noqa: F811
    """Two readers of ten screens. One trial has no group, and each begins off the text."""
    rng = np.random.default_rng(0)
    names = [f"t{number}" for number in range(20)]
    trials = pd.DataFrame({"trial": names, "participant": [*"A" * 10, *"B" * 10]})
    trials = trials.assign(item=2 * [*range(10)], label=10 * ["R", "I"], room=1)
    trials.assign(group=[None, *(10 * [HOSTILE, "b"])[1:]]).to_csv("trials.csv", index=False)
    place = np.tile(np.arange(18), 20)
    left, top = 100 + 60 * (place % 6), 100 + 60 * (place // 6)
    rows = pd.DataFrame({"trial": np.repeat(names, 18)})
    boxes = rows.assign(left=left, top=top, right=left + 60, bottom=top + 60)
    boxes.assign(word=place + 1, text="<b>x").to_csv("words.csv", index=False)
    rows.assign(
        start_ms=500 * rows.index,
        end_ms=500 * rows.index + rng.integers(100, 400, 360),
        x=left + rng.uniform(10, 50, 360),
        y=np.where(place, top + 30, 740),
    ).to_csv("gaze.csv", index=False)
    ran = relgaze("import gaze.csv --study study --words words.csv --trials trials.csv")
    assert ran.status == 0, ran.err


@pytest.mark.usefixtures("unrendered")
def test_an_imported_study_s_condition_is_its_label_or_a_named_column(relgaze, imported):
    command = "states study --states 1 --jobs 1 --out out"
    assert relgaze(f"{command} --json").json()["conditions"] == {"I": 10, "R": 10}
    alike = relgaze(f"{command} --json --condition room").json()
    assert (alike["prediction"], alike["criterion"]) == (None, "joint")
    assert any("one condition" in warning for warning in alike["warnings"])
    misspelt = relgaze(f"{command} --condition grup")
    assert (misspelt.status, "Did you mean 'group'?" in misspelt.err) == (2, True)


def test_the_page_of_a_study_has_its_scanpaths_and_figures_to_save(relgaze, imported, open_page):  # noqa: F811
    ran = relgaze("states study --states 2 --jobs 1 --out out --condition group")
    assert "Left out 1 of 20 trials, whose group is empty" in ran.err
    assert f"9 {HOSTILE}" in ran.out
    page = Path("out/states.html").read_text(encoding="utf-8")
    assert (page.count("coloured by state"), HOSTILE in page, "<b>x" in page) == (19, False, False)
    fixations = pd.read_csv("out/fixation_states.csv")
    assert fixations["state"].isna().tolist() == 19 * [True, *17 * [False]]

    shown = open_page(Path("out/states.html").resolve().as_uri(), viewport=PAPER)
    assert saved(shown, "#figure-course >> text=PDF", "course.pdf").read_bytes()[:4] == b"%PDF"
    drawing = saved(shown, "[data-save=svg]", "A-trial-t1-states.svg").read_text("utf-8")
    assert drawing.count("<circle") == 17
    shown.emulate_media(media="print")
    last_column = shown.locator("th:text('Trials ended')").first.bounding_box()
    assert last_column["x"] + last_column["width"] <= PAPER["width"]


def test_conditions_that_are_numbers_are_not_read_as_counts():
    assert counts_in_words({"1": 8, "2": 8}) == '8 of "1", 8 of "2"'


@pytest.mark.usefixtures("unrendered")
def test_a_shifted_trial_is_where_the_researcher_put_it(relgaze, imported):
    Corrections("study").shift("A", "t0", dx=7, dy=-4, who="AB")
    assert relgaze("states study --states 1 --condition none --jobs 1 --out out").status == 0
    found, recorded = pd.read_csv("out/fixation_states.csv"), pd.read_csv("gaze.csv")
    expected = np.where(recorded[["trial"]] == "t0", [7, -4], 0)
    assert np.allclose(found[["x", "y"]] - recorded[["x", "y"]], expected, atol=0.01)


def test_whole_trials_are_not_called_sentences(relgaze, imported):
    scored = relgaze("evaluate study --model majority --folds 2 --split participants --jobs 1")
    trained = relgaze("train study --model majority --jobs 1 --out model.json")
    assert ("20 trials scored" in scored.out, "data: 20 trials" in trained.out) == (True, True)
    assert "sentence" not in (scored.out + scored.err + trained.out).lower()


@pytest.mark.usefixtures("shortened")
def test_a_pascal_table_has_one_condition_and_no_scanpaths(relgaze, pascal_csv):
    found = relgaze("states --states 2 --jobs 1 --json", pascal_csv).json()
    assert (found["n_states"], found["n_fixations"], found["prediction"]) == (2, 10936, None)
    assert "no scanpaths are drawn" in Path("states/states.html").read_text(encoding="utf-8")
    assert "has one condition" in relgaze("states --condition label", pascal_csv).err


@pytest.mark.parametrize("numbers", ["0", "4-2", "three", "99"])
def test_a_bad_number_of_states_is_refused(relgaze, numbers):
    ran = relgaze(f"states pascal --states {numbers}")
    assert (ran.status, "such as 2-5" in ran.err) == (2, True)


def test_excluded_trials_are_left_out(relgaze, imported):
    Path("study/config.yaml").write_text("exclusions: {by_hand: {B: slept}}", encoding="utf-8")
    found = relgaze("states study --states 1 --condition none --jobs 1 --json").json()
    assert found["n_trials"] == 10
    assert any("10 of 20 trials as excluded" in warning for warning in found["warnings"])
