"""`relgaze analyze`."""

from pathlib import Path

import typer

from relgaze.cli.options import JobsOption, JsonOption, SchedulerOption, StudyOption
from relgaze.cli.terminal import console, print_json, print_message, progress


def analyze(
    study: StudyOption = Path(),
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn a study's sessions into tables of fixations, words, sentences and trials.

    They go to results/ in the study. Only what a new recording or a change in config.yaml affects
    is worked out again. Participants and trials are judged by the exclusion rules in config.yaml.

    \b
    Example:
      relgaze analyze --study my-study --jobs 4
    """
    from relgaze.cli.exclusion_counts import exclusion_counts, exclusion_lines, unjudged_lines
    from relgaze.data.wording import counted
    from relgaze.workflows.analyzing import analyzed

    with analyzed(study, n_jobs=jobs, scheduler=scheduler, progress=progress) as analysis:
        results = analysis.sessions
    failed = [result for result in results if result.failure]
    for result in failed:
        print_message("Error", f"{result.session.title}: {result.failure}")
    n_redone = sum(bool(result.redone) for result in results)
    n_current = len(results) - n_redone - len(failed)
    rows = {name: file["rows"] for name, file in analysis.record["files"].items()}
    excluded = exclusion_counts(analysis.participants, analysis.exclusions)
    if as_json:
        sessions = [
            {
                "participant": result.session.participant,
                "session": result.session.number,
                "redone": list(result.redone),
                "failure": result.failure,
            }
            for result in results
        ]
        counts = {"analyzed": n_redone, "up_to_date": n_current, "failed": len(failed)}
        details = {"rows": rows, "sessions": sessions, "exclusions": excluded}
        print_json({"out": str(analysis.folder), **counts, **details})
    else:
        ids = analysis.counted_ids
        unjudged = [each.session.source for each in results if each.session.id not in ids]
        console().print(
            f"Sessions: {n_redone:,} analysed, {n_current:,} up to date, {len(failed):,} failed.",
            *(f"  {analysis.folder / name}: {counted(n, 'row')}" for name, n in rows.items()),
            *exclusion_lines(excluded),
            *unjudged_lines(unjudged),
            sep="\n",
            soft_wrap=True,
        )
    if failed:
        raise typer.Exit(2)
