"""Reading the arguments of the Python API."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ontolens.errors import OntolensError
from ontolens.files import StrPath
from ontology.lexicon import did_you_mean


def texts(*groups: StrPath | Iterable[StrPath]) -> list[str]:
    """Paths, and lists of paths, as one list."""
    lists = ([group] if isinstance(group, str | os.PathLike) else group for group in groups)
    return [os.fspath(each) for group in lists for each in group]


def paths(*groups: StrPath | Iterable[StrPath]) -> list[Path]:
    return [Path(each).expanduser() for each in texts(*groups)]


def optional_path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path).expanduser()


def check_pixel_size(pixel_size: float | None) -> None:
    if pixel_size is not None and not 0 < pixel_size < float("inf"):
        raise OntolensError(f"--pixel-size is the side of a pixel in metres, and cannot be {pixel_size}.")


def check_keywords(given: Mapping[str, object], allowed: type) -> None:
    for keyword in given.keys() - allowed.__annotations__.keys():
        raise TypeError(f"Unexpected keyword {keyword!r}.{did_you_mean(keyword, allowed.__annotations__)}")
