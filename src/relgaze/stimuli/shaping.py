"""Render letters that join, stack or change places: HarfBuzz picks glyphs, FreeType draws them."""

import io
from functools import cache, lru_cache

import freetype
import uharfbuzz as hb
from PIL import Image

# Both libraries count in 64ths of a pixel.
_UNITS = 64


def shaped_glyphs(
    font_file: bytes, size_px: int, text: str, is_right_to_left: bool
) -> tuple[list[tuple[Image.Image, int, int]], int]:
    """Shape text of one script and one direction.

    Returns:
        Each glyph's mask with its left and top, and the text's advance, in pixels from the text's
        left end on the baseline.
    """
    buffer = hb.Buffer()
    buffer.add_codepoints([ord(each) for each in text])
    buffer.direction = "rtl" if is_right_to_left else "ltr"
    # Otherwise the computer's locale would choose among the forms of a letter.
    buffer.language = "und"
    buffer.guess_segment_properties()
    hb.shape(_fonts(font_file, size_px)[0], buffer)
    glyphs, pen = [], 0
    for info, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
        mask, left, top = _glyph(font_file, size_px, info.codepoint)
        x, y = round((pen + position.x_offset) / _UNITS), round(position.y_offset / _UNITS)
        glyphs.append((mask, x + left, top - y))
        pen += position.x_advance
    return glyphs, round(pen / _UNITS)


@cache
def _fonts(font_file: bytes, size_px: int) -> tuple[hb.Font, freetype.Face]:
    shaper = hb.Font(hb.Face(font_file))
    shaper.scale = (size_px * _UNITS, size_px * _UNITS)
    face = freetype.Face(io.BytesIO(font_file))
    face.set_pixel_sizes(0, size_px)
    return shaper, face


@lru_cache(maxsize=4096)
def _glyph(font_file: bytes, size_px: int, number: int) -> tuple[Image.Image, int, int]:
    face = _fonts(font_file, size_px)[1]
    face.load_glyph(number, freetype.FT_LOAD_RENDER | freetype.FT_LOAD_NO_BITMAP)
    bitmap = face.glyph.bitmap
    size = (bitmap.width, bitmap.rows)
    mask = Image.frombytes("L", size, bytes(bitmap.buffer), "raw", "L", bitmap.pitch)
    return mask, face.glyph.bitmap_left, -face.glyph.bitmap_top
