"""A study's config.yaml. Each section is defined beside the code that uses it."""

from pathlib import Path

from relgaze.analysis.fixations import FixationSettings
from relgaze.analysis.lines import LineSettings
from relgaze.analysis.measures import MeasureSettings
from relgaze.data.readers import ReaderSettings
from relgaze.data.screen import Screen
from relgaze.data.settings import Settings
from relgaze.data.settings_file import read_settings
from relgaze.errors import InputError
from relgaze.experiment.calibration.settings import CalibrationSettings
from relgaze.experiment.displays.settings import DisplaySettings
from relgaze.experiment.texts import Texts
from relgaze.experiment.trackers.settings import TrackerSettings
from relgaze.stimuli.settings import PageStyle, TaskSettings

CONFIG_NAME = "config.yaml"


class Config(Settings):
    """All of a study's settings."""

    screen: Screen = Screen()
    tracker: TrackerSettings = TrackerSettings()
    display: DisplaySettings = DisplaySettings()
    page: PageStyle = PageStyle()
    calibration: CalibrationSettings = CalibrationSettings()
    tasks: TaskSettings = TaskSettings()
    texts: Texts = Texts()
    readers: ReaderSettings = ReaderSettings()
    fixations: FixationSettings = FixationSettings()
    lines: LineSettings = LineSettings()
    measures: MeasureSettings = MeasureSettings()


def load_config(folder: Path | str) -> Config:
    """The settings of the study in `folder`, or the defaults if it has no config.yaml."""
    if not Path(folder).is_dir():
        raise InputError(f"There is no folder {folder}. Check the name given with --study.")
    path = Path(folder) / CONFIG_NAME
    return read_settings(path, Config) if path.exists() else Config()
