"""Opening a collection's database, and its transactions."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ontolens.errors import OntolensError
from ontolens.storage.reader import Reader
from ontolens.storage.records import Source, SourceKind
from ontolens.storage.writer import Writer
from ontology import vocabulary

FILE_NAME = "collection.sqlite"
FORMAT = 1
APPLICATION_ID = int.from_bytes(b"OLNS")
WAIT_SECONDS = 600  # For another writer to finish.


class Database:
    """`last_step` runs within every write, once the rest of it is done."""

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
        path = root.absolute() / FILE_NAME
        if create:
            root.mkdir(parents=True, exist_ok=True)
        elif not path.is_file():
            raise OntolensError(f"{root} is not a collection. Start one with `ontolens add`, or with create=True.")
        self.is_writable = os.access(root, os.W_OK) and (not path.exists() or os.access(path, os.W_OK))
        # Without a log to replay, a database on read-only media needs no lock files.
        read_only = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        self._connection = sqlite3.connect(
            f"{path.as_uri()}?{'mode=rwc' if self.is_writable else read_only}",
            uri=True,
            timeout=WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            self._prepare(path)
        except BaseException:
            self.close()
            raise

    def _prepare(self, path: Path) -> None:
        run = self._connection.execute
        run("PRAGMA synchronous = FULL")
        run("PRAGMA cache_size = -65536")
        if not run("SELECT count(*) FROM sqlite_schema").fetchone()[0]:
            self._create()
        if run("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise OntolensError(f"{path} is not an ontolens collection.")
        if (version := run("PRAGMA user_version").fetchone()[0]) > FORMAT:
            raise OntolensError(f"{path} has format {version}, and this ontolens reads up to {FORMAT}. Upgrade it.")
        with self.read() as reader:
            is_current = reader.setting("vocabulary") == vocabulary.fingerprint()
        if not is_current and self.is_writable:
            with self.write("vocabulary") as writer:
                writer.replace(Source(SourceKind.VOCABULARY), vocabulary.triples())
                writer.set_setting("vocabulary", vocabulary.fingerprint())

    def _create(self) -> None:
        schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
        self._connection.execute("PRAGMA journal_mode = WAL")
        try:
            self._connection.executescript(
                f"BEGIN IMMEDIATE; {schema} PRAGMA application_id = {APPLICATION_ID};"
                f" PRAGMA user_version = {FORMAT}; COMMIT;"
            )
        except sqlite3.OperationalError as error:
            self._connection.rollback()
            if "already exists" not in str(error):  # Else another process created it first.
                raise

    @contextmanager
    def read(self) -> Iterator[Reader]:
        """One revision, whatever others write meanwhile."""
        self._connection.execute("BEGIN")
        try:
            yield Reader(self._connection, self.root, self._base)
        finally:
            self._connection.rollback()

    @contextmanager
    def write(self, action: str) -> Iterator[Writer]:
        """All or nothing. A write that changes something makes one new revision."""
        with self.append():
            writer = Writer(self._connection, self.root, self._base)
            yield writer
            if writer.is_abandoned:
                self._connection.rollback()
            else:
                writer.finish(action, self._last_step)

    @contextmanager
    def append(self) -> Iterator[Reader]:
        """A bare write transaction, for a vote. No cache holds judgments, so it makes no revision."""
        if not self.is_writable:
            raise OntolensError(f"{self.root} is read-only. Copy it somewhere writable to change it.")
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
    with closing(Database(root, create=False)) as database, database.read() as reader:
        is_empty = reader.revision().number <= 1  # The first revision is the vocabulary.
    return is_empty and not (root / f"{FILE_NAME}-wal").exists()  # SQLite keeps the log while anyone has it open.
