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


def did_you_mean(given: str, names: Iterable[str], least_likeness: float = 0.6) -> str:
    """Such as " Did you mean 'P01'?", whatever the letter case, or "" if no name is near."""
    by_case = {name.casefold(): name for name in names}
    nearest = difflib.get_close_matches(given.casefold(), by_case, 1, least_likeness)
    return f" Did you mean {by_case[nearest[0]]!r}?" if nearest else ""


def unknown_choice(what: str, given: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, with the nearest one suggested."""
    known = list(choices)
    hint = did_you_mean(str(given), known)
    return InputError(f"There is no {what} {given!r}.{hint} Choose from: {', '.join(known)}.")


def unexpected(error: Exception) -> str:
    """Describe a fault that is not the input's, and its remedy, so that other files can go on."""
    if isinstance(error, MemoryError):
        return "There was not enough memory. Close other programs, or use fewer --jobs."
    if isinstance(error, OSError):
        return f"{error.strerror or error}. Check the disk, and try again."
    return f"relgaze failed unexpectedly ({type(error).__name__}: {error}). Please report this."
