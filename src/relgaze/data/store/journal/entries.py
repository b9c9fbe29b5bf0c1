"""What a journal's frames mean, and the recording that they add up to."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.scrolling import SCROLL
from relgaze.data.store.journal.frames import Frame

RECORDED_FORMAT = "relgaze"
"""The `format` of a recording that was made here."""

SAMPLE_COLUMNS = (
    *("time_ms", "device_time_ms"),
    *("left_x", "left_y", "left_pupil"),
    *("right_x", "right_y", "right_pupil"),
)

Row = dict[str, Any]


class Kind(IntEnum):
    """The numbers are on users' disks. A payload is JSON unless it says otherwise."""

    SAMPLES = 1  # rows of SAMPLE_COLUMNS, as little-endian float64
    MESSAGE = 2  # [time_ms, text]
    FACTS = 3
    CALIBRATIONS = 4  # a list of rows
    WORDS = 5  # an Arrow stream
    CELLS = 6  # of the trial's row
    END = 7  # the trial's last cells and its labels, which take effect together
    SCROLL = 8  # [time_ms, scroll_y], which holds from that time on
    JUDGEMENTS = 9  # [sentence, label] for each that the reader has just labelled


def frame_of(kind: Kind, value: Any) -> Frame:
    """An entry as it is written."""
    if kind is Kind.SAMPLES:
        return Frame(kind, value)
    if kind is Kind.WORDS:
        table = pa.Table.from_pandas(value, preserve_index=False, nthreads=1)
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as stream:
            stream.write_table(table)
        return Frame(kind, sink.getvalue().to_pybytes())
    return Frame(kind, json.dumps(value).encode())


def plain(cell: Any) -> str | float | bool | None:
    """A cell as JSON and Parquet can hold it, so that no odd value keeps a trial from the store."""
    if isinstance(cell, np.generic):
        cell = cell.item()
    if cell is None or cell is pd.NA or (isinstance(cell, float) and math.isnan(cell)):
        return None
    if isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 2**63):
        return cell
    return str(cell).encode(errors="replace").decode()


def recording_of(frames: Iterable[Frame], participant: str, screen: Screen) -> Recording:
    """One journal's recording. A trial that did not reach its end is "interrupted"."""
    gaze, messages, calibrations = [], [], []
    facts: dict[str, str] = {}
    row: Row = {}
    words, end = pd.DataFrame(), None
    scrolls: list[list[float]] = []
    judgements: dict[int, str] = {}
    for kind, payload in frames:
        match Kind(kind):
            case Kind.SAMPLES:
                gaze.append(np.frombuffer(payload, "<f8").reshape(-1, len(SAMPLE_COLUMNS)))
            case Kind.MESSAGE:
                time_ms, text = json.loads(payload)
                messages.append((float(time_ms), str(text)))
            case Kind.FACTS:
                facts |= json.loads(payload)
            case Kind.CALIBRATIONS:
                calibrations += json.loads(payload)
            case Kind.WORDS:
                table = pa.ipc.open_stream(payload).read_all()
                table.validate(full=True)  # Arrow trusts a stream's offsets, and can crash on them.
                words = table.to_pandas(use_threads=False)
            case Kind.CELLS:
                row |= json.loads(payload)
            case Kind.END:
                end = json.loads(payload)
            case Kind.SCROLL:
                scrolls.append(json.loads(payload))
            case Kind.JUDGEMENTS:
                judgements.update(json.loads(payload))
    if row:
        row |= end["cells"] if end else {"status": "interrupted"}
    return Recording(
        RECORDED_FORMAT,
        samples=_samples(gaze, row, scrolls),
        messages=pd.DataFrame(messages, columns=["time_ms", "text"] if messages else None),
        trials=_table([row] if row else []),
        words=_judged(_words(words, row, dict(end["labels"]) if end else {}), judgements),
        calibrations=_table(calibrations),
        screen=screen,
        participant=participant,
        facts=facts,
    )


def scroll_at(
    time_ms: NDArray[np.float64], scrolls: Sequence[Sequence[float]]
) -> NDArray[np.float64]:
    """Return the scroll in pixels at each time, from its changes as (time_ms, scroll_y)."""
    changes = np.array([(-math.inf, 0), *scrolls], np.float64)
    return changes[changes[:, 0].searchsorted(time_ms, side="right") - 1, 1]


def _samples(
    gaze: Sequence[NDArray[np.float64]], row: Row, scrolls: Sequence[Sequence[float]]
) -> pd.DataFrame:
    if not gaze:
        return pd.DataFrame()
    columns = {
        name: np.concatenate([piece[:, at] for piece in gaze])
        for at, name in enumerate(SAMPLE_COLUMNS)
    }
    time_ms = columns.pop("time_ms")
    codes, names = np.full(len(time_ms), -1, np.int8), []
    if row.get("start_ms") is not None:
        end_ms = math.inf if row.get("end_ms") is None else row["end_ms"]
        codes[(time_ms >= row["start_ms"]) & (time_ms < end_ms)] = 0
        names = [row["trial"]]
    if scrolls:
        columns[SCROLL] = np.where(codes == 0, scroll_at(time_ms, scrolls), 0.0)
    trial = pd.Categorical.from_codes(codes, pd.Index(names, dtype=str))
    return pd.DataFrame({"time_ms": time_ms, "trial": trial, **columns}, copy=False)


def _words(words: pd.DataFrame, row: Row, labels: Mapping[int, str]) -> pd.DataFrame:
    # The words of a text that never appeared would be measured as skipped by the reader.
    if words.empty or row.get("start_ms") is None:
        return pd.DataFrame()
    words = words.drop(columns="trial", errors="ignore")
    words.insert(0, "trial", row["trial"])
    if labels:
        words["label"] = [labels.get(sentence) for sentence in words["sentence"]]
    return words


def _judged(words: pd.DataFrame, judgements: Mapping[int, str]) -> pd.DataFrame:
    """The reader's judgement wins. Words that note their label's source keep both."""
    if words.empty or not judgements:
        return words
    cells = {"label": judgements}
    if "label_source" in words and "reader_label" in words:
        cells |= {"reader_label": judgements, "label_source": dict.fromkeys(judgements, "reader")}
    for name, new in cells.items():
        words[name] = list(map(new.get, words["sentence"], words.get(name, [None] * len(words))))
    return words


def _table(rows: Sequence[Row]) -> pd.DataFrame:
    names = dict.fromkeys(name for row in rows for name in row)
    return pd.DataFrame({name: _column(name, [row.get(name) for row in rows]) for name in names})


def _column(name: str, cells: list[Any]) -> Any:
    """Counts and truth values keep their kind beside the missing cells of other parts."""
    kinds = {type(cell) for cell in cells if cell is not None}
    if kinds == {bool}:
        return pd.array(cells, "boolean")
    if kinds == {int} and not name.endswith(("_ms", "_deg")):
        return pd.array(cells, "Int64")
    if kinds <= {int, float}:
        return np.array(cells, float)
    return [None if cell is None else str(cell) for cell in cells]
