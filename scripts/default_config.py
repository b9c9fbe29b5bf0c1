"""Print config.yaml: every setting as a new study has it, under its description.

Run: make config
"""

import inspect
import json
import sys
import textwrap
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from relgaze.data.settings import InNewStudies, Settings
from relgaze.stimuli.settings import Task, TaskSettings
from relgaze.stimuli.worked_tasks import WORKED_TASKS
from relgaze.workflows.config import Config

HEADING = """\
# The settings of this study. One that is left out takes the value shown here, unless its comment
# names another. `null` means unset. `relgaze check` finds mistakes. A name ends in its unit."""
EVERY_TASK = ("sheet", "trials", "practice_trials", "break_every", "instructions", "min_reading_ms")


def section_lines(section: Settings, indent: str = "") -> Iterator[str]:
    values = section.model_dump(mode="json")
    for name, field in type(section).model_fields.items():
        if isinstance(section, Task) and not is_written_out(section, name):
            continue
        if not indent:
            yield ""
        notes = [field.description, choices(field.annotation)]
        for mark in field.metadata:
            if isinstance(mark, InNewStudies):
                notes.append(f"If left out: {as_yaml(values[name], indent)}.")
                values[name] = mark.value
        comment = " ".join(filter(None, notes))
        prefix = f"{indent}# "
        yield from textwrap.wrap(comment, 100, initial_indent=prefix, subsequent_indent=prefix)
        if isinstance(inner := getattr(section, name), Settings):
            yield f"{indent}{name}:"
            yield from section_lines(inner, indent + "  ")
        else:
            yield f"{indent}{name}: {as_yaml(values[name], indent)}"
    for name, task in (section.model_extra or {}).items():
        yield f"{indent}# A task of this study's own, to run, copy or delete: docs/guides/tasks.md"
        yield f"{indent}{name}:"
        yield from section_lines(task, indent + "  ")


def is_written_out(task: Task, name: str) -> bool:
    """Every task has a score of settings, of which most would only repeat their defaults."""
    return name in EVERY_TASK or name in task.model_fields_set or name in own_fields(type(task))


def own_fields(kind: type[Task]) -> dict[str, Any]:
    return {} if kind is Task else inspect.get_annotations(kind)


def choices(annotation: Any) -> str:
    for each in (annotation, *get_args(annotation)):
        if get_origin(each) is Literal:
            return f"One of: {', '.join(map(str, get_args(each)))}."
    return ""


def as_yaml(value: Any, indent: str) -> str:
    """JSON is YAML, but a long text is easier to translate as a folded block."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if not isinstance(value, str) or (len(value) < 70 and "\n" not in value):
        return json.dumps(value, ensure_ascii=False)
    # In a folded block, a line break is a space and an empty line is a line break.
    lines = [textwrap.fill(line, 96 - len(indent)) for line in value.split("\n")]
    block = "".join(f"{line}\n\n" if line else "\n" for line in lines).rstrip()
    return ">-\n" + textwrap.indent(block, indent + "  ")


if __name__ == "__main__":
    config = Config(tasks=TaskSettings.model_validate(WORKED_TASKS))
    sys.stdout.write("\n".join([HEADING, *section_lines(config)]) + "\n")
