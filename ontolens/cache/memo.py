"""Results of slow work on images, kept under what they were made from, so that no run need start again."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ontolens import cache
from ontolens.cache.places import discard
from ontolens.errors import disk_full, is_disk_full

_MOST_UNSAVED = 10_000  # On a full disk, longer work stops rather than be lost at its end.
_DAMAGE = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CONSTRAINT)


class Memo:
    """Rows of `width` cells, of which the first is the key. Those that cannot be written are held until it is closed.

    Each row has a checksum, since a vector passes from here into the collection.
    """

    def __init__(self, folder: Path, name: str, width: int) -> None:
        self._path, self._width = folder / f"{name}.sqlite", width
        self._connection: sqlite3.Connection | None = None
        self._unsaved: dict[object, tuple[Any, ...]] = {}

    def get(self, key: str) -> tuple[Any, ...] | None:
        return next(iter(self.get_all([key])), None)

    def get_all(self, keys: Iterable[str]) -> list[tuple[Any, ...]]:
        """The rows of those keys that are there."""
        wanted = list(keys)
        whole = [row[:-1] for row in self._select("memo.*", wanted) if row[-1] == _checksum(row[:-1])]
        return whole + [self._unsaved[key] for key in wanted if key in self._unsaved]

    def known(self, keys: Iterable[str]) -> set[str]:
        """Their rows may yet prove damaged."""
        wanted = list(keys)
        return {key for (key,) in self._select("memo.key", wanted)} | set(filter(self._unsaved.__contains__, wanted))

    def _select(self, cells: str, keys: list[str]) -> list[tuple[Any, ...]]:
        sql = f"SELECT {cells} FROM json_each(?) j CROSS JOIN memo ON memo.key = j.value"
        with suppress(sqlite3.DatabaseError, OSError):
            return self._run(lambda connection: connection.execute(sql, [json.dumps(keys)]))
        return []

    def put(self, rows: Iterable[Sequence[object]]) -> None:
        checked = [(*row, _checksum(row)) for row in rows]
        sql = f"INSERT OR REPLACE INTO memo VALUES ({'?, ' * self._width}?)"
        try:
            self._run(lambda connection: connection.executemany(sql, checked))
        except (sqlite3.DatabaseError, OSError) as error:
            self._unsaved.update((row[0], row[:-1]) for row in checked)
            if is_disk_full(error) and len(self._unsaved) > _MOST_UNSAVED:
                raise disk_full(self._path.parent) from error

    def clear(self) -> None:
        self._unsaved.clear()
        with suppress(sqlite3.DatabaseError, OSError):
            self._run(lambda connection: connection.execute("DELETE FROM memo"))

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _run(self, statement: Callable[[sqlite3.Connection], sqlite3.Cursor], retries: int = 2) -> list[Any]:
        """The file may be deleted while it is open, and the one that is then found in its place may be damaged."""
        try:
            with self._connected() as connection:
                return statement(connection).fetchall()
        except sqlite3.DatabaseError as error:
            self.close()
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF  # Garbled text has none.
            if not retries or is_disk_full(error) or code == sqlite3.SQLITE_BUSY:
                raise
            if code in _DAMAGE:
                for ending in ("", "-journal", "-wal", "-shm"):
                    discard(Path(f"{self._path}{ending}"))
            return self._run(statement, retries - 1)

    def _connected(self) -> sqlite3.Connection:
        """Not in WAL mode, whose mapped index would crash the process if it were cut short."""
        if self._connection is None:
            self._path.parent.mkdir(exist_ok=True)
            self._connection = sqlite3.connect(self._path, timeout=60)
            cells = ", ".join(f"cell{n}" for n in range(1, self._width))
            self._connection.executescript(
                f"""PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL;
                CREATE TABLE IF NOT EXISTS memo (key TEXT PRIMARY KEY, {cells}, checksum)"""
            )
        return self._connection


def _checksum(cells: Sequence[object]) -> int:
    total = cache.LAYOUT
    for cell in cells:
        stored = cell if cell == cell else None  # SQLite turns NaN into NULL.
        total = zlib.crc32(stored if isinstance(stored, bytes) else str(stored).encode(), total)
    return total
