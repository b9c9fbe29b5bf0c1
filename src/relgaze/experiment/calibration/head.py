"""The guide by which a participant finds the middle of the tracker's range."""

import math

import numpy as np

from relgaze.experiment.displays.base import Mark
from relgaze.experiment.displays.shapes import BAD, EYE_COLOURS, GOOD, NEUTRAL
from relgaze.experiment.loop import FrameLoop
from relgaze.experiment.screens import Screens
from relgaze.experiment.texts import Texts, fill
from relgaze.experiment.trackers.base import Head, View
from relgaze.stimuli.trial import Page

_UNSEEN = Head(None, None, math.nan, math.nan)
# From the middle of the range, as a share of it.
_NEAR_ENOUGH = 0.15
# New words take a frame or two to draw, and a blink should not change them.
_WORDS_LAST_MS = 400
# Shares of the screen's height.
_RANGE_CENTRE, _RANGE_HEIGHT, _HEAD_DIAMETER = 0.46, 0.45, 0.36


def guide_head(loop: FrameLoop, screens: Screens) -> None:
    """Show the head as in a mirror, over a ring that it should fill, until Enter."""
    texts = screens.texts
    head = loop.tracker.head() or _UNSEEN
    words = _in_words(head, texts)
    view = View("message", _draw(screens, words), notice=f"{texts.head}\n{words}")
    worded_ms = seen_ms = loop.present(view)
    with loop.asking("Is the head in place?", {"return": "Calibrate"}):
        while True:
            loop.display.mark(head_marks(head, loop.display.size_px))
            frame = loop.frame()
            if any(key.name == "return" for key in frame.keys):
                return
            newest = loop.tracker.head() or _UNSEEN
            if newest.left or newest.right:
                head, seen_ms = newest, frame.time_ms
            elif frame.time_ms > seen_ms + _WORDS_LAST_MS:
                head = _UNSEEN
            if frame.time_ms > worded_ms + _WORDS_LAST_MS and _in_words(head, texts) != words:
                words, worded_ms = _in_words(head, texts), frame.time_ms
                loop.redraw(_draw(screens, words))


def advice(head: Head, texts: Texts) -> str:
    """Say what would help most, or that the head is in place."""
    if (offsets := _offsets(head)) is None:
        return texts.head_unseen
    axis = int(np.argmax(np.abs(offsets)))
    if abs(offsets[axis]) <= _NEAR_ENOUGH:
        return texts.head_good
    remedies = [
        (texts.head_right, texts.head_left),
        (texts.head_down, texts.head_up),
        (texts.head_back, texts.head_closer),
    ]
    return remedies[axis][offsets[axis] > 0]


def head_marks(head: Head, size_px: tuple[int, int]) -> list[Mark]:
    """Return the ring to fill, and the head with each eye that is seen. Nearer is larger."""
    width, height = size_px
    usual, reach = _HEAD_DIAMETER * height, _RANGE_HEIGHT * height
    ring = Mark("ring", width / 2, _RANGE_CENTRE * height, usual, NEUTRAL)
    if (offsets := _offsets(head)) is None:
        return [ring]
    across, down, away = np.clip(offsets, -0.5, 0.5).tolist()
    x, y, size = ring.x + across * reach * width / height, ring.y + down * reach, usual * 2**-away
    colour = GOOD if max(map(abs, offsets)) <= _NEAR_ENOUGH else BAD
    tilt = 0.0
    if head.left and head.right:
        tilt = math.atan2(head.right[1] - head.left[1], head.right[0] - head.left[0])
    dx, dy = 0.2 * size * math.cos(tilt), 0.2 * size * math.sin(tilt)
    eyes = [
        Mark("disc", x + side * dx, y + side * dy, size / 7, EYE_COLOURS[eye])
        for eye, side, place in (("left", -1, head.left), ("right", 1, head.right))
        if place
    ]
    return [ring, Mark("ring", x, y, size, colour), *eyes]


def _offsets(head: Head) -> list[float] | None:
    """Return how far the head is to the right of the range's middle, below it and behind it."""
    if not (eyes := [eye for eye in (head.left, head.right) if eye]):
        return None
    offsets = np.append(np.mean(eyes, axis=0), head.depth) - 0.5
    return [float(offset) for offset in np.nan_to_num(offsets)]


def _in_words(head: Head, texts: Texts) -> str:
    if not math.isfinite(head.distance_mm):
        return advice(head, texts)
    return f"{advice(head, texts)}\n{fill(texts.head_distance, cm=round(head.distance_mm / 10))}"


def _draw(screens: Screens, words: str) -> Page:
    texts = screens.texts
    return screens.panels(
        (texts.head, (0, 0, 1, 0.14)), (words, (0, 0.78, 1, 0.9)), (texts.proceed, (0, 0.9, 1, 1))
    )
