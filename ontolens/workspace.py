"""The open resources behind a `Collection`."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from ontolens.cache.places import writable_cache
from ontolens.cache.view import SharedColumns, View
from ontolens.errors import OntolensError, disk_full, is_disk_full, plain_errors
from ontolens.learning.fitting import keep_current
from ontolens.storage.database import FILE_NAME, Database
from ontolens.storage.writer import Writer
from ontology.sparql.engine import Engine


class Workspace:
    """Threads may share one; they take turns."""

    def __init__(self, root: Path, *, create: bool, names_only: bool = False) -> None:
        self.root = root
        self.engine = Engine()
        self.shared_columns: SharedColumns | None = None
        self._lock = threading.RLock()
        self._view: View | None = None
        self._is_closed = False
        with self.turn():
            self.database = Database(root, create=create, names_only=names_only, last_step=keep_current)
        self._resources = ExitStack()
        self._resources.callback(self.database.close)
        self._resources.callback(self.engine.close)

    @cached_property
    def cache(self) -> Path:
        return writable_cache(self.root)

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._lock, plain_errors():
            if self._is_closed:
                raise OntolensError(f"The collection {self.root} is closed.")
            try:
                yield
            except sqlite3.DatabaseError as error:
                if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                    raise
                if is_disk_full(error):
                    raise disk_full(self.root) from error
                raise OntolensError(f"{self.root / FILE_NAME}: {error}.") from error

    @contextmanager
    def read(self) -> Iterator[View]:
        with self.turn(), self.database.read() as reader:
            if self._view is None or self._view.revision != reader.revision() or self._view.has_changed_files():
                self._view = View(reader, self.cache, self._view, self.shared_columns)
            yield self._view

    @contextmanager
    def write(self, action: str) -> Iterator[Writer]:
        with self.turn(), self.database.write(action) as writer:
            yield writer

    def close(self) -> None:
        with self._lock:
            self._is_closed, self._view = True, None
            self._resources.close()
