"""An RDF export, read and checked."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from complexity.dynamic_range import SCALES
from ontolens.errors import OntolensError, listed
from ontolens.exporting import bookkeeping as book
from ontolens.exporting.settings import shape_of
from ontolens.files import Locator
from ontolens.restoring.judgments import Judgments
from ontolens.restoring.marks import Marks
from ontolens.restoring.nodes import Nodes
from ontolens.restoring.statements import Statements
from ontolens.storage.records import ImageRecord
from ontolens.storage.windows import WINDOW_PATTERN
from ontology import namespaces as ns
from ontology.terms import Term, Triple, is_image

_HASH = "[0-9a-f]{32}"
_NAME = "[^\0]+"


class ExportFile:
    """Paths are turned into those of the collection at `root`. No file that the export names is opened."""

    def __init__(self, path: Path, triples: Iterable[Triple], root: Path) -> None:
        self.path = path
        self._folder, self._locator = path.resolve().parent, Locator(root)
        nodes = self._nodes = Nodes(path, triples)
        if (version := nodes.whole(book.EXPORT, "format")) > book.FORMAT:
            raise OntolensError(
                f"{path} has format {version}, and this ontolens reads up to {book.FORMAT}. Upgrade it."
            )
        self.images = {node: self._image(node, ns.NAME) for node in nodes.of_kind(ns.IMAGE)}
        self.removed = {node: self._image(node, "name") for node in nodes.of_kind("RemovedImage")}
        if twice := [name for name, count in Counter(each.name for each in self.images.values()).items() if count > 1]:
            raise nodes.fault(f"two images are called {listed(twice)}")
        self.coordinates = nodes.coordinates
        self.vector_hashes = {
            node: digest for node in self.images if (digest := nodes.text(node, "vectorHash", _HASH, None))
        }
        self.settings = dict(map(self._setting, nodes.of_kind("Setting")))
        self.judgments = Judgments(nodes, self.images | self.removed, self._stored)
        self.marks = Marks(nodes, self.images | self.removed)
        self.statements = Statements(nodes, self._stored, self._locator.stored(path))
        del self._nodes

    def _stored(self, relative: str) -> str:
        return self._locator.stored(self._folder / relative)

    def _image(self, node: Term, name: str) -> ImageRecord:
        nodes = self._nodes
        if not is_image(node):
            raise nodes.fault(f"{node} is not the IRI of an image")
        path = nodes.text(node, ns.FILE_PATH, _NAME, None)
        digest = nodes.text(node, "contentHash", _HASH, ... if path else None)
        scale = nodes.text(node, "scale", "|".join(SCALES), None)
        size = nodes.value(node, ns.PIXEL_SIZE, lambda value: type(value) is float and value > 0, None)
        reference = scale and nodes.value(
            node, "reference", lambda value: type(value) is float and (value > 0 or scale == "db")
        )
        page = nodes.whole(node, "page", 0) if digest else None
        chip = nodes.text(node, "window", WINDOW_PATTERN, None) if digest else None
        where = (path and self._stored(path), page, None, None)
        return ImageRecord(0, nodes.text(node, name, _NAME), *where, digest, size, scale, reference, chip)

    def _setting(self, node: Term) -> tuple[str, Any]:
        key, value = self._nodes.text(node, "name"), self._nodes.json(node)
        if (is_valid := shape_of(key)) is None:
            raise self._nodes.fault(f"there is no setting {key!r}")
        if not is_valid(value):
            raise self._nodes.fault(f"the setting {key!r} is not valid")
        return key, value
