"""`relgaze ratings evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.table import Table

from relgaze.cli.options import LARGEST_SEED, JsonOption
from relgaze.cli.terminal import console, print_json, progress

_BASELINES = {
    "base_rate": "Base rate",
    "items": "Logistic: items",
    "users_and_items": "Logistic: users, items",
    "whole_scale": "The same, whole scale",
}


def evaluate(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A table of user, item and rating: text or xlsx.")
    ],
    liked_from: Annotated[
        float, typer.Option(metavar="N", help="The lowest rating that counts as liked.")
    ],
    test: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Predict every row of this table, not a random fifth."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write user, item, p_liked for each held-out rating."),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=LARGEST_SEED, metavar="N", help="For the split and sampler.")
    ] = 0,
    min_ratings: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            show_default="10, or 1 with --test",
            help="Filter FILE until every user and item has this many ratings.",
        ),
    ] = None,
    attitudes: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=256,
            metavar="N",
            show_default="chosen within the training ratings",
            help="The number of attitudes.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Score the User Rating Profile model on held-out ratings, beside baselines.

    \b
    Example:
      relgaze ratings evaluate ratings.csv --liked-from 8
      relgaze ratings evaluate old.csv --liked-from 4 --test new.csv --out p.csv
    """
    from relgaze import __version__
    from relgaze.data.csv_output import write_csv
    from relgaze.workflows.outputs import check_output
    from relgaze.workflows.ratings.evaluation import evaluate_ratings, split_ratings

    if out is not None:
        check_output(out, ratings=file, **({} if test is None else {"test ratings": test}))
    split = split_ratings(file, liked_from, test=test, min_ratings=min_ratings, seed=seed)
    with progress("Fitting models") as on_progress:
        evaluation = evaluate_ratings(
            split, liked_from, n_attitudes=attitudes, seed=seed, on_progress=on_progress
        )
    if out is not None:
        write_csv(evaluation.predictions(), out)

    origin = {"relgaze_version": __version__, "file": str(file), "test": test and str(test)}
    result = {**origin, "seed": seed, **evaluation.to_dict()}
    if as_json:
        print_json(result)
        return
    console().print(_summary(result), soft_wrap=True)
    console().print(_scores(result))
    console().print("\nLower perplexity is better. An excess above 0 favours the URP.", style="dim")
    if out is not None:
        console().print(f"\nWrote {out}", soft_wrap=True)


def _summary(result: dict[str, Any]) -> str:
    lines = ["{file}: {n_read:,} ratings, liked from {liked_from:g}"]
    if result["min_ratings"] > 1:
        lines.append("Filtered until every user and item has {min_ratings} ratings")
    lines.append("Training: {n_train:,} ratings by {n_users:,} users of {n_items:,} items")
    source = "{test}" if result["test"] else "a random fifth (seed {seed})"
    lines.append(f"Held out: {source}, {{n_test:,}} ratings, {{n_test_liked:,}} liked")
    if result["n_test_unknown_user"] or result["n_test_unknown_item"]:
        lines.append(
            "  {n_test_unknown_user:,} by unknown users, {n_test_unknown_item:,} of unknown items"
        )
    lines.append(
        "Attitudes: {n_attitudes}. Prior strengths: {user_strength:g} for users, "
        "{item_strength:g} for items\n"
    )
    return "\n".join(lines).format(**result)


def _scores(result: dict[str, Any]) -> Table:
    table = Table(
        "Model", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for heading in ("Accuracy %", "Perplexity"):
        table.add_column(heading, justify="right")
    table.add_column("Excess log loss, 95% interval")
    rows = {_BASELINES[name]: scores for name, scores in result["baselines"].items()}
    for name, scores in {"User Rating Profile": result, **rows}.items():
        excess = "" if scores is result else f"{scores['excess_log_loss']:+.3f}"
        if interval := scores.get("excess_log_loss_interval"):
            excess += " ({:+.3f} to {:+.3f})".format(*interval)
        table.add_row(
            name, f"{100 * scores['accuracy']:.1f}", f"{scores['perplexity']:.3f}", excess
        )
    return table
