"""Every setting of config.yaml, with its default and its description."""

import inspect
import json
from collections.abc import Iterator
from typing import get_args

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from relgaze.data.settings import InNewStudies, Settings
from relgaze.stimuli.settings import Task, TaskSettings
from relgaze.workflows.config import Config
from scripts.default_config import choices, own_fields
from scripts.reference.markup import code, prose, table

_LONGEST_DEFAULT = 60


def paragraphs() -> Iterator[str]:
    yield "# Settings"
    yield (
        "A study's settings are in its config.yaml, which may be absent and may leave out any of "
        "them. [Text files](text.md#configyaml) says how it is read."
    )
    yield from _section(Config, "")


def _section(kind: type[Settings], path: str, about: str | None = None) -> Iterator[str]:
    fields = kind.model_fields
    if path:
        yield f"{'###' if '.' in path else '##'} `{path}`"
        # A section that is unset by default has no comments in config.yaml to explain it.
        yield prose(about or inspect.getdoc(kind) or "")
    if issubclass(kind, Task) and kind is not Task:
        yield "This preset differs from [other tasks](#tasksname) in these settings."
        fields = {name: fields[name] for name in own_fields(kind)}
    inner = {name: each for name, field in fields.items() if (each := _inner(field))}
    rows = (
        [code(name), _default(field), prose(f"{field.description} {choices(field.annotation)}")]
        for name, field in fields.items()
        if name not in inner
    )
    yield table(["Setting", "Default", "Meaning"], rows)
    if kind is TaskSettings:
        yield from _section(Task, f"{path}.NAME", "Any other name is a task of your own.")
    for name, each in inner.items():
        about = None if fields[name].default is None else fields[name].description
        yield from _section(each, f"{path}.{name}".lstrip("."), about)


def _inner(field: FieldInfo) -> type[Settings] | None:
    kinds = (field.annotation, *get_args(field.annotation))
    return next((each for each in kinds if isinstance(each, type(Settings))), None)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    shown = _value(field.get_default(call_default_factory=True))
    for mark in field.metadata:
        if isinstance(mark, InNewStudies):
            shown += f", but `init` writes {_value(mark.value)}"
    return shown


def _value(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = json.dumps(to_jsonable_python(value), ensure_ascii=False)
    return code(text) if len(text) <= _LONGEST_DEFAULT else "the text that `init` writes"
