"""The report in a real browser, from tables that can be checked by eye."""

from dataclasses import replace
from itertools import count
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib.image import imread

from relgaze.report.contents import Contents, TaskModels
from relgaze.report.methods import Gap
from relgaze.report.page import write_report
from tests.browser import PHONE, chromium, open_page, saved  # noqa: F401

IDS = {"participant": "007", "session": 1}


@pytest.fixture
def show(tmp_path, open_page):  # noqa: F811
    names = count()

    def show(contents, browser=(), **changes):
        path = tmp_path / f"{next(names)}.html"
        write_report(replace(contents, **changes), path)
        return open_page(path.as_uri(), **dict(browser))

    return show


@pytest.fixture
def contents():
    """Trial 1 shows sentences 3, 1 and 2 from the top, of which the last is not looked at."""
    trials = pd.DataFrame(
        {
            "trial": ["practice-1", "1", "2", "3"],
            "status": ["practice", "complete", "complete", "skipped"],
            "prompt": ["Ready?", "Who purrs?", "Who barks?", "Who moos?"],
            "correct": [False, True, False, None],
            "duration_ms": [9000, 1000, 3000, None],
            "data_loss": [0.9, 0.5, 0.1, None],
            "exclusion": [None, None, "by hand: sneezed", None],
        }
    ).assign(**IDS, task="question", source="simulated")
    words = pd.DataFrame(
        {
            "text": ["Cats", "Rain", "Kittens"],
            "top": [100, 200, 300],
            "bottom": [160, 260, 360],
            "sentence": [3, 1, 2],
            "label": ["C", "I", "R"],
            "total_time_ms": [800, 200, 0],
        }
    ).assign(**IDS, trial="1", left=200, right=700)
    fixations = pd.DataFrame(
        {"start_ms": [900, 0], "end_ms": [1100, 800], "x": [400, 240], "y": [250, 130]}
    ).assign(**IDS, trial="1", corrected_y=[230, None])
    predictions = pd.DataFrame(
        [(1, "I", "R", 0.3, 0.6, 0.1), (3, "C", "C", 0.1, 0.1, 0.8)],
        columns=["sentence", "label", "predicted", "p_I", "p_R", "p_C"],
    ).assign(participant="007", trial="1", origin="lda, out of fold")
    unusual = pd.DataFrame(
        {"trial": ["2", "1"], "score": [9.0, 1.0], "flagged": [True, False], "oddities": "Slow."}
    ).assign(**IDS, oddest=["Slow.", "A little fast."])
    return Contents(
        "Pets",
        trials,
        words,
        fixations,
        screens={("007", 1): (1000, 600)},
        unusual=unusual,
        flagged_above=5,
        predictions=predictions,
        models=[TaskModels("question")],
        methods=["Gaze came from ", Gap("the tracker"), "."],
    )


def rows(page, table):
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
    return page.locator(f"{table} tbody tr").evaluate_all(cells)


def numbers(page, shapes, *names):
    read = "(all, names) => all.map(each => names.map(name => +each.getAttribute(name)))"
    return page.locator(shapes).evaluate_all(read, list(names))


def title(page):
    return page.locator("#caption b").first.text_content()


def test_a_session_is_summed_up_from_its_complete_trials(show, contents):
    errors = {"validation_error_deg": [9, 0.2, 0.6, 9], "drift_check_deg": [9, 0.3, None, 9]}
    page = show(contents, trials=contents.trials.assign(**errors))
    # Fixations and precision were not measured.
    counts = ["007", "1", "question", "simulated", "2", "1", "1 of 2"]
    assert rows(page, "#sessions") == [[*counts, "2.0 s", "–", "0.30°", "0.40°", "–", "30.0%"]]


def test_predictions_stand_level_with_their_sentences(show, contents):
    page = show(contents)
    assert rows(page, ".beside") == [
        ["Cats", "C", "C80%"],
        ["Rain", "I", "R60%×"],
        ["Kittens", "R", "not looked at"],
    ]
    assert page.locator("#stage .bar").first.get_attribute("title") == "I 10%, R 10%, C 80%"
    assert "lda, out of fold" in page.text_content("#remarks")
    word, row = (page.locator(f'{tag}[data-sentence="1"]').bounding_box() for tag in ("g", "tr"))
    assert row["y"] + row["height"] / 2 == pytest.approx(word["y"] + word["height"] / 2, abs=3)


def test_sentences_that_share_a_line_are_listed_apart(show, contents):
    page = show(contents, words=contents.words.assign(top=100, bottom=160))
    assert len(rows(page, ".apart")) == 3


def test_gaze_is_drawn_in_time_order_with_area_and_heat_by_duration(show, contents):
    page = show(contents)
    (*first, long), (*second, short) = numbers(page, "#stage circle", "cx", "cy", "r")
    assert (first, second, long) == ([240, 130], [400, 250], pytest.approx(2 * short))
    hot, warm = numbers(page, "#stage .heat", "opacity")
    assert hot > warm
    page.check("#show-lines")
    assert numbers(page, "#stage circle", "cy") == [[130], [230]]
    page.keyboard.press("h")
    assert not page.locator("#stage .heat").first.is_visible()


def test_gaze_away_from_the_text_widens_the_frame_as_far_as_the_screen(show, contents):
    page = show(contents, fixations=contents.fixations.assign(x=[5000, 240], y=[230, 590]))
    left, top, width, height = map(float, page.get_attribute("#stage svg", "viewBox").split())
    assert (left + width, top + height) == pytest.approx((1000, 600))


