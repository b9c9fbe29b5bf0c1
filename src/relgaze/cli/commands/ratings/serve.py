"""`relgaze ratings serve`."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.rater_rows import rater_rows
from relgaze.cli.terminal import console, progress, with_warnings


def serve(
    study: StudyOption = Path(),
    rater: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Make a link for this pseudonym. May be repeated."),
    ] = None,
    raters: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A file with a name on each line, or a table with a column 'name'."
        ),
    ] = None,
    anonymous: Annotated[
        int | None,
        typer.Option(min=1, max=10_000, metavar="N", help="Have N links, for rater-001 and on."),
    ] = None,
    replan: Annotated[
        bool,
        typer.Option(
            "--replan",
            help="After an edit of the sheet, make new lists for all who have not begun.",
        ),
    ] = False,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other computers in."),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65_535, metavar="N", help="0 takes any free port.")
    ] = 8060,
    public_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="What links begin with, behind a proxy or a tunnel."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the titles task in a browser, and store what people pick.

    Prints each rater's personal link and progress, and serves until Ctrl-C. Links and answers last
    from one run to the next. A study without raters gets five anonymous ones.

    \b
    Example:
      relgaze ratings serve --study my-study --rater R01 --rater R02
      relgaze ratings serve --anonymous 22 --host 0.0.0.0
    """
    from relgaze.data.store import Store
    from relgaze.web import server
    from relgaze.web.rating_form import link, rating_form
    from relgaze.workflows.config import load_config
    from relgaze.workflows.ratings.names import read_names
    from relgaze.workflows.ratings.raters import enrol

    config = load_config(study)
    with config.decoding():
        names = [*(rater or ()), *(read_names(raters) if raters else ())]
    with server.listening(host, port, public_url) as (listener, site):
        with config.decoding():
            everyone = enrol(
                study, config.tasks, names, anonymous or 0, replan=replan, progress=progress
            )
        app = rating_form(Store(study).form, config, site)
        links = [
            {
                "name": each.rater.name,
                "link": link(site, each.rater),
                "done": each.done,
                "total": each.total,
                "new": each.is_new,
            }
            for each in everyone
        ]
        address = dict(zip(("host", "port"), listener.getsockname(), strict=False))
        with suppress(KeyboardInterrupt):
            if as_json:
                # One line, since a program that reads it cannot wait for the output to end.
                print(json.dumps(with_warnings({"url": site.url, **address, "raters": links})))
            else:
                console().print(*_in_words(site.url, links), sep="\n", soft_wrap=True)
            sys.stdout.flush()
            server.serve(app, listener)
    # The links hold the port, and 0 would take another one.
    again = "again" if port else f"again with --port {address['port']}"
    console(stderr=True).print(f"Stopped. Run this {again} to go on with the same links.")


def _in_words(url: str, links: list[dict[str, Any]]) -> list[str]:
    rows = [f"{row}  {each['link']}" for row, each in zip(rater_rows(links), links, strict=True)]
    return [
        f"The rating form is at {url}. Give each person their own link:",
        "",
        *rows,
        "",
        "For more links, add --rater NAME, --raters FILE or --anonymous N. Ctrl-C stops the form.",
    ]
