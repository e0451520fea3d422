"""A memory-mapped column for each property that a filter has used."""

from pathlib import Path

import numpy as np

from ontolens.cache.generations import Base, NoRoomError, current, writing
from ontolens.cache.mapping import MappedFile, watched
from ontolens.storage.reader import COLUMN_ENTRY, Reader
from ontolens.storage.records import Revision
from ontology.sparql.column import Column, sorted_order
from ontology.terms import Term

_FIELDS = ("number", "image", "row", "value", "kind")  # Widest first, so that each array is aligned.


class Loaded:
    """A column in use, with what has been worked out from it. It serves for as long as writes leave it alone."""

    def __init__(self, arrays: np.ndarray, revision: Revision, files: list[MappedFile]) -> None:
        self.revision = revision
        self.files = files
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


def load_column(reader: Reader, predicate: Term) -> Loaded:
    def build(path: Path, base: Base | None) -> None:
        with writing(path) as file:
            np.save(file, _arrays(reader, predicate, base))

    files: list[MappedFile] = []
    if (predicate_id := reader.term_id(predicate)) is None:
        arrays = np.empty(0, COLUMN_ENTRY)
    else:
        try:
            arrays = current(f"columns/{predicate_id}", reader, build, lambda path: watched(_open(path), files))
        except NoRoomError:
            arrays = _arrays(reader, predicate, None)
    return Loaded(arrays, reader.revision(), files)


def _arrays(reader: Reader, predicate: Term, base: Base | None) -> np.ndarray:
    changed = reader.changed_since(base.revision) if base else None
    entries = reader.column_entries(predicate, changed)
    arrays = {field: entries[field] for field in _FIELDS}
    if base and changed is not None:
        old = np.asarray(_open(base.path))
        kept = ~np.isin(old["image"], changed)
        arrays = {field: np.concatenate([old[field][kept], arrays[field]]) for field in _FIELDS}
    # One record whose fields are whole arrays keeps each of them contiguous within a single file.
    layout = np.dtype([(field, COLUMN_ENTRY[field], arrays[field].shape) for field in _FIELDS])
    order = sorted_order(arrays["value"], arrays["kind"], arrays["number"])
    return np.array(tuple(each[order] for each in arrays.values()), layout)


def _open(path: Path) -> np.memmap:
    return np.lib.format.open_memmap(path, mode="r")
