"""Read a YAML file of settings, as people type it.

Each value is read as the type that its setting declares, not as YAML would guess it. So `007`
and `no` stay text where text is wanted.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import yaml
from pydantic import ValidationError

from relgaze.data.limits import MAX_SETTINGS_BYTES, MAX_SETTINGS_DEPTH, MAX_SETTINGS_VALUES
from relgaze.data.settings import Settings
from relgaze.data.text import read_chunks
from relgaze.errors import InputError, unknown_choice

_DECIMAL_COMMA = re.compile(r"[-+]?(0,\d+|\d+,(\d{1,2}|\d{4,}))")  # 1,000 could be a thousand
_NULL = "tag:yaml.org,2002:null"

_Model = TypeVar("_Model", bound=Settings)
_Place = tuple[str | int, ...]


def read_settings(path: Path, model: type[_Model]) -> _Model:
    """Read and check `path`. What it leaves out takes its default."""
    if path.is_file() and not path.stat().st_size:
        return model()
    text = b"".join(read_chunks(path, max_bytes=MAX_SETTINGS_BYTES)).decode("utf-8")
    root = _parse(path, text)
    if root is None:
        return model()
    reader = _Reader(path)
    try:
        return model.model_validate(reader.convert(root, model, ()))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
        if fault["type"] == "model_type":
            cause = "this must be a section, with `name: value` on indented lines below it"
        elif isinstance(fault["input"], str):
            cause += f", not {fault['input']!r}"
        raise reader.error(fault["loc"], f"{cause[0].lower()}{cause[1:]}. Correct it.") from None


def _parse(path: Path, text: str) -> yaml.Node | None:
    try:
        return yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{line} is not YAML: {error.problem}. Indent with spaces, not tabs, put a "
            "space after each colon, and put single quotes around text with : # or \\ in it."
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{path} holds a control character. Save it as plain text.") from None
    except RecursionError:
        raise InputError(f"{path} is nested over {MAX_SETTINGS_DEPTH} deep. Flatten it.") from None


class _Reader:
    """Turns YAML's nodes into plain values, and remembers the line of each."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[_Place, int] = {}

    def error(self, place: _Place, problem: str) -> InputError:
        while place and place not in self._lines:
            place = place[:-1]
        setting = ".".join(part for part in place if isinstance(part, str))
        where = f", line {self._lines.get(place, 1)}" + (f" ({setting})" if setting else "")
        return InputError(f"{self._path}{where}: {problem}")

    def convert(self, node: yaml.Node, declared: Any, place: _Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        if len(self._lines) > MAX_SETTINGS_VALUES or len(place) > MAX_SETTINGS_DEPTH:
            raise InputError(
                f"{self._path} has over {MAX_SETTINGS_VALUES:,} values, or is nested over {MAX_SETTINGS_DEPTH} "
                "deep, once its aliases are expanded. Write the settings out plainly."
            )
        types = list(_alternatives(declared))
        sections = [each for each in types if _is_section(each)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, sections[0] if sections else None, types, place)
        if isinstance(node, yaml.SequenceNode):
            inner = _contents(types, position=0)
            return [self.convert(item, inner, (*place, i)) for i, item in enumerate(node.value)]
        if node.tag == _NULL:
            # A section whose lines are all commented out is empty, not absent.
            return {} if sections and type(None) not in types else None
        return _scalar(node.value, types)

    def _mapping(
        self,
        node: yaml.MappingNode,
        section: type[Settings] | None,
        types: list[Any],
        place: _Place,
    ) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.error(place, "a name must be plain text. Correct it.")
            name = re.sub(r"[- ]", "_", key.value.lower()) if section else key.value
            here = (*place, name)
            self._lines[here] = key.start_mark.line + 1
            if name in values:
                raise self.error(here, "this is set twice. Remove one of the two.")
            if section and name not in section.model_fields:
                raise self.error(here, str(unknown_choice("setting", name, section.model_fields)))
            declared = section.model_fields[name].annotation if section else _contents(types, -1)
            values[name] = self.convert(value, declared, here)
        return values


def _scalar(text: str, types: list[Any]) -> Any:
    for each in types:
        for choice in get_args(each) if get_origin(each) is Literal else ():
            if str(choice).lower() == text.lower():
                return choice
    if float in types and _DECIMAL_COMMA.fullmatch(text):
        return text.replace(",", ".")
    return text


def _alternatives(declared: Any) -> Iterator[Any]:
    """The members of a union, without their constraints."""
    if get_origin(declared) is Annotated:
        yield from _alternatives(get_args(declared)[0])
    elif get_origin(declared) in (Union, UnionType):
        for member in get_args(declared):
            yield from _alternatives(member)
    else:
        yield declared


def _is_section(declared: Any) -> bool:
    return not get_args(declared) and isinstance(declared, type) and issubclass(declared, Settings)


def _contents(types: list[Any], position: int) -> Any:
    """The type of a container's items (position 0) or of a mapping's values (-1)."""
    containers = [each for each in types if get_args(each) and get_origin(each) is not Literal]
    return get_args(containers[0])[position] if containers else Any
