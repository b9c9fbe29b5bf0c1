"""What relgaze raises, and warns of, when the fault lies in its input."""

import difflib
import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy.

    The command line prints it without a traceback and exits with status 2.
    """


class InputWarning(UserWarning):
    """The input was usable, but not wholly as it stood. The message says what was done."""


def warn(message: str) -> None:
    """Issue an `InputWarning`, as from the caller of the function that calls this."""
    warnings.warn(message, InputWarning, stacklevel=3)


def unknown_choice(what: str, given: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, with the nearest one suggested."""
    known = list(choices)
    by_lower_case = {choice.lower(): choice for choice in known}
    nearest = difflib.get_close_matches(str(given).lower(), by_lower_case, n=1)
    hint = f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
    return InputError(f"There is no {what} {given!r}.{hint} Choose from: {', '.join(known)}.")
