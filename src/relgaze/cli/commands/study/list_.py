"""`relgaze study list`."""

from pathlib import Path

from rich import box
from rich.table import Table

from relgaze.cli.options import JsonOption, StudyOption
from relgaze.cli.terminal import console, print_json
from relgaze.data.wording import counted

_HEADINGS = {
    "id": "Id",
    "participant": "Participant",
    "session": "Session",
    "task": "Task",
    "source": "Source",
    "status": "Status",
    "trials": "Trials",
    "file": "File",
}
_NUMBERS = ("id", "session", "trials")
_WIDEST = 1000


def list_(study: StudyOption = Path(), as_json: JsonOption = False) -> None:
    """Show every session of a study, and who is excluded by hand.

    \b
    Example:
      relgaze study list --study my-study
    """
    from relgaze.workflows.keeping.listing import list_sessions

    rows = list_sessions(study).to_dict("records")
    if as_json:
        print_json({"study": str(study), "sessions": rows})
        return
    out = console()
    if rows:
        shown = [name for name in _HEADINGS if any(row[name] != "" for row in rows)]
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for name in shown:
            table.add_column(_HEADINGS[name], justify="right" if name in _NUMBERS else "left")
        for row in rows:
            table.add_row(*(str(row[name]) for name in shown))
        # A name that is cut short cannot be given to another command.
        out.width = _WIDEST
        out.print(table)
    people = {row["participant"]: row["excluded_by_hand"] for row in rows}
    lines = [f"{counted(len(rows), 'session')} of {counted(len(people), 'participant')}."]
    lines += [f"  {name} is excluded by hand: {why}" for name, why in people.items() if why]
    out.print("\n".join(lines), soft_wrap=True)
