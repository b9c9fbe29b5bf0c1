import os
import re
import signal
import subprocess
import sys
import time

import pytest
from typer.main import get_command

from relgaze import __version__
from relgaze.cli.app import app
from relgaze.workflows.sources import loading as sources
from tests import forks
from tests.invented import invented_visits, write_pascal


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "relgaze", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "scipy", "sklearn", "pydantic", "joblib"}


@pytest.mark.parametrize("command", get_command(app).commands)
def test_each_command_has_an_example(relgaze, command):
    assert f"Example:\n    relgaze {command} " in relgaze(f"{command} --help").out


def test_help_lists_the_named_models(relgaze):
    assert all(name in relgaze("train --help").out for name in ("majority", "dhmm", "ensemble"))


def test_version(relgaze):
    assert relgaze("--version") == (0, f"relgaze {__version__}\n", "")


def test_a_path_in_an_error_is_neither_wrapped_nor_read_as_markup(relgaze):
    name = "[bold]a long name " * 6 + "[red].csv"
    ran = relgaze("evaluate --json", name)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert name in ran.err


def test_a_system_error_is_one_message(relgaze, monkeypatch):
    def failing_disk(path):
        raise OSError(5, "Input/output error", str(path))

    monkeypatch.setattr(sources, "read_pascal", failing_disk)
    assert relgaze("evaluate a.csv") == (2, "", "Error: a.csv: Input/output error.\n")


ENDLESS_FOLDS = """
import os, pathlib, signal, time

os.setsid()
# A test run in the background inherits an ignored SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)

from relgaze.cli import main
from relgaze.models.baselines import Majority
from relgaze.models.named import MODELS, NamedModel

class Endless(Majority):
    def fit(self, batch):
        pathlib.Path(f"{os.getpid()}.pid").touch()
        time.sleep(600)

MODELS["endless"] = NamedModel("__main__:Endless", "")
main("evaluate gaze.csv --model endless --jobs 2".split())
"""


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl-C to a process group")
@pytest.mark.long
def test_ctrl_c_ends_the_workers_without_a_traceback(tmp_path):
    write_pascal(invented_visits(), tmp_path / "gaze.csv")
    with forks.popen(["-c", ENDLESS_FOLDS], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        try:
            while len(workers := list(tmp_path.glob("*.pid"))) < 2:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            os.killpg(process.python_pid, signal.SIGINT)
            _, printed = process.communicate(timeout=60)
        finally:
            if process.poll() is None:
                os.killpg(process.python_pid, signal.SIGKILL)
    # A slow machine has time for a line of progress.
    assert (process.returncode, re.sub(rb"Fitting folds: .*\n", b"", printed)) == (130, b"")
    for worker in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(int(worker.stem), 0)
