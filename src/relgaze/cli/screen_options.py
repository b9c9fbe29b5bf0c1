"""The options that give a screen's geometry."""

import math
import re
from typing import TYPE_CHECKING, Annotated

import typer

from relgaze.errors import InputError

if TYPE_CHECKING:
    from relgaze.data.screen import Screen

ScreenPxOption = Annotated[
    str | None, typer.Option(metavar="WxH", help="The screen's resolution, such as 1920x1080.")
]
ScreenCmOption = Annotated[
    str | None, typer.Option(metavar="WxH", help="The picture's size in cm, such as 53x29.8.")
]
DistanceCmOption = Annotated[
    str | None, typer.Option(metavar="CM", help="From the eyes to the screen, such as 65.")
]


def screen_from_options(
    screen_px: str | None, screen_cm: str | None, distance_cm: str | None
) -> "Screen":
    """The screen as far as the options describe it."""
    from pydantic import ValidationError

    from relgaze.data.screen import Screen

    size_px, size_cm, distance = None, None, None
    if screen_px is not None:
        width, height = _positive_numbers("--screen-px", screen_px, example="1920x1080")
        if not (width.is_integer() and height.is_integer()):
            raise InputError(f"--screen-px {screen_px!r} is not in whole pixels, as 1920x1080 is.")
        size_px = int(width), int(height)
    if screen_cm is not None:
        width, height = _positive_numbers("--screen-cm", screen_cm, example="53x29.8")
        size_cm = width, height
    if distance_cm is not None:
        (distance,) = _positive_numbers("--distance-cm", distance_cm, example="65")
    try:
        return Screen(size_px=size_px, size_cm=size_cm, distance_cm=distance, px_per_degree=None)
    except ValidationError as error:
        fault = error.errors()[0]
        option = "--" + str(fault["loc"][0]).replace("size", "screen").replace("_", "-")
        cause = fault["msg"].removeprefix("Value error, ").lower()
        raise InputError(f"{option} fits no screen: {cause}. Check its unit.") from None


def _positive_numbers(option: str, text: str, example: str) -> list[float]:
    try:
        numbers = [float(part.replace(",", ".")) for part in re.split("[xX×*]", text)]
    except ValueError:
        numbers = []
    if len(numbers) != example.count("x") + 1 or not all(0 < n < math.inf for n in numbers):
        expected = "a width and a height" if "x" in example else "a number"
        raise InputError(
            f"{option} {text!r} is not {expected} above zero. Write it like {option} {example}."
        )
    return numbers
