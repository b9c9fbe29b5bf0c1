"""Stop each writing command at its steps, by signals and a full disk, and check what is left.

    python -m scripts.fault_campaign [--steps N] [COMMAND...]

It forks, so it does not run on Windows.
"""

import argparse
import io
import os
import resource
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np

from relgaze.cli import main
from relgaze.cli.signals import ending_on_signals
from relgaze.errors import InputError
from relgaze.web import server
from relgaze.workflows.corrections import Corrections
from relgaze.workflows.init import init_study
from tests.faults import STATUS_AFTER, Forked, contents, copied, drafts, fault_at, steps_of
from tests.invented import invented_visits, write_pascal
from tests.invented_readings import reading
from tests.old_studies import stored, unpacked


def correct() -> None:
    """What the review page does, with the ending that the command line would give it."""
    with ending_on_signals():
        try:
            Corrections("s").exclude("007", "1", who="fixture")
        except (InputError, OSError) as error:
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(2)


def enrol() -> None:
    """`ratings serve`, up to the point at which it would serve."""
    server.serve = lambda *_: None
    main(
        ["ratings", "serve", "--study", "new", "--rater", "a", "--host", "127.0.0.1", "--port", "0"]
    )


COMMANDS = {
    "init": "init another",
    "check": "check --study s --task question --tracker simulated --headless",
    "import": "import gaze.csv --words words.csv --study s",
    "analyze": "analyze --study s --jobs 1",
    "train": "train visits.csv --model lda --out out/model.json",
    "predict": "predict visits.csv --out out/predicted.csv",
    "evaluate": "evaluate visits.csv --model majority --jobs 1 --out out/held_out.csv",
    "fixations": "fixations gaze.csv --study s --out out/f.csv --saccades out/s.csv",
    "measures": "measures fixations.csv --words words.csv --out out",
    "states": "states visits.csv --states 2 --jobs 1 --out out",
    "explore": "explore visits.csv --out out",
    "ratings-import": "ratings import more.csv --study s",
    "ratings-export": "ratings export --study s --out out/ratings.csv",
    "ratings-simulate": "ratings simulate --study new --raters 3 --out out/simulated.csv",
    "ratings-serve": enrol,
    "recommend": "recommend --study new --participant u0 --jobs 1 --out out/ranking.csv",
    "report": "report --study s --no-models --jobs 1",
    "review": correct,
    "bids": "export bids --study s --out exported",
    "tables": "export tables --study s --jobs 1 --out exported",
    "demo": "demo --out demo",
}
# Each of these makes its files one by one, and never replaces any together.
_PIECEMEAL = ("init", "demo", "check")


def make_inputs(folder: Path) -> Path:
    """All that `COMMANDS` read."""
    unpacked(1, folder / "s")
    init_study(folder / "new")
    (folder / "out").mkdir()
    recording = reading(seed=1)
    recording.samples.to_csv(folder / "gaze.csv", index=False)
    recording.words.to_csv(folder / "words.csv", index=False)
    write_pascal(invented_visits(3, 4), folder / "visits.csv")
    rows = (f"u{user},t{item},{(user + item) % 2}\n" for user in range(4) for item in range(5))
    (folder / "more.csv").write_text("user,item,rating\n" + "".join(rows), encoding="utf-8")
    for command in (
        "fixations gaze.csv --study s --out fixations.csv",
        "ratings import more.csv --study new",
        "analyze --study s --jobs 1",
    ):
        run_here(command, folder)
    return folder


def run_here(command: str | Callable[[], None], folder: Path) -> None:
    """In this process, so that its forks find the command's libraries imported."""
    home, printed = Path.cwd(), io.StringIO()
    os.chdir(folder)
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            command() if callable(command) else main(command.split())
    except SystemExit as ended:
        if ended.code:
            raise AssertionError(printed.getvalue()) from ended
    finally:
        os.chdir(home)


def _outputs(folder: Path) -> dict[str, bytes]:
    return {name: data for name, data in contents(folder).items() if "/data/" not in name}


def _limit_files() -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400))


def problems(name: str, inputs: Path, scratch: Path, most_steps: int) -> Iterator[str | None]:
    """For each fault that was tried, what was wrong, if anything."""
    command, start = COMMANDS[name], copied(inputs, scratch / "start")
    if name == "analyze":
        run_here(COMMANDS["import"], start)
    elif name in ("bids", "tables"):
        run_here(command, start)
        run_here(COMMANDS["import"], start)
        run_here(COMMANDS["analyze"], start)
    run_here(command, copied(start, scratch / "work"))
    steps = steps_of(command, whole := copied(start, scratch / "work"))
    new, stores = _outputs(whole), [stored(start / "s"), stored(whole / "s")]
    if name not in (*_PIECEMEAL, "bids", "tables"):
        for file in new.keys() - _outputs(start).keys():
            (start / file).parent.mkdir(exist_ok=True)
            (start / file).write_bytes(b"an earlier output")
    old = _outputs(start)
    changed = {file for file in old if old[file] != new.get(file)}

    def attempt(fault: str, prepare: Callable[[], None]) -> str | None:
        work = copied(start, scratch / "work")
        ended = Forked(command, work, prepare).wait()
        left = _outputs(work)
        kept = {file for file in changed if left.get(file) == old[file]}
        is_noted = any("INCOMPLETE" in file for file in left)
        is_set_aside = fault == "SIGKILL" and any(work.glob(".relgaze-*/earlier/exported"))
        wrong = {
            f"status {ended.status}": ended.status != STATUS_AFTER[fault],
            "a traceback": "Traceback" in ended.err or "Exception ignored" in ended.err,
            "a draft's name in the message": ".relgaze-" in ended.err,
            "drafts left": fault != "SIGKILL" and drafts(work),
            "a file lost": not is_set_aside and (old.keys() & new.keys()) - left.keys(),
            "a silent mixture": kept and kept != changed and not is_noted,
            "the store changed": stored(work / "s") not in stores,
        }
        if fault in ("SIGKILL", "ENOSPC") and (left != old or drafts(work) or name == "import"):
            again = Forked(command, work).wait()
            wrong[f"no recovery: {again.err}"] = again.status or drafts(work)
            wrong["other files after recovery"] = _outputs(work).keys() != new.keys()
        found = [what for what, is_so in wrong.items() if is_so]
        return f"{', '.join(found)}\n{ended.err[-600:]}" if found else None

    for turn, fault in enumerate(STATUS_AFTER):
        # From the last but one: the files are renamed at the end.
        spread = np.linspace(max(len(steps) - 2, 0), 0, most_steps, endpoint=False).astype(int)
        chosen = range(len(steps)) if len(steps) <= most_steps else {*(spread + turn % 2).tolist()}
        for step in chosen:
            problem = attempt(fault, fault_at(step, fault))
            yield problem and f"{fault} at {steps[step]} {step} of {len(steps)}: {problem}"
    problem = attempt("ENOSPC", _limit_files)
    yield problem and f"a limit on file size: {problem}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", default=list(COMMANDS))
    parser.add_argument("--steps", type=int, default=3, help="the most to try of each command")
    options, has_failed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as temporary:
        run = partial(problems, inputs=make_inputs(Path(temporary, "inputs")))
        for each in options.commands:
            try:
                results = list(run(each, scratch=Path(temporary), most_steps=options.steps))
            except AssertionError as error:
                results = [f"It fails without any fault: {error}"]
            failures = list(filter(None, results))
            print(f"{each}: {len(results)} faults, {len(failures)} failed", *failures, sep="\n")
            sys.stdout.flush()
            has_failed |= bool(failures)
    sys.exit(has_failed)
