"""Add a tiny study in today's store format to tests/fixtures/studies. None is ever replaced.

Run it after raising the store's FORMAT_VERSION: python -m scripts.study_fixture
"""

import json
import math
import sys
import tempfile
from contextlib import suppress
from functools import partialmethod
from pathlib import Path
from unittest.mock import patch
from zipfile import ZIP_LZMA, ZipFile

from relgaze.cli import main
from relgaze.data.store import Store
from relgaze.data.store.database import FORMAT_VERSION
from relgaze.experiment.trackers.simulated import SimulatedTracker
from relgaze.workflows.corrections import Corrections
from relgaze.workflows.session import run_session
from tests.invented_readings import reading
from tests.old_studies import STUDIES, stored

CONFIG = """\
screen: {size_px: [1280, 1024], size_cm: [38, 30.4], distance_cm: 65}
tasks:
  question: {sheet: question.csv, practice_trials: 0}
"""
SHEET = """\
item,prompt,text,label
q1,What do bees make?,Bees make honey.,C
q1,What do bees make?,Bees live in hives.,R
q1,What do bees make?,Trains run on rails.,I
q2,What do cows give?,Cows give milk.,C
q2,What do cows give?,Cows graze all day.,R
q2,What do cows give?,Snow falls in winter.,I
"""


def relgaze(*arguments: object) -> None:
    with suppress(SystemExit):
        main(list(map(str, arguments)))


def make_study(study: Path, scratch: Path) -> None:
    study.mkdir()
    (study / "config.yaml").write_text(CONFIG, encoding="utf-8")
    (study / "question.csv").write_text(SHEET, encoding="utf-8")
    slowly = partialmethod(SimulatedTracker.__init__, rate_hz=60)
    with patch.object(SimulatedTracker, "__init__", slowly):
        run_session(study, "sim01", tracker="simulated", headless=True, speed=math.inf)

    recording = reading()
    gaze, words, ratings = (scratch / name for name in ("007.csv", "words.csv", "ratings.csv"))
    recording.samples.to_csv(gaze, index=False)
    recording.words.to_csv(words, index=False)
    relgaze("import", gaze, "--words", words, "--study", study)
    ratings.write_text("user,item,rating\n007,a,1\n007,b,0\nNA,a,0\n", encoding="utf-8")
    relgaze("ratings", "import", ratings, "--study", study)

    form = Store(study).form
    form.answer(form.add_rater("rater-001", [["a", "b", "c"], ["d", "e", "f"]], 1), 1, [2])
    corrections = Corrections(study)
    first = corrections.preview("007", "2").fixations["start_ms"][:1]
    corrections.move("007", "2", first, 3, who="fixture")


def add_fixture(archive: Path, scratch: Path) -> None:
    make_study(study := scratch / "study", scratch)
    expected = json.dumps(stored(study), indent=1) + "\n"
    archive.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(archive, "x", ZIP_LZMA) as packed:
        for file in sorted(filter(Path.is_file, study.rglob("*"))):
            if (name := file.relative_to(study)).parts[0] != "results":
                packed.write(file, name)
    archive.with_suffix(".json").write_bytes(expected.encode())
    print(f"Added {archive}")


if __name__ == "__main__":
    if (path := STUDIES / f"format-{FORMAT_VERSION}.zip").exists():
        sys.exit(f"{path} exists, and stays as it is.")
    with tempfile.TemporaryDirectory() as temporary:
        add_fixture(path, Path(temporary))
