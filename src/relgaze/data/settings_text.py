"""What people type in a file of settings that YAML would refuse, or take for something else."""

import re
import unicodedata
from typing import Any, Literal, get_args, get_origin

from relgaze.data.text.booleans import BOOLEAN_WORDS
from relgaze.errors import InputError, unknown_choice

_INDENT = re.compile(r"(?m)^[ \t\xa0]+(?=[^\s#])")
_GAP = re.compile(r"[ \t\xa0]+")
_QUOTED_PATH = re.compile(r'(?i)"[^"\n]{1,500}\.(?:csv|tsv|txt|gz|xlsx|ttf|ttc|otf)"')
# What a program that writes a path as YAML may escape in it.
_ESCAPE = re.compile(r"\\(\\|x[0-9A-F]{2}|u[0-9A-F]{4})")

_DECIMAL_COMMA = re.compile(r"[-+]?(0,\d+|\d+,(\d{1,2}|\d{4,}))")  # 1,000 could be a thousand
# No program writes that last zero, and nobody times to the microsecond.
_THOUSANDS_POINT = re.compile(r"[1-9]\d{0,2}\.\d\d0")
_LARGE_UNITS = ("_ms", "_hz")
_NUMBER = r"(\d+(?:[.,]\d+)?)"
_PAIR = re.compile(rf"[\[(]? *{_NUMBER}(?: *[;xX×] *|,? +){_NUMBER} *[\])]?")


def as_yaml(text: str) -> str:
    """Mend typed settings: put spaces where YAML needs them, and keep Windows paths whole."""
    text = unicodedata.normalize("NFC", text)
    # Beside spaces, nothing says how deep a tab is meant to go.
    tab = "\t" if "".join(_INDENT.findall(text)).strip("\t") else "  "
    text = _INDENT.sub(lambda indent: indent[0].replace("\xa0", " ").replace("\t", tab), text)
    return _QUOTED_PATH.sub(_with_backslashes_kept, _GAP.sub(_as_spaces, text))


def _as_spaces(gap: re.Match[str]) -> str:
    """Turn a gap into spaces after a colon, before a comment and at a line's end.

    Within a text, it stays as it is.
    """
    before, after = gap.string[gap.start() - 1 : gap.start()], gap.string[gap.end() : gap.end() + 1]
    return " " * len(gap[0]) if before == ":" or after in ("#", "\n", "") else gap[0]


def _with_backslashes_kept(path: re.Match[str]) -> str:
    return path[0].replace("\\", "\\\\") if "\\" in _ESCAPE.sub("", path[0]) else path[0]


def name_key(name: str) -> str:
    """Return the name of a setting or a choice, without what matching ignores."""
    return re.sub(r"[-\s]", "_", name.strip().lower())


def pair_in(text: str) -> tuple[str, ...] | None:
    """Return the two numbers of `1920x1080` or `[53,1; 29,9]`."""
    found = _PAIR.fullmatch(text)
    return found.groups() if found else None


def typed_value(text: str, types: list[Any], setting: str) -> Any:
    """Convert typed text to what pydantic is to see, for a setting of one of `types`.

    Raises:
        InputError: without the place, if it is none of the choices, or an ambiguous number.
    """
    literals = [each for each in types if get_origin(each) is Literal]
    choices = [choice for each in literals for choice in get_args(each)]
    key = name_key(text)
    for choice in choices:
        if name_key(str(choice)) == key:
            return choice
    if str in types:
        return text
    if key == "none" and type(None) in types:
        return None
    if choices and all(each in literals or each is type(None) for each in types):
        raise unknown_choice("choice", text, map(str, choices))
    if bool in types:
        return BOOLEAN_WORDS.get(key, text)
    if _THOUSANDS_POINT.fullmatch(text) and (int in types or setting.endswith(_LARGE_UNITS)):
        raise InputError(
            f"the point in {text} may be a decimal mark or a thousands separator. Write "
            f"{text.replace('.', '')} or {float(text):g}."
        )
    if float in types and _DECIMAL_COMMA.fullmatch(text):
        return text.replace(",", ".")
    return text
