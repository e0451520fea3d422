"""A list and a dictionary that move to the temporary folder when they grow large."""

import os
import pickle
import sqlite3
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import IO, Any, Generic, TypeVar

from ontolens import batches
from ontolens.errors import OntolensError, disk_full, is_disk_full

_BYTES_IN_MEMORY = 2**24

_Item = TypeVar("_Item")


@contextmanager
def _in_temporary_folder() -> Iterator[None]:
    """It is often on another disk than the collection, and a smaller one."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        if not is_disk_full(error):
            raise
        raise OntolensError(f"{disk_full('The temporary folder')} TMPDIR can name another.") from error


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # What could not be written is tried again on closing.
        file.close()


class ScratchFile:
    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)

    def put(self, value: object) -> int:
        start = self._file.seek(0, os.SEEK_END)
        with _in_temporary_folder():
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        return start

    def get(self, start: int) -> Any:
        self._file.seek(start)
        return pickle.load(self._file)


class Spool(Generic[_Item]):
    """A list that is appended to and read in order. Several may share a file."""

    def __init__(self, items: Iterable[_Item] = (), file: ScratchFile | None = None) -> None:
        self._file = file or ScratchFile()
        self._starts: list[int] = []
        self._last: list[_Item] = []
        self._length = 0
        self.extend(items)

    def extend(self, items: Iterable[_Item]) -> None:
        for batch in batches.batched(items):
            if len(self._last) + len(batch) > batches.AT_ONCE:
                self._starts.append(self._file.put(self._last))
                self._last = []
            self._last += batch
            self._length += len(batch)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[_Item]:
        return chain(chain.from_iterable(map(self._file.get, self._starts)), self._last)


class Shelf(Generic[_Item]):
    """A dictionary by text, in the order of first insertion."""

    def __init__(self, items: Iterable[tuple[str, _Item]] = ()) -> None:
        self._connection = sqlite3.connect("", check_same_thread=False)  # SQLite's own temporary database.
        weakref.finalize(self, self._connection.close)
        self._connection.executescript(
            f"""PRAGMA journal_mode = OFF; PRAGMA cache_size = -{_BYTES_IN_MEMORY // 1024};
            CREATE TABLE shelf (key TEXT UNIQUE, value)"""
        )
        self.update(items)

    def update(self, items: Iterable[tuple[str, _Item]], *, replace: bool = True) -> None:
        sql = f"INSERT INTO shelf VALUES (?, ?) ON CONFLICT DO {'UPDATE SET value = ?2' if replace else 'NOTHING'}"
        with _in_temporary_folder():
            self._connection.executemany(sql, ((key, pickle.dumps(value)) for key, value in items))

    def __setitem__(self, key: str, value: _Item) -> None:
        self.update([(key, value)])

    def __getitem__(self, key: str) -> _Item:
        if (value := self.get(key)) is None:
            raise KeyError(key)
        return value

    def get(self, key: str) -> _Item | None:
        row = self._connection.execute("SELECT value FROM shelf WHERE key = ?", [key]).fetchone()
        return pickle.loads(row[0]) if row else None

    def pop(self, key: str) -> _Item:
        value = self[key]
        self._connection.execute("DELETE FROM shelf WHERE key = ?", [key])
        return value

    def __contains__(self, key: str | None) -> bool:
        return bool(self._connection.execute("SELECT 1 FROM shelf WHERE key = ?", [key]).fetchone())

    def __len__(self) -> int:
        return int(self._connection.execute("SELECT count(*) FROM shelf").fetchone()[0])

    def __iter__(self) -> Iterator[str]:
        return (key for (key,) in self._connection.execute("SELECT key FROM shelf ORDER BY rowid"))

    def items(self) -> Iterator[tuple[str, _Item]]:
        rows = self._connection.execute("SELECT key, value FROM shelf ORDER BY rowid")
        return ((key, pickle.loads(value)) for key, value in rows)
