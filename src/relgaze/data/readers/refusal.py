"""Say what a file that is no recording seems to be."""

import re
from collections.abc import Sequence
from pathlib import Path

from relgaze.data.pascal.columns import COLUMNS as PASCAL_COLUMNS
from relgaze.data.readers import dataviewer, plain
from relgaze.data.readers.mappings.matching import mapped_columns
from relgaze.data.readers.mappings.proposal import proposed_mapping
from relgaze.data.readers.mappings.settings import ColumnMapping
from relgaze.data.text import Column, find_headerless_layout, find_layout
from relgaze.data.text.cells import split_line
from relgaze.data.text.layout import check_layout
from relgaze.errors import InputError

WHAT_IS_READ = (
    "The recordings that relgaze reads are EyeLink's ASC, EDF and Data Viewer reports; Tobii's Pro"
    " Lab, Studio and SDK files; those of PyGaze, SMI, Gazepoint, E-Prime, Titta and Pupil Labs; "
    "jsPsych's WebGazer data; BIDS physio files; and tables of samples (time_ms, x, y) or of "
    "fixations (trial, start_ms, end_ms, x, y)."
)
_MAP_IT = (
    "For another tracker's table, name its columns under readers.columns in config.yaml: "
    "'relgaze inspect FILE --mapping' prints a start."
)
_AS_WORDS = "Give it with --words, beside a recording."
_PUPIL_CORE_GAZE = [Column(name) for name in ("gaze_timestamp", "norm_pos_x", "norm_pos_y")]
_SHOWN_HEADINGS = 8
_SHOWN_CHARACTERS = 30


class NoRecordingError(InputError):
    """The file is something else, as against a recording that is damaged or nearly readable."""


class UnknownTableError(InputError):
    """The file is a table, which a mapping may make readable."""


class _ForeignTableError(UnknownTableError, NoRecordingError):
    """The table is like no recording, so a folder's import passes over it."""


def no_recording(path: Path, head: str, mapping: ColumnMapping | None) -> InputError:
    """Return the error for a text file that starts with `head`, and that no reader takes."""
    if not head.strip():
        return InputError(f"{path} is empty. Copy it again, or check the name. {WHAT_IS_READ}")
    if known := _other_table(head):
        return NoRecordingError(f"{path} is no recording: it seems to be {known} {WHAT_IS_READ}")
    # A table that is nearly right is best helped by naming the column that it lacks.
    tables = [mapped_columns(mapping, head)] if mapping and mapping.header else []
    tables += [plain.sample_columns(head), list(plain.FIXATION_COLUMNS)]
    for columns in sorted(tables, key=lambda columns: -_share_present(head, columns)):
        if _share_present(head, columns) > 0.5:
            try:
                check_layout(path, head, find_layout(head, columns), columns)
            except InputError as error:
                return UnknownTableError(f"{error} {WHAT_IS_READ} {_MAP_IT}")
    kind = _kind(head)
    refusal = _ForeignTableError if kind.endswith(_MAP_IT) else NoRecordingError
    return refusal(f"{path} is no recording: it seems to be {kind} {WHAT_IS_READ}")


def _other_table(head: str) -> str | None:
    if dataviewer.is_area_report(head):
        return f"Data Viewer's report of interest areas. {_AS_WORDS}"
    if _share_present(head, plain.WORD_COLUMNS) > 0.7:
        return f"a table of words. {_AS_WORDS}"
    if _share_present(head, _PUPIL_CORE_GAZE) == 1:
        return (
            "Pupil Core's gaze in the scene camera. That moves with the head, so it does not say "
            "where on a screen the reader looked. Define the screen as a surface in Pupil Player, "
            "and give the file gaze_positions_on_surface that it exports."
        )
    numbered = find_headerless_layout(head, comments=("#", "%"))
    if (
        _share_present(head, PASCAL_COLUMNS) > 0.5
        or re.search(r"(?im)^@attribute\s+'?assgNo", head)
        or (numbered and len(numbered.headings) == len(PASCAL_COLUMNS) and head[0].isdigit())
    ):
        return "a PASCAL challenge table. Give it to 'relgaze evaluate', 'train' or 'predict'."
    gaze = [Column("x"), Column("left_x")]
    if _share_present(head, plain.TRIAL_COLUMNS) == 1 and not _share_present(head, gaze):
        return "a table of trials. Give it with --trials, beside a recording."
    return None


def _share_present(head: str, columns: Sequence[Column]) -> float:
    required = [column for column in columns if column.required]
    layout = find_layout(head, required, comments=("#",))
    return len(layout.positions(required)) / len(required) if layout else 0.0


def _kind(head: str) -> str:
    text = head.lstrip()
    if text.startswith("<"):
        return "a web page or XML. Check the name."
    if re.match(r"""\[?\s*\{\s*["']""", text):
        return "JSON. Save its samples as a table, with a header row."
    lines = [line for line in text.split("\n", 20)[:20] if line.strip()]
    for separator in "\t,;":
        header, *rows = (split_line(line, separator) for line in lines)
        if len(header) > 1 and rows and all(len(row) == len(header) for row in rows[:-1] or rows):
            if re.fullmatch(r"[-\d.,\s]*", "".join(header)):
                break
            shown = [repr(name.strip()[:_SHOWN_CHARACTERS]) for name in header[:_SHOWN_HEADINGS]]
            more = " and more" * (len(header) > _SHOWN_HEADINGS)
            return f"a table with the columns {', '.join(shown)}{more}. {_MAP_IT}"
    if find_headerless_layout(head) or proposed_mapping(head):
        return f"a table of numbers without a header that is known. {_MAP_IT}"
    return "ordinary text. Check the name."
