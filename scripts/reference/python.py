"""The public Python names, with their signatures and docstrings."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from relgaze import Corpus, kit
from scripts.reference.markup import code, fenced, prose, table

PINNED = Path(__file__).parents[2] / "tests" / "fixtures" / "public_names.txt"
_FIRST = ("relgaze", "relgaze.plot", "relgaze.kit", "relgaze.models")
_SECTION = re.compile(r"(?m)^(Args|Attributes|Returns|Yields|Raises|Example):\n")


def public_names() -> list[str]:
    """Return the pinned Python names, each as "module:name"."""
    lines = PINNED.read_text(encoding="utf-8").splitlines()
    return [line.split()[0] for line in lines if line.startswith(("relgaze.", "relgaze:"))]


def paragraphs() -> Iterator[str]:
    yield "# Python names"
    yield (
        "These classes and functions are kept from one release to the next. "
        "[The guide to Python](../guides/python.md) shows how they fit together. The examples take "
        "`relgaze`, `np`, `pd` and the name itself as imported."
    )
    # A script is handed the kit's other classes, and never calls them by name.
    handed = (f"relgaze.kit:{name}" for name in kit.__all__ if inspect.isclass(getattr(kit, name)))
    modules: dict[str, set[str]] = {module: set() for module in _FIRST}
    for each in sorted({*public_names(), *handed}):
        module, _, name = each.partition(":")
        modules.setdefault(module, set()).add(name.partition(".")[0])
    for module, names in modules.items():
        yield f"## `{module}`"
        for name in sorted(names):
            found = resolve_name(f"{module}:{name}")
            yield f"### `{name}`"
            yield from _described(name, found)
            if inspect.isclass(found):
                yield from _members(name, found)


def _members(owner: str, kind: type) -> Iterator[str]:
    """Those that relgaze wrote and described. scikit-learn adds others as it makes a class."""
    # What a class on this page hands down is described there.
    listed = [base for base in kind.__mro__[1:] if base in (Corpus, kit.Tracker)]
    yield "".join(
        f"It also has the methods of [`{x.__name__}`](#{x.__name__.lower()})." for x in listed
    )
    members = {
        name: member
        for base in reversed(kind.__mro__)
        if base.__module__.startswith("relgaze") and base not in listed
        for name, member in vars(base).items()
        if not name.startswith("_") and member.__doc__
    }
    properties = {x: each for x, each in members.items() if isinstance(each, property)}
    yield table(
        ["Property", "Meaning"], ([code(x), prose(each.__doc__)] for x, each in properties.items())
    )
    for name, member in members.items():
        if inspect.isfunction(member) or isinstance(member, classmethod):
            yield f"#### `{owner}.{name}`"
            yield from _described(name, getattr(kind, name))


def _described(name: str, found: Any) -> Iterator[str]:
    fields = getattr(found, "model_fields", {})
    if not fields and not (inspect.isclass(found) and issubclass(found, Exception)):
        yield fenced(textwrap.fill(name + _signature(found), 88, subsequent_indent="    "), "text")
    about, *sections = _SECTION.split(inspect.getdoc(found) or "")
    yield from map(prose, about.split("\n\n"))
    yield table(["Field", "Meaning"], ([code(x), prose(fields[x].description)] for x in fields))
    for heading, indented in zip(sections[::2], sections[1::2], strict=True):
        body = textwrap.dedent(indented).strip()
        if heading == "Example":
            yield fenced(body, "pycon")
        elif heading in ("Args", "Attributes"):
            entries = (each.partition(":") for each in re.split(r"\n(?=\S)", body))
            rows = ([code(names), prose(meaning)] for names, _, meaning in entries)
            yield table(["Argument" if heading == "Args" else "Attribute", "Meaning"], rows)
        else:
            yield f"**{heading}:** {prose(body)}"


def _signature(found: Any) -> str:
    """Without types, and with only such defaults as read alike on every machine."""
    shown = []
    for each in inspect.signature(found).parameters.values():
        default = each.default
        if default is not each.empty and not isinstance(default, str | float | int | tuple | None):
            default = ...
        if each.name != "self" and not each.name.startswith("_"):
            shown.append(each.replace(annotation=each.empty, default=default))
    return str(inspect.Signature(shown)).replace("=Ellipsis", "=...")
