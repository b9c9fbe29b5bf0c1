"""Seeded chance, and line positions that predict nothing."""

import hashlib
import json
import random
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


class Lottery:
    """Chance that is the same on every machine and in every Python.

    Of `random`, only `random()` after an integer seed carries that promise. `shuffle` does not.
    """

    def __init__(self, *seed: str | int) -> None:
        digest = hashlib.sha256(json.dumps(seed).encode("ascii")).digest()
        self.uniform = random.Random(int.from_bytes(digest, "big")).random

    def shuffled(self, things: Iterable[T]) -> list[T]:
        return sorted(things, key=lambda _: self.uniform())


def balanced_orders(
    screens: Sequence[Sequence[Hashable]], groups: Sequence[Hashable], lottery: Lottery
) -> list[list[int]]:
    """Return, for each screen of labels, the order to show them in, as indices from the top.

    Among screens of one length, the times that a label falls on any two lines differ by at most
    one. Within a group of screens, such as a condition, they are equal if the counts divide.
    """
    orders: list[list[int]] = [[] for _ in screens]
    for n_lines in sorted({len(labels) for labels in screens}):
        alike = [at for at, labels in enumerate(screens) if len(labels) == n_lines]
        pools: dict[Hashable, dict[Hashable, list[tuple[int, int]]]] = defaultdict(dict)
        for screen, index in lottery.shuffled((at, i) for at in alike for i in range(n_lines)):
            pools[screens[screen][index]].setdefault(groups[screen], []).append((screen, index))
        # A hand is up to `n_lines` sentences of one label, which must all get different lines.
        hands = [hand for pool in pools.values() for hand in _hands(pool.values(), n_lines)]
        lines = lottery.shuffled(range(n_lines))
        for screen, index_by_color in _color(hands, n_lines, lottery).items():
            orders[screen] = [index_by_color[color] for color in lines]
    return orders


def _hands(groups: Iterable[list[T]], size: int) -> list[list[T]]:
    """Whole hands from within each group, and then hands from what the groups leave over."""
    whole: list[T] = []
    rest: list[T] = []
    for group in groups:
        whole += group[len(group) % size :]
        rest += group[: len(group) % size]
    ordered = whole + rest
    return [ordered[at : at + size] for at in range(0, len(ordered), size)]


def _color(
    hands: list[list[tuple[int, int]]], n_colors: int, lottery: Lottery
) -> dict[int, dict[int, int]]:
    """Give each screen an index for each colour, so that no screen or hand has one twice.

    Sentences are the edges of a bipartite graph between screens and hands. By König's theorem,
    `n_colors` suffice, and its proof is the method.
    """
    # An edge is (screen, hand, index). Each side maps a node to its edges by colour.
    sides: list[dict[int, dict[int, tuple[int, int, int]]]] = [defaultdict(dict), defaultdict(dict)]

    def give(edge: tuple[int, int, int], color: int) -> None:
        sides[0][edge[0]][color] = sides[1][edge[1]][color] = edge

    edges = [(screen, at, index) for at, hand in enumerate(hands) for screen, index in hand]
    for edge in lottery.shuffled(edges):
        colors = lottery.shuffled(range(n_colors))
        wanted, spare = (
            next(color for color in colors if color not in sides[side][edge[side]])
            for side in (0, 1)
        )
        # Free the wanted colour at the hand, by swapping the two along the path that starts there.
        path = []
        side, node, color = 1, edge[1], wanted
        while step := sides[side][node].get(color):
            path.append((step, color))
            side, node, color = 1 - side, step[1 - side], wanted + spare - color
        for step, color in path:
            del sides[0][step[0]][color], sides[1][step[1]][color]
        for step, color in path:
            give(step, wanted + spare - color)
        give(edge, wanted)
    return {
        screen: {color: edge[2] for color, edge in by_color.items()}
        for screen, by_color in sides[0].items()
    }
