"""The manual is true to the program: its links lead somewhere, and its examples run."""

import ast
import doctest
import inspect
import json
import re
import shutil
import tempfile
import webbrowser
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

import relgaze
from relgaze.cli import main
from relgaze.cli.app import app
from relgaze.web import server
from relgaze.workflows.config import Config, load_config
from scripts import reference
from scripts.reference.python import public_names
from tests.conftest import ROOT
from tests.manual.files import CACHE, write_files
from tests.manual.pages import PAGES, anchors, blocks, code_spans, links
from tests.manual.shortening import shorten
from tests.quick_figures import quick_fonts  # noqa: F401

PROGRAM = get_command(app)
DOCS = ROOT / "docs"


def find_command(words):
    """The command that `words` name, and the words left for it."""
    command, words = PROGRAM, words[1:]
    while hasattr(command, "commands") and words and not words[0].startswith("-"):
        assert words[0] in command.commands, f"There is no command {words[0]}"
        command, words = command.commands[words[0]], words[1:]
    return command, words


def options(command):
    names = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    return {name for name in names if name.startswith("--")}


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def examples(page):
    return [
        block
        for block in blocks(ROOT / page)
        if block.is_run and (block.language in ("sh", "python") or block.saved_as)
    ]


def test_every_link_leads_to_its_file_and_heading():
    broken = []
    for page in PAGES:
        for link in links(ROOT / page):
            name, _, anchor = link.partition("#")
            target = (ROOT / page).parent / name if name else ROOT / page
            if "://" not in link and not (
                target.exists() and (not anchor or anchor in anchors(target))
            ):
                broken.append(f"{page}: {link}")
    assert broken == []


def test_every_page_that_the_code_names_exists():
    sources = [
        path
        for top in ("src", "scripts", "benchmarks", "examples", "tests")
        for path in (ROOT / top).rglob("*")
        if path.suffix in (".py", ".js", ".html", ".txt", ".R")
    ] + [ROOT / "config.yaml"]
    text = "".join(path.read_text(encoding="utf-8", errors="replace") for path in sources)
    assert set(re.findall(r"docs/[\w/-]+\.md", text)) - set(PAGES) == set()


def test_the_index_leads_to_every_page():
    listed = {f"docs/{link.partition('#')[0]}" for link in links(DOCS / "README.md")}
    assert set(PAGES) - listed == {"README.md", "docs/README.md"}


@pytest.mark.long
def test_the_reference_is_what_the_code_makes():
    stale = [
        name
        for name, text in reference.pages().items()
        if (ROOT / name).read_text(encoding="utf-8") != text
    ]
    assert stale == [], "Run: make reference"


@pytest.mark.parametrize("page", PAGES)
def test_commands_parse_and_settings_load(page, tmp_path):
    for block in blocks(ROOT / page):
        if block.language == "python":
            ast.parse(block.text)
        elif block.language == "yaml":
            (tmp_path / "config.yaml").write_text(block.text, encoding="utf-8")
            assert load_config(tmp_path) != Config()
        elif re.search(r"(?m)^\s*relgaze ", block.text):
            assert block.language in ("sh", "bash", "bat"), f"Line {block.line} needs ```sh"
            for words in block.commands():
                if words[0] == "relgaze":
                    command, arguments = find_command(words)
                    command.make_context("relgaze", arguments)
    # Within a sentence, a command may lack its arguments.
    for span in code_spans(ROOT / page):
        if span.startswith("relgaze "):
            command, _ = find_command(span.split())
            assert options_in(span) <= {"--help", *options(command)}, span


def test_the_listed_python_names_exist():
    page = (DOCS / "guides" / "python.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| `([a-z_.]+)` \|([^|]+)\|", page)
    assert rows
    for module, cell in rows:
        found = import_module(f"relgaze.{module}")
        assert [x for x in re.findall(r"`(\w+)`", cell) if not hasattr(found, x)] == [], module


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    write_files(folder := tmp_path_factory.mktemp("manual"))
    return folder


