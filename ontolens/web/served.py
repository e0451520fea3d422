"""A collection as a server holds it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Unpack

from ontolens.annotating.undoing import Undo, edit_undoably, undo_edit
from ontolens.browsing.listing import BrowseOptions, listing_table
from ontolens.browsing.specimens import specimen_property
from ontolens.cache.view import SharedColumns
from ontolens.collection import Collection
from ontolens.mapping.locating import Located, locate, source_png
from ontolens.names import Names
from ontolens.searching.asking import Asker
from ontolens.searching.conditions import find_property
from ontolens.summary import Holdings, holdings
from ontolens.tables.writing import Rows
from ontology.sparql.engine import Limits
from ontology.sparql.process import physical_memory

QUERY_LIMITS = Limits(
    result_bytes=128 * 2**20,
    memory_bytes=physical_memory() and max(2 * 2**30, physical_memory() // 8),
    seconds_at_full_priority=1,
)

_columns = SharedColumns()


class ServedCollection(Collection):
    """Text is never a path, and a query gets a smaller share of the computer, since others wait for theirs."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, names_only=True)
        self._workspace.engine.limits = QUERY_LIMITS
        self._workspace.shared_columns = _columns

    def edit_undoably(self, names: list[str], values: Mapping[str, object]) -> Undo:
        with self._workspace.write("edit") as writer:
            return edit_undoably(writer, Names(writer, None).all_images(names), values)

    def undo(self, edit: Undo) -> int:
        with self._workspace.write("edit") as writer:
            return undo_edit(writer, edit)

    def simulated_scores(self) -> list[str]:
        with self._workspace.read() as view:
            return list(view.simulated_scores)

    def specimen_property(self, unless: str) -> str | None:
        """Its heading."""
        with self._workspace.read() as view:
            found = specimen_property(view)
            return view.lexicon.heading(found) if found and found != find_property(view, unless) else None

    def holdings(self) -> Holdings:
        with self._workspace.read() as view:
            return holdings(view)

    @contextmanager
    def table(self, **options: Unpack[BrowseOptions]) -> Iterator[Rows]:
        with self._workspace.read() as view:
            yield listing_table(view, self._workspace.engine, options)

    def locate(self, names: list[str]) -> list[Located]:
        with self._workspace.read() as view:
            return locate(view, names)

    def overview(self, name: str) -> bytes:
        with self._workspace.read() as view:
            return source_png(view, name)

    @contextmanager
    def asker(self, timeout: float) -> Iterator[Asker]:
        """For results that the query's own process writes out, which keeps that work off the server's threads."""
        with self._workspace.read() as view:
            yield Asker(view, self._workspace.engine, {}, timeout)
