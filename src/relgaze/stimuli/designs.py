"""Latin-square lists: which version of each item a list shows."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from relgaze.stimuli.items import AddFault, Item


@dataclass(frozen=True)
class Assignment:
    """A participant's place in a task's design. A task may have no lists, and no groups."""

    list: str | None = None
    group: str | None = None
    visit: int = 1


def list_names(items: Sequence[Item]) -> list[str]:
    """Return the lists that the sheet names, or else as many as rotating its versions takes."""
    if named := [name for item in items for name in item.lists]:
        return sorted(set(named), key=lambda name: (len(name), name))  # so that 2 precedes 10
    n_lists = math.lcm(*Counter(x.trial.item for x in items if not x.trial.practice).values())
    return [str(number) for number in range(1, n_lists + 1)] if n_lists > 1 else []


def items_of_list(items: Sequence[Item], name: str | None) -> list[Item]:
    """Return one version of each item of a list, in the sheet's order. None is the first list."""
    names = list_names(items)
    at = names.index(name) if name else 0
    if any(item.lists for item in items):
        return [item for item in items if not item.lists or names[at] in item.lists]
    conditions = list(dict.fromkeys(item.trial.condition for item in items))
    blocks = list(dict.fromkeys(item.trial.block for item in items))
    versions = _versions(items)
    turns = Counter[object]()
    shown = {}
    # Block by block, so that each block is balanced as well as the whole.
    for own in sorted(versions.values(), key=lambda own: blocks.index(own[0].trial.block)):
        own.sort(key=lambda item: conditions.index(item.trial.condition))
        square = own[0].trial.practice, *(item.trial.condition for item in own)
        shown[own[0].trial.item] = own[(turns[square] + at) % len(own)]
        turns[square] += 1
    return [shown[item] for item in versions]


def items_by_condition(items: Sequence[Item]) -> dict[str, dict[str, int]]:
    """Count each list's items in each condition, without practice. "" stands for none."""
    conditions = dict.fromkeys(x.trial.condition or "" for x in items if not x.trial.practice)
    counts = {}
    for name in list_names(items) or [""]:
        main = [x.trial for x in items_of_list(items, name) if not x.trial.practice]
        counts[name] = {x: sum((each.condition or "") == x for each in main) for x in conditions}
    return counts


def check_versions(items: Sequence[Item], add_fault: AddFault) -> None:
    """Report the items that a participant would see twice, or that only some would practise."""
    names = list_names(items) if any(item.lists for item in items) else []
    for name, own in _versions(items).items():
        if len({item.trial.practice for item in own}) > 1:
            message = f"Only some versions of item {name} are practice. Mark all of them, or none."
            add_fault("practice", own[0].rows[0], message, "versions")
        for each in names:
            if len(held := [item for item in own if each in (item.lists or names)]) > 1:
                message = (
                    f"List {each} has item {name} twice: here and in row {held[0].rows[0]}. Put "
                    "each version in a list of its own. An empty cell means every list."
                )
                add_fault("list", held[1].rows[0], message, "twice")
                break


def _versions(items: Sequence[Item]) -> dict[str, list[Item]]:
    versions = defaultdict(list)
    for item in items:
        versions[item.trial.item].append(item)
    return versions
