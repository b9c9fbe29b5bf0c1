"""`relgaze explore`."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import LARGEST_SEED, JsonOption, SourceArgument, TaskOption
from relgaze.cli.terminal import console, counts_in_words, print_json, progress

_MOST_NAMED = 5


def explore(
    source: SourceArgument,
    features: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="'challenge' for the PASCAL challenge's 22, averaged over each sentence, or "
            "'summaries' for those that the models read. By default 'challenge', but 'summaries' "
            "where whole trials are labelled.",
        ),
    ] = None,
    task: TaskOption = None,
    seed: Annotated[
        int,
        typer.Option(min=0, max=LARGEST_SEED, metavar="N", help="For folds, samples and shuffles."),
    ] = 0,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.html",
            help="The page, or a folder for it. By default explore.html, in a study's results/ or "
            "else in the current folder.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show on one page which features tell the classes apart.

    It has rankings of the features, their distributions and correlations, principal components,
    discriminant directions and self-organising maps. It needs no network.

    \b
    Example:
      relgaze explore pascal
      relgaze explore my-study --features summaries --out summaries.html
    """
    from relgaze.workflows.exploring import explore_source

    result = explore_source(
        source, out=out, task=task, feature_set=features, seed=seed, progress=progress
    )
    if as_json:
        print_json(result)
        return
    classes = f" ({counts_in_words(result['classes'])})" if result["classes"] else ""
    lines = [f"{result['source']}: {result['n_rows']:,} {result['unit']}s{classes}"]
    if result["left_out"]:
        left_out = (f"{name} ({why})" for name, why in result["left_out"].items())
        lines.append(f"Left out: {', '.join(left_out)}")
    if held_out := result["held_out"]:
        helpful = [each["name"] for each in result["features"] if each["importance"]["low"] > 0]
        named = ", ".join(helpful[:_MOST_NAMED]) or "no feature clearly helps"
        lines.append(f"Most important on new {held_out['grouping']}s: {named}")
    console().print(*lines, f"Wrote {result['page']}", sep="\n", soft_wrap=True)
