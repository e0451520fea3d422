"""Running a command that is killed, or short of room.

This file runs as a server that has done the command's imports and forks for each run, so that a kill
falls in the command's work and not in Python's start-up.
"""

import atexit
import importlib
import json
import os
import resource
import select
import signal
import subprocess
import sys
import time
import traceback
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

_LOG_HEADER_BYTES = 32
_PATIENCE = 10  # Seconds for workers to follow their parent.


@contextmanager
def runner():
    """Gives `run(folder, command, **mishaps)`, whose keywords are those of `_run`."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}  # A fork has no thread pools.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, __file__], text=True, env=environment, **pipes) as server:

        def run(folder, command, **mishaps):
            request = {"folder": str(Path(folder).resolve()), "command": command, **mishaps}
            print(json.dumps(request), file=server.stdin, flush=True)
            return SimpleNamespace(**json.loads(server.stdout.readline()))

        yield run


def _run(folder, command, kill_after=None, from_commit=False, file_limit=None, in_workers=False, temporary=None):
    """`kill_after` counts seconds from the start, or with `from_commit` from the first page in the database's log."""
    (out, child_out), (err, child_err), (imports, child_imports) = os.pipe(), os.pipe(), os.pipe()
    started = time.monotonic()
    if not (child := os.fork()):
        try:
            os.setsid()
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(child_out, 1)
            os.dup2(child_err, 2)
            os.chdir(folder)
            known = set(sys.modules)
            status = _command(command, file_limit, in_workers, temporary)
            os.write(child_imports, " ".join(name for name in sys.modules if name not in known).encode()[:60_000])
            os._exit(status)
        finally:
            os._exit(70)
    for end in (child_out, child_err, child_imports):
        os.close(end)
    if kill_after is not None:
        log = Path(folder, "collection/collection.sqlite-wal")
        while from_commit and _size(log) <= _LOG_HEADER_BYTES and not select.select([imports], [], [], 0.0001)[0]:
            pass
        time.sleep(kill_after)
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    seconds = time.monotonic() - started
    has_left_workers = not _group_ends(child)
    if has_left_workers:
        os.killpg(child, signal.SIGKILL)
    said = {"out": _drained(out), "err": _drained(err)}
    for name in _drained(imports).split():
        with suppress(ImportError):
            importlib.import_module(name)
    return {"status": status, "seconds": seconds, "has_left_workers": has_left_workers, **said}


def _command(command, file_limit, in_workers, temporary):
    from ontolens.cli import main
    from ontolens.images import workers

    if in_workers:
        workers._LARGE_FILE_BYTES = 0
    if temporary:
        os.environ["TMPDIR"] = temporary
    if file_limit is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    try:
        main(command)
    except SystemExit as ended:
        return ended.code or 0
    except BaseException:
        traceback.print_exc()
        return 70
    finally:
        sys.stdout.flush()
        sys.modules["threading"]._shutdown()  # What Python does at its end, where loky ends its workers.
        atexit._run_exitfuncs()


def _size(path):
    with suppress(FileNotFoundError):
        return path.stat().st_size
    return 0


def _group_ends(group):
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        try:
            os.killpg(group, 0)
        except (ProcessLookupError, PermissionError):
            return True
        listing = subprocess.run(["ps", "-A", "-o", "pgid=", "-o", "stat="], capture_output=True, text=True, check=True)
        states = [state for number, state in map(str.split, listing.stdout.splitlines()) if int(number) == group]
        if all(state.startswith("Z") for state in states):
            return True
        time.sleep(0.05)
    return False


def _drained(pipe):
    with os.fdopen(pipe) as file:
        return file.read()


if __name__ == "__main__":
    for module in ("cli", "collection", "images.workers"):
        importlib.import_module(f"ontolens.{module}")

    for line in sys.stdin:
        print(json.dumps(_run(**json.loads(line))), flush=True)
