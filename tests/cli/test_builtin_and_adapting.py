"""`predict` with the built-in model, a quota or intervals, and `train --adapt`."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from relgaze.models.baselines import Majority
from relgaze.workflows.model_file import load_model
from tests.cli.conftest import succeeding
from tests.invented import invented_visits, write_pascal


def write(name, **design):
    visits = invented_visits(**{"n_participants": 2, "n_items": 4} | design)
    return write_pascal(visits, Path(name))


@pytest.fixture(scope="module")
def own_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    succeeding("train --model lda --out", folder / "model.json", write(folder / "own.csv", seed=5))
    return folder


@pytest.fixture
def own_model(own_files, tmp_path):
    shutil.copytree(own_files, tmp_path, dirs_exist_ok=True)


@pytest.fixture(scope="module")
def adapted(own_files, tmp_path_factory):
    path = tmp_path_factory.mktemp("adapted") / "lab.json"
    succeeding("train", own_files / "own.csv", "--adapt", own_files / "model.json", "--out", path)
    return path


def test_without_a_model_file_the_built_in_one_predicts_and_credits_its_data(relgaze):
    write("gaze.csv")
    ran = relgaze("predict gaze.csv --out out.csv")
    assert "80 sentences with the built-in model" in ran.out
    assert "Salojärvi" in ran.out
    report = relgaze("predict gaze.csv --using builtin --out same.csv --json").json()
    assert report["builtin"]
    assert "Salojärvi" in report["credits"][0]
    assert Path("same.csv").read_bytes() == Path("out.csv").read_bytes()


def test_unlike_gaze_is_put_into_words(relgaze, own_model):
    visits = invented_visits(3, 4)
    write_pascal(visits, Path("gaze.csv"))
    command = "predict gaze.csv --using model.json --out out.csv"
    assert "unlike" not in relgaze(command).err
    visits["visit_ms"] = visits["fixation_count"] * 0.25
    write_pascal(visits, Path("gaze.csv"))
    warning = relgaze(command).err
    assert "0.25 milliseconds a fixation, against 1" in warning
    assert "Check that times are in milliseconds" in warning


def test_a_quota_holds_on_every_screen(relgaze, own_model):
    write("gaze.csv")
    relgaze("predict gaze.csv --using model.json --quota question --out out.csv --json").json()
    totals = pd.read_csv("out.csv").groupby("trial")[["p_I", "p_R", "p_C"]].sum()
    assert (totals - [5, 4, 1]).abs().max(axis=None) < 1e-9
    ran = relgaze("predict gaze.csv --using model.json --quota I=2,R=2,C=1 --out out.csv")
    assert (ran.status, "has gaze on 10 sentences" in ran.err) == (2, True)


def test_on_titles_c_is_explained_and_their_quota_counts_it_as_r(relgaze, own_model):
    write("titles.csv", labels="IIIIRR")
    command = "predict titles.csv --using model.json --out out.csv"
    assert "p_R + p_C" in relgaze(command).err
    assert "p_C" not in relgaze(command, "--quota", "titles").err
    table = pd.read_csv("out.csv")
    assert "p_C" not in table
    assert table.groupby("trial")["p_R"].sum().to_numpy() == pytest.approx(2)


def test_intervals_get_columns_that_are_not_taken_for_classes(relgaze, monkeypatch):
    def intervals(self, batch):
        return self.predict_proba(batch) - 0.05, self.predict_proba(batch) + 0.02

    monkeypatch.setattr(Majority, "predict_intervals", intervals, raising=False)
    write("gaze.csv")
    relgaze("train gaze.csv --model majority --out model.json")
    command = "predict gaze.csv --using model.json --out out.csv"
    assert list(relgaze(command, "--json").json()["predicted"]) == ["I", "R", "C"]
    first = pd.read_csv("out.csv").iloc[0]
    assert first[["low_I", "high_I", "low_C"]].tolist() == pytest.approx([0.45, 0.52, 0.05])
    assert "intervals do not hold" in relgaze(command, "--quota", "question").err
    assert "low_I" not in pd.read_csv("out.csv")


def test_adapting_to_two_classes_records_both_origins(relgaze):
    write("titles.csv", labels="IIIIRR")
    assert "trained on pascal" in relgaze("train titles.csv --adapt builtin --out lab.json").out
    lab = load_model(Path("lab.json"))
    assert [data.source for data in lab.origins] == ["pascal", "titles.csv", "webqamgaze", "g-rel"]
    assert lab.model.classes_.tolist() == lab.partial.classes_.tolist() == ["I", "R"]
    report = relgaze("predict titles.csv --using lab.json --out out.csv --json").json()
    assert list(report["predicted"]) == ["I", "R"]
    assert "Salojärvi" in report["credits"][0]
    assert any("trained on 8 of the 8 trials" in warning for warning in report["warnings"])
    assert not any("unlike" in warning for warning in report["warnings"])
    assert "already adapted" in relgaze("train titles.csv --adapt lab.json --out again.json").err


def test_adapting_needs_new_trials_and_known_labels(relgaze, own_model):
    assert "too sure" in relgaze("train own.csv --adapt model.json --out lab.json").err
    write("titles.csv", labels="IIIIRR")
    relgaze("train titles.csv --model lda --out titles.json")
    ran = relgaze("train own.csv --adapt titles.json --out lab.json")
    assert (ran.status, "has the label 'C'" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("key", "damage", "message"),
    [
        ("parameters", {"intercepts": [0.0]}, "in parameters, intercepts must hold 3"),
        ("parameters", {"base_name": "oracle"}, "oracle"),
        ("partial", {"classes": ["a", "b", "c"]}, "partial trials"),
        ("gaze_profile", {"fixations": {"median": 0.0}}, "at gaze_profile.fixations.median"),
        ("training_data", {"class_counts": {"I": 3}}, "of its training data"),
    ],
)
def test_a_damaged_adapted_model_is_explained(relgaze, own_model, adapted, key, damage, message):
    document = json.loads(adapted.read_bytes())
    document[key] |= damage
    Path("lab.json").write_text(json.dumps(document), "ascii")
    ran = relgaze("predict own.csv --using lab.json --out out.csv")
    assert (ran.status, message in ran.err) == (2, True)
