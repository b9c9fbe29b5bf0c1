"""Pages, the minimum reading time and each response, from the keys to the stored tables."""

import math

import numpy as np
import pytest

from relgaze.data.store import Store
from relgaze.data.store.screens import read_screen
from relgaze.errors import InputError
from relgaze.experiment.response_screens import ResponseScreen
from relgaze.workflows.session import run_session
from tests.experiment.mixed_plan import SHORT, assert_replayed, plan_session, trial
from tests.lab import PAUSE, QUIT, Lab

ENTER = ("reading", "return")
# The middles of buttons, on a screen of 800 by 600.
DONE, NEXT_PAGE = "click 400 575", "click 600 575"
NO, YES = "click 300 530", "click 500 530"


@pytest.fixture
def lab(tmp_path, monkeypatch):
    return Lab(tmp_path, monkeypatch)


def run(lab, plan, *cues):
    plan_session(lab.study, plan, "simulated")
    lab.run(*cues, task="question", resume=True)
    return lab.stored()


def replay(lab, recording="P1", participant="again"):
    run_session(lab.study, participant, recording=recording, headless=True, speed=math.inf)
    return lab.stored()


def labels(stored, *columns, trial="1"):
    words = stored.words[stored.words["trial"] == trial].drop_duplicates("sentence")
    table = words[list(columns)].astype(object)
    return list(table.where(table.notna(), None).itertuples(index=False, name=None))


def test_an_early_enter_does_nothing(lab):
    keys = ["return", None, None, "return", None, None, "return"]
    stored = run(lab, [trial("list", "none", min_reading_ms=450)], ("reading", *keys))
    assert (stored.trials["end_ms"] - stored.trials["start_ms"]).tolist() == pytest.approx([700])
    assert lab.count("response") == 0
    assert labels(stored, "label_source", "reader_label") == [("sheet", None)] * 3


def test_a_double_enter_skips_no_page(lab):
    pages = [("reading", None, None, "return"), ("reading", "return", None, None, "return")]
    stored = run(lab, [trial("passage", "none", min_reading_ms=250)], *pages)
    _, turn_ms = stored.messages.query("text == 'onset reading'")["time_ms"]
    assert stored.trials["end_ms"].iloc[0] == pytest.approx(turn_ms + 400)


def test_samples_take_their_scroll_from_the_flip_that_turned_the_page(lab):
    pages = [("reading", None, None, "return"), ("reading", None, "return")]
    stored = run(lab, [trial("passage", "none"), trial("list", "none")], *pages, ENTER)
    _, turn_ms, _ = stored.messages.query("text == 'onset reading'")["time_ms"]
    gaze, row = stored.samples.query("trial == '1'"), stored.trials.iloc[0]
    assert list(gaze["scroll_y"]) == list(np.where(gaze["time_ms"] < turn_ms, 0, 600))
    assert set(gaze["scroll_y"]) == {0, 600}
    assert row["end_ms"] == pytest.approx(turn_ms + 200)
    assert stored.samples.query("trial == '2'")["scroll_y"].isna().all()
    assert read_screen(Store(lab.study).files, row["screen"]).size == (800, 1200)
    assert {page.image.size for page in lab.desk.pages if page} == {(800, 600)}


def test_a_screen_is_rated_by_mouse_and_the_sheets_label_is_kept(lab):
    rated = trial("list", "rate", lines=SHORT[:1], block="b", variables={"list": "02"})
    run(lab, [rated], ENTER, ("response", DONE, YES, "click 5 5", NO, DONE))
    columns = "response", "response_ms", "correct", "label", "label_source", "sheet_label"
    assert lab.rows(*columns, "reader_label", "block", "list") == [
        ("no", pytest.approx(500), False, "no", "reader", "R", "no", "b", "02")
    ]


def test_each_rating_goes_to_its_sentence_and_gaze_meanwhile_is_no_reading(lab):
    answers = [("response", "2", "return"), ("response", "4", "return", "3", "return")]
    stored = run(lab, [trial("results", "rate_each")], ENTER, *answers, ("response", "3", "return"))
    assert lab.rows("response", "correct") == [("R|C|C", False)]
    assert labels(stored, "sentence", "label", "sheet_label", "reader_label", "label_source") == [
        (7, "R", "R", "R", "reader"),
        (3, "C", "I", "C", "reader"),
        (5, "C", "C", "C", "reader"),
    ]
    later = stored.samples[stored.samples["time_ms"] >= stored.trials["end_ms"][0]]
    assert len(later) > 50
    assert later["trial"].isna().all()


def test_feedback_follows_a_stored_trial_so_that_a_pause_costs_nothing(lab):
    plan = [trial("list", "choose", gives_feedback=True)] * 2
    wrong, right = ("response", "2", "return"), ("response", "3", "return")
    run(lab, plan, wrong, ("was not right", PAUSE), ("Paused", PAUSE), right, ("was right",))
    assert lab.rows("status", "correct") == [("complete", False), ("complete", True)]


def test_a_session_of_clicks_and_interruptions_is_replayed_and_so_is_its_replay(lab, monkeypatch):
    plan = [trial("passage", "rate_each"), trial("passage", "choose"), trial("results", "rate")]
    rating = ("response", "1", "return")
    cues = [("reading", None, PAUSE), ("Paused", PAUSE), ENTER, ENTER, rating, ("response", QUIT)]
    first = run(lab, plan, *cues, ("Stop the session", QUIT))
    assert labels(first, "label", "label_source", trial="1-2") == [
        ("I", "reader"),
        ("I", "sheet"),
        ("C", "sheet"),
    ]
    picks = ("response", "click 300 100", NEXT_PAGE, "click 200 55", DONE)
    cues = [ENTER, ENTER, *[rating] * 3, ENTER, ENTER, picks, ENTER, ("response", YES, DONE)]
    lab.run(*cues, task="question", resume=True)
    assert lab.rows("response")[2:] == [("I|I|I",), ("3",), ("yes",)]
    original, again = lab.stored(), replay(lab)
    assert_replayed(original, again)
    clicks = again.messages["text"][again.messages["text"].str.startswith("key click")]
    assert list(clicks) == [f"key {click}" for click in (*picks[1:], YES, DONE)]
    assert_replayed(original, replay(lab, "again", "once-more"))

    monkeypatch.setattr(ResponseScreen, "at", lambda *_: None)
    with pytest.raises(InputError, match="Trial '2' cannot be replayed"):
        replay(lab, participant="astray")
