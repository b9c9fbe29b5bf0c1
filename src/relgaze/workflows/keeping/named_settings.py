"""Changing whom config.yaml names. Its other lines stay as they were typed."""

import codecs
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from relgaze.data.files import replacing
from relgaze.data.settings_editing import with_entries, with_entry_renamed, with_values_reworded
from relgaze.data.text import read_chunks
from relgaze.errors import InputError
from relgaze.workflows.config import CONFIG_NAME, Config, load_config
from relgaze.workflows.keeping.mentions import Rewording

_BY_HAND = ("exclusions", "by_hand")
_COMMENT = re.compile(r"(?:^|(?<=\s))#.*", re.MULTILINE)
# The comment that `init` writes has a name as an example.
_EXAMPLE = '{P07: "fell asleep"}.'


def settings_excluding(study: Path, config: Config, reasons: Mapping[str, str]) -> bytes | None:
    """Return config.yaml with these participants added to `by_hand`, or None if there are none."""
    if not reasons:
        return None
    return _edited(study, config, lambda text: with_entries(text, _BY_HAND, reasons))


def settings_without(study: Path, names: Rewording, *, is_removed: bool) -> bytes | None:
    """Return config.yaml with the name replaced in comments and `by_hand`, or None if it has none.

    A removed participant's entry goes, with its reason and its comment.
    """
    config = load_config(study)
    excluded = config.exclusions.by_hand

    def without(text: str) -> str:
        if names.old in excluded:
            new = None if is_removed or names.new in excluded else names.new
            try:
                text = with_entry_renamed(text, _BY_HAND, names.old, new)
            except KeyError:
                raise InputError(
                    f"Take {names.old} out of exclusions.by_hand in {CONFIG_NAME}, and try again."
                ) from None
        text = with_values_reworded(text, _BY_HAND, names.text)
        return _COMMENT.sub(lambda x: x[0] if x[0].endswith(_EXAMPLE) else names.text(x[0]), text)

    return _edited(study, config, without)


def save_settings(study: Path, settings: bytes) -> None:
    with replacing(study / CONFIG_NAME) as draft:
        draft.write_bytes(settings)


def _edited(study: Path, config: Config, edit: Callable[[str], str]) -> bytes | None:
    """Return config.yaml after an edit of its text, with its line ends, or None if unchanged."""
    path, before = study / CONFIG_NAME, ""
    if saved := path.read_bytes() if path.is_file() else b"":
        with config.decoding():
            before = b"".join(read_chunks(path)).decode("utf-8").replace("\r\n", "\n")
    if (text := edit(before)) == before:
        return None
    text = text.replace("\n", "\r\n") if b"\r" in saved else text
    # The mark outranks any code page that the file names.
    needs_mark = not text.isascii() or saved.startswith(codecs.BOM_UTF8)
    return text.encode("utf-8-sig" if needs_mark else "utf-8")
