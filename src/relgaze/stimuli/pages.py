"""Draw screens. A word's box comes from the same placing as its ink."""

import warnings
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import groupby

import numpy as np
import pandas as pd
from PIL import Image, ImageColor, ImageDraw

from relgaze.errors import InputError, InputWarning
from relgaze.stimuli.fonts import Ink, load_font, render
from relgaze.stimuli.layout import (
    Size,
    Typesetting,
    font_size,
    lay_out_prose,
    lay_out_trial,
    page_runs_right_to_left,
)
from relgaze.stimuli.obstacles import unsegmented
from relgaze.stimuli.regions import regions_of
from relgaze.stimuli.rows import baseline, render_text
from relgaze.stimuli.style import PageStyle
from relgaze.stimuli.trial import Page, PlannedTrial

Stamp = tuple[Ink, tuple[int, int]]

# The usual colours of a search page, on a light background and on a dark one.
_REGION_COLORS = {"heading": ("#1a0dab", "#8ab4f8"), "source": ("#00601f", "#81c995")}
_FRAME_COLOR = "#808080"
_MARK_COLOR, _MARK_OPACITY = "#2f7bff", 0.3
# Half the height of a mark, and the size of a sentence's number in a passage.
_MARK_EMS, _NUMBER_EMS = 0.8, 0.65
_EDGES = ["left", "top", "right", "bottom"]
_SHOWN_CHARACTERS = 40


def draw_trial(trial: PlannedTrial, size_px: Size, style: PageStyle) -> Page:
    """Draw a trial in its layout, with all its screens one below the other.

    The numbers of a list are not among the words.

    Raises:
        InputError: if the text does not fit, or the font lacks one of its characters.
    """
    layout = _trial_layout(trial, size_px, style)
    return Page(_draw(layout, size_px, style), _words_table(trial, layout), layout.n_screens)


def marked(
    page: Page,
    trial: PlannedTrial,
    sentences: Collection[int],
    style: PageStyle,
    numbered: bool = False,
) -> Page:
    """Return a copy of a trial's page, or of one of its screens, with some sentences highlighted.

    Args:
        sentences: as in `Line.sentence`.
        numbered: also show each sentence's place in the trial, from 1, as a list always does.
    """
    height = page.image.height // page.n_screens
    em = font_size((page.image.width, height), style)
    image = page.image.copy()
    words = page.words.dropna(subset=["sentence"])
    for left, top, right, bottom in words.loc[words["sentence"].isin(sentences), _EDGES].to_numpy():
        inset = max(0, (bottom - top) / 2 - _MARK_EMS * em)
        box = (int(left), int(top + inset), int(right), int(bottom - inset))
        under = image.crop(box)
        image.paste(
            Image.blend(under, Image.new("RGB", under.size, _MARK_COLOR), _MARK_OPACITY), box
        )
    if numbered and trial.layout != "list":
        for ink, corner in _sentence_numbers(words, trial, height, em, style):
            image.paste(_color(style, "heading"), corner, ink.mask)
    return Page(image, page.words, page.n_screens)


def sentence_at(page: Page, x: float, y: float) -> int | None:
    """Return the sentence, as in `Line.sentence`, under a point in the page's pixels.

    Outside a passage, the whole width of a line counts, and so its number does.
    """
    if page.words.empty:
        return None
    words = page.words.dropna(subset=["sentence"])
    hit = (words["top"] <= y) & (y < words["bottom"])
    if "layout" in words and (words["layout"] == "passage").any():
        hit &= (words["left"] <= x) & (x < words["right"])
    return int(words.loc[hit, "sentence"].iloc[0]) if hit.any() else None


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
            ink = render_text(font, text)
            x = round((left + right - ink.mask.width) / 2)
            stamps.append((ink, (x, baseline(font, top, bottom) + ink.top)))
    return Page(_paint(stamps, size_px, style), words)


def require_drawable(trials: Iterable[PlannedTrial], size_px: Size, style: PageStyle) -> None:
    """Raise now, before a session, what drawing one of its trials or prompts would raise.

    It warns, once, of text that is not divided into words.
    """
    undivided = []
    for trial in trials:
        _text_layout(trial.prompt, size_px, style)
        _trial_layout(trial, size_px, style)
        undivided += [f"Item {trial.item}: {each.message}" for each in unsegmented(trial)]
    if undivided:
        message = f"{undivided[0]} `relgaze check` lists all such rows."
        warnings.warn(message, InputWarning, stacklevel=2)


def draw_preview(layout: Typesetting, size_px: Size, style: PageStyle) -> Image.Image:
    """Draw placed words, whatever their obstacles, with all screens one below the other.

    A page in one colour gets a palette, which is quicker to save.
    """
    if layout.frames or layout.n_screens > 1 or any(word.region for word in layout.words):
        return _draw(layout, size_px, style)
    coverage = Image.new("L", size_px)
    for ink, corner in _stamps(layout):
        coverage.paste(255, corner, ink.mask)
    shades = _paint([(Ink(Image.linear_gradient("L"), 0, 0), (0, 0))], (1, 256), style)
    coverage.putpalette(shades.tobytes())
    return coverage


