"""Asking the database, within one transaction.

Lists of ids travel as one JSON parameter. CROSS JOIN fixes the join order in SQLite.
"""

import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from ontolens.storage.records import Revision

IN_LIST = "IN (SELECT value FROM json_each(?))"


def as_json(items: Iterable[int | str]) -> str:
    return json.dumps(list(items))


class Queries:
    """`base` is the folder where the caller's text may name a file. With None, all text is a name."""

    def __init__(self, connection: sqlite3.Connection, root: Path, base: Path | None) -> None:
        self.connection = connection
        self.root = root
        self.base = base

    def rows(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        return self.connection.execute(sql, parameters)

    def values(self, sql: str, *parameters: object) -> list[Any]:
        return [value for (value,) in self.rows(sql, *parameters)]

    def id_set(self, sql: str, *parameters: object) -> BitMap:
        """At about a bit for each id."""
        return BitMap(value for (value,) in self.rows(sql, *parameters))

    def arrays(self, sql: str, *parameters: object) -> list[NDArray[np.int64]]:
        """For `group_concat`s of whole numbers, which numpy reads several times faster than a row for each."""
        return [np.fromstring(text or "", np.int64, sep=",") for text in self.rows(sql, *parameters).fetchone()]

    def value(self, sql: str, *parameters: object) -> Any:
        row = self.rows(sql, *parameters).fetchone()
        return row[0] if row else None

    def revision(self, number: int | None = None) -> Revision:
        """The revision with this number, or the latest; revision 0 if there is none."""
        sql = "SELECT number, token, row_count FROM revisions WHERE number <= ? ORDER BY number DESC LIMIT 1"
        return Revision(*(self.rows(sql, 2**62 if number is None else number).fetchone() or (0, "", 1)))

    def has_passed(self, revision: Revision) -> bool:
        """Whether it is of this history, and not of another, as before a backup was restored."""
        return self.revision(revision.number) == revision

    def changed_since(self, revision: Revision, limit: int = -1) -> list[int]:
        return self.values("SELECT subject FROM changes WHERE revision > ? LIMIT ?", revision.number, limit)

    def setting(self, key: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM settings WHERE key = ?", key)
        return default if stored in (None, "null") else json.loads(stored)
