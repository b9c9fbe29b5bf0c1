import math

import pytest
from pydantic import ValidationError

from relgaze.data.screen import Screen
from relgaze.experiment.clock import Clock
from relgaze.experiment.loop import Command, FrameLoop, Interruption
from relgaze.experiment.texts import Texts, fill
from relgaze.experiment.trackers.base import View
from relgaze.experiment.trackers.simulated import SimulatedTracker
from tests.lab import Desk


@pytest.fixture
def loop():
    clock = Clock(math.inf)
    return FrameLoop(Desk(clock, None), SimulatedTracker(clock, Screen(), "P1"), clock, Screen())


def test_the_onset_is_the_flip_and_an_earlier_press_is_no_answer(loop):
    loop.display.typed.append("return")
    assert loop.present(View("blank")) == 100
    assert loop.frame().keys == []


def test_an_experimenters_key_is_not_lost_as_the_screen_changes(loop):
    loop.display.typed.append("f8")
    loop.present(View("blank"))
    with pytest.raises(Interruption) as raised:
        loop.frame()
    assert raised.value.command is Command.QUIT
    assert loop.frame().keys == []


def test_a_translation_may_hold_braces_but_no_unknown_name():
    assert fill(Texts(rest="{done}/{total} :-} {}").rest, done=1, total=2) == "1/2 :-} {}"
    with pytest.raises(ValidationError, match=r"\{tehty\} cannot be filled in"):
        Texts(rest="{tehty}")
