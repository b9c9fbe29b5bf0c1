"""Draw screens. A word's box comes from the same placing as its ink."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from PIL import Image, ImageColor

from relgaze.errors import InputError
from relgaze.stimuli.fonts import Ink, load_font, render
from relgaze.stimuli.layout import (
    Size,
    Typesetting,
    baseline,
    font_size,
    lay_out_list,
    lay_out_prose,
)
from relgaze.stimuli.style import PageStyle
from relgaze.stimuli.trial import Page, PlannedTrial

Stamp = tuple[Ink, tuple[int, int]]

_EDGES = ["left", "top", "right", "bottom"]
_SHOWN_CHARACTERS = 40


def draw_trial(trial: PlannedTrial, size_px: Size, style: PageStyle) -> Page:
    """Draw a trial's numbered lines. The numbers are not among the words.

    Raises:
        InputError: if a line does not fit, or the font lacks one of its characters.
    """
    layout = _trial_layout(trial, size_px, style)
    rows = [
        (word.text, *map(float, word.box), number, line.sentence, line.label)
        for number, (line, words) in enumerate(zip(trial.lines, layout.lines, strict=True), 1)
        for word in words
    ]
    columns = ["word", "text", *_EDGES, "line", "sentence", "label"]
    words = pd.DataFrame([(at, *row) for at, row in enumerate(rows, 1)], columns=columns)
    return Page(_paint(_stamps(layout), size_px, style), words)


def draw_text(text: str, size_px: Size, style: PageStyle) -> Page:
    """Wrapped and centred text, such as instructions. It raises as `draw_trial` does."""
    return Page(_paint(_stamps(_text_layout(text, size_px, style)), size_px, style))


def draw_boxes(words: pd.DataFrame, size_px: Size, style: PageStyle) -> Page:
    """Draw a likeness of a screen of which only the words table is known. The page keeps it."""
    if words.empty or "text" not in words:
        return Page(_paint([], size_px, style), words)
    known = words.dropna(subset=["text", *_EDGES])
    texts = [" ".join(str(text).split()) for text in known["text"]]
    corners = known[_EDGES].to_numpy(float).reshape(-1, 2, 2)
    starts, ends = corners.min(axis=1), corners.max(axis=1)

    # The size at which each word would just fit, found from its width at a large one.
    large = load_font(style, 100)
    in_ems = np.array([(large.getlength(f"{text} ") / 100, 1.2) for text in texts]).reshape(-1, 2)
    fitting = ((ends - starts) / in_ems).min(axis=1)
    usual = min(np.quantile(fitting, 0.25), 2 * font_size(size_px, style)) if texts else 0
    stamps = []
    for text, (left, top), (right, bottom), fit in zip(texts, starts, ends, fitting, strict=True):
        if text and (size := int(min(fit, usual))) >= 1:
            font = load_font(style, size)
            ink = render(font, text)
            x = round((left + right - ink.mask.width) / 2)
            stamps.append((ink, (x, baseline(font, top, bottom) + ink.top)))
    return Page(_paint(stamps, size_px, style), words)


def require_drawable(trials: Iterable[PlannedTrial], size_px: Size, style: PageStyle) -> None:
    """Raise now, before a session, what drawing one of its trials or prompts would raise."""
    for trial in trials:
        _text_layout(trial.prompt, size_px, style)
        _trial_layout(trial, size_px, style)


def draw_preview(layout: Typesetting, size_px: Size, style: PageStyle) -> Image.Image:
    """Draw placed words, whatever their obstacles, with a palette, which is quicker to save."""
    coverage = Image.new("L", size_px)
    for ink, corner in _stamps(layout):
        coverage.paste(255, corner, ink.mask)
    shades = _paint([(Ink(Image.linear_gradient("L"), 0, 0), (0, 0))], (1, 256), style)
    coverage.putpalette(shades.tobytes())
    return coverage


def _stamps(layout: Typesetting) -> list[Stamp]:
    return [(word.ink, word.corner) for line in (layout.numbers, *layout.lines) for word in line]


def _trial_layout(trial: PlannedTrial, size_px: Size, style: PageStyle) -> Typesetting:
    layout = lay_out_list([line.text for line in trial.lines], size_px, style)
    if layout.obstacles:
        _, message, at = layout.obstacles[0]
        line = "" if at is None else f", {_quoted(trial.lines[at].text)}"
        raise InputError(f"Item {trial.item}{line}: {message} `relgaze check` lists all such rows.")
    return layout


def _text_layout(text: str, size_px: Size, style: PageStyle) -> Typesetting:
    layout = lay_out_prose(text, size_px, style)
    if layout.obstacles:
        raise InputError(f"Cannot show {_quoted(text)}: {layout.obstacles[0].message}")
    return layout


def _quoted(text: str) -> str:
    return repr(text[:_SHOWN_CHARACTERS] + "..." * (len(text) > _SHOWN_CHARACTERS))


def _paint(stamps: Iterable[Stamp], size_px: Size, style: PageStyle) -> Image.Image:
    image = Image.new("RGB", size_px, style.background)
    color = ImageColor.getrgb(style.text_color)[:3]
    for ink, corner in stamps:
        image.paste(color, corner, ink.mask)
    return image
