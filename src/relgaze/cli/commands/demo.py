"""`relgaze demo`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import JsonOption
from relgaze.cli.terminal import console, print_json, print_message, progress
from relgaze.models.named import DEFAULT_MODEL

_SIMULATED = "The gaze is simulated, so the scores say nothing about real readers."


def demo(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new or empty folder, or an earlier demo's.")
    ] = Path("demo"),
    as_json: JsonOption = False,
) -> None:
    """Run the whole chain on simulated gaze: sessions, analysis, models and a report.

    It needs no tracker, display or network, and leaves a study that the other commands accept.

    \b
    Example:
      relgaze demo --out demo
    """
    from relgaze.jobs import OnProgress
    from relgaze.workflows.demo import run_demo

    begun = set()

    @contextmanager
    def stage(name: str) -> Iterator[OnProgress]:
        # A bar vanishes, and a log would get no line of so short a stage.
        if name not in begun:
            begun.add(name)
            console(stderr=True).print(f"{name}...")
        with progress(name) as on_progress:
            yield on_progress

    made = run_demo(out, stage)
    n_trials = sum(session.trials.get("complete", 0) for session in made.sessions)
    people, unusual = made.contents.participants, made.contents.unusual
    excluded = people.loc[people["verdict"] == "excluded", ["participant", "reasons"]]
    flagged = unusual.loc[unusual["flagged"], ["participant", "trial", "oddities"]]
    if as_json:
        print_message("Note", _SIMULATED)
        print_json(
            {
                "out": str(out),
                "simulated": True,
                "participants": [session.participant for session in made.sessions],
                "trials": n_trials,
                "excluded": excluded.to_dict("records"),
                "unusual": flagged.to_dict("records"),
                "model": str(made.model),
                "predictions": str(made.predictions),
                "consensus": str(made.consensus),
                "report": str(made.report),
                "evaluation": made.evaluation,
            }
        )
        return
    console().print(f"\n{len(made.sessions)} simulated participants read {n_trials} trials.")
    for participant, reasons in excluded.to_numpy():
        console().print(f"  {participant} is excluded: {reasons}.")
    for participant, trial, oddities in flagged.to_numpy():
        console().print(f"  {participant}'s trial {trial} is unusual: {oddities}")
    if made.evaluation:
        console().print("\nAccuracy on held-out questions, with 95% intervals:")
        consensus = made.evaluation.get("consensus")
        pooled = {"consensus": consensus} if consensus else {}
        for name, scores in (made.evaluation["models"] | pooled).items():
            low, high = scores["intervals"]["accuracy"]
            console().print(f"  {name:<9} {scores['accuracy']:.1%}  ({low:.1%} to {high:.1%})")
    console().print(f"\n{_SIMULATED}", style="bold", soft_wrap=True)
    console().print(
        f"\nWrote the study {out}, with",
        f"  {made.model}: {DEFAULT_MODEL}, trained on all included trials",
        f"  {made.predictions}: its predictions for held-out questions",
        f"  {made.consensus}: those predictions, pooled over each question's readers",
        f"  {made.report}: the report",
        f"\nOpen {made.report.resolve().as_uri()}",
        sep="\n",
        soft_wrap=True,
    )
