"""The `browse` operation."""

import numbers
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ontolens.batches import batched
from ontolens.cache.view import View
from ontolens.errors import OntolensError
from ontolens.scratch import Spool
from ontolens.searching.conditions import find_property
from ontolens.searching.filtering import FilterOptions, select
from ontolens.searching.hits import Annotations, shown_annotations
from ontolens.searching.rows import annotated_header, annotated_row
from ontolens.storage.id_arrays import id_array
from ontology.sparql.engine import Engine

if TYPE_CHECKING:
    from ontolens.notebook.frames import DataFrame


class BrowseOptions(FilterOptions, total=False):
    named: str
    """Text that the name must hold, in any letter case."""
    sort: str | None
    """A numeric property. Images that lack it come last."""
    descending: bool
    offset: int
    limit: int | None
    """100 unless given. None for all."""


@dataclass(frozen=True)
class Entry:
    name: str
    annotations: Annotations


@dataclass(frozen=True)
class Listing:
    total: int
    """How many images pass."""
    images: list[Entry]
    notes: list[str]

    def to_dataframe(self) -> "DataFrame":
        """A row for each listed image, with its name and annotations. `Collection.to_dataframe` has all images."""
        from ontolens.notebook.frames import annotated

        return annotated({"name": str}, [([each.name], each.annotations) for each in self.images])

    def __repr__(self) -> str:
        return f"<Listing of {len(self.images):,} images, of {self.total:,}>"

    def _repr_html_(self) -> str:
        from ontolens.notebook.tables import of_listing

        return of_listing(self)


def browse(view: View, engine: Engine, options: BrowseOptions) -> Listing:
    rows, total, notes = _listed(view, engine, options)
    return Listing(total, _entries(view, rows.tolist()), notes)


def listing_table(view: View, engine: Engine, options: BrowseOptions) -> Iterator[list[object]]:
    """The same as a header and rows, in bounded memory."""
    props: dict[str, None] = {}

    def read(rows: list[int]) -> list[tuple[str, Annotations]]:
        entries = _entries(view, rows)
        props.update((prop, None) for each in entries for prop in each.annotations)
        return [(each.name, each.annotations) for each in entries]

    rows, _, _ = _listed(view, engine, options)
    found = Spool(chain.from_iterable(map(read, batched(map(int, rows)))))  # The header needs all to have been seen.
    yield annotated_header(["name"], props)
    yield from (annotated_row([name], annotations, props) for name, annotations in found)


def _listed(view: View, engine: Engine, options: BrowseOptions) -> tuple[NDArray[np.intp], int, list[str]]:
    """The rows of the stretch, how many pass in all, and notes."""
    offset, limit = options.get("offset", 0), options.get("limit", 100)
    if not all(isinstance(each, numbers.Integral) and each >= 0 for each in (offset, limit or 0)):
        raise OntolensError(f"offset and limit are whole numbers from 0 up, not {offset!r} and {limit!r}.")
    selection = select(view, engine, options)
    rows = np.flatnonzero(selection.mask)
    if named := options.get("named"):
        folded = unicodedata.normalize("NFC", named).casefold()
        ids = id_array(view.reader, "SELECT id FROM images WHERE instr(lookup, ?)", folded)
        rows = rows[np.isin(view.image_ids[rows], ids)]
    total = len(rows)
    if sort := options.get("sort"):
        rows = _sorted(view, rows, sort, options.get("descending", False), None if limit is None else offset + limit)
    return rows[offset:][:limit], total, selection.notes


def _entries(view: View, rows: list[int]) -> list[Entry]:
    names = view.reader.names_in_rows(rows)
    annotations = view.reader.annotations(names)
    return [Entry(name, shown_annotations(annotations[image], view.lexicon)) for image, name in names.items()]


def _sorted(view: View, rows: NDArray[np.intp], words: str, descending: bool, needed: int | None) -> NDArray[np.intp]:
    """At least the first `needed`. Of an image's several values, the one that comes first counts."""
    column = view.column(find_property(view, words))
    if len(column.rows) and not column.is_number.any():
        raise OntolensError(f"Images can be sorted by a number, and {words} holds none.")
    keys = np.full(view.row_count, np.inf)
    np.fmin.at(keys, column.rows, -column.numbers if descending else column.numbers)
    if needed is not None and needed < len(rows):
        rows = rows[keys[rows] <= np.partition(keys[rows], needed)[needed]]
    return rows[np.argsort(keys[rows], kind="stable")]
