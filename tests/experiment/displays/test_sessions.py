"""Each task through `relgaze run`, in a real window, with a participant played by xdotool."""

import json
import subprocess

import numpy as np
import pytest
import yaml
from PIL import Image, ImageColor

from relgaze.data.store import Store
from relgaze.experiment.responses import Typing
from relgaze.experiment.screens import Screens
from relgaze.stimuli.lists import plan_trials
from relgaze.workflows.config import load_config
from relgaze.workflows.init import init_study
from tests import forks
from tests.experiment.displays.xserver import ended_afterwards, wait_until, x_server

SIZE = (800, 600)
POINTER = (300, 200)
# For the practice trial and each of the others: the keys pressed, and the response that they mean.
ONE_CHOICE = [
    ("3 Return", "3"),
    ("1 0 Return", "10"),
    ("4 BackSpace KP_7 KP_Enter", "7"),
    ("1 1 Return 2 Return", "2"),
]
TWO_CHOICES = [
    ("1 Return 2 Return", "1 2"),
    ("6 Return KP_3 KP_Enter", "6 3"),
    ("4 Return 4 Return 5 Return", "4 5"),
]
ANSWERS = {"question": ONE_CHOICE[:3], "titles": TWO_CHOICES, "search": ONE_CHOICE}


class Participant:
    """Presses keys only once the screen that they answer is up."""

    def __init__(self, server, process):
        self.server, self.process = server, process

    def answer(self, page, keys, what):
        expected = np.asarray(page.image)

        def look():
            screenshot = self.server.screenshot()
            # A few rows tell most screens apart, in a fraction of the time.
            alike = (np.array_equal(screenshot[::n], expected[::n]) for n in (16, 1))
            return screenshot if all(alike) else None

        try:
            screenshot = wait_until(look, f"{what} was on the screen", self.process)
        except AssertionError:
            Image.fromarray(self.server.screenshot()).save(self.server.folder / "instead.png")
            raise
        self.server.xdotool("key", *keys.split())
        return screenshot

    def do(self, study, task):
        """A whole session. Returns a screenshot of each trial's reading."""
        config = load_config(study)
        screens, texts = Screens(SIZE, config.page, config.texts), config.texts
        instructions = screens.message(config.tasks.of(task).instructions)
        self.answer(instructions, "Return", "the instructions")
        self.server.xdotool("mousemove", *POINTER)
        screenshots = []
        plan = plan_trials(study, task, config.tasks, "P01")
        for at, (trial, (keys, _)) in enumerate(zip(plan, ANSWERS[task], strict=True)):
            if notice := {0: texts.practice, 1: texts.main}.get(at):
                self.answer(screens.message(notice), "Return", repr(notice))
            if trial.prompt:
                self.answer(screens.message(trial.prompt), "Return", "the prompt")
            page = screens.reading(trial)
            screenshots.append(self.answer(page, "Return", "the text"))
            typing = Typing(len(trial.lines), trial.n_choices)
            self.answer(screens.response(trial, page, typing), keys, "the request for a response")
        self.answer(screens.message(texts.end), "Return", "the end")
        return screenshots


def assert_ink_lies_in_boxes(screenshot, words, background):
    ink = (screenshot != ImageColor.getrgb(background)).any(axis=2)
    outside = ink.copy()
    for word in words.itertuples():
        box = np.s_[round(word.top) : round(word.bottom), round(word.left) : round(word.right)]
        assert ink[box].any(), f"no ink in the box of {word.text!r}"
        # Boxes tile a line, so only its clear edges show that a box holds one whole word.
        assert not ink[box][[0, -1]].any(), f"{word.text!r} touches the line above or below"
        assert ink[box][:, [0, -1]].sum() <= 3, f"the box of {word.text!r} cuts through letters"
        outside[box] = False
    left = round(words["left"].min())
    assert not outside[:, left:].any()
    # What is left is one number beside each line.
    has_ink = outside.any(axis=1)
    assert (has_ink[1:] & ~has_ink[:-1]).sum() == words["line"].nunique()


@pytest.mark.parametrize("task", ANSWERS)
@pytest.mark.external
def test_a_task_stores_what_was_shown_and_typed(task, tmp_path):
    study = tmp_path / "study"
    init_study(study)
    short = {"tasks": {task: {"practice_trials": 1, "trials": len(ANSWERS[task]) - 1}}}
    (study / "config.yaml").write_text(yaml.safe_dump(short), encoding="utf-8")
    command = ["-m", "relgaze", "run", "--study", study, "--participant", "P01"]
    command += ["--task", task, "--tracker", "mouse", "--json"]

    with x_server(tmp_path, SIZE) as server:
        process = forks.popen(command, env=server.env, stdout=subprocess.PIPE)
        with ended_afterwards(process):
            screenshots = Participant(server, process).do(study, task)
            printed, _ = process.communicate(timeout=240)

    assert process.returncode == 0
    assert json.loads(printed)["status"] == "complete"
    store = Store(study)
    (session,) = store.sessions()
    stored = store.files.read(session.parts)
    assert list(stored.trials["response"]) == [response for _, response in ANSWERS[task]]
    assert list(stored.trials["status"]) == ["practice"] + ["complete"] * (len(screenshots) - 1)
    for trial, screenshot in zip(stored.trials.itertuples(), screenshots, strict=True):
        words = stored.words[stored.words["trial"] == trial.trial]
        assert_ink_lies_in_boxes(screenshot, words, load_config(study).page.background)
        gaze = stored.samples[stored.samples["trial"] == trial.trial]
        assert set(zip(gaze["left_x"], gaze["left_y"], strict=True)) == {POINTER}
        if task == "titles":
            chosen = words.loc[words["label"] == "R", "line"]
            assert set(chosen) == {int(number) for number in trial.response.split()}
