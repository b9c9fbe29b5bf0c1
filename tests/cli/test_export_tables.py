"""`relgaze export tables`."""

import pytest

from tests.invented_readings import WORDS, add_session, reading


def test_predictions_are_exported_once_the_study_has_some(relgaze, tmp_path):
    add_session(tmp_path / "study", "a", reading(trials=("1",)))
    command = "export tables --study study --out out --jobs 1 --json"
    rows = {"participants": 1, "trials": 1, "sentences": 3, "words": WORDS, "fixations": WORDS}
    rows["regions"] = 0
    assert relgaze(command).json()["rows"] == rows
    assert relgaze(command, "--predictions").json()["rows"] == rows | {"predictions": 3}
    assert "predictions.csv" in relgaze(command).json()["files"]
    assert "predictions.csv" not in relgaze(command, "--no-predictions").json()["files"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--out out --format xls", "xlsx"),
        ("--out study/data/x", "own data"),
        ("--out study", "holds"),
    ],
)
def test_bad_options_are_refused(relgaze, tmp_path, options, said):
    add_session(tmp_path / "study", "a", reading())
    ran = relgaze(f"export tables --study study {options}")
    assert (ran.status, said in ran.err) == (2, True)
    assert not (tmp_path / "out").exists()
