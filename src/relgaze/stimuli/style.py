"""The `page` section of config.yaml."""

from pathlib import Path
from typing import Literal

from PIL import ImageColor
from pydantic import Field, field_validator, model_validator

from relgaze.data.settings import Settings

MIN_LINE_SPACING = 1.5


class PageStyle(Settings):
    """How screens are drawn."""

    font: str = Field(
        default="DejaVuSans.ttf",
        description="A .ttf or .otf file, from the study folder. DejaVuSans.ttf, "
        "DejaVuSansMono.ttf and DejaVuSerif.ttf are always there.",
    )
    fallback_fonts: tuple[str, ...] = Field(
        default=(), description="Further font files, tried in turn for characters that it lacks."
    )
    font_size_px: int | None = Field(
        default=None, ge=6, le=500, description="If unset, in proportion to the screen."
    )
    line_spacing: float = Field(
        default=3.0,
        ge=MIN_LINE_SPACING,
        description="From line to line, in font sizes. A list that would not fit is set closer.",
    )
    margin: float = Field(
        default=0.05, ge=0, le=0.4, description="On each side, as a share of the screen."
    )
    background: str = Field(default="#d9d9d9", description="A colour's name, or '#rrggbb'.")
    text_color: str = Field(default="#000000", description="Likewise.")
    layout_engine: Literal["basic", "raqm"] = Field(
        default="basic",
        description="Scripts that need shaping always get it. raqm shapes all others too.",
    )

    @field_validator("background", "text_color")
    @classmethod
    def _is_a_color(cls, color: str) -> str:
        try:
            ImageColor.getrgb(color)
        except ValueError:
            raise ValueError("give a colour's name, or '#rrggbb' in quotes") from None
        return color

    @model_validator(mode="after")
    def _text_is_visible(self) -> "PageStyle":
        if ImageColor.getrgb(self.background)[:3] == ImageColor.getrgb(self.text_color)[:3]:
            raise ValueError("text_color must differ from background")
        return self

    def in_study(self, study: Path | str) -> "PageStyle":
        """Return this style with the full path of each font that lies in the study folder."""

        def found(font: str) -> str:
            path = Path(study, font).absolute()
            return str(path) if path.is_file() else font

        fallbacks = tuple(map(found, self.fallback_fonts))
        return self.model_copy(update={"font": found(self.font), "fallback_fonts": fallbacks})
