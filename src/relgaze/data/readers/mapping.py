"""Any tracker's table of samples, through settings that say which column is which."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import ConfigDict, Field, model_validator

from relgaze.data.limits import MAX_NUMBER
from relgaze.data.readers import assembly, checks
from relgaze.data.readers.plain import checked_samples
from relgaze.data.readers.scroll_column import SCROLL_COLUMN, with_whole_scroll
from relgaze.data.readers.trials import TrialMessages
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.settings import Settings
from relgaze.data.text import Column, Table, read_table
from relgaze.data.text.booleans import BOOLEAN_WORDS
from relgaze.errors import InputError, warn

PREFIXES = ("", "left_", "right_")

_MS_PER = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
_IDS = ("trial", "participant", "item")


class UnknownScreenError(InputError):
    """The positions can be had in pixels only if the screen's size is given."""


class ColumnMapping(Settings):
    """The headings of a tracker's own table. Name x and y, or those of either eye or both."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    time: str = Field(default="time_ms", description="The column of time stamps.")
    time_unit: Literal["s", "ms", "us", "ns"] = Field(default="ms", description="Their unit.")
    x: str | None = Field(default=None, description="Gaze across, where the file names no eye.")
    y: str | None = Field(default=None, description="Gaze up and down.")
    pupil: str | None = Field(default=None, description="Pupil size, in any unit.")
    validity: str | None = Field(default=None, description="Says whether x and y are valid.")
    left_x: str | None = Field(default=None, description="As x, for the left eye.")
    left_y: str | None = Field(default=None, description="As y, for the left eye.")
    left_pupil: str | None = Field(default=None, description="As pupil, for the left eye.")
    left_validity: str | None = Field(default=None, description="As validity, for the left eye.")
    right_x: str | None = Field(default=None, description="As x, for the right eye.")
    right_y: str | None = Field(default=None, description="As y, for the right eye.")
    right_pupil: str | None = Field(default=None, description="As pupil, for the right eye.")
    right_validity: str | None = Field(default=None, description="As validity, for the right eye.")
    valid: tuple[str, ...] = Field(
        default=("1", "true", "valid"),
        description="What a validity column holds for a good sample.",
    )
    missing: tuple[str, ...] = Field(
        default=(),
        description="Codes for a lost position or pupil. 0 counts only in x and y at once.",
    )
    coordinates: Literal["pixels", "normalised"] = Field(
        default="pixels",
        description="Normalised is 0 to 1 from a corner, or -1 to 1 around the centre.",
    )
    origin: Literal["top-left", "bottom-left", "centre"] = Field(
        default="top-left",
        description="Where x and y are 0. From the bottom or the centre, y is upward.",
    )
    scroll_y: str | None = Field(
        default=None,
        description="The column of a document's pixels above the screen's top, if not scroll_y.",
    )
    trial: str | None = Field(default=None, description="The column that names the trial.")
    participant: str | None = Field(
        default=None, description="The column that names the participant."
    )
    item: str | None = Field(default=None, description="The column that names what was shown.")
    message: str | None = Field(
        default=None, description="The column of messages, which may mark trials."
    )

    @model_validator(mode="after")
    def _names_whole_eyes(self) -> "ColumnMapping":
        parts = ("x", "y", "pupil", "validity")
        named = [eye for eye in PREFIXES if any(getattr(self, eye + part) for part in parts)]
        for eye in named or [""]:
            if not (getattr(self, f"{eye}x") and getattr(self, f"{eye}y")):
                raise ValueError(f"name the columns of both {eye}x and {eye}y")
        if "" in named and len(named) > 1:
            raise ValueError("name either x and y, or the columns of the left and right eye")
        return self


def mapped_columns(mapping: ColumnMapping) -> list[Column]:
    numbers = [eye + part for eye in PREFIXES for part in ("x", "y", "pupil")]
    texts = [*(f"{eye}validity" for eye in PREFIXES), *_IDS, "message"]
    # An ordinary number is lost only as `_mask_lost` decides.
    words = tuple(
        code
        for code in mapping.missing
        if (number := _as_number(code)) is None or abs(number) > MAX_NUMBER
    )
    columns = [Column("time_ms", number=True, aliases=(mapping.time,), by_name=False)]
    for name in (*numbers, *texts):
        if heading := getattr(mapping, name):
            column = Column(name, aliases=(heading,), by_name=False)
            is_number = name in numbers
            missing = words if is_number or name in ("trial", "message") else ()
            columns.append(
                replace(column, number=is_number, compact=not is_number, missing=missing)
            )
    scroll = replace(
        SCROLL_COLUMN, missing=tuple(code for code in mapping.missing if _as_number(code) != 0)
    )
    if mapping.scroll_y:
        scroll = replace(scroll, aliases=(mapping.scroll_y,), by_name=False, required=True)
    return [*columns, scroll]


def read_mapped(
    path: Path, mapping: ColumnMapping, trials: TrialMessages, screen: Screen
) -> list[Recording]:
    if mapping.coordinates != "pixels" or mapping.origin != "top-left":
        require_size(path, screen)
    table = read_table(path, mapped_columns(mapping), keep_others=False, may_be_cut_off=True)
    return recordings_of("mapped-samples", table, mapping, trials, screen)


def require_size(path: Path, screen: Screen) -> None:
    if screen.size_px is None:
        raise UnknownScreenError(
            f"{path}: its positions become pixels from the top left only with the screen's size, "
            "which it does not state. Set screen.size_px in config.yaml, such as [1920, 1080], "
            "or give --screen-px to a command that takes it."
        )


def recordings_of(
    format: str, table: Table, mapping: ColumnMapping, trials: TrialMessages, screen: Screen
) -> list[Recording]:
    """Recordings from a table whose columns bear the mapping's names, and are in its units."""
    checks.require_cells(table, "time_ms")
    rows = table.rows
    rows["time_ms"] *= _MS_PER[mapping.time_unit]
    eyes = [eye for eye in PREFIXES if f"{eye}x" in rows]
    messages = None
    if "message" in rows:
        text = rows.pop("message")
        has_gaze = rows[[f"{eye}x" for eye in eyes]].notna().any(axis=1)
        # Some trackers repeat the last message on every sample.
        is_new = text.notna() & ((text.cat.codes.diff() != 0) | ~has_gaze)
        messages = rows.loc[is_new, checks.present(rows, "time_ms", "participant")]
        messages = messages.assign(text=text[is_new].astype(str))
        if (is_message_only := is_new & ~has_gaze).any():
            # A message's row may be the only one that logs a scroll.
            table = with_whole_scroll(table)
            is_sample = ~is_message_only.loc[table.rows.index].to_numpy()
            table = replace(table, rows=checks.taken(table.rows, is_sample))
    for eye in eyes:
        _mask_lost(table, eye, mapping)
        _convert_to_pixels(table.rows, eye, mapping, screen)

    names_trials = "trial" in table.rows
    recordings = assembly.of_samples(format, checked_samples(table))
    if messages is None:
        return recordings
    for at, recording in enumerate(recordings):
        own = messages
        if "participant" in messages:
            own = messages[messages["participant"] == recording.participant]
        told = replace(recording, messages=own[["time_ms", "text"]].reset_index(drop=True))
        recordings[at] = told if names_trials else assembly.with_marked_trials(told, trials) or told
    return recordings


