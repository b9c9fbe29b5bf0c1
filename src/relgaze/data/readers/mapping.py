"""Read any tracker's table by a mapping, which says which column is which."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from relgaze.data.readers import assembly, checks
from relgaze.data.readers.mappings.log_lines import Asides, Sifter
from relgaze.data.readers.mappings.matching import Match, as_number, mapped_columns, match
from relgaze.data.readers.mappings.preamble import stated_participant, stated_screen
from relgaze.data.readers.mappings.settings import IDS, PREFIXES, ColumnMapping
from relgaze.data.readers.plain import checked_samples, eye_names
from relgaze.data.readers.scroll_column import with_whole_scroll
from relgaze.data.readers.trials import (
    TrialMessages,
    find_trials,
    label_trials,
    mark_trials,
    middles_ms,
)
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.text import Table, read_head, read_table
from relgaze.data.text.booleans import BOOLEAN_WORDS
from relgaze.errors import InputError, warn

__all__ = [
    "ColumnMapping",
    "UnknownScreenError",
    "mapped_columns",
    "read_mapped",
    "read_matched",
    "recordings_of",
    "require_size",
]

_MS_PER = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
# Long enough that no fixation spans two recordings whose clocks were joined.
_PAUSE_MS = 1000


class UnknownScreenError(InputError):
    """The positions can be had in pixels only if the screen's size is given."""


def read_mapped(
    path: Path, mapping: ColumnMapping, trials: TrialMessages, screen: Screen
) -> list[Recording]:
    """Read a file by a lab's own mapping."""
    if found := match(read_head(path), mapping):
        return read_matched(path, found, trials, screen)
    raise InputError(f"{path} is not the table that readers.columns describes. Correct that.")


def read_matched(
    path: Path, found: Match, trials: TrialMessages, screen: Screen, format: str | None = None
) -> list[Recording]:
    """Read a file by a mapping that fits it. `format` names one that comes with relgaze."""
    mapping, head = found.mapping, read_head(path)
    stated = stated_screen(head, found)
    screen = stated.completed_by(screen)
    if mapping.coordinates != "pixels" or mapping.origin != "top-left":
        require_size(path, screen)
    sifter = Sifter(found)
    table = read_table(
        path,
        found.columns,
        layout=found.layout,
        keep_others=False,
        # A row that says it is gaze may omit what follows.
        short_rows=bool(mapping.gaze_rows) and "row_type" in found.positions(),
        may_be_cut_off=True,
        sift=sifter,
    )
    if "row_type" in table.rows:
        del table.rows["row_type"]
        if table.rows.empty and (others := sorted(sifter.asides.other_types)):
            raise InputError(
                f"{path} has no row of the type {' or '.join(mapping.gaze_rows)}, but has "
                f"{', '.join(map(repr, others))}. Correct readers.columns.gaze_rows."
            )
    if untimed := sifter.asides.untimed:
        warn(
            f"{path}, line {untimed[0]}: this message has no time, and was left out "
            f"({len(untimed):,} in all). If the time stands in another cell, give its number as "
            "readers.columns.message_time_cell."
        )
    if mapping.warning:
        warn(f"{path}: {mapping.warning}")
    format = format or ("mapped-fixations" if mapping.has_fixations else "mapped-samples")
    recordings = recordings_of(format, table, mapping, trials, screen, sifter.asides)
    participant = stated_participant(head, found)
    return [
        replace(each, screen=stated, participant=each.participant or participant)
        for each in recordings
    ]


def require_size(path: Path, screen: Screen) -> None:
    if screen.size_px is None:
        raise UnknownScreenError(
            f"{path}: its positions become pixels from the top left only with the screen's size, "
            "which it does not state. Set screen.size_px in config.yaml, such as [1920, 1080], "
            "or give --screen-px to a command that takes it."
        )


def recordings_of(
    format: str,
    table: Table,
    mapping: ColumnMapping,
    trials: TrialMessages,
    screen: Screen,
    asides: Asides | None = None,
) -> list[Recording]:
    """Recordings from a table whose columns bear the mapping's names, and are in its units."""
    asides = asides or Asides()
    table = table.without(table.rows["time_ms"].isna(), "time_ms", "is empty. Fill it in.")
    table.rows["time_ms"] *= _MS_PER[mapping.time_unit]
    table, messages = _without_messages(table, mapping, asides)
    for eye in PREFIXES:
        if f"{eye}x" in table.rows:
            _mask_lost(table, eye, mapping)
            _convert_to_pixels(table.rows, eye, mapping, screen)

    names_trials = "trial" in table.rows
    if asides.headers:
        _join_clocks(table.rows, messages, asides.headers)
    if mapping.has_fixations:
        recordings = assembly.of_fixations(format, _checked_fixations(table, mapping))
    else:
        recordings = assembly.of_samples(format, checked_samples(table))
    if messages is None:
        return recordings
    for at, recording in enumerate(recordings):
        own = messages
        if "participant" in messages:
            own = messages[messages["participant"] == recording.participant]
        told = replace(recording, messages=own[["time_ms", "text"]].reset_index(drop=True))
        # Messages can mark trials only on one clock.
        is_marked = not names_trials or (mapping.prefer_messages and _has_one_clock(told))
        recordings[at] = _in_marked_trials(told, trials) if is_marked else told
    return recordings


