"""The vectors as one memory-mapped float32 matrix, in which a vector's place is its row number."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ontolens.cache.generations import Base, current, discard, inherit
from ontolens.storage.reader import Reader, decode_vector


def load_vectors(cache: Path, reader: Reader, dimension: int) -> NDArray[np.float32]:
    """Rows that hold no image hold anything."""
    folder, row_bytes = cache / f"vectors-{dimension}", 4 * dimension
    row_count = reader.revision().row_count

    def build(path: Path, base: Base | None) -> None:
        if base is None:
            path.touch()
            for other in set(cache.glob("vectors-*[0-9]")) - {folder}:
                discard(other)
        elif base.path.stat().st_size < base.revision.row_count * row_bytes:
            raise ValueError("the cached vectors are cut short")
        else:
            inherit(base, path)  # Its readers never look past their own rows, so appending is safe.
        with path.open("r+b", buffering=2**20) as file:
            expected = None
            for row, data in reader.vectors_from(base.revision.row_count if base else 0):
                if row != expected:
                    file.seek(row * row_bytes)
                file.write(data if len(data) == row_bytes else decode_vector(data, dimension).astype("<f4").tobytes())
                expected = row + 1
            if file.seek(0, os.SEEK_END) < row_count * row_bytes:
                file.truncate(row_count * row_bytes)
            os.fsync(file.fileno())

    def open_(path: Path) -> NDArray[np.float32]:
        return np.asarray(np.memmap(path, "<f4", "r", shape=(row_count, dimension)))

    return current(folder, reader, build, open_)
