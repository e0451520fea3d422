"""Deciding which images a file gives: its pages, the chosen layer of a survey file, or chips of those."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ontolens.adding.finding import Found
from ontolens.adding.options import AddOptions
from ontolens.errors import counted, listed
from ontolens.images.reading import UnreadableImageError, is_georeferenced
from ontolens.scratch import Shelf
from ontolens.storage.records import ImageRecord, is_survey_file
from ontolens.storage.windows import Window
from ontolens.survey.cutting import grid, half_valid
from ontolens.survey.extra import INSTALL, is_installed
from ontolens.survey.opening import choose_layer, open_source
from ontolens.survey.placing import places
from ontolens.survey.source import Source

_SAME_SIZE_WITHIN = 0.02


class Part(NamedTuple):
    page: int
    window: Window | None
    facts: dict[str, Any]
    """Fields of its record."""
    is_amplitude: bool = False


class Parts:
    """`exported` gives the images that an export had of a file, by its stored path, its name and its content."""

    def __init__(self, options: AddOptions, exported: Callable[[str, str, str], Sequence[ImageRecord]] | None) -> None:
        self._options, self._exported = options, exported
        self._known = Shelf[list[Part]]()
        self._notes: dict[str, None] = {}
        self._unplaced: set[Path] = set()

    def notes(self) -> list[str]:
        files = counted(len(self._unplaced), "GeoTIFF")
        unplaced = [f"The pixel size and position of {files} need rasterio. {INSTALL}"] * bool(self._unplaced)
        return [listed(list(self._notes), "\n", most=10)] * bool(self._notes) + unplaced

    def of(self, stored: str, file: Found, digest: str, pages: int, earlier: Sequence[ImageRecord]) -> list[Part]:
        """What takes reading is worked out once."""
        like = earlier or (self._exported(stored, file.name, digest) if self._exported else ())
        is_cut = self._options.chip or any(image.chip for image in like)
        if not (is_cut or is_survey_file(stored) or stored.lower().endswith((".tif", ".tiff"))):
            return [Part(page, None, {}) for page in range(pages)]
        if (parts := self._known.get(key := f"{digest} {hash(tuple(like))} {stored}")) is None:
            is_same = bool(like) and like[0].content_hash == digest
            parts = self._known[key] = list(self._parts(file, pages, like, is_same, bool(is_cut)))
        return parts

    def _parts(
        self, file: Found, pages: int, like: Sequence[ImageRecord], is_same: bool, is_cut: bool
    ) -> Iterator[Part]:
        path, is_survey = file.path, is_survey_file(file.path.name)
        for page in [self._layer(path, like, is_same)] if is_survey else range(pages):
            before = like if is_survey else [image for image in like if image.page == page]
            if not is_cut:
                yield self._whole(file, page, before[0] if is_same and before and before[0].page == page else None)
            elif before or self._options.chip:
                yield from self._chips(file, page, before, is_same and bool(before) and before[0].page == page)

    def _layer(self, path: Path, like: Sequence[ImageRecord], is_same: bool) -> int:
        if is_same and self._options.layer is None:
            return like[0].page or 0
        page, names = choose_layer(path, self._options.layer)
        if self._options.layer is None and len(names) > 1:
            others = listed([name for name in names if name != names[page]])
            self._notes[f"Read {names[page]} of {path}, and not {others}. --layer chooses another."] = None
        return page

    def _whole(self, file: Found, page: int, same: ImageRecord | None) -> Part:
        path, is_survey, options = file.path, is_survey_file(file.path.name), self._options
        if (
            same
            and same.id
            and not (options.scale or options.pixel_size)
            and (is_survey or same.location or same.pixel_size)
        ):
            return Part(page, None, {})
        if not is_survey and not is_georeferenced(path, page):
            return Part(page, None, {"location": None})
        if not is_survey and not is_installed("rasterio"):
            self._unplaced.add(path)
            return Part(page, None, {"location": None})
        source = self._open(path, page)
        (place,) = places(source, [source.whole])
        facts: dict[str, Any] = {"location": place and place.text}
        if not source.has_square_pixels:
            self._notes[f"The pixels of {path} are not square, and have no one size. --chip makes them square."] = None
        if options.pixel_size or (source.has_square_pixels and source.pixel_size):
            facts["pixel_size"] = self._pixel_size(source, file, same, None)
        return Part(page, None, facts, source.is_amplitude)

    def _chips(self, file: Found, page: int, before: Sequence[ImageRecord], is_same: bool) -> list[Part]:
        """With no size given, a source keeps its windows."""
        path, options = file.path, self._options
        example = next((image for image in before if image.page == page), None)
        windows = [image.window for image in before if image.window]
        keeps_levels = is_same and example and example.chip and options.scale in (None, example.scale)
        if keeps_levels and not (options.chip or options.pixel_size) and before[0].id:
            return [Part(page, window, {}) for window in windows]
        source = self._open(path, page)
        pixel_size = self._pixel_size(source, file, example if is_same else None, example)
        laid = grid(source, options.chip, pixel_size) if options.chip else windows
        if not (windows := half_valid(source, laid)):
            raise UnreadableImageError(self._why_none(source, laid))
        if options.chip and len(windows) < len(laid):
            fewer = f"{len(laid) - len(windows):,} of {counted(len(laid), 'chip')}"
            self._notes[f"Left out {fewer} of {path}, which are less than half valid."] = None
        elif example and not (options.chip or is_same):
            self._notes[f"{path} has changed, and keeps its windows. To cut it anew, add it with --chip."] = None
        if keeps_levels and example:
            levels = example.levels
        else:
            levels = source.levels(windows, options.scale or (example.scale if example else None))
        facts = {"pixel_size": pixel_size, "scale": levels and levels.scale, "reference": levels and levels.reference}
        located = zip(windows, places(source, windows), strict=True)
        return [Part(page, window, facts | {"location": place and place.text}) for window, place in located]

    def _open(self, path: Path, page: int) -> Source:
        source = open_source(path, page)
        self._notes |= dict.fromkeys(source.notes)
        if source.is_amplitude and (scale := self._options.scale) not in (None, "linear"):
            self._notes[f"{path} holds linear amplitudes, so --scale {scale} does not apply to it."] = None
        return source

    def _pixel_size(
        self, source: Source, file: Found, same: ImageRecord | None, earlier: ImageRecord | None
    ) -> float | None:
        """The user's, or that of the same picture before, or the file's own, or else that before the file changed."""
        given, own = self._options.pixel_size, source.pixel_size
        if given and own and not math.isclose(given, own, rel_tol=_SAME_SIZE_WITHIN):
            overruled = f"but --pixel-size {given:g} holds"
            if not file.is_required:  # A size that comes with a folder is meant for the files that lack one.
                given, overruled = None, "so --pixel-size does not apply. To overrule that, name the file"
            self._notes[f"{source.path} has pixels of {own:g} m, {overruled}."] = None
        sizes = (given, same and same.pixel_size, own, earlier and earlier.pixel_size)
        return next((float(size) for size in sizes if size), None)

    def _why_none(self, source: Source, laid: Sequence[Window]) -> str:
        if not self._options.chip:
            return f"{source.path} has changed, and holds none of its chips. Add it again with --chip."
        if laid:
            return f"No chip of {self._options.chip} in {source.path} is at least half valid. Try smaller chips."
        size = f"{source.width:,} x {source.height:,} pixels"
        return f"{source.path} has {size}, and is too small for a chip of {self._options.chip}."
