"""Laying a source and its values on a grid whose axes are those of its coordinate system."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ontolens.mapping.overviews import Overview
from ontolens.mapping.patchwork import Patchwork
from ontolens.survey.georeference import Affine, AffineGeoreference, Georeference
from ontolens.survey.source import Source
from retrieval.index import Floats

_SAMPLES_AT_ONCE = 500_000
_SAMPLES_ACROSS_A_CELL = 1.5  # More than the square root of 2, so that a turned lattice misses no cell.
_MOST_EDGE_POINTS = 200_000
_SMALL_STEP = 1e-3  # In degrees or in metres: short enough to be straight, and long enough to measure.

_Samples = tuple[NDArray[np.intp], Floats, Floats]  # The cells' flat indices, and the source's rows and columns.


class Grid(NamedTuple):
    left: float
    top: float
    across: float
    down: float
    """Positive: y falls by this from one row to the next."""
    height: int
    width: int

    @property
    def affine(self) -> Affine:
        return self.across, 0, self.left, 0, -self.down, self.top

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top."""
        return self.left, self.left + self.width * self.across, self.top - self.height * self.down, self.top


class Layers(NamedTuple):
    values: Floats
    """NaN where not assessed."""
    grey: NDArray[np.uint8]
    has_data: NDArray[np.bool_]


class Ground:
    """A source with no position has its column as x, and minus its row as y."""

    def __init__(self, source: Source, pixel_size: float | None) -> None:
        self.source = source
        self.georeference: Georeference = source.georeference or AffineGeoreference(None, (1, 0, 0, 0, -1, 0))
        self._edge_rows = np.linspace(0, source.height, min(source.height, _MOST_EDGE_POINTS) + 1)
        self._edges = np.array([self.points(self._edge_rows, column) for column in (0, source.width)])
        xs, ys = self._edges.real, self._edges.imag
        self.bounds = float(xs.min()), float(xs.max()), float(ys.min()), float(ys.max())
        self.pixel_width = float(abs(self._edges[1, 0] - self._edges[0, 0])) / source.width
        """In the units of x and y."""
        self.metres = self._metres_per_unit(pixel_size)
        """For a unit of x and one of y, if that is known."""
        self.aspect = self.metres[1] / self.metres[0] if self.metres else 1.0

    def points(self, rows: ArrayLike, columns: ArrayLike) -> NDArray[np.complex128]:
        """As x + iy."""
        xs, ys = self.georeference.to_world(*np.broadcast_arrays(rows, columns))
        return np.asarray(xs + 1j * ys)

    def grid(self, longest_side: int, least_cell: float = 0) -> Grid:
        """Over the whole source, with cells that are square on the ground."""
        left, right, bottom, top = self.bounds
        across = max(least_cell, max(right - left, (top - bottom) * self.aspect) / longest_side)
        down = across / self.aspect
        height, width = (max(1, math.ceil(each - 1e-6)) for each in ((top - bottom) / down, (right - left) / across))
        return Grid(left, top, across, down, height, width)

    def layers(self, grid: Grid, patchwork: Patchwork, overview: Overview) -> Layers:
        """Where a track covers ground twice, the last pass that is assessed shows."""
        size = grid.height * grid.width
        values, grey, has_data = np.full(size, np.nan), np.zeros(size, np.uint8), np.zeros(size, np.bool_)
        affine = self.georeference.affine
        for cells, rows, columns in self._looked_up(grid, affine) if affine else self._swept(grid):
            small = (rows // overview.step).astype(np.intp), (columns // overview.step).astype(np.intp)
            found, is_valid, shades = patchwork.at(rows, columns), overview.valid[small], overview.grey[small]
            for shows in (is_valid & np.isnan(values[cells]), is_valid & ~np.isnan(found)):
                values[cells[shows]], grey[cells[shows]], has_data[cells[shows]] = found[shows], shades[shows], True
        shape = grid.height, grid.width
        return Layers(values.reshape(shape), grey.reshape(shape), has_data.reshape(shape))

    def _metres_per_unit(self, pixel_size: float | None) -> tuple[float, float] | None:
        if crs := self.georeference.crs:
            left, right, bottom, top = self.bounds
            middle = AffineGeoreference(crs, (_SMALL_STEP, 0, (left + right) / 2, 0, _SMALL_STEP, (bottom + top) / 2))
            steps = middle.spacing(0, 0)
            return steps and (steps[1] / _SMALL_STEP, steps[0] / _SMALL_STEP)
        spacing = self.source.spacing or (pixel_size and (pixel_size, pixel_size))
        return (spacing[1] / self.pixel_width, spacing[0] / self.pixel_width) if spacing else None

    def _looked_up(self, grid: Grid, affine: Affine) -> Iterator[_Samples]:
        """The point of the source under the centre of each cell."""
        a, b, c, d, e, f = affine
        inverse, size = np.linalg.inv([[a, b], [d, e]]), grid.height * grid.width
        for start in range(0, size, _SAMPLES_AT_ONCE):
            cells = np.arange(start, min(size, start + _SAMPLES_AT_ONCE))
            down, across = np.add(np.divmod(cells, grid.width), 0.5)
            columns, rows = inverse @ [grid.left - c + across * grid.across, grid.top - f - down * grid.down]
            inside = (rows >= 0) & (rows < self.source.height) & (columns >= 0) & (columns < self.source.width)
            yield cells[inside], rows[inside], columns[inside]

    def _swept(self, grid: Grid) -> Iterator[_Samples]:
        """Row after row in the order of travel, and more closely in a turn, where the outer edge moves fast."""
        spacing = min(grid.across, grid.down) / _SAMPLES_ACROSS_A_CELL
        travelled = np.r_[0, np.abs(np.diff(self._edges)).max(axis=0).cumsum()]
        all_rows = np.interp(_midpoints(travelled[-1] / spacing) * travelled[-1], travelled, self._edge_rows)[::-1]
        shares = _midpoints(self.source.width * self.pixel_width / spacing)
        for rows in np.array_split(all_rows, math.ceil(len(all_rows) * len(shares) / _SAMPLES_AT_ONCE)):
            port, starboard = (self.points(rows, column)[:, None] for column in (0, self.source.width))
            points = (port + (starboard - port) * shares).ravel()
            down = np.clip((grid.top - points.imag) / grid.down, 0, grid.height - 1).astype(np.intp)
            across = np.clip((points.real - grid.left) / grid.across, 0, grid.width - 1).astype(np.intp)
            yield down * grid.width + across, rows.repeat(len(shares)), np.tile(shares * self.source.width, len(rows))


def _midpoints(least: float) -> Floats:
    """Of at least so many equal parts of 0 to 1."""
    count = max(1, math.ceil(least))
    return (np.arange(count) + 0.5) / count