def _without_messages(
    table: Table, mapping: ColumnMapping, asides: Asides
) -> tuple[Table, pd.DataFrame | None]:
    """Part the gaze from the messages, which are `time_ms, text [, participant]` by line."""
    rows, parts = table.rows, []
    if asides.messages and len(rows):
        aside = pd.DataFrame(asides.messages, columns=["line", "time_ms", "text"]).set_index("line")
        aside["time_ms"] *= _MS_PER[mapping.time_unit]
        if "participant" in rows:
            following = np.minimum(rows.index.searchsorted(aside.index), len(rows) - 1)
            aside["participant"] = rows["participant"].array[following]
        parts.append(aside)
    if "message" in rows:
        text = rows.pop("message")
        has_gaze = rows[checks.present(rows, *(f"{eye}x" for eye in PREFIXES))].notna().any(axis=1)
        # Some trackers repeat the last message on every sample.
        is_new = text.notna() & ((text.cat.codes.diff() != 0) | ~has_gaze)
        inline = rows.loc[is_new, checks.present(rows, "time_ms", "participant")]
        if len(inline) or not parts:
            parts.append(inline.assign(text=text[is_new].astype(str)))
        if (is_message_only := is_new & ~has_gaze).any():
            # A message's row may be the only one that logs a scroll.
            table = with_whole_scroll(table)
            is_sample = ~is_message_only.loc[table.rows.index].to_numpy()
            table = replace(table, rows=checks.taken(table.rows, is_sample))
    if not parts:
        return table, None
    messages = pd.concat(parts).sort_index()
    if mapping.message_prefix and len(messages):
        messages["text"] = messages["text"].str.removeprefix(mapping.message_prefix).str.strip()
    return table, messages


def _join_clocks(rows: pd.DataFrame, messages: pd.DataFrame | None, headers: list[int]) -> None:
    """Put the recordings that repeated headers begin on one clock, each as a trial."""
    tables = [each for each in (rows, messages) if each is not None and len(each)]
    if not tables:
        return
    time = pd.concat([each["time_ms"] for each in tables])
    spans = time.groupby(np.searchsorted(headers, time.index)).agg(["min", "max"])
    shifts = (spans["max"].shift() + _PAUSE_MS - spans["min"]).fillna(0).cumsum()
    for each in tables:
        each["time_ms"] += shifts.loc[np.searchsorted(headers, each.index)].to_numpy()
    if "trial" not in rows:
        codes, found = pd.factorize(np.searchsorted(headers, rows.index))
        rows["trial"] = pd.Categorical.from_codes(codes, [str(at + 1) for at in range(len(found))])


def _checked_fixations(table: Table, mapping: ColumnMapping) -> pd.DataFrame:
    checks.require_rows(table, "fixations")
    rows = table.rows
    rows["start_ms"] = rows.pop("time_ms")
    if mapping.end:
        rows["end_ms"] = rows.pop("end") * _MS_PER[mapping.time_unit]
    else:
        table.refuse(rows["duration"] < 0, "duration", "is negative. Correct it.")
        duration_ms = rows.pop("duration") * _MS_PER[mapping.duration_unit or mapping.time_unit]
        rows["end_ms"] = rows["start_ms"] + duration_ms
    for name in checks.present(rows, *IDS, "eye"):
        rows[name] = rows[name].astype(object).infer_objects()
    if "eye" in rows:
        # The eye may end a row's type, as in "Fixation L".
        rows["eye"] = eye_names(rows["eye"].str.split().str[-1])
    if "trial" not in rows:
        rows["trial"] = "1"
    headings = table.headings
    times = {"start_ms": headings["time_ms"], "end_ms": headings.get("end") or headings["duration"]}
    table = replace(table, headings=headings | times)
    return checks.checked_fixations(with_whole_scroll(table))


def _has_one_clock(recording: Recording) -> bool:
    """Tell whether the trials follow one another in time, as against each starting anew."""
    starts, ends = (recording.trials[name].to_numpy() for name in ("start_ms", "end_ms"))
    return bool((starts[1:] > (starts[:-1] + ends[:-1]) / 2).all())


def _in_marked_trials(recording: Recording, settings: TrialMessages) -> Recording:
    if len(recording.samples):
        return assembly.with_marked_trials(recording, settings) or recording
    if settings.is_default("start") and not mark_trials(recording.messages, settings).starts:
        return recording
    fixations = recording.fixations
    span_ms = fixations["start_ms"].min(), fixations["end_ms"].max()
    trials = find_trials(recording.messages, settings, span_ms)
    labels = pd.Series(label_trials(middles_ms(fixations), trials)).astype(object).infer_objects()
    return replace(recording, fixations=fixations.assign(trial=labels), trials=trials)


def _mask_lost(table: Table, eye: str, mapping: ColumnMapping) -> None:
    rows = table.rows
    x, y, pupil = (eye + part for part in ("x", "y", "pupil"))
    codes = [code for code in map(as_number, mapping.missing) if code is not None]
    is_lost = rows[x].isin(codes) & rows[y].isin(codes)
    for axis in (x, y):
        is_lost |= rows[axis].isna() | rows[axis].isin([code for code in codes if code])
    if f"{eye}validity" in rows and mapping.min_validity is not None:
        is_lost |= ~(rows.pop(f"{eye}validity") >= mapping.min_validity)
    elif f"{eye}validity" in rows:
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
    is_central = mapping.origin.startswith("centre")
    if mapping.coordinates == "normalised":
        extent = 2 if is_central else 1
        rows[x] *= width / extent
        rows[y] *= height / extent
    if is_central:
        rows[x] += width / 2
        rows[y] += height / 2
    if mapping.origin in ("bottom-left", "centre"):
        rows[y] = height - rows[y]


def _code_key(code: str) -> float | str:
    """Return a key that is the same for 1 and 1.0, Valid and VALID, or true and WAHR."""
    number = as_number(code)
    word = code.casefold()
    return str(BOOLEAN_WORDS.get(word, word)) if number is None else number
