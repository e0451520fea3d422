"""Changes to the database. Each write raises the revision, logs what changed and brings inference up to date."""

import json
import secrets
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ontolens.storage.derived import Derived
from ontolens.storage.inferring import Inference
from ontolens.storage.marks import MARKED_IMAGES, MarkBook
from ontolens.storage.reader import Reader, as_json
from ontolens.storage.records import ImageRecord, Source, SourceKind, VectorRecord, lookup_key, without_suffix
from ontolens.storage.statements import Lines, Outcome, Statements
from ontology import namespaces as ns
from ontology import terms
from ontology.terms import Kind, Term, Triple

JUDGED_IMAGES = f"SELECT left_image FROM judgments UNION SELECT right_image FROM judgments UNION {MARKED_IMAGES}"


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
    def touched(self) -> set[int]:
        """The subjects that this write has changed so far."""
        return self._statements.touched

    def schema_token(self) -> str:
        sql = f"SELECT 1 FROM json_each(?) j CROSS JOIN terms ON terms.id = j.value WHERE kind = {Kind.RESOURCE}"
        return "" if self.value(sql, as_json(self.touched)) else super().schema_token()

    def abandon(self) -> None:
        """Have the transaction rolled back."""
        self.is_abandoned = True

    def set_setting(self, key: str, value: Any) -> None:
        if self.setting(key) != value:
            self.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, json.dumps(value))

    # Triples

    def intern(self, term: Term) -> int:
        if term not in self._ids:
            sql = "INSERT INTO terms (text, kind, number) VALUES (?, ?, ?)"
            self._ids[term] = self.term_id(term) or self.rows(sql, term, *terms.classify(term)).lastrowid or 0
        return self._ids[term]

    def _source_id(self, source: Source) -> int:
        known = self.value("SELECT id FROM sources WHERE kind = ? AND name = ?", *source)
        return int(known or self.rows("INSERT INTO sources (kind, name) VALUES (?, ?)", *source).lastrowid or 0)

    def state(
        self,
        source: Source,
        values: Mapping[tuple[int, int], frozenset[int]],
        lines: Lines | None = None,
        *,
        complete: bool = False,
    ) -> Outcome:
        """Set what a source says of each subject and predicate. With `complete`, it says nothing else."""
        return self._statements.state(self._source_id(source), source.kind, values, lines or {}, complete)

    def replace(self, source: Source, triples: Iterable[Triple], *, complete: bool = True) -> Outcome:
        """As `state`, from triples."""
        values: dict[tuple[int, int], set[int]] = {}
        for subject, predicate, value in triples:
            values.setdefault((self.intern(subject), self.intern(predicate)), set()).add(self.intern(value))
        return self.state(source, {key: frozenset(ids) for key, ids in values.items()}, complete=complete)

    def add(self, source: Source, triples: Iterable[Triple]) -> None:
        """Add triples that overrule nothing and that nothing overrules."""
        rows = [tuple(map(self.intern, triple)) for triple in triples]
        if rows:
            self._statements.add(self._source_id(source), rows)

    def withdraw(self, source: Source) -> int:
        """Take back all that a source says. Gives the number of values."""
        return self._derived.withdraw(self._source_id(source), source.kind)

    # Metrics, scores and predictions

    def record_inputs(self, source: Source, terms: Iterable[int]) -> None:
        """Have a source withdrawn when one of these images or properties changes."""
        self._derived.record_inputs(self._source_id(source), terms)

    def record_measured(self, images: Iterable[int]) -> None:
        self.rows("INSERT OR IGNORE INTO measured SELECT value FROM json_each(?)", as_json(images))

    def withdraw_stale(self) -> list[Source]:
        """Every write ends with this. To compute a value again in the same write, call it first."""
        return self._derived.withdraw_stale()

    # Images

    def put_images(self, records: Iterable[ImageRecord]) -> list[int]:
        """Store new or changed images, and give their ids. An image keeps its IRI when it is renamed."""
        ids, values, records = [], {}, list(records)
        earlier = {
            each.id: (each.picture_key, each.pixel_size) for each in self.images_by_id(each.id for each in records)
        }
        self._derived.redrawn.update(
            each.id for each in records if each.id and earlier.get(each.id) != (each.picture_key, each.pixel_size)
        )
        # All go first, since renamed images may trade names and paths.
        self.rows(
            "DELETE FROM images WHERE id IN (SELECT value FROM json_each(?))", as_json(each.id for each in records)
        )
        kept = {record.id for record in records}
        kind, name, path, size = map(self.intern, (ns.TYPE, ns.NAME, ns.FILE_PATH, ns.PIXEL_SIZE))
        is_image = frozenset([self.intern(ns.IMAGE)])
        for record in records:
            image = record.id or self._returning_id(record) or self._new_image_id(record.name, kept)
            row = (image, *record[1:], lookup_key(without_suffix(record.name)))
            self.rows(f"INSERT INTO images VALUES ({', '.join('?' * len(row))})", *row)
            values[image, kind] = is_image
            for predicate, value in ((name, record.name), (path, record.path), (size, record.pixel_size)):
                if value is not None or record.id:
                    values[image, predicate] = frozenset(
                        [] if value is None else [self.intern(terms.from_python(value))]
                    )
            ids.append(image)
        self.state(Source(SourceKind.IMAGES), values)
        return ids

    def _returning_id(self, record: ImageRecord) -> int | None:
        """An image that was removed is known again by its content, and gets its judgments and marks back."""
        sql = "SELECT id FROM removed WHERE coalesce(content_hash, name) = ? AND page IS ? ORDER BY name != ?"
        image: int | None = self.value(sql, record.content_hash or record.name, record.page, record.name)
        if image:
            self.rows("DELETE FROM removed WHERE id = ?", image)
            self._derived.came_or_went.add(image)
        return image

    def _new_image_id(self, name: str, kept: set[int]) -> int:
        # Dots alone are escaped too, or RDF tools would take ".." for a step up.
        path = "/".join(quote(part) if part.strip(".") else part.replace(".", "%2E") for part in name.split("/"))
        image, copy = self.intern(f"<{ns.IMAGES}{path}>"), 1
        taken = "SELECT 1 FROM images WHERE id = ?1 UNION ALL SELECT 1 FROM removed WHERE id = ?1"
        while image in kept or self.value(taken, image):
            copy += 1
            image = self.intern(f"<{ns.IMAGES}{path}?{copy}>")
        return image

    def put_vector(self, image: int, vector: VectorRecord) -> None:
        sql = "INSERT OR REPLACE INTO vectors (image, made_from, dark, light, data) VALUES (?, ?, ?, ?, ?)"
        self.rows(sql, image, *vector[:4])
        if vector.extras:
            self.rows("INSERT OR REPLACE INTO extras VALUES (?, ?)", image, vector.extras)
        else:
            self.rows("DELETE FROM extras WHERE image = ?", image)
        self._derived.redescribed.add(image)
        self._statements.touched.add(image)

    def remove_images(self, images: Iterable[int]) -> None:
        if ids := list(images):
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
            copies = self.images_with_content(image.content_hash) if image.content_hash else []
            if staying := [each.id for each in copies if each.page == image.page and each.id not in going]:
                heirs[image.id] = staying[0]
            else:
                row = (image.id, image.name, image.content_hash, image.page)
                self.rows("INSERT INTO removed VALUES (?, ?, ?, ?)", *row)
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
        touched = as_json(sorted(self._statements.touched))
        self.rows("INSERT OR REPLACE INTO changes SELECT value, ? FROM json_each(?)", self._number, touched)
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
