"""Vectors that `add` has computed but not yet stored, so that an interrupted run need not start again."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path

from ontolens.storage.records import VectorRecord

_SCHEMA = """PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS vectors (made_from TEXT PRIMARY KEY, dark REAL, light REAL, data BLOB)"""


class PendingVectors:
    def __init__(self, cache: Path) -> None:
        cache.mkdir(exist_ok=True)
        path = cache / "pending.sqlite"
        try:
            self._open(path)
        except sqlite3.DatabaseError:
            self.close()
            path.unlink()
            self._open(path)

    def _open(self, path: Path) -> None:
        self._connection = sqlite3.connect(path, timeout=60)
        self._connection.executescript(_SCHEMA)

    def get(self, made_from: str) -> VectorRecord | None:
        row = self._connection.execute("SELECT * FROM vectors WHERE made_from = ?", [made_from]).fetchone()
        return VectorRecord(*row) if row else None

    def put(self, vectors: Iterable[VectorRecord]) -> None:
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)", vectors)

    def clear(self) -> None:
        with self._connection:
            self._connection.execute("DELETE FROM vectors")

    def close(self) -> None:
        self._connection.close()
