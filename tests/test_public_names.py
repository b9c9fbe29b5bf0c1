"""What labs' scripts call by name stays: the commands, their flags, and the Python names."""

import inspect
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from typer.main import get_command

from relgaze import models
from relgaze.cli.app import app
from relgaze.models.named import MODELS

LIST = Path(__file__).parent / "fixtures" / "public_names.txt"
PINNED = [line for line in LIST.read_text("utf-8").splitlines() if line and line[0] != "#"]
WHY = (
    "These are public, and removing or renaming one breaks users' scripts. Keep the old name "
    f"working beside the new. They are listed in {LIST.name}"
)


def command_lines(command, name="relgaze"):
    arguments = [each for each in command.params if not each.opts[0].startswith("-")]
    yield " ".join([name, *("ARGUMENT" for _ in arguments)])
    for parameter in command.params:
        flags = [*parameter.opts, *parameter.secondary_opts]
        yield from (f"{name} {flag}" for flag in flags if flag.startswith("-"))
    for own_name, own in getattr(command, "commands", {}).items():
        yield from command_lines(own, f"{name} {own_name}")


def offered():
    return {*command_lines(get_command(app)), *(f"--model {name}" for name in MODELS)}


def is_python(line):
    return line.startswith(("relgaze.", "relgaze:"))


def lacks(line):
    """Of a line such as "relgaze.module:name keyword keyword"."""
    name, *keywords = line.split()
    with suppress(ImportError, AttributeError):
        found = resolve_name(name)
        return [f"{name}({x}=)" for x in keywords if x not in inspect.signature(found).parameters]
    return [name]


def test_no_public_name_is_gone():
    gone = sorted({line for line in PINNED if not is_python(line)} - offered())
    gone += [name for line in filter(is_python, PINNED) for name in lacks(line)]
    assert not gone, f"{WHY}: {gone}"


def test_each_new_name_is_pinned():
    new = offered() - set(PINNED)
    new |= {f"relgaze.models:{x}" for x in models.__all__} - {x.split()[0] for x in PINNED}
    assert not new, f"Add these lines to {LIST.name}, which promises to keep them: {sorted(new)}"
