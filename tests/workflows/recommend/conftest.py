import math
import shutil

import pytest
import yaml

from relgaze.workflows.analyzing import analyzed
from relgaze.workflows.init import init_study
from relgaze.workflows.session import run_session


@pytest.fixture(scope="package")
def _browsed(tmp_path_factory):
    study = tmp_path_factory.mktemp("browsed")
    init_study(study)
    sheet = study / "stimuli" / "titles.csv"
    header, *rows = sheet.read_text(encoding="utf-8").splitlines()
    some = [row for at, row in enumerate(rows[:240]) if at % 30 < 15]
    sheet.write_text("\n".join([header, *some]), encoding="utf-8")
    settings = {"tasks": {"titles": {"trials": 14, "practice_trials": 0}}}
    (study / "config.yaml").write_text(yaml.safe_dump(settings), encoding="utf-8")
    for name in ("S01", "S02"):
        run_session(study, name, "titles", tracker="simulated", headless=True, speed=math.inf)
    with analyzed(study, n_jobs=1):
        return study


@pytest.fixture
def study(_browsed, tmp_path):
    """Two simulated readers of 14 screens each, from a pool of 120 titles."""
    return shutil.copytree(_browsed, tmp_path / "study")
