"""The screens of a session, drawn from its texts and trials."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from PIL import Image

from relgaze.experiment.response_screens import Button, ResponseScreen
from relgaze.experiment.responses import Typing, asked_sentences
from relgaze.experiment.steps import MessageStep, Step, TrialStep
from relgaze.experiment.texts import Texts, fill
from relgaze.stimuli.layout import font_size, lay_out_prose
from relgaze.stimuli.pages import draw_text, draw_trial, require_drawable
from relgaze.stimuli.style import PageStyle
from relgaze.stimuli.trial import Page, PlannedTrial

# Room for a request that wraps once, and the echo.
_FOOTER_EMS = 5.2
# The empty response screen and the echo of each of ten lines, at 8 MB each in full HD.
_KEPT_PAGES = 12
# What echoes and a validation's figures need of the font.
_IN_FIGURES = "0123456789.,_°%?"
_SMALLEST_PX = 6

Box = tuple[float, float, float, float]


class Screens:
    """Draws at one size, in one style."""

    def __init__(self, size_px: tuple[int, int], style: PageStyle, texts: Texts) -> None:
        self.texts = texts
        self.size_px, self.style = size_px, style
        self._kept_text = lru_cache(_KEPT_PAGES)(self.text)

    def text(self, text: str) -> Page:
        return draw_text(text, self.size_px, self.style)

    def notice(self, text: str) -> Page:
        """Draw a notice for the experimenter.

        Its size is not the stimuli's, at which figures might not fit.
        """
        return draw_text(text, self.size_px, self._fitting(text, self.size_px, PageStyle().margin))

    def panels(self, *panels: tuple[str, Box]) -> Page:
        """Draw each text in its box: left, top, right and bottom, as shares of the screen."""
        image = Image.new("RGB", self.size_px, self.style.background)
        for text, box in panels:
            left, top, right, bottom = map(round, np.multiply(box, self.size_px * 2))
            size_px = (right - left, bottom - top)
            panel = draw_text(text, size_px, self._fitting(text, size_px, 0.02))
            image.paste(panel.image, (left, top))
        return Page(image)

    def message(self, text: str) -> Page:
        """Draw a text, and under it the request to press Enter."""
        return self.text(self._with_request(text))

    def reading(self, trial: PlannedTrial) -> Page:
        return draw_trial(trial, self.size_px, self.style)

    def asking(self, trial: PlannedTrial, reading: Page) -> "ResponseScreen | NumberScreen":
        """Return what draws the response screens of a trial that was read as `reading`."""
        if _asks_for_numbers(trial) and reading.n_screens == 1:
            return NumberScreen(self, trial, reading)
        return ResponseScreen(trial, reading, self.style, self.texts)

    def response(self, trial: PlannedTrial, reading: Page, typing: Typing) -> Page:
        """Draw the request for a line's number, and what has been typed.

        Titles, which have no prompt, are shown again.
        """
        request = fill(
            {
                None: self.texts.choose_several if typing.n_choices > 1 else self.texts.choose_one,
                "no such line": self.texts.no_such_line,
                "chosen already": self.texts.chosen_already,
                "too few": self.texts.too_few,
            }[typing.refusal],
            lines=typing.n_lines,
            choice=len(typing.chosen) + 1,
            choices=typing.n_choices,
        )
        echo = ", ".join([*map(str, typing.chosen), f"{typing.digits}_"])
        if trial.labelled_by_choice and not trial.prompt:
            return self._with_footer(reading, f"{request}\n{echo}")
        return self._kept_text(f"{request}\n\n{echo}")

    def require_drawable(self, steps: Iterable[Step]) -> None:
        """Raise now what a line too long or a missing glyph would raise in mid-session."""
        texts = [self._with_request(text) for text in self.texts.model_dump().values()]
        texts.append(_IN_FIGURES)
        trials = []
        for step in steps:
            if isinstance(step, MessageStep):
                texts.append(self._with_request(step.text))
            elif isinstance(step, TrialStep):
                texts.append(self._with_request(step.trial.prompt))
                trials += [] if step.draw else [step.trial]
        prose = [PlannedTrial("", text, ()) for text in texts]
        require_drawable([*trials, *prose], self.size_px, self.style)
        # One of each kind will do, since the rest differ only in their lines.
        kinds = {
            (t.response, t.scale, t.request, t.layout, t.labelled_by_choice, bool(t.prompt)): t
            for t in trials
            if asked_sentences(t)
        }
        for trial in kinds.values():
            asking = self.asking(trial, self.reading(trial))
            for refusal in (None, "no such line", "chosen already", "too few"):
                typing = replace(Typing.of(trial), refusal=refusal)
                asking.draw(typing, asked_sentences(trial)[-1], 0)

    def _fitting(self, text: str, size_px: tuple[int, int], margin: float) -> PageStyle:
        """Return the style of notices, made smaller if a long translation needs that."""
        for em in range(font_size(self.size_px, PageStyle()), _SMALLEST_PX - 1, -1):
            style = self.style.model_copy(update={"font_size_px": em, "margin": margin})
            if not lay_out_prose(text, size_px, style).obstacles:
                break
        return style

    def _with_request(self, text: str) -> str:
        return f"{text.strip()}\n\n{self.texts.proceed}"

    def _with_footer(self, page: Page, text: str) -> Page:
        width, height = self.size_px
        em = font_size(self.size_px, self.style)
        top = height - round(_FOOTER_EMS * em)
        if page.words["bottom"].max() <= top:
            image = page.image.copy()
        else:
            image = Image.new("RGB", self.size_px, self.style.background)
            smaller = page.image.resize((width * top // height, top), Image.Resampling.BILINEAR)
            image.paste(smaller, ((width - smaller.width) // 2, 0))
        style = self.style.model_copy(update={"font_size_px": em, "margin": 0.02})
        image.paste(draw_text(text, (width, height - top), style).image, (0, top))
        return Page(image)


@dataclass(frozen=True)
class NumberScreen:
    """Asks for lines' numbers, in the manner of a `ResponseScreen` that has nothing to click."""

    screens: Screens
    trial: PlannedTrial
    reading: Page
    buttons: dict[Button, object] = field(default_factory=dict)

    def screen_of(self, sentence: int | None) -> int:
        return 0

    def turned(self, screen: int, key: str) -> int:
        return 0

    def at(self, x: int, y: int, screen: int) -> Button | None:
        return None

    def draw(self, typing: Typing, sentence: int | None, screen: int) -> Page:
        return self.screens.response(self.trial, self.reading, typing)


def _asks_for_numbers(trial: PlannedTrial) -> bool:
    """Tell whether a trial is answered as those of the three built-in tasks are."""
    is_plain_list = trial.layout == "list" and not (trial.request or trial.keeps_prompt)
    return trial.response == "choose" and is_plain_list and not trial.notes_label_source