def _words_table(trial: PlannedTrial, layout: Typesetting) -> pd.DataFrame:
    owners = [None if word.owner is None else trial.lines[word.owner] for word in layout.words]
    placed = [(word, number) for number, row in enumerate(layout.lines, 1) for word in row]
    rows = [
        (at, word.text, *map(float, word.box), number, line and line.sentence, line and line.label)
        for at, ((word, number), line) in enumerate(zip(placed, owners, strict=True), 1)
    ]
    words = pd.DataFrame(rows, columns=["word", "text", *_EDGES, "line", "sentence", "label"])
    if None in owners:
        words["sentence"] = words["sentence"].astype("Int64")
    if trial.layout != "list" or len(layout.lines) > len(trial.lines):
        words["layout"] = "passage" if trial.layout == "passage" else "list"
    if any(regions := _regions(trial, layout)):
        words["region"] = regions
    for name in dict.fromkeys(name for line in trial.lines for name in line.variables):
        if name in words:
            raise InputError(
                f"Item {trial.item}: relgaze itself gives words a column {name!r}. Rename yours."
            )
        words[name] = [line and line.variables.get(name) for line in owners]
    return words


def _regions(trial: PlannedTrial, layout: Typesetting) -> list[str | None]:
    """Name each word's region: the one that the sheet marks, or else its part of the screen."""
    words = layout.words
    names = [word.region for word in words]
    of_texts = [at for at, word in enumerate(words) if word.region in (None, "snippet")]
    for owner, group in groupby(of_texts, key=lambda at: words[at].owner):
        if owner is not None and (line := trial.lines[owner]).regions:
            own = list(group)
            for at, name in zip(own, regions_of(line, [words[at].text for at in own]), strict=True):
                names[at] = name or names[at]
    return names


def _sentence_numbers(
    words: pd.DataFrame, trial: PlannedTrial, screen_height: int, em: int, style: PageStyle
) -> Iterable[Stamp]:
    """Yield a number wherever a sentence begins or goes on over a screen's edge.

    In a passage it stands above the first word, so that no word moves. A result has it beside.
    """
    numbers = {line.sentence: str(at) for at, line in enumerate(trial.lines, 1)}
    is_above = trial.layout == "passage"
    font = load_font(style, round(_NUMBER_EMS * em) if is_above else em)
    from_right = page_runs_right_to_left(trial.lines)
    for word in words.groupby(["sentence", words["top"] // screen_height]).head(1).itertuples():
        ink = render(font, numbers[word.sentence])
        width, y = ink.mask.width, baseline(load_font(style, em), word.top, word.bottom)
        if is_above:
            x, y = word.right - width if from_right else word.left, y - round(0.95 * em)
        else:
            x = word.right + em // 2 if from_right else word.left - width - em // 2
        yield ink, (int(x), max(0, y + ink.top))


def _draw(layout: Typesetting, size_px: Size, style: PageStyle) -> Image.Image:
    image = Image.new("RGB", (size_px[0], size_px[1] * layout.n_screens), style.background)
    for frame in layout.frames:
        radius = min(font_size(size_px, style), (frame[3] - frame[1]) // 2)
        ImageDraw.Draw(image).rounded_rectangle(frame, radius, outline=_FRAME_COLOR, width=2)
    colors = {region: _color(style, region) for region in _REGION_COLORS}
    plain = _color(style, None)
    for word in (*layout.numbers, *layout.words):
        image.paste(colors.get(word.region or "", plain), word.corner, word.ink.mask)
    return image


def _color(style: PageStyle, region: str | None) -> tuple[int, ...]:
    if region not in _REGION_COLORS:
        return ImageColor.getrgb(style.text_color)[:3]
    is_dark = sum(ImageColor.getrgb(style.background)[:3]) < sum(_color(style, None))
    return ImageColor.getrgb(_REGION_COLORS[region][is_dark])


def _stamps(layout: Typesetting) -> list[Stamp]:
    return [(word.ink, word.corner) for line in (layout.numbers, *layout.lines) for word in line]


def _trial_layout(trial: PlannedTrial, size_px: Size, style: PageStyle) -> Typesetting:
    layout = lay_out_trial(trial, size_px, style)
    if layout.obstacles:
        message, at = layout.obstacles[0].message, layout.obstacles[0].line
        line = "" if at is None else f", {_quoted(trial.lines[at].text)}"
        raise InputError(f"Item {trial.item}{line}: {message} `relgaze check` lists all such rows.")
    return layout


# A session lays out each of its texts once to check it, and again to show it.
@lru_cache(256)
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
