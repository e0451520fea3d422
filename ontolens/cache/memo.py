"""Results of slow work on images, kept under what they were made from, so that no run need start again."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any


class Memo:
    """Rows of `width` cells, of which the first is the key."""

    def __init__(self, cache: Path, name: str, width: int) -> None:
        cache.mkdir(exist_ok=True)
        self._path, self._width = cache / f"{name}.sqlite", width
        try:
            self._open()
        except sqlite3.DatabaseError:
            self._start_again()

    def _open(self) -> None:
        self._connection = sqlite3.connect(self._path, timeout=60)
        cells = ", ".join(f"cell{n}" for n in range(1, self._width))
        self._connection.executescript(
            f"""PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS memo (key TEXT PRIMARY KEY, {cells})"""
        )

    def _start_again(self) -> None:
        self.close()
        self._path.unlink()
        self._open()

    def get(self, key: str) -> tuple[Any, ...] | None:
        return next(iter(self.get_all([key])), None)

    def get_all(self, keys: Iterable[str]) -> list[tuple[Any, ...]]:
        """The rows of those keys that are there."""
        return self._select("memo.*", keys)

    def known(self, keys: Iterable[str]) -> set[str]:
        return {key for (key,) in self._select("memo.key", keys)}

    def _select(self, cells: str, keys: Iterable[str]) -> list[tuple[Any, ...]]:
        sql = f"SELECT {cells} FROM json_each(?) j CROSS JOIN memo ON memo.key = j.value"
        try:
            return self._connection.execute(sql, [json.dumps(list(keys))]).fetchall()
        except sqlite3.DatabaseError:
            self._start_again()
            return []

    def put(self, rows: Iterable[Sequence[object]]) -> None:
        with self._connection:
            self._connection.executemany(f"INSERT OR REPLACE INTO memo VALUES ({', '.join('?' * self._width)})", rows)

    def clear(self) -> None:
        with self._connection:
            self._connection.execute("DELETE FROM memo")

    def close(self) -> None:
        self._connection.close()
