"""examples/closed_loop.py with the simulated tracker, in a real PsychoPy window."""

import json

import numpy as np
import pytest
from PIL import Image

import relgaze
from relgaze.data.store import Store
from relgaze.data.store.screens import read_screen
from tests import forks
from tests.conftest import ROOT
from tests.experiment.displays.xserver import x_server

pytestmark = pytest.mark.external

SIZE = (800, 480)
SETTINGS = (
    "screen: {size_px: [800, 480], size_cm: [35, 21], distance_cm: 60}\ncalibration: {points: 5}"
)
# Runs the example as it is, but for a hook that copies the X server's screen at each onset.
WATCHED = """
import json, runpy, shutil, sys
from pathlib import Path
from relgaze import kit
from tests import forks

forks.fork_side_processes()
example, folder = runpy.run_path(sys.argv.pop(1)), Path(sys.argv.pop(1))

def look(event):
    if event.view == "reading":
        (folder / event.trial).mkdir()
        shutil.copy(folder / "Xvfb_screen0", folder / event.trial)

def state(window):
    handlers = len(window.winHandle._event_stack) - window.winHandle._event_stack.count({})
    return [window.units, str(window.color), window.mouseVisible, window._closed, handlers]

class Watched(kit.Experiment):
    def __init__(self, *given, **options):
        super().__init__(*given, hook=look, **options)
        self.before = state(self.window)

    def __exit__(self, *given):
        super().__exit__(*given)
        links = {page: list(own.values()) for page, own in example["PAGES"].items()}
        seen = {"before": self.before, "after": state(self.window), "links": links}
        (folder / "seen.json").write_text(json.dumps(seen))

kit.Experiment = Watched
kit.experiment.UNWATCHED_FRAME_MS = 500  # each frame costs much without a graphics card
example["main"]()
"""


def test_gaze_picks_each_next_page_on_the_script_s_own_window(tmp_path):
    (study := tmp_path / "study").mkdir()
    (study / "config.yaml").write_text(SETTINGS, encoding="utf-8")
    script = ["-c", WATCHED, ROOT / "examples/closed_loop.py", tmp_path]
    with x_server(tmp_path, SIZE) as server:
        words = [*script, study, "S01", "--tracker", "simulated", "--speed", "inf"]
        ended = forks.run(words, env=server.env)
    assert ended.returncode == 0, ended.stderr.decode()
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert seen["after"] == seen["before"]
    assert seen["after"][0] == "height"

    results = relgaze.Study(study)
    items = results.trials["item"].tolist()
    assert results.trials["chosen_by"].tolist() == ["script", "gaze", "gaze"]
    predicted = results.predict()
    for at in (0, 1):
        ranked = predicted[predicted["item"] == items[at]].sort_values("p_I")["sentence"]
        links = [seen["links"][items[at]][sentence - 1] for sentence in ranked]
        assert items[at + 1] == next(link for link in links if link not in items[: at + 1])

    store = Store(study)
    recording = store.sessions()[0].read(store.files)
    for name, digest in recording.trials[["trial", "screen"]].to_numpy():
        server.folder = tmp_path / name
        shown = server.screenshot()
        Image.fromarray(shown).save(tmp_path / f"page-{name}.png")
        page = np.asarray(read_screen(store.files, digest).convert("RGB"))
        # Only the script's own footer is not on the stored page.
        assert np.array_equal(shown[:432], page[:432])
        assert not np.array_equal(shown[432:], page[432:])
