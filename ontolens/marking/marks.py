"""Setting and reading marks. A query is an image of the collection, or an outside file that is then kept."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ontolens.arguments import check_pixel_size
from ontolens.errors import OntolensError
from ontolens.files import StrPath, content_hash
from ontolens.names import Names
from ontolens.searching.queries import read_outside
from ontolens.storage.marks import OUTSIDE, MarkBook, MarkedQuery
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord
from ontology.sparql.query import Filter


class Mark(NamedTuple):
    query: str
    """The name of an image, or for an outside file, `outside/` and its name."""
    name: str
    relevant: bool
    where: str | None
    """The last filter under which one of the query's hits was marked."""


class QueryFile(NamedTuple):
    name: str
    data: bytes


def mark(
    reader: Reader, query: StrPath, image: StrPath, relevant: bool | None, where: str | None, pixel_size: float | None
) -> None:
    if not isinstance(relevant, bool | np.bool_ | None):
        raise OntolensError(f"A mark is True for relevant, False for irrelevant or None to clear it, not {relevant!r}.")
    check_pixel_size(pixel_size)
    book, asked = MarkBook(reader), _asked(reader, query)
    hit, stored = Names(reader, reader.base).image(os.fspath(image)), _stored(book, asked)
    if relevant is None:
        if stored:
            book.clear(stored.id, hit.id)
        return
    if asked == hit:
        raise OntolensError(f"{hit.name} is the query itself, which is never among its own hits.")
    if where := (where or "").strip() or None:
        Filter(where, reader.lexicon().prefixes)  # Refuses what is no filter at all. Running it could take long.
    number = stored.id if stored else _added(book, asked)
    book.describe(number, where, None if isinstance(asked, ImageRecord) else pixel_size)
    book.put(number, hit.id, bool(relevant))


def marks_of(reader: Reader, query: StrPath) -> dict[str, bool]:
    book = MarkBook(reader)
    stored = _stored(book, _asked(reader, query))
    return {each.name: each.is_relevant for each in (book.marks(stored.id) if stored else ()) if each.name}


def all_marks(reader: Reader) -> list[Mark]:
    """Those that count: the marks of a removed image wait for its return."""
    book = MarkBook(reader)
    queries = {each.id: each for each in book.queries()}
    return sorted(
        Mark(query.name, each.name, each.is_relevant, query.filter)
        for each in book.marks()
        if each.name and (query := queries[each.query]).name
    )


def query_file(reader: Reader, digest: str) -> QueryFile | None:
    book = MarkBook(reader)
    stored = book.of_content(digest)
    return QueryFile(str(stored.name).removeprefix(OUTSIDE), book.file_of(stored.id)) if stored else None


def _asked(reader: Reader, query: StrPath) -> ImageRecord | MarkedQuery | Path:
    """As in a search, text is a path only where the reader has a base. It may also name a file that was kept."""
    names, text = Names(reader, reader.base if isinstance(query, str) else Path()), os.fspath(query)
    if (file := names.file(text)) and not names.at(file):
        return Path(file)
    kept = None if file or reader.image_named(text) else MarkBook(reader).outside_named(text)
    return kept or names.image(text)


def _stored(book: MarkBook, asked: ImageRecord | MarkedQuery | Path) -> MarkedQuery | None:
    if isinstance(asked, Path):
        return book.of_content(content_hash(asked))
    return book.of_image(asked.id) if isinstance(asked, ImageRecord) else asked


def _added(book: MarkBook, asked: ImageRecord | MarkedQuery | Path) -> int:
    if not isinstance(asked, Path):
        return book.add_image_query(asked.id)
    read_outside(asked)  # Refuses what could never be evaluated.
    return book.add_file_query(asked.name, content_hash(asked), asked.read_bytes())
