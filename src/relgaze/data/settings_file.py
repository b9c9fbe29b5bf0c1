"""Read a YAML file of settings, as people type it.

Each value is read as the type that its setting declares, not as YAML would guess it. So `007`
and `no` stay text where text is wanted.
"""

import difflib
from collections.abc import Iterator
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import yaml
from pydantic import ValidationError

from relgaze.data.limits import MAX_SETTINGS_BYTES, MAX_SETTINGS_DEPTH, MAX_SETTINGS_VALUES
from relgaze.data.settings import Settings
from relgaze.data.settings_text import as_yaml, name_key, pair_in, typed_value
from relgaze.data.text import read_chunks
from relgaze.errors import InputError, unknown_choice

_LEAST_LIKENESS = 0.8
_NULL = "tag:yaml.org,2002:null"

_Model = TypeVar("_Model", bound=Settings)
_Place = tuple[str | int, ...]


def read_settings(path: Path, model: type[_Model]) -> _Model:
    """Read and check a YAML file of settings. What it leaves out takes its default."""
    if path.is_file() and not path.stat().st_size:
        return model()
    text = as_yaml(b"".join(read_chunks(path, max_bytes=MAX_SETTINGS_BYTES)).decode("utf-8"))
    root = _parse(path, text)
    if root is None:
        return model()
    reader = _NodeConverter(path, text, model)
    try:
        return model.model_validate(reader.convert(root, model, ()))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
        if fault["type"] == "model_type":
            cause = "this must be a section, with `name: value` on indented lines below it"
            cause += ", and a space after each colon"
        elif fault["input"] is None and fault["type"].endswith("_type"):
            cause = "this needs a value, in quotes if it starts with # or is the word null"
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


class _NodeConverter:
    """Turns YAML's nodes into plain values, and remembers the line of each."""

    def __init__(self, path: Path, text: str, model: type[Settings]) -> None:
        self._path = path
        self._text = text
        self._model = model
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
                f"{self._path} has over {MAX_SETTINGS_VALUES:,} values, or is nested over "
                f"{MAX_SETTINGS_DEPTH} deep, once its aliases are expanded. Write the settings out "
                "plainly."
            )
        types = list(_alternatives(declared))
        sections = [each for each in types if _is_section(each)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, sections[0] if sections else None, types, place)
        inner = _contents(types, position=0)
        if pair := self._pair(node, inner):
            return [self._typed(number, list(_alternatives(inner)), place) for number in pair]
        if isinstance(node, yaml.SequenceNode):
            return [self.convert(item, inner, (*place, i)) for i, item in enumerate(node.value)]
        is_listed_word = types == [str] and isinstance(place[-1], int) and node.value
        if node.tag == _NULL and not is_listed_word:
            # A section whose lines are all commented out is empty, not absent.
            return {} if sections and type(None) not in types else None
        # EyeLink's messages, such as !V DRAW_LIST, start with what YAML takes for a tag.
        text = f"{node.tag} {node.value}".strip() if node.tag.startswith("!") else node.value
        return self._typed(text, types, place)

    def _pair(self, node: yaml.Node, inner: Any) -> tuple[str, ...] | None:
        """Find a pair of numbers in the text as typed, since YAML parts a decimal comma too."""
        if not any(each in (int, float) for each in _alternatives(inner)):
            return None
        if isinstance(node, yaml.ScalarNode):
            return pair_in(node.value)
        return pair_in(self._text[node.start_mark.index : node.end_mark.index])

    def _typed(self, text: str, types: list[Any], place: _Place) -> Any:
        setting = next((part for part in reversed(place) if isinstance(part, str)), "")
        try:
            return typed_value(text, types, setting)
        except InputError as error:
            raise self.error(place, str(error)) from None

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
            name = name_key(key.value) if section else key.value
            further = _further_section(section) if section else None
            if further and section and name not in section.model_fields:
                name = key.value  # The lab's own name, which stays as it is.
            here = (*place, name)
            self._lines[here] = key.start_mark.line + 1
            if name in values:
                raise self.error(here, "this is set twice. Remove one of the two.")
            if not section:
                declared = _contents(types, -1)
            elif name in section.model_fields:
                declared = section.model_fields[name].annotation
            elif further and _sets_any(value, _required(further)):
                declared = further
            else:
                problem = self._unknown(name, section)
                if further and isinstance(value, yaml.MappingNode):
                    problem += f" One of your own needs `{_required(further)[0]}:` below its name."
                raise self.error(here, problem)
            values[name] = self.convert(value, declared, here)
        return values

    def _unknown(self, name: str, section: type[Settings]) -> str:
        """Explain an unknown setting, which may be wrongly indented rather than misspelt."""
        homes: dict[str, list[str]] = {}
        for parent, setting in _all_settings(self._model):
            homes.setdefault(setting, []).append(f"under {parent}" if parent else "at the margin")
        is_misspelt = difflib.get_close_matches(name, section.model_fields, 1, _LEAST_LIKENESS)
        nearest = difflib.get_close_matches(name, homes, 1, _LEAST_LIKENESS)
        if is_misspelt or not nearest:
            return str(unknown_choice("setting", name, section.model_fields))
        return (
            f"There is no setting {name!r} here. Did you mean {nearest[0]!r}, which belongs "
            f"{' or '.join(homes[nearest[0]])}? Move it, or correct its indentation."
        )


def _further_section(section: type[Settings]) -> type[Settings] | None:
    """Return the kind of section that may stand in this one under any name, if there is one."""
    if section.model_config.get("extra") != "allow":
        return None
    return get_args(get_type_hints(section)["__pydantic_extra__"])[-1]


def _required(section: type[Settings]) -> list[str]:
    return [name for name, field in section.model_fields.items() if field.is_required()]


def _sets_any(node: yaml.Node, names: list[str]) -> bool:
    """Tell a section under a name of the lab's own from a known one that is misspelt."""
    keys = [key.value for key, _ in node.value] if isinstance(node, yaml.MappingNode) else []
    return any(isinstance(key, str) and name_key(key) in names for key in keys)


def _all_settings(section: type[Settings], parent: str = "") -> Iterator[tuple[str, str]]:
    """Yield each setting at any depth, after the dotted name of its section."""
    for name, field in section.model_fields.items():
        yield parent, name
        for inner in filter(_is_section, _alternatives(field.annotation)):
            yield from _all_settings(inner, f"{parent}.{name}".lstrip("."))


def _alternatives(declared: Any) -> Iterator[Any]:
    """Yield the members of a union, without their constraints."""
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
    """Return the type of a container's items (position 0) or of a mapping's values (-1)."""
    containers = [each for each in types if get_args(each) and get_origin(each) is not Literal]
    return get_args(containers[0])[position] if containers else Any
