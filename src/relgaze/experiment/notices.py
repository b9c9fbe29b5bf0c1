"""Screens of words that wait for the participant or for the experimenter."""

from collections.abc import Mapping

from relgaze.experiment.loop import Command, FrameLoop, Interruption
from relgaze.experiment.screens import Screens
from relgaze.experiment.trackers.base import View


def tell(loop: FrameLoop, screens: Screens, text: str) -> None:
    """Show a message until Enter, unless it is empty."""
    if text.strip():
        loop.present(View("message", screens.message(text)))
        loop.wait_for("return")


def ask(
    loop: FrameLoop, screens: Screens, text: str, title: str, choices: Mapping[str, str]
) -> Command:
    """Show a screen that only the experimenter's keys can leave, and return the one pressed.

    `title` and `choices` say the same on the monitor page.
    """
    loop.present(View("message", screens.notice(text), notice=text))
    try:
        with loop.asking(title, choices):
            while True:
                loop.frame()
    except Interruption as interruption:
        return interruption.command
