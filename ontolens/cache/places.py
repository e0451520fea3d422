"""Where the cache lies, and the temporary folders that stand in where it cannot be written."""

import atexit
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

# The system's temporary folder often shares the collection's disk, and fills with it. Linux keeps the second in memory.
_TEMPORARY = (None, "/dev/shm")


def own_cache(root: Path) -> Path:
    return root / "cache"


def spare_caches(root: Path) -> Iterator[Path]:
    """They are private to this process, and go when it ends."""
    for parent in _TEMPORARY:
        with suppress(OSError):
            yield _private_folder(parent) / hashlib.sha256(os.fsencode(root)).hexdigest()[:16]


def writable_cache(root: Path) -> Path:
    folder = own_cache(root)
    if os.access(folder if folder.exists() else root, os.W_OK) and not folder.is_file():
        return folder
    return next(spare_caches(root), folder)


@cache
def _private_folder(parent: str | None) -> Path:
    folder = tempfile.mkdtemp(prefix="ontolens-", dir=parent)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def discard(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):  # Windows keeps a file that another process has open.
            path.unlink()
