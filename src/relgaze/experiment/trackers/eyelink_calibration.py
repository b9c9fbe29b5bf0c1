"""The targets that an EyeLink's host is to show, and its verdict on a calibration."""

import re
from collections.abc import Iterator
from typing import Any

from relgaze.experiment.trackers.base import CalibrationScreen

_LAYOUTS = (3, 5, 9, 13)
# Good, and poor but in force. -1 is a failure, and 27 is Escape.
_TOOK_EFFECT = (0, 1)


def is_remote(mount: str) -> bool:
    """Say whether the host's name for a mount, such as RTABLER, is one with a free head."""
    return bool(re.search(r"RB?TABLE", mount.upper()))


def calibration_type(n_points: int, mount: str) -> str:
    """Name the host's layout nearest to ours. SR Research advises against HV9 in remote mode."""
    n_points = min(_LAYOUTS, key=lambda n: abs(n - n_points))
    return "HV13" if n_points == 9 and is_remote(mount) else f"HV{n_points}"


def placing_commands(stage: CalibrationScreen) -> Iterator[str]:
    """Yield the commands that make the host spread its own targets over the same area as ours."""
    # Another experiment's own targets stay on the host until it is restarted.
    yield "generate_default_targets = YES"
    across, down = (
        (max(places) - min(places)) / size
        for places, size in zip(zip(*stage.points, strict=True), stage.display.size_px, strict=True)
    )
    for kind in "calibration", "validation":
        yield f"{kind}_area_proportion = {across:.2f} {down:.2f}"


class CalibrationWatch:
    """Follows one visit to the host's set-up screen, to learn how its last calibration ended.

    `doTrackerSetup` uses up the result code, which leaves only the host's last message. That may be
    from an earlier visit, and a validation overwrites it, so it is also read at each target.
    """

    def __init__(self, pylink: Any, host: Any) -> None:
        self._pylink, self._host = pylink, host
        self._earlier = self.message()
        self._has_begun = False
        self._result: int | None = None

    def message(self) -> str:
        return (self._host.getCalibrationMessage() or "").strip()

    def on_target(self) -> None:
        if self._host.getTrackerMode() == self._pylink.EL_CALIBRATE_MODE:
            self._has_begun, self._result = True, None
        else:
            self._read_result()

    def outcome(self) -> str:
        """Return "passed", "failed" or "skipped"."""
        self._read_result()
        if self._result in _TOOK_EFFECT:
            return "passed"
        return "failed" if self._has_begun or self._result is not None else "skipped"

    def _read_result(self) -> None:
        message = self.message()
        result = re.match(r"calibration_result:\s*(-?\d+)", message)
        if result and (self._has_begun or message != self._earlier):
            self._result = int(result[1])