def test_keys_filters_and_links_lead_to_trials(show, contents):
    page = show(contents)
    page.click("nav >> text=/^Trials/")
    page.keyboard.press("ArrowRight")
    assert title(page) == "007, trial 2"
    assert "by hand: sneezed" in page.text_content("#remarks")
    page.select_option("#kind", "mispredicted")
    assert (title(page), page.text_content("#count")) == ("007, trial 1", "1")
    page.fill("#search", "giraffe")
    assert page.is_visible("#nothing")
    assert rows(page, "#unusual")[0] == ["007, trial 2", "9.0", "unusual Slow. × excluded"]
    # The second time, the address already names the trial.
    for _ in range(2):
        page.click("#unusual a")
        page.locator("#caption >> text=007, trial 2").wait_for()
        page.keyboard.press("ArrowLeft")
        assert title(page) == "007, trial 1"
    page.keyboard.press("ArrowRight")
    page.reload()
    assert title(page) == "007, trial 2"


def test_trials_are_ranked_though_none_is_flagged(show, contents):
    page = show(contents, unusual=contents.unusual.assign(score=[4.2, 0], flagged=False))
    assert [row[:2] for row in rows(page, "#unusual")] == [
        ["007, trial 2", "4.2"],
        ["007, trial 1", "0.0"],
    ]
    assert "flagged\xa0above\xa05" in page.inner_text("#unusual thead")
    assert "oddness score 0.0" in page.inner_text("#caption")


def test_a_scanpath_is_saved_as_it_is_shown(show, contents):
    page = show(contents)
    page.uncheck("#show-heat")
    drawing = ElementTree.parse(saved(page, "#trial [data-save=svg]", "007-trial-1.svg"))
    assert [each.text for each in drawing.iterfind(".//{*}text")] == ["Cats", "Rain", "Kittens"]
    assert not drawing.findall(".//*[@class='heat']")
    pixels = imread(saved(page, "#trial [data-save=png]", "007-trial-1.png"), "png")
    # Without its style sheet, a shape would be black.
    assert (pixels.shape[1], pixels.mean() > 0.95) == (2500, True)
    assert (pixels[..., 0] - pixels[..., 1] > 0.3).any(), "the scanpath is red"


def test_grades_are_in_the_order_of_their_scale(show, contents):
    grades = {"I": "poor", "R": "fair", "C": "good"}
    page = show(
        contents,
        scale=list(grades.values()),
        words=contents.words.replace({"label": grades}),
        predictions=contents.predictions.replace(grades)
        .rename(columns={f"p_{name}": f"p_{grade}" for name, grade in grades.items()})
        .sort_index(axis=1),
    )
    assert page.locator(".legend .label").all_inner_texts() == ["poor", "fair", "good"]
    bar = page.locator("#stage .bar").last
    assert bar.get_attribute("title") == "poor 30%, fair 60%, good 10%"


def test_the_methods_are_copied_with_their_gaps(show, contents):
    page = show(contents, {"permissions": ["clipboard-read", "clipboard-write"]})
    assert page.text_content("#paragraph mark") == "[fill in: the tracker]"
    page.click("#copy")
    page.locator("text=Copied.").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == "Gaze came from [fill in: the tracker]."


@pytest.mark.parametrize("scripts", [True, False])
def test_users_text_stays_text_and_nothing_is_fetched(show, contents, scripts):
    given = '</script></noscript><!--"><img src=x.png>{{7*7}} &amp; ž=1+1'
    named = {"participant": given}
    predictions = contents.predictions.assign(**named, label=given, predicted=given, origin=given)
    page = show(
        contents,
        {"java_script_enabled": scripts},
        title=given,
        trials=contents.trials.assign(**named, prompt=given, item=given, task=given),
        words=contents.words.assign(**named, text=given, label=given),
        unusual=contents.unusual.assign(**named, oddities=given),
        predictions=predictions.rename(columns={"p_C": f"p_{given}"}),
        methods=[given, Gap(given)],
        failures=[given],
    )
    assert (page.locator("img").count(), len(page.requests)) == (0, 1)
    for place in ("h1", ".screen text", *["#stage td", "#stage .label"] * scripts):
        assert page.locator(place).first.text_content() == given


def test_without_scripts_trials_are_drawn_and_listed(show, contents):
    page = show(contents, {"java_script_enabled": False})
    assert not page.is_visible("#viewer")
    assert page.locator(".screen circle").count() == 2
    cells = page.locator("#trial-1 td").all_inner_texts()
    assert cells[:6] == ["007, trial 1", "Who purrs?", "2", "C I R", "C R –", "lda, out of fold"]


def test_a_phone_needs_no_sideways_scrolling(show, contents):
    page = show(contents, PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


def test_only_simulated_gaze_is_called_simulated(show, contents):
    assert "The gaze is simulated" in show(contents).inner_text("main")
    real = contents.trials.assign(source="tobii")
    assert "simulated" not in show(contents, trials=real).inner_text("body").lower()
    mixed = pd.concat([real, contents.trials.assign(participant="P02")], ignore_index=True)
    assert "The gaze of 1 session is simulated" in show(contents, trials=mixed).inner_text("main")


def test_without_words_or_models_the_scanpath_still_shows(show, contents):
    page = show(contents, words=pd.DataFrame(), predictions=pd.DataFrame(), models=[], screens={})
    assert page.locator("#stage circle").count() == 2
    assert "No word boxes" in page.text_content("#remarks")
