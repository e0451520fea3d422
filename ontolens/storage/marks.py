"""Hits marked relevant or irrelevant, and the queries that they answer. No cache holds them."""

from collections.abc import Mapping
from itertools import count
from pathlib import PurePosixPath
from typing import NamedTuple

from ontolens.storage.reader import Reader

OUTSIDE = "outside/"  # Begins the name of a query that is not in the collection.
MARKED_IMAGES = "SELECT image FROM marks UNION SELECT image FROM queries WHERE image IS NOT NULL"

_QUERIES = """SELECT queries.id, image, coalesce(images.name, queries.name), queries.content_hash, queries.pixel_size,
    filter FROM queries LEFT JOIN images ON images.id = image"""


class MarkedQuery(NamedTuple):
    id: int
    image: int | None
    """None for an outside file."""
    name: str | None
    """None for an image that was removed."""
    content_hash: str | None
    pixel_size: float | None
    filter: str | None


class StoredMark(NamedTuple):
    query: int
    image: int
    name: str | None
    """None for an image that was removed."""
    is_relevant: bool


class MarkBook:
    """A query is stored for as long as it has a mark."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def queries(self) -> list[MarkedQuery]:
        return [MarkedQuery(*row) for row in self._reader.rows(f"{_QUERIES} ORDER BY queries.id")]

    def _query(self, column: str, value: object) -> MarkedQuery | None:
        row = self._reader.rows(f"{_QUERIES} WHERE queries.{column} = ?", value).fetchone()
        return MarkedQuery(*row) if row else None

    def of_image(self, image: int) -> MarkedQuery | None:
        return self._query("image", image)

    def of_content(self, content_hash: str) -> MarkedQuery | None:
        return self._query("content_hash", content_hash)

    def outside_named(self, name: str) -> MarkedQuery | None:
        return self._query("name", name)

    def file_of(self, query: int) -> bytes:
        return bytes(self._reader.value("SELECT data FROM query_files WHERE query = ?", query))

    def marks(self, query: int | None = None) -> list[StoredMark]:
        """Of one query or of all, those of removed images included."""
        sql = "SELECT query, image, name, relevant FROM marks LEFT JOIN images ON id = image"
        rows = self._reader.rows(sql) if query is None else self._reader.rows(f"{sql} WHERE query = ?", query)
        return [StoredMark(query, image, name, bool(is_relevant)) for query, image, name, is_relevant in rows]

    def add_image_query(self, image: int) -> int:
        return self._reader.rows("INSERT INTO queries (image) VALUES (?)", image).lastrowid or 0

    def add_file_query(self, file_name: str, content_hash: str, data: bytes) -> int:
        reader, file = self._reader, PurePosixPath(file_name)
        names = (OUTSIDE + (f"{file.stem} ({n}){file.suffix}" if n > 1 else file.name) for n in count(1))
        name = next(each for each in names if not (self.outside_named(each) or reader.image_named(each)))
        query = reader.rows("INSERT INTO queries (name, content_hash) VALUES (?, ?)", name, content_hash).lastrowid
        reader.rows("INSERT INTO query_files VALUES (?, ?)", query, data)
        return query or 0

    def describe(self, query: int, filter_: str | None, pixel_size: float | None) -> None:
        """None leaves a value as it is."""
        sql = "UPDATE queries SET filter = coalesce(?, filter), pixel_size = coalesce(?, pixel_size) WHERE id = ?"
        self._reader.rows(sql, filter_, pixel_size, query)

    def put(self, query: int, image: int, is_relevant: bool) -> None:
        self._reader.rows("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", query, image, is_relevant)

    def clear(self, query: int, image: int) -> None:
        self._reader.rows("DELETE FROM marks WHERE query = ? AND image = ?", query, image)
        if not self._reader.value("SELECT 1 FROM marks WHERE query = ?", query):
            self._drop(query)

    def _drop(self, query: int) -> None:
        for table, key in (("marks", "query"), ("query_files", "query"), ("queries", "id")):
            self._reader.rows(f"DELETE FROM {table} WHERE {key} = ?", query)

    def pass_on(self, heirs: Mapping[int, int]) -> None:
        """From images that are leaving to their copies. Where a copy has a mark of its own, that one stands."""
        run = self._reader.rows
        for image in heirs.keys() & self._reader.values(MARKED_IMAGES):
            run("UPDATE OR IGNORE marks SET image = ? WHERE image = ?", heirs[image], image)
            run("DELETE FROM marks WHERE image = ?", image)
            run("UPDATE OR IGNORE queries SET image = ? WHERE image = ?", heirs[image], image)
            if (leaving := self.of_image(image)) and (heir := self.of_image(heirs[image])):
                run("UPDATE OR IGNORE marks SET query = ? WHERE query = ?", heir.id, leaving.id)
                self.describe(heir.id, heir.filter or leaving.filter, None)
                self._drop(leaving.id)
