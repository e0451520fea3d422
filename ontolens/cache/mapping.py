"""Memory-mapped files, and telling whether one was written to after it was mapped."""

import os
import weakref

import numpy as np


class MappedFile:
    """Follows the file itself, under whatever name. Deleting it does a mapping no harm."""

    def __init__(self, path: str) -> None:
        self._handle = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._handle)
        self._state = _state(os.fstat(self._handle))

    def has_changed(self) -> bool:
        try:
            return _state(os.fstat(self._handle)) != self._state
        except OSError:
            return True


_shared = weakref.WeakValueDictionary[tuple[int, ...], MappedFile]()  # macOS allows a process few open files.
_mappings = weakref.WeakValueDictionary[object, np.memmap]()


def watched(array: np.memmap, files: list[MappedFile]) -> np.ndarray:
    """As a plain array. Its file is added to `files`. A server's many `Collection`s share one mapping of it."""
    path = str(array.filename)
    state = _state(os.stat(path))  # noqa: PTH116
    files.append(_shared.get(state) or _shared.setdefault(state, MappedFile(path)))
    return np.asarray(_mappings.setdefault((*state[:3], array.offset, array.shape, array.dtype), array))


def _state(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
