"""The sources that a collection's chips were cut from, and choosing one."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ontolens.adding.identity import has_changed
from ontolens.errors import OntolensError, listed
from ontolens.files import located
from ontolens.names import Names
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord
from ontolens.storage.windows import Window
from ontolens.survey.opening import open_source
from ontolens.survey.source import Source
from retrieval.index import Rows

_CHIPS = "FROM images CROSS JOIN vectors ON image = id WHERE path = ? AND page IS ? AND chip IS NOT NULL"


@dataclass(frozen=True)
class Chips:
    """All those of one source, as arrays: records of so many would fill the memory."""

    first: ImageRecord
    """It tells of the source."""
    ids: Rows
    rows: Rows
    """Of their vectors."""
    windows: NDArray[np.int64]
    """Row, column, height and width."""

    @classmethod
    def beside(cls, reader: Reader, first: ImageRecord) -> "Chips":
        found = reader.rows(f"SELECT id, row, chip {_CHIPS} ORDER BY id", first.path, first.page)
        table = np.fromiter(((image, row, *Window.parse(chip)) for image, row, chip in found), (np.int64, 6))
        return cls(first, table[:, 0], table[:, 1], table[:, 2:])

    def __len__(self) -> int:
        return len(self.ids)


def first_chips(reader: Reader) -> list[ImageRecord]:
    """One for each source, in the order of adding."""
    sql = "SELECT min(id) FROM images WHERE path IS NOT NULL AND chip IS NOT NULL GROUP BY path, page ORDER BY 1"
    if not (found := reader.images_by_id(reader.values(sql))):
        raise OntolensError(
            "A map is drawn over an image that is cut into chips, and this collection has none."
            " Add a mosaic or a recording with --chip, as in `--chip 10m`."
        )
    return found


def named_source(reader: Reader, sources: list[ImageRecord], text: str) -> ImageRecord:
    """By its path, its name or the end of that, or one of its chips."""
    choices = f"The sources are {listed([each.source_name for each in sources], most=20)}."
    try:
        pages = {(each.path, each.page) for each in Names(reader, reader.base).images(text)}
    except OntolensError as error:
        raise OntolensError(f"--source: {error} {choices}") from error
    found = [each for each in sources if (each.path, each.page) in pages]
    if len(found) != 1:
        raise OntolensError(
            f"--source: {text!r} {'has several pages' if found else 'is not cut into chips'}. {choices}"
        )
    return found[0]


def source_of(root: Path, chip: ImageRecord) -> Source:
    return open_source(located(root, chip.path or ""), chip.page or 0)


def unchanged_source(root: Path, chip: ImageRecord) -> Source:
    """Old values must not be drawn over new pixels."""
    source = source_of(root, chip)
    if has_changed(root, chip):
        raise OntolensError(f"{source.path} has changed since it was added. Run `ontolens add` on the collection.")
    return source
