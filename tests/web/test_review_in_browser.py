"""`relgaze review` as a process, in Chromium. The invented reader fixates 3 lines of 4 words."""

from dataclasses import replace

import pytest

from relgaze.workflows.analyzing import analyzed
from tests.browser import chromium, open_page  # noqa: F401
from tests.invented_readings import add_session, reading, result
from tests.rating_server import running

# ruff: noqa: F811

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}&amp;"
TRIALS = ["mouse", "keys", "box", "play", "stale", "offline", MARKUP]
AS_READ = [1] * 4 + [2] * 4 + [3] * 4


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    study = tmp_path_factory.mktemp("study")
    recording = reading(trials=TRIALS, prompt=MARKUP, item="one", response=MARKUP)
    words = recording.words
    words = words.assign(text=words["text"].mask(words["trial"] == MARKUP, MARKUP))
    add_session(study, "007", replace(recording, words=words))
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
        page = open_page("about:blank", viewport={"width": 1400, "height": 900})
        page.errors = []
        page.on("console", lambda message: page.errors.append(message.text))
        page.goto(f"{server.printed['url']}#{TRIALS.index(name)}")
        page.wait_for_selector("#sentences path")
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
    press(page, "ArrowRight", "Delete")
    saved(page, "discard")
    settings = server.study / "config.yaml"
    settings.write_text("fixations: {min_duration_ms: 250}")
    try:
        press(page, "2")
        page.wait_for_selector("#corrections :text('No longer fits')")
    finally:
        settings.unlink()
    assert page.inner_text("#failure").startswith("NOT SAVED: move in 007 · trial stale")
    assert "flagged" in page.inner_text("[aria-current=true]")
    assert ["422" in each for each in page.errors] == [True]
    page.errors.clear()
    press(page, "z")
    saved(page, "undo of")
    assert page.is_visible("#failure")


def test_a_shift_that_cannot_be_sent_is_taken_back_loudly(open_trial):
    page = open_trial("offline")
    before = page.get_attribute("[data-at='0']", "cy")
    page.context.set_offline(True)
    press(page, "s")
    page.wait_for_selector("#saving.failed")
    assert "NOT SAVED" in page.get_by_role("alert").inner_text()
    assert page.get_attribute("[data-at='0']", "cy") == before
    page.errors.clear()
