"""Taking a participant's name out of config.yaml, whose other lines stay as they were typed."""

import codecs
import json
import re
from pathlib import Path

import yaml

from relgaze.data.files import replacing
from relgaze.data.settings_text import as_yaml, name_key
from relgaze.data.text import read_chunks
from relgaze.errors import InputError
from relgaze.workflows.config import CONFIG_NAME, load_config
from relgaze.workflows.keeping.mentions import Rewording

_COMMENT = re.compile(r"(?:^|(?<=\s))#.*", re.MULTILINE)
# The comment that `init` writes has a name as an example.
_EXAMPLE = '{P07: "fell asleep"}.'


def settings_without(study: Path, names: Rewording, *, is_removed: bool) -> bytes | None:
    """Return config.yaml with the name replaced in comments and `by_hand`, or None if it has none.

    A removed participant's entry goes, with its reason and its comment.
    """
    path, config = study / CONFIG_NAME, load_config(study)
    if not (path.is_file() and (saved := path.read_bytes())):
        return None
    with config.decoding():
        before = text = b"".join(read_chunks(path)).decode("utf-8").replace("\r\n", "\n")
    is_twice = names.new in config.exclusions.by_hand
    if names.old in config.exclusions.by_hand:
        text = _with_entry(as_yaml(text), names.old, None if is_removed or is_twice else names.new)
    for _, reason in reversed(_by_hand(as_yaml(text)).value):
        if (reworded := names.text(reason.value)) != reason.value:
            text = _spliced(as_yaml(text), reason, reason, json.dumps(reworded, ensure_ascii=False))
    text = _COMMENT.sub(lambda x: x[0] if x[0].endswith(_EXAMPLE) else names.text(x[0]), text)
    if text == before:
        return None
    text = text.replace("\n", "\r\n") if b"\r" in saved else text
    # The mark outranks any code page that the file names.
    needs_mark = not text.isascii() or saved.startswith(codecs.BOM_UTF8)
    return text.encode("utf-8-sig" if needs_mark else "utf-8")


def save_settings(study: Path, settings: bytes) -> None:
    with replacing(study / CONFIG_NAME) as draft:
        draft.write_bytes(settings)


def _with_entry(text: str, old: str, new: str | None) -> str:
    entries = _by_hand(text)
    found = [(key, reason) for key, reason in entries.value if key.value.strip() == old]
    if not found:
        raise InputError(f"Take {old} out of exclusions.by_hand in {CONFIG_NAME}, and try again.")
    key, reason = found[0]
    if new is not None:
        return _spliced(text, key, key, json.dumps(new, ensure_ascii=False))
    before, after = text[: key.start_mark.index], text[_end(text, reason) :]
    if entries.flow_style:
        return before + re.sub(r"^\s*, *", "", after)
    return before.rstrip(" ") + after.partition("\n")[2]


def _spliced(text: str, first: yaml.Node, last: yaml.Node, new: str) -> str:
    return text[: first.start_mark.index] + new + text[_end(text, last) :]


def _end(text: str, node: yaml.Node) -> int:
    """Return where a node's text ends. A block of text takes in the line breaks after it."""
    return len(text[: node.end_mark.index].rstrip())


def _by_hand(text: str) -> yaml.MappingNode:
    node = yaml.compose(text, yaml.SafeLoader)
    for name in ("exclusions", "by_hand"):
        entries = node.value if isinstance(node, yaml.MappingNode) else ()
        node = next((x for key, x in entries if name_key(key.value) == name_key(name)), None)
    return node if isinstance(node, yaml.MappingNode) else yaml.MappingNode("", [])
