"""Where some images lie: on their sources, and on the ground."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from ontolens.cache.view import View
from ontolens.errors import OntolensError
from ontolens.mapping.overviews import overview_png, overview_step
from ontolens.mapping.sources import source_of
from ontolens.names import Names
from ontolens.storage.records import ImageRecord
from ontolens.storage.windows import Place, Point


@dataclass(frozen=True)
class Location:
    name: str
    window: tuple[int, int, int, int] | None
    """Row, column, height and width in the source's pixels. Null for an image that is not cut."""
    crs: str | None
    centre: Point | None
    """Easting and northing."""
    lonlat: Point | None
    range: float | None
    """From the sonar's track, in metres."""


@dataclass(frozen=True)
class Canvas:
    height: int
    width: int
    step: int
    """A pixel of the overview spans this many of the source's."""
    aspect: float
    """A pixel's height on the ground, over its width."""
    is_waterfall: bool


@dataclass(frozen=True)
class Located:
    source: str
    canvas: Canvas | None
    """Null if the source is not cut, or cannot be read."""
    images: list[Location]


def locate(view: View, texts: Iterable[str]) -> list[Located]:
    """By source, in the order given. An image that is neither a chip nor has a position is left out."""
    names, found = Names(view.reader, view.reader.base), dict[tuple[str | None, int | None], Located]()
    for record in map(names.image, dict.fromkeys(texts)):
        if record.window or record.place:
            if (key := (record.path, record.page)) not in found:
                found[key] = Located(record.source_name, _canvas(view, record) if record.window else None, [])
            place = record.place or Place()
            location = Location(record.name, record.window, place.crs, place.centre, place.lonlat, place.range)
            found[key].images.append(location)
    return list(found.values())


def source_png(view: View, text: str) -> bytes:
    """The overview of a chip's source."""
    record = Names(view.reader, view.reader.base).image(text)
    if not record.window:
        raise OntolensError(f"{record.name} is not a chip, so it has no source to show.")
    return overview_png(view, record)


def _canvas(view: View, chip: ImageRecord) -> Canvas | None:
    with suppress(OntolensError):
        source = source_of(view.reader.root, chip)
        down, across = source.spacing or (1, 1)
        return Canvas(source.height, source.width, overview_step(source), down / across, source.nadir is not None)
    return None
