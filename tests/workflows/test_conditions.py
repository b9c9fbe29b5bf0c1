"""The means by condition and region, against the durations that were invented."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import relgaze
from relgaze.report.conditions import conditions_figure, task_conditions
from relgaze.workflows.reporting.study import report_study
from tests.invented_factorial import factorial_reading, factorial_study
from tests.invented_readings import add_session


def interval(rows, column):
    means = rows.groupby("participant")[column].mean().dropna()
    ends = stats.ttest_1samp(means, 0).confidence_interval()
    return [means.mean(), ends.low, ends.high, len(means), rows[column].count()]


def one_reader(study, words=(), trials=(), **trial_columns):
    recording, truth = factorial_reading(0)
    changed = recording.trials.drop(columns=list(trials)).assign(**trial_columns)
    shown = recording.words.assign(**dict(words))
    add_session(study, "P0", replace(recording, words=shown, trials=changed))
    return relgaze.Study(study, n_jobs=1).conditions, truth


def test_file_python_and_report_give_the_means_of_included_participants_means(tmp_path):
    def with_practice(recording):
        return replace(recording, trials=recording.trials.assign(status=statuses))

    statuses = ["practice"] + ["complete"] * 15
    truth = factorial_study(tmp_path, 4, change=with_practice)
    again, words = factorial_reading(9)
    add_session(tmp_path, "P0", again, "imported")
    add_session(tmp_path, "replay", again, "replay")
    (tmp_path / "config.yaml").write_text("exclusions: {by_hand: {P3: slept}}")
    truth = truth.query("trial != '0' and participant != 'P3'")
    truth = pd.concat([truth, words.assign(participant="P0", trial=words["trial"] + "@2")])
    keys = ["region", "condition", "participant", "trial"]
    regions = truth.groupby(keys)["ms"].sum(min_count=1).reset_index()

    made = report_study(tmp_path, models=(), figure_format="svg", n_jobs=1)
    table = relgaze.Study(tmp_path, n_jobs=1).conditions
    saved = pd.read_csv(tmp_path / "results" / "conditions.csv")
    pd.testing.assert_frame_equal(table, saved, check_dtype=False)
    assert list(table["region"].unique()) == ["subject", "target", "spillover"]
    found = table.set_index(["region", "condition", "measure"])
    page = made.page.read_text(encoding="utf-8")
    for cell, rows in regions.groupby(keys[:2]):
        mean, low, high, *counts = interval(rows, "ms")
        row = found.loc[(*cell, "total_time_ms")]
        assert list(row[["mean", "ci_low", "ci_high"]]) == pytest.approx([mean, max(low, 0), high])
        assert list(row[["participants", "observations"]]) == counts
        assert f"<td>{mean:.0f}<small>{max(low, 0):.0f} to {high:,.0f}</small>" in page
        skips = rows["ms"].isna().groupby(rows["participant"]).mean()
        assert found.loc[(*cell, "skipped"), "mean"] == pytest.approx(skips.mean())
    assert table.query("measure == 'skipped'")[["ci_low", "ci_high"]].stack().between(0, 1).all()
    assert [each.name for each in made.figures] == ["conditions.svg"]


def test_without_regions_the_words_are_averaged_and_one_reader_has_no_interval(tmp_path):
    table, truth = one_reader(tmp_path, {"region": None}, condition=[10, 2, None, 2] * 4)
    times = table[table["measure"] == "total_time_ms"]
    assert times["condition"].fillna("none").tolist() == ["2", "10", "none"]
    assert times["mean"].iloc[1] == pytest.approx(truth["ms"][truth["condition"] == "a"].mean())
    assert table[["region", "ci_low", "ci_high"]].isna().all(axis=None)


def test_a_region_has_the_condition_of_its_words_and_may_always_be_skipped(tmp_path):
    _, truth = factorial_reading(0)
    words = {"condition": np.where(truth["ms"].isna(), "passed", "read")}
    table, _ = one_reader(tmp_path, words, ["condition"])
    passed = table.query("region == 'target' and condition == 'passed'").set_index("measure")
    assert passed.loc["skipped", "mean"] == 1
    assert np.isnan(passed.loc["first_pass_ms", "mean"])
    assert passed.loc["first_pass_ms", "participants"] == 0


def test_a_study_with_neither_has_no_rows(tmp_path):
    table, _ = one_reader(tmp_path, {"region": None}, ["condition"])
    assert table.empty
    assert "ci_low" in table


def test_the_figure_puts_many_conditions_on_its_axis_each_at_its_mean(tmp_path):
    table, _ = one_reader(tmp_path, condition=[f"c{n}" for n in range(16)])
    (own,) = task_conditions(table, relgaze.Study(tmp_path, n_jobs=1).trials)
    figure = conditions_figure(own)
    labels = [each.get_text() for each in figure.axes[-1].get_xticklabels()]
    assert labels == [f"c{n}" for n in range(16)]
    expected = table.query("region == 'target' and measure == 'total_time_ms'")["mean"]
    drawn = figure.axes[3].containers[1].lines[0].get_ydata()
    np.testing.assert_allclose(drawn.astype(float), expected)
