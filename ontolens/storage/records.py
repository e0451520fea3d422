"""The rows of the database, as Python values."""

import hashlib
import unicodedata
from enum import StrEnum
from typing import NamedTuple

from complexity.dynamic_range import Levels, Scale
from ontolens.storage.windows import Place, Window, without_chip_mark

IMAGE_SUFFIXES = frozenset({"bmp", "gif", "jp2", "jpeg", "jpg", "pbm", "pgm", "png", "ppm", "tif", "tiff", "webp"})
SURVEY_SUFFIXES = frozenset({"h5", "hdf5", "mat", "npy", "xtf"})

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
    chip: str | None = None
    """The text of `window`."""
    location: str | None = None
    """The text of `place`."""

    @property
    def window(self) -> Window | None:
        """None for an image that is a whole page."""
        return Window.parse(self.chip) if self.chip else None

    @property
    def place(self) -> Place | None:
        return Place.parse(self.location) if self.location else None

    @property
    def source_name(self) -> str:
        return without_chip_mark(self.name) if self.chip else self.name

    @property
    def file_name(self) -> str:
        """Its name, less what tells it from the file's other images."""
        return self.source_name.removesuffix(f"#{(self.page or 0) + 1}")

    @property
    def content(self) -> tuple[str | None, int | None, str | None]:
        """What it has in common with its copies, and with nothing else."""
        return self.content_hash, self.page, self.chip

    @property
    def bytes_to_read(self) -> int:
        """Roughly."""
        return window.height * window.width if (window := self.window) else self.size or 0

    @property
    def levels(self) -> Levels | None:
        return Levels(self.scale, self.reference) if self.scale and self.reference is not None else None

    @property
    def picture_key(self) -> str:
        """All that decides the image's pixels."""
        key = f"{self.content_hash} {self.page} {self.scale} {self.reference}"
        return f"{key} {self.chip}" if self.chip else key


class VectorRecord(NamedTuple):
    made_from: str
    dark: float | None
    light: float | None
    data: bytes
    extras: bytes | None = None


def without_suffix(name: str) -> str:
    """A name without its image extension. A page or a window, as in `stack.tif#2` or `mosaic.tif@0,40`, stays."""
    stem, dot, ending = name.rpartition(".")
    suffix = without_chip_mark(ending).partition("#")[0]
    is_known = suffix.lower() in IMAGE_SUFFIXES or suffix.lower() in SURVEY_SUFFIXES
    return stem + ending[len(suffix) :] if dot and is_known else name


def is_survey_file(name: str) -> bool:
    """Whether it is that of a recording or of arrays."""
    _, dot, suffix = name.rpartition(".")
    return bool(dot) and suffix.lower() in SURVEY_SUFFIXES


def short_name(name: str) -> str:
    """The last component, without its image extension."""
    return without_suffix(name.rpartition("/")[2])


def tie_break(name: str) -> int:
    """Repeatable, but unrelated to the order of the names or of adding, both of which often carry the class."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=7).digest())


def lookup_key(name: str) -> str:
    return "".join(f"{part}/" for part in reversed(unicodedata.normalize("NFC", name).casefold().split("/")))
