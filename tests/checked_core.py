"""A pytest plugin for `make sanitize`: it swaps the C core for the build in build/checked."""

import importlib.util
import os
import sys
from pathlib import Path

import relgaze._core

FOLDER = os.environ.get("RELGAZE_CHECKED_BUILD") or Path(__file__).parent.parent / "build/checked"
BUILT = list(Path(FOLDER).glob("relgaze/_core/*.so"))
assert BUILT, "there is no checked build: run `make sanitize`"

for path in BUILT:
    name = path.name.partition(".")[0]
    spec = importlib.util.spec_from_file_location(f"relgaze._core.{name}", path)
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    setattr(relgaze._core, name, module)
