"""`relgaze report`."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import MODEL_NAMES, JobsOption, JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json, progress
from relgaze.errors import InputError
from relgaze.models.named import REPORTED


def report(
    study: StudyOption = Path(),
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help="Report on one task. By default, on all.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            show_default=", ".join(REPORTED),
            help=f"A model to compare. May be repeated. Any of: {MODEL_NAMES}.",
        ),
    ] = None,
    using: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL.json",
            show_default="the built-in model",
            help="Predicts the trials that no fold holds, such as the unlabelled and excluded.",
        ),
    ] = None,
    no_models: Annotated[
        bool, typer.Option("--no-models", help="Evaluate and predict nothing, which is quicker.")
    ] = False,
    figures: Annotated[
        str | None,
        typer.Option(metavar="svg|pdf", help="Also save the figures, in report/figures/."),
    ] = None,
    jobs: JobsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write report/index.html, one file that opens offline and can be sent on.

    It has each participant's verdict, the measures by condition and region, the unusual trials,
    every trial's scanpath and predictions, a comparison of models, and a methods paragraph.

    \b
    Example:
      relgaze report --study my-study
      relgaze report --model lda --model hmm --figures pdf
    """
    from relgaze.cli.exclusion_counts import exclusion_counts, exclusion_lines
    from relgaze.data.wording import counted
    from relgaze.report.methods import Gap, as_text
    from relgaze.workflows.reporting.study import report_study

    if no_models and (model or using):
        raise InputError("--no-models contradicts --model and --using. Leave one of them out.")
    made = report_study(
        study,
        task=task,
        models=() if no_models else model or REPORTED,
        using=using,
        figure_format=figures and figures.lower(),
        n_jobs=jobs,
        progress=progress,
    )
    shown = made.contents
    counts = exclusion_counts(shown.participants, shown.exclusions) if len(shown.trials) else {}
    flagged = [row for row in shown.unusual.to_dict("records") if row["flagged"]]
    gaps = [part.what for part in shown.methods if isinstance(part, Gap)]
    if as_json:
        print_json(
            {
                "report": str(made.page),
                "figures": list(map(str, made.figures)),
                "exclusions": counts,
                "unusual": flagged,
                "evaluations": {each.task: each.evaluation for each in shown.models},
                "methods": as_text(shown.methods),
                "gaps": gaps,
                "failures": list(shown.failures),
            }
        )
        return
    lines = ["The study has no recorded trials yet. The report says how to add some."]
    if len(shown.trials):
        lines = [*exclusion_lines(counts), f"Unusual trials: {len(flagged):,}."]
    if gaps:
        lines.append(f"The methods paragraph has {counted(len(gaps), 'gap')} to fill.")
    if figures:
        saved = f"Saved {counted(len(made.figures), 'figure')} in {made.page.with_name('figures')}"
        lines.append(saved if made.figures else "No model was evaluated, so no figure was saved.")
    lines += [f"Wrote {made.page}", f"Open {made.page.resolve().as_uri()}"]
    console().print(*lines, sep="\n", soft_wrap=True)
