"""Print how a fake differs from the installed SDK: `python compare_with_sdk.py NAME FAKE.py`.

It only imports the SDK and inspects it, in a process of its own, and calls none of its functions.
Tobii's environment has nothing but the SDK, so this and the fakes use only the standard library.
"""

import importlib
import inspect
import json
import re
import runpy
import sys
from contextlib import redirect_stdout

# The fakes' own controls, and the one class that pylink does not export.
NOT_IN_SDK = {"Device", "Host"}
ELSEWHERE = {"SampleData": "pylink.tracker"}


def parameters(function):
    """Each parameter's name and default, from the docstring where the function is written in C."""
    try:
        found = inspect.signature(function).parameters.values()
        pairs = [(p.name, None if p.default is p.empty else repr(p.default)) for p in found]
        return [pair for pair in pairs if pair[0] != "self"]
    except ValueError:
        listed = re.match(rf"{function.__name__}\((.*?)\)", function.__doc__)[1]
        parts = [part.partition("=") for part in listed.split(",") if part.strip()]
        return [(name.strip(), default.strip() or None) for name, _, default in parts]


def compare(name, fake, real):
    """Yield (name, whether they agree) for this and all that it holds."""
    if real is None:
        yield name, False
    elif inspect.isclass(fake):
        yield name, inspect.isclass(real) and fake.__bases__[0] in real.__mro__
        for member, value in vars(fake).items():
            if member == "__init__" or not member.startswith("_"):
                yield from compare(f"{name}.{member}", value, getattr(real, member, None))
    elif isinstance(fake, property):
        yield name, isinstance(real, property)
    elif callable(fake):
        yield name, callable(real) and parameters(fake) == parameters(real)
    else:
        yield name, fake == real


def main(sdk_name, fake_path):
    with redirect_stdout(sys.stderr):
        sdk = importlib.import_module(sdk_name)
    agrees = {"__version__": isinstance(sdk.__version__, str)}
    for name, fake in runpy.run_path(fake_path, run_name="fake").items():
        is_imported = inspect.ismodule(fake) or getattr(fake, "__module__", "fake") != "fake"
        if not (name.startswith("_") or name in NOT_IN_SDK or is_imported):
            home = sys.modules[ELSEWHERE.get(name, sdk_name)]
            agrees.update(compare(name, fake, getattr(home, name, None)))
    print(json.dumps({"agrees": agrees, "file": sdk.__file__}))


if __name__ == "__main__":
    main(*sys.argv[1:])
