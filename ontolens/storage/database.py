"""Opening a collection's database, and its transactions."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

from ontolens.errors import OntolensError, disk_full, is_disk_full
from ontolens.storage.connecting import APPLICATION_ID, FORMAT, connect, file_states, is_blank, may_write
from ontolens.storage.reader import Reader
from ontolens.storage.records import Source, SourceKind
from ontolens.storage.writer import Writer
from ontology import vocabulary

FILE_NAME = "collection.sqlite"


class Database:
    """`last_step` runs within every write, once the rest of it is done."""

    read: Callable[[], AbstractContextManager[Reader]]
    """One revision, whatever others write meanwhile."""

    def __init__(
        self,
        root: Path,
        *,
        create: bool,
        names_only: bool = False,
        last_step: Callable[[Writer], None] = lambda _: None,
    ) -> None:
        self.root = root
        self._base = None if names_only else Path()
        self._last_step = last_step
        self._path = root.absolute() / FILE_NAME
        if create:
            root.mkdir(parents=True, exist_ok=True)
        elif not self._path.is_file():
            raise OntolensError(f"{root} is not a collection. Start one with `ontolens add`, or with create=True.")
        self._reader = Reader(self._connect(), root, self._base)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _connect(self) -> sqlite3.Connection:
        self._file_states = file_states(self._path)
        self._connection, self.is_writable, self._has_locks = connect(self._path)
        self.read = self._read if self.is_writable else self._read_only
        if not self.is_writable:
            self._connection.execute("PRAGMA temp_store = MEMORY")
        return self._connection

    def _reconnect(self) -> None:
        """Views keep their reader, so it stays the same one."""
        with closing(self._connection):
            self._reader.connection = self._connect()

    def _prepare(self) -> None:
        if is_blank(self._connection):
            self._create()
        with self.read() as reader:
            is_current = reader.setting("vocabulary") == vocabulary.fingerprint()
            is_new = not reader.revision().number
        if not is_current and self.is_writable:
            try:
                with self.write("vocabulary") as writer:
                    writer.replace(Source(SourceKind.VOCABULARY), vocabulary.triples())
                    writer.set_setting("vocabulary", vocabulary.fingerprint())
            except sqlite3.OperationalError as error:
                if is_new or not is_disk_full(error):  # Else the stored vocabulary serves, as on read-only media.
                    raise

    def _create(self) -> None:
        self._require_writable()
        schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
        self._connection.execute("PRAGMA page_size = 2048")  # An append changes an index page for each new number.
        self._start_log()
        try:
            self._connection.executescript(
                f"BEGIN IMMEDIATE; {schema} PRAGMA application_id = {APPLICATION_ID};"
                f" PRAGMA user_version = {FORMAT}; COMMIT;"
            )
        except sqlite3.OperationalError as error:
            self._connection.rollback()
            if "already exists" not in str(error):  # Else another process created it first.
                raise

    def _start_log(self) -> None:
        """When two processes do this at once, SQLite fails one of them and does not wait."""
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                self._connection.executescript("BEGIN IMMEDIATE; ROLLBACK")  # This does wait.

    @contextmanager
    def _read(self) -> Iterator[Reader]:
        self._connection.execute("BEGIN")
        try:
            yield self._reader
        finally:
            self._connection.rollback()

    @contextmanager
    def _read_only(self) -> Iterator[Reader]:
        """Someone else may write what this process cannot: the collection's owner, or anyone once there is room."""
        if not self._has_locks and file_states(self._path) != self._file_states:
            self._reconnect()
        try:
            with self._read() as reader:
                yield reader
        finally:
            if not self._has_locks and file_states(self._path)[0] != self._file_states[0]:
                raise OntolensError(f"{self.root} was changed while it was being read without a lock. Try again.")

    def _require_writable(self) -> None:
        if self.is_writable:
            return
        if not may_write(self._path):
            raise OntolensError(f"{self.root} is read-only. Copy it somewhere writable to change it.")
        self._connection.close()  # First, or the new one would share its read-only index.
        self._reconnect()
        if not self.is_writable:
            raise disk_full(self.root)

    @contextmanager
    def write(self, action: str) -> Iterator[Writer]:
        """All or nothing. A write that changes something makes one new revision."""
        with self.append():
            self._connection.execute("PRAGMA cache_size = -196608")  # In KiB. New values land all over two indexes.
            writer = Writer(self._connection, self.root, self._base)
            yield writer
            if writer.is_abandoned:
                self._connection.rollback()
            else:
                writer.finish(action, self._last_step)

    @contextmanager
    def append(self) -> Iterator[Reader]:
        """A bare write transaction, for a vote. No cache holds judgments, so it makes no revision."""
        self._require_writable()
        self._connection.execute("BEGIN IMMEDIATE")
        try:
            yield Reader(self._connection, self.root, self._base)
            self._connection.commit()
        finally:
            self._connection.rollback()

    def close(self) -> None:
        self._connection.close()


@contextmanager
def undone_on_error(root: Path) -> Iterator[None]:
    """If bad input stops the first write to a new collection, leave no empty collection behind."""
    was_there = {path: path.exists() for path in (root / FILE_NAME, root / "cache", root)}
    try:
        yield
    except OntolensError:
        if not was_there[root / FILE_NAME] and _is_empty_and_unused(root):
            (root / FILE_NAME).unlink()
            if not was_there[root / "cache"]:
                shutil.rmtree(root / "cache", ignore_errors=True)
            if not was_there[root] and not any(root.iterdir()):
                root.rmdir()
        raise


def _is_empty_and_unused(root: Path) -> bool:
    if not (root / FILE_NAME).is_file():
        return False
    is_empty = False
    with (
        suppress(OntolensError, sqlite3.DatabaseError),  # On a full disk, it is left for the next run.
        closing(Database(root, create=False)) as database,
        database.read() as reader,
    ):
        is_empty = reader.revision().number <= 1  # The first revision is the vocabulary.
    return is_empty and not (root / f"{FILE_NAME}-wal").exists()  # SQLite keeps the log while anyone has it open.
