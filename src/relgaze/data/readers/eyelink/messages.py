"""Messages, and what the tracker's own say of the screen, the calibrations and the set-up."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from relgaze.data.arrays import Floats
from relgaze.data.readers.eyelink.transcript import Message, Transcript

NUMBER = r"[-+]?\d{1,15}(?:[.,]\d+)?"
# A message of nothing but numbers is data, such as a trigger code.
_OFFSET = re.compile(r"([-+]?\d{1,6})[ \t]+(?=.*[^\W\d])", re.DOTALL)
_COORDS = re.compile(
    rf"(DISPLAY|GAZE)[_ ]COORDS[\s=]+({NUMBER}),?\s+({NUMBER}),?\s+({NUMBER}),?\s+({NUMBER})"
)
_MODE = re.compile(r"(?:RECCFG|!MODE RECORD) \w+ \d+ \d \d (LR|L|R)\b")
_CALIBRATION = re.compile(
    r"!CAL (CALIBRATION|VALIDATION)\s+(\w+)\s+(?:[LR]+\s+)?(LEFT|RIGHT)\s+(\w+)"
    rf"(?:\s+ERROR\s+({NUMBER})\s+avg[.,]\s+({NUMBER})\s+max)?"
)
_DRIFT_CHECK = re.compile(rf"DRIFTCORRECT\s+(?:[LR]+\s+)?(LEFT|RIGHT)\s.*OFFSET\s+({NUMBER})\s+deg")
_PREAMBLE_FACTS = {
    "date": re.compile(r"DATE:\s*(.+)"),
    "tracker": re.compile(r"(EYELINK .+)"),
    "camera": re.compile(r"CAMERA:\s*(.+)"),
    "serial_number": re.compile(r"SERIAL NUMBER:\s*(.+)"),
    "recorded_by": re.compile(r"RECORDED BY\s+(.+)"),
}
_MOUNT = re.compile(r"ELCLCFG\s+(\w+)")


@dataclass(frozen=True)
class ScreenEdges:
    """The coordinates that a file gives to the screen's edges."""

    left: float = 0
    top: float = 0
    right: float = 0
    bottom: float = 0

    def size_px(self) -> tuple[int, int] | None:
        # Some programs name the last pixel (1023) and others the edge (1024). Screens are even.
        width, height = round(abs(self.right - self.left)), round(abs(self.bottom - self.top))
        return (width + width % 2, height + height % 2) if width and height else None

    def holds(self, other: "ScreenEdges") -> bool:
        return (
            self.left <= other.left < other.right <= self.right + 1
            and self.top <= other.top < other.bottom <= self.bottom + 1
        )

    def move_to_screen(self, x: Floats, y: Floats) -> None:
        """Turn these coordinates into pixels from the top left, in place."""
        for values, first, last in (x, self.left, self.right), (y, self.top, self.bottom):
            if first > last:
                values[:] = first - values
            elif first:
                values[:] -= first


def to_number(text: str) -> float:
    return float(text.replace(",", "."))


def messages_table(messages: Iterable[Message]) -> pd.DataFrame:
    """Return the messages as a table of `time_ms, text, offset_ms`.

    A leading whole number says how late a message was written.
    """
    rows = []
    for time_ms, text, _ in messages:
        hit = _OFFSET.match(text)
        if hit and int(hit[1]) <= time_ms:
            rows.append((time_ms - int(hit[1]), text[hit.end() :], float(hit[1])))
        else:
            rows.append((time_ms, text, 0.0))
    table = pd.DataFrame(rows, columns=["time_ms", "text", "offset_ms"])
    return table.astype({"time_ms": float, "offset_ms": float})


def find_frames(
    texts: Sequence[str], positions: Sequence[int]
) -> tuple[ScreenEdges | None, list[ScreenEdges]]:
    """Find the screen's edges for the display, and for the gaze after so many messages."""
    display = None
    rows, frames = [], []
    for row, text in enumerate(texts):
        if hit := _COORDS.match(text):
            frame = ScreenEdges(*map(to_number, hit.groups()[1:]))
            if frame.size_px() and hit[1] == "GAZE":
                rows.append(row)
                frames.append(frame)
            elif frame.size_px():
                display = frame
    if not frames:
        return display, [display or ScreenEdges()] * len(positions)
    gaze = [frames[max(bisect_left(rows, position) - 1, 0)] for position in positions]
    # Gaze that was calibrated on a part of the display is still in the display's pixels.
    return display, [display if display and display.holds(frame) else frame for frame in gaze]


def configured_eyes(texts: Sequence[str]) -> tuple[str, ...]:
    """Return the eyes of the last recording mode among these messages, if there is one."""
    mode = next((hit[1] for text in reversed(texts) if (hit := _MODE.match(text))), "")
    return tuple(eye for eye in ("left", "right") if eye[0].upper() in mode)


def calibrations_table(messages: pd.DataFrame) -> pd.DataFrame:
    """Tabulate each finished calibration, validation and drift check, with its verdict."""
    rows: list[tuple[object, ...]] = []
    for time_ms, text in zip(messages["time_ms"].tolist(), messages["text"].tolist(), strict=True):
        if hit := _CALIBRATION.match(text):
            kind, layout, eye, result, *errors = hit.groups()
            mean, worst = (to_number(error or "nan") for error in errors)
            rows.append((time_ms, kind.lower(), eye.lower(), mean, worst, result.lower(), layout))
        elif hit := _DRIFT_CHECK.match(text):
            error = to_number(hit[2])
            rows.append((time_ms, "drift check", hit[1].lower(), error, error, None, None))
    columns = ["time_ms", "kind", "eye", "mean_error_deg", "max_error_deg", "result", "layout"]
    return pd.DataFrame(rows, columns=columns)


def find_facts(transcript: Transcript, texts: Sequence[str]) -> dict[str, str]:
    facts = {
        name: hit[1]
        for name, pattern in _PREAMBLE_FACTS.items()
        for line in transcript.preamble
        if (hit := pattern.match(line))
    }
    if mount := next(filter(None, map(_MOUNT.match, texts)), None):
        facts["mount"] = mount[1]
    if transcript.pupil_measure:
        facts["pupil_measure"] = transcript.pupil_measure
    return facts
