"""Choose the reader for a file by what the file holds. Only BIDS goes by names."""

from pathlib import Path

from pydantic import Field

from relgaze.data.readers import assembly, bids, dataviewer, eyelink, jspsych, mapping, plain, tobii
from relgaze.data.readers.dataviewer_samples import is_sample_report, read_sample_report
from relgaze.data.readers.mappings.matching import match
from relgaze.data.readers.mappings.settings import ColumnMapping
from relgaze.data.readers.mappings.shipped import recognise
from relgaze.data.readers.plausibility import questioned
from relgaze.data.readers.refusal import WHAT_IS_READ, NoRecordingError, no_recording
from relgaze.data.readers.trials import TrialMessages
from relgaze.data.recording import Recording
from relgaze.data.screen import Screen
from relgaze.data.settings import Settings
from relgaze.data.text import Column, find_layout, read_head
from relgaze.data.text.stream import NotTextError


class ReaderSettings(Settings):
    """How recordings are read."""

    trials: TrialMessages = Field(
        default=TrialMessages(), description="The messages that mark trials."
    )
    columns: ColumnMapping | None = Field(
        default=None,
        description="Which column is which, for a tracker that has no reader of its own.",
    )


def read_recordings(
    path: Path | str, settings: ReaderSettings | None = None, screen: Screen | None = None
) -> list[Recording]:
    """The recordings in a file, gzipped or not: at least one, each with samples or fixations.

    Args:
        path: the file.
        settings: which messages mark trials, and any mapping of columns.
        screen: needed, for its size in pixels, where positions are fractions of the screen or do
            not count from its top left.

    Raises:
        InputError: the file is no recording, is damaged, or needs the screen's size.

    Example:
        >>> (recording,) = read_recordings("p01.asc")
        >>> recording.format, recording.screen.size_px
        ('eyelink-asc', (1920, 1080))
    """
    path, settings, screen = Path(path), settings or ReaderSettings(), screen or Screen()
    if bids.is_physio(path):
        return [bids.read_run(path, settings.trials, screen).recording]
    return [questioned(path, each, screen) for each in _read(path, settings, screen)]


def _read(path: Path, settings: ReaderSettings, screen: Screen) -> list[Recording]:
    if eyelink.is_edf(path):
        return [eyelink.read_edf(path, settings.trials)]
    try:
        head = read_head(path)
    except NotTextError as error:
        raise NoRecordingError(f"{error} {WHAT_IS_READ}") from None
    own = match(head, settings.columns) if settings.columns else None
    is_own = own is not None and own.mapping.header
    # Other trackers write lines of MSG too, but only EyeLink starts a file with asterisks.
    if eyelink.is_asc(head) and (head.startswith("**") or not (is_own or recognise(head))):
        return [eyelink.read_asc(path, settings.trials)]

    if own and is_own:
        recordings = mapping.read_matched(path, own, settings.trials, screen)
    elif _has_all(head, plain.sample_columns(head)):
        recordings = assembly.of_samples("plain-samples", plain.read_samples(path))
    elif _has_all(head, plain.FIXATION_COLUMNS):
        return assembly.of_fixations("plain-fixations", plain.read_fixation_table(path))
    elif dataviewer.is_fixation_report(head):
        return dataviewer.read_sessions(path)
    elif is_sample_report(head):
        recordings = read_sample_report(path, settings.trials)
    elif jspsych.is_jspsych(head):
        recordings = jspsych.read_jspsych(path, head, screen)
    elif known := recognise(head):
        format, found = known
        recordings = mapping.read_matched(path, found, settings.trials, screen, format)
    elif tobii.is_sdk_dump(head):
        return tobii.read_sdk_dump(path, settings.trials, screen)
    elif tobii.is_export(head):
        return tobii.read_export(path, settings.trials)
    elif own:
        # Column numbers fit almost any table, so they come after all that headings can show.
        recordings = mapping.read_matched(path, own, settings.trials, screen)
    else:
        raise no_recording(path, head, settings.columns)
    return recordings


def _has_all(head: str, columns: list[Column] | tuple[Column, ...]) -> bool:
    layout = find_layout(head, columns)
    return layout is not None and not layout.lacks(columns)
