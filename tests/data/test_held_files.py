import ast
import errno
import json
import os
import re
from pathlib import Path

import pytest

from relgaze.data import held_files
from relgaze.data.files import delete, replacing
from relgaze.data.store import Store
from relgaze.errors import InputError
from tests import forks
from tests.conftest import ROOT
from tests.experiment.test_crashes import TRIALS, make_study
from tests.faults import drafts
from tests.scanner import hold

COMMANDS = [
    "run --participant P1 --headless --tracker simulated --speed max",
    "analyze --jobs 1",
    *["export bids --out bids"] * 2,
]
STEPS = re.compile(r"\b(unlink|rmdir|rmtree|TemporaryDirectory|remove|rename|replace|move)\b")


@pytest.mark.long
def test_a_session_and_its_commands_outlast_a_scanner_that_seizes_every_file(tmp_path):
    ended = forks.run(["-m", "tests.scanner", *COMMANDS], cwd=make_study(tmp_path))
    assert ended.returncode == 0, ended.stderr.decode(errors="replace")
    (session,) = Store(tmp_path).sessions()
    assert (session.status, len(session.trials)) == ("complete", TRIALS)
    assert list((tmp_path / "bids" / "sub-P1").rglob("*physio.tsv.gz"))
    assert not drafts(tmp_path)
    assert [path.name for path in (tmp_path / "data" / "journals").iterdir()] == ["lock"]
    seized = json.loads((tmp_path / "seized.json").read_bytes())
    kinds = {(step, Path(path).suffix or Path(path).name) for step, path in seized}
    assert {("os.rename", ".tmp"), ("os.remove", ".journal"), ("os.rename", "bids")} <= kinds
    assert ("open", ".journal") not in kinds


def test_a_file_that_stays_held_is_named_and_kept(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Access is denied")

    (path := tmp_path / "trials.csv").write_bytes(b"old")
    monkeypatch.setattr(held_files, "PATIENCE_S", 0.05)
    if os.name != "nt":
        monkeypatch.setattr(Path, "replace", refuse)
        monkeypatch.setattr(Path, "unlink", refuse)
    message = r"trials\.csv: access was refused for 0.05 s.*virus scanner.*Close any program"
    with path.open("rb") as reader:
        with pytest.raises(InputError, match=message), replacing(path) as draft:
            draft.write_bytes(b"new")
        with pytest.raises(InputError, match=message):
            delete(path)
        assert reader.read() == path.read_bytes() == b"old"


@pytest.mark.skipif(os.name != "nt", reason="only on Windows does a reader shut a writer out")
def test_the_store_waits_for_a_held_database_longer_than_sqlite_would(tmp_path):
    store = Store(tmp_path, create=True)
    timer = hold(tmp_path / "data" / "study.sqlite", 2)
    with store.writing() as writer:
        writer.begin("P1", source="simulated", task="question", provenance={})
    timer.join()
    assert [session.participant for session in store.sessions()] == ["P1"]


def _impatient_steps(source):
    """Tables and text have a `rename` and a `replace` too, but their results are always used."""
    nodes = list(ast.walk(ast.parse(source))) if STEPS.search(source) else []
    statements = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        method = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        if not STEPS.fullmatch(method):
            continue
        name = ast.unparse(call.func)
        if (
            method in ("unlink", "rmdir", "rmtree", "TemporaryDirectory")
            or name in ("os.remove", "os.rename", "os.replace", "shutil.move")
            or (method in ("rename", "replace") and call in statements and not call.keywords)
        ):
            yield f"line {call.lineno}: pass {name} to `patiently`"


def test_nothing_renames_or_deletes_without_waiting():
    assert len(list(_impatient_steps("a.replace(b); a.unlink(); c = a.replace(b)"))) == 2
    assert not [
        f"{path.name}, {step}"
        for path in (ROOT / "src").rglob("*.py")
        if path.name != "held_files.py"
        for step in _impatient_steps(path.read_text(encoding="utf-8"))
    ]
