"""What the database says of images and their vectors."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from ontolens.batches import batched
from ontolens.storage.queries import IN_LIST, Queries, as_json
from ontolens.storage.records import ImageRecord, lookup_key, tie_break
from ontology.terms import Term

_IMAGE = ", ".join(f"images.{field}" for field in ImageRecord._fields)
_IN_ROWS = "json_each(?) j CROSS JOIN vectors ON row = j.value CROSS JOIN images ON images.id = image"


class ImageQueries(Queries):
    def _images(self, clauses: str, *parameters: object) -> list[ImageRecord]:
        return list(starmap(ImageRecord, self.rows(f"SELECT {_IMAGE} FROM {clauses}", *parameters)))

    def image_count(self) -> int:
        return int(self.value("SELECT count(*) FROM images"))

    def all_images(self) -> list[ImageRecord]:
        return self._images("images ORDER BY id")

    def image_ids(self, among: Iterable[int] | None = None) -> BitMap:
        if among is None:
            return self.id_set("SELECT id FROM images")
        found = BitMap()
        for batch in batched(among):
            found |= self.id_set(f"SELECT id FROM images WHERE id {IN_LIST}", as_json(batch))
        return found

    def images_by_id(self, ids: Iterable[int]) -> list[ImageRecord]:
        """In the order given."""
        return self._images("json_each(?) j CROSS JOIN images ON images.id = j.value", as_json(ids))

    def each_image(self, ids: Iterable[int]) -> Iterator[ImageRecord]:
        """As `images_by_id`, for more than memory should hold."""
        return (image for batch in batched(ids) for image in self.images_by_id(batch))

    def first_of_each_file(self) -> Iterator[ImageRecord]:
        sql = "SELECT min(id) FROM images WHERE path IS NOT NULL GROUP BY path"
        return self.each_image(self.id_set(sql))

    def unmeasured_images(self) -> BitMap:
        return self.id_set("SELECT id FROM images WHERE path IS NOT NULL AND id NOT IN measured")

    def removed_names(self) -> dict[int, str]:
        """Of the judged images that were removed, by id."""
        return dict(self.rows("SELECT id, name FROM removed"))

    def images_at(self, path: str) -> list[ImageRecord]:
        return self._images("images WHERE path = ? ORDER BY page, id", path)

    def chips_at(self, path: str, corner: str) -> list[ImageRecord]:
        """Those whose window starts at `row,column`: one for each page."""
        starts = "coalesce(chip, '') > ?2 || ',' AND coalesce(chip, '') < ?2 || '-'"
        pages = "WITH RECURSIVE found (page) AS (SELECT max(page) FROM images WHERE path = ?1"
        pages += " UNION ALL SELECT page - 1 FROM found WHERE page > 0) SELECT page FROM found"
        return self._images(f"images WHERE path = ?1 AND page IN ({pages}) AND {starts}", path, corner)

    def image_in_folder(self, folder: str) -> ImageRecord | None:
        """One that has its levels and its pixel size from the user, and not from a source."""
        prefix = f"{folder}/" if folder else ""
        inside = "path > ?1 AND path < ?1 || char(0x10FFFF) AND NOT instr(substr(path, length(?1) + 1), '/')"
        return next(
            iter(self._images(f"images WHERE {inside} AND coalesce(chip, location) IS NULL LIMIT 1", prefix)), None
        )

    def copies_of(self, image: ImageRecord) -> list[ImageRecord]:
        """It is among them."""
        return self._images("images WHERE content_hash = ? AND page IS ? AND chip IS ?", *image.content)

    def paths_with_content(self, content_hash: str) -> list[str]:
        return self.values(
            "SELECT path FROM images WHERE content_hash = ? GROUP BY path ORDER BY min(id)", content_hash
        )

    def paths_named(self, name: str) -> list[str | None]:
        """Of the image of this name, and of the chips of a source of this name."""
        sql = """SELECT path FROM images WHERE name = ?1
            UNION SELECT path FROM images WHERE name > ?1 || '@' AND name < ?1 || '@:'"""
        return self.values(sql, name)

    def image_named(self, name: str) -> ImageRecord | None:
        return next(iter(self._images("images WHERE name = ?", name)), None)

    def ids_named(self, names: Sequence[str]) -> dict[str, int]:
        """Of those that are an image's whole name."""
        sql = "SELECT name, images.id FROM json_each(?) j CROSS JOIN images ON name = j.value"
        return dict(self.rows(sql, as_json(names)))

    def images_ending(self, stem: str) -> list[ImageRecord]:
        """The images whose name, less its extension and in any letter case, ends in these components."""
        key = lookup_key(stem)
        return self._images("images WHERE lookup >= ? AND lookup < ?", key, key[:-1] + chr(ord("/") + 1))

    def chips_ending(self, stem: str) -> list[ImageRecord]:
        """The chips of the sources whose name has this last component, less its extension and in any letter case."""
        key = lookup_key(stem)[:-1]
        return self._images("images WHERE lookup > ?1 || '@' AND lookup < ?1 || '@:' AND chip IS NOT NULL", key)

    def names_near(self, stem: str, count: int) -> list[str]:
        """Names that sort close to this one."""
        return self.values(
            """SELECT * FROM (SELECT name FROM images WHERE lookup < ?1 ORDER BY lookup DESC LIMIT ?2)
            UNION ALL SELECT * FROM (SELECT name FROM images WHERE lookup >= ?1 ORDER BY lookup LIMIT ?2)""",
            lookup_key(stem),
            count,
        )

    def last_image(self) -> ImageRecord | None:
        return next(iter(self._images("images ORDER BY id DESC LIMIT 1")), None)

    def names_and_paths(self, images: Iterable[int]) -> sqlite3.Cursor:
        """In the order given."""
        sql = "SELECT name, images.path FROM json_each(?) j CROSS JOIN images ON images.id = j.value"
        return self.rows(sql, as_json(images))

    def rows_and_images(self, images: Iterable[int] | None) -> list[NDArray[np.int64]]:
        """Of the vectors of these images, or of all."""
        sql = "SELECT group_concat(row), group_concat(image) FROM vectors"
        return self.arrays(sql) if images is None else self.arrays(f"{sql} WHERE image {IN_LIST}", as_json(images))

    def names_in_rows(self, rows: Iterable[int]) -> dict[int, str]:
        """By image id, in the order given."""
        return dict(self.rows(f"SELECT images.id, name FROM {_IN_ROWS}", as_json(rows)))

    def image_of(self, term: Term) -> ImageRecord | None:
        return next(iter(self._images("terms CROSS JOIN images USING (id) WHERE text = ?", term)), None)

    def image_terms(self, among: Iterable[Term]) -> dict[Term, int]:
        """The ids of those terms that are images."""
        sql = """SELECT text, terms.id FROM json_each(?) j CROSS JOIN terms ON text = j.value
            CROSS JOIN images ON images.id = terms.id"""
        return dict(self.rows(sql, as_json(among)))

    def rows_of(self, images: Iterable[Term]) -> list[int]:
        """The vector rows of those terms that are images."""
        sql = "SELECT row FROM json_each(?) j CROSS JOIN terms ON text = j.value CROSS JOIN vectors ON image = terms.id"
        return self.values(sql, as_json(images))

    def row_of(self, image: int) -> int:
        return int(self.value("SELECT row FROM vectors WHERE image = ?", image))

    def made_from(self, image: int) -> str | None:
        return self.all_made_from([image]).get(image)

    def all_made_from(self, images: Iterable[int]) -> dict[int, str]:
        sql = """SELECT image, made_from FROM json_each(?) j
            CROSS JOIN vectors INDEXED BY vectors_by_origin ON image = j.value"""
        return dict(self.rows(sql, as_json(images)))

    def by_content(self, images: Iterable[ImageRecord]) -> list[ImageRecord]:
        """In an order that owes nothing to their names or to when they were added, which often carry the answer."""
        images = list(images)
        given = self.all_made_from(image.id for image in images if not image.path)
        return sorted(images, key=lambda image: (given.get(image.id) or image.picture_key, tie_break(image.name)))

    def vectors_of(self, images: Iterable[int]) -> list[tuple[bytes, bytes | None]]:
        """Each image's vector and extras, in the order given."""
        sql = """SELECT vectors.data, extras.data FROM json_each(?) j CROSS JOIN vectors ON vectors.image = j.value
            LEFT JOIN extras ON extras.image = j.value"""
        return self.rows(sql, as_json(images)).fetchall()

    def matrix(self, images: Sequence[int]) -> NDArray[np.float64]:
        """The images' vectors, in the order given."""
        matrix = np.empty((len(images), self.setting("dimension", 0)))
        sql = "SELECT data FROM json_each(?) j CROSS JOIN vectors ON image = j.value"
        for row, (data,) in zip(matrix, self.rows(sql, as_json(images)), strict=True):
            row[:] = decode_vector(data, len(row))
        return matrix

    def vectors_from(self, row: int) -> sqlite3.Cursor:
        return self.rows("SELECT row, data FROM vectors WHERE row >= ? ORDER BY row", row)

    def intensity_ranges(self, most: int) -> list[tuple[float, float]]:
        """The dark and light levels of about `most` images, spread over the collection."""
        sql = """SELECT dark, light FROM vectors WHERE dark IS NOT NULL
            AND row IN (SELECT row FROM vectors INDEXED BY vectors_by_origin WHERE row % ? = 0)"""
        return self.rows(sql, max(1, self.image_count() // most)).fetchall()


def decode_vector(data: bytes, dimension: int) -> NDArray[np.floating]:
    return np.frombuffer(data, "<f4" if len(data) == 4 * dimension else "<f8")
