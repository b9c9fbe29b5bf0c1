import hashlib
import json
from collections import Counter
from itertools import groupby
from pathlib import Path

import openpyxl
import pytest

from relgaze.errors import InputError
from relgaze.stimuli.checks import check_design
from relgaze.stimuli.designs import Assignment, list_names
from relgaze.stimuli.findings import one_for_each_cause
from relgaze.stimuli.lists import plan_from_sheet, plan_trials
from relgaze.stimuli.settings import Task, TaskSettings
from relgaze.stimuli.sheets import read_sheet
from relgaze.workflows.config import load_config
from tests.invented_sheets import HEADER, item_rows, write_sheet
from tests.own_tasks import task_rows, write_task

ROOT = Path(__file__).parents[2]


def plan(study, participant="P1", task="own", **assignment):
    tasks = load_config(study).tasks
    sheet = read_sheet(study, task, tasks)
    assert sheet.faults == []
    return plan_from_sheet(sheet, task, tasks, participant, Assignment(**assignment))


def findings(study, task="own"):
    tasks = load_config(study).tasks
    return one_for_each_cause(check_design(read_sheet(study, task, tasks), task, tasks))


def table(header, *rows):
    return [dict(zip(header.split(), row, strict=True)) for row in rows]


def configured(folder, text):
    (folder / "config.yaml").write_text(f"tasks:\n  {text}\n", encoding="utf-8")
    return load_config(folder).tasks


@pytest.mark.parametrize(
    ("task", "digest"),
    [
        ("question", "4af73432a67ee0ec"),
        ("titles", "87a0e289c1fb1cd5"),
        ("search", "f6debf11a947328a"),
    ],
)
def test_the_presets_lists_are_those_that_the_release_gave(task, digest):
    cases = [("P01", 0, {}), ("P02", 0, {"trials": 7}), ("Zoë", 5, {})]
    cases += [("007", -3, {"trials": 11, "practice_trials": 1})]
    plans = [
        plan_trials(ROOT, task, TaskSettings(seed=seed, **{task: own}), participant)
        for participant, seed, own in cases
    ]
    cells = [
        [
            [
                x.item,
                x.prompt,
                x.n_choices,
                x.labelled_by_choice,
                x.condition,
                x.practice,
                [[line.sentence, line.text, line.label] for line in x.lines],
            ]
            for x in trials
        ]
        for trials in plans
    ]
    assert hashlib.sha256(json.dumps(cells).encode()).hexdigest()[:16] == digest
    assert not any(x.variables or x.min_reading_ms or x.notes_label_source for x in plans[0])


@pytest.mark.parametrize(
    ("typed", "scale"),
    [
        ("1 to 5", "1 2 3 4 5"),
        ("[-1 to 1]", "-1 0 1"),
        ("0-2", "0 1 2"),
        ("[no, yes]", "no yes"),
        ("no/yes", "no yes"),
        ("[0, 0.5, 1]", "0 0.5 1"),
        ("[1, 2]", "1 2"),
        ("[null, some]", "null some"),
    ],
)
def test_a_scale_as_people_type_it(tmp_path, typed, scale):
    tasks = configured(tmp_path, f"My-Task: {{sheet: a.csv, response: rate, scale: {typed}}}")
    assert tasks.of("My-Task").scale == tuple(scale.split())


