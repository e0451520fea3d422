"""Questions to the database, all answered within one transaction.

Lists of ids travel as one JSON parameter. CROSS JOIN fixes the join order in SQLite.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from ontolens.batches import batched
from ontolens.storage.latest import Latest
from ontolens.storage.records import ImageRecord, Revision, Source, SourceKind, lookup_key, tie_break
from ontology.hierarchy import HIERARCHY_PREDICATES, Hierarchy
from ontology.lexicon import Lexicon
from ontology.namespaces import FILE_PATH, GEOMETRIES, GEOMETRY_PROPERTIES, IMAGE, NAME, PREFIXES
from ontology.terms import Kind, Term, Triple

IN_LIST = "IN (SELECT value FROM json_each(?))"
RESOURCES = f"SELECT id FROM terms WHERE kind = {Kind.RESOURCE}"
COLUMN_ENTRY = np.dtype([("image", "<i4"), ("row", "<i4"), ("value", "<i4"), ("kind", "i1"), ("number", "<f8")])

_IMAGE = ", ".join(f"images.{field}" for field in ImageRecord._fields)
_AS_TEXT = "CROSS JOIN terms p ON p.id = predicate CROSS JOIN terms o ON o.id = object"
_ASSERTED = f"source IS NOT (SELECT id FROM sources WHERE kind = '{SourceKind.INFERENCE}')"
_NOT_FROM = "source IS NOT (SELECT id FROM sources WHERE kind = ? AND name = ?)"
_PREDICATE = "predicate = (SELECT id FROM terms WHERE text = ?)"
_IN_ROWS = "json_each(?) j CROSS JOIN vectors ON row = j.value CROSS JOIN images ON images.id = image"
_ANNOTATIONS = f"""SELECT subject, p.text, o.text FROM json_each(?) j CROSS JOIN triples ON subject = j.value {_AS_TEXT}
    WHERE active AND {_ASSERTED} AND object IS NOT (SELECT id FROM terms WHERE text = '{IMAGE}')
    AND predicate IS NOT (SELECT id FROM terms WHERE text = '{NAME}')
    AND predicate IS NOT (SELECT id FROM terms WHERE text = '{FILE_PATH}')
    AND o.text NOT GLOB '<{GEOMETRIES}*'"""
_INFERRED_ANNOTATIONS = _ANNOTATIONS.replace(_ASSERTED, f"NOT {_ASSERTED}")

_lexicon = Latest[Lexicon]()


def as_json(items: Iterable[int | str]) -> str:
    return json.dumps(list(items))


class Reader:
    """`base` is the folder where the caller's text may name a file. With None, all text is a name."""

    def __init__(self, connection: sqlite3.Connection, root: Path, base: Path | None) -> None:
        self.connection = connection
        self.root = root
        self.base = base

    def rows(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        return self.connection.execute(sql, parameters)

    def values(self, sql: str, *parameters: object) -> list[Any]:
        return [value for (value,) in self.rows(sql, *parameters)]

    def id_set(self, sql: str, *parameters: object) -> BitMap:
        """At about a bit for each id."""
        return BitMap(value for (value,) in self.rows(sql, *parameters))

    def arrays(self, sql: str, *parameters: object) -> list[NDArray[np.int64]]:
        """For `group_concat`s of whole numbers, which numpy reads several times faster than a row for each."""
        return [np.fromstring(text or "", np.int64, sep=",") for text in self.rows(sql, *parameters).fetchone()]

    def value(self, sql: str, *parameters: object) -> Any:
        row = self.rows(sql, *parameters).fetchone()
        return row[0] if row else None

    # Revisions and settings

    def revision(self, number: int | None = None) -> Revision:
        """The revision with this number, or the latest; revision 0 if there is none."""
        sql = "SELECT number, token, row_count FROM revisions WHERE number <= ? ORDER BY number DESC LIMIT 1"
        return Revision(*(self.rows(sql, 2**62 if number is None else number).fetchone() or (0, "", 1)))

    def has_passed(self, revision: Revision) -> bool:
        """Whether it is of this history, and not of another, as before a backup was restored."""
        return self.revision(revision.number) == revision

    def changed_since(self, revision: Revision, limit: int = -1) -> list[int]:
        return self.values("SELECT subject FROM changes WHERE revision > ? LIMIT ?", revision.number, limit)

    def setting(self, key: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM settings WHERE key = ?", key)
        return default if stored in (None, "null") else json.loads(stored)

    # Terms and triples

    def term_id(self, term: Term) -> int | None:
        found: int | None = self.value("SELECT id FROM terms WHERE text = ?", term)
        return found

    def texts(self, ids: Iterable[int]) -> dict[int, Term]:
        return dict(
            self.rows("SELECT terms.id, text FROM json_each(?) j CROSS JOIN terms ON terms.id = j.value", as_json(ids))
        )

    def triples(
        self, subjects: Iterable[int] | None = None, *, inferred: bool, unless_from: Source | None = None
    ) -> Iterator[Triple]:
        """What holds of these subjects, or of all: each triple once, in order of subject."""
        chosen = "" if subjects is None else "AND subject IN (SELECT value FROM json_each(?))"
        return self.rows(
            f"""SELECT s.text, p.text, o.text FROM triples CROSS JOIN terms s ON s.id = subject {_AS_TEXT}
            WHERE active AND {_NOT_FROM} {chosen} {"" if inferred else f"AND {_ASSERTED}"}
            GROUP BY subject, predicate, object""",
            *(unless_from or (None, None)),
            *([] if subjects is None else [as_json(subjects)]),
        )

    def inferred(self, subjects: Iterable[int] | None = None) -> Iterator[Triple]:
        """What is inferred of these subjects, or of all, and not asserted."""
        chosen = "" if subjects is None else "AND subject IN (SELECT value FROM json_each(?))"
        sql = f"""SELECT s.text, p.text, o.text FROM triples CROSS JOIN terms s ON s.id = subject {_AS_TEXT}
            WHERE NOT {_ASSERTED} {chosen}"""
        return self.rows(sql, *([] if subjects is None else [as_json(subjects)]))

    def origins(self, subject: int, predicate: Term, value: Term) -> list[tuple[Source, int | None]]:
        """The sources that assert a triple, each with its row if it is a table."""
        sql = f"""SELECT sources.kind, name, line FROM triples CROSS JOIN sources ON sources.id = source
            WHERE subject = ? AND {_PREDICATE} AND object = ? AND active AND {_ASSERTED}"""
        found = self.rows(sql, subject, predicate, self.term_id(value))
        return [(Source(SourceKind(kind), name), line) for kind, name, line in found]

    def resource_ids(self) -> list[int]:
        """Of every term that is neither an image nor a literal."""
        return self.values(RESOURCES)

    def schema_token(self) -> str:
        """New whenever anything but the images' own values changes. Empty if that is not known."""
        return str(self.setting("reasoning", {}).get("token", ""))

    def lexicon(self) -> Lexicon:
        def load() -> Lexicon:
            return Lexicon(self.triples(self.resource_ids(), inferred=False), {}, {})

        prefixes, schema = PREFIXES | self.setting("prefixes", {}), _lexicon.under(self.schema_token(), load)
        return Lexicon(schema, prefixes, self.setting("aliases", {}), self.setting("default_namespaces", []))

    def hierarchy(self) -> Hierarchy:
        sql = """SELECT s.text, p.text, o.text FROM terms p CROSS JOIN triples ON predicate = p.id
            CROSS JOIN terms s ON s.id = subject CROSS JOIN terms o ON o.id = object
            WHERE active AND p.text IN (SELECT value FROM json_each(?))"""
        return Hierarchy(self.rows(sql, as_json(HIERARCHY_PREDICATES)))

    def annotations(self, images: Iterable[int], *, inferred: bool = False) -> dict[int, dict[Term, list[Term]]]:
        """The asserted values, or else the inferred ones, of each image, less its name, path, geometry and class."""
        found: dict[int, dict[Term, list[Term]]] = {image: {} for image in images}
        sql = _INFERRED_ANNOTATIONS if inferred else _ANNOTATIONS
        for image, predicate, value in self.rows(sql, as_json(found)).fetchall():
            if value not in (values := found[image].setdefault(predicate, [])):
                values.append(value)
        return found

    def asserted(self, predicate: Term, *, unless_from: Source | None = None) -> dict[int, set[Term]]:
        """The values of one property, by image."""
        sql = f"""SELECT subject, text FROM triples CROSS JOIN images ON images.id = subject
            CROSS JOIN terms ON terms.id = object WHERE {_PREDICATE} AND active AND {_ASSERTED} AND {_NOT_FROM}"""
        found: dict[int, set[Term]] = {}
        for image, value in self.rows(sql, predicate, *(unless_from or (None, None))):
            found.setdefault(image, set()).add(value)
        return found

    def statements(
        self, predicate: Term, *, among: Iterable[Term] | None = None, several: bool = False
    ) -> dict[Term, set[Term]]:
        """A property's values by subject, inferred too: only those `among` some, or only where there are `several`."""
        chosen = (
            ""
            if among is None
            else "AND object IN (SELECT id FROM terms WHERE text IN (SELECT value FROM json_each(?)))"
        )
        sql = f"""SELECT text, (SELECT json_group_array(text) FROM terms WHERE id IN (SELECT value FROM json_each(ids)))
            FROM (SELECT subject, json_group_array(DISTINCT object) AS ids FROM triples WHERE {_PREDICATE} AND active
            {chosen} GROUP BY subject HAVING {"min(object) < max(object)" if several else "1"})
            CROSS JOIN terms ON id = subject"""
        rows = self.rows(sql, predicate, *([] if among is None else [as_json(among)]))
        return {subject: set(json.loads(values)) for subject, values in rows}

    def subjects_only_from(self, source: Source) -> set[Term]:
        """The terms of which nothing else is asserted."""
        sql = f"""SELECT text FROM terms CROSS JOIN triples ON subject = id WHERE kind = {Kind.RESOURCE} AND {_ASSERTED}
            GROUP BY subject HAVING NOT max({_NOT_FROM})"""
        return set(self.values(sql, *source))

    def predicates(self) -> list[Term]:
        """Less those that hold geometry, of which no two things share a value."""
        found = self.values("SELECT text FROM predicates CROSS JOIN terms USING (id)")
        return [each for each in found if each not in GEOMETRY_PROPERTIES]

    def is_value(self, term: Term) -> bool:
        return bool(
            self.value("SELECT 1 FROM triples WHERE predicate IN predicates AND object = ?", self.term_id(term))
        )

    def objects(self, predicate: Term, *, unless_from: Source | None = None, limit: int = -1) -> list[Term]:
        """The distinct values of a property, inferred ones included."""
        own = "FROM triples WHERE predicate = ?1"
        arguments = (self.term_id(predicate), *(unless_from or (None, None)))
        if unless_from and not self.value(f"SELECT 1 {own} AND active AND {_NOT_FROM}", *arguments):
            return []  # One scan tells that sooner than a skip to every value.
        sql = f"""WITH RECURSIVE found (id) AS (  -- By skipping along the index.
                SELECT min(object) {own} UNION ALL
                SELECT (SELECT min(object) {own} AND object > id) FROM found WHERE id IS NOT NULL
            ) SELECT text FROM found CROSS JOIN terms USING (id)
            WHERE EXISTS (SELECT 1 {own} AND object = found.id AND active AND {_NOT_FROM}) LIMIT ?"""
        return self.values(sql, *arguments, limit)

    def objects_of(self, images: Iterable[int], predicate: Term, *, unless_from: Source | None) -> list[Term]:
        """The distinct values that these images have."""
        sql = f"""SELECT DISTINCT text FROM json_each(?) j CROSS JOIN triples NOT INDEXED ON subject = j.value
            CROSS JOIN terms ON terms.id = object WHERE {_PREDICATE} AND active AND {_NOT_FROM}"""
        return self.values(sql, as_json(images), predicate, *(unless_from or (None, None)))

    def column_entries(self, predicate: Term, images: Iterable[int] | None) -> np.ndarray:
        """A COLUMN_ENTRY for each value that these images, or all, have."""
        start = "triples" if images is None else "json_each(?) j CROSS JOIN triples NOT INDEXED ON subject = j.value"
        sql = f"""SELECT group_concat(subject), group_concat(row), group_concat(object)
            FROM {start} CROSS JOIN vectors ON image = subject WHERE {_PREDICATE} AND active"""
        fields = self.arrays(sql, *([] if images is None else [as_json(images)]), predicate)
        entries = np.empty(len(fields[0]), COLUMN_ENTRY)
        if len(entries):
            entries["image"], entries["row"], entries["value"] = fields
            distinct, which = np.unique(entries["value"], return_inverse=True)
            sql = "SELECT kind, number FROM json_each(?) j CROSS JOIN terms ON terms.id = j.value"
            entries[["kind", "number"]] = np.fromiter(self.rows(sql, as_json(distinct.tolist())), "i1,f8")[which]
        return entries

    def sources(self) -> dict[Source, int]:
        """How many triples in force each source gives."""
        sql = """SELECT kind, name, count FROM (SELECT source, sum(active) AS count FROM triples GROUP BY source)
            CROSS JOIN sources ON id = source"""
        return {Source(SourceKind(kind), name): count for kind, name, count in self.rows(sql)}

    def is_in_force(self, source: Source) -> bool:
        """Whether scores or a prediction were made, and not withdrawn since."""
        sql = "SELECT 1 FROM inputs WHERE source = (SELECT id FROM sources WHERE kind = ? AND name = ?)"
        return bool(self.value(sql, *source))

    # Images and vectors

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

    def count_with(self, predicate: Term, most: int = -1) -> int:
        """The number of values in force."""
        sql = f"SELECT count(*) FROM (SELECT 1 FROM triples WHERE {_PREDICATE} AND active LIMIT ?)"
        return int(self.value(sql, predicate, most))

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

    def rows_named(self, folded: str) -> list[int]:
        """Of the images whose name holds this text, which is in NFC and case-folded."""
        sql = "SELECT row FROM images CROSS JOIN vectors ON image = id WHERE instr(lookup, ?)"
        return self.values(sql, folded)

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
        origin: str | None = self.value("SELECT made_from FROM vectors WHERE image = ?", image)
        return origin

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
