"""The steps of a session, and which of them are left when it is resumed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from relgaze.experiment.texts import Texts, fill
from relgaze.experiment.trackers.replay import Replay, ReplayStep
from relgaze.stimuli.trial import Line, Page, PlannedTrial, Region

# Cells that describe one run of a trial, which a replay does not take from its original.
_OF_ONE_RUN = (
    *("trial", "participant", "status", "start_ms", "end_ms", "screen"),
    *("calibration", "dropped_frames"),
)


@dataclass(frozen=True)
class MessageStep:
    """A screen of text, which the participant leaves with Enter."""

    text: str


@dataclass(frozen=True)
class CalibrationStep:
    """A calibration and its validation, repeated until one is accepted."""


@dataclass(frozen=True, eq=False)
class TrialStep:
    """One attempt at a trial.

    Attributes:
        planned_name: the name of its first attempt, such as "7" or "practice-1".
        position: its place in the plan, from 1, practice included.
        status: what it is stored as if it runs to its end.
        draw: gives the screen to read, if that is not to be drawn from the trial.
        recorded: cells of a replayed trial's row, which it gets if it runs to its end.
    """

    planned_name: str
    position: int
    trial: PlannedTrial
    status: str
    attempt: int = 1
    seen_before: bool = False
    draw: Callable[[], Page] | None = None
    recorded: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.planned_name if self.attempt == 1 else f"{self.planned_name}-{self.attempt}"

    def again(self, appeared: bool) -> "TrialStep":
        """Return the next attempt at a trial that was interrupted, whether shown or not."""
        return replace(self, attempt=self.attempt + 1, seen_before=self.seen_before or appeared)


Step = MessageStep | CalibrationStep | TrialStep


def remaining_showings(
    plan: Sequence[PlannedTrial], stored: Sequence[Mapping[str, Any]]
) -> list[TrialStep]:
    """Return the trials of the plan that no `stored` row finishes or skips.

    Rows have no empty cells.
    """
    n_practice = sum(trial.practice for trial in plan)
    left = {
        position: TrialStep(f"practice-{position}", position, trial, "practice")
        if trial.practice
        else TrialStep(str(position - n_practice), position, trial, "complete")
        for position, trial in enumerate(plan, start=1)
    }
    for row in stored:
        position = int(row["position"])
        if row["status"] == "interrupted":
            left[position] = left[position].again(appeared="start_ms" in row)
        else:
            del left[position]
    return list(left.values())


def session_steps(
    plan: Sequence[PlannedTrial],
    stored: Sequence[Mapping[str, Any]],
    *,
    instructions: str,
    break_every: int | None,
    texts: Texts,
    group_instructions: str = "",
    block_instructions: Mapping[str, str] | None = None,
) -> list[Step]:
    """List the steps that are left of a session, up to its end screen.

    The plan has its practice first. A block's instructions precede its first trial that is left.
    """
    showings = remaining_showings(plan, stored)
    if not showings:
        return []
    n_practice = sum(trial.practice for trial in plan)
    steps: list[Step] = [MessageStep(texts.resumed)] if stored else []
    steps.append(MessageStep(instructions))
    steps += [MessageStep(group_instructions)] * bool(group_instructions)
    steps.append(CalibrationStep())
    block = None
    for showing in showings:
        done = showing.position - n_practice - 1
        if showing.trial.practice:
            steps += [MessageStep(texts.practice)] * (showing is showings[0])
        elif done == 0:
            steps += [MessageStep(texts.main)] * (n_practice > 0)
        elif break_every and done % break_every == 0 and showing is not showings[0]:
            steps.append(MessageStep(fill(texts.rest, done=done, total=len(plan) - n_practice)))
        if showing.trial.block != block:
            block = showing.trial.block
            text = (block_instructions or {}).get(block or "", "")
            steps += [MessageStep(text)] * bool(text)
        steps.append(showing)
    return steps


def replay_steps(replay: Replay) -> list[Step]:
    """List a replay's trials under their own names and statuses, without instructions or breaks."""
    return [
        TrialStep(
            step.name,
            position,
            step.trial,
            str(step.row.get("status", "complete")),
            draw=step.draw,
            recorded=_recorded(step),
        )
        for position, step in enumerate(replay.steps, start=1)
    ]


def _recorded(step: ReplayStep) -> dict[str, Any]:
    cells = {name: cell for name, cell in step.row.items() if name not in _OF_ONE_RUN}
    if "response" in cells and not step.is_answered:  # another program's, which is no line number
        cells["given_response"] = cells.pop("response")
    return cells


def plan_to_json(plan: Sequence[PlannedTrial]) -> list[dict[str, Any]]:
    """Convert a plan to JSON, so that its session no longer depends on the sheet."""
    return [asdict(trial) for trial in plan]


def plan_from_json(stored: Sequence[Mapping[str, Any]]) -> list[PlannedTrial]:
    return [
        PlannedTrial(
            **{
                **trial,
                "lines": tuple(map(_line_from_json, trial["lines"])),
                "scale": tuple(trial.get("scale", ())),
            }
        )
        for trial in stored
    ]


def _line_from_json(stored: Mapping[str, Any]) -> Line:
    regions = tuple(Region(*each) for each in stored.get("regions", ()))
    return Line(**{**stored, "regions": regions})
