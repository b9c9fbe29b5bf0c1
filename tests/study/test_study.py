import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import relgaze
from relgaze.cli import main
from relgaze.workflows.corrections import Corrections
from relgaze.workflows.importing import import_files
from tests.invented_noisy import write_noisy_study

pytestmark = pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")
TABLES = ("fixations", "words", "sentences", "trials", "participants")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    paths = write_noisy_study(tmp_path_factory.mktemp("files"), readers=2, items=4, noise_px=2)
    return dict(zip(("recordings", "words", "trials"), map(str, paths), strict=True))


@pytest.fixture(scope="module")
def study(files, tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("study"))
    import_files(files["recordings"], folder, words=files["words"], trials=files["trials"])
    return relgaze.Study(folder)


def test_importing_relgaze_loads_no_heavy_library():
    code = "import sys, relgaze; assert not {'numpy', 'pandas', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.fixture(scope="module")
def stored(study):
    tables = {name: getattr(study, name) for name in TABLES}
    return tables, study.predict(), study.trial("r1", "r1-2").samples


@pytest.mark.parametrize("as_given", [str, Path, pd.read_csv], ids=["text", "Path", "DataFrame"])
def test_reading_in_memory_gives_what_a_study_does(files, stored, as_given):
    tables, predictions, samples = stored
    held = relgaze.read(**{name: as_given(path) for name, path in files.items()})
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(held, name), tables[name], check_dtype=False)
    pd.testing.assert_frame_equal(held.predict(), predictions)
    pd.testing.assert_frame_equal(held.trial("r1", "r1-2").samples, samples)


def test_tables_and_predictions_are_those_of_the_commands(study, tmp_path):
    model = study.train("general")
    model.save(saved := str(tmp_path / "m.json"))
    with pytest.raises(SystemExit, match="0"):
        main(["predict", str(study.path), "--using", saved, "--out", str(tmp_path / "p.csv")])
    assert pd.read_csv(tmp_path / "p.csv")["p_C"].tolist() == pytest.approx(
        study.predict(model)["p_C"].tolist()
    )
    for name in TABLES:
        written = pd.read_csv(study.path / "results" / f"{name}.csv")
        table = study.table(name)
        assert (list(written), len(written)) == (list(table), len(table))


def test_tables_follow_the_folder_and_not_the_caller_s_changes(study, tmp_path):
    study = relgaze.Study(shutil.copytree(study.path, tmp_path, dirs_exist_ok=True))
    before = study.fixations
    n_on_words = before["word"].count()
    before["word"] = None
    assert study.fixations["word"].count() == n_on_words
    start_ms = study.trial("r0", "r0-0").fixations["start_ms"][3]
    Corrections(tmp_path).discard("r0", "r0-0", [start_ms], who="Ada")
    assert study.fixations["word"].count() == n_on_words - 1


def test_a_trial_and_an_item_s_readings_hold_their_own_rows(study, files):
    trial = study.trial("r1", "r1-2")
    samples = pd.read_csv(files["recordings"]).query("trial == 'r1-2'")
    assert trial.samples["x"].tolist() == samples["x"].tolist()
    assert set(trial.words["trial"]) == set(trial.predict()["trial"]) == {"r1-2"}
    assert [each.name for each in study.readings("q2")] == ["r0-2", "r1-2"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda study: study.trial("R1", 1), "no participant 'R1'. Did you mean 'r1'?"),
        (lambda study: study.trial("r1", 9), "for participant r1, no trial '9'"),
        (lambda study: study.table("word"), "Did you mean 'words'?"),
        (lambda study: study.predict("dhmm"), "Train it first"),
        (lambda study: study.evaluate("dwell", group="topik"), "--group is the argument group"),
        (lambda study: study.train(features="label"), "--feature is the argument features"),
        (lambda study: relgaze.read([]), "recordings is empty"),
        (lambda study: relgaze.read(5), "must be a path or a DataFrame, not int"),
        (lambda study: relgaze.read("x", screen_px=(0, 5)), "screen_px: "),
        (lambda study: relgaze.read("x", config={"lines": {"method": 1}}), "at lines.method"),
        (lambda study: relgaze.Study(study.path / "absent"), "absent"),
    ],
)
def test_a_mistake_is_named_in_python_s_terms(study, call, message):
    with pytest.raises(relgaze.InputError) as raised:
        call(study)
    assert message in str(raised.value)


def test_a_command_does_not_speak_of_python(study, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["evaluate", str(study.path), "--group", "topik"])
    said = capsys.readouterr().err
    assert "--group" in said
    assert "Python" not in said


def test_a_fault_in_a_dataframe_is_placed_by_its_argument_and_row(files):
    words = pd.read_csv(files["words"]).astype({"left": object})
    words.loc[3, "left"] = "wide"
    with pytest.raises(relgaze.InputError, match=r"^The DataFrame words.* row 3\b.*'wide'"):
        relgaze.read(files["recordings"], words=words)


def test_objects_show_themselves_with_users_text_as_text(files):
    trials = pd.read_csv(files["trials"]).assign(prompt="<b>which?")
    held = relgaze.read(**files | {"trials": trials})
    assert repr(held) == "<Study samples.csv: 2 participants, 2 sessions, 8 trials>"
    assert "&lt;b&gt;which?" in held.trial("r0", "r0-0")._repr_html_()
    assert "samples.csv (8 trials)" in held.train("dwell")._repr_html_()
    evaluation = held.evaluate("general", n_folds=2)
    assert evaluation.scores.loc["general", "auc"] > 0.9
    assert evaluation.verdicts["general"].sentence in repr(evaluation)
    assert "<th>general</th>" in evaluation._repr_html_()


def test_a_warning_of_the_analysis_is_given_once(study):
    again = relgaze.Study(study.path)
    with pytest.warns(relgaze.InputWarning, match="geometry") as warned:
        _ = again.words, again.trials, again.predict()
    assert sum("geometry" in str(each.message) for each in warned) == 1
