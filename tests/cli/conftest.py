import json
from typing import NamedTuple

import pytest

from relgaze.cli import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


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
