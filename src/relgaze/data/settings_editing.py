"""Adding entries to a file of settings, with its comments kept."""

import json
from collections.abc import Mapping
from typing import Any

import yaml

from relgaze.data.settings_text import as_yaml, name_key


def with_entries(text: str, place: tuple[str, ...], entries: Mapping[str, Any]) -> str:
    """Return valid settings with new `entries` in the mapping at `place`, made if need be."""
    text = as_yaml(text)
    node, rest = yaml.compose(text, yaml.SafeLoader), list(place)
    while rest and isinstance(node, yaml.MappingNode):
        inner = [value for key, value in node.value if name_key(key.value) == rest[0]]
        if not inner:
            break
        node, rest = inner[0], rest[1:]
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
