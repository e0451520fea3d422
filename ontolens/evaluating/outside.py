"""Query images that are not in the collection. They get negative ids, and nothing of them is stored."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from ontolens.arguments import check_pixel_size
from ontolens.cache.view import View
from ontolens.errors import OntolensError
from ontolens.files import Locator, content_hash
from ontolens.names import Names
from ontolens.searching.queries import levels_for, own_descriptor, read_outside
from ontolens.storage.marks import MarkBook, MarkedQuery
from ontolens.storage.records import ImageRecord


class Outside:
    def __init__(self, view: View, pixel_size: float | None, stack: ExitStack) -> None:
        check_pixel_size(pixel_size)
        self._view, self._pixel_size, self._stack = view, pixel_size, stack
        self._locator = Locator(view.reader.root)
        self._by_path: dict[str, ImageRecord] = {}

    @property
    def images(self) -> list[ImageRecord]:
        return list(self._by_path.values())

    def image(self, text: str, names: Names) -> ImageRecord:
        """The collection's image of that name or path, or else the file."""
        if (file := names.file(text)) is None or names.at(file):
            return names.image(text)
        return self._at(file, text.replace("\\", "/").removeprefix("./"), self._pixel_size)

    def kept(self, query: MarkedQuery) -> ImageRecord:
        """One that the collection keeps for its marks. If a table has listed the same file, it is that one."""
        if same := [each for each in self.images if each.content_hash == query.content_hash]:
            return same[0]
        file = self._folder / str(query.id)
        file.write_bytes(MarkBook(self._view.reader).file_of(query.id))
        try:
            return self._at(str(file), str(query.name), query.pixel_size or self._pixel_size)
        except OntolensError as error:
            raise OntolensError(str(error).replace(str(file), str(query.name))) from error

    @cached_property
    def _folder(self) -> Path:
        return Path(self._stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))

    def _at(self, file: str, name: str, pixel_size: float | None) -> ImageRecord:
        if (stored := self._locator.stored(file)) not in self._by_path:
            self._by_path[stored] = self._record(name, file, stored, pixel_size)
        return self._by_path[stored]

    def _record(self, name: str, file: str, stored: str, pixel_size: float | None) -> ImageRecord:
        reader = self._view.reader
        own_descriptor(self._view)
        levels = levels_for(read_outside(file)[1], reader.last_image(), reader.root)
        status = Path(file).stat()
        facts = (status.st_size, status.st_mtime_ns, content_hash(file), pixel_size)
        record = ImageRecord(-1 - len(self._by_path), name, stored, 0, *facts)
        return record._replace(scale=levels.scale, reference=levels.reference) if levels else record
