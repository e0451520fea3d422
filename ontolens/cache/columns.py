"""A memory-mapped column for each property that a filter has used."""

from pathlib import Path

import numpy as np

from ontolens.cache.generations import Base, NoRoomError, current, writing
from ontolens.cache.mapping import MappedFile, watched
from ontolens.storage.reader import Reader
from ontolens.storage.records import Revision
from ontolens.storage.triple_queries import COLUMN_ENTRY
from ontology.sparql.column import Column, sort_keys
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
        arrays = _arrays(reader, predicate, base)
        with writing(path) as file:  # As np.save, without its two copies.
            np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(arrays))
            file.write(arrays.reshape(1).view(np.uint8).data)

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
    changed = reader.changed_since(base.revision) if base else []
    old = np.asarray(_open(base.path)) if base else np.empty(0, COLUMN_ENTRY)
    new = reader.column_entries(predicate, changed if base else None)
    new = new[_keys(new).argsort(kind="stable")]
    is_gone = np.isin(old["image"], changed)
    places = _keys(old).searchsorted(_keys(new), "right")
    places += np.arange(len(new)) - np.flatnonzero(is_gone).searchsorted(places)
    is_old = np.ones(len(is_gone) - np.count_nonzero(is_gone) + len(new), np.bool_)
    is_old[places] = False
    # One record whose fields are whole arrays keeps each of them contiguous within a single file.
    merged = np.empty((), [(field, COLUMN_ENTRY[field], is_old.shape) for field in _FIELDS])
    for field in _FIELDS:
        merged[field][places] = new[field]
        merged[field][is_old] = old[field][~is_gone] if is_gone.any() else old[field]
    return merged


def _keys(entries: np.ndarray) -> np.ndarray:
    return sort_keys(entries["value"], entries["kind"], entries["number"])


def _open(path: Path) -> np.memmap:
    return np.lib.format.open_memmap(path, mode="r")
