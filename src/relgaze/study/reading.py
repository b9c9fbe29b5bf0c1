"""Recordings as a study that is held in memory."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from relgaze.data.frames import TableOrPath
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.settings_file import read_settings
from relgaze.data.store.parts import trial_names
from relgaze.errors import InputError
from relgaze.study.study import Study
from relgaze.workflows.analyzing import Analysis, analysis_in_memory
from relgaze.workflows.config import Config, load_config
from relgaze.workflows.importing.additions import Given, checked_name
from relgaze.workflows.importing.in_memory import read_sessions
from relgaze.workflows.importing.one_file import DEFAULT_TASK


def read(
    recordings: TableOrPath | Sequence[TableOrPath],
    *,
    words: TableOrPath | Sequence[TableOrPath] | None = None,
    trials: TableOrPath | None = None,
    participant: str | None = None,
    task: str | None = None,
    screen_px: tuple[int, int] | None = None,
    screen_cm: tuple[float, float] | None = None,
    distance_cm: float | None = None,
    config: Config | Mapping[str, Any] | str | PathLike[str] | None = None,
) -> Study:
    """Analyse recordings in memory, with the results that `relgaze import` and `analyze` give.

    Args:
        recordings: a file, a folder, or a DataFrame of samples or fixations, or a list of them.
            docs/reference/recordings.md has the formats and the columns.
        words: the word boxes, as a file or a DataFrame, or a list of them. An EyeLink file may
            hold its own.
        trials: a file or a DataFrame of `trial, participant, item` and any further columns.
        participant: whose recordings these are. By default the file says, or else its name.
        task: what the participants did. The default is "reading".
        screen_px, screen_cm: the screen's width and height.
        distance_cm: from the eyes to the screen.
        config: the settings, as a dictionary like config.yaml, as that file, or as its folder.

    Example:
        >>> study = relgaze.read("p01.asc", config={"lines": {"method": "nearest"}})
        >>> study.participants["participant"].tolist()
        ['p01']
        >>> fixations = pd.read_csv("fixations.csv")
        >>> words = relgaze.read(fixations, words="words.csv").words
        >>> float(words["total_time_ms"].max())
        250.0
    """
    stated = {"size_px": screen_px, "size_cm": screen_cm, "distance_cm": distance_cm}
    with _checking("screen"):
        screen = Screen.model_validate(stated)
    settings, named = _settings(config), _several(recordings)
    if not named:
        raise InputError("recordings is empty. Name a file, or check the pattern that found none.")
    with settings.decoding():
        given = Given.read(
            _several(words), trials, checked_name("--participant", participant), screen
        )
        task = checked_name("--task", task) or DEFAULT_TASK
        sessions = [(who, task, each) for who, each in read_sessions(named, given, settings)]
    first = named[0]
    name = "in memory" if isinstance(first, pd.DataFrame) or named[1:] else Path(first).name
    return _InMemory(name, sessions, settings)


class _InMemory(Study):
    """A study that has no folder. Its `path` only names it."""

    def __init__(
        self, name: str, sessions: Sequence[tuple[str, str, Recording]], config: Config
    ) -> None:
        self._listed = [(who, task, len(trial_names(each))) for who, task, each in sessions]
        self._held = analysis_in_memory(sessions, config)
        super().__init__(name)

    @property
    def inputs(self) -> dict[str, Path]:
        return {}

    @contextmanager
    def _analysis(self) -> Iterator[Analysis]:
        yield self._held

    def _folder(self) -> Path:
        raise InputError("These recordings are stored in no study. Import them into one first.")

    def _sessions(self) -> list[tuple[str, str, int]]:
        return self._listed


def _several(given: Any) -> list[TableOrPath]:
    is_one = isinstance(given, str | PathLike | pd.DataFrame) or not hasattr(given, "__iter__")
    return [] if given is None else [given] if is_one else list(given)


def _settings(config: Config | Mapping[str, Any] | str | PathLike[str] | None) -> Config:
    if isinstance(config, str | PathLike):
        path = Path(config)
        return load_config(path) if path.is_dir() else read_settings(path, Config)
    with _checking("config"):
        return Config.model_validate(config or {})


@contextmanager
def _checking(argument: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(part for part in fault["loc"] if isinstance(part, str))
        name = place.replace("size", "screen") if argument == "screen" else f"config, at {place}"
        raise InputError(f"{name}: {fault['msg']}, and {fault['input']!r} was given.") from None
