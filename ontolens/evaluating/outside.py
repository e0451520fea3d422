"""Query images that are not in the collection. They get negative ids, and nothing of them is stored."""

from pathlib import Path

from ontolens.arguments import check_pixel_size
from ontolens.cache.view import View
from ontolens.files import Locator, content_hash
from ontolens.names import Names
from ontolens.searching.queries import levels_for, own_descriptor, read_outside
from ontolens.storage.records import ImageRecord


class Outside:
    def __init__(self, view: View, pixel_size: float | None) -> None:
        check_pixel_size(pixel_size)
        self._view, self._pixel_size = view, pixel_size
        self._locator = Locator(view.reader.root)
        self._by_path: dict[str, ImageRecord] = {}

    @property
    def images(self) -> list[ImageRecord]:
        return list(self._by_path.values())

    def image(self, text: str, names: Names) -> ImageRecord:
        """The collection's image of that name or path, or else the file."""
        if (file := names.file(text)) is None or names.at(file):
            return names.image(text)
        if (stored := self._locator.stored(file)) not in self._by_path:
            self._by_path[stored] = self._record(text.replace("\\", "/").removeprefix("./"), file, stored)
        return self._by_path[stored]

    def _record(self, name: str, file: str, stored: str) -> ImageRecord:
        reader = self._view.reader
        own_descriptor(self._view)
        levels = levels_for(read_outside(file)[1], reader.last_image(), reader.root)
        status = Path(file).stat()
        facts = (status.st_size, status.st_mtime_ns, content_hash(file), self._pixel_size)
        record = ImageRecord(-1 - len(self._by_path), name, stored, 0, *facts)
        return record._replace(scale=levels.scale, reference=levels.reference) if levels else record
