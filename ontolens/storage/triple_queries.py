"""What the database says of terms and triples."""

import json
from collections.abc import Iterable, Iterator

import numpy as np

from ontolens.storage.latest import Latest
from ontolens.storage.queries import Queries, as_json
from ontolens.storage.records import Source, SourceKind
from ontology.hierarchy import HIERARCHY_PREDICATES, Hierarchy
from ontology.lexicon import Lexicon
from ontology.namespaces import FILE_PATH, GEOMETRIES, GEOMETRY_PROPERTIES, IMAGE, NAME, PREFIXES
from ontology.terms import Kind, Term, Triple

RESOURCES = f"SELECT id FROM terms WHERE kind = {Kind.RESOURCE}"
COLUMN_ENTRY = np.dtype([("image", "<i4"), ("row", "<i4"), ("value", "<i4"), ("kind", "i1"), ("number", "<f8")])

_AS_TEXT = "CROSS JOIN terms p ON p.id = predicate CROSS JOIN terms o ON o.id = object"
_ASSERTED = f"source IS NOT (SELECT id FROM sources WHERE kind = '{SourceKind.INFERENCE}')"
_NOT_FROM = "source IS NOT (SELECT id FROM sources WHERE kind = ? AND name = ?)"
_PREDICATE = "predicate = (SELECT id FROM terms WHERE text = ?)"
_ANNOTATIONS = f"""SELECT subject, p.text, o.text FROM json_each(?) j CROSS JOIN triples ON subject = j.value {_AS_TEXT}
    WHERE active AND {_ASSERTED} AND object IS NOT (SELECT id FROM terms WHERE text = '{IMAGE}')
    AND predicate IS NOT (SELECT id FROM terms WHERE text = '{NAME}')
    AND predicate IS NOT (SELECT id FROM terms WHERE text = '{FILE_PATH}')
    AND o.text NOT GLOB '<{GEOMETRIES}*'"""
_INFERRED_ANNOTATIONS = _ANNOTATIONS.replace(_ASSERTED, f"NOT {_ASSERTED}")

_lexicon = Latest[Lexicon]()


class TripleQueries(Queries):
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

    def count_with(self, predicate: Term, most: int = -1) -> int:
        """The number of values in force."""
        sql = f"SELECT count(*) FROM (SELECT 1 FROM triples WHERE {_PREDICATE} AND active LIMIT ?)"
        return int(self.value(sql, predicate, most))
