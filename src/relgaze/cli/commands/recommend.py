"""`relgaze recommend`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relgaze.cli.options import JobsOption, JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json, progress

if TYPE_CHECKING:
    from rich.table import Table

    from relgaze.workflows.recommend.ranking import Ranking

_LONGEST_TEXT = 200


def recommend(
    participant: Annotated[
        str, typer.Option(metavar="ID", help="A tracked reader, or someone who gave ratings.")
    ],
    study: StudyOption = Path(),
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many to print.")] = 10,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="Only titles that they were not shown.")
    ] = False,
    ignore_picks: Annotated[
        bool,
        typer.Option("--ignore-picks", help="Hide their own picks, so that gaze speaks for them."),
    ] = False,
    documents: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Rank this table's rows instead. It needs a text column."
        ),
    ] = None,
    using: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL.json",
            help="The model of gaze, or 'builtin'. By default the study's own, given enough picks.",
        ),
    ] = None,
    task: Annotated[
        str, typer.Option(metavar="NAME", help="The task in which they browsed.")
    ] = "titles",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the whole ranking here.")
    ] = None,
    jobs: JobsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rank titles for a participant, from their gaze, other people's ratings and the words read.

    \b
    Example:
      relgaze recommend --study my-study --participant P01 --unseen
      relgaze recommend --participant P01 --ignore-picks --documents papers.csv --out ranked.csv
    """
    from relgaze.workflows import recommend as workflow

    found = workflow.recommend(
        study,
        participant,
        task=task,
        unseen=unseen,
        ignore_picks=ignore_picks,
        documents=documents,
        using=using,
        out=out,
        n_jobs=jobs,
        progress=progress,
    )
    ranking = found.ranking
    best = ranking.table.head(top).drop(columns="simulated").astype(object)
    rows = [
        {str(name): value for name, value in row.items()}
        for row in best.where(best.notna(), None).to_dict("records")
    ]
    if as_json:
        print_json(
            {
                "participant": ranking.participant,
                "simulated": found.simulated,
                "sources": ranking.sources,
                "unhelpful": ranking.unhelpful,
                "gaze_models": ranking.gaze_models,
                "mixture_picks": len(ranking.fitted_on),
                "prior": ranking.prior,
                "query": ranking.query,
                "notes": found.notes,
                "ranked": len(ranking.table),
                "out": out and str(out),
                "recommendations": rows,
            }
        )
        return
    screen = console()
    basis = ", from simulated data" if found.simulated else ""
    screen.print(f"The best {len(rows):,} of {len(ranking.table):,} for {participant}{basis}\n")
    screen.print(_table(ranking, rows))
    screen.print(
        f"\nEach source adds its log odds to those of a chance of {ranking.prior:.0%}.",
        *found.notes,
        *([f"Wrote {out}"] if out else []),
        sep="\n",
        soft_wrap=True,
    )


def _table(ranking: "Ranking", rows: list[dict[str, Any]]) -> "Table":
    from rich import box
    from rich.table import Table

    sources = [name for name in ranking.sources if ranking.table[f"p_{name}"].notna().any()]
    any_seen = any(row["seen"] for row in rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column(justify="right", no_wrap=True)
    table.add_column("Title", overflow="fold")
    for heading in [*["Seen"] * any_seen, "Chance", *map(str.capitalize, sources)]:
        table.add_column(heading, justify="right", no_wrap=True)
    for row in rows:
        seen = "picked" if row["picked"] else "yes" if row["seen"] else "no"
        added = [row[f"from_{name}"] for name in sources]
        table.add_row(
            str(row["rank"]),
            _printable(row["text"] or row["item"]),
            *[seen] * any_seen,
            f"{row['p_liked']:.0%}".replace("100%", ">99%"),
            *("" if each is None else f"{each:+.2f}" for each in added),
        )
    return table


def _printable(text: str) -> str:
    """On one line, cut short, and without the codes that a terminal would obey."""
    plain = "".join(each if each.isprintable() else " " for each in text)
    return plain if len(plain) <= _LONGEST_TEXT else f"{plain[:_LONGEST_TEXT]}..."
