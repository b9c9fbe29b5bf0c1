"""A script that writes an EDF file's ASC form: `python edf_to_asc.py IN.edf OUT.asc`.

It calls eyelinkio's bindings to SR Research's library directly. eyelinkio's own `read_edf` replaces
the tracker's clock by a count of samples, and refuses a change of eye or rate and any message
beyond ASCII.
"""

import ctypes
import math
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

NO_LIBRARY, CANNOT_WRITE = 3, 4
CUT_OFF_NOTE = "CUT OFF"

_END_OF_FILE, _BLINK, _SACCADE, _FIXATION, _MESSAGE, _RECORDING, _SAMPLE = 0, 4, 6, 8, 24, 30, 200
_CHECK_AND_MEND = 2
_LONGEST_RECORD_BYTES = 1024
_HALF_MILLISECOND = 0x0002
_EYES = {1: "LEFT", 2: "RIGHT", 3: "LEFT\tRIGHT"}
_MISSING = 1e8


def main(source: str, target: str) -> int:
    try:
        from eyelinkio.edf import _edf2py as library
    except (ImportError, OSError, AssertionError):
        return NO_LIBRARY
    try:
        file = _open(library, source)
        if is_cut_off := not file:
            # The library refuses a file without its closing zeros.
            with Path(source).open("ab") as copy:
                copy.write(bytes(_LONGEST_RECORD_BYTES))
            if not (file := _open(library, source)):
                return 1
        lines = _lines(library, file, Path(source).stat().st_size)
        # Latin-1 passes the bytes of messages through, whatever their encoding.
        with Path(target).open("w", encoding="latin-1", newline="\n") as text:
            text.write(_preamble(library, file))
            if is_cut_off:
                text.write(f"** {CUT_OFF_NOTE}\n")
                # The last record may have been completed by those zeros.
                lines = (line for line, _ in pairwise(lines))
            text.writelines(lines)
    except OSError:
        return CANNOT_WRITE
    return 0


def _open(library: Any, source: str) -> Any:
    error = ctypes.c_int(0)
    file = library.edf_open_file(source.encode("ascii"), _CHECK_AND_MEND, 1, 1, ctypes.byref(error))
    return None if error.value else file


def _preamble(library: Any, file: Any) -> str:
    size = library.edf_get_preamble_text_length(file) + 1
    text = ctypes.create_string_buffer(size + 1)
    library.edf_get_preamble_text(file, text, size)
    return "".join(
        f"** {line.decode('latin-1').lstrip('* ')}\n" for line in text.value.splitlines()
    )


def _lines(library: Any, file: Any, max_records: int) -> Iterator[str]:
    eyes, interval_ms = 1, 1.0
    across = down = count = 0.0
    for _ in range(max_records):
        kind = library.edf_get_next_data(file)
        if kind == _END_OF_FILE:
            return
        record = library.edf_get_float_data(file).contents
        if kind == _SAMPLE:
            sample = record.fs
            time_ms = sample.time + (0.5 if sample.flags & _HALF_MILLISECOND else 0)
            left = _gaze(sample, 0) if eyes & 1 else ""
            right = _gaze(sample, 1) if eyes & 2 else ""
            yield f"{time_ms}{left}{right}\t{'.....' if eyes == 3 else '...'}\n"
            if 0 < sample.rx < _MISSING and 0 < sample.ry < _MISSING:
                across, down, count = across + sample.rx, down + sample.ry, count + 1
        elif kind == _MESSAGE:
            yield _message(record.fe)
        elif kind in (_BLINK, _SACCADE, _FIXATION):
            yield _event(kind, record.fe, interval_ms)
        elif kind == _RECORDING and record.rec.state:
            eyes, interval_ms = record.rec.eye, 1000 / record.rec.sample_rate
            across = down = count = 0
            yield (
                f"START\t{record.rec.time}\t{_EYES[eyes]}\n"
                f"PUPIL\t{'DIAMETER' if record.rec.pupil_type else 'AREA'}\n"
                f"SAMPLES\tGAZE\t{_EYES[eyes]}\tRATE\t{record.rec.sample_rate}\n"
            )
        elif kind == _RECORDING:
            scale = f"{across / count:.2f}\t{down / count:.2f}" if count else ".\t."
            yield f"END\t{record.rec.time}\tRES\t{scale}\n"
    raise ValueError("more records than bytes")


def _gaze(sample: Any, eye: int) -> str:
    # Like edf2asc, this trusts no pupil size where the position is missing.
    if (x := sample.gx[eye]) >= _MISSING:
        return "\t.\t.\t0"
    return f"\t{x:.1f}\t{sample.gy[eye]:.1f}\t{sample.pa[eye]:.1f}"


def _message(event: Any) -> str:
    text = b""
    if event.message:
        held = event.message.contents
        text = ctypes.string_at(ctypes.addressof(held) + type(held).c.offset, max(held.len, 0))
    # Indented, a later line is taken for neither a sample nor an event.
    lines = b"\n ".join(text.partition(b"\0")[0].splitlines())
    return f"MSG\t{event.sttime} {lines.decode('latin-1')}\n"


def _event(kind: int, event: Any, interval_ms: float) -> str:
    # Like edf2asc, this drops the half millisecond of 2000 Hz.
    duration_ms = int(event.entime - event.sttime + interval_ms)
    times = f"{'LR'[event.eye]}\t{event.sttime}\t{event.entime}\t{duration_ms}"
    if kind == _BLINK:
        return f"EBLINK {times}\n"
    if kind == _FIXATION:
        return f"EFIX {times}\t{event.gavx:.1f}\t{event.gavy:.1f}\t{event.ava:.0f}\n"
    across, down = (event.supd_x + event.eupd_x) / 2, (event.supd_y + event.eupd_y) / 2
    amplitude_deg = math.nan
    if across > 0 and down > 0:
        amplitude_deg = math.hypot(
            (event.genx - event.gstx) / across, (event.geny - event.gsty) / down
        )
    points = "\t".join(f"{at:.1f}" for at in (event.gstx, event.gsty, event.genx, event.geny))
    return f"ESACC {times}\t{points}\t{amplitude_deg:.2f}\t{event.pvel:.0f}\n"


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
