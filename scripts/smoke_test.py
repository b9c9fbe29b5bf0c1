"""Use an installed relgaze as a lab would, away from the checkout and with no optional package.

Every compiled module and every kind of packaged file is met: the stimuli, the migrations, the
built-in model, the report's templates, the pages' static files and the R script.
"""

import csv
import importlib
import json
import pkgutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

import relgaze._core

SETTINGS = "tasks: {question: {trials: 6, practice_trials: 0}}\n"
PROGRAM = Path(sysconfig.get_path("scripts"), "relgaze")
SIMULATED = ["--tracker", "simulated", "--headless", "--speed", "max"]


def run(folder: Path, *arguments: str) -> dict:
    """Run the installed command in `folder`, and return its JSON."""
    print("relgaze", *arguments, flush=True)
    command = [PROGRAM, *arguments, "--json"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert ran.returncode == 0, ran.stderr.decode(errors="replace")
    return json.loads(ran.stdout)


def import_modules() -> None:
    """An undeclared dependency, or a compiled module that does not load, fails here."""
    assert "site-packages" in Path(relgaze.__file__).parts, f"{relgaze.__file__} is not installed"
    for module in pkgutil.walk_packages(relgaze.__path__, "relgaze."):
        # These two are scripts, which importing would run.
        if module.name.endswith((".__main__", ".migrations.env")):
            continue
        try:
            importlib.import_module(module.name)
        except ModuleNotFoundError as error:
            if error.name not in ("distributed", "eyelinkio", "psychopy", "pyglet", "pylink"):
                raise


def ask_for_help() -> None:
    """Both fail with a Typer that is too old for its Click."""
    assert b"--model" in subprocess.check_output([PROGRAM, "train", "--help"])
    refused = subprocess.run([PROGRAM, "train", "study"], capture_output=True, check=False)
    assert b"Missing option '--out'" in refused.stderr, refused.stderr


def record(study: Path) -> None:
    run(study, "init", ".")
    (study / "config.yaml").write_text(SETTINGS, encoding="utf-8")
    for participant in "007", "008":
        run(study, "run", "--participant", participant, *SIMULATED)


def predict(study: Path, model: str) -> None:
    run(study, "predict", ".", "--using", model, "--out", "predictions.csv", "--jobs", "1")
    with (study / "predictions.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["participant"] for row in rows} == {"007", "008"}
    assert all(abs(sum(float(row[f"p_{name}"]) for name in "IRC") - 1) < 1e-3 for row in rows)


def open_review(study: Path) -> None:
    from relgaze.web.review import review_page
    from relgaze.web.server import Site
    from relgaze.workflows.reviewing import Review

    review = Review(study, who="smoke test")
    review.prepare(n_jobs=1)
    client = review_page(review, Site("http://localhost"), "token").test_client()
    for path in "", "static/review/main.js", "static/base.css", "trials/0/screen.png":
        with client.get(f"/token/{path}") as response:
            assert response.status_code == 200, path
    assert len(client.get("/token/trials").json["trials"]) == 12


def main() -> None:
    import_modules()
    ask_for_help()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        first, study = Path(folder, "première étude"), Path(folder, "moved étude")
        first.mkdir()
        record(first)
        run(first, "analyze")
        first.rename(study)
        predict(study, "builtin")
        run(study, "train", ".", "--model", "dhmm", "--out", "model.json", "--jobs", "1")
        predict(study, "model.json")
        run(study, "report")
        assert "<svg" in (study / "report" / "index.html").read_text(encoding="utf-8")
        run(study, "export", "tables", "--out", "tables")
        assert "lmer" in (study / "tables" / "mixed_models.R").read_text(encoding="utf-8")
        open_review(study)
    print(f"relgaze {relgaze.__version__} works, from {Path(relgaze.__file__).parent}")


if __name__ == "__main__":
    main()
