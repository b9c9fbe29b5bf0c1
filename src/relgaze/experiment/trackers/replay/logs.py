"""What a session's messages say of each trial: when its pages turned, and how it was answered."""

from dataclasses import dataclass, field

import pandas as pd

from relgaze.experiment.displays.base import Key


@dataclass
class TrialLog:
    """The screens of one trial, from the onset of its text.

    Attributes:
        onsets_ms: when each screen of the text appeared.
        answers: the keys and clicks on each response screen, timed from that screen's onset.
    """

    onsets_ms: list[float] = field(default_factory=list)
    answers: list[list[Key]] = field(default_factory=list)


def logs_by_start(messages: pd.DataFrame) -> dict[float, TrialLog]:
    """Return each trial's log, under the time at which its text appeared."""
    logs: dict[float, TrialLog] = {}
    log, shown, shown_ms = TrialLog(), "", 0.0
    for time_ms, text in messages.reindex(columns=["time_ms", "text"]).itertuples(index=False):
        event, _, name = str(text).partition(" ")
        if event == "key" and shown == "response":
            log.answers[-1].append(Key(name, time_ms - shown_ms))
        elif event == "onset":
            if name == "reading":
                if shown != "reading":
                    log = logs[time_ms] = TrialLog()
                log.onsets_ms.append(time_ms)
            elif name == "response":
                log.answers.append([])
            shown, shown_ms = name, time_ms
        elif text == "resumed":  # A kill leaves its last screen without an end.
            shown = ""
    return logs
