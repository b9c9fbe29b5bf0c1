"""The picture of a validation: a map of the screen for each eye, over the figures and the keys."""

import math
from collections.abc import Collection, Sequence

from PIL import ImageDraw

from relgaze.experiment.calibration.gaze import Point
from relgaze.experiment.calibration.validation import EyeValidation, TargetValidation, Validation
from relgaze.experiment.displays.shapes import BAD, EYE_COLOURS, NEUTRAL
from relgaze.experiment.screens import Screens
from relgaze.stimuli.fonts import load_font
from relgaze.stimuli.style import PageStyle
from relgaze.stimuli.trial import Page

POINT_KEYS = "123456789abcd"
"""The key of each calibration point, in reading order."""

# Shares of the screen. A map has the screen's own shape.
_SIZE, _TOP, _LEFTS = 0.47, 0.13, {"left": 0.02, "right": 0.51}
_BOTTOM = _TOP + _SIZE
_WIDEST_SPREAD_DEG = 3


class ValidationMap:
    """Draws a validation, with the calibration's `points` if they can be redone."""

    def __init__(
        self, screens: Screens, validation: Validation, scale: Point, points: Sequence[Point]
    ) -> None:
        self.points = sorted(points, key=lambda point: point[::-1])
        self._screens, self._validation, self._scale = screens, validation, scale
        self._em = max(min(screens.size_px[0] // 100, screens.size_px[1] // 56), 8)
        self._font = load_font(PageStyle(), self._em)  # a study's own may lack Latin figures
        texts = screens.texts
        keys = [texts.calibration_keys, texts.redo_keys if points else texts.validate_keys]
        self.words = "\n\n".join([texts.validated, validation.summary(texts), *keys])
        self._page = screens.panels(
            (texts.validated, (0, 0, 1, 0.07)),
            (texts.left_eye, (0, 0.07, 0.5, _TOP)),
            (texts.right_eye, (0.5, 0.07, 1, _TOP)),
            (texts.map_legend, (0, _BOTTOM, 1, _BOTTOM + 0.04)),
            (validation.summary(texts), (0, _BOTTOM + 0.05, 0.64, 1)),
            ("\n".join(keys), (0.64, _BOTTOM + 0.05, 1, 1)),
        )
        for eye in validation.eyes:
            self._draw_eye(ImageDraw.Draw(self._page.image), eye)

    def draw(self, marked: Collection[Point]) -> Page:
        """Return the screen, with these calibration points marked to be redone."""
        image, style, half = self._page.image.copy(), self._screens.style, 0.65 * self._em
        draw = ImageDraw.Draw(image)
        for eye in _LEFTS:
            for point, key in zip(self.points, POINT_KEYS, strict=False):
                x, y = self.place(point, eye)
                paper, ink = (BAD, "white") if point in marked else (None, style.text_color)
                draw.rectangle((x - half, y - half, x + half, y + half), paper, NEUTRAL)
                draw.text((x, y), key.upper(), ink, self._font, anchor="mm")
        return Page(image)

    def place(self, point: Point, eye: str) -> Point:
        """Return where a point of the screen lies in an eye's map, or the nearest edge."""
        width, height = self._screens.size_px
        x, y = min(max(point[0], 0), width), min(max(point[1], 0), height)
        return _LEFTS[eye] * width + _SIZE * x, _TOP * height + _SIZE * y

    def point_at(self, pixel: Point) -> Point | None:
        """Return the calibration point whose square is under a click in either map."""
        for point in self.points:
            if any(math.dist(self.place(point, eye), pixel) < 1.5 * self._em for eye in _LEFTS):
                return point
        return None

    def _draw_eye(self, draw: ImageDraw.ImageDraw, eye: EyeValidation) -> None:
        corners = (*self.place((0, 0), eye.eye), *self.place(self._screens.size_px, eye.eye))
        draw.rectangle(corners, outline=NEUTRAL)
        ink, arm = self._screens.style.text_color, self._em / 3
        for target in eye.targets:
            if target.samples_px:
                self._draw_gaze(draw, target, eye.eye)
        for target in eye.targets if eye.tracked else ():
            x, y = self.place(target.point, eye.eye)
            draw.line((x - arm, y, x + arm, y), ink)
            draw.line((x, y - arm, x, y + arm), ink)
            self._draw_figures(draw, target, eye.eye)

    def _draw_gaze(self, draw: ImageDraw.ImageDraw, target: TargetValidation, eye: str) -> None:
        colour, (x, y) = EYE_COLOURS[eye], self.place(target.gaze_px, eye)
        draw.point([self.place(sample, eye) for sample in target.samples_px], colour)
        draw.line((*self.place(target.point, eye), x, y), colour, 2)
        spread_deg = min(target.spread_deg, _WIDEST_SPREAD_DEG)
        wide, high = (max(spread_deg * scale * _SIZE, 2) for scale in self._scale)
        draw.ellipse((x - wide, y - high, x + wide, y + high), outline=colour, width=2)

    def _draw_figures(self, draw: ImageDraw.ImageDraw, target: TargetValidation, eye: str) -> None:
        """Write them on the side that gaze is not on, and clear of the squares in the corners."""
        (x, y), em, ink = self.place(target.point, eye), self._em, self._screens.style.text_color
        from_middle = target.point[0] / self._screens.size_px[0] - 0.5
        if abs(from_middle) > 0.25:
            x -= math.copysign(2.5 * em, from_middle)
        y += -1.1 * em if target.gaze_px[1] > target.point[1] else 1.1 * em
        label = f"{target.error_deg:.2f}° ({target.spread_deg:.2f}°)" if target.samples_px else "?"
        if target.is_poor(self._validation.settings):
            left, top, right, bottom = draw.textbbox((x, y), label, self._font, anchor="mm")
            draw.rectangle((left - 3, top - 3, right + 3, bottom + 3), BAD)
            ink = "white"
        draw.text((x, y), label, ink, self._font, anchor="mm")
