"""Response screens that show the text with its marks, above buttons that can be clicked.

Where things lie depends only on the screen's size, the trial and its word boxes, and not on the
font or the texts. So a replayed click meets what the reader's did.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from PIL import Image, ImageDraw

from relgaze.errors import InputError
from relgaze.experiment.responses import Typing
from relgaze.experiment.texts import Texts, fill
from relgaze.stimuli import pages
from relgaze.stimuli.style import PageStyle
from relgaze.stimuli.trial import Page, PlannedTrial

Button = int | Literal["return", "left", "right"]
"""A place on the scale, from 1, or the key that a button stands for."""

Box = tuple[int, int, int, int]

# Shares of the screen's height.
_REQUEST, _ROW, _GAP, _FONT = 0.085, 0.075, 0.012, 0.028
_SMALLEST_FONT_PX = 8


class ResponseScreen:
    """The screen on which a trial's text is judged, and what a click on it means.

    Attributes:
        buttons: the box of each, as left, top, right and bottom.
    """

    def __init__(self, trial: PlannedTrial, page: Page, style: PageStyle, texts: Texts) -> None:
        self._trial, self._page, self._style, self._texts = trial, page, style, texts
        self._width, self._height = page.image.width, page.image.height // page.n_screens
        rows: list[list[Button]] = [
            ["left", "return", "right"] if page.n_screens > 1 else ["return"]
        ]
        if trial.response != "choose":
            places: list[Button] = list(range(1, len(trial.scale) + 1))
            in_a_row = 11 if len(places) <= 22 else 21
            rows[:0] = [places[at : at + in_a_row] for at in range(0, len(places), in_a_row)]
        self._gap, row_px = round(_GAP * self._height), round(_ROW * self._height)
        self._buttons_top = self._height - len(rows) * row_px
        self._top = self._buttons_top - round(_REQUEST * self._height)
        self.buttons = {
            button: box
            for at, row in enumerate(rows)
            for button, box in self._spread(row, self._buttons_top + at * row_px, row_px)
        }
        lowest = ((page.words["bottom"] - 1) % self._height).max()
        self._scale = 1.0 if lowest < self._top else self._top / self._height
        self._left = round(self._width * (1 - self._scale) / 2)
        self._last_text: dict[tuple[tuple[int, ...], int], Image.Image] = {}

    def screen_of(self, sentence: int | None) -> int:
        """Return the screen on which the line with this index begins, or else the first."""
        if sentence is None:
            return 0
        words = self._page.words
        tops = words.loc[words["sentence"] == self._trial.lines[sentence].sentence, "top"]
        return int(tops.min() // self._height) if len(tops) else 0

    def turned(self, screen: int, key: str) -> int:
        """Return the screen that the key "left" or "right" leads to."""
        return min(max(screen + (1 if key == "right" else -1), 0), self._page.n_screens - 1)

    def at(self, x: int, y: int, screen: int) -> Button | None:
        """Return the button at a pixel, or the place of the line there if lines are chosen."""
        for button, (left, top, right, bottom) in self.buttons.items():
            if left <= x < right and top <= y < bottom:
                return button
        if self._trial.response != "choose" or y >= self._top:
            return None
        in_page = (x - self._left) / self._scale, y / self._scale + screen * self._height
        sentence = pages.sentence_at(self._page, *in_page)
        places = {line.sentence: at for at, line in enumerate(self._trial.lines, start=1)}
        return None if sentence is None else places.get(sentence)

    def draw(self, typing: Typing, sentence: int | None, screen: int) -> Page:
        """Draw one screen of the text, with the picks or the line at index `sentence` marked."""
        trial, is_choice = self._trial, self._trial.response == "choose"
        indices = [place - 1 for place in typing.chosen] if is_choice else [sentence]
        marks = tuple(trial.lines[at].sentence for at in indices if at is not None)
        # Most keys change only what is below the text.
        if (marks, screen) not in self._last_text:
            self._last_text = {(marks, screen): self._marked_text(marks, screen)}
        image = self._last_text[marks, screen].copy()
        box = (0, self._top, self._width, self._buttons_top)
        self._write(image, self._request(typing, sentence), box)
        ink, pen = self._style.text_color, ImageDraw.Draw(image)
        pen.line((0, self._top, self._width, self._top), ink)
        lit = [typing.typed] if typing.digits else typing.chosen
        for button, box in self.buttons.items():
            if button in ("left", "right") and self.turned(screen, str(button)) == screen:
                continue
            self._write(image, self._caption(button, typing), box, is_lit=button in lit)
            pen.rectangle((*box[:2], box[2] - 1, box[3] - 1), outline=ink)
        return Page(image)

    def _marked_text(self, marks: tuple[int, ...], screen: int) -> Image.Image:
        is_choice = self._trial.response == "choose"
        marked = pages.marked(self._page, self._trial, marks, self._style, numbered=is_choice)
        text = marked.screen(screen).image
        if self._scale < 1:
            size = round(self._width * self._scale), self._top
            text = text.resize(size, Image.Resampling.BICUBIC)
        image = Image.new("RGB", (self._width, self._height), self._style.background)
        image.paste(text.crop((0, 0, text.width, self._top)), (self._left, 0))
        return image

    def _spread(self, row: list[Button], top: int, row_px: int) -> Iterator[tuple[Button, Box]]:
        each = min((self._width - self._gap) // len(row), self._width // 4)
        first = (self._width - each * len(row) + self._gap) // 2
        for at, button in enumerate(row):
            left = first + at * each
            yield button, (left, top, left + each - self._gap, top + row_px - self._gap)

    def _request(self, typing: Typing, sentence: int | None) -> str:
        trial, texts = self._trial, self._texts
        counts = {"lines": len(trial.lines), "choices": typing.n_choices}
        if trial.response == "choose":
            request = texts.choose_marked
            hint = {
                None: texts.click_or_type,
                "no such line": texts.no_such_line,
                "chosen already": texts.chosen_already,
                "too few": texts.too_few,
            }[typing.refusal]
            echo = ", ".join([*map(str, typing.chosen), f"{typing.digits}_"])
        else:
            request = texts.rate if sentence is None else texts.rate_each
            hint = texts.not_on_scale if typing.refusal else texts.click_or_type
            echo = f"{typing.digits}_"
        asked = trial.request or fill(request, sentence=(sentence or 0) + 1, **counts)
        return f"{asked}\n{fill(hint, **counts)} {echo}"

    def _caption(self, button: Button, typing: Typing) -> str:
        if isinstance(button, int):
            code, value = typing.codes[button - 1], self._trial.scale[button - 1]
            return value if code == value else f"{code}: {value}"
        texts = self._texts
        return {"return": texts.done, "left": texts.earlier_page, "right": texts.later_page}[button]

    def _write(self, image: Image.Image, text: str, box: Box, is_lit: bool = False) -> None:
        style = self._style
        if is_lit:
            swapped = {"background": style.text_color, "text_color": style.background}
            style = style.model_copy(update=swapped)
        size_px = box[2] - box[0], box[3] - box[1]
        image.paste(_fitted(text, size_px, style, round(_FONT * self._height)), box[:2])


@lru_cache(64)
def _fitted(text: str, size_px: tuple[int, int], style: PageStyle, font_px: int) -> Image.Image:
    """Draw a text at this size of font, or at the largest below it that fits."""
    try:
        sized = style.model_copy(update={"font_size_px": font_px, "margin": 0.02})
        return pages.draw_text(text, size_px, sized).image
    except InputError:
        if font_px <= _SMALLEST_FONT_PX:
            raise
    return _fitted(text, size_px, style, font_px * 9 // 10)
