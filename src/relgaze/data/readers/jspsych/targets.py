"""The elements whose boxes WebGazer's extension saved, as words."""

from html.parser import HTMLParser
from typing import Any

import numpy as np

from relgaze.data.limits import MAX_SCREEN_CHARACTERS, MAX_XML_DEPTH
from relgaze.data.readers.bids.units import is_number
from relgaze.data.readers.checks import BOX
from relgaze.data.readers.jspsych.files import TARGETS, Trial, storable

_VOID = ("br", "hr", "img", "input", "wbr")


def words_of(trial: Trial) -> list[dict[str, Any]]:
    """Return a row for each target, but for those that are hidden or that surround another.

    Raises:
        ValueError: the targets are damaged.
    """
    targets = trial.nested(TARGETS) or {}
    # The first version of the extension saved a list.
    if isinstance(targets, list) and all(isinstance(each, dict) for each in targets):
        targets = {str(each.get("selector")): each for each in targets}
    if not isinstance(targets, dict) or len(targets) > MAX_SCREEN_CHARACTERS:
        raise ValueError("it is no set of boxes")
    boxes = {}
    for selector, box in targets.items():
        if not (isinstance(box, dict) and all(is_number(box.get(edge)) for edge in BOX)):
            raise ValueError(f"{selector[:40]!r} lacks an edge")
        if box["right"] > box["left"] and box["bottom"] > box["top"]:
            boxes[storable(selector)] = {edge: float(box[edge]) for edge in BOX}
    # With these signs, a box lies within another if none of its numbers is smaller.
    inward = np.array([list(box.values()) for box in boxes.values()]).reshape(-1, 4) * (
        1,
        1,
        -1,
        -1,
    )
    innermost = [
        selector
        for selector, own in zip(boxes, inward, strict=True)
        if not ((inward >= own).all(axis=1) & (inward > own).any(axis=1)).any()
    ]
    texts = _Texts((trial.text("stimulus") or "") if innermost else "")
    if all(selector in texts.spans for selector in innermost):
        innermost.sort(key=lambda selector: texts.spans[selector][0])
    return [
        {"word": number, "text": texts.of(selector), **boxes[selector], "target": selector}
        for number, selector in enumerate(innermost, start=1)
    ]


class _Texts(HTMLParser):
    """The text of the first element of each id and class, which is what a selector finds."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self.spans: dict[str, list[int]] = {}
        self._open: list[tuple[str, list[int]]] = []
        try:
            self.feed(html)
            self.close()
        except AssertionError:  # Its way of refusing a malformed declaration.
            self.spans.clear()

    def of(self, selector: str) -> str:
        start, *stop = self.spans.get(selector, [0, 0])
        return " ".join("".join(self._pieces[start : stop[0] if stop else None]).split())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _VOID:
            self._pieces.append(" ")
        elif len(self._open) < MAX_XML_DEPTH:
            named, span = dict(attrs), [len(self._pieces)]
            self._open.append((tag, span))
            for mark, names in (("#", named.get("id")), (".", named.get("class"))):
                for name in (names or "").split():
                    self.spans.setdefault(mark + name, span)

    def handle_endtag(self, tag: str) -> None:
        while any(tag == name for name, _ in self._open):
            name, span = self._open.pop()
            span.append(len(self._pieces))
            if name == tag:
                return

    def handle_data(self, data: str) -> None:
        self._pieces.append(data)
