"""EyeLink's ASC files: the text that edf2asc writes."""

import re
import warnings
from contextlib import closing
from pathlib import Path

from relgaze.data.readers.eyelink.assembly import assemble
from relgaze.data.readers.eyelink.parser import parse
from relgaze.data.readers.eyelink.transcript import Transcript
from relgaze.data.readers.trials import TrialMessages
from relgaze.data.recording import Recording
from relgaze.data.text import read_chunks, read_head
from relgaze.errors import InputError, InputWarning

_OWN_LINE = re.compile(
    r"^(?:\*\* (?:CONVERTED FROM|TYPE: EDF_FILE|VERSION: EYELINK)"
    r"|START[ \t]+[\d.,]+[ \t]+(?:LEFT|RIGHT)"
    r"|(?:SAMPLES|EVENTS)[ \t]+(?:GAZE|HREF|PUPIL)[ \t]+(?:LEFT|RIGHT)"
    r"|E(?:FIX|SACC|BLINK)[ \t]+[LR][ \t]+\d|MSG[ \t]+\d[\d.,]*[ \t])",
    re.MULTILINE,
)
# A sample is known by its status flags, or by its numbers' padding to seven places.
_SAMPLE = re.compile(
    r"^\d+(?:[.,]\d)?(?:(?:[ \t]+[-\d.,]+){3,20}[ \t]+[.I][.C][.R](?:[.C][.R])?(?:\s|$)"
    r"|(?:\t +(?:-?\d+[.,]\d|\.)){3})",
    re.MULTILINE,
)
_HEADING = re.compile(r"[^\W\d].*\t.*\t")
# Beyond this share of damaged lines, the rest cannot be trusted either.
_MAX_DAMAGED_SHARE = 0.1
_ALWAYS_TOLERATED_LINES = 10
_LINES_SHOWN = 5
_REMEDY = "Copy or convert the original EDF file again."


def is_asc(head: str) -> bool:
    """Tell whether these are the first lines of an ASC file, with or without its header."""
    return bool(_OWN_LINE.search(head) or (_SAMPLE.search(head) and not _HEADING.match(head)))


def read_asc(path: Path | str, settings: TrialMessages | None = None) -> Recording:
    """Read an ASC file, gzipped or not. Damaged lines are left out, with an `InputWarning`.

    Raises:
        InputError: it is no ASC file, holds no gaze, or is too damaged to trust.
    """
    path = Path(path)
    if not is_asc(read_head(path)):
        raise InputError(
            f"{path} is no EyeLink ASC file: it starts with no header, message, event or sample. "
            "Check its name."
        )
    return read_transcript(parse_file(path), path, settings)


def parse_file(path: Path) -> Transcript:
    with closing(read_chunks(path)) as chunks:
        return parse(chunks)


def read_transcript(
    transcript: Transcript, path: Path, settings: TrialMessages | None, has_lines: bool = True
) -> Recording:
    """Make a recording of a parsed ASC file, and issue its warnings.

    `path` is the user's file, which may be the EDF.
    """
    doubts: list[str] = []
    n_entries = len(transcript.rows) + sum(map(len, transcript.events.values()))
    try:
        recording = assemble(transcript, path, settings or TrialMessages(), doubts.append)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error

    damaged = sorted(transcript.damaged_lines)
    last_block = transcript.blocks[-1] if transcript.blocks else None
    lacks_end = bool(last_block and last_block.has_start and not last_block.has_end)
    is_cut_off = transcript.is_cut_off or lacks_end
    if damaged and damaged[-1] == transcript.unfinished_line:
        is_cut_off = True
        damaged.pop()
    description = _describe(damaged, has_lines)
    if len(damaged) > max(_ALWAYS_TOLERATED_LINES, _MAX_DAMAGED_SHARE * n_entries):
        raise InputError(f"{path} has {description}, too many to trust the rest. {_REMEDY}")
    if not any(map(len, (recording.samples, recording.fixations, recording.saccades))):
        besides = f", and {description}" if damaged else ""
        raise InputError(
            f"{path} holds no samples and no eye movements{besides}. Check that the tracker was "
            "recording, and that the file was converted with its samples or events."
        )
    if damaged:
        doubts.insert(0, f"has {description}, left out. {_REMEDY}")
    if is_cut_off:
        doubts.insert(
            0, "is cut off. What it holds was read. Copy it again if the original is whole."
        )
    for doubt in dict.fromkeys(doubts):
        warnings.warn(f"{path} {doubt}", InputWarning, stacklevel=3)
    return recording


def _describe(damaged: list[int], has_lines: bool) -> str:
    plural = "s" * (len(damaged) > 1)
    if not has_lines:
        return f"{len(damaged):,} damaged record{plural}"
    shown = ", ".join(map(str, damaged[:_LINES_SHOWN])) + ", ..." * (len(damaged) > _LINES_SHOWN)
    return f"{len(damaged):,} damaged line{plural} (line{plural} {shown})"