def test_a_scale_from_python_and_the_minimum_reading_time_of_a_new_study():
    assert Task(sheet="a", response="rate", scale=[False, True, 2.0]).scale == ("no", "yes", "2")
    tasks = load_config(ROOT).tasks
    assert [tasks.of(name).min_reading_ms for name in tasks.names] == [400] * 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("questoin: {trials: 3}", "Did you mean 'question'.* needs `sheet:`"),
        ("a: {sheet: a.csv, layuot: list}", r"line 2 \(tasks.a.layuot\).*Did you mean 'layout'"),
        ("a: {sheet: a.csv, response: rate}", "needs a scale"),
        ("a: {sheet: a.csv, scale: 1 to 3}", "needs `response: rate`"),
        ("a: {sheet: a.csv, response: rate, scale: 5}", "2 to 101 answers"),
        ("a: {sheet: a.csv, response: rate, scale: [a, A]}", "must differ"),
        ("../a: {sheet: a.csv}", "cannot name a task"),
        ("titles: {shuffle: no}", "make a task of your own"),
    ],
)
def test_mistakes_in_a_tasks_settings(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        configured(tmp_path, text)


def test_results_are_shuffled_as_wholes_and_passages_are_not(tmp_path):
    trials = plan(write_task(tmp_path, layout="results", n_items=4, response="rate_each"))
    lines = [line for trial in trials for line in trial.lines]
    assert all(line.heading == f"All about {line.text.split()[3]}s" for line in lines)
    assert len({tuple(line.sentence for line in trial.lines) for trial in trials}) > 1
    for trial in plan(write_task(tmp_path, layout="passage", n_items=4)):
        assert [line.sentence for line in trial.lines] == [1, 2, 3, 4]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_breaks_labels_and_further_columns_are_kept(tmp_path, suffix):
    rows = table(
        "item text label source cloze paragraph",
        ("a", "Roses are red,\r\n violets  blue.\n", "0.50", "Anon", "0.9", "1"),
        ("", "Next.", "Quite", "", "0.1", ""),
        ("", "Last.", "", "", "", "2"),
    )
    write_task(tmp_path, rows=rows, layout="passage")
    if suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in (rows[0], *map(dict.values, rows)):
            book.active.append(list(row))
        book.save(tmp_path / "stimuli/own.xlsx")
        (tmp_path / "stimuli/own.csv").unlink()
    (trial,) = plan(tmp_path)
    assert trial.variables == {"visit": "1", "sheet_source": "Anon"}
    assert [(line.text, line.label, line.variables) for line in trial.lines] == [
        ("Roses are red,\nviolets blue.\n", "0.50", {"paragraph": "1", "cloze": "0.9"}),
        ("Next.\n", "Quite", {"paragraph": "1", "cloze": "0.1"}),
        ("Last.", None, {"paragraph": "2"}),
    ]


def test_a_question_sheets_condition_is_recorded_and_changes_no_list(tmp_path):
    rows = item_rows(6)
    rows[0][2] = "Two\nlines."
    write_sheet(tmp_path, rows)
    before = plan(tmp_path, task="question")
    more = [[*row, "interest" if row[0] < "q3" else "hard", "x"] for row in rows]
    write_sheet(tmp_path, more, header=[*HEADER, "Condition", "block"])
    after = plan(tmp_path, task="question")
    assert [(x.item, x.lines) for x in after] == [(x.item, x.lines) for x in before]
    assert Counter(x.condition for x in after) == {"interest": 2, "hard": 4}
    assert all(x.variables == {"sheet_block": "x"} and not x.labelled_by_choice for x in after)
    assert "Two\nlines." in [line.text for x in after for line in x.lines]


def test_rotation_makes_a_latin_square_in_each_block(tmp_path):
    rows = [(i, c, f"Text {i} {c}.", "xy"[i % 2]) for i in range(6) for c in "abc"]
    rows = table("item condition text block", *rows, ("f", "filler", "Filler.", "x"))
    write_task(tmp_path, rows=rows, response="none")
    lists = [plan(tmp_path, list=name) for name in "123"]
    seen = Counter((x.item, x.condition) for trials in lists for x in trials)
    assert seen == {(str(i), c): 1 for i in range(6) for c in "abc"} | {("f", "filler"): 3}
    for trials in lists:
        assert [block for block, _ in groupby(x.block for x in trials)] == ["x", "y"]
        assert set(Counter((x.block, x.condition) for x in trials).values()) == {1}
    assert findings(tmp_path) == []


def test_a_version_shares_its_items_prompt_unless_it_repeats_the_name(tmp_path):
    rows = [("a", "x", "Why?", "One."), ("", "y", "", "Two."), ("a", "z", "", "Three.")]
    write_task(tmp_path, rows=table("item condition prompt text", *rows), response="none")
    assert [plan(tmp_path, list=name)[0].prompt for name in "123"] == ["Why?", "Why?", ""]


def test_a_list_column_a_fixed_order_and_random_blocks(tmp_path):
    rows = table(
        "item list text block",
        *[("a", "10", "One.", "x"), ("a", "2, 3", "Uno.", "x")],
        *[("b", "", "Two.", "y"), ("c", "", "Three.", "x")],
    )
    write_task(tmp_path, rows=rows, response="none", order="fixed", block_order="random")
    sheet = read_sheet(tmp_path, "own", load_config(tmp_path).tasks)
    assert list_names(sheet.items) == ["2", "3", "10"]
    orders = {" ".join(x.lines[0].text for x in plan(tmp_path, p, list="3")) for p in "ABCDEFGH"}
    assert orders == {"Uno. Three. Two.", "Two. Uno. Three."}


@pytest.mark.parametrize(
    ("header", "rows", "row", "message"),
    [
        ("item text list", ["aA1", "aB2", "bC1", "aD1"], 5, "goes back"),
        ("item text condition", ["aA ", "aBx"], 2, "none here"),
        ("item text condition list", ["aAx1", "aBy1"], 3, "List 1 has item a twice"),
        ("item text condition", ["aAx", "aBX"], 3, "below 'x'"),
        ("item text block", ["aAx", "bB "], 3, "has no block"),
        ("item text conditon", ["aAx"], None, "Did you mean 'condition'"),
        ("item text condition", ["aAx", "bBX"], 3, "Spell them alike"),
        ("item text list", ["aA1", "bB1", "cC2"], None, "uneven"),
    ],
)
def test_slips_in_a_design(tmp_path, header, rows, row, message):
    (found,) = findings(write_task(tmp_path, rows=table(header, *rows), response="none"))
    assert (found.row, message in found.message) == (row, True)


def test_one_mistake_in_many_rows_gets_one_message(tmp_path):
    write_sheet(tmp_path, item_rows(6, "1000"))
    (found,) = findings(tmp_path, "question")
    assert (found.row, found.other_rows) == (2, tuple(range(3, 26)))
    assert str(found).endswith("Likewise in rows 3, 4, 5, 6, 7, 8, 9, 10 and 15 more.")
    (found,) = findings(write_task(tmp_path, rows=task_rows(24, "R")))
    assert "too few rows to choose 1" in found.message


@pytest.mark.parametrize("task", ["passages", "snippets"])
def test_the_worked_tasks_pass_their_checks(task):
    assert findings(ROOT, task) == []
    trials = plan(ROOT, task=task)
    assert [x.practice for x in trials] == [True] * 2 + [False] * 12
    assert {sum(line.label == "R" for line in x.lines) for x in trials} == {2}
