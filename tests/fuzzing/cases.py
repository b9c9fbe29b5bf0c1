"""Run one case, and say whether it ended as it may: promptly, in a result or an InputError."""

import os
import signal
import time
import traceback
import warnings
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from numpy.random import default_rng

from relgaze.errors import InputError, InputWarning
from tests.fuzzing.kernels import KERNELS
from tests.fuzzing.mutations import mutated
from tests.fuzzing.targets import TARGETS

NAMES = [*TARGETS, *KERNELS]


class Outcome(NamedTuple):
    """`kind` is "result", "refused", or else a fault and the line of relgaze that it came from."""

    kind: str
    detail: str = ""

    @property
    def is_fault(self):
        return self.kind not in ("result", "refused")


class TooSlow(BaseException):
    """No `Exception`, which a reader might take for a damaged file."""


@cache
def valid_files(name):
    return _as_bytes(TARGETS[name].files())


@cache
def _files_beside(name):
    return _as_bytes(TARGETS[name].beside())


def files_of(name, seed):
    """The files of a case: valid ones for seed 0, and otherwise with one to three faults."""
    random, files = Random(f"{name} {seed}"), dict(valid_files(name))
    for _ in range(random.choice([1, 1, 2, 3]) if seed else 0):
        file = random.choice(list(files))
        files[file] = mutated(file, files[file], random)
    return _files_beside(name) | files


def run_case(name, seed, folder, cpu_seconds=20.0):
    """Write the case's files into the new `folder`, and use them there."""
    is_kernel = name in KERNELS
    use = partial(KERNELS[name], default_rng(seed)) if is_kernel else TARGETS[name].use
    folder.mkdir(parents=True, exist_ok=True)
    for file, contents in {} if is_kernel else files_of(name, seed).items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(contents)
    before = Path.cwd()
    os.chdir(folder)
    try:
        with warnings.catch_warnings(), _deadline(cpu_seconds):
            # An overflow in numpy is a wrong number, and its warning means nothing to a user.
            warnings.simplefilter("error", RuntimeWarning)
            warnings.simplefilter("ignore", InputWarning)
            use()
    except InputError as error:
        # Where every error of a library is put down to the file, this one must still show.
        if isinstance(error.__cause__, MemoryError):
            return _fault(error.__cause__)
        return Outcome("refused", str(error))
    except (Exception, TooSlow) as error:
        return _fault(error)
    finally:
        os.chdir(before)
    return Outcome("result")


def _fault(error):
    stack = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in stack if "relgaze" in Path(frame.filename).parts] or stack
    place = f"{ours[-1].filename.rpartition('relgaze')[2][1:]}:{ours[-1].lineno}"
    return Outcome(f"{type(error).__name__} at {place}", "".join(traceback.format_exception(error)))


def _as_bytes(files):
    return {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}


@contextmanager
def _deadline(cpu_seconds):
    """Windows has no timer of CPU time, so there a slow case is only reported once it ends."""

    def stop(*_):
        raise TooSlow

    start = time.process_time()
    if hasattr(signal, "setitimer"):
        handler = signal.signal(signal.SIGPROF, stop)
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    try:
        yield
    finally:
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, handler)
    if time.process_time() - start > cpu_seconds:
        stop()
