"""A map as a GeoTIFF of values.

GDAL makes the tags and tifffile writes the tiles, since GDAL can run out of disk without raising an error.
"""

import io
import math
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
import tifffile
from PIL.ImageColor import getrgb

from ontolens.errors import OntolensError
from ontolens.images.own_pictures import MARK
from ontolens.mapping.colours import class_colours
from ontolens.mapping.subject import Subject
from ontolens.progress import track
from ontolens.storage.windows import Window
from ontolens.survey.extra import gdal_environment, require
from ontolens.survey.georeference import Affine
from ontolens.survey.source import validity
from retrieval.index import Floats

LONGEST_TRACK_SIDE = 4096

_TILE, _TILES_AT_ONCE = 256, 32
_GEO_TAGS = (33550, 33922, 34264, 34735, 34736, 34737, 42112, 42113)  # GeoTIFF's; GDAL's metadata and no-data.
_TEXT = tifffile.DATATYPE.ASCII
_LARGEST_PLAIN_TIFF = 2**31  # Bytes before compression.


def write_geotiff(subject: Subject, file: IO[bytes]) -> None:
    """On the source's own grid, or for a recording on one that is north up."""
    ground, theme = subject.ground, subject.theme
    if not ground.source.georeference:
        raise OntolensError(
            f"{subject.name} has no position, so a GeoTIFF of it would line up with nothing."
            " Draw a picture instead, such as a .png."
        )
    if affine := ground.georeference.affine:
        shape, strips = (ground.source.height, ground.source.width), _source_strips(subject)
    else:
        grid = ground.grid(LONGEST_TRACK_SIDE, ground.pixel_width)
        affine, shape = grid.affine, (grid.height, grid.width)
        strips = iter(np.split(subject.layers(grid).values, range(_TILE, grid.height, _TILE)))
    fits_single = np.nanmax(np.abs(theme.values)) <= np.finfo(np.float32).max
    dtype = np.dtype(np.uint8 if theme.classes else np.float32 if fits_single else np.float64)
    tifffile.imwrite(
        file,
        _tiles(strips, dtype),
        shape=shape,
        dtype=dtype,
        tile=(_TILE, _TILE),
        compression="zlib",
        maxworkers=1,  # More would gather tiles in memory.
        bigtiff=math.prod(shape) * dtype.itemsize > _LARGEST_PLAIN_TIFF,
        photometric="palette" if theme.classes else "minisblack",
        colormap=_palette(subject) if theme.classes else None,
        software=MARK,
        metadata=None,
        extratags=_tags(subject, affine, dtype),
    )


def _source_strips(subject: Subject) -> Iterator[Floats]:
    """Runs of tiles, in their order in the file."""
    source = subject.ground.source
    tops = range(0, source.height, _TILE)
    for top in track(tops, len(tops), "Writing the map"):
        for left in range(0, source.width, _TILE * _TILES_AT_ONCE):
            window = Window(
                top, left, min(_TILE, source.height - top), min(_TILE * _TILES_AT_ONCE, source.width - left)
            )
            values = subject.patchwork.at(*np.ogrid[window.slices])
            if source.may_have_gaps and not np.isnan(values).all():
                values[~validity(source.read(window))] = np.nan
            yield values


def _tiles(strips: Iterable[Floats], dtype: np.dtype) -> Iterator[np.ndarray]:
    for strip in strips:
        stored = (np.nan_to_num(strip + 1) if dtype == np.uint8 else strip).astype(dtype)
        yield from np.split(stored, range(_TILE, strip.shape[1], _TILE), axis=1)


def _palette(subject: Subject) -> np.ndarray:
    colours = class_colours(len(subject.theme.classes), subject.patchwork.has_ties)
    palette = np.zeros((256, 3), np.uint16)
    palette[1 : len(colours) + 1] = [getrgb(each) for each in colours]
    return palette.T * 257


def _tags(subject: Subject, affine: Affine, dtype: np.dtype) -> list[Any]:
    """Those of a single pixel in the same place."""
    rasterio, theme = require("rasterio"), subject.theme
    place = {"crs": subject.crs, "transform": rasterio.Affine(*affine), "nodata": 0 if theme.classes else np.nan}
    about = {
        "SOURCE": subject.name,
        "DESCRIPTION": " ".join(subject.description() + subject.rules()),
        "SIMULATED": str(theme.is_simulated).lower(),
    }
    with gdal_environment(), rasterio.MemoryFile() as memory:
        with memory.open(driver="GTiff", width=1, height=1, count=1, dtype=dtype, **place) as pixel:
            pixel.update_tags(**about)
            pixel.update_tags(1, **{f"CLASS_{code}": name for code, name in enumerate(subject.classes, 1)})
            pixel.set_band_description(1, theme.label + " (simulated data)" * theme.is_simulated)
        content = io.BytesIO(memory.read())
    with tifffile.TiffFile(content) as tiff:
        tags = [tag for tag in tiff.pages.first.tags if tag.code in _GEO_TAGS]
        # tifffile ends text with a NUL itself.
        return [
            (code, kind, count, data.rstrip(b"\0") if kind == _TEXT else data, True)
            for code, kind, count, data, _ in map(tifffile.TiffTag.astuple, tags)
        ]
