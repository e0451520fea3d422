"""The `browse` operation."""

import numbers
import unicodedata
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ontolens.cache.view import View
from ontolens.errors import OntolensError
from ontolens.searching.conditions import find_property
from ontolens.searching.filtering import FilterOptions, select
from ontolens.searching.hits import Annotations, shown_annotations
from ontology.sparql.engine import Engine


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


def browse(view: View, engine: Engine, options: BrowseOptions) -> Listing:
    offset, limit = options.get("offset", 0), options.get("limit", 100)
    if not all(isinstance(each, numbers.Integral) and each >= 0 for each in (offset, limit or 0)):
        raise OntolensError(f"offset and limit are whole numbers from 0 up, not {offset!r} and {limit!r}.")
    selection, reader = select(view, engine, options), view.reader
    rows = np.flatnonzero(selection.mask)
    if named := options.get("named"):
        rows = rows[np.isin(rows, reader.rows_named(unicodedata.normalize("NFC", named).casefold()))]
    total = len(rows)
    if sort := options.get("sort"):
        rows = _sorted(view, rows, sort, options.get("descending", False), None if limit is None else offset + limit)
    names = reader.names_in_rows(rows[offset:][:limit].tolist())
    annotations = reader.annotations(names)
    entries = [Entry(name, shown_annotations(annotations[image], view.lexicon)) for image, name in names.items()]
    return Listing(total, entries, selection.notes)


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
