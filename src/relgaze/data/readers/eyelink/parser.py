"""The lines of an ASC file, one by one. Rows of samples are left to C."""

import math
import re
from array import array
from collections.abc import Iterable

import numpy as np

from relgaze.data.readers.eyelink.rows import Scanner
from relgaze.data.readers.eyelink.transcript import Event, Message, RecordingBlock, Transcript

_EYES = {"L": "left", "R": "right"}
_VALUE_COUNTS = {"EFIX": 3, "ESACC": 6, "EBLINK": 0}
_EVENT_STARTS = tuple(f"{keyword} " for keyword in _VALUE_COUNTS)
_MESSAGE = re.compile(r"MSG\s+(\d{1,15}(?:[.,]\d+)?)(?:\s(.*))?")
# Lines that add nothing: the end of an event repeats its start.
_IDLE = re.compile(
    r"(?:SFIX|SSACC|SBLINK)\s+[LR]\s+[\d.,]+\s*$|(?:INPUT|BUTTON|VPRESCALER)\s+\d[\d.,\s]*$"
    r"|FIXUPDATE\s|\s*$"
)
# The time a sample may be from the message or the sample before it, if it has no status flags.
_NEAR_MS = 1000
# A duration is end - start + one sample, rounded down.
_LONGEST_SAMPLE_MS = 50
_MISSING = 1e8
_WHOLE_ROW_END = re.compile(rb"(?:[.,]\d|\s[.,]|[.,A-Z]{3})\s*$")


def parse(chunks: Iterable[bytes]) -> Transcript:
    """Read chunks of whole lines. Only the last line may lack its line feed."""
    parser = _Parser()
    for chunk in chunks:
        if chunk.endswith(b"\n"):
            parser.read(chunk)
        else:
            last = chunk.rfind(b"\n") + 1
            parser.read(chunk[:last])
            parser.read_unfinished(chunk[last:])
    return parser.transcript


