"""The damaged rows of a recording. A few cost only themselves, since nobody is recorded twice."""

from collections.abc import Iterable

from relgaze.errors import InputError, warn

# More than these are no accident, but a sign that the whole file is misunderstood.
_ALWAYS_FEW = 3
_MAX_SHARE = 0.01
_MAX_ROWS = 1000
_SOUND_ROWS_FOR_EACH = 3


class DamagedRows:
    """Gathers the lines to leave out of one table.

    Args:
        are_tolerated: if not, the first damaged row is refused.
    """

    def __init__(self, are_tolerated: bool = True) -> None:
        self.lines: set[int] = set()
        self._limit = _MAX_ROWS if are_tolerated else 0
        self._first: tuple[int, InputError] | None = None

    def add(self, lines: Iterable[int], error: InputError) -> None:
        """Note rising lines, of which `error` describes the first. Raise if there are too many."""
        lines = list(lines)
        self.lines.update(lines)
        if self._first is None or lines[0] < self._first[0]:
            self._first = lines[0], error
        if len(self.lines) > self._limit:
            raise self._first[1] from None

    def settle(self, n_sound: int) -> None:
        """Warn of the damaged rows if they are few beside the sound ones, or else refuse them."""
        if self._first is None:
            return
        count, error = len(self.lines), self._first[1]
        if count > min(n_sound / _SOUND_ROWS_FOR_EACH, max(_ALWAYS_FEW, _MAX_SHARE * n_sound)):
            raise error
        more = f", with {count - 1:,} more" if count > 1 else ""
        warn(f"{error} Until then, this damaged row is left out{more}.")
