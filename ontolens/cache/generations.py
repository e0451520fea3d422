"""Keeping one cached thing in step with the database.

Each state of it is a generation: a file or folder that is named after its revision and renamed
into place when complete. A reader only ever uses the generation of its own revision, and builds
it if need be, from an earlier one where it can. Its files are sealed, so one that anything else
has written to is known to be damaged.
"""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

from ontolens.storage.reader import Reader
from ontolens.storage.records import Revision

_Opened = TypeVar("_Opened")
_DAMAGE = (OSError, ValueError, EOFError, RuntimeError)
_SEAL = 1_000_000_000  # The time of change that a finished file is given.


class Base(NamedTuple):
    path: Path
    revision: Revision


def current(
    folder: Path, reader: Reader, build: Callable[[Path, Base | None], None], open_: Callable[[Path], _Opened]
) -> _Opened:
    """Open the generation of the reader's revision. `open_` must raise if it is missing or damaged."""
    revision = reader.revision()
    path = folder / _name(revision)
    with suppress(*_DAMAGE):
        return open_(path)
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        with suppress(*_DAMAGE):
            return open_(path)
        numbers = {each: int(digits) for each in folder.iterdir() if (digits := each.name.split("-")[0]).isdecimal()}
        earlier = (Base(each, reader.revision(number)) for each, number in numbers.items() if number < revision.number)
        ancestors = [base for base in earlier if base.path.name == _name(base.revision)]
        base = max(ancestors, key=lambda each: each.revision.number, default=None)
        partial = folder / "partial"
        discard(path)
        discard(partial)
        try:
            build(partial, base)
        except _DAMAGE:
            discard(partial)
            if base is None:
                raise
            build(partial, None)
        partial.rename(path)
        for each, number in numbers.items():
            if number <= revision.number and each != path:
                discard(each)
        return open_(path)


def _name(revision: Revision) -> str:
    return f"{revision.number}-{revision.token}"


@contextmanager
def sealing(path: Path) -> Iterator[IO[bytes]]:
    """Open a new or inherited file for writing, and seal it once all is on disk."""
    with path.open("r+b" if path.exists() else "w+b", buffering=2**20) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
    os.utime(path, (time.time(), _SEAL))


def sealed(path: Path) -> Path:
    if path.stat().st_mtime != _SEAL:
        raise ValueError(f"{path} was changed")
    return path


def inherit(earlier: Path, path: Path) -> None:
    """Its readers never look past their own rows, so the heir can append."""
    try:
        os.link(sealed(earlier), path)
    except OSError:  # FAT and some network drives have no hard links.
        shutil.copy2(earlier, path)


def discard(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):  # Windows keeps a file that another process has open.
            path.unlink()