def _mask_lost(table: Table, eye: str, mapping: ColumnMapping) -> None:
    rows = table.rows
    x, y, pupil = (eye + part for part in ("x", "y", "pupil"))
    codes = [code for code in map(_as_number, mapping.missing) if code is not None]
    is_lost = rows[x].isin(codes) & rows[y].isin(codes)
    for axis in (x, y):
        is_lost |= rows[axis].isna() | rows[axis].isin([code for code in codes if code])
    if f"{eye}validity" in rows:
        validity = rows.pop(f"{eye}validity")
        wanted = set(map(_code_key, mapping.valid))
        found = list(validity.cat.categories)
        is_lost |= ~validity.isin([code for code in found if _code_key(code) in wanted])
        if is_lost.all() and found:
            warn(
                f"{table.path}: no sample is valid by the column {table.headings[eye + 'validity']}"
                f", which holds {', '.join(found[:5])}. Valid is {', '.join(mapping.valid)}."
            )
    rows[x], rows[y] = rows[x].mask(is_lost), rows[y].mask(is_lost)
    if pupil in rows:
        rows[pupil] = rows[pupil].mask(is_lost | rows[pupil].isin(codes) | (rows[pupil] <= 0))


def _convert_to_pixels(
    rows: pd.DataFrame, eye: str, mapping: ColumnMapping, screen: Screen
) -> None:
    if screen.size_px is None:
        return
    x, y = f"{eye}x", f"{eye}y"
    width, height = screen.size_px
    if mapping.coordinates == "normalised":
        extent = 2 if mapping.origin == "centre" else 1
        rows[x] *= width / extent
        rows[y] *= height / extent
    if mapping.origin == "centre":
        rows[x] += width / 2
        rows[y] = height / 2 - rows[y]
    elif mapping.origin == "bottom-left":
        rows[y] = height - rows[y]


def _as_number(code: str) -> float | None:
    try:
        return float(code.replace(",", "."))
    except ValueError:
        return None


def _code_key(code: str) -> float | str:
    """Return a key that is the same for 1 and 1.0, Valid and VALID, or true and WAHR."""
    number = _as_number(code)
    word = code.casefold()
    return str(BOOLEAN_WORDS.get(word, word)) if number is None else number
