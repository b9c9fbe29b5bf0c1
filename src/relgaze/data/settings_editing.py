"""Changing the entries of a file of settings, with its comments kept."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

import yaml

from relgaze.data.settings_text import as_yaml, name_key


def with_entries(text: str, place: tuple[str, ...], entries: Mapping[str, Any]) -> str:
    """Return valid settings with new `entries` in the mapping at `place`, made if need be."""
    text = as_yaml(text)
    node, rest = _towards(text, place)
    added = dict(entries)
    for name in reversed(rest):
        added = {name: added}
    block = yaml.safe_dump(added, allow_unicode=True, width=2**20)
    if node is None:
        return f"{text.rstrip()}\n{block}".lstrip()
    start, flow = node.start_mark.index, json.dumps(added, ensure_ascii=False)
    if not isinstance(node, yaml.MappingNode):
        return f"{text[:start].rstrip(' ')} {flow}{text[node.end_mark.index :]}"
    if node.flow_style:
        return f"{text[:start]}{flow[:-1]}{', ' * bool(node.value)}{text[start + 1 :]}"
    return text[:start] + block.replace("\n", "\n" + " " * node.start_mark.column) + text[start:]


def with_entry_renamed(text: str, place: tuple[str, ...], old: str, new: str | None) -> str:
    """Rename an entry of the mapping at `place`, or with None delete it and its comment.

    Raises:
        KeyError: if the mapping itself does not spell the entry out.
    """
    mapping = _mapping(text := as_yaml(text), place)
    key, value = {key.value.strip(): (key, value) for key, value in mapping.value}[old]
    if new is not None:
        return _respelled(text, key, new)
    before, after = text[: key.start_mark.index], text[_end(text, value) :]
    if mapping.flow_style:
        return before + re.sub(r"^\s*, *", "", after)
    return before.rstrip(" ") + after.partition("\n")[2]


def with_values_reworded(text: str, place: tuple[str, ...], reword: Callable[[str], str]) -> str:
    """Apply `reword` to the texts in the mapping at `place`."""
    for _, value in reversed(_mapping(as_yaml(text), place).value):
        if (reworded := reword(value.value)) != value.value:
            text = _respelled(as_yaml(text), value, reworded)
    return text


def _towards(text: str, place: tuple[str, ...]) -> tuple[yaml.Node | None, tuple[str, ...]]:
    """Return the last node on the way to `place` that the settings have, and the rest of it."""
    node = yaml.compose(text, yaml.SafeLoader)
    while place and isinstance(node, yaml.MappingNode):
        inner = [value for key, value in node.value if name_key(key.value) == place[0]]
        if not inner:
            break
        node, place = inner[0], place[1:]
    return node, place


def _mapping(text: str, place: tuple[str, ...]) -> yaml.MappingNode:
    node, rest = _towards(text, place)
    return node if isinstance(node, yaml.MappingNode) and not rest else yaml.MappingNode("", [])


def _respelled(text: str, node: yaml.Node, new: str) -> str:
    quoted = json.dumps(new, ensure_ascii=False)
    return text[: node.start_mark.index] + quoted + text[_end(text, node) :]


def _end(text: str, node: yaml.Node) -> int:
    """Return where a node's text ends. A block of text takes in the line breaks after it."""
    return len(text[: node.end_mark.index].rstrip())
