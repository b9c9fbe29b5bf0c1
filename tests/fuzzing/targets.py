"""What is fuzzed: valid files, and what a user would do with them in the current folder."""

import io
import shutil
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest import mock

import numpy as np
import typer
import yaml

from relgaze.cli.app import app
from relgaze.data.pascal import read_pascal
from relgaze.data.ratings import read_rating_rows
from relgaze.data.readers import read_recordings
from relgaze.data.store import Store
from relgaze.data.store.journal.compaction import compact
from relgaze.data.store.journal.entries import Kind, frame_of
from relgaze.data.store.journal.frames import JournalFile
from relgaze.models.hmm.posterior import JointPosterior
from relgaze.models.named import MODELS
from relgaze.models.samplers import NoUTurn
from relgaze.workflows.builtin import BUILTIN, model_path
from relgaze.workflows.config import Config, load_config
from relgaze.workflows.model_file import load_model, save_model
from relgaze.workflows.relevance import train
from relgaze.workflows.sources import load_source
from tests import invented_sessions
from tests.fuzzing import samples
from tests.invented import invented_batch, invented_visits, write_pascal
from tests.invented_readings import SCREEN, add_session, reading
from tests.lab import make_study
from tests.tracker_logs import FILES as LOGS

_COMMAND = typer.main.get_command(app)


class Target(NamedTuple):
    """`files` makes the files to spoil, and `beside` those that stay as they are."""

    files: Callable[[], dict]
    use: Callable[[], object]
    beside: Callable[[], dict] = dict


def commands(*lines):
    """Commands as `relgaze` runs them, but with their errors and warnings left to the fuzzer."""

    def run():
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            for line in lines:
                _COMMAND.main(line.split(), standalone_mode=False)

    return run


def _written_by(write):
    with TemporaryDirectory() as name:
        write(Path(name))
        found = sorted(path for path in Path(name).rglob("*") if path.is_file())
        return {path.relative_to(name).as_posix(): path.read_bytes() for path in found}


def _screen():
    return {"config.yaml": samples.SCREEN}


def _recording(files, name):
    use = commands(f"inspect {name} --json", f"fixations {name} --out found.csv --json")
    return Target(files, use, _screen)


def _log(format):
    return {"gaze.txt": LOGS[format].replace("|", "\t")}


def _pascal(folder):
    return write_pascal(invented_visits(n_participants=2, n_items=3), folder / "gaze.csv")


def _our_bids(folder):
    with TemporaryDirectory() as study, redirect_stdout(io.StringIO()):
        add_session(Path(study), "01", reading())
        places = ["--study", study, "--out", str(folder / "set")]
        _COMMAND.main(["export", "bids", "--eye", "left", *places], standalone_mode=False)
    for path in (folder / "set").iterdir():
        if not path.name.startswith(("sub-", "dataset_", "stimuli")):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _read_bids():
    read_recordings(next(Path().rglob("*_physio.tsv.gz")), screen=SCREEN)


def _prompted_study(folder):
    add_session(folder, "01", reading(prompt=["Which word?"] * 2))
    return folder


def _model(name, folder):
    brief = {"sampler": NoUTurn(max_depth=2), "n_chains": 2, "n_draws": 10, "n_warmup": 10}
    with mock.patch.object(JointPosterior, "sampling", brief), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with TemporaryDirectory() as source:
            write = _prompted_study if name == "text" else _pascal
            save_model(train(load_source(write(Path(source))), name), folder / "model.json")


_batch = cache(partial(invented_batch, n_participants=1, n_items=2))


def _predict():
    assert np.isfinite(load_model(Path("model.json")).model.predict_proba(_batch())).all()


def _journal(folder):
    entries = [
        (Kind.FACTS, {"tracker": "invented"}),
        (Kind.CALIBRATIONS, [{"time_ms": 1.0, "kind": "validation", "eye": "left"}]),
        (Kind.CELLS, {"trial": "1", "item": "a", "start_ms": 0.0}),
        (Kind.WORDS, invented_sessions.PAGE.words),
        (Kind.MESSAGE, [2.0, "shown"]),
        (Kind.SAMPLES, invented_sessions.gaze(0)[:50].tobytes()),
        (Kind.END, {"cells": {"end_ms": 200.0, "status": "complete"}, "labels": [[1, "R"]]}),
    ]
    JournalFile(folder / "1.journal").append([frame_of(*entry) for entry in entries])


def _recover():
    store = Store(Path(), create=True)
    with store.writing() as writer:
        writer.begin("P1", source="tobii", task="question")
    compact(store, store.sessions()[0], Path("1.journal"))


