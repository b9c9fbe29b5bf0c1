"""`evaluate --quota`, and the calibration in its JSON."""

import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("gaze_tables")


def test_predictions_meet_the_quota_and_the_json_records_it(relgaze):
    command = "evaluate gaze.csv --model lda --jobs 1 --quota question"
    report = relgaze(command, "--json", "--out", "held.csv").json()
    assert report["quota"] == {"I": 5, "R": 4, "C": 1}
    table = pd.read_csv("held.csv")
    assert table.groupby("trial")["p_R"].sum().to_numpy() == pytest.approx(4)
    assert "Quota: 5 I, 4 R, 1 C on each screen" in relgaze(command).out

    lda = report["models"]["lda"]
    confidence = table[["p_I", "p_R", "p_C"]].max(axis=1)
    gaps = (confidence - (table["label"] == table["predicted"])).groupby(confidence // 0.1).sum()
    assert lda["expected_calibration_error"] == pytest.approx(gaps.abs().sum() / 400)
    assert sum(row["sentences"] for row in lda["reliability"]) == 3 * 400


@pytest.mark.parametrize(
    ("quota", "message"),
    [
        ("5,4,1", "Write it like I=5,R=4,C=1"),
        ("I=3,R=2,C=1", "has gaze on 10 sentences"),
        ("I=6,R=3,C=1", "label 'R' on 4"),
        ("i=5,r=4,c=1", "classes, which are I, R, C"),
        ("I=5,R=4,C=1,X=1", "classes, which are I, R, C"),
    ],
)
def test_a_quota_that_does_not_fit_gets_one_message(relgaze, quota, message):
    ran = relgaze("evaluate gaze.csv --model lda --json --quota", quota)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert message in ran.err


def test_beside_a_long_name_every_interval_goes_under_its_score(relgaze):
    out = relgaze("evaluate gaze.csv --model majority --model kernel-crf --folds 2 --jobs 1").out
    rows = [line.split() for line in out.splitlines()]
    under = rows[rows.index(["majority", "50.0", "33.3", "2.57", "0.50"]) + 1]
    assert under == ["(50.0-50.0)", "(33.3-33.3)", "(2.57-2.57)", "(0.50-0.50)"]
