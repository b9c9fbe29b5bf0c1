"""What a job is, wherever it runs."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")

Job = Callable[[], Result]
"""It and its result can be pickled."""

OnProgress = Callable[[int, int], None]
"""Called with the number of jobs that are done, and the number in all."""

Progress = Callable[[str], AbstractContextManager[OnProgress]]
"""Shows a task by its name while it lasts."""


def no_progress(task: str) -> AbstractContextManager[OnProgress]:
    """A `Progress` that shows nothing."""
    return nullcontext(lambda done, total: None)


@dataclass(frozen=True)
class WorkerDied:
    """Stands for the result of a job whose worker died each time that it was tried."""

    message: str
