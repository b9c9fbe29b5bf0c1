"""An invented study of scrolled documents, through the commands and both pages."""

import json
import shutil

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from relgaze.data.bids.notes import KEY
from relgaze.data.readers import read_recordings
from tests.browser import chromium, open_page  # noqa: F401
from tests.cli.conftest import succeeding
from tests.invented_scrolled import scrolled_study, write_scrolled_study
from tests.rating_server import running

# ruff: noqa: F811

SIZE = {"readers": 1, "documents": 1}
SCREEN = "--screen-px 2560x1440 --screen-cm 60x34 --distance-cm 65"
IMPORT = f"import samples.csv --study study --words words.csv --trials trials.csv {SCREEN}"


@pytest.fixture(scope="module")
def _invented(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scrolled")
    write_scrolled_study(folder, **SIZE)
    return folder, scrolled_study(**SIZE)


@pytest.fixture
def invented(_invented, tmp_path):
    folder, tables = _invented
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    return tables


@pytest.fixture(scope="module")
def _analysed(_invented, tmp_path_factory):
    folder = shutil.copytree(_invented[0], tmp_path_factory.mktemp("analysed"), dirs_exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert json.loads(succeeding(IMPORT, "--json"))["warnings"] == []
        succeeding("analyze --study study --jobs 1")
    return folder


@pytest.fixture
def fixations(_analysed, tmp_path):
    shutil.copytree(_analysed, tmp_path, dirs_exist_ok=True)
    return pd.read_csv(tmp_path / "study/results/fixations.csv")


def test_a_study_and_single_files_find_the_lines_that_were_read(relgaze, invented, fixations):
    assert fixations["line"].fillna(0).tolist() == invented.truth["line"].tolist()
    assert fixations["y"].max() < 1440 < fixations["corrected_y"].max()
    furthest = invented.samples["scroll_y"].max()
    assert relgaze("inspect samples.csv --json").json()["scroll_px"] == furthest
    assert relgaze(f"fixations samples.csv --out found.csv {SCREEN}").status == 0
    assert relgaze("measures found.csv --words words.csv --out measured").status == 0
    by_file, by_study = (pd.read_csv(f"{each}/words.csv") for each in ("measured", "study/results"))
    assert by_file["total_time_ms"].equals(by_study["total_time_ms"])


def test_exports_keep_the_scroll(relgaze, fixations):
    assert relgaze("export tables --study study --out tables --jobs 1").status == 0
    codebook = pd.read_csv("tables/codebook.csv").set_index(["table", "column"])
    assert codebook.loc[("fixations", "scroll_y"), "unit"] == "pixels"
    ran = relgaze("export bids --study study --out bids --eye cyclopean")
    assert ran.status == 0, ran.err
    assert relgaze("import bids --study again").status == 0
    assert relgaze("analyze --study again --jobs 1").status == 0
    assert_frame_equal(pd.read_csv("again/results/fixations.csv"), fixations)


def test_another_programs_bids_may_have_the_scroll(relgaze, invented, fixations, tmp_path):
    assert relgaze("export bids --study study --out bids --eye left").status == 0
    (sidecar,) = tmp_path.rglob("*_physio.json")
    entries = json.loads(sidecar.read_text(encoding="utf-8"))
    del entries[KEY]
    sidecar.write_text(json.dumps(entries), encoding="utf-8")
    (recording,) = read_recordings(sidecar.with_suffix(".tsv.gz"))
    assert recording.format == "bids"
    assert recording.samples["scroll_y"].tolist() == invented.samples["scroll_y"].tolist()


def test_import_warns_of_a_scroll_that_is_lacking_or_counted_twice(relgaze, invented):
    samples = invented.samples
    samples.drop(columns="scroll_y").to_csv("samples.csv", index=False)
    assert "has no column scroll_y" in " ".join(relgaze(IMPORT).err.split())
    samples.assign(y=samples["y"] + samples["scroll_y"]).to_csv("samples.csv", index=False)
    assert "subtract scroll_y" in " ".join(relgaze(IMPORT).err.split())


def test_a_replay_is_refused(relgaze, invented):
    assert relgaze("init lab").status == 0
    ran = relgaze("run --study lab --participant R --tracker replay --recording samples.csv")
    assert ran.status == 2
    assert "text that scrolled" in " ".join(ran.err.split())


def test_the_report_draws_the_whole_document(relgaze, invented, fixations, open_page, tmp_path):
    assert relgaze("report --study study --no-models --jobs 1").status == 0
    page = open_page((tmp_path / "study/report/index.html").as_uri())
    drawn = page.eval_on_selector_all("#stage circle", "all => all.map(c => c.cy.baseVal.value)")
    assert drawn == pytest.approx((fixations["y"] + fixations["scroll_y"]).tolist(), abs=0.51)
    _, top, _, height = map(float, page.get_attribute("#stage svg", "viewBox").split())
    assert top + height > invented.words["bottom"].max()
    assert page.locator("#stage .box").first.bounding_box()["height"] > 16


def test_the_review_follows_the_screen_and_corrects_in_the_document(
    relgaze, fixations, open_page, tmp_path
):
    last_read = fixations.dropna(subset="line").iloc[-1]
    with running(["review"], tmp_path / "study", "--who", "AB", "--jobs", "1") as server:
        page = open_page(server.printed["url"], viewport={"width": 1400, "height": 900})
        page.wait_for_selector(".fixation")
        pane = page.locator("#stage").bounding_box()
        mark = page.locator(f".fixation[data-at='{last_read.name}']")

        def is_in_sight():
            return 0 < mark.bounding_box()["y"] - pane["y"] < pane["height"]

        assert not is_in_sight()
        page.locator("#scrubber").evaluate(
            "(bar, ms) => { bar.value = ms; bar.dispatchEvent(new Event('input')); }",
            float(last_read["start_ms"]) + 20,
        )
        assert is_in_sight()
        below = page.locator(".out-of-view").last.get_attribute("y")
        assert float(below) == pytest.approx(last_read["scroll_y"] + 1440)
        mark.click()
        page.keyboard.press("ArrowUp")
        page.wait_for_selector("#saving.saved:has-text('Saved: move')")
        page.keyboard.press("s")
        page.wait_for_selector("#saving.saved:has-text('Saved: shift')")
        assert is_in_sight()
    assert relgaze("analyze --study study --jobs 1").status == 0
    corrected = pd.read_csv("study/results/fixations.csv")
    fixations.loc[last_read.name, "line"] -= 1
    assert corrected["line"].equals(fixations["line"])
    assert set(corrected["shift_y"]) == {5}