class _Parser:
    def __init__(self) -> None:
        self.transcript = Transcript()
        self._scanner = Scanner()
        # Memory views give single numbers several times as fast as arrays do.
        self._times, self._flags = self._scanner.columns[0].data, self._scanner.flags.data
        self._n_rows = 0
        self._n_lines = 0
        self._is_in_message = False
        self._last_row = (-math.inf, 0)  # The time, and the length of the flags.

    def read(self, text: bytes) -> None:
        rows = self.transcript.rows
        for first_byte, n_rows, others in self._scanner.batches(text):
            prose: list[int] = []
            position, row = first_byte, 0
            for start, end, rows_before in others:
                if rows_before > row:
                    self._read_rows(text, position, row, rows_before, prose)
                self._read_line(text[start:end].decode("utf-8"))
                position, row = end + 1, rows_before
            if n_rows > row:
                self._read_rows(text, position, row, n_rows, prose)
            kept = np.delete(np.arange(n_rows), prose) if prose else slice(n_rows)
            rows.extend(self._scanner, kept)

    def read_unfinished(self, line: bytes) -> None:
        """Read a last line that has no line end, and whose last field may be cut short."""
        if not line.strip():
            return
        number = self.transcript.unfinished_line = self._n_lines + 1
        if line[:1].isdigit() and not self._is_in_message and not _WHOLE_ROW_END.search(line):
            self.transcript.damaged_lines.append(number)
            return
        # Numbers are aligned to the right of seven places, so a shorter field has lost digits.
        if line.startswith((b"EFIX", b"ESACC", b"END")):
            head, tab, last = line.rpartition(b"\t")
            if tab and len(last) < 7:
                line = head + b"\t."
        self.read(line + b"\n")

    def _read_rows(self, text: bytes, position: int, row: int, stop: int, prose: list[int]) -> None:
        while self._is_in_message and row < stop and not self._is_sample(row):
            end = text.index(b"\n", position)
            self._read_line(text[position:end].decode("utf-8"), is_prose=True)
            prose.append(row)
            position, row = end + 1, row + 1
        if row < stop:
            self._open_block()
            self._is_in_message = False
            self._n_rows += stop - row
            self._n_lines += stop - row
            self._last_row = self._times[stop - 1], self._flags[stop - 1]

    def _is_sample(self, row: int) -> bool:
        """Tell whether numbers below a message are a sample, and not more of the message."""
        time_ms = self._times[row]
        last_ms, last_flags = self._last_row
        is_near = (
            abs(time_ms - self.transcript.messages[-1].time_ms) <= _NEAR_MS
            or 0 <= time_ms - last_ms <= _NEAR_MS
        )
        if self._flags[row]:
            return is_near or time_ms >= last_ms
        blocks = self.transcript.blocks
        earliest_ms = max(last_ms, blocks[-1].start_ms) if blocks else last_ms
        is_calibration = self.transcript.messages[-1].text.startswith("!CAL")
        is_offline = blocks[-1].has_end if blocks else is_calibration
        return is_near and time_ms >= earliest_ms and not (last_flags or is_offline)

    def _read_line(self, line: str, is_prose: bool = False) -> None:
        transcript = self.transcript
        self._n_lines = transcript.rows.skip_line(self._n_rows)
        if not is_prose:
            try:
                if self._read_keyword(line):
                    return
            except (ValueError, LookupError):
                # Prose may start with START or END, but not with an event's keyword.
                is_prose = self._is_in_message and not line.startswith(("MSG", *_VALUE_COUNTS))
            else:
                is_prose = self._is_in_message and not self._is_broken_row(line)
        if is_prose:
            message = transcript.messages[-1]
            transcript.messages[-1] = message._replace(text=f"{message.text}\n{line.strip()}")
        elif transcript.blocks or transcript.messages or line[:1].isdigit():
            transcript.damaged_lines.append(self._n_lines)

    def _is_broken_row(self, line: str) -> bool:
        time = re.match(r"(\d{1,15})(?:[.,]\d)?(?:\t|$)", line)
        return time is not None and 0 <= int(time[1]) - self._last_row[0] + 1 <= _LONGEST_SAMPLE_MS

    def _read_keyword(self, line: str) -> bool:
        """Tell whether the line is of a known kind. If it is also damaged, this raises."""
        transcript = self.transcript
        # Events are most of the lines that are no samples, so they go first.
        if line.startswith(_EVENT_STARTS):
            keyword, *fields = line.split()
            self._read_event(keyword, fields)
            self._is_in_message = False
            return True
        if _IDLE.match(line):
            self._is_in_message = self._is_in_message and not line.strip()
            return True
        if line.startswith("MSG"):
            if not (hit := _MESSAGE.match(line)):
                raise ValueError(line)
            transcript.messages.append(
                Message(_number(hit[1]), (hit[2] or "").strip(), self._n_rows)
            )
            self._is_in_message = True
            return True
        if line.startswith(("**", "#", ";", "//")) and not self._is_in_message:
            transcript.preamble.append(line.lstrip("* ").rstrip())
            return True
        keyword, *fields = line.split()
        if line[0].isspace() and self._is_in_message:
            return False
        if keyword in _VALUE_COUNTS:
            self._read_event(keyword, fields)
        elif keyword == "START":
            self._read_start(fields)
        elif keyword == "END":
            self._read_end(fields)
        elif keyword in ("SAMPLES", "EVENTS") and fields[0] in ("GAZE", "HREF", "PUPIL"):
            self._read_contents(keyword, fields)
        elif keyword == "PRESCALER":
            self._open_block().prescaler = max(int(fields[0]), 1)
        elif keyword == "PUPIL" and fields[0] in ("AREA", "DIAMETER"):
            transcript.pupil_measure = fields[0].lower()
        else:
            return False
        self._is_in_message = False
        return True

    def _open_block(self) -> RecordingBlock:
        """Return the block being read.

        One that lacks its START is taken to be like the one before.
        """
        blocks = self.transcript.blocks
        if not blocks or blocks[-1].has_end:
            block = RecordingBlock(self._n_rows, len(self.transcript.messages))
            if blocks:
                block.eyes, block.sample_space = blocks[-1].eyes, blocks[-1].sample_space
            blocks.append(block)
        return blocks[-1]

    def _read_start(self, fields: list[str]) -> None:
        block = RecordingBlock(
            self._n_rows, len(self.transcript.messages), _time(fields[0]), has_start=True
        )
        block.eyes = _named_eyes(fields)
        if not (block.eyes or {"SAMPLES", "EVENTS"} & set(fields)):
            raise ValueError(fields)
        self.transcript.blocks.append(block)
        self._last_row = (-math.inf, 0)

    def _read_end(self, fields: list[str]) -> None:
        end_ms = _time(fields[0])
        if self._is_in_message and not {"SAMPLES", "EVENTS", "RES"} & set(fields):
            raise ValueError(fields)
        block = self._open_block()
        block.end_ms, block.has_end = end_ms, True
        if "RES" in fields:
            across, down = map(_number, fields[fields.index("RES") + 1 :])
            if across > 0 and down > 0:
                block.resolution = across / block.prescaler, down / block.prescaler

    def _read_contents(self, keyword: str, fields: list[str]) -> None:
        block = self._open_block()
        if keyword == "SAMPLES":
            block.sample_space = fields[0]
            block.eyes = _named_eyes(fields) or block.eyes
        else:
            block.event_space = fields[0]
            block.events_have_resolution = "RES" in fields
        if "RATE" in fields and (rate_hz := _number(fields[fields.index("RATE") + 1])) > 0:
            block.rate_hz = rate_hz

    def _read_event(self, keyword: str, fields: list[str]) -> None:
        eye = _EYES[fields[0]]
        start_ms, last_ms, duration_ms, *values = _numbers(fields[1:])
        blocks = self.transcript.blocks
        # An event that was under way when the recording stopped may be written after END.
        block = blocks[-1] if blocks and start_ms <= blocks[-1].end_ms else self._open_block()
        count = _VALUE_COUNTS[keyword]
        if not (
            start_ms <= last_ms
            and -1 <= duration_ms - (last_ms - start_ms) <= _LONGEST_SAMPLE_MS
            and len(values) >= count
        ):
            raise ValueError(fields)
        if block.event_space != "GAZE" and count:
            # Head-referenced values come first, and those on the screen, if any, after them.
            values = values[:-2] if block.events_have_resolution else values
            values = values[-count:] if len(values) >= count + 2 else [math.nan] * count
        elif len(values) not in (count, count + 2):
            raise ValueError(fields)
        self.transcript.events[keyword].append(
            Event(
                len(blocks) - 1,
                self._n_rows,
                eye,
                start_ms,
                start_ms + duration_ms,
                array("d", values[:count]),
            )
        )


def _named_eyes(fields: list[str]) -> tuple[str, ...]:
    return tuple(eye for eye in _EYES.values() if eye.upper() in fields)


def _numbers(fields: list[str]) -> list[float]:
    """Convert fields to numbers, quickly if none after the times is missing or has a comma."""
    try:
        values = list(map(float, fields))
    except ValueError:
        return list(map(_number, fields))
    return values if abs(sum(values[2:])) < _MISSING / 2 else list(map(_number, fields))


def _number(field: str) -> float:
    try:
        value = float(field)
    except ValueError:
        return math.nan if field in (".", ",") else float(field.replace(",", "."))
    return math.nan if value == _MISSING or math.isinf(value) else value


def _time(field: str) -> float:
    if not field[0].isdigit() or not math.isfinite(time_ms := float(field.replace(",", "."))):
        raise ValueError(field)
    return time_ms
