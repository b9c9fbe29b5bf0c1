"""Calling Tobii's SDK, and what to do about each of its errors."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from relgaze.experiment.trackers.base import TrackerError

CHECK_CABLE = "Check its power and its cable, and that Tobii Pro Eye Tracker Manager shows it."
GIVE_LICENCE = (
    "Set tracker.tobii.license_file in config.yaml to a licence from Tobii that is valid for this "
    "tracker's serial number."
)
_ANSWER_WITHIN_S = 30.0
_REMEDIES = {
    "EyeTrackerLicenseError": GIVE_LICENCE,
    "EyeTrackerSavedLicenseFailedToApplyError": (
        "Renew or remove the licence that is saved on it, in Tobii Pro Eye Tracker Manager."
    ),
    "EyeTrackerDisplayAreaNotValidError": "Set up its display in Tobii Pro Eye Tracker Manager.",
}


def ask(doing: str, call: Callable[[], Any]) -> Any:
    """Call the SDK, whose calls have no time-out, and whose errors share no base."""
    answer: Future[Any] = Future()

    def run() -> None:
        try:
            answer.set_result(call())
        except BaseException as error:
            answer.set_exception(error)

    # Not an executor, whose threads would keep the program from ending.
    threading.Thread(target=run, name="tobii-call", daemon=True).start()
    if not wait([answer], _ANSWER_WITHIN_S).done:
        raise TrackerError(f"Cannot {doing} the Tobii: it does not answer. {CHECK_CABLE}")
    try:
        return answer.result()
    except TrackerError:
        raise
    except Exception as error:
        remedy = _REMEDIES.get(type(error).__name__, CHECK_CABLE)
        raise TrackerError(f"Cannot {doing} the Tobii: {error}. {remedy}") from error
