"""`relgaze review`."""

import json
import secrets
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import JobsOption, JsonOption, StudyOption
from relgaze.cli.terminal import console, progress, with_warnings


def review(
    study: StudyOption = Path(),
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help="Show only this task's trials.")
    ] = None,
    using: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL.json",
            show_default="the built-in model",
            help="The model for the estimate during a trial, and for unlabelled trials.",
        ),
    ] = None,
    who: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", show_default="your login name", help="Who signs the corrections."
        ),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65_535, metavar="N", help="0 takes any free port.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address, as --json does.")
    ] = False,
    jobs: JobsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play trials back in a browser, and correct them.

    Each correction is saved at once, and the next 'relgaze analyze' applies it. Only this computer
    can open the page, at the address that is printed. It is served until Ctrl-C.

    \b
    Example:
      relgaze review --study my-study --who AB
    """
    from relgaze.web import server
    from relgaze.web.review import address, review_page
    from relgaze.workflows.reviewing import Review

    sitting = Review(study, task=task, using=using, who=who)
    token = secrets.token_urlsafe(24)
    with server.listening(port=port) as (listener, site):
        url = address(site, token)
        if as_json:
            host, port = listener.getsockname()
            # One line, since a program that reads it cannot wait for the output to end.
            print(json.dumps(with_warnings({"url": url, "host": host, "port": port})))
        else:
            console().print(f"The review page is at {url}", soft_wrap=True)
        sys.stdout.flush()
        sitting.prepare(jobs, progress, predict=False)
        app = review_page(sitting, site, token)
        with suppress(KeyboardInterrupt), sitting.following(jobs):
            count = len(sitting.trials)
            console(stderr=True).print(f"Ready, with {count:,} trials. Ctrl-C stops the page.")
            if not (no_browser or as_json):
                # Some browsers do not return until they are closed.
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            server.serve(app, listener)
    console(stderr=True).print("Stopped. 'relgaze analyze' puts the corrections into the tables.")
