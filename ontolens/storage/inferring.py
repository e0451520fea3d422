"""Keeping the inferred triples in step with the asserted ones, by redoing only what a write concerns."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from pyroaring import BitMap

from ontolens.batches import batched
from ontolens.storage.latest import Latest
from ontolens.storage.queries import IN_LIST, as_json
from ontolens.storage.reader import Reader
from ontolens.storage.statements import Statements
from ontolens.storage.triple_queries import RESOURCES
from ontology.namespaces import SAME_AS
from ontology.reasoning.core import Core, Joins
from ontology.terms import Kind, Term, Triple

_Row = tuple[int, int, int]

_REFERRING = f"SELECT subject, predicate, object FROM triples WHERE predicate {IN_LIST} AND object {IN_LIST}"

_core = Latest[Core]()


def current_core(reader: Reader) -> Core:
    return _core.under(reader.schema_token(), lambda: _load(reader, _core_images(reader)))


def _core_images(reader: Reader) -> list[int]:
    return reader.values("SELECT id FROM core CROSS JOIN images USING (id)")


def _load(reader: Reader, images: Iterable[int]) -> Core:
    def triples_of(some: set[Term]) -> Iterable[Triple]:
        return reader.triples(filter(None, map(reader.term_id, some)), inferred=False)

    same = reader.asserted(SAME_AS)
    subjects = reader.texts(same)
    links = [(subjects[image], SAME_AS, value) for image, values in same.items() for value in values]
    return Core(
        [*reader.triples(reader.resource_ids(), inferred=False), *links], reader.texts(images).values(), triples_of
    )


class Inference:
    """See `ontology.reasoning.core` for the core and the leaves."""

    def __init__(self, reader: Reader, statements: Statements, source: int, intern: Callable[[Term], int]) -> None:
        self._reader, self._statements, self._source, self._intern = reader, statements, source, intern
        self._members = BitMap(_core_images(reader))
        self._are_rules_new = False

    def run(self) -> None:
        reader, touched = self._reader, self._statements.touched
        leaves = reader.image_ids(touched)
        in_core = f"""SELECT 1 FROM json_each(?) j CROSS JOIN terms ON terms.id = j.value WHERE kind = {Kind.RESOURCE}
            OR terms.id IN (SELECT id FROM core)"""
        is_core_stale = any(reader.value(in_core, as_json(batch)) for batch in batched(touched))
        is_core_stale |= any(image in leaves for image in reader.asserted(SAME_AS))
        if not (is_core_stale or leaves):
            return
        core = self._renew_core(leaves) if is_core_stale else current_core(reader)
        tried = set[object]([None])
        while outside := leaves - self._members:
            joining: dict[object, list[int]] = defaultdict(list)
            for batch in batched(outside):
                self._renew_leaves(core, batch, joining)
            if not joining:
                return
            for cause, images in joining.items():  # Where one image did not do for the others, they all join.
                self._members.update(images if cause in tried else images[:1])
            tried.update(joining)
            leaves = BitMap(image for images in joining.values() for image in images)
            core = self._renew_core(leaves)

    def _renew_core(self, leaves: BitMap) -> Core:
        """Adds to `leaves` those that the change concerns."""
        reader, stored = self._reader, self._reader.setting("reasoning", {})
        core = _load(reader, self._members)
        self._members = BitMap(map(self._intern, core.images))
        fingerprints = core.fingerprints()
        general = core.general_fingerprint(fingerprints)
        now = dict(zip(self._ids(fingerprints), fingerprints.values(), strict=True))
        changed = {term for term, _ in now.items() ^ set(reader.rows("SELECT id, fingerprint FROM core"))}
        reader.rows(f"DELETE FROM core WHERE id {IN_LIST}", as_json(changed))
        reader.connection.executemany(
            "INSERT INTO core VALUES (?, ?)", ((each, now[each]) for each in changed & now.keys())
        )
        self._are_rules_new |= general != stored.get("rules")
        leaves.update(
            reader.image_ids(self._statements.referring_to(changed) if general == stored.get("rules") else None)
        )

        sql = f"""SELECT subject, predicate, object FROM ({RESOURCES} UNION ALL SELECT value FROM json_each(?1)) own
            CROSS JOIN triples ON subject = own.id WHERE source = ?2
            AND (object NOT IN (SELECT id FROM images) OR object IN (SELECT value FROM json_each(?1)))"""
        old = set(reader.rows(sql, as_json(self._members), self._source))
        self._replace(old, {(self._intern(s), self._intern(p), self._intern(o)) for s, p, o in core.inferred})
        token = secrets.token_hex(8)
        reader.rows(
            "INSERT OR REPLACE INTO settings VALUES ('reasoning', json_object('token', ?, 'rules', ?))", token, general
        )
        return _core.under(token, lambda: core)

    def _ids(self, terms: Iterable[Term]) -> list[int]:
        return list(map(self._intern, terms))

    def _renew_leaves(self, core: Core, images: list[int], joining: dict[object, list[int]]) -> None:
        reader, chosen = self._reader, as_json(images)
        sql = f"""SELECT subject, predicate, object, source = ?2 FROM json_each(?1) j
            CROSS JOIN triples NOT INDEXED ON subject = j.value CROSS JOIN terms ON terms.id = object
            WHERE active AND (source = ?2 OR kind <= {Kind.IMAGE} OR +predicate IN (SELECT value FROM json_each(?3)))"""
        asserted: dict[int, list[tuple[int, int]]] = {image: [] for image in images}
        old = set[_Row]()
        for image, predicate, value, is_inferred in reader.rows(
            sql, chosen, self._source, as_json(self._ids(core.data_properties))
        ):
            if is_inferred:
                old.add((image, predicate, value))
            else:
                asserted[image].append((predicate, value))
        mirrored = reader.values("SELECT id FROM predicates") if self._are_rules_new else self._ids(core.mirrored)
        old.update(reader.rows(f"{_REFERRING} AND source = ?", as_json(mirrored), chosen, self._source))
        text = reader.texts({each for pairs in asserted.values() for pair in pairs for each in pair})

        @cache
        def conclude(pairs: tuple[tuple[int, int], ...]) -> list[tuple[bool, int, int]] | Joins:
            found = core.conclude([(text[predicate], text[value]) for predicate, value in pairs])
            if isinstance(found, Joins):
                return found
            return [
                (role[0] == "^", self._intern(role.removeprefix("^")), self._intern(value)) for role, value in found
            ]

        new = set[_Row]()
        for image, pairs in asserted.items():
            if isinstance(found := conclude(tuple(pairs)), Joins):
                joining[found.cause].append(image)
            else:
                new.update((value, prop, image) if is_back else (image, prop, value) for is_back, prop, value in found)
        self._replace(old, new)

    def _replace(self, old: set[_Row], new: set[_Row]) -> None:
        self._statements.drop(self._source, old - new)
        self._statements.add(self._source, sorted(new - old))
