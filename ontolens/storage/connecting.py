"""Connecting to a database in WAL mode, also where its log and the log's index cannot be written."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ontolens.errors import OntolensError, is_disk_full

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"OLNS")
WAIT_SECONDS = 600  # For another writer to finish.


class Connected(NamedTuple):
    connection: sqlite3.Connection
    is_writable: bool = False
    has_locks: bool = True
    """Without them, SQLite neither sees a writer nor is safe from one."""


def may_write(path: Path) -> bool:
    return os.access(path.parent, os.W_OK) and (not path.exists() or os.access(path, os.W_OK))


def connect(path: Path) -> Connected:
    """For writing if that can be. What this version cannot read is refused untouched."""
    if may_write(path):
        try:
            # The last connection that can write folds the log into the database as it closes, even unused.
            with closing(_opened(path, "mode=ro") if _has_log(path) else sqlite3.connect(":memory:")):
                return Connected(_opened(path, "mode=rwc"), is_writable=True)
        except sqlite3.OperationalError as error:
            if not (is_disk_full(error) and path.exists()):
                raise
    if not _has_log(path):
        return Connected(_opened(path, "immutable=1"), has_locks=False)
    if Path(f"{path}-shm").exists():
        return Connected(_opened(path, "mode=ro&readonly_shm=1"))
    # With no locks, and none to share with, SQLite builds the log's index in memory.
    unlocked = f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none"
    return Connected(_opened(path, unlocked, "PRAGMA locking_mode = EXCLUSIVE"), has_locks=False)


def file_states(path: Path) -> tuple[tuple[int, int] | None, tuple[int, int] | None]:
    """The size and time of change of the database, and of its log."""
    return _state(path), _state(Path(f"{path}-wal"))


def _state(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return (status.st_size, status.st_mtime_ns) if status.st_size else None


def _has_log(path: Path) -> bool:
    return all(file_states(path))


def _opened(path: Path, parameters: str, first: str = "") -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{path.as_uri()}?{parameters}", uri=True, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        connection.execute(first)
        # These two need no schema, which a newer format may write in words that this SQLite does not know.
        if _is_ours(connection) and (version := connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
            raise OntolensError(
                f"{path} has format {version}, from a newer ontolens, and this one reads up to format {FORMAT}."
                " Upgrade ontolens to open it. The collection is untouched."
            )
        if not (is_blank(connection) or _is_ours(connection)):  # In this order, as another process may be creating it.
            raise OntolensError(f"{path} is not an ontolens collection.")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA cache_size = -65536")
        # Appends share many index pages, which a longer log folds in only once. A large write's log is cut back.
        connection.execute("PRAGMA wal_autocheckpoint = 32000")
        connection.execute(f"PRAGMA journal_size_limit = {2**27}")
    except BaseException:
        connection.close()
        raise
    return connection


def is_blank(connection: sqlite3.Connection) -> bool:
    return not connection.execute("SELECT count(*) FROM sqlite_schema").fetchone()[0]


def _is_ours(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)
