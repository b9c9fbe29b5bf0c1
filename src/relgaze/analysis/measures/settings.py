"""The settings of the reading measures."""

from typing import Literal

from pydantic import Field

from relgaze.data.settings import Settings


class MeasureSettings(Settings):
    """How the text on a screen is understood."""

    layout: Literal["auto", "passage", "list"] = Field(
        default="auto",
        description="In a passage, a word is later than another if its number is higher. In a list "
        "of independent sentences, only words of one sentence are compared. auto decides for each "
        "screen, from its labels and sentence numbers.",
    )
    letter_width_px: float | None = Field(
        default=None,
        gt=0,
        description="The width of a letter. By default it is measured from the words' boxes, and "
        "regions without text then have no measures in letters.",
    )
