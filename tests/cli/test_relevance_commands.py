"""`evaluate`, `train` and `predict`, as a user runs them."""

from pathlib import Path

import pandas as pd
import pytest

from relgaze.models.baselines import LinearDiscriminant
from relgaze.workflows import relevance
from tests.invented import as_batch, invented_batch, invented_visits, write_pascal

PREDICTION_COLUMNS = [
    *("participant", "item", "trial", "sentence", "label"),
    *("predicted", "p_I", "p_R", "p_C"),
]


@pytest.fixture
def visits(gaze_tables):
    """The invented visits that gaze.csv holds."""
    return invented_visits()


def test_evaluate_prints_json_and_writes_the_held_out_predictions(relgaze, visits):
    ran = relgaze("evaluate gaze.csv --model majority --model lda --jobs 1 --json --out held.csv")
    report = ran.json()
    assert (report["split"], report["folds"], report["warnings"]) == ("items", 5, [])
    table = pd.read_csv("held.csv")
    assert list(table) == [*PREDICTION_COLUMNS, "fold", "model"]
    accuracies = (table["label"] == table["predicted"]).groupby(table["model"]).mean()
    named = {name: of for name, of in report["models"].items() if name not in report["baselines"]}
    assert {name: of["accuracy"] for name, of in named.items()} == accuracies.to_dict()


def test_a_split_that_shares_questions_says_so_in_the_table_and_in_the_json(relgaze, visits):
    command = "evaluate gaze.csv --model majority --split participants --jobs 1"
    table, report = relgaze(command), relgaze(command, "--json").json()
    assert "questions: shared with training, for 400 of 400" in table.out
    assert "shares questions" in report["warnings"][0]
    assert table.err.splitlines() == [f"Warning: {warning}" for warning in report["warnings"]]


def test_each_row_of_the_tables_fits_one_line(relgaze, visits):
    out = relgaze("evaluate gaze.csv --model majority --model layout --jobs 1").out
    assert "majority  50.0 (50.0-50.0)  33.3 (33.3-33.3)  2.57 (2.57-2.57)  0.50 (0.50-0.50)" in out
    (comparison,) = (line for line in out.splitlines() if line.startswith("layout - majority"))
    assert comparison.count(")") == 2


def test_the_baselines_on_the_pascal_table(relgaze, pascal_csv):
    models = relgaze("evaluate --model lda --model layout --jobs 1 --json", pascal_csv).json()[
        "models"
    ]
    assert models["lda"]["accuracy"] == pytest.approx(0.539, abs=0.005)
    assert models["layout"]["accuracy"] < 0.48


def test_a_trained_model_predicts_new_unlabelled_gaze(relgaze, trained):
    assert trained["training_data"]["class_counts"] == {"I": 200, "R": 160, "C": 40}
    new = invented_visits(seed=1)
    write_pascal(new.assign(label=None), Path("new.csv"))
    report = relgaze("predict new.csv --using model.json --out out.csv --json").json()
    assert not any("held-out" in warning for warning in report["warnings"])
    table = pd.read_csv("out.csv")
    assert list(table) == PREDICTION_COLUMNS
    assert table["label"].isna().all()
    assert report["predicted"] == table["predicted"].value_counts().to_dict()
    expected = LinearDiscriminant().fit(invented_batch()).predict_proba(as_batch(new))
    assert table[["p_C", "p_I", "p_R"]].to_numpy() == pytest.approx(expected)


def test_predicting_trials_that_were_trained_on_is_pointed_out(relgaze, visits, trained):
    ran = relgaze("predict gaze.csv --using model.json --out out.csv")
    assert "trained on 40 of the 40 trials" in ran.err
    new = invented_visits(seed=1).query("participant == '2'")
    mixed = pd.concat([visits.query("participant == '1'"), new]).assign(label=None)
    write_pascal(mixed, Path("mixed.csv"))
    ran = relgaze("predict mixed.csv --using model.json --out out.csv")
    assert "trained on 10 of the 20 trials" in ran.err


def test_train_says_what_it_left_out_and_what_it_wrote(relgaze, visits):
    visits.loc[visits["trial"] == "1", "label"] = None
    write_pascal(visits, Path("gaze.csv"))
    ran = relgaze("train gaze.csv --model layout --out model.json")
    assert "No label on 10 of 400 sentences" in ran.err
    assert "390 sentences (195 I, 156 R, 39 C) in 39 trials" in ran.out
    assert ran.out.endswith("Wrote model.json\n")


def test_pascal_names_the_cached_public_table(relgaze, visits):
    Path("cache").mkdir()
    Path("pascal").mkdir()
    Path("gaze.csv").rename("cache/openml-1044.arff")
    report = relgaze("train pascal --model majority --out model.json --json").json()
    assert report["training_data"]["source"] == "pascal"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict gaze.csv --quota 5,4,1 --out out.csv", "Write it like"),
        ("train gaze.csv --adapt builtin --model lda --out lab.json", "Leave out --model"),
        ("train gaze.csv --adapt model.json --out model.json", "overwrite the model"),
        ("predict gaze.csv --using absent.json --out out.csv", "Cannot read the model file"),
        ("predict gaze.csv --using gaze.csv --out out.csv", "is not a model file"),
        ("predict gaze.csv --using model.json --out model.json", "overwrite the model"),
        ("predict gaze.csv --using model.json --out ./gaze.csv", "overwrite the source"),
        ("train gaze.csv --model lda --out gaze.csv", "overwrite the source"),
        ("train gaze.csv --model lda --out absent/model.json", "Create its folder"),
        ("train gaze.csv --model lad --out model.json", "Did you mean 'lda'"),
        ("evaluate gaze.csv --out gaze.csv", "overwrite the source"),
        ("evaluate gaze.csv --split questions", "items, participants, both"),
        ("evaluate .", "is a folder"),
    ],
)
def test_a_mistake_gets_one_message_before_any_fit_and_changes_no_file(
    relgaze, trained, monkeypatch, command, message
):
    monkeypatch.delattr(relevance, "train")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    ran = relgaze(command, "--json")
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert message in ran.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "command", ["evaluate gaze.csv", "train gaze.csv --model lda --out m.json"]
)
@pytest.mark.parametrize(("label", "message"), [(None, "no labels"), ("I", "at least two classes")])
def test_data_with_nothing_to_learn_are_refused(relgaze, visits, command, label, message):
    write_pascal(visits.assign(label=label), Path("gaze.csv"))
    ran = relgaze(command)
    assert ran.status == 2
    assert message in ran.err
