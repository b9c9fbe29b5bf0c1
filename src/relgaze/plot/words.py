"""A trial's words, redrawn from their boxes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from relgaze.data.arrays import Floats
from relgaze.plot.lettering import MONO, SANS, one_line, width_of, write
from relgaze.plot.panels import WIDTH_IN
from relgaze.report.colours import GREY, INK
from relgaze.report.scanpaths import EDGES, trimmed
from relgaze.study.trial import Trial

# The largest font size, as a share of a box's height.
_TALLEST = 0.85
_LARGEST_PT, _NARROWEST_IN = 10, 5.2


def word_boxes(trial: Trial) -> pd.DataFrame:
    """Return the trial's words that have a box, with `text` on one line and never missing."""
    needed = dict.fromkeys([*trial.words, *EDGES, "text", "line", "sentence"])
    words = trial.words.reindex(columns=list(needed)).dropna(subset=EDGES)
    words = words.astype(dict.fromkeys(EDGES, float)).reset_index(drop=True)
    words["text"] = [one_line(text) if pd.notna(text) else "" for text in words["text"]]
    # A box without text may be a whole paragraph, and so as tall as it says.
    return trimmed(words) if any(words["text"]) else words


def is_noisy(trial: Trial) -> bool:
    """Return whether the trial's gaze is too noisy to be put on words."""
    return "unreliable" in trial.words and bool(trial.words["unreliable"].eq(True).any())


def corners(words: pd.DataFrame) -> Floats:
    """Return the corners of the boxes in pixels: shape (words, 4, 2)."""
    order = ["left", "top", "right", "top", "right", "bottom", "left", "bottom"]
    return words[order].to_numpy(float).reshape(-1, 4, 2)


def fitting_width_in(words: pd.DataFrame, width_px: float) -> float:
    """Return the inches to give a picture of the words: a page's width, unless lines are short."""
    words = words[words["text"] != ""]
    if words.empty:
        return WIDTH_IN
    font_sizes = width_px / max(_font_and_size(words)[1], 1)
    return float(np.clip(font_sizes * _LARGEST_PT / 72, _NARROWEST_IN, WIDTH_IN))


def draw_words(axes: Axes, words: pd.DataFrame, colours: Sequence[str] | None = None) -> None:
    """Write each word in the middle of its box, and outline the boxes that have no text."""
    has_text = (words["text"] != "").to_numpy(bool)
    blank = list(corners(words[~has_text]))
    axes.add_collection(PolyCollection(blank, facecolors="none", edgecolors=GREY, linewidths=0.3))
    if not has_text.any():
        return
    inks = np.array(colours or [INK] * len(words))[has_text]
    words = words[has_text]
    font, usual_size = _font_and_size(words)
    for word, ink in zip(words[[*EDGES, "text"]].itertuples(), inks, strict=True):
        widest = (word.right - word.left) / (width_of(word.text, font) or 1)
        size = min(usual_size, widest, _TALLEST * (word.bottom - word.top))
        x, y = (word.left + word.right) / 2, (word.top + word.bottom) / 2
        write(axes, x, y, word.text, size, font, ha="center", color=str(ink), clip_on=True)


def _font_and_size(words: pd.DataFrame) -> tuple[str, float]:
    """Return the font whose widths are most nearly in proportion to the boxes', and its pixels."""
    left, top, right, _ = words[EDGES].to_numpy(float).T
    gaps = np.maximum(left[1:] - right[:-1], left[:-1] - right[1:])[top[1:] == top[:-1]]
    # The space between words may lie inside their boxes, or between them.
    room = right - left + (max(0, np.median(gaps)) if len(gaps) else 0)
    sizes = {
        font: room / [width_of(f"{text} ", font) for text in words["text"]] for font in (SANS, MONO)
    }

    def unevenness(font: str) -> float:
        return float(np.median(np.abs(sizes[font] / (np.median(sizes[font]) or 1) - 1)))

    font = min(sizes, key=unevenness)
    # Somewhat under the median, so that few words need a smaller size than their neighbours.
    return font, float(np.quantile(sizes[font], 0.3))
