"""Recordings made ready for analysis as an import would, but with nothing stored."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from relgaze.data.frames import TableOrPath, as_file
from relgaze.data.readers import read_recordings
from relgaze.data.readers.refusal import NoRecordingError
from relgaze.data.recording import Recording
from relgaze.data.store.sessions import only_trials, with_additions
from relgaze.errors import InputError
from relgaze.workflows.config import Config
from relgaze.workflows.importing.additions import ADDITIONS_FORMAT, Given, trials_by_participant
from relgaze.workflows.importing.batch import converted_twin, files_in, naming
from relgaze.workflows.importing.identity import bare_name
from relgaze.workflows.importing.scrolling import warn_of_misplaced_scroll


def read_sessions(
    recordings: Sequence[TableOrPath], given: Given, config: Config
) -> list[tuple[str, Recording]]:
    """Read files, folders and DataFrames, and return each participant's share of each recording.

    Unlike an import, it stops at the first file that is damaged.
    """
    sessions = []
    for each in recordings:
        with as_file(each, "recording") as path:
            found = [
                session
                for file in files_in(path, path)
                if file == path or not converted_twin(file)
                for session in _sessions_in(file, given, config, in_folder=file != path)
            ]
            if not found:
                raise InputError(f"The folder {path} holds no recording. Name one that does.")
        sessions += found
    given.warn_of_unused_rows()
    return sessions


def _sessions_in(
    path: Path, given: Given, config: Config, in_folder: bool
) -> Iterator[tuple[str, Recording]]:
    try:
        recordings = read_recordings(path, config.readers, given.screen.completed_by(config.screen))
    except NoRecordingError:
        if in_folder:
            return
        raise
    name, people = bare_name(path), {each.participant for each in recordings if each.participant}
    for recording in recordings:
        with naming(path):
            additions = given.additions(recording, Recording(ADDITIONS_FORMAT), name, people)
            warn_of_misplaced_scroll(whole := with_additions(recording, additions))
            groups = trials_by_participant(recording, additions, name)
        for participant, trials in groups.items():
            yield participant, whole if len(groups) == 1 else only_trials(whole, trials)
