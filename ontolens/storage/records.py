"""The rows of the database, as Python values."""

import hashlib
import unicodedata
from enum import StrEnum
from typing import NamedTuple

from complexity.dynamic_range import Levels, Scale

IMAGE_SUFFIXES = frozenset({"bmp", "gif", "jp2", "jpeg", "jpg", "pbm", "pgm", "png", "ppm", "tif", "tiff", "webp"})

GIVEN_VECTORS = "given"  # In place of a descriptor's name, in a collection of the user's own vectors.


class Revision(NamedTuple):
    number: int
    token: str
    row_count: int


class SourceKind(StrEnum):
    VOCABULARY = "vocabulary"
    IMAGES = "images"
    DEFINITIONS = "definitions"
    """The `:` terms and properties that tables called for."""
    PLACEMENTS = "placements"
    """Terms that the user put under other terms."""
    TABLE = "table"
    EXPORT = "export"
    """A table that `export` wrote. It says only what differed from the collection when it was read."""
    RDF = "rdf"
    API = "api"
    EDIT = "edits"
    INFERENCE = "inference"
    METRICS = "metrics"
    SCORES = "scores"
    """Those of one study."""
    PREDICTION = "prediction"
    SUGGESTIONS = "suggestions"
    """The accepted ones of one property."""


USERS_SOURCES = (SourceKind.TABLE, SourceKind.EXPORT, SourceKind.RDF, SourceKind.API, SourceKind.EDIT)
DERIVED_SOURCES = (SourceKind.METRICS, SourceKind.SCORES, SourceKind.PREDICTION)
REMOVABLE_SOURCES = (*USERS_SOURCES, *DERIVED_SOURCES, SourceKind.SUGGESTIONS)


class Source(NamedTuple):
    kind: SourceKind
    name: str = ""
    """For a file, its stored path. For scores or a prediction, the main property."""

    @property
    def shown(self) -> str:
        return self.name or self.kind.value


class ImageRecord(NamedTuple):
    id: int
    """0 until the image is stored."""
    name: str
    path: str | None = None
    page: int | None = None
    size: int | None = None
    modified: int | None = None
    content_hash: str | None = None
    pixel_size: float | None = None
    scale: Scale | None = None
    reference: float | None = None

    @property
    def levels(self) -> Levels | None:
        return Levels(self.scale, self.reference) if self.scale and self.reference is not None else None

    @property
    def picture_key(self) -> str:
        """All that decides the image's pixels."""
        return f"{self.content_hash} {self.page} {self.scale} {self.reference}"


class VectorRecord(NamedTuple):
    made_from: str
    dark: float | None
    light: float | None
    data: bytes
    extras: bytes | None = None


def without_suffix(name: str) -> str:
    """A name without its image extension. A page number, as in `stack.tif#2`, stays."""
    stem, dot, ending = name.rpartition(".")
    suffix, mark, page = ending.partition("#")
    return stem + mark + page if dot and suffix.lower() in IMAGE_SUFFIXES else name


def short_name(name: str) -> str:
    """The last component, without its image extension."""
    return without_suffix(name.rpartition("/")[2])


def tie_break(name: str) -> int:
    """Repeatable, but unrelated to the order of the names or of adding, both of which often carry the class."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=7).digest())


def lookup_key(name: str) -> str:
    return "".join(f"{part}/" for part in reversed(unicodedata.normalize("NFC", name).casefold().split("/")))
