"""The code's own words as Markdown that GitHub and MkDocs show alike."""

import html
import re
from collections.abc import Iterable, Sequence

_PAGE = re.compile(r"docs/([\w/-]+\.md)")


def prose(text: str) -> str:
    """Return the text on one line, with a link for each page that it names."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [
        _PAGE.sub(r"[\1](../\1)", html.escape(part, quote=False).replace("*", r"\*"))
        for part in parts[::2]
    ]
    return "`".join(parts)


def code(text: str) -> str:
    # Within backticks, GitHub wants a cell's bar escaped, and MkDocs would show the backslash.
    if "|" in text:
        return f"<code>{html.escape(text).replace('|', '&#124;')}</code>"
    return f"`{text}`" if text else ""


def fenced(text: str, language: str) -> str:
    return f"```{language}\n{text.strip()}\n```"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return the table, or nothing if it has no rows."""
    lines = [f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |" for row in rows]
    top = [f"| {' | '.join(headings)} |", "|---" * len(headings) + "|"]
    return "\n".join([*top, *lines]) if lines else ""
