import json
import shutil
from contextlib import redirect_stdout
from functools import cache
from io import StringIO
from typing import NamedTuple

import pytest
import typer

from relgaze.cli import main
from tests.invented import invented_visits, write_pascal


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


def succeeding(command, *more):
    """Run a command for a fixture that tests share, and return what it printed."""
    with redirect_stdout(StringIO()) as out, pytest.raises(SystemExit) as ended:
        main([*command.split(), *map(str, more)])
    assert ended.value.code == 0
    return out.getvalue()


@pytest.fixture(scope="session", autouse=True)
def _parser_built_once():
    """Typer would read every command's signature again for each one that is run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", cache(typer.main.get_command))
        yield


@pytest.fixture(scope="session")
def _gaze_tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gaze")
    for seed, name in enumerate(["gaze.csv", "new.csv"]):
        write_pascal(invented_visits(seed=seed), folder / name)
    return folder


@pytest.fixture
def gaze_tables(_gaze_tables, tmp_path):
    """gaze.csv and new.csv hold the invented visits of the seeds 0 and 1."""
    shutil.copytree(_gaze_tables, tmp_path, dirs_exist_ok=True)


@pytest.fixture(scope="session")
def _lda(_gaze_tables, tmp_path_factory):
    path = tmp_path_factory.mktemp("lda") / "model.json"
    report = succeeding("train --model lda --json --out", path, _gaze_tables / "gaze.csv")
    return path, json.loads(report)


@pytest.fixture
def trained(_lda, gaze_tables, tmp_path):
    """What `train` reported of model.json, which is `lda` as trained on gaze.csv."""
    path, report = _lda
    shutil.copy(path, tmp_path)
    return report


@pytest.fixture
def relgaze(capsys, monkeypatch, tmp_path):
    """Run a command in this process, in an empty folder, at 80 columns and with no network."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("RELGAZE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("RELGAZE_OPENML_URL", "none:")

    def run(command, *more):
        with pytest.raises(SystemExit) as ended:
            main([*command.split(), *map(str, more)])
        return Ran(ended.value.code, *capsys.readouterr())

    return run
