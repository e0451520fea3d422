"""Real or complex arrays in .npy, MATLAB and HDF5 files, as sources."""

import math
import os
import struct
import weakref
import zlib
from abc import ABC, abstractmethod
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ontolens.images.reading import Raster, check_size, masked_raster
from ontolens.storage.windows import Window
from ontolens.survey.extra import require
from ontolens.survey.source import KEPT_WHOLE, Source

_LEAST_SIDE = 8  # What is narrower is a vector or a table.
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_MATLAB_HEADER_BYTES = 512
_MATLAB_5_HEADER_BYTES, _MATLAB_COMPRESSED = 128, 15
_BYTE_ORDERS = {b"IM": "<", b"MI": ">"}
_INFLATED_AT_ONCE = 2**16
_MATLAB_NUMBERS = ("double", "single", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)))


class Layer(NamedTuple):
    """One of the pictures that a file holds."""

    name: str
    rank: tuple[float, ...]
    """The highest is taken, unless the user names another."""


class ArrayFile(ABC):
    @abstractmethod
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of the numeric arrays."""

    @abstractmethod
    def array(self, name: str) -> Any:
        """Something with a `dtype` that can be sliced, and is read only then if the format allows."""

    def is_transposed(self, name: str) -> bool:
        return False

    def no_data(self, name: str) -> float | None:
        return None

    def pictures(self) -> list[str]:
        """The names of the arrays that have a picture's shape."""
        shapes = self.shapes()
        if names := sorted(name for name, shape in shapes.items() if _picture_axes(shape)):
            return names
        found = "; ".join(f"{name} is {' x '.join(map(str, shape))}" for name, shape in list(shapes.items())[:5])
        raise ValueError(
            f"it holds no numeric array of rows x columns, or rows x columns x 3, at least {_LEAST_SIDE} on a side"
            + (f" ({found})" if found else "")
        )

    def layers(self) -> list[Layer]:
        """Measurements rank above whole numbers, which are often labels or masks, and then the larger above."""
        shapes = self.shapes()
        return [
            Layer(name, (self.array(name).dtype.kind not in "ui", math.prod(shapes[name]))) for name in self.pictures()
        ]


class _Npy(ArrayFile):
    def __init__(self, path: Path) -> None:
        self._array = np.lib.format.open_memmap(path, "r")

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {"the array": self._array.shape} if _is_numeric(self._array.dtype) else {}

    def array(self, name: str) -> Any:
        return self._array


class _Matlab(ArrayFile):
    """Up to version 7, in which a variable can only be read whole."""

    def __init__(self, path: Path) -> None:
        from scipy.io import whosmat

        _check_compressed(path)
        self.path = path
        self._shapes = {name: shape for name, shape, kind in whosmat(path) if kind in _MATLAB_NUMBERS}

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return self._shapes

    def array(self, name: str) -> Any:
        *_, shorter, longer = sorted(self._shapes[name])
        check_size(shorter, longer, advice=". Save it with -v7.3, and cut it with --chip")
        return _variable(self, name)


def _check_compressed(path: Path) -> None:
    """scipy reads a variable before its checksum, and can crash the process on a damaged one."""
    with path.open("rb") as file:
        order = _BYTE_ORDERS.get(file.read(_MATLAB_5_HEADER_BYTES)[-2:])
        while order and len(tag := file.read(8)) == 8:
            kind, length = struct.unpack(f"{order}II", tag)
            if kind == _MATLAB_COMPRESSED:
                stream = zlib.decompressobj()
                for left in range(length, 0, -_INFLATED_AT_ONCE):
                    if len(data := file.read(wanted := min(left, _INFLATED_AT_ONCE))) < wanted:
                        raise ValueError("it is cut short")
                    stream.decompress(data)
                if not stream.eof:
                    raise ValueError("it is damaged")
            else:
                file.seek(length, os.SEEK_CUR)


@lru_cache(maxsize=KEPT_WHOLE)
def _variable(file: _Matlab, name: str) -> Any:
    from scipy.io import loadmat

    return loadmat(file.path, variable_names=[name])[name]


class _Hdf5(ArrayFile):
    """Only what lies in the file itself is read: links to other files are not followed."""

    def __init__(self, path: Path) -> None:
        h5py = require("h5py")
        # Given a path, HDF5 would lock the file against its owner for as long as it is open here.
        file = path.open("rb")
        weakref.finalize(self, file.close)
        self._file, self._datasets = h5py.File(file, "r"), dict[str, Any]()

        def visit(name: str, item: Any) -> None:
            if isinstance(item, h5py.Dataset) and item.shape and _is_numeric(item.dtype) and not name.startswith("#"):
                self._datasets[name] = item

        self._file.visititems(visit)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: dataset.shape for name, dataset in self._datasets.items()}

    def array(self, name: str) -> Any:
        dataset = self._datasets[name]
        if dataset.is_virtual or dataset.external:
            raise ValueError(f"its array {name} keeps its values in other files, which are not opened")
        check_size(math.prod(dataset.chunks or [1]), 1)
        return dataset

    def is_transposed(self, name: str) -> bool:
        return "MATLAB_class" in self._datasets[name].attrs

    def no_data(self, name: str) -> float | None:
        fill = np.ravel(self._datasets[name].attrs.get("_FillValue", []))
        return fill[0].item() if fill.size and fill.dtype.kind in "uif" else None


def open_arrays(path: Path) -> ArrayFile:
    with path.open("rb") as file:
        start = file.read(_MATLAB_HEADER_BYTES + len(_HDF5_SIGNATURE))
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return _Npy(path)
    return _Matlab(path) if suffix == ".mat" and not start.endswith(_HDF5_SIGNATURE) else _Hdf5(path)


class ArraySource(Source):
    def __init__(self, path: Path, page: int) -> None:
        self._file = file = open_arrays(path)
        self._name = name = file.pictures()[page]
        array, self._no_data = file.array(name), file.no_data(name)
        self._axes = _picture_axes(array.shape)
        if file.is_transposed(name):
            self._axes[:2] = self._axes[1::-1]
        super().__init__(path, *(array.shape[axis] for axis in self._axes[:2]))
        self.is_amplitude = array.dtype.kind in "cV"
        self.may_have_gaps = array.dtype.kind not in "ui" or self._no_data is not None

    def _read(self, window: Window) -> Raster:
        chosen = dict(zip(self._axes, (*window.slices, slice(None)), strict=False))
        array = self._file.array(self._name)
        values = np.array(array[tuple(chosen.get(axis, 0) for axis in range(array.ndim))])
        values = values.transpose(np.argsort(np.argsort(self._axes)))
        if values.dtype.names:
            values = values[values.dtype.names[0]] + 1j * values[values.dtype.names[1]]
        return masked_raster(values, None, self._no_data, str(self.path))


def _is_numeric(dtype: np.dtype) -> bool:
    """MATLAB and others write a complex number as a pair of fields."""
    fields = tuple(name.lower() for name in dtype.names or ())
    return dtype.kind in "uifc" or fields in (("real", "imag"), ("re", "im"), ("r", "i"), ("i", "q"))


def _picture_axes(shape: tuple[int, ...]) -> list[int]:
    """Those of the rows, the columns and any colours; none if this is no picture's shape."""
    long = [axis for axis, side in enumerate(shape) if side >= _LEAST_SIDE]
    others = [axis for axis, side in enumerate(shape) if side != 1 and axis not in long]
    return long + others if len(long) == 2 and [shape[axis] for axis in others] in ([], [3]) else []
