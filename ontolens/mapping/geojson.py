"""A map as GeoJSON (RFC 7946): a feature for each chip, with its own value."""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import IO

from ontolens.errors import OntolensError
from ontolens.mapping.subject import Subject
from ontolens.storage.windows import Point

_CHIPS_AT_ONCE = 2000


def write_geojson(subject: Subject, file: IO[bytes]) -> None:
    if not subject.crs:
        raise OntolensError(
            f"GeoJSON is in longitude and latitude, and where {subject.name} lies on Earth is unknown."
            " Draw a picture instead, such as a .png."
        )
    about = {"source": subject.name, "property": subject.theme.label, "description": " ".join(subject.description())}
    file.write(_json({"type": "FeatureCollection", **about})[:-1] + b',"features":[')
    for number, feature in enumerate(_features(subject)):
        file.write((b",\n" if number else b"\n") + _json(feature))
    file.write(b"\n]}\n")


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()


def _features(subject: Subject) -> Iterator[dict[str, object]]:
    theme = subject.theme
    for start in range(0, len(subject.chips), _CHIPS_AT_ONCE):
        some = slice(start, start + _CHIPS_AT_ONCE)
        records = subject.view.reader.images_by_id(subject.chips.ids[some].tolist())
        for record, number in zip(records, theme.values[some].tolist(), strict=True):
            value = None if math.isnan(number) else theme.classes[int(number)] if theme.classes else number
            facts = {"name": record.name, "value": value, "assessed": value is not None}
            place = record.place
            yield {
                "type": "Feature",
                "geometry": _geometry(place.footprint) if place and place.footprint else None,
                "properties": facts | {"simulated": theme.is_simulated},
            }


def _geometry(corners: Sequence[Point]) -> dict[str, object]:
    """One that crosses the antimeridian is cut in two there."""
    ring = [*corners, corners[0]]
    farthest = max((longitude for longitude, _ in ring), key=abs)
    if abs(farthest) <= 180:
        return {"type": "Polygon", "coordinates": [ring]}
    meridian = math.copysign(180, farthest)
    near, far = (_clipped(ring, meridian, side) for side in (-meridian, meridian))
    parts = [near, [(longitude - 2 * meridian, latitude) for longitude, latitude in far]]
    return {"type": "MultiPolygon", "coordinates": [[[*part, part[0]]] for part in parts if len(part) > 2]}


def _clipped(ring: Sequence[Point], meridian: float, side: float) -> list[Point]:
    """The corners of the part that lies east of the meridian, or if `side` is negative, west."""
    kept = []
    for (x, y), (next_x, next_y) in pairwise(ring):
        if (x - meridian) * side >= 0:
            kept.append((x, y))
        if (x - meridian) * (next_x - meridian) < 0:
            kept.append((meridian, y + (next_y - y) * (meridian - x) / (next_x - x)))
    return kept
