"""Keeping one cached thing in step with the database.

Each state of it is a generation: a file or folder that is renamed into place when complete. A
reader only ever uses the generation of its own revision, and builds it if need be, from an earlier
one where it can. Its name holds the revision and a seal: a digest of the layout and of its files'
sizes and times of change. One that anything else has written to no longer fits its name.
"""

import hashlib
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple, TypeVar
from zipfile import BadZipFile

from ontolens import cache
from ontolens.cache.places import discard, own_cache, spare_caches
from ontolens.errors import is_disk_full
from ontolens.storage.reader import Reader
from ontolens.storage.records import Revision

_Opened = TypeVar("_Opened")
_DAMAGE = (OSError, ValueError, EOFError, RuntimeError, BadZipFile)
_LONG_AGO = 1_000_000_000


class Base(NamedTuple):
    path: Path
    revision: Revision


Build = Callable[[Path, Base | None], None]


class NoRoomError(OSError):
    """Neither the cache nor a temporary folder can be written."""


def current(
    name: str, reader: Reader, build: Build, open_: Callable[[Path], _Opened], *, private: bool = False
) -> _Opened:
    """Open the generation of the reader's revision in the folder `name`. No other process sweeps a `private` one."""
    failures = []
    for place in chain([] if private else [own_cache(reader.root)], spare_caches(reader.root)):
        try:
            return _current_in(place / name, reader, build, open_)
        except OSError as error:
            failures.append(error)
    reason = f": {failures[-1].strerror or failures[-1]}" if failures else ""
    raise NoRoomError(
        f"Neither {own_cache(reader.root)} nor a temporary folder can be written{reason}."
        " Free some space, or set TMPDIR to a folder that has some"
    )


def _current_in(folder: Path, reader: Reader, build: Build, open_: Callable[[Path], _Opened]) -> _Opened:
    revision = reader.revision()
    with suppress(*_DAMAGE):
        return open_(_sealed(folder, revision))
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        with suppress(*_DAMAGE):
            return open_(_sealed(folder, revision))
        base = _sweep(folder, reader)
        partial = folder / f"partial-{secrets.token_hex(4)}"  # A lock that was deleted keeps no other builder out.
        try:
            _build(build, partial, base)
            _backdate(partial, revision)
            path = partial.rename(folder / _name(partial, revision))
        finally:
            discard(partial)
        if base:
            discard(base.path)
        return open_(path)


def _sweep(folder: Path, reader: Reader) -> Base | None:
    """Leave only later generations and the best one to build on, which it gives."""
    numbers = {each: int(n) if (n := each.name.split("-")[0]).isdecimal() else 0 for each in folder.iterdir()}
    now, base = reader.revision().number, None
    for number in sorted((each for each in numbers.values() if 0 < each < now), reverse=True):
        with suppress(OSError):
            base = base or Base(_sealed(folder, reader.revision(number)), reader.revision(number))
    for path, number in numbers.items():
        if number <= now and not (base and path == base.path):
            discard(path)
    return base


def _build(build: Build, path: Path, base: Base | None) -> None:
    try:
        build(path, base)
    except _DAMAGE as error:
        if base is None or is_disk_full(error):
            raise
        discard(path)
        build(path, None)


def _sealed(folder: Path, revision: Revision) -> Path:
    for name in os.listdir(folder):  # noqa: PTH208
        if name.startswith(f"{revision.number}-") and name == _name(folder / name, revision):
            return folder / name
    raise FileNotFoundError(folder)


def _name(path: Path, revision: Revision) -> str:
    files = [
        (file.name if file != path else "", (now := file.stat()).st_size, now.st_mtime_ns) for file in _files(path)
    ]
    seal = hashlib.sha256(repr((cache.LAYOUT, sorted(files))).encode()).hexdigest()[:12]
    return f"{revision.number}-{revision.token}-{seal}"


def _files(path: Path) -> list[Path]:
    return list(path.iterdir()) if path.is_dir() else [path]


def _backdate(path: Path, revision: Revision) -> None:
    """Then a later write shows however coarse the clock is. Where this fails, the seal takes the time as it is.

    Each revision has its own time, so a file that an heir has taken over breaks its old seal. FAT needs it even.
    """
    for file in _files(path):
        with suppress(OSError):
            os.utime(file, (_LONG_AGO, _LONG_AGO + 2 * revision.number))


@contextmanager
def writing(path: Path, *, inherited: bool = False) -> Iterator[IO[bytes]]:
    """At the end, all is on disk."""
    with path.open("r+b" if inherited else "w+b", buffering=2**20) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def inherit(earlier: Path, path: Path) -> None:
    """Its readers never look past their own rows, so the heir can append."""
    try:
        os.link(earlier, path)
    except OSError:  # FAT and some network drives have no hard links.
        shutil.copyfile(earlier, path)
