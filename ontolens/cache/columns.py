"""A memory-mapped column for each property that a filter has used."""

from pathlib import Path

import numpy as np

from ontolens.cache.generations import Base, current, sealed, sealing
from ontolens.storage.reader import COLUMN_ENTRY, Reader
from ontolens.storage.records import Revision
from ontology.sparql.column import Column, sorted_order
from ontology.terms import Term

_FIELDS = ("number", "image", "row", "value", "kind")  # Widest first, so that each array is aligned.


class Loaded:
    """A column in use, with what has been worked out from it. It serves for as long as writes leave it alone."""

    def __init__(self, arrays: np.ndarray, revision: Revision) -> None:
        self.revision = revision
        self.images = arrays["image"]
        self.column = Column(arrays["row"], arrays["value"], arrays["kind"], arrays["number"])
        self.values: frozenset[Term] | None = None
        self.literals: dict[str, list[Term]] | None = None
        self.holder_count: int | None = None

    def is_unchanged(self, reader: Reader, predicate: Term, changed: list[int]) -> bool:
        """Given the subjects that have changed since its revision."""
        now = reader.column_entries(predicate, changed)
        places = np.flatnonzero(np.isin(self.images, changed))
        before = zip(self.column.rows[places].tolist(), self.column.values[places].tolist(), strict=True)
        return sorted(before) == sorted(now[["row", "value"]].tolist())


def load_column(cache: Path, reader: Reader, predicate: Term) -> Loaded:
    def build(path: Path, base: Base | None) -> None:
        changed = reader.changed_since(base.revision) if base else None
        entries = reader.column_entries(predicate, changed)
        arrays = {field: entries[field] for field in _FIELDS}
        if base and changed is not None:
            old = _open(base.path)
            kept = ~np.isin(old["image"], changed)
            arrays = {field: np.concatenate([old[field][kept], arrays[field]]) for field in _FIELDS}
        # One record whose fields are whole arrays keeps each of them contiguous within a single file.
        layout = np.dtype([(field, COLUMN_ENTRY[field], arrays[field].shape) for field in _FIELDS])
        order = sorted_order(arrays["value"], arrays["kind"], arrays["number"])
        with sealing(path) as file:
            np.save(file, np.array(tuple(each[order] for each in arrays.values()), layout))

    if (predicate_id := reader.term_id(predicate)) is None:
        arrays = np.empty(0, COLUMN_ENTRY)
    else:
        arrays = current(cache / "columns" / str(predicate_id), reader, build, _open)
    return Loaded(arrays, reader.revision())


def _open(path: Path) -> np.ndarray:
    return np.asarray(np.lib.format.open_memmap(sealed(path), mode="r"))
