"""SR Research's EyeLink trackers, through `pylink`. This has only met a fake device."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from relgaze.data.arrays import Floats
from relgaze.data.screen import Screen
from relgaze.errors import warn
from relgaze.experiment.clock import Clock
from relgaze.experiment.displays.base import Display, Key
from relgaze.experiment.loop import Command
from relgaze.experiment.trackers import eyelink_file
from relgaze.experiment.trackers.base import CalibrationScreen, Head, TrackerError, View
from relgaze.experiment.trackers.device import DeviceTracker
from relgaze.experiment.trackers.eyelink_calibration import (
    CalibrationWatch,
    calibration_type,
    is_remote,
    placing_commands,
)
from relgaze.experiment.trackers.eyelink_graphics import calibration_graphics
from relgaze.experiment.trackers.eyelink_link import HostLink
from relgaze.experiment.trackers.eyelink_messages import OFFSET, ONSET, interest_areas, trial_end
from relgaze.experiment.trackers.sdk import import_sdk, printing_to_stderr
from relgaze.experiment.trackers.settings import EyeLinkSettings

__all__ = ["EyeLinkSettings", "EyeLinkTracker"]

_INSTALL = (
    "Run `pip uninstall pylink` if you have that unrelated package, and then, under Python 3.10 "
    'or 3.11, `pip install ".[lab,eyelink]"` '
    "in relgaze's folder, which brings sr-research-pylink."
)
_RUNTIME = "Microsoft's Visual C++ 2008 Redistributable (x64)"
_CHECK = (
    "Check that the host PC is running the EyeLink program, that the Ethernet cable is in, and "
    "that this computer has a fixed address on the host's network."
)
# The host's parser needs gaze on both sides of a trial to find its first and last events.
_MARGIN_MS = 100
_BEFORE_CLOSING_FILE_MS = 500
_REPLY_WITHIN_MS = 200
# The sticker's place in the camera's picture runs from 0 to this.
_PICTURE = 10_000


class EyeLinkTracker(DeviceTracker):
    """An EyeLink, which also records to an EDF file. Pupils are diameters in the camera's units."""

    source = "eyelink"
    device_name = "EyeLink"

    def __init__(self, clock: Clock, screen: Screen, settings: EyeLinkSettings) -> None:
        super().__init__(clock, screen)
        self.settings = settings
        self._pylink: Any = None
        self._host: Any = None
        self._link: HostLink
        self._folder = Path()
        self._file: str | None = None
        self._trial: str | None = None
        self._is_reading = self._has_paused = False
        self._range_mm: list[int] = []

    def open(self, display: Display, folder: Path) -> Mapping[str, str]:
        # Without an address, pylink would pick one.
        if not (address := self.settings.address):
            raise TrackerError(
                "The EyeLink's address is not set. In config.yaml, set tracker.eyelink.address to "
                "the host PC's, which is 100.1.1.1 unless your lab has changed it."
            )
        self._pylink = import_sdk("pylink", _INSTALL, _RUNTIME)
        if not hasattr(self._pylink, "EyeLink"):
            raise TrackerError(f"The installed pylink is not SR Research's. {_INSTALL}")
        with _asking(f"connect to the EyeLink at {address}"), printing_to_stderr():
            self._host = self._pylink.EyeLink(address)
        self._link = HostLink(self._pylink, self._host, self.clock, self._note)
        self._folder, self._is_open = folder, True
        try:
            with _asking("set up the EyeLink"):
                return self._set_up(display.size_px)
        except BaseException:
            self._disconnect()
            raise

    def calibrate(self, stage: CalibrationScreen) -> bool:
        """Hand over to the host's set-up screen, until the experimenter leaves it."""
        self._check()
        with _asking("calibrate the EyeLink"):
            self._host.setOfflineMode()
            self._link.forget_abort()
            for command in placing_commands(stage):
                self._try_command(command)
            # Last, since this is what makes the host work out its targets.
            layout = calibration_type(len(stage.points), self._read_mount())
            self._command(f"calibration_type = {layout}")
            watch = CalibrationWatch(self._pylink, self._host)
            self._run_set_up_screen(stage.display, watch)
            self._collect()
            self._check()
            outcome = watch.outcome()
            self._note(f"host calibration {outcome} {layout} {watch.message()}".strip())
            self._host.setOfflineMode()
            self._read_mount()  # which can be changed on that screen
        return outcome == "passed"

    def head(self) -> Head | None:
        """In remote mode and while recording, give the forehead sticker's place for both eyes."""
        if not self._is_open or not (sticker := self._link.sticker()):
            return None
        if self._pylink.MISSING_DATA in sticker:
            return Head(None, None, math.nan, math.nan)
        x, y, distance_mm = sticker[0] / _PICTURE, sticker[1] / _PICTURE, sticker[2] / 10
        near, far = self._range_mm or (math.nan, math.nan)
        return Head((1 - x, y), (1 - x, y), (distance_mm - near) / (far - near), distance_mm)

    def keys(self) -> list[Key]:
        """Turn the host's Abort Trial into a pause, and the choice in its menu into our key."""
        if not (self._is_open and self._link.is_aborted):
            return []
        command = self._link.take_choice()
        if not command and self._is_recording and not self._has_paused:
            command = Command.PAUSE
        self._has_paused = True
        return [Key(command.value, self.clock.now())] if command else []

    def start(self, trial: str | None) -> None:
        self._check()
        with self._recording_step():
            self._host.setOfflineMode()
            if trial is not None:
                self._link.send(f"TRIALID {trial}")
            self._trial, self._has_paused = trial, False
            status = re.sub(r"[^\w -]", "", f"Trial {trial}" if trial else "Validation", flags=re.A)
            self._try_command(f"record_status_message '{status[:60]}'")
            self._begin_stream(0)
            if code := self._host.startRecording(1, 1, 1, 1):
                raise RuntimeError(f"it did not start recording, with error {code}")
            self._link.start()
            self._await_stream(_MARGIN_MS)
            # The rate is known once a sample has been read, and can be changed on the host.
            if (rate_hz := self._link.rate_hz()) > 0:
                self._interval_ms = 1000 / rate_hz
            self._note(f"recording at {rate_hz} Hz")

    def show(self, view: View, flip_ms: float) -> float:
        # A screen may have taken the pause key for something else, and gone on without gaze.
        self._has_paused = False
        if self._trial is None or not self._is_open:
            return flip_ms
        was_reading, self._is_reading = self._is_reading, view.kind == "reading"
        if was_reading and not self._is_reading:
            self._link.send(OFFSET, flip_ms)
        elif self._is_reading and not was_reading:
            self._link.send(ONSET, flip_ms)
            # An EDF has one set of boxes a trial, and would give later screens the first's words.
            if view.page and view.page.n_screens == 1:
                self._link.post(interest_areas(view.page.words))
        if self._is_reading and view.page and view.page.n_screens > 1:
            self._link.send(f"SCREEN {view.screen + 1} OF {view.page.n_screens}", flip_ms)
        return flip_ms

    def close(self) -> None:
        if not self._is_open:
            return
        try:
            self._link.stop()
            self._collect()
            self._fetch_file()
        finally:
            self._disconnect()

    def _set_up(self, size_px: tuple[int, int]) -> dict[str, str]:
        host, settings = self._host, self.settings
        model = host.getTrackerVersionString().strip()
        version = re.search(r"(\d+)\.\d+", model)
        has_target = host.getTrackerVersion() >= 3 and version and int(version[1]) > 3
        samples = "LEFT,RIGHT,GAZE,GAZERES,AREA,STATUS" + (",HTARGET" if has_target else "")
        events = "LEFT,RIGHT,FIXATION,SACCADE,BLINK"
        corners = f"0 0 {size_px[0] - 1} {size_px[1] - 1}"
        host.setOfflineMode()
        self._command(f"file_event_filter = {events},MESSAGE,BUTTON,INPUT")
        self._command(f"link_event_filter = {events}")
        self._command(f"file_sample_data = {samples},HREF,PUPIL,BUTTON,INPUT")
        self._command(f"link_sample_data = {samples}")
        self._command(f"screen_pixel_coords = {corners}")
        self._command("pupil_size_diameter = YES")
        if settings.eyes:
            self._command(f"binocular_enabled = {'YES' if settings.eyes == 'both' else 'NO'}")
        if settings.eyes in ("left", "right"):
            self._command(f"active_eye = {settings.eyes.upper()}")
        if settings.rate_hz:
            self._command(f"sample_rate = {settings.rate_hz}")
        rate_hz = next(iter(self._read_numbers("sample_rate")), None)
        if settings.rate_hz and rate_hz and rate_hz != settings.rate_hz:
            raise TrackerError(
                f"The EyeLink stays at {rate_hz} Hz. Set tracker.eyelink.rate_hz to a rate that "
                f"its mount and licence allow, which {settings.rate_hz} is not."
            )

        name = eyelink_file.fresh_name()
        if refusal := self._refusal(host.openDataFile, name):
            raise TrackerError(
                f"The EyeLink's host PC cannot make the file {name} ({refusal}). Check that its "
                "disk is not full."
            )
        self._file = name
        self._note(f"edf file {name}")
        self._try_command("add_file_preamble_text 'RECORDED BY relgaze'")
        self._link.send(f"DISPLAY_COORDS {corners}")
        rate_hz = rate_hz or settings.rate_hz
        return {
            "model": model,
            "sdk": f"pylink {self._pylink.__version__}",
            **({"rate_hz": str(rate_hz)} if rate_hz else {}),
            "pupil_measure": "diameter",
            "edf_file": name,
        }

    def _run_set_up_screen(self, display: Display, watch: CalibrationWatch) -> None:
        with (
            calibration_graphics(self._pylink, self._host, display, watch.on_target),
            printing_to_stderr(),
        ):
            # Escape is one such refusal, and only leaves the screen.
            if refusal := self._refusal(self._host.doTrackerSetup):
                self._note(f"host set-up left: {refusal}")

    def _refusal(self, call: Callable[..., int | None], *arguments: str) -> str | None:
        """Return why a host that is still connected refused a call, or None if it did not.

        pylink raises the same error for a refusal as for a broken link, and returns some as codes.
        """
        try:
            code = call(*arguments)
        except RuntimeError as error:
            if not self._host.isConnected():
                raise
            return str(error).strip()
        return f"error {code}" if code else None

    def _command(self, command: str) -> None:
        if refusal := self._refusal(self._host.sendCommand, command):
            raise TrackerError(
                f"The EyeLink refused `{command}` ({refusal}). Check that its model and mount "
                "allow what tracker.eyelink asks for in config.yaml."
            )

    def _try_command(self, command: str) -> None:
        """Send a command that a session can do without."""
        try:
            self._command(command)
        except (TrackerError, RuntimeError):
            self._note(f"command refused: {command}")

    def _read_mount(self) -> str:
        """Return the host's name for its mount, and learn the distances that remote mode allows."""
        mount = self._read_setting("elcl_select_configuration")
        limits = self._read_numbers("remote_distance_warn_range") if is_remote(mount) else []
        self._range_mm = limits if len(limits) == 2 and limits[0] < limits[1] else []
        return mount

    def _read_numbers(self, name: str) -> list[int]:
        return [int(number) for number in re.findall(r"(\d+)(?:\.\d*)?", self._read_setting(name))]

    def _read_setting(self, name: str) -> str:
        """Return a setting as the host words it, or "" if it does not answer."""
        self._host.readRequest(name)
        for _ in range(_REPLY_WITHIN_MS // 10):
            if reply := self._host.readReply():
                return reply
            self.clock.sleep(10)
        return ""

    @contextmanager
    def _recording_step(self) -> Iterator[None]:
        """After an error of pylink's here, the host's state is unknown, so it counts as lost."""
        try:
            yield
        except RuntimeError as error:
            self._fail(str(error))
            self._check()

    def _stop_recording(self, variables: Mapping[str, str]) -> None:
        with self._recording_step():
            self._collect()
            is_aborted = self._link.is_aborted
            if is_aborted and variables.get("status") in ("complete", "practice"):
                warn(
                    f"Trial {self._trial} was aborted on the EyeLink's host, and has no gaze from "
                    "then on. Leave it out, or show it again."
                )
            self._link.flush()
            self._await_stream(_MARGIN_MS)
            result = self._pylink.TRIAL_ERROR if is_aborted else self._pylink.TRIAL_OK
            self._end_recording(variables, result)

    def _end_recording(self, variables: Mapping[str, str], result: int) -> None:
        self._link.stop()
        self._is_recording = self._is_reading = False
        if not self._link.is_aborted:  # it has stopped, and this would close its menu
            self._host.stopRecording()
        self._collect()
        if self._trial is not None:
            self._trial = None
            self._link.post(trial_end(variables, result))
            self._link.flush()

    def _fetch_file(self) -> None:
        assert self._file
        try:
            if not self._host.isConnected():
                raise RuntimeError("the connection is broken")
            if self._is_recording:
                with suppress(RuntimeError):
                    self._end_recording({}, self._pylink.TRIAL_ERROR)
            self._host.setOfflineMode()
            self.clock.sleep(_BEFORE_CLOSING_FILE_MS)
            if code := self._host.closeDataFile():
                raise RuntimeError(f"the host could not close it, with error {code}")
            copy = eyelink_file.fetch(self._host, self._file, self._folder)
        except (OSError, RuntimeError) as error:
            self._note(f"edf file not fetched {self._file}: {error}")
            raise TrackerError(
                f"The EyeLink's own file could not be fetched: {error}. {self._by_hand()}"
            ) from error
        self._note(f"edf file fetched {copy.name}")

    def _disconnect(self) -> None:
        self._is_open = self._is_recording = False
        with suppress(RuntimeError), printing_to_stderr():
            self._host.close()

    def _receive(self) -> Floats:
        rows, fault = self._link.receive()
        if fault:
            self._fail(fault)
        return rows

    def _read_clock_ms(self) -> float:
        return self._link.time_ms()

    def _is_halted(self) -> bool:
        return self._link.is_aborted

    def _remedy(self) -> str:
        return _CHECK

    def _by_hand(self) -> str:
        return (
            f"It is still on the host PC. Leave the EyeLink program there, find {self._file} in "
            f"the File Manager's data folder, and copy it to {self._folder}."
        )


@contextmanager
def _asking(doing: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise TrackerError(f"Cannot {doing}: {error}. {_CHECK}") from error
