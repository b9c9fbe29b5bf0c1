"""The signals that tell a program to end: Ctrl-C, `kill`, a closed terminal and Ctrl-Break."""

import signal

ENDING_SIGNALS = tuple(
    each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
)
