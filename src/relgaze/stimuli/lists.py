"""Each participant's trials: which, in what order, and with each sentence on which line."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from relgaze.errors import InputError
from relgaze.stimuli.counterbalancing import Lottery, balanced_orders
from relgaze.stimuli.designs import Assignment, items_of_list, list_names
from relgaze.stimuli.findings import one_for_each_cause
from relgaze.stimuli.items import presentation
from relgaze.stimuli.settings import TASKS, Task, TaskSettings, TitlesSettings
from relgaze.stimuli.sheets import Sheet, Title, read_sheet
from relgaze.stimuli.trial import PlannedTrial

_FIRST = Assignment()


def plan_trials(
    study: Path | str, task: str, settings: TaskSettings, participant: str
) -> list[PlannedTrial]:
    """Plan a participant's trials from a task's sheet, with practice first.

    The same arguments always give the same trials. Of several lists, this is the first.

    Raises:
        InputError: if the sheet has a fault, or too few items.
    """
    return plan_from_sheet(faultless_sheet(study, task, settings), task, settings, participant)


def faultless_sheet(study: Path | str, task: str, settings: TaskSettings) -> Sheet:
    """Read the sheet of a task, or raise an `InputError` with its first fault."""
    sheet = read_sheet(study, task, settings)
    if sheet.faults:
        first, *others = one_for_each_cause(sheet.faults)
        more = f" `relgaze check` lists {len(others):,} more." if others else ""
        raise InputError(f"{first}{more}")
    return sheet


def plan_from_sheet(
    sheet: Sheet,
    task: str,
    settings: TaskSettings,
    participant: str,
    assignment: Assignment = _FIRST,
) -> list[PlannedTrial]:
    """Plan the trials of a participant with this list, group and visit, with practice first."""
    own = settings.of(task)
    listed = [item.trial for item in items_of_list(sheet.items, assignment.list)]
    visit = [assignment.visit] if assignment.visit > 1 else []
    trials = []
    for practice in (True, False):
        # Apart, so that a change to the practice leaves the main list as it was.
        part = "practice" if practice else "main"
        lottery = Lottery(settings.seed, task, participant, part, *visit)
        titles = [title for title in sheet.titles if title.practice == practice]
        items = [trial for trial in listed if trial.practice == practice]
        is_titles = isinstance(own, TitlesSettings)
        available = _most_screens(titles, settings.titles.per_screen) if is_titles else len(items)
        count = min(own.practice_trials, available) if practice else own.trials or available
        if not practice and not 0 < count <= available:
            raise _too_few(sheet, task, settings, available)
        if is_titles:
            trials += _title_trials(titles, count, settings.titles, lottery)
        else:
            trials += _item_trials(items, count, task, own, lottery)
    design = {
        "list": assignment.list or next(iter(list_names(sheet.items)), None),
        "group": assignment.group,
        "visit": str(assignment.visit) if visit or task not in TASKS else None,
    }
    noted = {name: value for name, value in design.items() if value}
    return [replace(trial, variables={**noted, **trial.variables}) for trial in trials]


def _item_trials(
    items: list[PlannedTrial], count: int, task: str, own: Task, lottery: Lottery
) -> list[PlannedTrial]:
    def condition(trial: PlannedTrial) -> str | None:
        # The question task only records conditions, so adding them changes nobody's list.
        return None if task == "question" else trial.condition

    is_fixed = own.order == "fixed"
    chosen = items[:count] if is_fixed else _mixed(items, count, condition, lottery)
    blocks = list(dict.fromkeys(item.block for item in items))
    if len(blocks) > 1:
        whole, chosen = chosen, []
        for block in lottery.shuffled(blocks) if own.block_order == "random" else blocks:
            held = [trial for trial in whole if trial.block == block]
            chosen += held if is_fixed else _mixed(held, len(held), condition, lottery)
    if not own.shuffles:
        return chosen
    labels = [[line.label for line in trial.lines] for trial in chosen]
    return _with_balanced_lines(chosen, labels, list(map(condition, chosen)), lottery)


def _too_few(sheet: Sheet, task: str, settings: TaskSettings, available: int) -> InputError:
    held = f"{available} item{'s' * (available != 1)} besides practice"
    held += " in a list" * bool(list_names(sheet.items))
    remedy = "Add items"
    if task == "titles":
        main = [title for title in sheet.titles if not title.practice]
        held = f"{len(main)} titles besides practice, enough for {available} screens of "
        held += str(settings.titles.per_screen)
        remedy = "Add titles"
        if available < len(main) // settings.titles.per_screen:
            held += " from distinct topics"
            remedy = "Add titles on other topics, or remove the topic column"
    if not available:
        return InputError(f"{sheet.path} has {held}. {remedy}.")
    return InputError(
        f"{sheet.path} has {held}, but tasks.{task}.trials in config.yaml is "
        f"{settings.of(task).trials}. {remedy}, or set that to {available}, or to null to use all."
    )


def _mixed(
    items: list[PlannedTrial],
    count: int,
    condition: Callable[[PlannedTrial], str | None],
    lottery: Lottery,
) -> list[PlannedTrial]:
    """`count` items, taken from the conditions in turn, with each spread over the whole session."""
    by_condition = defaultdict(list)
    for item in lottery.shuffled(items):
        by_condition[condition(item)].append(item)
    rounds = zip_longest(*lottery.shuffled(by_condition.values()))
    chosen = [item for one_of_each in rounds for item in one_of_each if item][:count]
    totals = Counter(condition(item) for item in chosen)
    seen = Counter[str | None]()

    def moment(item: PlannedTrial) -> float:
        seen[condition(item)] += 1
        return (seen[condition(item)] - lottery.uniform()) / totals[condition(item)]

    return sorted(chosen, key=moment)


def _with_balanced_lines(
    trials: list[PlannedTrial],
    labels: Sequence[Sequence[Hashable]],
    conditions: Sequence[Hashable],
    lottery: Lottery,
) -> list[PlannedTrial]:
    orders = balanced_orders(labels, conditions, lottery)
    return [
        replace(trial, lines=tuple(trial.lines[at] for at in order))
        for trial, order in zip(trials, orders, strict=True)
    ]


def _topic(title: Title) -> str | int:
    return title.topic or title.row


def _most_screens(titles: list[Title], per_screen: int) -> int:
    """A topic can give each screen one title at most."""
    sizes = Counter(map(_topic, titles)).values()
    count = len(titles) // per_screen
    while sum(min(size, count) for size in sizes) < count * per_screen:
        count -= 1
    return count


def _title_trials(
    titles: list[Title], count: int, settings: TitlesSettings, lottery: Lottery
) -> list[PlannedTrial]:
    left: list[Title] = []
    sizes = Counter[str | int]()
    for title in lottery.shuffled(titles):
        if sizes[_topic(title)] < count and len(left) < count * settings.per_screen:
            sizes[_topic(title)] += 1
            left.append(title)

    screens = []
    for screens_left in range(count, 0, -1):
        # A topic with a title for every screen that is left cannot wait.
        screen: dict[str | int, Title] = {}
        for title in sorted(left, key=lambda title: sizes[_topic(title)] < screens_left):
            if len(screen) < settings.per_screen:
                screen.setdefault(_topic(title), title)
        sizes.subtract(screen.keys())
        left = [title for title in left if screen.get(_topic(title)) is not title]
        screens.append(list(screen.values()))

    screens = lottery.shuffled(screens)
    trials = [
        PlannedTrial(
            item=_digest(shown),
            prompt="",
            lines=tuple(title.line for title in shown),
            labelled_by_choice=settings.response == "choose",
            practice=shown[0].practice,
            **presentation("titles", settings),
        )
        for shown in screens
    ]
    # Interest goes with topic, which therefore stands in for the label.
    topics = [list(map(_topic, shown)) for shown in screens]
    return _with_balanced_lines(trials, topics, [None] * len(trials), lottery)


def _digest(titles: list[Title]) -> str:
    """Starts with a word, so that no spreadsheet takes it for a number."""
    texts = "\n".join(sorted(" ".join(title.line.text.split()) for title in titles))
    return f"titles-{hashlib.sha256(texts.encode('utf-8')).hexdigest()[:12]}"
