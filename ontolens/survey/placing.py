"""Working out where windows lie on the ground."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ontolens.images.reading import decoding
from ontolens.storage.windows import Place, Window
from ontolens.survey.georeference import Floats
from ontolens.survey.source import Source

# The centre and then the corners, as shares of a window's height and of its width.
_DOWN, _ACROSS = np.array([[0.5, 0, 1, 1, 0], [0.5, 0, 0, 1, 1]])
_METRE_DECIMALS, _DEGREE_DECIMALS = 4, 9  # Both are a tenth of a millimetre.
_AT_ONCE = 20_000


def places(source: Source, windows: Sequence[Window]) -> list[Place | None]:
    if source.georeference is None and source.nadir is None:
        return [None] * len(windows)
    with decoding(source.path):
        starts = range(0, len(windows), _AT_ONCE)
        return [place for start in starts for place in _places(source, windows[start : start + _AT_ONCE])]


def lies_on_other_ground(before: Place | None, after: Place | None) -> bool:
    """Whether a corner has moved by over half a side, or the centre has, where `before` has no corners."""
    if not (before and after):
        return False
    if before.lonlat and after.lonlat and after.footprint:
        old, new = (np.array([each.lonlat, *(each.footprint or ())]) - after.lonlat for each in (before, after))
        for points in (old, new):  # Degrees east become as long as degrees north.
            points[:, 0] = ((points[:, 0] + 180) % 360 - 180) * math.cos(math.radians(after.lonlat[1]))
    elif before.centre and after.corners:
        old, new = (np.array([each.centre, *(each.corners or ())]) for each in (before, after))
    else:
        return False
    return max(map(math.dist, old, new)) > min(math.dist(new[1], new[2]), math.dist(new[2], new[3])) / 2


def _places(source: Source, windows: Sequence[Window]) -> list[Place]:
    top, left, height, width = np.transpose(windows)[..., None]
    rows, columns, georeference = top + height * _DOWN, left + width * _ACROSS, source.georeference
    unknown: list[Any] = [None] * len(windows)
    projected, geographic, ranges = (unknown, unknown), (unknown, unknown), unknown
    if georeference:
        world = georeference.to_world(rows, columns)
        if not georeference.is_geographic:
            projected = _centres_and_corners(np.dstack(world), _METRE_DECIMALS)
        if georeference.crs:
            geographic = _centres_and_corners(_as_rings(np.dstack(georeference.to_lonlat(*world))), _DEGREE_DECIMALS)
    if source.nadir is not None and source.pixel_size and source.whole not in windows:
        ranges = (np.abs(columns[:, 0] - source.nadir) * source.pixel_size).round(_METRE_DECIMALS).tolist()
    crs = georeference.crs if georeference else None
    return [Place(crs, *facts) for facts in zip(*projected, *geographic, ranges, strict=True)]


def _as_rings(points: Floats) -> Floats:
    """The corners run counter-clockwise, and past 180 degrees rather than round the world."""
    points[..., 0] += 360 * np.round((points[:, :1, 0] - points[..., 0]) / 360)
    one, other = points[:, 3] - points[:, 1], points[:, 4] - points[:, 2]
    is_clockwise = one[:, 0] * other[:, 1] < one[:, 1] * other[:, 0]
    points[is_clockwise, 1:] = points[is_clockwise, :0:-1]
    return points


def _centres_and_corners(points: Floats, decimals: int) -> tuple[list[Any], list[Any]]:
    if not np.isfinite(points).all():
        raise ValueError("part of it lies outside its coordinate system")
    rounded = points.round(decimals).tolist()
    return [tuple(each[0]) for each in rounded], [tuple(map(tuple, each[1:])) for each in rounded]
