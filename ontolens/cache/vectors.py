"""The vectors as one memory-mapped float32 matrix, in which a vector's place is its row number."""

import io
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np

from ontolens.cache.generations import Base, NoRoomError, current, inherit, writing
from ontolens.cache.indexes import load_approximate, load_sketch
from ontolens.cache.mapping import MappedFile, watched
from ontolens.cache.places import discard
from ontolens.storage import learned
from ontolens.storage.image_queries import decode_vector
from ontolens.storage.reader import Reader
from retrieval import index
from retrieval.candidates import Candidates
from retrieval.index import Floats, Rows, Singles
from retrieval.sketch import Sketch

if TYPE_CHECKING:
    from retrieval.approximate import ApproximateIndex

LEAST_SKETCHED = 2**18  # Numbers in the candidates' vectors. Fewer are measured as quickly as they are ruled out.
LEAST_APPROXIMATED = 8000  # Candidates. Among fewer, an exact search is as quick.


class Space:
    """Where distances are measured: on the vectors as they are, or under the learned projection with this digest.

    It serves later revisions too, until one adds a vector.
    """

    def __init__(self, reader: Reader, digest: str = "") -> None:
        self._reader = reader
        self._dimension: int = reader.setting("dimension", 0)
        self._projection = learned.projection(reader) if digest else None
        self._folder = f"learned-{digest}" if digest else f"vectors-{self._dimension}"
        self.files: list[MappedFile] = []
        self.is_learned = bool(digest)

    def place(self, vectors: Floats) -> Floats:
        """Row by row, so that a vector lands on the very same point in any company."""
        return vectors if self._projection is None else self._projection(vectors[..., None, :])[..., 0, :]

    @cached_property
    def matrix(self) -> Singles:
        """Rows that hold no image hold anything. Row 0 never does, and is zero unless some vector was rounded."""
        shape = (self._reader.revision().row_count, len(self.place(np.zeros(self._dimension))))
        try:
            return current(
                f"{self._folder}/matrix",
                self._reader,
                lambda path, base: self._build(path, base, shape),
                lambda path: watched(np.memmap(path, "<f4", "r", shape=shape), self.files),
            )
        except NoRoomError:
            self._write(memory := io.BytesIO(bytes(4 * shape[0] * shape[1])), 0, 4 * shape[1])
            return np.frombuffer(memory.getvalue(), "<f4").reshape(shape)

    @cached_property
    def _sketch(self) -> Sketch | None:
        return load_sketch(f"{self._folder}/sketch", self._reader, self.matrix, self.files)

    @cached_property
    def _approximate(self) -> "ApproximateIndex | None":
        return load_approximate(f"{self._folder}/approximate", self._reader, self.matrix)

    def shortlist(self, candidates: Candidates, points: Floats, k: int, approximate: bool = False) -> Rows:
        """A few candidates that include the k nearest to each of `points` and their ties, or nearly always do."""
        found = [self._shortlist(candidates, point, k, approximate) for point in points]
        return found[0] if len(found) == 1 else np.unique(np.concatenate(found))

    def _shortlist(self, candidates: Candidates, point: Floats, k: int, approximate: bool) -> Rows:
        matrix = self.matrix
        proposer = self._approximate if approximate and candidates.count >= LEAST_APPROXIMATED else None
        if proposer and (rows := proposer.proposed(matrix, candidates, point, k)) is not None:
            return rows
        sketch = self._sketch if candidates.count * len(point) >= LEAST_SKETCHED else None
        return index.shortlist(matrix, sketch.narrowed(candidates, point, k) if sketch else candidates.rows, point, k)

    def exact_points(self, rows: Rows, images: Sequence[int]) -> Floats:
        """Of the images in these rows."""
        if self.matrix[0, 0]:
            return self.place(self._reader.matrix(images))
        return self.matrix.take(rows, axis=0).astype(np.float64)

    def _build(self, path: Path, base: Base | None, shape: tuple[int, int]) -> None:
        if base is None:
            for other in path.parents[2].glob(self._folder.partition("-")[0] + "-*"):
                if other.name != self._folder:
                    discard(other)
        else:
            inherit(base.path, path)
        with writing(path, inherited=bool(base)) as file:
            self._write(file, base.revision.row_count if base else 0, 4 * shape[1])
            if file.seek(0, os.SEEK_END) < 4 * shape[0] * shape[1]:
                file.truncate(4 * shape[0] * shape[1])

    def _write(self, file: IO[bytes], first_row: int, row_bytes: int) -> None:
        expected, is_rounded = None, False
        for row, data in self._reader.vectors_from(first_row):
            if row != expected:
                file.seek(row * row_bytes)
            if self.is_learned or len(data) != row_bytes:
                data = self.place(decode_vector(data, self._dimension).astype(np.float64)).astype("<f4").tobytes()
                is_rounded = True
            file.write(data)
            expected = row + 1
        if is_rounded:
            file.seek(0)
            file.write(np.ones(1, "<f4").tobytes())
