"""`relgaze review` as a process, in Chromium. The invented reader fixates 3 lines of 4 words."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from relgaze.data.files import replacing
from relgaze.data.recording import Recording
from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.corrections import Corrections
from tests.browser import chromium, open_page  # noqa: F401
from tests.invented_readings import SCREEN, add_session, reading, result
from tests.rating_server import running

# ruff: noqa: F811

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}&amp;"
TRIALS = ["mouse", "keys", "box", "play", "stale", "offline", MARKUP]
AS_READ = [1] * 4 + [2] * 4 + [3] * 4
DENSE = ["1", "2", "12", "20"]
LAPTOP = {"width": 1366, "height": 650}


def dense_reading():
    """Each trial has 14 lines of 6 words, and gaze that sinks until it is nearer the next line.

    Fixation 2 lasts 70 ms and fixation 4 lasts 30. The last one covers the first.
    """
    line, place = np.divmod(np.arange(84), 6)
    left, top = 100.0 + 150 * place, 100.0 + 50 * line
    words = pd.DataFrame({"left": left, "top": top, "right": left + 150, "bottom": top + 50})
    words = words.assign(word=words.index + 1, text="word", line=line + 1)
    gaze = pd.DataFrame({"x": left + 75, "y": top + 25 + 2.5 * line})
    gaze = pd.concat([gaze, gaze[:1]], ignore_index=True)
    starts, durations = 250.0 * gaze.index, np.r_[200, 70, 200, 30, [200] * 81]
    trials = [
        gaze.assign(trial=name, start_ms=starts + 1e5 * at, end_ms=starts + 1e5 * at + durations)
        for at, name in enumerate(DENSE, start=1)
    ]
    return Recording(
        "invented",
        fixations=pd.concat(trials, ignore_index=True),
        words=pd.concat([words.assign(trial=name) for name in DENSE], ignore_index=True),
        trials=pd.DataFrame({"trial": DENSE}),
        screen=SCREEN,
    )


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    study = tmp_path_factory.mktemp("study")
    recording = reading(trials=TRIALS, prompt=MARKUP, item="one", response=MARKUP)
    words = recording.words
    words = words.assign(text=words["text"].mask(words["trial"] == MARKUP, MARKUP))
    add_session(study, "007", replace(recording, words=words))
    add_session(study, "sim02", dense_reading(), task="reading")
    with running(["review"], study, "--who", "<b>AB</b>", "--jobs", "1") as process:
        process.study = study
        yield process
    assert process.printed["host"] == "127.0.0.1"
    assert "Traceback" not in process.err


@pytest.fixture
def open_trial(server, open_page):
    """The test fails if the console shows an error, or the page asks any other server."""
    pages = []

    def open_(name):
        size = LAPTOP if name in DENSE else {"width": 1400, "height": 900}
        page = open_page("about:blank", viewport=size)
        page.errors = []
        page.on("console", lambda message: page.errors.append(f"{message.text} {message.location}"))
        page.goto(f"{server.printed['url']}#{[*TRIALS, *DENSE].index(name)}")
        page.wait_for_selector(".fixation" if name in DENSE else "#sentences path")
        pages.append(page)
        return page

    yield open_
    for page in pages:
        assert not page.errors
        assert all(each.url.startswith(server.printed["url"]) for each in page.requests)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, words):
    page.wait_for_selector(f"#saving.saved:has-text('Saved: {words}')")


def centre(page, fixation):
    box = page.locator(f"[data-at='{fixation}']").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def selected(page):
    return page.eval_on_selector_all(".selected [data-at]", "all => all.map(e => +e.dataset.at)")


def expect_refusal(page, status):
    assert [f"status of {status}" in each for each in page.errors] == [True]
    page.errors.clear()


def keep_outdated(page):
    """Leave the page waiting for its list, or new predictions might bring it up to date."""
    page.route("**/trials", lambda route: None)


def stored(server, trial):
    return [each.description for each in Corrections(server.study).of_trial("sim02", trial)]


@contextmanager
def shortest_fixation(server, duration_ms):
    def configure(text):
        # In one step, since the page may be asking for something just now.
        with replacing(server.study / "config.yaml") as draft:
            draft.write_text(text)

    configure(f"fixations: {{min_duration_ms: {duration_ms}}}")
    try:
        yield
    finally:
        configure("")


def after_analyze(server, trial, *tables):
    with analyzed(server.study, n_jobs=1):
        found = (result(server.study, name) for name in tables)
        return [table[table["trial"] == trial] for table in found]


def test_corrections_by_mouse_reach_the_tables(server, open_trial):
    page = open_trial("mouse")
    (left, top), (right, _) = centre(page, 0), centre(page, 1)
    drag(page, (left - 30, top - 30), (right + 30, top + 30))
    assert selected(page) == [0, 1]
    drag(page, centre(page, 0), centre(page, 4))
    saved(page, "move 2 fixations to line 2")

    page.click("[data-at='9']")
    page.click("[data-at='11']", modifiers=["Shift"])
    page.click("[data-line='1'] text")
    saved(page, "move 3 fixations to line 1")
    page.click("[data-command=undo]")
    saved(page, "undo of")
    page.click("[data-at='10']", modifiers=["ControlOrMeta"])
    page.click("[data-command=discard]")
    saved(page, "discard 2")

    page.click("[data-command=dragTrial]")
    drag(page, (left, top), (left + 20, top))
    saved(page, "shift by")

    fixations, words, log = after_analyze(server, "mouse", "fixations", "words", "corrections")
    assert fixations["line"].fillna(0).tolist() == [2, 2, 1, 1, 2, 2, 2, 2, 3, 0, 3, 0]
    assert words["fixation_count"].tolist() == [0, 0, 1, 1, 2, 2, 1, 1, 1, 0, 1, 0]
    # The first two fixations are 150 px apart on the screen.
    assert fixations["shift_x"].iloc[0] == pytest.approx(20 * 150 / (right - left), abs=1.5)
    assert log["state"].tolist() == ["applied", "undone", "applied", "applied"]


def test_corrections_by_keyboard_reach_the_tables_however_fast_they_come(server, open_trial):
    page = open_trial("keys")
    press(page, "ArrowRight", "Shift+ArrowRight", "ArrowDown", "ArrowDown", "Delete", "z")
    press(page, "x")
    page.keyboard.type("Sneezed")
    press(page, "Enter")
    saved(page, "exclude the trial")
    # Leaving the trial saves a shift that is still gathering.
    press(page, "s", "Shift+A", "/")
    page.keyboard.type("play")
    press(page, "Enter")
    page.wait_for_selector("#title:has-text('play')")

    fixations, trials, log = after_analyze(server, "keys", "fixations", "trials", "corrections")
    assert fixations["line"].tolist() == [3, 3, *AS_READ[2:]]
    assert fixations[["shift_x", "shift_y"]].iloc[0].tolist() == [-1, 5]
    assert trials[["excluded", "excluded_by_reviewer"]].iloc[0].tolist() == [True, "Sneezed"]
    assert log[log["state"] == "undone"]["kind"].tolist() == ["discard"]
    assert set(log["who"]) == {"<b>AB</b>"}


def test_a_run_and_a_box_by_keyboard_and_the_key_map(open_trial):
    page = open_trial("box")
    press(page, "ArrowLeft", "l")
    assert selected(page) == [8, 9, 10, 11]
    press(page, "Escape", "ArrowRight", "b", *["ArrowDown"] * 7, "Enter")
    assert selected(page) == [0, 4]
    press(page, "?")
    assert page.get_by_role("dialog").get_by_text("Move to the line below").is_visible()


def test_playback_and_labels_that_come_only_when_asked_for(open_trial):
    page = open_trial("play")
    final = page.locator(".now").all_inner_texts()
    press(page, "Home")
    assert page.locator(".now").all_inner_texts() == ["–"] * 3
    page.locator("#scrubber").fill("1000")
    assert 0 < page.locator(".future").count() < 12
    assert page.locator(".now").all_inner_texts() not in (final, ["–"] * 3)
    press(page, "Escape", "+", "+", " ")
    page.wait_for_selector(".future", state="detached")
    page.wait_for_selector("[data-command=play]:has-text('Play')")
    assert page.locator(".now").all_inner_texts() == final

    assert not any("labels" in each.url for each in page.requests)
    press(page, "t")
    page.wait_for_selector("b.label")
    assert page.locator("b.label").all_inner_texts() == ["R", "I", "I"]
    page.click("#trials button:has-text('box')")
    page.wait_for_selector("#title:has-text('box')")
    assert not page.locator(".label").count()


def test_hostile_text_stays_text(open_trial):
    page = open_trial(MARKUP)
    press(page, "t", "x")
    page.fill("#reason", MARKUP)
    press(page, "Enter")
    saved(page, "exclude")
    for part in "title", "prompt", "stage", "trials", "sentences", "answer", "corrections":
        assert MARKUP in page.text_content(f"#{part}")
    assert not page.locator("main img, main script, header b").count()


def test_a_correction_that_no_longer_fits_is_flagged_and_a_refusal_is_loud(server, open_trial):
    page = open_trial("stale")
    keep_outdated(page)
    press(page, "ArrowRight", "Delete")
    saved(page, "discard")
    with shortest_fixation(server, 250):
        listing = open_trial("box")
        listing.select_option("#show", "stale")
        assert "007 · stale" in listing.locator("#trials .name").all_text_contents()
        press(page, "2", "Enter")
        page.wait_for_selector("#corrections :text('No longer fits')")
    assert page.inner_text("#failure").startswith("NOT SAVED: move in 007 · trial stale")
    assert "flagged" in page.text_content("[aria-current=true]")
    expect_refusal(page, "422")
    press(page, "z")
    saved(page, "undo of")
    assert page.is_visible("#failure")

    Corrections(server.study).exclude("007", "box", who="Bo")
    listing.select_option("#show", "excluded")
    listing.wait_for_selector("#trials :text('007 · box')")


def test_a_shift_that_cannot_be_sent_is_taken_back_loudly(open_trial):
    page = open_trial("offline")
    before = page.get_attribute("[data-at='0']", "cy")
    page.context.set_offline(True)
    press(page, "s")
    page.wait_for_selector("#saving.failed")
    assert "NOT SAVED" in page.get_by_role("alert").inner_text()
    assert page.get_attribute("[data-at='0']", "cy") == before
    page.errors.clear()


def test_a_mended_run_outlasts_new_settings_and_shows_its_fixations(server, open_trial):
    page = open_trial("1")
    press(page, "ArrowRight", "ArrowRight", "ArrowRight", "Shift+ArrowRight", "5", "Enter")
    press(page, "Escape", "ArrowRight", *["Shift+ArrowRight"] * 4, "2")
    saved(page, "move 5 fixations to line 2")
    for duration_ms, count in (80, 4), (20, 6):
        with shortest_fixation(server, duration_ms):
            page.reload()
            page.get_by_role("button", name=f"fixations 1–{count} (0.00–1.45 s)").click()
            assert selected(page) == list(range(count))
            titles = page.locator(".moved title").all_text_contents()
            assert ["line 2" in each for each in titles] == [True] * count
            assert "overrides" in page.inner_text("#corrections")
            assert "No longer" not in page.inner_text("#corrections")


def test_only_a_whole_number_or_a_real_drag_moves_a_run(server, open_trial):
    page = open_trial("2")
    x, y = centre(page, 73)
    page.mouse.dblclick(x, y)
    assert selected(page) == list(range(71, 77))
    assert "line 13" in page.text_content("[data-at='73']")
    rows = [page.locator(f"[data-line='{n}'] circle").bounding_box() for n in (13, 14)]
    assert y > np.mean([row["y"] + row["height"] / 2 for row in rows])
    for dx, dy in (7, 0), (40, 2), (0, 7):
        drag(page, (x, y), (x + dx, y + dy))
    press(page, "1", "Escape", "2", "5", "Enter", "1")
    assert "no line 25" in page.inner_text("#saving")
    # However slowly the second digit comes.
    page.wait_for_timeout(900)
    press(page, "2")
    saved(page, "move 6 fixations to line 12")
    assert stored(server, "2") == ["move 6 fixations to line 12"]


def test_another_reviewer_s_work_is_neither_doubled_nor_undone_unawares(server, open_trial):
    page = open_trial("12")
    keep_outdated(page)
    Corrections(server.study).shift("sim02", "12", 0, -5, who="Bo")
    before = centre(page, 0)
    page.fill("#why", "Too low")
    press(page, "Enter", "w")
    page.wait_for_selector("#saving.failed")
    expect_refusal(page, "409")
    assert "Bo saved “shift by 0, -5 px”" in page.inner_text("#failure")
    assert page.input_value("#why") == "Too low"
    assert "Bo" in page.inner_text("#corrections")
    press(page, "q", "z")
    page.get_by_role("heading", name="Undo Bo's correction?").wait_for()
    assert centre(page, 0)[1] < before[1]
    press(page, "Enter")
    page.wait_for_selector("#saving:has-text('Nothing was changed')")
    assert stored(server, "12") == ["shift by 0, -5 px"]
    press(page, "z")
    page.get_by_role("button", name="Undo it").click()
    saved(page, "undo of Bo")
    assert stored(server, "12") == []
    press(page, "y")
    saved(page, "redo of")
    assert stored(server, "12") == ["shift by 0, -5 px"]


def test_a_dense_trial_is_zoomed_and_panned_and_a_covered_fixation_is_reached(open_trial):
    page = open_trial("20")
    for expected in [0], [83], [0]:
        page.mouse.click(*centre(page, 0))
        assert selected(page) == expected
    small = page.locator("#stage").bounding_box()
    press(page, "h", "j", "k", "Escape")
    large = page.locator("#stage").bounding_box()
    assert large["width"] > small["width"] + 500
    assert large["height"] > small["height"] + 80
    press(page, "i", "i", "i")
    (x, y), apart = centre(page, 43), centre(page, 44)[0] - centre(page, 43)[0]
    page.mouse.move(x, y)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    page.wait_for_selector("#zoom:has-text('451%')")
    assert centre(page, 43) == pytest.approx((x, y), abs=3)
    assert centre(page, 44)[0] - centre(page, 43)[0] == pytest.approx(apart * 4.51 / 3.375, 0.01)
    page.mouse.down(button="right")
    page.mouse.move(x + 50, y + 60, steps=2)
    page.mouse.up(button="right")
    assert centre(page, 43) == pytest.approx((x + 50, y + 60), abs=4)
    press(page, "ArrowLeft", "ArrowLeft")
    assert 0 < centre(page, 82)[1] - large["y"] < large["height"]


def test_finding_a_trial_and_leaving_nothing_of_the_one_before(server, open_trial):
    page = open_trial("20")
    for typed, found in [("sim0", DENSE), ("sim02 trial 12", ["12"]), ("sim02 2", ["2"])]:
        page.fill("#search", typed)
        # Rows have `content-visibility`, so a new one has no inner text until it is painted.
        names = page.locator("#trials .name").all_text_contents()
        assert sorted(names) == sorted(f"sim02 · {each}" for each in found)
    page.fill("#why", "Blinked")
    press(page, "Enter", "ArrowRight", "x", "Escape")
    page.route("**/trials/8", lambda route: route.fulfill(status=500), times=1)
    page.click("#trials button")
    page.wait_for_selector("#unopened:has-text('cannot be shown')")
    expect_refusal(page, "500")
    assert (page.inner_text("#title"), page.is_visible("#stage")) == ("sim02 · trial 2", False)
    press(page, "Delete", "s", "x", "z")
    page.click("#trials button")
    page.wait_for_selector("#stage")
    assert not any(each.method == "POST" for each in page.requests)
    assert page.input_value("#why") == page.input_value("#reason") == ""


def test_the_page_opens_before_the_predictions_which_then_order_the_trials_not_seen(
    server, open_page
):
    def without_predictions(route):
        overview = route.fetch().json()
        trials = [each | {"uncertainty": None} for each in overview["trials"]]
        route.fulfill(json=overview | {"trials": trials, "predicting": True})

    page = open_page("about:blank")
    page.route("**/trials", without_predictions)
    page.goto(f"{server.printed['url']}#{len(TRIALS)}")
    page.wait_for_selector(".fixation")
    assert page.inner_text("#measure") == "Predicting…"
    page.unroute_all(behavior="ignoreErrors")
    page.wait_for_selector("#measure:has-text('Uncertainty')")
    first, *others = page.locator("#trials .note").all_text_contents()
    assert (first, page.get_attribute("#trials button", "aria-current")) == ("–", "true")
    figures = [float(each) for each in others[: len(TRIALS)]]
    assert figures == sorted(figures, reverse=True)
