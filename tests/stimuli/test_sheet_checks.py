from collections import Counter
from itertools import combinations, product
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from scipy.stats import mannwhitneyu, rankdata

from relgaze.stimuli.checks import check_design, check_fit
from relgaze.stimuli.lengths import rank_sum_p
from relgaze.stimuli.lists import plan_trials
from relgaze.stimuli.settings import TASKS, TaskSettings
from relgaze.stimuli.sheets import read_sheet
from relgaze.stimuli.style import PageStyle
from tests.invented_sheets import HEADER, item_rows, write_sheet

ROOT = Path(__file__).parents[2]


def findings_of(study, task="question", **own):
    settings = TaskSettings(**{task: own})
    sheet = read_sheet(study, task, settings)
    return check_design(sheet, task, settings) + check_fit(
        sheet, settings, (1024, 768), PageStyle()
    )


def test_all_faults_are_reported_each_with_its_row(tmp_path):
    rows = item_rows(6)
    rows[1][3] = "Z"
    rows[6][3] = "I"
    rows[12][2] = rows[3][2].upper().rstrip(".")
    rows[17][2] = "Much too long. " * 200
    rows[22][2] = "Fact 中 of it."
    write_sheet(tmp_path, rows)
    found = {(finding.row, finding.kind) for finding in findings_of(tmp_path)}
    assert found == {
        (3, "label"),
        (7, "counts"),
        (14, "duplicate"),
        (19, "overflow"),
        (24, "missing glyph"),
    }


def test_unequal_counts_can_be_allowed(tmp_path):
    write_sheet(tmp_path, item_rows(3) + item_rows(1, "CII", "odd"))
    (finding,) = findings_of(tmp_path)
    assert "has 1 C, 2 I, but others have 1 C, 2 R, 2 I" in finding.message
    assert findings_of(tmp_path, equal_counts=False) == []


def test_titles_are_checked_even_if_no_screen_shows_them(tmp_path):
    titles = [*(f"Title {at}" for at in range(6)), "title 2!", "Long " * 600]
    write_sheet(tmp_path, [[title] for title in titles], "titles", ["title"])
    found = [(finding.row, finding.kind) for finding in findings_of(tmp_path, "titles")]
    assert found == [(8, "duplicate"), (None, "counts"), (9, "overflow")]


def test_long_answers_are_caught_though_items_differ_far_more(tmp_path):
    rows = item_rows(8)
    for at, row in enumerate(rows):
        row[2] += "o" * (at // 5 * 5 + (row[3] == "C") * (9 if at == 10 else 2))
    write_sheet(tmp_path, rows)
    finding = findings_of(tmp_path)[0]
    assert (finding.kind, finding.row, finding.is_fault) == ("length", 12, True)
    assert "C sentences are 2.9 characters longer" in finding.message


def test_the_rank_test_equals_scipys_in_one_stratum():
    values, marked = np.array([3, 9, 4, 12, 7, 15, 1, 11]), np.arange(8) % 2 == 1
    exact = mannwhitneyu(values[marked], values[~marked], method="exact").pvalue
    assert rank_sum_p([(values, marked)]) == pytest.approx(exact)


def test_the_rank_test_equals_enumeration_with_strata_and_ties():
    strata = [([5, 7, 3, 3, 5], 2), ([9, 2, 4], 1), ([6, 6, 6, 1], 2)]
    ranks = [(rankdata(values), k) for values, k in strata]
    sums = np.array(list(map(sum, product(*(map(sum, combinations(r, k)) for r, k in ranks)))))
    observed = sum(r[:k].sum() for r, k in ranks)
    p = rank_sum_p([(np.array(values), np.arange(len(values)) < k) for values, k in strata])
    assert p == pytest.approx(2 * (sums >= observed).mean())


@pytest.mark.parametrize("task", TASKS)
def test_the_shipped_sheets_pass_every_check_on_the_smallest_screen(task):
    assert findings_of(ROOT, task) == []


def test_the_shipped_sheets_give_the_three_designs():
    question, titles, search = (
        [trial for trial in plan_trials(ROOT, task, TaskSettings(), "p1") if not trial.practice]
        for task in TASKS
    )
    labels = ["".join(sorted(line.label for line in trial.lines)) for trial in question]
    assert labels == ["CIIIIIRRRR"] * 50
    assert [len(trial.lines) for trial in titles] == [6] * 80
    assert sum(not t.practice for t in read_sheet(ROOT, "titles", TaskSettings()).titles) == 600
    conditions = Counter((trial.condition, len(trial.lines)) for trial in search)
    assert conditions == {("word", 10): 10, ("question", 10): 10, ("interest", 10): 10}


def test_a_workbook_stands_in_for_a_deleted_csv_but_is_not_silently_passed_over(tmp_path):
    path = write_sheet(tmp_path, item_rows(2))
    book = openpyxl.Workbook()
    for row in (HEADER, *item_rows(3)):
        book.active.append(row)
    book.save(path.with_suffix(".xlsx"))
    (warning,) = findings_of(tmp_path)
    assert "not question.xlsx" in warning.message
    assert not warning.is_fault
    path.unlink()
    assert len(plan_trials(tmp_path, "question", TaskSettings(), "p1")) == 3
