"""The fakes against the vendors' own packages, which are only ever loaded in a child process."""

import json
import os
import re
import subprocess
import sys
from importlib.machinery import PathFinder
from pathlib import Path

import pytest

from tests.conftest import ROOT, skip_unless_in_ci
from tests.experiment.trackers.fakes import tobii_research

HERE = Path(__file__).parent
TOBII_PYTHON = ROOT / ".venv/tobii" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def compared(sdk, fake=None):
    if sdk == "pylink" and not PathFinder.find_spec("pylink"):
        skip_unless_in_ci('needs pylink: pip install ".[eyelink]", on Python 3.10 to 3.12')
    if sdk == "tobii_research" and not TOBII_PYTHON.exists():
        skip_unless_in_ci("needs Tobii's SDK under Python 3.10 in .venv/tobii: run make setup")
    python = sys.executable if sdk == "pylink" else TOBII_PYTHON
    command = [python, HERE / "compare_with_sdk.py", sdk, fake or HERE / "fakes" / f"{sdk}.py"]
    child = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=False)
    assert child.returncode == 0, child.stderr
    return json.loads(child.stdout)


def differing(result):
    return [name for name, agrees in result["agrees"].items() if not agrees]


@pytest.mark.parametrize("sdk", ["pylink", "tobii_research"])
@pytest.mark.external
def test_every_name_constant_and_signature_of_a_fake_is_the_sdks(sdk):
    result = compared(sdk)
    assert "site-packages" in result["file"]
    assert len(result["agrees"]) > 40
    assert not differing(result)


@pytest.mark.external
def test_the_comparison_notices_each_kind_of_difference(tmp_path):
    fake = tmp_path / "wrong.py"
    fake.write_text(
        "LEFT_EYE = 0\nSAMPLE_TYPE = 201\nclass EyeLink:\n"
        "    def sendMessage(self, text, offset=0): ...\n"
        "    def receiveDataFile(self, src, dest, opt=6): ...\n",
        encoding="utf-8",
    )
    wrong = ["LEFT_EYE", "SAMPLE_TYPE", "EyeLink.sendMessage", "EyeLink.receiveDataFile"]
    assert differing(compared("pylink", fake)) == wrong


@pytest.mark.external
def test_a_fake_tobii_sample_has_the_keys_that_the_sdk_reads():
    package = Path(compared("tobii_research")["file"]).parent / "tobiiresearch"
    source = (package / "implementation" / "GazeData.py").read_text(encoding="utf-8")
    sample = tobii_research.Device(lambda: 0, (100, 100)).sample(0)
    assert set(sample) == set(re.findall(r'data\["(\w+)"\]', source))
    source = (package / "implementation" / "UserPositionGuide.py").read_text(encoding="utf-8")
    guide = tobii_research.Device(lambda: 0, (100, 100)).position_guide()
    assert set(guide) == set(re.findall(r'data\["(\w+)"\]', source))


@pytest.mark.parametrize("sdk", ["pylink", "tobii_research"])
def test_no_test_can_reach_a_real_sdk(sdk):
    with pytest.raises(pytest.fail.Exception, match="could reach a real tracker"):
        __import__(sdk).anything  # noqa: B018
