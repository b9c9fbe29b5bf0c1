"""Where each word of a screen goes: in a list, a passage, a page of results or a message."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from relgaze.data.limits import MAX_SCREEN_PIXELS
from relgaze.stimuli.direction import runs_right_to_left
from relgaze.stimuli.fonts import Font, load_font
from relgaze.stimuli.obstacles import SMALLER, Obstacle, far_too_long, ill_fitting, unwritable
from relgaze.stimuli.rows import Box, Placed, Row, place, row_width, space_width, wrap
from relgaze.stimuli.style import MIN_LINE_SPACING, PageStyle
from relgaze.stimuli.trial import Line, PlannedTrial
from relgaze.stimuli.words import Span, words_of

Size = tuple[int, int]

# Font sizes across and down the screen, which leaves room for lines of about 85 characters.
_SCREEN_IN_EMS = (52, 36)
_NUMBER_COLUMN_EMS = 2.6
_NUMBER_GAP_EMS = 1.2
_PROSE_WIDTH_EMS = 36
_PROSE_SPACING = 1.6
_PROMPT_SPACING = 2.0
_RESULT_WIDTH_EMS = 44
# The size of each part of a result, in font sizes, and its share of the page's line spacing.
_RESULT_SIZES = {"heading": 1.2, "source": 0.8, "snippet": 1.0}
_RESULT_SPACING = 0.55


@dataclass(frozen=True)
class Typesetting:
    """The words of each line in reading order, and whatever keeps them from being shown.

    Attributes:
        numbers: those of a list's items.
        n_screens: positions are in the pixels of that many screens, one below the other.
        frames: the outline around the prompt on each screen.
    """

    lines: list[list[Placed]]
    numbers: list[Placed]
    obstacles: list[Obstacle]
    n_screens: int = 1
    frames: list[Box] = field(default_factory=list)

    @property
    def words(self) -> list[Placed]:
        return [word for line in self.lines for word in line]


class _Strip(NamedTuple):
    """A row with its font, and the pixels of height that it takes."""

    row: Row
    font: Font
    pitch: int
    region: str | None = None


@dataclass(frozen=True)
class _Column:
    """The part of a screen that text fills, starting from its left edge or from its right."""

    left: int
    top: int
    width: int
    height: int
    from_right: bool = False

    def indented(self, by: int, most_width: int | None = None) -> "_Column":
        width = min(self.width - by, most_width or self.width)
        left = self.left + (self.width - by - width if self.from_right else by)
        return replace(self, left=left, width=width)

    def below(self, by: int) -> "_Column":
        return replace(self, top=self.top + by, height=self.height - by)

    def wrap(self, font: Font, spans: Iterable[Span]) -> list[Row]:
        # The last word's box reaches half a space beyond its ink.
        width = self.width - (space_width(font) + 1) // 2
        return [row for each in _paragraphs(spans) for row in wrap(font, words_of(each), width)]

    def place(self, strip: _Strip, top: int) -> list[Placed]:
        x = self.left + self.from_right * (self.width - row_width(strip.font, strip.row))
        return place(strip.font, strip.row, x, top, strip.pitch, strip.region)


def font_size(size_px: Size, style: PageStyle) -> int:
    across, down = size_px[0] // _SCREEN_IN_EMS[0], size_px[1] // _SCREEN_IN_EMS[1]
    return style.font_size_px or max(min(across, down), 6)


def page_runs_right_to_left(lines: Sequence[Line]) -> bool:
    """Tell whether a page starts at its right margin, as it does if most of its sentences do."""
    return 2 * sum(runs_right_to_left(line.text) for line in lines) >= max(len(lines), 1)


def lay_out_trial(trial: PlannedTrial, size_px: Size, style: PageStyle) -> Typesetting:
    """Place a trial's words in its layout, under its prompt if that stays on the screen."""
    font = load_font(style, em := font_size(size_px, style))
    obstacles, lines = [], []
    for at, line in enumerate(trial.lines):
        text = f"{line.heading}{line.source}" * (trial.layout == "results") + line.text
        too_long = far_too_long(text, size_px, em)
        obstacles += [each._replace(line=at) for each in too_long or unwritable(font, text)]
        lines.append(Line(line.sentence, "") if too_long else line)

    column = replace(_within_margins(size_px, style), from_right=page_runs_right_to_left(lines))
    if trial.layout == "results":
        # The indent leaves room for the numbers of a response screen.
        column = column.indented(round(_NUMBER_COLUMN_EMS * em), _RESULT_WIDTH_EMS * em)
    prompt = trial.prompt.strip() if trial.keeps_prompt else ""
    # `lay_out_prose` reports the prompt's faults, since it has a screen of its own too.
    prompt = "" if far_too_long(prompt, size_px, em) else prompt
    inside, pitch = column.indented(em, max(column.width - 2 * em, 1)), round(_PROMPT_SPACING * em)
    rows = inside.wrap(font, [Span(prompt)]) if prompt else []
    heads = [_Strip(row, font, pitch, "prompt") for row in rows if row]
    body = column.below(len(heads) * pitch + em) if heads else column

    numbers: list[Placed] = []
    if trial.layout == "list":
        placed, numbers, faults = _list(lines, body, font, style)
        screens = [placed]
    else:
        blocks = (_passage if trial.layout == "passage" else _results)(lines, body, font, style)
        screens, faults = _fill_screens(blocks, body, size_px, em * (trial.layout == "results"))

    everything, frames = [], []
    for number, screen in enumerate(screens):
        top = number * size_px[1] + column.top
        everything += [inside.place(strip, top + at * pitch) for at, strip in enumerate(heads)]
        everything += screen
        if heads:
            # Clear of the boxes, which hold no ink but their words'.
            bottom = top + len(heads) * pitch
            frames.append((column.left, top - 3, column.left + column.width, bottom + 2))
    layout = Typesetting(everything, numbers, [*faults, *obstacles], len(screens), frames)
    layout.obstacles.extend(ill_fitting(layout.words, size_px[0]))
    return layout


