"""From a source's pixels to coordinates on the ground."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ontolens.survey.extra import gdal_environment, require

Floats = NDArray[np.float64]
Coordinates = tuple[Floats, Floats]
Affine = tuple[float, float, float, float, float, float]

WGS84 = "EPSG:4326"

_EQUATOR_RADIUS, _ECCENTRICITY_SQUARED = 6_378_137.0, 0.00669437999
_NOMINAL_WITHIN = 0.01  # A projection that is this true to scale gives the pixel size that its user knows.


class Georeference(ABC):
    affine: Affine | None = None
    """In rasterio's order, if the mapping is affine."""

    def __init__(self, crs: str | None) -> None:
        self.crs = crs
        """None where the coordinates are local ones."""

    @abstractmethod
    def to_world(self, rows: ArrayLike, columns: ArrayLike) -> Coordinates:
        """x and y in the CRS. (0, 0) is the top left corner of the first pixel."""

    def to_lonlat(self, xs: ArrayLike, ys: ArrayLike) -> Coordinates:
        assert self.crs
        longitudes, latitudes = transformed(self.crs, WGS84, xs, ys)
        return np.where(np.abs(longitudes) > 180, (longitudes + 180) % 360 - 180, longitudes), latitudes

    @property
    def is_geographic(self) -> bool:
        return bool(self.crs and self._system.is_geographic)

    @cached_property
    def _system(self) -> Any:
        with gdal_environment():
            return require("rasterio").crs.CRS.from_user_input(self.crs)


class AffineGeoreference(Georeference):
    affine: Affine

    def __init__(self, crs: str | None, affine: Affine) -> None:
        super().__init__(crs)
        self.affine = affine

    def to_world(self, rows: ArrayLike, columns: ArrayLike) -> Coordinates:
        a, b, c, d, e, f = self.affine
        down, across = np.asarray(rows, np.float64), np.asarray(columns, np.float64)
        return a * across + b * down + c, d * across + e * down + f

    def spacing(self, row: float, column: float) -> tuple[float, float] | None:
        """Metres on the ground from this pixel to the one below, and to the one on its right."""
        if not self.crs:
            return None
        xs, ys = self.to_world([row, row + 1, row], [column, column, column + 1])
        steps = _metres_from_first(*self.to_lonlat(xs, ys))
        if not self.is_geographic:
            nominal = np.hypot(xs[1:] - xs[0], ys[1:] - ys[0]) * self._system.linear_units_factor[1]
            steps = nominal if np.allclose(nominal, steps, rtol=_NOMINAL_WITHIN, atol=0) else steps
        return float(steps[0]), float(steps[1])


def transformed(from_crs: str, to_crs: str, xs: ArrayLike, ys: ArrayLike) -> Coordinates:
    with gdal_environment():
        from rasterio.warp import transform

        new_xs, new_ys = np.reshape(transform(from_crs, to_crs, np.ravel(xs), np.ravel(ys)), (2, *np.shape(xs)))
    return new_xs, new_ys


def utm_zone(longitude: float, latitude: float) -> str:
    return f"EPSG:{(32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6) % 60}"


def _metres_from_first(longitudes: Floats, latitudes: Floats) -> Floats:
    """Of points that lie close together, by the ellipsoid's two radii of curvature there."""
    latitude = math.radians(latitudes[0])
    flattening = 1 - _ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    east = np.radians((longitudes[1:] - longitudes[0] + 180) % 360 - 180) * math.cos(latitude) / flattening**0.5
    north = np.radians(latitudes[1:] - latitudes[0]) * (1 - _ECCENTRICITY_SQUARED) / flattening**1.5
    return np.asarray(_EQUATOR_RADIUS * np.hypot(east, north))
