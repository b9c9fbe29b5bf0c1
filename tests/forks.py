"""Python processes that start at once, as forks of a server that has done the slow imports.

`popen` and `run` take what `subprocess` takes, less the interpreter: `-c CODE`, `-m MODULE` or a
script, and then its arguments. A fork has its own streams, folder, environment and signals, and it
exits as Python does. It cannot show what a program imports, so a test of that needs `subprocess`.
Elsewhere than on Linux, each process is a new interpreter.
"""

import atexit
import gc
import os
import pickle
import runpy
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace

_PRELOADED = [
    "alembic.command",
    "alembic.config",
    "matplotlib.figure",
    "openpyxl",
    "sqlalchemy.dialects.sqlite",
    "relgaze.cli.app",
    "relgaze.kit",
    "relgaze.web.monitor",
    "relgaze.web.rating_form",
    "relgaze.web.review",
    "relgaze.workflows.live.feed",
    "relgaze.workflows.session",
]
_ADDRESS = "RELGAZE_FORK_SERVER"
_ROOT = Path(__file__).parent.parent
# The real child of `Popen`. It hands the fork what it was given, and ends as the fork does.
_STAND_IN = """
import os, pickle, signal, socket, sys
line = socket.socket(fileno=int(sys.argv[1]))
socket.send_fds(line, [b"."], [0, 1, 2])
os.closerange(0, 3)
line.sendall(pickle.dumps((sys.argv[2:], os.getcwd(), dict(os.environ))))
status = pickle.load(line.makefile("rb"))
if status < 0:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.kill(os.getpid(), -status)
os._exit(status)
"""


class _Fork(subprocess.Popen):
    def __init__(self, arguments, **options):
        with socket.socket(socket.AF_UNIX) as line:
            # Importing PsychoPy gives every new socket a timeout, which the stand-in would inherit.
            line.setblocking(True)
            line.connect(_server_address())
            self.python_pid = int.from_bytes(line.recv(4), "big")
            assert self.python_pid, "the fork server has failed"
            stand_in = [sys.executable, "-IS", "-c", _STAND_IN, str(line.fileno())]
            super().__init__([*stand_in, *arguments], pass_fds=[line.fileno()], **options)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.python_pid, number)


def popen(arguments, **options):
    """Start Python, which can import `tests`. Its own id is the result's `python_pid`."""
    if sys.platform == "linux":
        return _Fork(arguments, **options)
    env = dict(options.pop("env", os.environ))
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(_ROOT), env.get("PYTHONPATH")]))
    process = subprocess.Popen([sys.executable, *arguments], env=env, **options)
    process.python_pid = process.pid
    return process


def run(arguments, given=None, timeout=300, **options):
    """Run Python to its end, with `given` as its input, and keep its output."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with popen(arguments, **pipes, **options) as process:
        try:
            output = process.communicate(given, timeout)
        finally:
            process.kill()
    return subprocess.CompletedProcess(arguments, process.returncode, *output)


def fork_side_processes(assign=setattr):
    """Make forks of the live worker and the monitor. A test gives `monkeypatch.setattr`."""
    from relgaze.workflows import side_process

    starting = {"Popen": lambda command, **options: popen(command[1:], **options)}
    assign(side_process, "subprocess", SimpleNamespace(**vars(subprocess) | starting))


def _server_address():
    if _ADDRESS not in os.environ:
        folder = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, folder)
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address := f"{folder}/socket")
            listener.listen()
            # The forks keep its buffering, which must be that of a user's pipe.
            env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
            server = subprocess.Popen(
                [sys.executable, "-m", __name__, str(listener.fileno())],
                cwd=_ROOT,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[listener.fileno()],
            )
        atexit.register(server.communicate)
        os.environ[_ADDRESS] = address
    return os.environ[_ADDRESS]


def _serve(listener):
    """Return a connection in each fork. The server itself ends when its input does."""
    # Threads of the libraries are idle, and a fork starts its own.
    warnings.filterwarnings("ignore", "This process .* is multi-threaded")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while select.select([listener, 0], [], [])[0] == [listener]:
        line, _ = listener.accept()
        if os.fork():
            line.close()
            continue
        listener.close()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        if pid := os.fork():
            _watch(pid, line)
        return line
    os._exit(0)


def _watch(pid, line):
    """Tell the stand-in how the fork ends. Only a parent can know."""
    try:
        os.closerange(0, 3)
        line.sendall(pickle.dumps(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])))
    finally:
        os._exit(0)


def _become(line):
    """Take the stand-in's place, and run its program."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with line, line.makefile("rb") as file:
        address = line.getsockname()
        line.sendall(os.getpid().to_bytes(4, "big"))
        for number, stream in enumerate(socket.recv_fds(line, 1, 3)[1]):
            os.dup2(stream, number)
            os.close(stream)
        arguments, folder, environment = pickle.load(file)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment | {_ADDRESS: address})
    sys.path.insert(0, folder)
    if arguments[0] == "-c":
        sys.argv[:] = ["-c", *arguments[2:]]
        program = sys.modules["__main__"] = ModuleType("__main__")
        exec(arguments[1], vars(program))
    elif arguments[0] == "-m":
        sys.argv[:] = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv[:] = arguments
        runpy.run_path(arguments[0], run_name="__main__")


if __name__ == "__main__":
    gc.disable()
    for module in _PRELOADED:
        import_module(module)
    # A model's classes are imported as its file is read.
    import_module("relgaze.workflows.builtin").load_builtin()
    gc.freeze()
    gc.enable()
    _become(_serve(socket.socket(fileno=int(sys.argv[1]))))
