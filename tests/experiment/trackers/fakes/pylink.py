"""A fake of SR Research's SDK. Apart from `Host`, each public name is checked against the real."""

import math
import re
import threading
from collections import deque
from pathlib import Path

__version__ = "2.2"

SAMPLE_TYPE = 200
LOSTDATAEVENT = 0x3F
STARTFIX = 7
MISSING_DATA = -32768
TRIAL_OK = 0
TRIAL_ERROR = -1
IN_IDLE_MODE = 1
IN_SETUP_MODE = 2
IN_RECORD_MODE = 4
IN_USER_MENU = 64
IN_DISCONNECT_MODE = 16384
EL_SETUP_MENU_MODE = 3
EL_CALIBRATE_MODE = 11
EL_VALIDATE_MODE = 12
SAMPLE_LEFT = 0x8000
SAMPLE_RIGHT = 0x4000

_host = None
_graphics = None


class Host:
    """The host PC, and the faults that a test can give it."""

    address = "192.0.2.1"  # reserved for documentation

    def __init__(self, now, size_px):
        self.now = now
        self.gaze = (size_px[0] / 2, size_px[1] / 2)
        self.version = "EYELINK CL 5.15"
        self.settings = {"sample_rate": "1000", "binocular_enabled": "YES"}
        self.settings |= {"elcl_select_configuration": "BTABLER"}
        self.settings |= {"remote_distance_warn_range": "450 700"}
        self.settings |= {"generate_default_targets": "NO"}  # as another experiment has left it
        self.refused = set()  # commands that raise
        self.ignored = set()  # commands that give none, and do nothing
        self.latency_ms = 2
        self.drift = 0.0
        self.capacity = math.inf  # of the link's queue
        self.is_connected = True
        self.is_closed = True
        self.is_recording = False
        self.is_silent = False
        self.start_code = 0
        # What the experimenter does on the set-up screen: a calibration's result, or another step.
        self.at_setup = [0]
        self.calibration_message = ""
        self.targets = None  # the settings from which they were last worked out
        self.raw_mode = EL_SETUP_MENU_MODE
        self.menu = None  # the mode that Abort Trial has led to
        self.selection = 0
        self.sticker = (4000, 3000, 6000)  # in remote mode
        self.n_setups = 0
        self.fails_messages = False
        self.transfers = []  # how the next ones go wrong
        self.spoil = lambda sample: [sample]  # what is delivered in a sample's place
        self.taken_ms = []  # on the session's clock, for each sample
        self.queue = deque()
        self.files = {}  # the lines of each, as in its ASC form
        self.open_file = None
        self.senders = []  # the thread and the text of each message
        self._next_ms = 0
        self._lock = threading.RLock()

    def time_ms(self):
        return 5e6 + self.now() * (1 + self.drift)

    def write(self, line):
        if self.open_file:
            self.files[self.open_file].append(line)

    def begin(self):
        self.queue.clear()
        self._next_ms, self.is_recording = math.ceil(self.time_ms()) + 1, True
        eyes = "\t".join(self._eyes())
        self.write(f"START\t{self._next_ms} \t{eyes}\tSAMPLES\tEVENTS")
        self.write(f"SAMPLES\tGAZE\t{eyes}\tRATE\t{self.settings['sample_rate']}.00")
        self.queue.append(STARTFIX)

    def end(self):
        self.catch_up()
        if self.is_recording:
            self.write(f"END\t{math.ceil(self._next_ms)} \tSAMPLES\tEVENTS")
        self.is_recording, self.menu = False, None

    def abort_trial(self):
        with self._lock:
            self.catch_up()
            self.write(f"END\t{math.ceil(self._next_ms)} \tSAMPLES\tEVENTS")
            self.menu, self.is_recording = IN_USER_MENU, False

    def choose(self, item):
        assert self.menu == IN_USER_MENU, "the abort menu is not up"
        if item == "setup":
            self.menu = IN_SETUP_MODE
        else:
            self.selection = {"repeat": 2, "skip": 3, "end": 4}[item]

    def set_up(self):
        _graphics.setup_cal_display()
        for step in self.at_setup:
            if step == "escape":
                raise RuntimeError("Escape key pressed")
            if step == "unplug":
                self.unplug()
                self.reach()
            self.raw_mode = EL_VALIDATE_MODE if step == "validate" else EL_CALIBRATE_MODE
            _graphics.draw_cal_target(*self.gaze)
            self.raw_mode = EL_SETUP_MENU_MODE
            self.calibration_message = (
                "validation_result: 0.31 0.12 -0.05"
                if step == "validate"
                else f"calibration_result: {step}"
            )

    def catch_up(self):
        with self._lock:
            while self.is_recording and self._next_ms + self.latency_ms <= self.time_ms():
                self._take(self._next_ms)
                self._next_ms += 1000 / int(self.settings["sample_rate"])

    def unplug(self):
        self.catch_up()
        self.is_connected = False

    def reach(self):
        assert not self.is_closed, "pylink was called after close(), and might try the network"
        if not self.is_connected:
            raise RuntimeError("Link terminated")
        self.catch_up()
        return self

    def contents(self, name):
        return b"SR_RESEARCH_1000FILE\n" + "\n".join(self.files[name]).encode("ascii")

    def _eyes(self):
        is_binocular = self.settings["binocular_enabled"] == "YES"
        return ["LEFT", "RIGHT"] if is_binocular else [self.settings.get("active_eye", "RIGHT")]

    def _take(self, time_ms):
        (x, y), eyes = self.gaze, self._eyes()
        values = {"LEFT": (x - 1, y, 4000.0), "RIGHT": (x + 1, y, 4100.0)}
        cells = [f"{value:.1f}" for eye in eyes for value in values[eye]]
        self.write("\t".join([str(int(time_ms)), *cells, "." * (1 + 2 * len(eyes))]))
        if self.is_silent or not self.is_connected:
            return
        self.taken_ms.append((time_ms - 5e6) / (1 + self.drift))
        sample = {"time": float(int(time_ms)), "is_half": time_ms % 1 > 0}
        if self.settings["elcl_select_configuration"].startswith("R"):
            sample["sticker"] = self.sticker
        for spoilt in self.spoil(sample | {eye: values[eye] for eye in eyes}):
            if len(self.queue) < self.capacity:
                self.queue.append(spoilt)
            elif self.queue[-1] != LOSTDATAEVENT:
                self.queue.append(LOSTDATAEVENT)