@pytest.fixture
def copy_files_for(files, tmp_path, monkeypatch):
    """Work with no network, in a folder that is given the files that an example's text names."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RELGAZE_CACHE", str(files / CACHE))
    monkeypatch.setenv("RELGAZE_OPENML_URL", "none:")

    def copy(text):
        for path in files.iterdir():
            if path.name in text:
                (shutil.copytree if path.is_dir() else shutil.copy)(path, tmp_path / path.name)

    return copy


@pytest.fixture
def cut_short(monkeypatch):
    """No browser opens, servers stop once they are ready, and long work is cut short."""
    monkeypatch.setattr(webbrowser, "open", lambda url: None)
    monkeypatch.setattr(server, "serve", lambda app, listener: None)
    # The form's usual port may be taken.
    listening = server.listening
    monkeypatch.setattr(server, "listening", lambda *given, **named: listening(port=0))
    shorten(monkeypatch)


def run_command(words, capsys):
    assert words[0] == "relgaze", f"Put <!-- not run: the reason --> before the block of {words}."
    with pytest.raises(SystemExit) as ended:
        main(words[1:])
    assert ended.value.code == 0, f"{' '.join(words)}\n{capsys.readouterr().err}"


@pytest.mark.long
@pytest.mark.filterwarnings(
    "ignore::relgaze.errors.InputWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)
@pytest.mark.usefixtures("cut_short", "quick_fonts")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_a_page_s_examples_run_in_order(page, copy_files_for, capsys):
    copy_files_for("".join(block.text for block in examples(page)))
    names = {"__name__": Path(page).stem}
    for block in examples(page):
        if block.language == "python":
            # A traceback then shows the page's own lines.
            exec(compile("\n" * block.line + block.text, ROOT / page, "exec"), names)
        elif block.saved_as:
            Path(block.saved_as).write_text(block.text, encoding="utf-8")
        else:
            for words in block.commands():
                run_command(words, capsys)


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::relgaze.errors.InputWarning")
def test_the_notebook_stores_no_output_and_runs_in_an_empty_folder(tmp_path, monkeypatch):
    notebook = json.loads((DOCS / "tutorial.ipynb").read_text(encoding="utf-8"))
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] or cell["execution_count"] for cell in cells)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    shorten(monkeypatch)
    names = {"__name__": "tutorial"}
    for cell in cells:
        exec(compile("".join(cell["source"]), cell["id"], "exec"), names)
    assert len(names["kept"]) == 8
    assert names["predictions"].groupby("label")["p_C"].mean().idxmax() == "C"


PUBLIC = public_names()


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_describes_its_parameters(name):
    found = resolve_name(name)
    fields = getattr(found, "model_fields", {})
    if fields or (inspect.isclass(found) and issubclass(found, Exception)):
        assert all(field.description for field in fields.values())
        return
    said = f"{inspect.getdoc(found)} {inspect.getdoc(found.__init__)}".split("Example:")[0]
    own = [x for x in inspect.signature(found).parameters if x != "self" and x[0] != "_"]
    assert [x for x in own if not re.search(rf"\b{x}\b", said)] == []


@pytest.mark.long
@pytest.mark.filterwarnings(
    "ignore::relgaze.errors.InputWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)
@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example_that_gives_what_it_shows(name, copy_files_for):
    found, report = resolve_name(name), []
    copy_files_for(inspect.getdoc(found))
    names = {"np": np, "pd": pd, "relgaze": relgaze, found.__name__: found}
    if "." in found.__qualname__:
        owner = found.__qualname__.split(".")[0]
        names[owner] = resolve_name(name.rpartition(".")[0])
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(found), names, name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example, out=report.append)
    assert outcome.attempted, "Give its docstring an example."
    assert not outcome.failed, "".join(report)
