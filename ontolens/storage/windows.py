"""Where an image lies: on its source, and on the ground."""

import json
import re
from typing import NamedTuple

Point = tuple[float, float]

WINDOW_PATTERN = r"\d{1,9},\d{1,9},[1-9]\d{0,8},[1-9]\d{0,8}"

_CHIP_MARK = re.compile(r"@\d+,\d+\Z")


class Window(NamedTuple):
    """In the source's pixels."""

    row: int
    column: int
    height: int
    width: int

    @classmethod
    def parse(cls, text: str) -> "Window":
        return cls(*map(int, text.split(",")))

    @property
    def text(self) -> str:
        return "{},{},{},{}".format(*self)

    @property
    def size_text(self) -> str:
        return f"{self.width} x {self.height}"

    @property
    def mark(self) -> str:
        """What a chip's name has after its source's."""
        return f"@{self.row},{self.column}"

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.row, self.row + self.height), slice(self.column, self.column + self.width)


class Place(NamedTuple):
    crs: str | None = None
    """None where the coordinates are local ones."""
    centre: Point | None = None
    """Easting and northing. None, like `corners`, where the CRS is geographic."""
    corners: tuple[Point, ...] | None = None
    """Those of the window: top left, bottom left, bottom right and top right."""
    lonlat: Point | None = None
    """The centre in WGS 84."""
    footprint: tuple[Point, ...] | None = None
    """The corners in WGS 84, counter-clockwise."""
    range: float | None = None
    """From the sonar's track to the centre, in metres over the ground."""

    @classmethod
    def parse(cls, text: str) -> "Place":
        crs, centre, corners, lonlat, footprint, ground_range = json.loads(text)
        return cls(
            crs,
            centre and tuple(centre),
            corners and tuple(map(tuple, corners)),
            lonlat and tuple(lonlat),
            footprint and tuple(map(tuple, footprint)),
            ground_range,
        )

    @property
    def text(self) -> str:
        return json.dumps(self, separators=(",", ":"))


def without_chip_mark(name: str) -> str:
    """`mosaic.tif`, for `mosaic.tif@40,80`."""
    return _CHIP_MARK.sub("", name) if "@" in name else name
