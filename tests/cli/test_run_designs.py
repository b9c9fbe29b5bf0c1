import shlex
from collections import Counter
from zipfile import ZipFile

import pytest

from relgaze import Study
from relgaze.errors import InputError
from relgaze.stimuli.designs import Assignment
from relgaze.stimuli.result_columns import is_result_column
from relgaze.workflows.session.assignment import assign
from tests.lab import QUIT, Lab, raising
from tests.old_studies import STUDIES
from tests.own_tasks import write_task

ROWS = [
    {"item": item, "condition": condition, "block": block, "text": f"The {item} is {condition}."}
    | {"status": "new"}
    for item, block in [("kettle", "x"), ("ladder", "y")]
    for condition in ("red", "blue")
]
QUITTING = ("reading", QUIT), ("message", QUIT)


@pytest.fixture
def lab(tmp_path, monkeypatch):
    design = {"blocks": {"y": "Now ladders."}, "groups": {"skim": "Be quick.", "study": "Be slow."}}
    return Lab(write_task(tmp_path, rows=ROWS, response="none", **design), monkeypatch)


def test_turns_fill_every_cell_and_make_up_for_choices():
    given = [Assignment("1", "a")] * 2
    for _ in range(10):
        given.append(assign(Assignment(), "t", ["1", "2", "3"], ["a", "b"], given, []))
    assert Counter(given) == {Assignment(name, group): 2 for name in "123" for group in "ab"}


def test_pilots_and_false_starts_take_no_turn_and_check_shows_the_balance(lab, relgaze):
    assert lab.run(*QUITTING, participant="pilot", task="own").list == "1"
    real = {"task": "own", "tracker": "tobii"}
    with pytest.raises(OSError, match="unplugged"):
        lab.run(("message", raising(OSError("unplugged"))), participant="P0", **real)
    given = [
        lab.run(("F5", "f5"), *QUITTING, participant=name, **real) for name in ("P1", "P2", "P3")
    ]
    assert [(x.list, x.group) for x in given] == [("1", "skim"), ("2", "study"), ("2", "skim")]
    assert (
        "list 1: items: 1 red, 1 blue; participants: 1 skim, 0 study\n"
        "          list 2: items: 1 red, 1 blue; participants: 1 skim, 1 study\n"
    ) in relgaze("check --headless").out


def test_a_second_visit_keeps_the_list_through_a_resume_and_into_the_results(lab, relgaze):
    lab.run(task="own", list="2", group="study")
    assert [lab.count(text) for text in ("Be slow.", "Be quick.", "Now ladders.")] == [1, 0, 1]
    with pytest.raises(InputError, match="add --visit 2"):
        lab.run(task="own")
    summary = lab.run(("reading",), *QUITTING, participant="p1", task="own", visit=2)
    words = shlex.split(summary.resume_command)
    assert "--list 2 --group study --visit 2" in " ".join(words)
    with pytest.raises(InputError, match="began with the list 2"):
        lab.run(task="own", resume=True, list="1")
    resumed = relgaze(shlex.join([*words[1:], "--json"])).json()
    assert [resumed[x] for x in ("participant", "status", "visit")] == ["P1", "complete", 2]
    assert lab.count("Now ladders.") == 1  # since it was resumed in that block

    study = Study(lab.study)
    columns = ["item", "condition", "block", "list", "group", "visit", "sheet_status"]
    trials = study.trials.query("status == 'complete'")[columns].to_numpy().tolist()
    assert trials == [
        [*cells, "2", "study", visit, "new"]
        for visit in "12"
        for cells in (["kettle", "blue", "x"], ["ladder", "red", "y"])
    ]
    tables = study.trials, study.words, study.sentences, study.fixations
    assert {x for table in tables for x in table if not is_result_column(x)} == {"sheet_status"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"list": "3"}, "no list '3'. Choose from: 1, 2"),
        ({"visit": 2}, "no earlier visit"),
        ({"visit": 0}, "out of range"),
        ({"recording": "P9", "tracker": None, "list": "1"}, "keeps its original's design"),
    ],
)
def test_a_design_that_cannot_be_is_refused(lab, options, message):
    with pytest.raises(InputError, match=message):
        lab.run(task="own", **options)


def test_a_session_that_the_release_left_unfinished_resumes(tmp_path, monkeypatch):
    with ZipFile(STUDIES / "unfinished.zip") as archive:
        archive.extractall(tmp_path)
    lab = Lab(tmp_path, monkeypatch)
    columns, plan = set(lab.stored().trials), lab.session().provenance["plan"]
    assert "layout" not in plan[0]
    assert lab.run(resume=True).status == "complete"
    first, second, third = (trial["item"] for trial in plan)
    assert lab.rows("trial", "item", "status") == [
        ("1", first, "complete"),
        ("2", second, "interrupted"),
        ("2-2", second, "complete"),
        ("3", third, "complete"),
    ]
    assert set(lab.stored().trials) == columns
    words = lab.stored().words
    before, after = (words[words["trial"] == x].drop(columns="trial") for x in ("2", "2-2"))
    assert after.to_numpy().tolist() == before.to_numpy().tolist()
