"""Ratings by simulated people, for trying `recommend` without raters."""

from pathlib import Path

import pandas as pd

from relgaze.data.csv_output import write_csv
from relgaze.data.files import DATABASE
from relgaze.experiment.trackers.simulated import Reader
from relgaze.stimuli.lists import faultless_sheet, plan_from_sheet
from relgaze.workflows.config import CONFIG_NAME, Config, load_config
from relgaze.workflows.outputs import check_output
from relgaze.workflows.ratings.titles import study_titles, title_ids

_PREFIX = "simulated-rater-"


def is_simulated(user: str) -> bool:
    """The mark is in the name, since that stays with a rating through every import and export."""
    return user.startswith(_PREFIX)


def simulate_ratings(
    study: Path, out: Path, n_raters: int, config: Config | None = None
) -> pd.DataFrame:
    """Write and return `user, item, rating, text`: 1 for each title picked, and 0 for the others.

    Each rater does the titles task with the hidden interests of a simulated reader of that name.
    """
    config = config or load_config(study)
    tasks = config.tasks
    with config.decoding():
        sheet = faultless_sheet(study, "titles", tasks)
    check_output(out, titles=sheet.path, settings=study / CONFIG_NAME, store=study / DATABASE)
    rows = []
    for number in range(1, n_raters + 1):
        rater = Reader(f"{_PREFIX}{number:02}", tasks.seed)
        rater.know_topics(sheet.topics)
        for trial in plan_from_sheet(sheet, "titles", tasks, rater.participant):
            picks = rater.choose(trial)
            rows += [
                (rater.participant, int(at in picks), line.text)
                for at, line in enumerate(trial.lines, start=1)
                if not trial.practice
            ]
    ratings = pd.DataFrame(rows, columns=["user", "rating", "text"])
    ratings.insert(1, "item", title_ids(ratings["text"], study_titles(study)))
    write_csv(ratings, out)
    return ratings
