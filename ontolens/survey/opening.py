"""Opening any file as a source, once for all its chips."""

import shlex
from functools import lru_cache
from pathlib import Path

from ontolens.errors import OntolensError, listed
from ontolens.images.reading import decoding, windowed_directory
from ontolens.storage.records import is_survey_file
from ontolens.survey.arrays import ArraySource, Layer, open_arrays
from ontolens.survey.decoded import DecodedImage
from ontolens.survey.geotiff import GeoTiff
from ontolens.survey.source import Source
from ontolens.survey.xtf import Recording

_KEPT_OPEN = 16


def open_source(path: Path, page: int = 0) -> Source:
    """It stays open for the next caller, until the file changes."""
    with decoding(path):
        status = path.stat()
        return _opened(path.absolute(), page, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=_KEPT_OPEN)
def _opened(path: Path, page: int, _version: object) -> Source:
    if _is_xtf(path):
        from ontolens.survey.waterfall import Waterfall  # Slow to import.

        return Waterfall(path, page)
    if is_survey_file(path.name):
        return ArraySource(path, page)
    directory = windowed_directory(path, page)
    source = DecodedImage(path, page) if directory is None else GeoTiff(path, directory)
    if not source.georeference:
        source.notes = [*source.notes, *_world_file_notes(path)]
    return source


def _world_file_notes(path: Path) -> list[str]:
    """It is not read: it names no coordinate system, and a change to it would not show in the image's content."""
    kind = path.suffix[1:].lower()
    suffixes = (f".{kind[:1]}{kind[-1:]}w", f".{kind}w", ".wld")
    beside = (path.with_suffix(each) for suffix in suffixes for each in (suffix, suffix.upper()))
    if not (world := next(filter(Path.is_file, beside), None)):
        return []
    old, new = (shlex.quote(str(each)) for each in (path, path.with_name(f"{path.stem}-placed.tif")))
    return [
        f"The world file {world.name} is not read. For positions, make a GeoTIFF with your own EPSG code, and add that:"
        f"\n  rio convert {old} {new}\n  rio edit-info {new} --crs EPSG:CODE"
    ]


def choose_layer(path: Path, wanted: str | None) -> tuple[int, list[str]]:
    """Which of the pictures in an array file or a recording is meant, as a page, and the names of all."""
    with decoding(path):
        layers: list[Layer] = (Recording(path) if _is_xtf(path) else open_arrays(path)).layers()
    names = [layer.name for layer in layers]
    if wanted is not None:
        if (name := wanted.removeprefix("/")) not in names:
            raise OntolensError(f"{path} has no layer {wanted!r}. It has {listed(names, most=20)}.")
        return names.index(name), names
    best = max(layer.rank for layer in layers)
    if len(tied := [layer.name for layer in layers if layer.rank == best]) > 1:
        raise OntolensError(f"{path} holds several pictures: {listed(tied, most=20)}. Name one with --layer.")
    return names.index(tied[0]), names


def _is_xtf(path: Path) -> bool:
    return path.suffix.lower() == ".xtf"