def _config():
    settings = Config(screen=SCREEN).model_dump(mode="json")
    settings["tasks"]["titles"]["trials"] = settings["tasks"]["question"]["trials"] = 2
    # A mutation must not be able to name a device or an address.
    del settings["tracker"]
    return {"config.yaml": yaml.safe_dump(settings)}


def _config_section(*names):
    settings = yaml.safe_load(_config()["config.yaml"])
    return {"config.yaml": yaml.safe_dump({name: settings[name] for name in names})}


def _sheets():
    found = _written_by(make_study)
    return {name: text for name, text in found.items() if name.startswith("stimuli")}


def _tables():
    return {
        "fixations.csv": samples.csv(samples.FIXATIONS),
        "words.csv": samples.csv(samples.WORDS),
    }


def _study_tables():
    return {
        "gaze.csv": samples.csv(samples.GAZE),
        "words.csv": samples.csv(samples.WORDS),
        "trials.csv": "trial,participant,item\n1,007,a\n2,007,b\n",
    }


def _rating_table():
    return {"ratings.csv": "".join(f"{u},{i},{r}\n" for u, i, r in samples.ratings())}


_MEASURE = commands("measures fixations.csv --words words.csv --out out --json")
_CHECK = commands("check --task question --json")
_IMPORT = "import gaze.csv --words words.csv --trials trials.csv --json"

TARGETS = {
    "asc": _recording(samples.asc, "gaze.asc"),
    "tobii": _recording(samples.tobii_export, "gaze.tsv"),
    "tobii-sdk": _recording(samples.tobii_sdk, "gaze.csv"),
    "samples": _recording(lambda: {"gaze.csv": samples.csv(samples.GAZE)}, "gaze.csv"),
    # Without the commands, several times as many cases fit into the same time.
    "asc-reader": Target(samples.asc, lambda: read_recordings("gaze.asc")),
    "tobii-reader": Target(samples.tobii_export, lambda: read_recordings("gaze.tsv")),
    "tobii-xlsx": Target(samples.tobii_workbook, lambda: read_recordings("gaze.xlsx")),
    "jspsych-csv": _recording(samples.jspsych_table, "gaze.csv"),
    "jspsych-json": _recording(samples.jspsych_json, "gaze.json"),
    **{f"log-{format}": _recording(partial(_log, format), "gaze.txt") for format in LOGS},
    "mapping": Target(
        samples.mapped, commands("inspect gaze.csv --json", "fixations gaze.csv --out f.csv --json")
    ),
    "fixations": Target(_tables, _MEASURE),
    "data-viewer": Target(samples.data_viewer, _MEASURE),
    "data-viewer-areas": Target(samples.data_viewer_areas, _MEASURE),
    "data-viewer-samples": _recording(samples.data_viewer_samples, "gaze.tsv"),
    "study": Target(_study_tables, commands(_IMPORT, "analyze --jobs 1 --json"), _screen),
    "bids": Target(samples.bids, _read_bids),
    "our-bids": Target(partial(_written_by, _our_bids), _read_bids),
    "pascal": Target(
        partial(_written_by, _pascal), commands("predict gaze.csv --out p.csv --jobs 1 --json")
    ),
    "pascal-reader": Target(partial(_written_by, _pascal), lambda: read_pascal("gaze.csv")),
    "ratings": Target(_rating_table, commands("ratings import ratings.csv --liked-from 4 --json")),
    "ratings-xlsx": Target(
        lambda: {"ratings.xlsx": samples.workbook(samples.ratings())},
        lambda: read_rating_rows(Path("ratings.xlsx")),
    ),
    "sheets": Target(
        _sheets, commands("check --json"), partial(_config_section, "screen", "tasks")
    ),
    "sheet-xlsx": Target(lambda: {"stimuli/question.xlsx": samples.sheet_workbook()}, _CHECK),
    "config-session": Target(
        partial(_config_section, "screen", "page", "tasks", "calibration"),
        commands("check --json"),
        _sheets,
    ),
    "config-texts": Target(_config, lambda: load_config(Path())),
    "config-analysis": Target(
        partial(_config_section, "screen", "readers", "fixations", "lines", "measures"),
        commands("fixations gaze.asc --out fixations.csv --json", "measures gaze.asc --out out"),
        samples.asc,
    ),
    "journal": Target(partial(_written_by, _journal), _recover),
    "model-builtin": Target(lambda: {"model.json": model_path(BUILTIN).read_bytes()}, _predict),
    **{
        f"model-{name}": Target(partial(_written_by, partial(_model, name)), _predict)
        # The first is the built-in model's kind, and the second needs labels of whole screens.
        for name in MODELS
        if name not in ("ensemble", "screen")
    },
}
