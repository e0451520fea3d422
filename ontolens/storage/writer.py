"""Changes to the database. Each write raises the revision, logs what changed and brings inference up to date."""

import json
import secrets
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pyroaring import BitMap

from ontolens.batches import batched
from ontolens.storage.derived import Derived
from ontolens.storage.geometry import geometry_nodes, is_geometry, place_triples
from ontolens.storage.inferring import Inference
from ontolens.storage.inserting import insert
from ontolens.storage.marks import MARKED_IMAGES, MarkBook
from ontolens.storage.queries import IN_LIST, as_json
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord, Source, SourceKind, VectorRecord, lookup_key, without_suffix
from ontolens.storage.statements import Lines, Outcome, Said, Statements
from ontology import namespaces as ns
from ontology import terms
from ontology.terms import Kind, Term, Triple

JUDGED_IMAGES = f"SELECT left_image FROM judgments UNION SELECT right_image FROM judgments UNION {MARKED_IMAGES}"

_MOST_REMEMBERED_TERMS = 100_000


class Writer(Reader):
    def __init__(self, connection: sqlite3.Connection, root: Path, base: Path | None) -> None:
        super().__init__(connection, root, base)
        self.is_abandoned = False
        self._number = self.revision().number + 1
        self._changes_before = connection.total_changes
        self._ids: dict[Term, int] = {}
        self._statements = Statements(self, self._number)
        self._derived = Derived(self, self._statements)

    @property
    def touched(self) -> BitMap:
        """The subjects that this write has changed so far."""
        return self._statements.touched

    def schema_token(self) -> str:
        sql = f"SELECT 1 FROM json_each(?) j CROSS JOIN terms ON terms.id = j.value WHERE kind = {Kind.RESOURCE}"
        has_changed = any(self.value(sql, as_json(batch)) for batch in batched(self.touched))
        return "" if has_changed else super().schema_token()

    def abandon(self) -> None:
        """Have the transaction rolled back."""
        self.is_abandoned = True

    def set_setting(self, key: str, value: Any) -> None:
        if self.setting(key) != value:
            self.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, json.dumps(value))

    # Triples

    def intern(self, term: Term) -> int:
        return self._ids.get(term) or self.intern_all([term])[term]

    def intern_all(self, wanted: Iterable[Term]) -> Mapping[Term, int]:
        """The ids of these terms, among others. New terms are numbered in the order given."""
        distinct = dict.fromkeys(wanted)
        if len(self._ids) > _MOST_REMEMBERED_TERMS:
            self._ids = {}  # A new one, since a caller may still hold the last.
        for batch in batched([term for term in distinct if term not in self._ids]):
            self._store_terms(batch)
        return self._ids

    def _store_terms(self, batch: list[Term]) -> None:
        sql = "SELECT j.key, terms.id FROM json_each(?) j CROSS JOIN terms ON text = j.value"
        self._ids.update((batch[place], number) for place, number in self.rows(sql, as_json(batch)))
        if new := [term for term in batch if term not in self._ids]:
            numbered = list(enumerate(new, self.value("SELECT coalesce(max(id), 0) + 1 FROM terms")))
            rows = ((number, term, *_classify(term)) for number, term in numbered)
            insert(self.connection, "INSERT OR FAIL INTO terms", rows)
            self._ids.update((term, number) for number, term in numbered)

    def _known_source(self, source: Source) -> int | None:
        known: int | None = self.value("SELECT id FROM sources WHERE kind = ? AND name = ?", *source)
        return known

    def _source_id(self, source: Source) -> int:
        known = self._known_source(source)
        return int(known or self.rows("INSERT INTO sources (kind, name) VALUES (?, ?)", *source).lastrowid or 0)

    def state(self, source: Source, values: Said, lines: Lines | None = None, *, complete: bool = False) -> Outcome:
        """Set what a source says of each subject and predicate. With `complete`, it says nothing else."""
        return self.state_parts(source, [(values, lines or {})], complete=complete)

    def state_parts(self, source: Source, parts: Iterable[tuple[Said, Lines]], *, complete: bool) -> Outcome:
        """As `state`, with only one part in memory at a time. No subject may be in two of them."""
        has_spoken = self._known_source(source) is not None  # Finding what it said takes a pass over all triples.
        return self._statements.state(self._source_id(source), source.kind, parts, complete and has_spoken)

    def replace(self, source: Source, triples: Iterable[Triple], *, complete: bool = True) -> Outcome:
        """As `state`, from triples."""
        values: dict[tuple[int, int], set[int]] = {}
        for subject, predicate, value in self._as_ids(triples):
            values.setdefault((subject, predicate), set()).add(value)
        return self.state(source, values, complete=complete)

    def add(self, source: Source, triples: Iterable[Triple]) -> None:
        """Add triples that overrule nothing and that nothing overrules."""
        if rows := list(self._as_ids(triples)):
            self._statements.add(self._source_id(source), rows)

    def _as_ids(self, triples: Iterable[Triple]) -> Iterator[tuple[int, int, int]]:
        triples = list(triples)
        ids = self.intern_all(chain.from_iterable(triples))
        return ((ids[subject], ids[predicate], ids[value]) for subject, predicate, value in triples)

    def withdraw(self, source: Source) -> int:
        """Take back all that a source says. Gives the number of values."""
        known = self._known_source(source)
        return self._derived.withdraw(known, source.kind) if known else 0

    def retract(self, source: Source, keys: Iterable[tuple[int, int]]) -> None:
        """Take back what a source says of these subjects and predicates."""
        self._statements.retract(self._source_id(source), source.kind, keys)

    # Metrics, scores and predictions

    def record_inputs(self, source: Source, terms: Iterable[int]) -> None:
        """Have a source withdrawn when one of these images or properties changes."""
        self._derived.record_inputs(self._source_id(source), terms)

    def record_measured(self, images: Iterable[int]) -> None:
        for batch in batched(images):
            self.rows("INSERT OR IGNORE INTO measured SELECT value FROM json_each(?)", as_json(batch))

    def withdraw_stale(self) -> list[Source]:
        """Every write ends with this. To compute a value again in the same write, call it first."""
        return self._derived.withdraw_stale()

    # Images

    def put_images(self, records: Iterable[ImageRecord]) -> list[int]:
        """Store new or changed images, and give their ids. An image keeps its IRI when it is renamed."""
        records = list(records)
        before = self.images_by_id(each.id for each in records)
        earlier = {each.id: (each.picture_key, each.pixel_size) for each in before}
        self._derived.redrawn.update(
            each.id for each in records if each.id and earlier.get(each.id) != (each.picture_key, each.pixel_size)
        )
        # All go first, since renamed images may trade names and paths.
        self.rows(
            "DELETE FROM images WHERE id IN (SELECT value FROM json_each(?))", as_json(each.id for each in records)
        )
        kind, name, path, size, image_class = map(
            self.intern, (ns.TYPE, ns.NAME, ns.FILE_PATH, ns.PIXEL_SIZE, ns.IMAGE)
        )
        numbered = list(zip(ids := self._image_ids(records), records, strict=True))
        rows = ((image, *record[1:], lookup_key(without_suffix(record.name))) for image, record in numbered)
        insert(self.connection, "INSERT OR FAIL INTO images", rows)
        literals = {
            (image, predicate): None if value is None else terms.from_python(value)
            for image, record in numbered
            for predicate, value in ((name, record.name), (path, record.path), (size, record.pixel_size))
            if value is not None or record.id
        }
        id_of = self.intern_all(filter(None, literals.values()))
        values: dict[tuple[int, int], tuple[int, ...]] = {(image, kind): (image_class,) for image in ids}
        values |= {key: (id_of[term],) if term else () for key, term in literals.items()}
        self.state(Source(SourceKind.IMAGES), values)
        locations = {each.id: each.location for each in before}
        moved = [(image, record) for image, record in numbered if record.location != locations.get(image)]
        self._forget_places([image for image, _ in moved if locations.get(image)])
        for batch in batched(moved):
            places = {image: record.place for image, record in batch}
            iris = self.texts(places)
            triples = (each for image, place in places.items() if place for each in place_triples(iris[image], place))
            self.add(Source(SourceKind.IMAGES), triples)
        return ids

    def vacate(self, images: Iterable[int]) -> None:
        """Free the names and paths of images that are about to be put elsewhere, for others to take first."""
        for batch in batched(images):
            self.rows(f"UPDATE images SET name = char(0) || id, path = NULL WHERE id {IN_LIST}", as_json(batch))

    def _forget_places(self, images: list[int]) -> None:
        if images:
            nodes = [node for iri in self.texts(images).values() for node in geometry_nodes(iri)]
            self._statements.forget(self.values(f"SELECT id FROM terms WHERE text {IN_LIST}", as_json(nodes)))
            properties = list(map(self.intern, ns.POSITION))
            self.state(Source(SourceKind.IMAGES), {(image, prop): () for image in images for prop in properties})

    def _image_ids(self, records: Sequence[ImageRecord]) -> list[int]:
        may_return = self.value("SELECT 1 FROM removed")
        known = [record.id or (self._returning_id(record) if may_return else None) for record in records]
        iris = [_iri(record.name) for record, image in zip(records, known, strict=True) if not image]
        new_ids = iter(self._unused_ids(iris, set(filter(None, known))))
        return [image or next(new_ids) for image in known]

    def _returning_id(self, record: ImageRecord) -> int | None:
        """An image that was removed is known again by its content, and gets its judgments and marks back."""
        sql = """SELECT id FROM removed WHERE coalesce(content_hash, name) = ? AND page IS ? AND chip IS ?
            ORDER BY name != ?"""
        image: int | None = self.value(sql, record.content_hash or record.name, record.page, record.chip, record.name)
        if image:
            self.rows("DELETE FROM removed WHERE id = ?", image)
            self._derived.came_or_went.add(image)
        return image

    def _unused_ids(self, iris: list[Term], reserved: set[int]) -> list[int]:
        """An IRI that another image has, or had, gets a number on its end."""

        def taken(ids: list[int]) -> set[int]:
            sql = f"SELECT id FROM (SELECT id FROM images UNION ALL SELECT id FROM removed) WHERE id {IN_LIST}"
            return reserved.intersection(ids).union(self.values(sql, as_json(ids)))

        def numbered(iri: Term) -> int:
            return next(image for copy in count(2) if not taken([image := self.intern(f"{iri[:-1]}?{copy}>")]))

        id_of = self.intern_all(iris)
        clashing = taken([id_of[iri] for iri in iris])
        return [numbered(iri) if id_of[iri] in clashing else id_of[iri] for iri in iris]

    def put_vector(self, image: int, vector: VectorRecord) -> None:
        self.put_vectors({image: vector})

    def put_vectors(self, vectors: Mapping[int, VectorRecord]) -> None:
        """By image. They get their rows in the order given."""
        many = self.connection.executemany
        into = "INSERT OR REPLACE INTO vectors (image, made_from, dark, light, data)"
        insert(self.connection, into, ((image, *vector[:4]) for image, vector in vectors.items()))
        self.rows(f"DELETE FROM extras WHERE image {IN_LIST}", as_json(vectors))
        many(
            "INSERT INTO extras VALUES (?, ?)", ((image, each.extras) for image, each in vectors.items() if each.extras)
        )
        self._derived.redescribed.update(vectors)
        self._statements.touched.update(vectors)

    def remove_images(self, images: Iterable[int]) -> None:
        if ids := list(images):
            sql = f"SELECT id FROM images WHERE id {IN_LIST} AND location IS NOT NULL"
            self._forget_places(self.values(sql, as_json(ids)))
            self._statements.forget(ids)
            self._derived.came_or_went.update(ids)
            self._keep_judgments_of(ids)
            for table, key in (("vectors", "image"), ("extras", "image"), ("images", "id")):
                self.rows(f"DELETE FROM {table} WHERE {key} IN (SELECT value FROM json_each(?))", as_json(ids))

    def _keep_judgments_of(self, leaving: list[int]) -> None:
        """Judgments and marks follow the picture: to a copy that stays, or else they wait for its return."""
        judged = set(self.values(JUDGED_IMAGES))
        heirs, going = {}, set(leaving)
        for image in self.images_by_id(judged & going):
            if staying := [each.id for each in self.copies_of(image) if each.id not in going]:
                heirs[image.id] = staying[0]
            else:
                self.rows("INSERT INTO removed VALUES (?, ?, ?, ?, ?)", image.id, image.name, *image.content)
        for side in ("left_image", "right_image") if heirs else ():
            sql = f"UPDATE judgments SET {side} = j.value FROM json_each(?) j WHERE {side} = CAST(j.key AS INTEGER)"
            self.rows(sql, json.dumps(heirs))
        MarkBook(self).pass_on(heirs)

    # The end of a write

    def finish(self, action: str, last_step: Callable[["Writer"], None]) -> None:
        if self.connection.total_changes == self._changes_before:
            return
        self.withdraw_stale()
        last_step(self)
        if self._statements.has_withdrawn:
            self._drop_unused_definitions()
        Inference(self, self._statements, self._source_id(Source(SourceKind.INFERENCE)), self.intern).run()
        for batch in batched(self.touched):
            self.rows("INSERT OR REPLACE INTO changes SELECT value, ? FROM json_each(?)", self._number, as_json(batch))
        row_count = (self.value("SELECT seq FROM sqlite_sequence WHERE name = 'vectors'") or 0) + 1
        now = datetime.now(UTC).isoformat(timespec="seconds")
        self.rows(
            "INSERT INTO revisions VALUES (?, ?, ?, ?, ?)", self._number, secrets.token_hex(8), action, now, row_count
        )

    def _drop_unused_definitions(self) -> None:
        """A term that a table made, perhaps from a typing error, goes once nothing refers to it."""
        sql = f"""SELECT subject FROM terms CROSS JOIN triples ON subject = id
            WHERE kind = {Kind.RESOURCE} AND source != ?2 GROUP BY subject
            HAVING min(source = ?1) AND subject NOT IN predicates AND NOT EXISTS (SELECT 1 FROM triples uses
                WHERE uses.predicate IN predicates AND uses.object = triples.subject AND uses.source != ?2)"""
        sources = [self._source_id(Source(kind)) for kind in (SourceKind.DEFINITIONS, SourceKind.INFERENCE)]
        while unused := self.values(sql, *sources):
            self._statements.forget(unused)


def _classify(term: Term) -> tuple[Kind, float | None]:
    """A geometry counts as no resource, which keeps it out of the lexicon and out of inference."""
    return (Kind.OTHER, None) if is_geometry(term) else terms.classify(term)


def _iri(name: str) -> Term:
    # Dots alone are escaped too, or RDF tools would take ".." for a step up.
    path = "/".join(quote(part) if part.strip(".") else part.replace(".", "%2E") for part in name.split("/"))
    return f"<{ns.IMAGES}{path}>"