def _made(kind, values):
    """The real classes take dozens of arguments, and only pylink makes them."""
    made = kind()
    made._values = values
    return made


class SampleData:
    def getGaze(self):
        return self._values[:2]

    def getPupilSize(self):
        return self._values[2]


class Sample:
    def getTime(self):
        return self._values["time"]

    def getFlags(self):
        eyes = SAMPLE_LEFT * ("LEFT" in self._values) | SAMPLE_RIGHT * ("RIGHT" in self._values)
        return eyes | 0x0002 * self._values["is_half"]

    def isTarget(self):
        return "sticker" in self._values

    def getTargetX(self):
        return self._values["sticker"][0] if self.isTarget() else MISSING_DATA

    def getTargetY(self):
        return self._values["sticker"][1] if self.isTarget() else MISSING_DATA

    def getTargetDistance(self):
        return self._values["sticker"][2] if self.isTarget() else MISSING_DATA

    def getLeftEye(self):
        return _made(SampleData, self._values["LEFT"]) if "LEFT" in self._values else None

    def getRightEye(self):
        return _made(SampleData, self._values["RIGHT"]) if "RIGHT" in self._values else None


class EyeLink:
    def __init__(self, trackeraddress="100.1.1.1", connect_mode=0):
        if trackeraddress != _host.address or not _host.is_connected:
            raise RuntimeError(f"Could not connect to tracker at {trackeraddress}")
        self._host, self._item, self._reply = _host, None, None
        _host.is_closed = False

    def isConnected(self):
        assert not self._host.is_closed
        return int(self._host.is_connected)

    def getTrackerVersion(self):
        return 3

    def getTrackerVersionString(self):
        return self._host.reach().version

    def trackerTimeUsec(self):
        return self._host.reach().time_ms() * 1000

    def sendCommand(self, command_text):
        host = self._host.reach()
        name, value = re.fullmatch(r"(\w+)[ =]*(.*)", command_text).groups()
        if name in host.refused:
            raise RuntimeError("Unknown Command")
        if name not in host.ignored:
            host.settings[name] = value
        if name == "calibration_type":
            host.targets = dict(host.settings)
        return 0

    def readRequest(self, text):
        self._reply = [self._host.reach().settings.get(text), None]
        return 0

    def readReply(self):
        return self._reply.pop() if self._reply else None

    def sendMessage(self, message_text, offset=0):
        host = self._host.reach()
        if host.fails_messages or len(message_text) > 130 or not message_text.isascii():
            raise RuntimeError("Error sending message")
        host.senders.append((threading.current_thread(), message_text))
        host.write(f"MSG\t{int(host.time_ms())} {message_text}")
        return 0

    def setOfflineMode(self):
        self._host.reach().end()

    def doTrackerSetup(self, width=None, height=None):
        self._host.reach().end()
        self._host.n_setups += 1
        self._host.set_up()

    def getCalibrationResult(self):
        return 1000  # no reply, since the set-up screen has used it up

    def getCalibrationMessage(self):
        return self._host.calibration_message or None

    def getTrackerMode(self):
        return self._host.raw_mode

    def getCurrentMode(self):
        host = self._host
        if not host.is_connected:
            return IN_DISCONNECT_MODE
        return IN_RECORD_MODE if host.is_recording else host.menu or IN_IDLE_MODE

    def userMenuSelection(self):
        selection, self._host.selection = self._host.selection, 0
        return selection

    def startRecording(self, File_samples, File_events, Link_samples, Link_events):
        assert (File_samples, File_events, Link_samples) == (1, 1, 1)
        if not self._host.reach().start_code:
            self._host.begin()
        return self._host.start_code

    def stopRecording(self):
        self._host.reach().end()

    def isRecording(self):
        assert not self._host.menu, "this would freeze the program until the menu is left"
        return TRIAL_OK if self._host.reach().is_recording else TRIAL_ERROR

    def getSampleRate(self):
        return int(self._host.settings["sample_rate"]) if self._item else MISSING_DATA

    def getNextData(self):
        assert not self._host.is_closed
        if not self._host.queue:
            self._host.catch_up()
        if not self._host.queue:
            return 0
        self._item = self._host.queue.popleft()
        return SAMPLE_TYPE if isinstance(self._item, dict) else self._item

    def getFloatData(self):
        return _made(Sample, self._item)

    def openDataFile(self, name):
        host = self._host.reach()
        if not re.fullmatch(r"[A-Z0-9_]{1,8}(\.EDF)?", name) or "open_data_file" in host.refused:
            raise RuntimeError("Syntax error")
        host.open_file, host.files[name] = name, ["** CONVERTED FROM A FAKE"]
        return 0

    def closeDataFile(self):
        self._host.reach().open_file = None
        return 0

    def receiveDataFile(self, src, dest, opt=2):
        host = self._host.reach()
        assert not host.open_file
        contents = host.contents(src)
        fault = host.transfers.pop(0) if host.transfers else None
        if fault == "error":
            raise RuntimeError("File transfer failed")
        written = {"short": contents[:40], "garbled": bytes(len(contents))}.get(fault, contents)
        path = Path(dest)
        if fault != "nothing":
            (path.with_stem(f"{path.stem}_1") if path.exists() else path).write_bytes(written)
        return len(contents)

    def close(self):
        self._host.is_closed = True
        return 0


def openGraphicsEx(eyeCustomDisplay):
    global _graphics  # noqa: PLW0603
    if _graphics:
        raise RuntimeError("A previous EyeLinkCustomDisplay is active")
    _graphics = eyeCustomDisplay


def closeGraphics():
    global _graphics  # noqa: PLW0603
    _graphics = None
