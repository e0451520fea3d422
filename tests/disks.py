"""Small disks of the tests' own, to fill and to make read-only. Mounting one needs root on Linux."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest


class Disk:
    def __init__(self, folder):
        self.folder = folder

    def fill(self, leaving=0):
        assert self.folder.is_mount()
        with (self.folder / "filler").open("wb") as filler, suppress(OSError):
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(self.folder).free - leaving)

    def free(self):
        (self.folder / "filler").unlink()

    def lock(self):
        subprocess.run(["mount", "-o", "remount,ro", self.folder], check=True)


@contextmanager
def _mounted(folder, *how):
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if not shutil.which("mount") or subprocess.run(["mount", *how, folder], capture_output=True).returncode:
        pytest.skip("nothing can be mounted here")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def small_disk(folder):
    with _mounted(folder, "-t", "tmpfs", "-o", "size=24m", "tmpfs") as mounted:
        yield Disk(mounted)


def read_only_view(source, folder):
    """The same files as in `source`, where they can still be written."""
    return _mounted(folder, "--bind", "-o", "ro", source)
