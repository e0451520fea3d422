"""Running the command line and the web app in processes of their own."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx

ONTOLENS = [sys.executable, "-m", "ontolens"]

# On Linux, a child's peak starts at its parent's size, so a small process in between starts the command.
_MEASURING = """import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, peak / 1e6)
sys.exit(status)"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process, with the pages of the files that it maps."""


def run(command: Sequence[object]) -> Cost:
    words = list(map(str, command))
    done = subprocess.run([sys.executable, "-c", _MEASURING, *words], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(words[:10])} failed:\n{done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def run_cli(arguments: Sequence[object]) -> Cost:
    return run([*ONTOLENS, *arguments])


@contextmanager
def serving(folder: Path) -> Iterator[httpx.Client]:
    command = [*ONTOLENS, "serve", str(folder), "--port", "0"]
    environment = os.environ | {"XDG_STATE_HOME": str(folder.parent)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment) as server:
        try:
            address = server.stdout.readline().decode().strip()
            with httpx.Client(base_url=address, timeout=600, trust_env=False) as client:
                yield client
        finally:
            server.terminate()
