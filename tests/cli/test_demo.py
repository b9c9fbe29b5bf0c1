import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from relgaze.data.files import holding_lock
from relgaze.data.store import Store
from relgaze.errors import InputError
from relgaze.workflows import demo
from relgaze.workflows.model_file import load_model
from tests.manual.shortening import shortened  # noqa: F401
from tests.quick_figures import quick_fonts  # noqa: F401
from tests.report_pages import page_data


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def earlier_demo(*sources):
    with Store(Path("demo"), create=True).writing() as writer:
        for source in sources:
            writer.begin("P01", source=source, task="question")
    Path("demo", demo.MARKER).touch()
    Path("demo/data/samples").mkdir()
    Path("demo/data/samples", f"{'0' * 32}.parquet").write_bytes(b"gaze")


@pytest.fixture
def no_sessions(monkeypatch):
    """Stop a demo as it is about to run its first participant."""

    def stop(*arguments, **options):
        raise InputError("Stopped before the first session.")

    monkeypatch.setattr(demo, "run_session", stop)


@pytest.mark.long
@pytest.mark.usefixtures("quick_fonts", "shortened")
def test_the_demo_goes_from_simulated_sessions_to_a_report(relgaze, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setitem(sys.modules, "psychopy", None)
    made = []
    run_demo = demo.run_demo
    monkeypatch.setattr(demo, "run_demo", lambda *given: made.append(run_demo(*given)) or made[0])
    earlier_demo("simulated")

    ran = relgaze("demo --json")
    result = ran.json()
    assert result["simulated"] is True
    assert result["warnings"] == []
    assert "The gaze is simulated" in ran.err
    assert "Simulating participant sim04" in ran.err

    sessions = Store(Path("demo")).sessions()
    assert [(each.source, each.status) for each in sessions] == [("simulated", "complete")] * 5
    trials = pd.read_csv("demo/results/trials.csv", dtype=str).query("status == 'complete'")
    assert trials.groupby("participant").size().tolist() == [20] * 5
    assert [each["participant"] for each in result["excluded"]] == ["sim05"]
    assert [result["unusual"][0][key] for key in ("participant", "trial")] == ["sim02", "7"]
    trials = trials.query("participant != 'sim05'")

    predictions = pd.read_csv(result["predictions"], dtype={"trial": str})
    key, chances = ["participant", "item", "trial", "sentence"], ["p_I", "p_R", "p_C"]
    assert list(predictions) == [*key, "label", "predicted", *chances]
    assert np.allclose(predictions[chances].sum(axis=1), 1)
    visits = pd.read_csv("demo/results/visits.csv", dtype={"trial": str}).merge(trials[key[:3]])
    looked_at = set(visits[[*key, "label"]].itertuples(index=False))
    assert sorted(predictions[[*key, "label"]].itertuples(index=False)) == sorted(looked_at)

    # They are the evaluation's held-out predictions, and not the saved model's.
    evaluation = result["evaluation"]
    accuracy = (predictions["label"] == predictions["predicted"]).mean()
    assert evaluation["overlap"]["item"] == {"shared": 0, "unknown": 0}
    assert accuracy == pytest.approx(evaluation["models"]["ensemble"]["accuracy"])
    assert accuracy > evaluation["models"]["majority"]["intervals"]["accuracy"][1]
    pooled = pd.read_csv(result["consensus"])
    assert pooled["readers"].tolist() == [4] * 200
    pooled_accuracy = (pooled["label"] == pooled["predicted"]).mean()
    assert pooled_accuracy == pytest.approx(evaluation["consensus"]["accuracy"])
    assert load_model(Path(result["model"])).training_data.trials == 80

    page = Path(result["report"]).read_text(encoding="utf-8")
    assert "The gaze is simulated" in page
    assert f"{100 * accuracy:.1f}" in page
    shown = page_data(result["report"])["trials"]
    assert len(shown) == 100
    shown = [trial for trial in shown if trial["session"] != shown[-1]["session"]]
    judged = [sentence for trial in shown for sentence in trial["judged"] if sentence[2:]]
    assert (len(shown), len(judged)) == (80, len(predictions))
    assert np.mean([label == predicted for _, label, predicted, _ in judged]) == accuracy
    assert str(Path.cwd()) not in page

    monkeypatch.setattr(demo, "run_demo", lambda *given: made[0])
    printed = relgaze("demo").out
    assert "The gaze is simulated" in printed
    assert "sim05 is excluded: correct answers" in printed
    assert Path("demo/report/index.html").resolve().as_uri() in printed


def test_a_folder_with_other_files_is_left_alone(relgaze, no_sessions):
    Path("demo").mkdir()
    Path("demo/model.json").write_text(json.dumps("mine"), encoding="utf-8")
    before = files("demo")
    ran = relgaze("demo")
    assert ran.status == 2
    assert "demo is not empty" in ran.err
    assert files("demo") == before


def test_a_file_is_not_taken_for_the_folder(relgaze, no_sessions):
    Path("notes").touch()
    ran = relgaze("demo --out notes")
    assert ran.status == 2
    assert "a file is in its way" in ran.err


@pytest.mark.parametrize("source", ["tobii", "eyelink", "imported", "mouse", "replay"])
def test_an_earlier_demo_with_any_other_session_is_left_alone(relgaze, no_sessions, source):
    earlier_demo("simulated", source)
    before = files("demo")
    ran = relgaze("demo")
    assert ran.status == 2
    assert "not simulated: P01, session 2" in ran.err
    assert files("demo") == before


def test_a_demo_that_has_raters_is_left_alone(relgaze, no_sessions):
    earlier_demo("simulated")
    Store(Path("demo")).form.add_rater("Ada", [["Red stars", "Old maps"]], 1)
    before = files("demo")
    ran = relgaze("demo")
    assert (ran.status, "holds raters" in ran.err, files("demo")) == (2, True, before)


@pytest.mark.parametrize("database", [None, b"", b"damaged" * 100])
def test_recordings_whose_source_cannot_be_read_are_left_alone(relgaze, no_sessions, database):
    earlier_demo("tobii")
    Path("demo/data/study.sqlite").unlink()
    if database is not None:
        Path("demo/data/study.sqlite").write_bytes(database)
    before = files("demo")
    ran = relgaze("demo")
    assert ran.status == 2
    assert "study.sqlite" in ran.err
    assert files("demo") == before


def test_a_demo_made_again_keeps_what_the_user_added_or_changed(relgaze, no_sessions):
    earlier_demo("simulated")
    own = [Path("demo", name) for name in ("config.yaml", "notes.txt", "data/p01.asc", demo.SHEET)]
    Path("demo/stimuli").mkdir()
    for path in own:
        path.write_text("# mine\n", encoding="utf-8")
    # The second meets a demo that was interrupted.
    for _ in range(2):
        assert "Stopped before" in relgaze("demo").err
    assert [path.read_text(encoding="utf-8") for path in own] == ["# mine\n"] * 4
    assert not Path("demo/data/samples").exists()
    assert not Path("demo/data/study.sqlite").exists()


def test_a_demo_that_is_running_is_not_disturbed(relgaze, no_sessions):
    earlier_demo("simulated")
    with holding_lock(Path("demo", demo.MARKER)):
        assert "Another demo is running" in relgaze("demo").err
    assert len(Store(Path("demo")).sessions()) == 1
