"""The key to the classes, above a figure."""

from collections.abc import Mapping

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from relgaze.report.colours import ClassStyle

Styles = Mapping[str, ClassStyle]
WIDTH_IN = 12.5

_LONGEST_NAME = 24


def add_class_legend(figure: Figure, styles: Styles) -> None:
    """Name each class beside its colour and marker."""
    handles = [Line2D([], [], color=each.colour, marker=each.marker) for each in styles.values()]
    legend = figure.legend(handles, ["?"] * len(styles), loc="outside upper right", ncols=4)
    # Set afterwards, since matplotlib before 3.10 hides a name that starts with an underscore.
    for text, name in zip(legend.get_texts(), styles, strict=True):
        text.set_text(name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "…")
