"""Each trial's word boxes, from whichever convention its messages follow."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from relgaze.data.readers.eyelink.box_files import BoxFiles
from relgaze.data.readers.eyelink.boxes import (
    Box,
    join_letters,
    parse_interest_area,
    parse_letter,
    read_boxes,
)
from relgaze.data.readers.eyelink.messages import ScreenEdges
from relgaze.data.readers.trials import TrialMessages, mark_trials
from relgaze.errors import InputError

_KINDS = {
    "file": re.compile(r"!V\s+IAREA\s+FILE\s+(.+)", re.IGNORECASE),
    "area": re.compile(r"!V\s+IAREA\s+(.+)", re.IGNORECASE),
    "letter": re.compile(r"(REGION CHAR\b.*)"),
    "picture": re.compile(r"!V\s+IMGLOAD\s+\w+\s+(.+?\.(?:png|bmp|jpe?g|gif|tiff?))\b", re.I),
    "drawing": re.compile(r"!V\s+DRAW_LIST\s+(.+)"),
}
_PICTURE = re.compile(r".+\.(?:png|bmp|jpe?g|gif|tiff?)", re.IGNORECASE)
# Experiment Builder names a screen's drawing and its boxes within a millisecond or two.
_SAME_SCREEN_MS = 5

# Of each kind, a trial's messages: their times, and what follows their keywords.
_Notes = dict[str, list[tuple[float, str]]]


class WordFinder:
    """Gathers the boxes of one recording, and what was amiss with them."""

    def __init__(self, path: Path, settings: TrialMessages) -> None:
        self._files = BoxFiles(path)
        self._settings = settings
        self._read: dict[Path, list[Box]] = {}
        self._rows: list[tuple[object, ...]] = []
        self._doubts: dict[str, list[str]] = defaultdict(list)

    def add(self, messages: pd.DataFrame, trials: pd.DataFrame) -> None:
        """Find these trials' boxes, and narrow a trial to when they are known to be on show."""
        notes = _notes_by_trial(messages, self._settings)
        spans = trials[["start_ms", "end_ms"]].to_numpy(copy=True)
        for at, (trial, *cells) in enumerate(trials.to_numpy().tolist()):
            boxes, shown_ms = self._named_boxes(trial, notes[at])
            boxes = boxes + self._written_boxes(trial, notes[at])
            if not (boxes or notes[at]["file"]):
                boxes = self._picture_boxes(trial, notes[at], cells)
            if shown_ms and self._settings.is_default("onset"):
                spans[at] = np.clip(shown_ms, *spans[at])
            boxes = list(dict.fromkeys(boxes))
            if len({box.number for box in boxes}) < len(boxes):
                self._doubts["repeated"].append(trial)
                boxes = [box._replace(number=number) for number, box in enumerate(boxes, 1)]
            self._rows += [(trial, *box) for box in boxes]
        trials[["start_ms", "end_ms"]] = spans

    def table(self, frame: ScreenEdges) -> pd.DataFrame:
        """Return the words table, given the frame in which the boxes were drawn."""
        columns = ["trial", "word", "text", "left", "top", "right", "bottom"]
        words = pd.DataFrame(self._rows, columns=columns)
        xs, ys = (
            words[edges].to_numpy(np.float64, copy=True)
            for edges in (["left", "right"], ["top", "bottom"])
        )
        frame.move_to_screen(xs, ys)
        words[["left", "right"]], words[["top", "bottom"]] = np.sort(xs), np.sort(ys)
        return words

    def report(self, warn: Callable[[str], None]) -> None:
        several = (
            "To make each screen a trial, set readers.trials.start to the message that shows it."
        )
        for kind, text in {
            "missing": "names files of word boxes that were not found: {}. Copy them, in their "
            "folders, beside the recording, or give a words table.",
            "unreadable": "names word boxes that cannot be read. {}",
            "damaged": "has word boxes that are damaged, and were left out, in trial {}. Correct "
            "their messages, or give a words table.",
            "repeated": "gives several word boxes one number in trial {}. They were numbered in "
            f"order. {several}",
            "screens": "has several screens of words in trial {}. That with the most words was "
            f"kept. {several}",
        }.items():
            if names := list(dict.fromkeys(self._doubts[kind])):
                more = f" (and {len(names) - 1} more)" if len(names) > 1 else ""
                warn(text.format(names[0] + more))

    def _named_boxes(self, trial: str, notes: _Notes) -> tuple[list[Box], list[float]]:
        """The boxes of the trial's files, and from when to when they were shown, if known."""
        screens: dict[float, list[Box]] = {}
        shown_ms = -np.inf
        for time_ms, written in notes["file"]:
            if not (path := self._files.find(written)):
                self._doubts["missing"].append(written)
            if abs(time_ms - shown_ms) > _SAME_SCREEN_MS:
                shown_ms = time_ms
            screens.setdefault(shown_ms, []).extend(self._boxes_in(path))
        if not any(screens.values()):
            return [], []
        shown_ms = max(screens, key=lambda time_ms: len(screens[time_ms]))
        others = [time_ms for time_ms, boxes in screens.items() if boxes != screens[shown_ms]]
        # A single box is a fixation target.
        if any(len(screens[time_ms]) > 1 for time_ms in others):
            self._doubts["screens"].append(trial)
        drawn = [t for t, _ in notes["drawing"] if abs(t - shown_ms) <= _SAME_SCREEN_MS]
        hidden_ms = min((time_ms for time_ms in others if time_ms > shown_ms), default=np.inf)
        return screens[shown_ms], [drawn[0], hidden_ms] if drawn else []

    def _written_boxes(self, trial: str, notes: _Notes) -> list[Box]:
        areas = [parse_interest_area(text) for _, text in notes["area"]]
        letters = [parse_letter(text) for _, text in notes["letter"]]
        if None in areas or None in letters:
            self._doubts["damaged"].append(trial)
        return list(filter(None, areas)) or join_letters(dict.fromkeys(filter(None, letters)))

    def _picture_boxes(self, trial: str, notes: _Notes, cells: Iterable[object]) -> list[Box]:
        pictures = [cell for cell in cells if isinstance(cell, str) and _PICTURE.fullmatch(cell)]
        pictures += [picture for _, picture in notes["picture"]]
        paths = dict.fromkeys(filter(None, map(self._files.beside, pictures)))
        if len(paths) > 1:
            self._doubts["screens"].append(trial)
        return max(map(self._boxes_in, paths), key=len, default=[])

    def _boxes_in(self, path: Path | None) -> list[Box]:
        if path and path not in self._read:
            try:
                self._read[path] = read_boxes(path)
            except InputError as error:
                self._read[path] = []
                self._doubts["unreadable"].append(str(error))
        return self._read[path] if path else []


def _notes_by_trial(messages: pd.DataFrame, settings: TrialMessages) -> dict[int, _Notes]:
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for row, text in enumerate(messages["text"].tolist()):
        for kind, pattern in _KINDS.items() if text.startswith(("!", "REGION")) else ():
            if hit := pattern.match(text):
                found[kind][row] = hit[1].strip()
                break
    notes: dict[int, _Notes] = defaultdict(lambda: defaultdict(list))
    marks = mark_trials(messages, settings)
    times = messages["time_ms"].tolist()
    for kind, by_row in found.items():
        for (row, text), trial in zip(by_row.items(), marks.owners(list(by_row)), strict=True):
            notes[trial][kind].append((times[row], text))
    return notes
