import gc
import os
import shutil
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

import pytest

ROOT = Path(__file__).parent.parent
# Made absolute now, since tests change the current folder, and on Windows its drive.
_SHARED = Path(os.environ.get("RELGAZE_SHARED", ROOT.parent / "shared")).absolute()

# The tests already fill the cores, and a pool of workers takes seconds to start. So the default is
# one core, here and in child processes, and a test of parallel work names its number of jobs.
os.environ.update(LOKY_MAX_CPU_COUNT="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
# At the default of 700, looking for garbage takes a tenth of the time of importing.
gc.set_threshold(20_000)
# A store syncs every write, so its tests take twice as long on a disk. They make under 1 GB.
if os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 4e9:
    os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", "/dev/shm")


def pytest_runtest_setup(item):
    if os.name != "posix" and item.get_closest_marker("posix"):
        pytest.skip("needs POSIX's forks, signals, links or permissions")


def pytest_itemcollected(item):
    if {"chromium", "firefox", "lme4"} & set(item.fixturenames):
        item.add_marker("external")


def pytest_collection_finish():
    # Every full collection of garbage would otherwise walk all the modules and tests again.
    gc.freeze()


def skip_unless_in_ci(reason):
    """Skip a test that lacks something here. In CI nothing may be lacking."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


class _RefusingSdk(ModuleType):
    def __init__(self, name):
        super().__init__(name)
        self.__spec__ = ModuleSpec(name, None)

    def __getattr__(self, name):
        # Libraries look through every loaded module for names such as __file__.
        if name.startswith("_"):
            raise AttributeError(name)
        pytest.fail(f"{self.__name__}.{name} could reach a real tracker. Use the fakes.")


@pytest.fixture(autouse=True, scope="session")
def no_real_trackers():
    """No test can load a vendor's SDK into this process. A fake replaces its stand-in."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        for name in "pylink", "tobii_research":
            monkeypatch.setitem(sys.modules, name, _RefusingSdk(name))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real recordings, which are other people's and not in the repository."""
    folder = _SHARED / "data"
    if not folder.is_dir():
        skip_unless_in_ci(f"needs the real recordings in {folder}; set RELGAZE_SHARED")
    return folder


@pytest.fixture(scope="session")
def pascal_csv(shared_data):
    return shared_data / "pascal" / "eye_movements.csv"
