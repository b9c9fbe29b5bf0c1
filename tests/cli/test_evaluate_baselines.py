"""`evaluate` beside its baselines, with --using, --group and --consensus."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from relgaze.models.evaluation import resampling
from tests.invented import invented_visits, write_pascal


@pytest.fixture(autouse=True)
def _few_resamples(gaze_tables, monkeypatch):
    monkeypatch.setattr(resampling, "N_BOOTSTRAP", 100)


def test_a_named_model_gets_its_baselines_and_ends_in_a_verdict(relgaze):
    write_pascal(invented_visits(n_participants=12), "gaze.csv")
    command = "evaluate gaze.csv --model lda --jobs 1"
    report = relgaze(command, "--json", "--out", "held.csv").json()
    assert list(report["models"]) == ["lda", "dwell", "no-gaze"]
    assert set(pd.read_csv("held.csv")["model"]) == {"lda"}
    assert report["chance"]["ranked_first"] == pytest.approx(0.1)
    verdict = report["verdicts"]["lda"]
    assert (verdict["score"], verdict["against"]["no-gaze"]) == ("log_loss", "better")
    out = relgaze(command).out
    assert " ".join(out.split()).endswith(verdict["sentence"])
    assert max(map(len, out.splitlines())) <= 80

    alone = relgaze(command, "--no-baselines", "--json").json()
    assert (list(alone["models"]), alone["verdicts"]) == (["lda"], {})


def test_a_baseline_that_is_named_is_judged_against_the_others(relgaze):
    report = relgaze("evaluate gaze.csv --model dwell --balanced --jobs 1 --json").json()
    verdict = report["verdicts"]["dwell"]
    assert (verdict["score"], list(verdict["against"])) == ("balanced_log_loss", ["no-gaze"])


@pytest.mark.usefixtures("trained")
def test_a_saved_model_is_scored_as_it_predicts(relgaze):
    relgaze("predict new.csv --using model.json --out p.csv")
    table = pd.read_csv("p.csv")
    report = relgaze("evaluate new.csv --using model.json --jobs 1 --json").json()
    assert (report["main"], report["baselines"]) == ("model.json", ["dwell", "no-gaze"])
    loss = metrics.log_loss(table["label"], table[["p_C", "p_I", "p_R"]])
    assert report["models"]["model.json"]["log_loss"] == pytest.approx(loss)


@pytest.mark.usefixtures("trained")
def test_trials_that_a_model_learnt_from_are_never_scored(relgaze):
    ran = relgaze("evaluate gaze.csv --using model.json")
    assert ran.status == 2
    assert "trained on every trial in gaze.csv" in ran.err
    ran = relgaze("evaluate gaze.csv new.csv --using model.json --no-baselines --json")
    assert ran.json()["sentences"] == 400
    assert "Left out 40 of the 80 trials" in ran.err


@pytest.mark.usefixtures("trained")
@pytest.mark.parametrize("kept", "RC")
def test_with_two_classes_all_that_is_not_i_is_relevance(relgaze, kept):
    visits = invented_visits(seed=1)
    write_pascal(visits.assign(label=np.where(visits["label"] == "I", "I", kept)), "two.csv")
    relgaze("predict new.csv --using model.json --out p.csv")
    relgaze("evaluate two.csv --using model.json --no-baselines --out held.csv")
    expected = 1 - pd.read_csv("p.csv")["p_I"]
    np.testing.assert_allclose(pd.read_csv("held.csv")[f"p_{kept}"], expected, atol=2e-6)


def test_a_model_of_two_classes_is_held_to_no_third(relgaze):
    write_pascal(invented_visits().replace({"label": {"C": "R"}}), "two.csv")
    relgaze("train two.csv --model lda --out two.json")
    ran = relgaze("evaluate new.csv --using two.json --no-baselines --json")
    assert ran.json()["class_counts"] == {"I": 200, "R": 200}
    assert "the label C counts as R" in ran.err


@pytest.mark.usefixtures("trained")
def test_a_saved_model_needs_no_second_item_or_reader(relgaze):
    write_pascal(invented_visits(n_participants=1, seed=1).assign(item="1"), "one.csv")
    report = relgaze("evaluate one.csv --using model.json --no-baselines --json").json()
    assert report["held_out"] == {"trial": 10}


def test_a_group_takes_the_place_of_the_item(relgaze):
    ran = relgaze("evaluate gaze.csv --model majority --no-baselines --group participant --jobs 1")
    assert "4 folds of 4 participants" in ran.out
    assert "participants: all held out" in ran.out
    assert "shares questions between training and test" in ran.err


def test_the_consensus_is_written_and_scored_against_the_number_of_readers(relgaze):
    command = "evaluate gaze.csv --model lda --no-baselines --jobs 1 --consensus c.csv"
    pooled = relgaze(command, "--json").json()["consensus"]
    table = pd.read_csv("c.csv")
    assert ",".join(table) == "item,sentence,readers,label,predicted,p_I,p_R,p_C"
    assert (len(table), set(table["readers"])) == (100, {4})
    assert pooled["accuracy"] == pytest.approx((table["label"] == table["predicted"]).mean())
    assert [row["readers"] for row in pooled["by_readers"]] == [1, 2, 3, 4]
    assert "Consensus of lda" in relgaze(command).out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--consensus c.csv --split both", "Use --split items"),
        ("--consensus c.csv --out c.csv", "named for two results"),
        ("--consensus gaze.csv", "would overwrite the source"),
        ("--group item --split participants", "holds out no items"),
    ],
)
def test_options_that_contradict_each_other_get_one_message(relgaze, options, message):
    ran = relgaze(f"evaluate gaze.csv --model lda {options}")
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert message in ran.err
