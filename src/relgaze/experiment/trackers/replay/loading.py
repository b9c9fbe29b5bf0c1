"""From what `--recording` names to a replay."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter

from relgaze.data.files import text_name
from relgaze.data.readers import ReaderSettings, read_recordings
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.store import PartFiles, Session, Store
from relgaze.data.store.screens import read_screen
from relgaze.errors import InputError, unknown_choice, warn
from relgaze.experiment.displays.headless import DEFAULT_SIZE_PX
from relgaze.experiment.trackers.replay.script import Replay, ReplayStep, Row, steps_of
from relgaze.stimuli.pages import draw_boxes
from relgaze.stimuli.style import PageStyle
from relgaze.stimuli.trial import Page, PlannedTrial

_FILE_TASK = "reading"
_LARGEST_PAGE_PX = 8192


def load_replay(
    store: Store | None,
    recording: str,
    task: str | None,
    reader_settings: ReaderSettings,
    style: PageStyle,
    screen: Screen | None = None,
) -> Replay:
    """Load the replay of a participant in `store`, or else of a file.

    Args:
        recording: "P01" for their latest session that is no replay, "P01#2" for their second,
            "FILE" for all of its recordings in turn, or "FILE#NAME" for one of them.
        task: which of the participant's tasks, if they have several. A file is stored under it.
        screen: from config.yaml, for whatever the recording does not say.
    """
    screen = screen or Screen()
    sessions = store.sessions() if store else []
    name, _, which = recording.rpartition("#")
    for whole, part in ((recording, ""), (name, which)):
        if store and (theirs := [each for each in sessions if each.participant == whole]):
            return _of_session(store.files, _choose_session(theirs, task, part), style, screen)
        # Path.is_file raises on a name that the system does not allow.
        if os.path.isfile(whole):  # noqa: PTH113
            found = read_recordings(whole, reader_settings, screen)
            return _of_file(Path(whole), found, part, task or _FILE_TASK, style, screen)
    if os.path.isdir(recording):  # noqa: PTH112
        raise InputError(f"--recording {recording} is a folder. Name one file in it.")
    if people := list(dict.fromkeys(session.participant for session in sessions)):
        raise InputError(f"--recording: {unknown_choice('file or participant', recording, people)}")
    raise InputError(
        f"--recording: there is no file {recording!r}, and the study has no sessions. "
        "Name a recording's file, or another study with --study."
    )


def _choose_session(theirs: Sequence[Session], task: str | None, number: str) -> Session:
    participant = theirs[0].participant
    if number:
        numbers = [str(session.number) for session in theirs]
        if number not in numbers:
            raise InputError(f"{participant}: {unknown_choice('session', number, numbers)}")
        theirs = [theirs[numbers.index(number)]]
    tasks = sorted({session.task for session in theirs})
    if task is not None and task not in tasks:
        raise InputError(
            f"{participant} has no session{f' {number}' if number else ''} of the task {task!r}, "
            f"only of: {', '.join(tasks)}. Change --task, or leave it out."
        )
    fitting = [session for session in theirs if task in (None, session.task)]
    fitting = [session for session in fitting if session.trials] or fitting
    fitting = [session for session in fitting if session.source != "replay"] or fitting
    if len(tasks := sorted({session.task for session in fitting})) > 1:
        raise InputError(
            f"{participant} has sessions of several tasks: {', '.join(tasks)}. Pick one with "
            f"--task, or by its number, as in --recording {participant}#{fitting[-1].number}."
        )
    if len(fitting) > 1:
        warn(
            f"{participant} has {len(fitting)} sessions of {tasks[0]!r}, and the last is replayed. "
            f"For another, give its number, as in --recording {participant}#{fitting[0].number}."
        )
    return fitting[-1]


def _of_session(files: PartFiles, session: Session, style: PageStyle, screen: Screen) -> Replay:
    recording = session.read(files, ("samples", "fixations", "trials", "words", "messages"))
    screen = recording.screen.outranking(screen)
    size_px = _page_size(screen, [recording])
    is_ours = session.source != "imported"
    draw = partial(_page, files if is_ours else None, size_px, style)
    stored = session.provenance.get("plan")
    plan = TypeAdapter(list[PlannedTrial]).validate_python(stored) if is_ours and stored else []
    steps = tuple(steps_of(recording, session.title, draw, is_ours, plan))
    facts, kept = _facts(session.title, recording), {"plan": stored} if plan else {}
    return _checked(Replay(screen, size_px, session.task, steps, facts, kept))


def _of_file(
    path: Path, found: list[Recording], which: str, task: str, style: PageStyle, screen: Screen
) -> Replay:
    file = text_name(path)
    names = [each.name or str(number) for number, each in enumerate(found, start=1)]
    if len(set(names)) < len(names):
        names = [str(number) for number in range(1, len(found) + 1)]
    if which:
        if which not in names:
            raise InputError(f"{file}: {unknown_choice('recording', which, names)}")
        found, names = [found[names.index(which)]], [which]
    if len(found) > 1:
        several = f"{file} holds {len(found)} recordings"
        remedy = f'To replay one, name it, as in --recording "{path}#{names[0]}".'
        if len({each.screen.outranking(screen) for each in found}) > 1:
            raise InputError(f"{several}, made on different screens. {remedy}")
        warn(f"{several}, which are replayed in turn as one participant's. {remedy}")
    screen = found[0].screen.outranking(screen)
    size_px = _page_size(screen, found)
    steps: list[ReplayStep] = []
    for name, recording in zip(names, found, strict=True):
        for step in steps_of(recording, file, partial(_page, None, size_px, style), False):
            own = f"{name}/{step.name}" if len(found) > 1 else step.name
            steps.append(replace(step, name=own, row={**step.row, "trial": own}))
    facts = _facts(f"{file}#{which}" if which else file, found[0])
    return _checked(Replay(screen, size_px, task, tuple(steps), facts))


def _checked(replay: Replay) -> Replay:
    if not replay.steps:
        raise InputError(
            f"{replay.facts['replay_of']} has no trial to replay. Choose another --recording."
        )
    return replay


def _facts(title: str, recording: Recording) -> dict[str, str]:
    kept = {
        key: recording.facts[key] for key in ("rate_hz", "pupil_unit") if key in recording.facts
    }
    return {"model": "replay", "replay_of": title, **kept}


def _page_size(screen: Screen, recordings: Sequence[Recording]) -> tuple[int, int]:
    if screen.size_px:
        return screen.size_px
    corners = [each.words[["right", "bottom"]].max() for each in recordings if len(each.words)]
    needed = pd.DataFrame([DEFAULT_SIZE_PX, *map(tuple, corners)]).max()
    width, height = (2 * math.ceil(min(side, _LARGEST_PAGE_PX) / 2) for side in needed)
    return width, height


def _page(
    files: PartFiles | None,
    size_px: tuple[int, int],
    style: PageStyle,
    row: Row,
    words: pd.DataFrame,
) -> Page:
    if files and "screen" in row:
        try:
            image = read_screen(files, row["screen"])
            return Page(image, words, max(image.height // size_px[1], 1))
        except InputError as error:
            warn(f"{error} Trial {row['trial']!r} is drawn from its word boxes instead.")
    width, height = size_px
    # Only our own pages go on below the screen.
    n_screens = int(words["top"].max() // height) + 1 if files and len(words) else 1
    return Page(draw_boxes(words, (width, n_screens * height), style).image, words, n_screens)
