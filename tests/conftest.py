import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def skip_unless_in_ci(reason):
    """Skip a test that lacks something here. In CI nothing may be lacking."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real recordings, which are other people's and not in the repository."""
    folder = Path(os.environ.get("RELGAZE_SHARED", ROOT.parent / "shared")) / "data"
    if not folder.is_dir():
        skip_unless_in_ci(f"needs the real recordings in {folder}; set RELGAZE_SHARED")
    return folder


@pytest.fixture(scope="session")
def pascal_csv(shared_data):
    return shared_data / "pascal" / "eye_movements.csv"
