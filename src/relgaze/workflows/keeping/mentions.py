"""Finding a participant's name in texts and files, and replacing it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

NOBODY = "removed"
"""What takes the place of a removed participant's name, in what others' sessions keep."""

_BLOCK_BYTES = 2**22


class Rewording:
    """Replaces `old` by `new` where it stands as a word, in any case.

    Args:
        others: names to leave as they are, even if `old` is a word in them.
    """

    def __init__(self, old: str, new: str, others: Iterable[str] = ()) -> None:
        self.old, self.new = old, new
        self._kept = {x for x in (*others, new) if x != old and old.casefold() in x.casefold()}

    @property
    def is_distinctive(self) -> bool:
        """Whether the name means the person wherever it stands, as "7" and "B" do not."""
        has_letter = any(map(str.isalpha, self.old))
        return has_letter and (len(self.old) > 2 or any(map(str.isdigit, self.old)))

    def name(self, name: Any) -> Any:
        """Replace a value that names a participant, and nothing else."""
        return self.new if name == self.old else name

    def label(self, text: str) -> str:
        """Replace it in a text that would be named after a participant, such as their file's."""
        if self.old == self.new:
            return text
        return self._pattern.sub(lambda found: self.new if found["old"] else found[0], text)

    def text(self, text: str) -> str:
        """Replace it in any text, if it is distinctive."""
        return self.label(text) if self.is_distinctive else text

    def value(self, value: Any) -> Any:
        """Replace it in all the texts of a JSON value."""
        if isinstance(value, dict):
            return {key: self.value(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self.value, value))
        return self.text(value) if isinstance(value, str) else value

    def is_in_file(self, path: Path) -> bool:
        """Whether a file's name or its bytes have the name, if it is distinctive."""
        if not self.is_distinctive:
            return False
        # So short a name would turn up by chance in any picture.
        is_long = len(self.old) > 5
        with suppress(OSError), path.open("rb") as file:
            tail = b""
            while block := file.read(_BLOCK_BYTES):
                text = (tail + block).decode("utf-8", errors="replace")
                if (is_long or "\0" not in text) and self.text(text) != text:
                    return True
                tail = block[-1024:]
        return self.text(path.name) != path.name

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        kept = "".join(f"{re.escape(x)}|" for x in sorted(self._kept, key=len, reverse=True))
        return re.compile(rf"(?<![^\W_])(?:{kept}(?P<old>(?i:{re.escape(self.old)})))(?![^\W_])")
