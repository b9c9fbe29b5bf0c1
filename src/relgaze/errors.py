"""What relgaze raises, and warns of, when the fault lies in its input."""

import difflib
import re
import warnings
from collections.abc import Iterable

# What a command's option is called in Python, where that is more than its name with underscores.
_ARGUMENTS = {
    "--feature": "features",
    "--jobs": "n_jobs",
    "--folds": "n_folds",
    "--screen-px": "screen_px, or the size_px of a Screen",
    "--screen-cm": "screen_cm, or the size_cm of a Screen",
}
_ALIKE = (
    "adapt condition consensus distance-cm documents eye format group headless list model out "
    "participant quota recording resume scheduler seed speed split study task tracker trials "
    "using visit words"
)
_ARGUMENTS |= {f"--{name}": name.replace("-", "_") for name in _ALIKE.split()}
_IN_PYTHON = re.compile(r" \(In Python, --[^()]*\)")


class _NamesArguments(Exception):
    """A message names options as the commands do, and ends by saying what Python calls them."""

    def __str__(self) -> str:
        message = for_command_line(super().__str__())
        options = dict.fromkeys(re.findall(r"(?<![\w-])--[a-z-]+", message))
        named = [f"{x} is the argument {_ARGUMENTS[x]}" for x in options if x in _ARGUMENTS]
        return f"{message} (In Python, {'; '.join(named)}.)" if named else message


def for_command_line(text: str) -> str:
    """Take out of messages what they say only for callers in Python."""
    return _IN_PYTHON.sub("", text)


class InputError(_NamesArguments, ValueError):
    """Bad input. The message names the place, the cause and the remedy.

    The command line prints it without a traceback and exits with status 2.

    Example:
        >>> try:
        ...     relgaze.Study("my-study").predict(task="titles")
        ... except InputError as error:
        ...     print(error)
        my-study: There is no task 'titles'. Choose from: question.
    """


class InputWarning(_NamesArguments, UserWarning):
    """The input was usable, but not wholly as it stood. The message says what was done.

    Example:
        >>> import warnings
        >>> with warnings.catch_warnings():
        ...     warnings.simplefilter("ignore", InputWarning)
        ...     predictions = relgaze.Study("my-study").predict()
    """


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
