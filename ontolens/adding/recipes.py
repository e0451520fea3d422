"""Deciding how each image is to be described: the descriptor, the levels and the resolution."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from complexity.dynamic_range import SCALES, Levels, Scale
from ontolens.adding.identity import Arrival
from ontolens.arguments import check_pixel_size
from ontolens.errors import OntolensError
from ontolens.images.describing import Job, descriptor_named, zoom_for
from ontolens.images.reading import Raster, UnreadableImageError, read_raster
from ontolens.storage.reader import Reader
from ontolens.storage.records import GIVEN_VECTORS, ImageRecord
from ontology.namespaces import PIXEL_SIZE
from retrieval.descriptors import auto
from retrieval.descriptors.base import Descriptor
from retrieval.descriptors.texture import TEXTURE

_DESCRIPTOR_SAMPLE = 24
_LEVELS_SAMPLE = 200


@dataclass(frozen=True)
class AddOptions:
    descriptor: str = "auto"
    pixel_size: float | None = None
    scale: Scale | None = None

    def __post_init__(self) -> None:
        if self.descriptor != "auto":
            descriptor_named(self.descriptor)
        check_pixel_size(self.pixel_size)
        if self.scale not in (None, *SCALES):
            raise OntolensError(f"--scale takes {', '.join(SCALES)}, not {self.scale!r}.")


class Recipes:
    """Remembers what it worked out from the pixels, so that asking again is cheap."""

    def __init__(self, options: AddOptions) -> None:
        self._options = options
        self._levels: Levels | None = None
        self._chosen: Descriptor | None = None
        self.reason: str | None = None
        """Why `auto` chose as it did, if it had to choose."""
        self.sized_like_folder = 0

    def with_options(self, reader: Reader, arrivals: Sequence[Arrival]) -> list[Arrival]:
        """Apply the options. Where there are none, a new image is like those already in its folder."""
        options = self._options
        examples: dict[str, ImageRecord | None] = {}
        if options.scale and not self._levels:
            known = (arrival.earlier or self._neighbour(reader, arrival.record, examples) for arrival in arrivals)
            self._levels = next((each.levels for each in known if each and each.scale == options.scale), None)
            self._levels = self._levels or _measure_levels(arrivals, options.scale)
        result, self.sized_like_folder = [], 0
        for arrival in arrivals:
            like = arrival.earlier or self._neighbour(reader, arrival.record, examples) or arrival.record
            levels = like.levels if options.scale in (None, like.scale) else self._levels
            pixel_size = float(options.pixel_size) if options.pixel_size else like.pixel_size
            self.sized_like_folder += bool(pixel_size and not (arrival.earlier or options.pixel_size))
            file, record, earlier = arrival
            scale, reference = (levels.scale, levels.reference) if levels else (None, None)
            if (pixel_size, scale, reference) != (record.pixel_size, record.scale, record.reference):
                record = record._replace(pixel_size=pixel_size, scale=scale, reference=reference)
            result.append(Arrival(file, record, earlier))
        return result

    @staticmethod
    def _neighbour(reader: Reader, record: ImageRecord, examples: dict[str, ImageRecord | None]) -> ImageRecord | None:
        folder = str(record.path).rpartition("/")[0]
        if folder not in examples:
            examples[folder] = reader.image_in_folder(folder)
        return examples[folder]

    def descriptor(self, reader: Reader, arrivals: Sequence[Arrival]) -> Descriptor:
        if self._options.descriptor != "auto":
            return descriptor_named(self._options.descriptor)
        if stored := reader.setting("descriptor"):
            return descriptor_named(stored["name"])
        if self._options.scale in ("linear", "db"):
            self.reason = f"--scale {self._options.scale} is for sonar"
            return TEXTURE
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


def ground_resolution(reader: Reader, arrivals: Sequence[Arrival]) -> float | None:
    """The first pixel size given stays, unless every image that had one is now given another."""
    resized = sum(
        1 for _, record, earlier in arrivals if earlier and earlier.pixel_size not in (None, record.pixel_size)
    )
    if reader.count_with(PIXEL_SIZE) > resized:
        return float(reader.setting("ground_resolution"))
    return next((arrival.record.pixel_size for arrival in arrivals if arrival.record.pixel_size), None)


def made_from(record: ImageRecord, descriptor: Descriptor, resolution: float | None) -> str:
    """All that decides an image's vector."""
    zoom = zoom_for(descriptor, record.pixel_size, resolution)
    return f"{descriptor.name} {descriptor.version} {record.picture_key} {zoom}"


def job_for(record: ImageRecord, path: Path, descriptor: Descriptor, resolution: float | None) -> Job:
    return Job(
        made_from(record, descriptor, resolution),
        str(path) if path.is_absolute() else os.path.join(os.getcwd(), path),  # noqa: PTH109, PTH118
        record.page or 0,
        record.size or 0,
        record.levels,
        zoom_for(descriptor, record.pixel_size, resolution),
    )


def _sample(arrivals: Sequence[Arrival], count: int) -> Iterator[tuple[Raster, Levels | None]]:
    """Chosen by content, so that names and the order of adding play no part."""
    for file, record, _ in sorted(arrivals, key=lambda each: each.record.content_hash or "~")[:count]:
        with suppress(UnreadableImageError):
            yield read_raster(file.path, record.page or 0), record.levels


def _measure_levels(arrivals: Sequence[Arrival], scale: Scale) -> Levels:
    sample = (raster.magnitudes() for raster, _ in _sample(arrivals, _LEVELS_SAMPLE))
    thinned = [values[:: 1 + values.size // 100_000].copy() for values in sample]
    return Levels.of(np.concatenate([np.empty(0, np.float32), *thinned]), scale)
