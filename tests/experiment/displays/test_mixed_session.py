"""Every layout with every response in a real window, through a kill, a resume and a replay."""

import math
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from relgaze.data.store import Store
from relgaze.data.store.journal.entries import Kind
from relgaze.data.store.journal.frames import unpack_frames
from relgaze.experiment.responses import Typing
from relgaze.experiment.screens import Screens
from relgaze.workflows.config import load_config
from relgaze.workflows.session import run_session
from tests import forks
from tests.experiment.displays.test_sessions import SIZE, Participant
from tests.experiment.displays.xserver import ended_afterwards, wait_until, x_server
from tests.experiment.mixed_plan import LINES, assert_replayed, plan_session, trial

# The places that are given on each response screen, and the response that they mean.
ANSWERS = {
    "rate_each": ([2, 1, 1], "R|I|I"),
    "choose": ([3], "3"),
    "rate": ([2], "yes"),
    "none": ([], ""),
}
PLAN = [trial(layout, response) for response in ANSWERS for layout in LINES]


class Judge(Participant):
    """Answers lists by keyboard, and the other layouts by mouse."""

    def __init__(self, server, process, study):
        super().__init__(server, process)
        config = load_config(study)
        self.screens = Screens(SIZE, config.page, config.texts)

    def leave(self, *messages):
        for text in messages:
            self.answer(self.screens.message(text), "Return", repr(text))

    def click(self, page, x, y, name):
        screenshot = self.answer(page, "Shift_L", name)
        Image.fromarray(screenshot).save(self.server.folder / f"{name}.png")
        self.server.xdotool("mousemove", round(x), round(y), "click", 1)

    def press(self, page, asking, button, name):
        self.click(page, *np.reshape(asking.buttons[button], (2, 2)).mean(axis=0), name)

    def do_trial(self, planned, n_answers=None):
        page = self.screens.reading(planned)
        for at in range(page.n_screens):
            self.answer(page.screen(at), "Return", f"screen {at} of {planned.item}")
        for at, place in enumerate(ANSWERS[planned.response][0][:n_answers]):
            asking, typing = self.screens.asking(planned, page), Typing.of(planned)
            sentence = at if planned.response == "rate_each" else None
            screen, name = asking.screen_of(sentence), f"{planned.item}-{at}"
            empty = asking.draw(typing, sentence, screen)
            if planned.layout == "list":
                self.answer(empty, f"{place} Return", name)
                continue
            if planned.response == "choose":
                if screen := page.n_screens - 1:
                    self.press(empty, asking, "right", name)
                shown = asking.draw(typing, sentence, screen)
                picked = asking.draw(replace(typing, chosen=[place]), sentence, screen)
                # Where its mark will be, above the request.
                y, x, _ = np.nonzero(np.not_equal(shown.image, picked.image)[:500])
                self.click(shown, np.median(x), np.median(y), name)
            else:
                self.press(empty, asking, place, name)
            typing.click(place)
            self.press(asking.draw(typing, sentence, screen), asking, "return", f"{name}-marked")


def has_judgement(study):
    journals = Store(study).files.folder.glob("journals/*/*.journal")
    frames = [frame for path in journals for frame in unpack_frames(path.read_bytes())[0]]
    return any(frame.kind == Kind.JUDGEMENTS for frame in frames)


@pytest.mark.external
def test_each_layout_and_response_is_answered_killed_resumed_and_replayed(tmp_path):
    study = tmp_path / "study"
    plan_session(study, PLAN, "mouse")
    config = (study / "config.yaml").read_text(encoding="utf-8")
    (study / "config.yaml").write_text(config.replace("every: 2", "every: 99"), encoding="utf-8")
    command = ["-m", "relgaze", "run", "--study", study, "--participant", "P1"]
    command += ["--task", "question", "--tracker", "mouse", "--resume"]

    with x_server(tmp_path, SIZE) as server:
        with ended_afterwards(forks.popen(command, env=server.env)) as process:
            judge = Judge(server, process, study)
            judge.leave("Read.")
            judge.do_trial(PLAN[0], n_answers=1)
            wait_until(lambda: has_judgement(study), "the rating was on disk", process)
            process.kill()
        with ended_afterwards(forks.popen(command, env=server.env)) as process:
            judge = Judge(server, process, study)
            judge.leave(judge.screens.texts.resumed, "Read.")
            for planned in PLAN:
                judge.do_trial(planned)
            judge.leave(judge.screens.texts.end)
            assert process.wait(240) == 0

    run_session(study, "again", recording="P1", headless=True, speed=math.inf)
    store = Store(study)
    sessions = {session.participant: session.read(store.files) for session in store.sessions()}
    stored = sessions["P1"]
    assert list(stored.trials["status"]) == ["interrupted"] + ["complete"] * len(PLAN)
    responses = stored.trials["response"].fillna("")
    assert list(responses[1:]) == [ANSWERS[planned.response][1] for planned in PLAN]
    judged = stored.words.dropna(subset="reader_label").drop_duplicates(["trial", "sentence"])
    by_trial = judged.groupby("trial", observed=True, sort=False)["reader_label"].agg("".join)
    assert list(by_trial) == ["R", *["RII"] * 3, *["IIR"] * 3]
    assert set(stored.samples["scroll_y"].dropna()) == {0, SIZE[1]}
    assert_replayed(stored, sessions["again"])
