"""Every command and option, in the words of `--help`, and the models that `--model` names."""

import textwrap
from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from relgaze.cli.app import app
from relgaze.models.named import MODELS
from scripts.reference.markup import code, fenced, prose, table


def commands(group: Any = None, path: str = "relgaze") -> Iterator[tuple[str, Any]]:
    """Yield each command, those of groups too, under the words that run it."""
    for name, command in sorted((group or get_command(app)).commands.items()):
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def paragraphs() -> Iterator[str]:
    yield "# Commands"
    yield (
        "`python -m relgaze` is the same program as `relgaze`. [Output](output.md) has the exit "
        "statuses, and the keys that `--json` prints."
    )
    found = dict(commands())
    yield table(
        ["Command", "What it does"],
        (
            [f"[`{name}`](#{name.replace(' ', '-')})", prose(command.help.split("\n\n")[0])]
            for name, command in found.items()
        ),
    )
    for name, command in found.items():
        about, _, example = command.help.partition("\b\nExample:")
        yield f"## `{name}`"
        yield from map(prose, about.split("\n\n"))
        yield fenced(textwrap.dedent(example), "bash")
        yield table(["Argument or option", "Meaning", "Default"], map(_row, command.params))
    yield "## The named models"
    yield "`--model` takes these names. [Models](../methods/models.md) has their methods."
    yield table(
        ["Name", "Model"],
        ([code(name), prose(model.description)] for name, model in MODELS.items()),
    )


def _row(parameter: Any) -> list[str]:
    flags = [each for each in (*parameter.opts, *parameter.secondary_opts) if each[0] == "-"]
    usage = f"{' / '.join(flags)} {parameter.metavar or ''}".strip()
    return [code(usage), prose(parameter.help or ""), _default(parameter)]


def _default(parameter: Any) -> str:
    if parameter.required:
        return "required"
    if isinstance(parameter.show_default, str):
        return prose(parameter.show_default)
    if parameter.default is None or parameter.default is False or not parameter.show_default:
        return ""
    return code(str(parameter.default))
