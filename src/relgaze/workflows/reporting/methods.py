"""A methods paragraph, from what a study has recorded. See docs/guides/report.md."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from relgaze.analysis.corrections import check_corrections
from relgaze.data.corrections import Kind
from relgaze.data.store import Session
from relgaze.data.store.sessions import of_participants
from relgaze.data.wording import counted, first_few, listed
from relgaze.report.methods import Gap, Parts
from relgaze.workflows.analyzing import Analysis
from relgaze.workflows.analyzing.sessions import SessionTables
from relgaze.workflows.reporting.methods_apparatus import apparatus
from relgaze.workflows.reporting.methods_exclusions import exclusions, quality
from relgaze.workflows.reporting.methods_processing import processing
from relgaze.workflows.reporting.methods_steps import Steps

_CORRECTIONS: dict[Kind, str] = {
    "move": "fixations were moved to another line in {}",
    "shift": "all fixations were shifted in {}",
    "discard": "fixations were discarded in {}",
}


def methods_paragraph(study: str | Path, analysis: Analysis) -> list[str | Gap]:
    """Text and gaps, to be joined as they are. The settings are those that `analysis` used.

    Args:
        study: the study's folder.

    Example:
        >>> from relgaze.report.methods import as_text
        >>> from relgaze.workflows.analyzing import analyzed
        >>> with analyzed("my-study") as analysis:
        ...     text = as_text(methods_paragraph("my-study", analysis))
        >>> "simulated" in text
        True
    """
    everyone = [result.session for result in analysis.sessions]
    sessions = of_participants(everyone)
    ids = {session.id for session in sessions}
    tables = [
        each.tables for each in analysis.sessions if each.session.id in ids and not each.failure
    ]
    if not tables:
        name = Path(study).resolve().name
        return [Gap(f"everything, since {name} has no participant's analysed gaze")]
    config = tables[0].config
    n_others = len(everyone) - len(sessions)
    sentences = [
        *_sample(sessions, tables, analysis, n_others),
        *apparatus(tables),
        *quality(analysis.participants),
        *processing(config, [Steps.of(each) for each in tables]),
        *_corrections(tables),
        *exclusions(config.exclusions, analysis.participants, analysis.exclusions, analysis.judged),
        _versions(sessions, analysis),
    ]
    parts: Parts = []
    for part in [part for sentence in sentences for part in (" ", *sentence)][1:]:
        if parts and isinstance(part, str) and isinstance(parts[-1], str):
            parts[-1] += part
        else:
            parts.append(part)
    return parts


def _sample(
    sessions: Sequence[Session], tables: Sequence[SessionTables], analysis: Analysis, n_others: int
) -> Iterator[Parts]:
    sources = Counter(session.source for session in sessions)
    noun = "simulated reader" if set(sources) == {"simulated"} else "participant"
    n_people = len({session.participant for session in sessions})
    people: str | Gap = counted(n_people, noun)
    if unnamed := sorted({f'"{each.session.participant}"' for each in tables if _is_unnamed(each)}):
        people = Gap(
            f"the number of participants; relgaze counts {n_people:,}, but named "
            f"{first_few(unnamed)} after {'files' if unnamed[1:] else 'a file'}"
        )
    tasks = analysis.participants.groupby("task", sort=False)["trials"]
    done = listed(
        f"{counted(int(own.sum()), 'trial')} of the {task} task"
        + f" ({counted(len(own), noun)})" * (len(tasks) > 1)
        for task, own in tasks
    )
    yield [f"In {counted(len(sessions), 'session')}, ", people, f" completed {done}."]
    if n := sources["simulated"]:
        which = "All gaze" if n == len(sessions) else f"The gaze of {counted(n, 'session')}"
        yield [f"{which} was simulated, and comes from no person."]
    if n := sources["mouse"]:
        yield [f"In {counted(n, 'session')}, a mouse pointer stood in for gaze."]
    statuses = (
        analysis.judged["status"].value_counts().drop(["complete", "failed"], errors="ignore")
    )
    left_out = [counted(int(n), f"{status} trial") for status, n in statuses.items()]
    left_out += [counted(n_others, "pilot or replayed session")] * bool(n_others)
    if left_out:
        yield [f"These counts leave out {listed(left_out)}."]
    if n_failed := len(sessions) - len(tables):
        yield [f"Of the sessions, {n_failed:,} could not be analysed (", Gap("why"), ")."]


def _is_unnamed(tables: SessionTables) -> bool:
    """Tell whether only a file's name says who read. A file may hold several readers."""
    session = tables.session
    if session.participant != session.provenance.get("name"):
        return False
    recording = session.read(tables.files, ["trials"])
    stated = recording.trials.reindex(columns=["participant"])["participant"]
    return session.participant not in (recording.participant, *stated.dropna())


def _corrections(sessions: Sequence[SessionTables]) -> Iterator[Parts]:
    trials = {
        (each.kind, tables.session.id, each.trial)
        for tables in sessions
        if (in_force := tables.session.corrections_in_force)
        for each in check_corrections(
            in_force, tables.read("detected"), tables.session.read(tables.files, ["words"]).words
        )
        if not each.stale
    }
    counts = Counter(kind for kind, _, _ in trials)
    made = [say.format(counted(counts[k], "trial")) for k, say in _CORRECTIONS.items() if counts[k]]
    yield [f"By hand, {listed(made)}." if made else "No fixation was corrected by hand."]


def _versions(sessions: Sequence[Session], analysis: Analysis) -> Parts:
    recorded = sorted({each.relgaze_version for each in sessions if each.source != "imported"})
    running = f" Sessions were run with relgaze {listed(recorded)}." if recorded else ""
    return [f"The analysis used relgaze {analysis.record['code_version']}.{running}"]
