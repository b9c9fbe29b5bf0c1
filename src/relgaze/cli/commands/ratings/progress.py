"""`relgaze ratings progress`."""

from pathlib import Path

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.rater_rows import rater_rows
from relgaze.cli.terminal import console, print_json
from relgaze.data.wording import counted


def progress(study: StudyOption = Path(), as_json: JsonOption = False) -> None:
    """Show how many lists each rater of the form has answered, also while the form is served.

    \b
    Example:
      relgaze ratings progress --study my-study
    """
    from relgaze.workflows.ratings.raters import enrolled

    raters = [
        {"name": each.rater.name, "done": each.done, "total": each.total}
        for each in enrolled(study)
    ]
    if as_json:
        print_json({"raters": raters})
        return
    n_finished = sum(each["done"] == each["total"] for each in raters)
    finished = f"Finished: {n_finished:,} of {counted(len(raters), 'rater')}."
    console().print(finished, *rater_rows(raters), sep="\n", soft_wrap=True)
