"""Pages: each is one HTML file, which needs no other file and no network.

A template extends `offline.html`, and fills the blocks `title`, `nav`, `main` and perhaps `style`.
No script runs unless the block `policy` allows it.
Values are escaped unless they are `Markup`. The filters `number` and `counted` format figures.
"""

import base64
import hashlib
import math
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from relgaze import __version__
from relgaze.data.files import make_folder, replacing
from relgaze.data.wording import counted
from relgaze.report import colours


class Script(NamedTuple):
    """A page's script, and the hash by which its policy allows that script alone."""

    text: Markup
    sha256: str


def script(*templates: str) -> Script:
    """Join files of `templates/` into one script."""
    text = "\n".join(map(render, templates))
    return Script(Markup(text), base64.b64encode(hashlib.sha256(text.encode()).digest()).decode())


def render(template: str, /, **values: Any) -> str:
    """Return the text that `templates/<template>` makes of the values."""
    return _environment().get_template(template).render(**values)


def write_page(path: Path, template: str, /, **values: Any) -> None:
    """Replace `path` atomically with the page, which is never all in memory."""
    text = _environment().get_template(template).generate(**values)
    make_folder(path.parent)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(text)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("relgaze.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=_number, counted=counted)
    environment.globals.update(version=__version__, palette=colours)
    return environment


def _number(value: float | None, decimals: int = 0, factor: float = 1, unit: str = "") -> str:
    """Format `factor` times a value, with its unit. What is unknown is a dash, never 0."""
    if value is None or math.isnan(value):
        return "–"
    # Adding zero turns -0.0 into 0.0.
    return f"{round(float(factor * value), decimals) + 0.0:,.{decimals}f}{unit}"
