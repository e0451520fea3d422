"""Finding images by where they lie: in a box, or at a spot."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ontolens.cache.view import View
from ontolens.errors import OntolensError, listed
from ontolens.searching.conditions import Condition
from ontolens.storage.records import ImageRecord
from ontolens.storage.windows import Point
from ontology import namespaces as ns
from ontology import terms
from ontology.sparql.plan import And, Compare, Has, Or
from ontology.terms import Term
from retrieval.candidates import Candidates

Coordinates = str | Sequence[float]
"""Numbers, or text that lists them with commas."""

_NEAREST_TRIED = 256


class _Axes(NamedTuple):
    x: Term
    y: Term


_DEGREES, _PROJECTED = _Axes(ns.LONGITUDE, ns.LATITUDE), _Axes(ns.EASTING, ns.NORTHING)


def box_conditions(view: View, box: Coordinates) -> list[Condition]:
    """An image is in the box if its centre is. A west that is greater than the east reaches across 180 degrees."""
    west, south, east, north = _numbers(box, "--bbox", "WEST,SOUTH,EAST,NORTH")
    axes = _axes(view, [(west, south), (east, north)], "--bbox")
    if south > north or (west > east and not (axes == _DEGREES and west > 0 > east)):
        raise OntolensError("--bbox takes WEST,SOUTH,EAST,NORTH: the least x and y, and then the greatest.")
    return [_between(view, axes.x, west, east), _between(view, axes.y, south, north)]


def refuse_mixed_systems(view: View, conditions: Sequence[Condition], candidates: Candidates) -> None:
    """The same easting and northing are another place in each UTM zone."""
    if conditions and conditions[0].prop == ns.EASTING and len((column := view.column(ns.CRS)).runs) > 2:
        used = view.reader.texts(np.unique(column.values[candidates.mask[column.rows]]).tolist())
        _refuse_several(set(map(terms.lexical, used.values())), "--bbox", ", or choose one with --has crs=NAME")


def image_at(view: View, spot: Coordinates) -> ImageRecord:
    """Of the images that cover the spot, the one whose centre is nearest."""
    x, y = _numbers(spot, "--at", "X,Y")
    axes = _axes(view, [(x, y)], "--at")
    offsets = np.full((2, view.row_count), np.inf)
    for offset, prop, wanted in zip(offsets, axes, (x, y), strict=True):
        column = view.column(prop)
        offset[column.rows] = _turned(column.numbers - wanted) if prop == ns.LONGITUDE else column.numbers - wanted
    distances = np.hypot(offsets[0] * (math.cos(math.radians(y)) if axes == _DEGREES else 1), offsets[1])
    count = min(_NEAREST_TRIED, view.holder_count(axes.x))
    rows = np.sort(np.argpartition(distances, count - 1)[:count])
    rows = rows[distances[rows].argsort(kind="stable")]
    near = view.reader.images_by_id(view.image_ids[rows].tolist())
    if not (covering := [image for image in near if _covers(image, (x, y), axes)]):
        at = ",".join(f"{value:.10g}" for value in offsets[:, rows[0]] + (x, y))
        names = " and ".join(map(view.lexicon.local_name, axes))
        raise OntolensError(f"No image covers the {names} {x:.10g},{y:.10g}. The nearest is {near[0].name}, at {at}.")
    if axes == _PROJECTED:
        _refuse_several({place.crs or "unknown" for image in covering if (place := image.place)}, "--at", "")
    return covering[0]


def _numbers(given: Coordinates, option: str, form: str) -> list[float]:
    try:
        numbers = [float(each) for each in (given.split(",") if isinstance(given, str) else given)]
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) != len(form.split(",")) or not all(map(math.isfinite, numbers)):
        raise OntolensError(f"{option} takes the numbers {form}, and not {given!r}.")
    return numbers


def _axes(view: View, points: Sequence[Point], option: str) -> _Axes:
    """Numbers that can be longitudes and latitudes are, if any image has those."""
    has_degrees, has_projected = (bool(view.holder_count(axes.x)) for axes in (_DEGREES, _PROJECTED))
    if has_degrees and all(abs(x) <= 180 and abs(y) <= 90 for x, y in points):
        return _DEGREES
    if has_projected:
        return _PROJECTED
    if has_degrees:
        raise OntolensError(f"{option} takes longitude and then latitude here, within 180 and 90 degrees.")
    raise OntolensError(f"{option} needs images with positions, which come from GeoTIFF and XTF files. None has one.")


def _between(view: View, prop: Term, least: float, most: float) -> Condition:
    tests = (Compare(">=", terms.from_python(least)), Compare("<=", terms.from_python(most)))
    text = f"{view.lexicon.local_name(prop)} from {least:.10g} to {most:.10g}"
    return Condition(text, prop, Has(prop, And(tests) if least <= most else Or(tests)))


def _refuse_several(systems: set[str], option: str, other_way: str) -> None:
    if len(systems) > 1:
        raise OntolensError(
            f"{option} finds images in several coordinate systems: {listed(sorted(systems))}."
            f" Give longitude and latitude{other_way}."
        )


def _turned(degrees: np.ndarray) -> np.ndarray:
    """The short way round."""
    return np.asarray(degrees - 360 * np.round(degrees / 360))


def _covers(image: ImageRecord, spot: Point, axes: _Axes) -> bool:
    place = image.place
    assert place
    (x, y), corners = spot, place.corners or ()
    if axes == _DEGREES and place.lonlat and place.footprint:
        x, corners = x + 360 * round((place.lonlat[0] - x) / 360), place.footprint
    turns = [(ax - x) * (by - y) - (ay - y) * (bx - x) for (ax, ay), (bx, by) in pairwise([*corners, corners[0]])]
    return min(turns) >= 0 or max(turns) <= 0
