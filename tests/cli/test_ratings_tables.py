from pathlib import Path

import pandas as pd
import pytest

from relgaze.data.ratings import read_ratings
from relgaze.data.recording import Recording
from relgaze.data.store import Store
from relgaze.data.store.rating_imports import ImportWriter
from relgaze.errors import InputWarning
from relgaze.workflows.ratings.collected import study_ratings, study_titles

STUDY = Path()
SHEET = Path("stimuli/titles.csv")


@pytest.fixture(autouse=True)
def titles(relgaze):
    SHEET.parent.mkdir()
    SHEET.write_text("text,practice\nWarm up,yes\nRed stars,\nOld maps,\nDeep seas,\n")


@pytest.fixture
def imported(relgaze):
    def run(rows, options="", file="r.csv"):
        Path(file).write_text("user,item,rating\n" + rows.replace("/", "\n") + "\n")
        return relgaze(f"ratings import {file} --json {options}")

    return run


def liked():
    return {(row.user, row.item): row.liked for row in study_ratings(STUDY).itertuples()}


def add_session(participant, source, status="complete"):
    """Its reader picks "Red stars" over "Old maps"."""
    store = Store(STUDY, create=True)
    words = {"text": ["Red", "stars", "Old", "maps"], "sentence": [2, 2, 3, 3], "label": [*"RRII"]}
    recording = Recording(
        format="relgaze",
        words=pd.DataFrame(words).assign(trial="1"),
        trials=pd.DataFrame({"trial": ["1"], "status": [status]}),
    )
    part = store.files.write(recording)
    with store.writing() as writer:
        writer.append(writer.begin(participant, source=source, task="titles"), part)


def test_a_new_study_has_titles_and_no_ratings(relgaze):
    assert list(study_titles(STUDY)["item"]) == ["2", "3", "4"]
    assert study_ratings(STUDY).empty
    assert "has no ratings" in relgaze("ratings export --out all.csv").err


def test_a_sheet_may_name_its_titles(imported):
    SHEET.write_text("ID,title\nb7,Red stars\nb8,Old maps\n")
    imported("a,b8,1/a,Red stars,0")
    assert liked() == {("a", "b8"): 1, ("a", "b7"): 0}
    SHEET.write_text("ID,title\nb7,Red stars\nb7,Old maps\n")
    assert "row 3: the title has the id 'b7', as in row 2" in imported("a,b7,1").err


def test_ratings_follow_their_titles_when_the_sheet_is_reordered(imported):
    done = imported("a,2,1/a,Old maps,0/a,memo,1").json()
    assert (done["other_items"], done["warnings"][0][:12]) == (1, "1 of 3 items")
    SHEET.write_text("text\nOld maps\nDeep seas\nRed stars\n")
    assert liked() == {("a", "3"): 1, ("a", "1"): 0, ("a", "memo"): 1}


def test_an_id_and_a_text_of_one_title_may_conflict(imported):
    assert "lines 2 and 3" in imported("a,2,1/a,Red stars,0").err


def test_the_threshold_is_stated_changed_and_remembered(imported):
    rows = "a,2,1/a,3,3/a,4,5"
    assert "4 or more were taken as liked" in imported(rows).err
    assert imported(rows, "--liked-from 3").json()["status"] == "replaced"
    assert imported(rows, file="copy.csv").json()["status"] == "unchanged"
    assert study_ratings(STUDY)[["liked", "rating"]].to_numpy().tolist() == [[0, 1], [1, 3], [1, 5]]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("a,2,5/a,3,5", "", "does not show its scale"),
        ("a,2,5/a,3,9", "--scale 1-5", "line 3"),
        ("a,2,5", "--scale 5-1", "lowest rating first"),
        ("a,2,5", "--scale five", "is no range"),
        ("a,2,5", "--scale 1..5 --liked-from 8", "does not divide"),
        ("a,2,5", "--liked-from nan", "does not divide"),
        ("b,2,1", "", "none of its users"),
    ],
)
def test_a_refused_import_changes_nothing(imported, rows, options, message):
    imported("a,4,1")
    ran = imported(rows, options)
    assert (ran.status, message in ran.err, liked()) == (2, True, {("a", "4"): 1})


def test_a_correction_replaces_its_table_or_nothing(imported, monkeypatch):
    imported("b,2,1/b,3,0", file="other.csv")
    imported("a,2,1/a,3,0")
    assert "Removed 1 rating" in imported("a,2,0").err
    corrected = {("b", "2"): 1, ("b", "3"): 0, ("a", "2"): 0}
    assert liked() == corrected

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(ImportWriter, "add", full_disk)
    assert (imported("a,4,1").status, liked()) == (2, corrected)


def test_which_sessions_count():
    add_session("again", "replay")
    add_session("pilot", "simulated")
    with pytest.warns(InputWarning, match="include the picks of 1 simulated"):
        assert liked() == {("pilot", "2"): 1, ("pilot", "3"): 0}
    for participant, status in ("P1", "complete"), ("P2", "practice"), ("P3", "interrupted"):
        add_session(participant, "tobii", status)
    with pytest.warns(InputWarning, match="since real ones exist"):
        assert liked() == {("P1", "2"): 1, ("P1", "3"): 0}


def test_one_name_is_one_person_and_the_export_reads_back(imported, relgaze):
    add_session("P1", "tobii")
    form = Store(STUDY).form
    form.answer(form.add_rater("P1", [["Old maps", "Deep seas"]], 1), 1, [1])
    imported("P1,4,5/=2+2,4,4", "--liked-from 4")
    assert "taken for one person: 'P1'" in relgaze("ratings export --out all.csv").err
    assert read_ratings("all.csv")[["user", "item", "rating", "source"]].to_numpy().tolist() == [
        ["=2+2", "4", 1, "import"],
        ["P1", "4", 0, "form"],
        ["P1", "2", 1, "session"],
        ["P1", "3", 0, "session"],
    ]
    assert "would overwrite" in relgaze(f"ratings export --out {SHEET}").err
