"""The options of `map`, and its result."""

from dataclasses import dataclass

from ontolens.errors import counted
from ontolens.files import StrPath
from ontolens.searching.filtering import FilterOptions


class MapOptions(FilterOptions, total=False):
    source: StrPath | None
    """The mosaic or recording. Without it, the query's own, or else the one with the most chips to show."""
    classes: bool
    """Take numbers as the codes of classes."""
    limits: tuple[float, float] | None
    """The ends of the colour bar."""
    opacity: float | None
    """Of the colours over the source, above 0 and up to 1."""
    plain: bool
    """Pass over a learned distance."""
    pixel_size: float | None
    """Of a query from outside."""


@dataclass(frozen=True)
class MapReport:
    file: str
    source: str
    label: str
    chips: int
    assessed: int
    """The chips that pass the filter and have a value."""
    classes: list[str]
    """In a GeoTIFF, the first is 1."""
    crs: str | None
    simulated: bool
    notes: list[str]

    def __str__(self) -> str:
        share = f"{self.assessed:,} of the {counted(self.chips, 'chip')} of {self.source}"
        return f"Wrote {self.file}: {self.label}, for {share}.{' From simulated data.' * self.simulated}"

    __repr__ = __str__
