"""What every plot begins and ends with: its trial, its axes, its captions and its figure."""

import io
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.text import Text

from relgaze.errors import InputError, InputWarning
from relgaze.plot.lettering import fonts_for, one_line, quiet_glyphs, undrawable
from relgaze.report.colours import INK, SOFT
from relgaze.stimuli.fonts import name_characters
from relgaze.study.trial import Trial

WIDTH_IN = 7.0
"""The width of the text on a journal's page."""

_DPI = 150
_TALLEST_IN, _NARROWEST_IN = 30.0, 3.5
_NOTE_LETTERS_PER_INCH = 15


class NotebookFigure(Figure):
    """A figure that shows itself in Jupyter. Pyplot does not know it, so it shows only once."""

    def draw(self, renderer: RendererBase) -> None:
        with quiet_glyphs():
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format="png")
        return content.getvalue()


def check_trial(trial: object) -> None:
    """Raise an `InputError` unless the argument `trial` is a `Trial`."""
    if not isinstance(trial, Trial):
        raise InputError(
            f"`trial` must be a Trial, and got {type(trial).__name__}. Get one with "
            "study.trial(participant, name)."
        )


def given_axes(ax: object, counts: Sequence[int] = (1,)) -> list[Axes]:
    """Return the argument `ax` as a list, whose length must be among `counts` unless it is None."""
    if ax is None:
        return []
    panels = list(np.ravel(np.asarray(ax, dtype=object)))
    if len(panels) not in counts or not all(isinstance(each, Axes) for each in panels):
        raise InputError(
            f"`ax` must be {' or '.join(map(str, counts))} matplotlib Axes for this plot. Pass "
            f"those of plt.subplots({counts[-1]}), or leave `ax` out for a new figure."
        )
    return panels


def new_axes(width_in: float, height_in: float, rows: int = 1, columns: int = 1) -> list[Axes]:
    """Return the axes of a new figure. One that would be very tall is scaled down."""
    if height_in > _TALLEST_IN:
        width_in, height_in = max(_NARROWEST_IN, width_in * _TALLEST_IN / height_in), _TALLEST_IN
    figure = NotebookFigure((width_in, height_in), dpi=_DPI, layout="constrained")
    FigureCanvasAgg(figure)
    return list(figure.subplots(rows, columns, squeeze=False).flat)


def show_area(axes: Axes, left: float, top: float, right: float, bottom: float) -> None:
    """Make the axes a picture of an area, with y downward, square units, and no ticks or frame."""
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", xticks=[], yticks=[])
    axes.spines[:].set_visible(False)


def title_of(trial: Trial) -> str:
    """Return a title that names the trial, and says so if its gaze is simulated."""
    return f"{trial.participant}, trial {trial.name}{simulated_mark([trial])}"


def simulated_mark(trials: Iterable[Trial]) -> str:
    """Return the words to add to a title if the gaze of any of the trials is simulated."""
    is_simulated = any(str(trial.facts.get("source")) == "simulated" for trial in trials)
    return " (simulated gaze)" if is_simulated else ""


def caption(axes: Axes, title: str, notes: Iterable[str] = (), gap_pt: float = 6) -> None:
    """Put a title above the axes and any notes below them, in place of the label of the x axis."""
    literal: dict[str, Any] = {"loc": "left", "parse_math": False, "usetex": False}
    title = one_line(title)
    axes.set_title(title, color=INK, pad=gap_pt, fontfamily=fonts_for(title), **literal)
    letters = int(_NOTE_LETTERS_PER_INCH * axes.bbox.width / axes.figure.dpi)
    if note := textwrap.fill(" ".join(notes), max(20, letters)):
        axes.set_xlabel(note, color=SOFT, fontsize=8, **literal)


def finish(panels: Sequence[Axes]) -> Figure:
    """Return the figure of the axes, whose `savefig` from now on keeps text as text."""
    figure = panels[0].figure.figure
    assert isinstance(figure, Figure)
    # Matplotlib reads the kind of font from rcParams while it saves, and a figure has no say.
    vars(figure)["savefig"] = partial(_save_with_text, figure)
    texts = (text.get_text() for axes in panels for text in axes.findobj(Text))
    if lacking := undrawable("".join(texts)):
        warnings.warn(
            f"No installed font has {name_characters(lacking)}, so a PNG or PDF shows boxes for "
            "them. Save as SVG, or install a font of that script, such as Noto Sans, and delete "
            f"matplotlib's list of fonts in {matplotlib.get_cachedir()}.",
            InputWarning,
            stacklevel=4,
        )
    return figure


def _save_with_text(figure: Figure, fname: Any, **options: Any) -> None:
    settings: Any = {"svg.fonttype": "none"}
    # PdfPages embeds its fonts as it closes, and they must be of the kind that its pages used.
    if not isinstance(fname, PdfPages):
        settings["pdf.fonttype"] = 42
    with matplotlib.rc_context(settings), quiet_glyphs():
        type(figure).savefig(figure, fname, **options)
