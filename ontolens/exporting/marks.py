"""Relevance marks as triples, with the files of the queries that are not in the collection."""

from base64 import b64encode
from collections.abc import Iterator

from ontolens.exporting.bookkeeping import described, node, olx
from ontolens.storage.marks import MARKED_IMAGES, MarkBook
from ontolens.storage.reader import Reader
from ontology.terms import Triple

PIECE_BYTES = 2**20  # RDF parsers limit the length of a literal.


def mark_triples(reader: Reader) -> Iterator[Triple]:
    book, images = MarkBook(reader), reader.texts(reader.values(MARKED_IMAGES))
    for query in book.queries():
        subject = node("query", query.id)
        yield from described(subject, "Query", number=query.id, filter=query.filter)
        if query.image:
            yield subject, olx("image"), images[query.image]
        else:
            facts = {"name": query.name, "contentHash": query.content_hash, "pixelSize": query.pixel_size}
            yield from described(subject, None, **facts)
            data = book.file_of(query.id)
            for number, start in enumerate(range(0, len(data), PIECE_BYTES)):
                piece = node("piece", f"{query.id}-{number}")
                yield subject, olx("piece"), piece
                text = b64encode(data[start : start + PIECE_BYTES]).decode()
                yield from described(piece, "Piece", number=number, base64=text)
        for mark in book.marks(query.id):
            yield subject, olx("relevant" if mark.is_relevant else "irrelevant"), images[mark.image]
