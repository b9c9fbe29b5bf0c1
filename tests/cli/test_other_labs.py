"""Noisy gaze, passages and paragraphs, from import to predictions. The gaze is invented."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from relgaze.cli import main
from tests.invented_noisy import write_noisy_study
from tests.old_models import MODEL, folder_of, opened


def imported(folder, **options):
    samples, words, trials = write_noisy_study(folder, **options)
    study = folder / "study"
    command = ["import", samples, "--words", words, "--trials", trials, "--study", study]
    with pytest.raises(SystemExit, match="0"):
        main([*map(str, command), "--screen-px", "1280x720"])
    return study


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("noisy"))


@pytest.fixture(scope="module")
def precise(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("precise"), noise_px=2, stops=True, seed=1)


def predicted(relgaze, *arguments):
    ran = relgaze("predict --out p.csv", *arguments)
    assert ran.status == 0, ran.err
    return pd.read_csv("p.csv"), " ".join(ran.err.split())


def answer_first(table):
    return (table.loc[table.groupby("trial")["p_I"].idxmin(), "label"] == "C").mean()


def test_every_sentence_of_noisy_gaze_is_judged_and_its_word_measures_are_marked(relgaze, noisy):
    table, said = predicted(relgaze, noisy)
    assert len(table) == 3 * 10 * 4
    assert answer_first(table) > 0.8
    assert "too noisy" in said
    assert "unlike" not in said
    for name in "words", "sentences":
        assert pd.read_csv(noisy / "results" / f"{name}.csv")["unreliable"].all()


def test_on_passages_the_builtin_model_is_modest_and_unread_sentences_rank_last(relgaze, precise):
    read, said = predicted(relgaze, precise)
    assert "by time and length alone" in said
    assert read["p_C"].max() < 0.1
    assert not pd.read_csv(precise / "results" / "words.csv")["unreliable"].any()
    table, _ = predicted(relgaze, precise, "--unread")
    assert len(read) == table["read"].sum() < len(table) == 3 * 10 * 4
    assert table["sentence"].tolist() == [1, 2, 3, 4] * 30
    least = read.groupby("trial")["p_I"].max()
    unread = table[~table["read"]]
    np.testing.assert_allclose(unread["p_I"], unread["trial"].map(least))


def test_unread_sentences_get_the_labels_that_they_had_in_training(relgaze, precise):
    relgaze("train --model dwell --out m.json", precise)
    table, _ = predicted(relgaze, precise, "--unread", "--using", "m.json")
    unread = table[~table["read"]]
    assert set(unread["label"]) == {"I"}
    assert unread["p_I"].between(0.97, 0.9999).all()


def test_a_column_reaches_a_model_only_if_it_is_named(relgaze, noisy):
    weights = {}
    for flags in "", "--feature hint":
        summary = relgaze(f"train --model general --out m.json --json {flags}", noisy).json()
        weights[flags] = summary["training_summary"]["weights"]["C"]
    assert list(weights[""]) == ["dwell", "ending", "length"]
    assert weights["--feature hint"]["words.hint"] > 0.5
    table, _ = predicted(relgaze, noisy, "--using", "m.json", "--explain")
    assert roc_auc_score(table["label"] == "C", table["p_C"]) == 1
    assert table["explanation"].str.contains("for: .*words.hint").all()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--feature label", "cannot name it"),
        ("--feature hnit", "Did you mean 'hint'?"),
        ("--feature hint_text", "word 1 of trial 'r0-0', column 'hint_text': 'high' is not a"),
    ],
)
def test_a_feature_must_be_a_column_of_numbers(relgaze, noisy, flags, message):
    ran = relgaze(f"train --out m.json {flags}", noisy)
    assert ran.status == 2
    assert message in " ".join(ran.err.split())


def test_several_sources_are_learnt_from_as_one(relgaze, noisy, precise):
    command = "train --model dwell --out m.json --json"
    data = relgaze(command, noisy, precise).json()["training_data"]
    assert (data["source"], data["trials"]) == ("study-1 + study-2", 60)
    _, said = predicted(relgaze, noisy, "--using", "m.json")
    assert "trained on 30 of the 30 trials" in said
    shutil.copytree(noisy, "copy")
    assert "the same gaze" in relgaze("train --out m.json", noisy, "copy").err


def test_old_models_say_what_they_cannot_judge(relgaze, noisy, tmp_path):
    for name in "ensemble", "screen":
        opened(folder_of(1) / f"{name}{MODEL}", tmp_path)
    table, said = predicted(relgaze, noisy, "--using", "ensemble.json")
    visits = pd.read_csv(noisy / "results" / "visits.csv")
    assert len(table) == len(visits.drop_duplicates(["trial", "sentence"]))
    assert "reads fixations on words" in said
    table, said = predicted(relgaze, noisy, "--using", "screen.json")
    assert table[["sentence", "label"]].isna().all(axis=None)
    assert "judges whole screens" in said
