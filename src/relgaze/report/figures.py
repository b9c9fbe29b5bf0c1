"""The house style of every figure. Nothing here touches pyplot, so no window can open.

@house_style()
def draw(...) -> Figure:
    figure = new_figure(6, 4)
    axes = figure.subplots()
"""

import base64
import hashlib
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
from cycler import cycler
from markupsafe import Markup, escape
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from relgaze.data.files import replacing
from relgaze.errors import InputError, unknown_choice
from relgaze.report.colours import COLOURS, GREY, INK, RULE, SOFT

FIGURE_FORMATS = {"svg": "image/svg+xml", "pdf": "application/pdf"}
"""Those that a page offers, with their media types."""

_FORMATS = ("png", "svg", "pdf")
_DPI = 150
# Journals refuse matplotlib's usual Type 3 fonts, and an editor cannot change text in outlines.
_FONTS: dict[str, Any] = {"pdf.fonttype": 42, "svg.fonttype": "none"}
_STYLE: dict[str, Any] = {
    "text.parse_math": False,
    "text.color": INK,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "grid.color": RULE,
    "legend.frameon": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": SOFT,
    "ytick.labelcolor": SOFT,
    "svg.hashsalt": "relgaze",
}


@dataclass(frozen=True)
class EmbeddedFigure:
    """A figure for a page, and its file in each of `FIGURE_FORMATS`. See chart.html."""

    stem: str
    svg: Markup
    files: dict[str, bytes]

    def url(self, kind: str) -> str:
        """Return one of its files as a data URL."""
        return f"data:{FIGURE_FORMATS[kind]};base64,{base64.b64encode(self.files[kind]).decode()}"


@contextmanager
def house_style() -> Iterator[None]:
    """Draw within this block, or decorate the function that draws. A matplotlibrc has no say.

    No text is read as mathtext, so a log axis needs a plain formatter such as `ScalarFormatter`.
    """
    with matplotlib.style.context(["default", _STYLE]):
        yield


def new_figure(width_in: float, height_in: float) -> Figure:
    """Return an empty figure that lays itself out. A page's column is about 12 inches wide."""
    figure = Figure((width_in, height_in), layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def inline_svg(figure: Figure, description: str = "") -> Markup:
    """Return the figure as an `<svg>` element. Draw thousands of marks with `rasterized=True`.

    Its text stays text, which the browser can search and can set in any script. The figure keeps
    the layout that it gets here.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        _fix_layout(figure)
        svg = figure_file(figure, "svg").decode()
    svg = svg[svg.index("<svg") :]
    # Styles and ids hold for a whole page. The one rule that is dropped becomes an attribute.
    svg = re.sub(r"<(style|metadata)\b.*?</\1>", "", svg, flags=re.DOTALL)
    prefix = "f" + hashlib.sha256(svg.encode()).hexdigest()[:6]
    svg = re.sub(r"<[^>]+>", lambda tag: _tidy(tag[0], prefix), svg)
    svg = re.sub(r"\n +", "\n", svg)
    label = f' aria-label="{escape(description)}"' if description else ""
    opening = f'<svg class="chart" role="img"{label} stroke-linejoin="round"'
    return Markup(svg.replace("<svg", opening, 1))


def embedded(figure: Figure, stem: str, description: str = "") -> EmbeddedFigure:
    """Return the figure for a page, from which it is saved under the name `stem`."""
    svg = inline_svg(figure, description or stem)
    return EmbeddedFigure(stem, svg, {"svg": svg.encode(), "pdf": figure_file(figure, "pdf")})


def figure_format(path: Path) -> str:
    """Return "png", "svg" or "pdf" by the suffix of `path`, and refuse any other."""
    if (kind := path.suffix.lower().lstrip(".")) not in _FORMATS:
        raise InputError(
            f"Cannot tell the format of the figure {path}. End its name in one of: "
            f"{', '.join(_FORMATS)}."
        )
    return kind


def save_figure(figure: Figure, path: Path, dpi: int = _DPI) -> None:
    """Replace `path` atomically with a PNG, SVG or PDF, as its suffix says."""
    content = figure_file(figure, figure_format(path), dpi)
    with replacing(path) as draft:
        draft.write_bytes(content)


def figure_file(figure: Figure, kind: str, dpi: int = _DPI) -> bytes:
    """Return the content of the figure's "png", "svg" or "pdf" file."""
    if kind not in _FORMATS:
        raise unknown_choice("figure format", kind, _FORMATS)
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    content = io.BytesIO()
    with _drawing(figure):
        figure.savefig(content, format=kind, dpi=dpi, metadata=undated)
    return content.getvalue()


def _fix_layout(figure: Figure) -> None:
    """While a figure has any engine, even "none", `savefig` draws it twice."""
    if engine := figure.get_layout_engine():
        with _drawing(figure):
            engine.execute(figure)
            figure.set_layout_engine(None)


@contextmanager
def _drawing(figure: Figure) -> Iterator[None]:
    # Some text may have been made outside `house_style`.
    for text in figure.findobj(Text):
        text.set_parse_math(False)
    with matplotlib.style.context(["default", _STYLE, _FONTS]):
        yield


def _tidy(tag: str, prefix: str) -> str:
    """Give the ids a prefix, and drop the decimals of a path that no screen can show."""
    tag = re.sub(r'^<g id="[^"]*"', "<g", tag)
    tag = re.sub(r' d="[^"]*"', lambda path: re.sub(r"(\.\d\d)\d+|\n", r"\1", path[0]), tag)
    return re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{prefix}", tag)