def lay_out_list(texts: Sequence[str], size_px: Size, style: PageStyle) -> Typesetting:
    """Place texts as a numbered list."""
    lines = tuple(Line(number, text) for number, text in enumerate(texts, 1))
    return lay_out_trial(PlannedTrial("", "", lines), size_px, style)


def lay_out_prose(text: str, size_px: Size, style: PageStyle) -> Typesetting:
    """Wrap a text into lines, and centre each. Line ends and runs of spaces are kept."""
    em = font_size(size_px, style)
    font = load_font(style, em)
    if found := far_too_long(text, size_px, em):
        return Typesetting([], [], found)
    column, pitch = _within_margins(size_px, style), round(_PROSE_SPACING * em)
    paragraphs = [words_of([Span(each)], keeps_gaps=True) for each in text.strip().splitlines()]
    for width in (min(column.width, _PROSE_WIDTH_EMS * em), column.width):
        rows = [row for words in paragraphs for row in wrap(font, words, width)]
        if len(rows) * pitch <= column.height:
            break
    obstacles = unwritable(font, text)
    if len(rows) > (most := column.height // pitch):
        message = f"The text takes {len(rows)} lines, and the screen holds {most}."
        obstacles.append(Obstacle("overflow", f"{message} Shorten it, {SMALLER}"))
    top = (size_px[1] - pitch * len(rows)) // 2
    lines = [
        place(font, row, (size_px[0] - row_width(font, row)) // 2, top + at * pitch, pitch)
        for at, row in enumerate(rows)
    ]
    return Typesetting(lines, [], obstacles)


def _within_margins(size_px: Size, style: PageStyle) -> _Column:
    left, top = (round(style.margin * side) for side in size_px)
    return _Column(left, top, size_px[0] - 2 * left, size_px[1] - 2 * top)


def _paragraphs(spans: Iterable[Span]) -> list[list[Span]]:
    """Let sentences run on, and begin a paragraph at each line break, even at a sentence's end."""
    paragraphs: list[list[Span]] = [[]]
    for text, owner in spans:
        first, *others = f"{text} ".splitlines()
        paragraphs[-1].append(Span(first, owner))
        paragraphs += [[Span(other, owner)] for other in others]
    return paragraphs


def _list(
    lines: Sequence[Line], column: _Column, font: Font, style: PageStyle
) -> tuple[list[list[Placed]], list[Placed], list[Obstacle]]:
    """Return a list's rows, numbers and obstacles. It is set closer if it would not fit."""
    em = int(font.size)
    indent = round(_NUMBER_COLUMN_EMS * em)
    texts = column.indented(indent)
    items = [texts.wrap(font, [Span(line.text.strip(), at)]) for at, line in enumerate(lines)]
    n_rows = sum(map(len, items))
    pitch = min(round(style.line_spacing * em), column.height // max(n_rows, 1))
    obstacles = []
    if pitch < (least := round(MIN_LINE_SPACING * em)):
        most = max(column.height // least, 0)
        message = f"{n_rows} lines do not fit on the screen, which holds {most}."
        remedy = "Use fewer" if n_rows == len(items) else "Use fewer or shorter texts"
        longest = max(range(len(items)), key=lambda at: len(items[at]), default=None)
        blamed = longest if n_rows > len(items) else None
        obstacles.append(Obstacle("overflow", f"{message} {remedy}, {SMALLER}", blamed))
        pitch = least
    top = column.top + (column.height - pitch * n_rows) // 2
    placed, numbers = [], []
    for number, rows in enumerate(items, 1):
        figures, gap = words_of([Span(str(number))]), round(_NUMBER_GAP_EMS * em)
        if column.from_right:
            x = texts.left + texts.width + gap
        else:
            x = max(texts.left - gap - row_width(font, figures), 0)
        numbers += place(font, figures, x, top, pitch)
        for row in rows:
            placed.append(texts.place(_Strip(row, font, pitch), top))
            top += pitch
    return placed, numbers, obstacles


def _passage(
    lines: Sequence[Line], column: _Column, font: Font, style: PageStyle
) -> list[list[_Strip]]:
    """Return a block for each row, since a new screen may begin at any."""
    rows = column.wrap(font, [Span(line.text, at) for at, line in enumerate(lines)])
    return [[_Strip(row, font, round(style.line_spacing * font.size))] for row in rows]


def _results(
    lines: Sequence[Line], column: _Column, font: Font, style: PageStyle
) -> list[list[_Strip]]:
    """Return a block for each result: its heading, its source and its snippet."""
    spacing = max(MIN_LINE_SPACING, _RESULT_SPACING * style.line_spacing)
    blocks = []
    for at, line in enumerate(lines):
        block = []
        for region, text in (
            ("heading", line.heading),
            ("source", line.source),
            ("snippet", line.text),
        ):
            own = load_font(style, round(_RESULT_SIZES[region] * font.size))
            rows = column.wrap(own, [Span(text.strip(), at)]) if text.strip() else []
            block += [_Strip(row, own, round(spacing * own.size), region) for row in rows]
        blocks.append(block)
    return blocks


def _fill_screens(
    blocks: Iterable[list[_Strip]], column: _Column, size_px: Size, gap: int
) -> tuple[list[list[list[Placed]]], list[Obstacle]]:
    """Return each screen's rows, and the obstacles. A block is never split between screens."""
    screens: list[list[list[Placed]]] = [[]]
    obstacles: dict[int | None, Obstacle] = {}
    most, used = max(MAX_SCREEN_PIXELS // (size_px[0] * size_px[1]), 1), 0
    for block in blocks:
        height = sum(strip.pitch for strip in block)
        owners = [word.owner for strip in block for word in strip.row]
        if not owners:
            # An empty line neither heads a screen nor begins one.
            used += height * bool(used)
            continue
        if used and used + height > column.height:
            if len(screens) == most:
                message = (
                    f"The text takes more than {most} screens. Divide it among items, {SMALLER}"
                )
                obstacles[None] = Obstacle("overflow", message)
                break
            screens.append([])
            used = 0
        if height > column.height:
            message = (
                f"The text needs {height} px of height in one piece, and the screen has "
                f"{max(column.height, 0)} px for it. Shorten it, {SMALLER}"
            )
            obstacles[owners[0]] = Obstacle("overflow", message, owners[0])
        for strip in block:
            if strip.row:
                top = (len(screens) - 1) * size_px[1] + column.top + used
                screens[-1].append(column.place(strip, top))
            used += strip.pitch
        used += gap
    return screens, list(obstacles.values())
