"""`python -m benchmarks` leaves no script out, and keeps what each printed."""

import re

import pytest

from benchmarks import __main__ as runner
from tests.conftest import ROOT
from tests.manual.pages import PAGES, code_spans


def test_every_script_is_run():
    folder = ROOT / "benchmarks"
    scripts = {path.parent.name for path in folder.glob("*/__main__.py")} | {
        path.stem
        for path in folder.glob("[!_]*.py")
        if '__name__ == "__main__"' in path.read_text(encoding="utf-8")
    }
    assert set(runner.SCRIPTS) == scripts


def test_the_manual_lists_every_script_and_names_no_other():
    assert set(runner.SCRIPTS) - set(code_spans(ROOT / "docs" / "results" / "README.md")) == set()
    manual = "".join((ROOT / page).read_text(encoding="utf-8") for page in PAGES)
    assert set(re.findall(r"-m benchmarks\.([a-z_]+)", manual)) - set(runner.SCRIPTS) == set()


def test_a_failure_spares_earlier_output_and_later_scripts(tmp_path, monkeypatch):
    (scripts := tmp_path / "benchmarks").mkdir()
    (scripts / "__init__.py").touch()
    (scripts / "bad.py").write_text("print('| half |'); raise SystemExit(3)", encoding="utf-8")
    (scripts / "good.py").write_text("import sys; print('ρ', *sys.argv[1:])", encoding="utf-8")
    (out := tmp_path / "out").mkdir()
    (out / "bad.md").write_text("| earlier |", encoding="utf-8")
    listed = {"bad": runner.Script(1), "good": runner.Script(1, ("--all",))}
    for name, value in {"ROOT": tmp_path, "OUT": out, "SCRIPTS": listed}.items():
        monkeypatch.setattr(runner, name, value)

    with pytest.raises(SystemExit, match=r"Failed: bad$"):
        runner.main([])
    assert {path.name: path.read_text(encoding="utf-8") for path in out.iterdir()} == {
        "bad.md": "| earlier |",
        "bad.unfinished": "| half |\n",
        "good.md": "ρ --all\n",
    }


def test_a_misspelt_name_is_refused_before_anything_runs(capsys, monkeypatch):
    monkeypatch.setattr(runner, "run_scripts", pytest.fail)
    with pytest.raises(SystemExit) as ended:
        runner.main(["states", "trainer"])
    assert (ended.value.code, "trainers" in capsys.readouterr().err) == (2, True)
