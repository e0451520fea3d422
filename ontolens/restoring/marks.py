"""An export's relevance marks: reading them, and storing those that the collection lacks."""

import hashlib
from base64 import b64decode
from collections.abc import Callable, Collection
from typing import NamedTuple

from ontolens.restoring.nodes import Nodes
from ontolens.storage.marks import OUTSIDE, MarkBook
from ontolens.storage.writer import Writer
from ontology.terms import Term


class _File(NamedTuple):
    name: str
    content_hash: str
    data: bytes


class _Query(NamedTuple):
    asked: Term | _File
    filter: str | None
    pixel_size: float | None
    marks: dict[Term, bool]


class Marks:
    def __init__(self, nodes: Nodes, images: Collection[Term]) -> None:
        in_order = sorted(nodes.of_kind("Query"), key=lambda each: nodes.whole(each, "number"))
        known = {image: image for image in images}
        self._queries = [
            _Query(
                nodes.link(node, "image", known) if nodes.optional(node, "image") else _file(nodes, node),
                nodes.text(node, "filter", "(?s:.+)", None),
                nodes.value(node, "pixelSize", lambda value: type(value) is float and value > 0, None),
                _marks(nodes, node, images),
            )
            for node in in_order
        ]

    def store(self, writer: Writer, image_id: Callable[[Term], int]) -> int:
        """Gives how many were added. The collection's own marks and filters stand."""
        book, added = MarkBook(writer), 0
        for asked, filter_, pixel_size, marks in self._queries:
            if isinstance(asked, _File):
                here = book.of_content(asked.content_hash)
                query = here.id if here else book.add_file_query(*asked)
            else:
                here = book.of_image(image_id(asked))
                query = here.id if here else book.add_image_query(image_id(asked))
            if not here or (filter_ and not here.filter):
                book.describe(query, filter_, None if here else pixel_size)
            wanted = {image_id(image): is_relevant for image, is_relevant in marks.items()}
            for image in wanted.keys() - {each.image for each in book.marks(query)}:
                book.put(query, image, wanted[image])
                added += 1
        return added


def _marks(nodes: Nodes, node: Term, images: Collection[Term]) -> dict[Term, bool]:
    relevant, irrelevant = nodes.all(node, "relevant"), nodes.all(node, "irrelevant")
    marks = dict.fromkeys(relevant, True) | dict.fromkeys(irrelevant, False)
    if len(marks) < len(relevant) + len(irrelevant):
        raise nodes.fault(f"an image is both relevant and irrelevant to {node}")
    if not marks or not all(image in images for image in marks):
        raise nodes.fault(f"the marked images of {node} are missing, or are not described")
    return marks


def _file(nodes: Nodes, node: Term) -> _File:
    pieces = sorted(nodes.all(node, "piece"), key=lambda each: nodes.whole(each, "number"))
    texts = [nodes.text(each, "base64") for each in pieces]
    try:
        data = b"".join(map(b64decode, texts))
    except ValueError as error:
        raise nodes.fault(f"the pieces of {node} are not base64") from error
    if (digest := nodes.text(node, "contentHash")) != hashlib.sha256(data).hexdigest()[:32]:
        raise nodes.fault(f"the pieces of {node} are not the file of its olx:contentHash")
    return _File(nodes.text(node, "name", f"{OUTSIDE}[^\0/]+").removeprefix(OUTSIDE), digest, data)
