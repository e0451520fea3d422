"""The vectors as one memory-mapped float32 matrix, in which a vector's place is its row number."""

import os
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ontolens.cache.generations import Base, current, discard, inherit
from ontolens.storage import learned
from ontolens.storage.reader import Reader, decode_vector
from ontolens.storage.records import Described
from retrieval import index
from retrieval.index import Floats, Rows


class Space:
    """Where distances are measured: on the vectors as they are, or under the learned projection with this digest."""

    def __init__(self, cache: Path, reader: Reader, digest: str = "") -> None:
        self._reader = reader
        self._dimension: int = reader.setting("dimension", 0)
        self._projection = learned.projection(reader) if digest else None
        self._folder = cache / (f"learned-{digest}" if digest else f"vectors-{self._dimension}")
        self.is_learned = bool(digest)

    def place(self, vectors: Floats) -> Floats:
        """Row by row, so that a vector lands on the very same point in any company."""
        return vectors if self._projection is None else self._projection(vectors[..., None, :])[..., 0, :]

    @cached_property
    def matrix(self) -> NDArray[np.float32]:
        """Rows that hold no image hold anything."""
        shape = (self._reader.revision().row_count, len(self.place(np.zeros(self._dimension))))
        return current(
            self._folder,
            self._reader,
            lambda path, base: self._build(path, base, shape[0], 4 * shape[1]),
            lambda path: np.asarray(np.memmap(path, "<f4", "r", shape=shape)),
        )

    def shortlist(self, candidates: Rows, points: Floats, k: int) -> Described:
        """A few candidates, with their exact points, that include the k nearest to each of `points` and their ties."""
        near = self._shortlist(candidates, points, k)
        if (self.matrix[near.rows] == near.vectors.astype(np.float32)).all():
            return near
        del self.matrix  # It is damaged.
        discard(self._folder)
        return self._shortlist(candidates, points, k)

    def _shortlist(self, candidates: Rows, points: Floats, k: int) -> Described:
        rows = {row for point in points for row in index.shortlist(self.matrix, candidates, point, k).tolist()}
        near = self._reader.described(rows, self._dimension)
        return near._replace(vectors=self.place(near.vectors))

    def _build(self, path: Path, base: Base | None, row_count: int, row_bytes: int) -> None:
        if base is None:
            path.touch()
            for other in self._folder.parent.glob(self._folder.name.partition("-")[0] + "-*"):
                if other.stem != self._folder.name:
                    discard(other)
        elif base.path.stat().st_size < base.revision.row_count * row_bytes:
            raise ValueError("the cached vectors are cut short")
        else:
            inherit(base, path)  # Its readers never look past their own rows, so appending is safe.
        with path.open("r+b", buffering=2**20) as file:
            expected = None
            for row, data in self._reader.vectors_from(base.revision.row_count if base else 0):
                if row != expected:
                    file.seek(row * row_bytes)
                if self.is_learned or len(data) != row_bytes:
                    data = self.place(decode_vector(data, self._dimension).astype(np.float64)).astype("<f4").tobytes()
                file.write(data)
                expected = row + 1
            if file.seek(0, os.SEEK_END) < row_count * row_bytes:
                file.truncate(row_count * row_bytes)
            os.fsync(file.fileno())
