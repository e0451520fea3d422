"""Deciding how each image is to be described: the descriptor, the levels and the resolution."""

import heapq
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from complexity.dynamic_range import Levels, Scale
from ontolens.adding.identity import Arrival
from ontolens.adding.options import AddOptions
from ontolens.errors import OntolensError
from ontolens.files import StrPath
from ontolens.images.describing import Job, descriptor_named, zoom_for
from ontolens.images.loading import read_image
from ontolens.images.reading import Raster, UnreadableImageError
from ontolens.scratch import Spool
from ontolens.storage.reader import Reader
from ontolens.storage.records import GIVEN_VECTORS, ImageRecord
from ontology.namespaces import PIXEL_SIZE
from retrieval.descriptors import auto
from retrieval.descriptors.base import Descriptor
from retrieval.descriptors.texture import TEXTURE

_DESCRIPTOR_SAMPLE = 24
_LEVELS_SAMPLE = 200


class Recipes:
    """Remembers what it worked out from the pixels, so that asking again is cheap."""

    def __init__(self, options: AddOptions) -> None:
        self._options = options
        self._levels: dict[Scale, Levels] = {}
        self._chosen: Descriptor | None = None
        self.reason: str | None = None
        """Why `auto` chose as it did, if it had to choose."""
        self.sized_like_folder = 0

    def with_options(self, reader: Reader, arrivals: Spool[Arrival]) -> Iterator[Arrival]:
        """Apply the options. Where there are none, a new image is like those already in its folder.

        A chip has its levels and its pixel size from its source, and stays as it is. So has any placed image its size.
        """
        options, self.sized_like_folder = self._options, 0
        examples: dict[str, ImageRecord | None] = {}
        for arrival in arrivals:
            _, record, earlier, _ = arrival
            if not record.chip:
                like = earlier or self._neighbour(reader, record, examples) or record
                scale = self._scale_for(arrival)
                levels = like.levels
                if scale and scale != like.scale:
                    levels = self._shared_levels(reader, arrivals, scale, examples)
                own_size = (
                    float(options.pixel_size) if options.pixel_size and not record.location else record.pixel_size
                )
                pixel_size = own_size or like.pixel_size
                self.sized_like_folder += bool(pixel_size and not own_size)
                scale, reference = (levels.scale, levels.reference) if levels else (None, None)
                if (pixel_size, scale, reference) != (record.pixel_size, record.scale, record.reference):
                    record = record._replace(pixel_size=pixel_size, scale=scale, reference=reference)
                    arrival = arrival._replace(record=record)
            yield arrival

    def _scale_for(self, arrival: Arrival) -> Scale | None:
        return "linear" if arrival.is_amplitude else self._options.scale

    def _shared_levels(
        self, reader: Reader, arrivals: Iterable[Arrival], scale: Scale, examples: dict[str, ImageRecord | None]
    ) -> Levels:
        if scale not in self._levels:
            alike = Spool(each for each in arrivals if not each.record.chip and self._scale_for(each) == scale)
            known = (each.earlier or self._neighbour(reader, each.record, examples) for each in alike)
            levels = next((each.levels for each in known if each and each.scale == scale), None)
            self._levels[scale] = levels or _measure_levels(alike, scale)
        return self._levels[scale]

    @staticmethod
    def _neighbour(reader: Reader, record: ImageRecord, examples: dict[str, ImageRecord | None]) -> ImageRecord | None:
        folder = str(record.path).rpartition("/")[0]
        if folder not in examples:
            examples[folder] = reader.image_in_folder(folder)
        return examples[folder]

    def descriptor(self, reader: Reader, arrivals: Iterable[Arrival]) -> Descriptor:
        if self._options.descriptor != "auto":
            return descriptor_named(self._options.descriptor)
        if stored := reader.setting("descriptor"):
            return descriptor_named(stored["name"])
        if self._options.scale in ("linear", "db"):
            self.reason = f"--scale {self._options.scale} is for sonar"
            return TEXTURE
        if self._chosen is None and any(each.record.chip or each.is_amplitude for each in arrivals):
            self._chosen, self.reason = TEXTURE, "that is the one for chips and survey files"
        if self._chosen is None:
            sample = (raster.picture(levels) for raster, levels in _sample(arrivals, _DESCRIPTOR_SAMPLE))
            self._chosen = descriptor_named(auto.choose(sample))
            self.reason = auto.REASONS[self._chosen.name]
        return self._chosen


def refuse_given_vectors(reader: Reader) -> None:
    if reader.setting("descriptor", {}).get("name") == GIVEN_VECTORS:
        raise OntolensError(
            "This collection holds its user's own vectors, so it cannot describe images. Use add_vectors."
        )


def ground_resolution(reader: Reader, arrivals: Iterable[Arrival]) -> float | None:
    """The first pixel size given stays, unless every image that had one is now given another."""
    resized = sum(
        1 for _, record, earlier, _ in arrivals if earlier and earlier.pixel_size not in (None, record.pixel_size)
    )
    if reader.count_with(PIXEL_SIZE, resized + 1) > resized:
        return float(reader.setting("ground_resolution"))
    return next((arrival.record.pixel_size for arrival in arrivals if arrival.record.pixel_size), None)


def made_from(record: ImageRecord, descriptor: Descriptor, resolution: float | None) -> str:
    """All that decides an image's vector."""
    zoom = zoom_for(descriptor, record.pixel_size, resolution)
    return f"{descriptor.name} {descriptor.version} {record.picture_key} {zoom}"


def job_for(record: ImageRecord, path: StrPath, descriptor: Descriptor, resolution: float | None) -> Job:
    return Job(
        made_from(record, descriptor, resolution),
        os.fspath(path) if os.path.isabs(path) else os.path.join(os.getcwd(), path),  # noqa: PTH109, PTH117, PTH118
        record.page or 0,
        record.window,
        record.bytes_to_read,
        record.levels,
        zoom_for(descriptor, record.pixel_size, resolution),
    )


def _sample(arrivals: Iterable[Arrival], count: int) -> Iterator[tuple[Raster, Levels | None]]:
    """Chosen by content, so that names and the order of adding play no part."""
    for file, record, *_ in heapq.nsmallest(count, arrivals, key=lambda each: each.record.content_hash or "~"):
        with suppress(UnreadableImageError):
            yield read_image(file.path, record.page or 0, record.window), record.levels


def _measure_levels(arrivals: Iterable[Arrival], scale: Scale) -> Levels:
    sample = (raster.magnitudes() for raster, _ in _sample(arrivals, _LEVELS_SAMPLE))
    thinned = [values[:: 1 + values.size // 100_000].copy() for values in sample]
    return Levels.of(np.concatenate([np.empty(0, np.float32), *thinned]), scale)
