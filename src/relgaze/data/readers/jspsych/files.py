"""jsPsych's trials from CSV or JSON, in one form, and split into runs of the experiment."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relgaze.data.limits import MAX_JSON_BYTES
from relgaze.data.text import Column, find_layout, read_table
from relgaze.data.text.layout import heading_key
from relgaze.data.text.stream import is_json, read_whole
from relgaze.errors import InputError, warn

GAZE, TARGETS, INDEX = "webgazer_data", "webgazer_targets", "trial_index"
OFFSETS = "average_offset"

_COLUMNS = (
    Column(GAZE),
    *(
        Column(name, required=False)
        for name in (TARGETS, INDEX, OFFSETS, "trial_type", "time_elapsed", "stimulus", "item")
    ),
)
_OWN_KEY = re.compile(r'"(webgazer_data|trial_index)"\s*:')
_NEXT_VALUE = re.compile(r"[^\s,]")
_NEXT_RESULT = re.compile(r'\n(?=\[\{|\{")')
_MOST_DAMAGED = 100
_EMPTY = (None, "", "null", "undefined", "NA")
_PEOPLE = (
    *("participant", "participantid", "subjectid", "subjid", "prolificpid", "prolificid"),
    *("workerid", "runid"),
)
# In a study of language, these may be a sentence's subject.
_PERHAPS_PEOPLE = ("subject", "subj")


@dataclass(frozen=True, eq=False)
class Trial:
    """What jsPsych saved of one trial.

    Attributes:
        place: the file, and where in it, for messages.
        cells: without those that are empty. In a table they are all text, and lists are JSON.
        result: the number of the JSON array that held it.
    """

    place: str
    cells: dict[str, Any]
    result: int = 0

    def text(self, name: str) -> str | None:
        """Return a value as jsPsych's CSV has it."""
        value = self.cells.get(name)
        if not (value is None or isinstance(value, str)):
            value = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        return value and storable(value.strip())

    def number(self, name: str) -> float | None:
        """Return a value if it is a number that is not negative."""
        text = self.text(name) or ""
        return float(text) if re.fullmatch(r"\d{1,15}(\.\d+)?([eE]\+?0?\d)?", text) else None

    def nested(self, name: str) -> Any:
        """Return a list or an object. Raise `ValueError` or `RecursionError` if it is damaged."""
        value = self.cells.get(name)
        return json.loads(value) if isinstance(value, str) else value


def storable(text: str) -> str:
    """Replace half an emoji, which JavaScript leaves where it cuts a string."""
    return text.encode("utf-8", "replace").decode("utf-8")


def is_jspsych(head: str) -> bool:
    if is_json(head):
        return bool(_OWN_KEY.search(head))
    layout = find_layout(head, _COLUMNS[:1])
    return layout is not None and len(layout.headings) > 1


def read_trials(path: Path, head: str) -> list[Trial]:
    return _read_json(path) if is_json(head) else _read_table(path)


def _read_table(path: Path) -> list[Trial]:
    table = read_table(path, _COLUMNS)
    rows = table.rows.astype(object).fillna("")
    trials = [_trial(f"{path}, line {line}", row) for line, row in rows.to_dict("index").items()]
    for line, trial in zip(rows.index, trials, strict=True):
        if GAZE in trial.cells.values():
            raise InputError(
                f"{path}, line {line}: another header begins here, with other columns. Keep each "
                "participant's table in a file of its own."
            )
    return trials


def _read_json(path: Path) -> list[Trial]:
    """Read an array of trials, or several arrays or trials in a row, as JATOS exports them."""
    trials: list[Trial] = []
    n_arrays = 0
    for line, value in _json_values(path):
        # jsPsych's own collection of data keeps them under this key.
        inner = value.get("trials") if isinstance(value, dict) else value
        values = inner if isinstance(inner, list) else [value]
        is_nested = all(isinstance(each, list) for each in values)
        for array in values if is_nested else [values]:
            n_arrays += len(array) > 1
            trials += [
                _trial(f"{path}, line {line}, entry {number}", cells, n_arrays)
                for number, cells in enumerate(array, start=1)
                if isinstance(cells, dict)
            ]
    return trials


def runs_of(trials: list[Trial]) -> list[tuple[str | None, list[Trial]]]:
    """Split trials into runs of the experiment, each with its participant if one is named."""
    names = {heading_key(name): name for trial in trials for name in trial.cells}
    column = next((names[key] for key in _PEOPLE if key in names), None)
    if column and all(trial.text(column) for trial in trials if GAZE in trial.cells):
        people: dict[str | None, list[Trial]] = {}
        for run in _split(trials):
            # An id may have been added only part of the way through.
            person = next(iter(_values(run, column)), None)
            for trial in run:
                person = trial.text(column) or person
                people.setdefault(person, []).append(trial)
        return [(person, run) for person, own in people.items() for run in _in_order(own)]
    runs = _in_order(trials)
    for key in (*_PEOPLE, *_PERHAPS_PEOPLE):
        found = [_values(run, names[key]) for run in runs] if key in names else []
        if found and max(map(len, found)) == 1:
            return [(next(iter(ids), None), run) for ids, run in zip(found, runs, strict=True)]
    return [(None, run) for run in runs]


def _trial(place: str, cells: dict[str, Any], result: int = 0) -> Trial:
    filled = {storable(name): cell for name, cell in cells.items() if cell not in _EMPTY}
    return Trial(place, filled, result)


def _values(trials: list[Trial], name: str) -> list[str]:
    return list(dict.fromkeys(text for trial in trials if (text := trial.text(name))))


def _in_order(trials: list[Trial]) -> list[list[Trial]]:
    """Return the runs among trials. If no index repeats, they are one, which was sorted anew."""
    indices = {trial.number(INDEX) for trial in trials}
    is_one_array = len({trial.result for trial in trials}) == 1
    if is_one_array and None not in indices and len(indices) == len(trials):
        return [sorted(trials, key=lambda trial: trial.number(INDEX) or 0)]
    return _split(trials)


def _split(trials: list[Trial]) -> list[list[Trial]]:
    """Start a run wherever the index starts again, or else with each array."""
    runs: list[list[Trial]] = []
    last = None
    for trial in trials:
        index = trial.number(INDEX)
        if index is None or last is None:
            is_new = not runs or (trial.result != runs[-1][-1].result)
        else:
            is_new = index <= last
        if is_new:
            runs.append([])
        runs[-1].append(trial)
        last = index if index is not None or is_new else last
    return runs


def _json_values(path: Path) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value with its line. Among several, a damaged one costs only itself."""
    text, decoder = read_whole(path, MAX_JSON_BYTES), json.JSONDecoder()
    at, line, counted, n_damaged = 0, 1, 0, 0
    while found := _NEXT_VALUE.search(text, at):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        try:
            value, at = decoder.raw_decode(text, counted)
        except (ValueError, RecursionError) as error:
            following, n_damaged = _NEXT_RESULT.search(text, counted), n_damaged + 1
            fault = f"{path}, line {line}: the JSON that starts here is damaged ({error})."
            if not (at or following) or n_damaged > _MOST_DAMAGED:
                raise InputError(f"{fault} Export it again.") from None
            warn(f"{fault} It was left out. Export it again if the original is whole.")
            at = following.end() if following else len(text)
        else:
            yield line, value
