"""What a tracker states in the lines above its table's header."""

import re

from relgaze.data.readers.mappings.matching import Match
from relgaze.data.screen import Screen, believable_screen

_PADDING = ' \t,;:"'


def stated_screen(head: str, match: Match) -> Screen:
    """Return what the preamble says of the screen."""
    labels = match.mapping.preamble
    px, mm, distance = (
        [float(number) for number in re.findall(r"\d+(?:\.\d+)?", _value(head, match, label))]
        for label in (labels.screen_px, labels.screen_mm, labels.distance_mm)
    )
    # A size that was never entered is written as 0.
    return believable_screen(
        size_px=tuple(px) if any(px) else None,
        size_cm=tuple(side / 10 for side in mm) if any(mm) else None,
        distance_cm=distance[0] / 10 if any(distance) else None,
    )


def stated_participant(head: str, match: Match) -> str | None:
    """Return whom the preamble names, if anyone."""
    return _value(head, match, match.mapping.preamble.participant) or None


def _value(head: str, match: Match, label: str | None) -> str:
    n_lines = match.layout.skipped_lines
    for line in head.split("\n", n_lines)[:n_lines] if label else ():
        if found := re.match(rf'[#%\s"]*{re.escape(str(label).strip("#% :"))}(\W.*)', line, re.I):
            return found[1].strip(_PADDING)
    return ""
