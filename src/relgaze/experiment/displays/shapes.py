"""The pictures of the target and of marks, and the colours that tell marks apart."""

from PIL import Image, ImageDraw

from relgaze.experiment.displays.base import Shape

# These show on light and dark screens, and no two that appear together are a red and a green.
EYE_COLOURS = {"left": "#0072e5", "right": "#d96b00"}
GOOD, BAD, NEUTRAL = "#009e73", "#cc2f8a", "#808080"

# The hole's share of the diameter, and the opacity of the rest.
_SHAPES = {"target": (0.25, 255), "ring": (0.92, 255), "disc": (0, 170)}
_FINER = 8


def target_diameter(screen_height_px: int) -> int:
    """Return the pixels across a target at rest, which come to about half a degree."""
    return 2 * max(round(screen_height_px / 90), 6)


def ink_on(background: tuple[int, ...]) -> str:
    """Return black or white, whichever stands out more."""
    is_light = Image.new("RGB", (1, 1), background).convert("L").tobytes()[0] >= 100
    return "black" if is_light else "white"


def draw_shape(shape: Shape, diameter: int, colour: str) -> Image.Image:
    """Draw a shape on a clear square. A target's hole gives the eye one point to rest on."""
    hole, opacity = _SHAPES[shape]
    mask = Image.new("L", (diameter * _FINER, diameter * _FINER))
    draw, size = ImageDraw.Draw(mask), mask.width - 1
    draw.ellipse((0, 0, size, size), fill=opacity)
    if hole:
        near, far = size * (1 - hole) / 2, size * (1 + hole) / 2
        draw.ellipse((near, near, far, far), fill=0)
    picture = Image.new("RGBA", (diameter, diameter), colour)
    picture.putalpha(mask.reduce(_FINER))
    return picture
