"""What each source of an export said, and in which revision."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from ontolens.exporting import bookkeeping as book
from ontolens.exporting.history import Written
from ontolens.restoring.nodes import Nodes
from ontolens.storage.records import DERIVED_SOURCES, REMOVABLE_SOURCES, Source, SourceKind
from ontology import namespaces as ns
from ontology.terms import Term, Triple, is_image

_UNASSERTED = (book.DECLARATIONS, SourceKind.INFERENCE)
_PERISHABLE = (*DERIVED_SOURCES, SourceKind.SUGGESTIONS)
_KINDS = "|".join([*REMOVABLE_SOURCES, SourceKind.DEFINITIONS, SourceKind.PLACEMENTS, *_UNASSERTED])


@dataclass(frozen=True)
class Part:
    origin: tuple[Written, Source] | None
    """None for what is inferred or declared."""
    properties: frozenset[Term]
    values: tuple[Term, ...] | None
    """None for all that the subject has."""


class Link(NamedTuple):
    subject: Term
    part: Part
    row: int | None


class Statements:
    """`stored` turns the export's paths into the collection's, and `own_path` is the export's own."""

    def __init__(self, nodes: Nodes, stored: Callable[[str], str], own_path: str) -> None:
        self._nodes, self._data = nodes, nodes.data
        revisions = {node: self._revision(node) for node in nodes.of_kind("Revision")}
        self.revisions = sorted(revisions.values())
        self.latest = nodes.link(book.EXPORT, book.GENERATED_BY, revisions)
        sources = {node: self._source(node, stored) for node in nodes.of_kind("Source")}
        self.inputs = {source: nodes.all(node, "madeFrom") for node, source in sources.items() if source}
        parts = {node: self._part(node, sources, revisions) for node in nodes.of_kind("Part")}
        self.links: dict[tuple[Written, Source], list[Link]] = defaultdict(list)
        self.unclaimed: list[Triple] = []
        """What no source said but the file itself, such as a class that was added in Protégé."""
        self._own = Source(SourceKind.RDF, own_path)
        self._checksums: Counter[Source] = Counter()
        self._claim_all(parts)
        for node, source in sources.items():
            if source and source != self._own and nodes.whole(node, "checksum") != self._checksums[source]:
                raise nodes.fault(f"the values from {nodes.text(node, 'name', default=source.shown)} were changed")
        for _, source in self.links:
            if source.kind in _PERISHABLE and not self.inputs[source] and self._has_image_values(source):
                raise nodes.fault(f"{source.shown} has no olx:madeFrom")
        del self._nodes

    def _has_image_values(self, source: Source) -> bool:
        links = (link for (_, its_source), each in self.links.items() if its_source == source for link in each)
        return any(is_image(link.subject) for link in links)

    def _revision(self, node: Term) -> Written:
        time = self._nodes.value(node, book.ENDED_AT, lambda value: isinstance(value, datetime))
        return Written(
            self._nodes.whole(node, "number"), self._nodes.text(node, "token", "[0-9a-f]{16}"), time.isoformat()
        )

    def _source(self, node: Term, stored: Callable[[str], str]) -> Source | None:
        kind, name = self._nodes.text(node, "kind", _KINDS), self._nodes.text(node, "name", default="")
        return (
            None
            if kind in _UNASSERTED
            else Source(SourceKind(kind), stored(name) if kind in book.FILE_SOURCES else name)
        )

    def _part(self, node: Term, sources: dict[Term, Source | None], revisions: dict[Term, Written]) -> Part:
        nodes = self._nodes
        source, properties = nodes.link(node, book.DERIVED_FROM, sources), frozenset(nodes.all(node, "property"))
        value = nodes.optional(node, "value")
        values = (value,) if value else () if nodes.value(node, "clears", lambda each: each is True, False) else None
        is_refused = any(each[0] != "<" or each in ns.SET_BY_ADD for each in properties) or value == ns.IMAGE
        if not properties or (source and is_refused) or not (source or value):
            raise nodes.fault(f"{node} says nothing, or what only `add` can set")
        return Part(source and (nodes.link(node, book.GENERATED_BY, revisions), source), properties, values)

    def _claim_all(self, parts: dict[Term, Part]) -> None:
        nodes, linked = self._nodes, dict[Term, list[Link]]()
        for subject in nodes.facts:
            for target in nodes.all(subject, "saidIn"):
                part = parts.get(target) or nodes.link(target, book.DERIVED_FROM, parts)
                row = None if target in parts else nodes.whole(target, "row")
                linked.setdefault(subject, []).append(Link(subject, part, row))
        for subject, links in linked.items():
            self._drop_unasserted(subject, links)
        # What the export's own path said before it was overwritten is again what that file says.
        waiting = {
            subject: kept
            for subject, links in linked.items()
            if (kept := [link for link in links if link.part.origin and link.part.origin[1] != self._own])
        }
        claimed = set(waiting)
        while waiting:
            for blank, origin in self._claim(*waiting.popitem()):
                if blank not in claimed:
                    claimed.add(blank)
                    properties = frozenset(each[1] for each in self._data.get(blank, ())).difference(ns.SET_BY_ADD)
                    waiting[blank] = [Link(blank, Part(origin, properties, None), None)]
        self.unclaimed += [
            each for subject, triples in self._data.items() if subject not in claimed for each in triples
        ]

    def _drop_unasserted(self, subject: Term, links: list[Link]) -> None:
        parts = [link.part for link in links if not link.part.origin]
        if marked := {(subject, prop, *part.values) for part in parts for prop in part.properties if part.values}:
            self._data[subject] = [each for each in self._data.get(subject, ()) if each not in marked]

    def _claim(self, subject: Term, links: list[Link]) -> Iterator[tuple[Term, tuple[Written, Source]]]:
        """Gives the blank nodes that the subject refers to, each with where it came from."""
        present = set(self._data.get(subject, ()))
        left = set(present)
        for link in links:
            assert link.part.origin
            self.links[link.part.origin].append(link)
            for prop, values in self.said(link).items():
                for value in values:
                    if (triple := (subject, prop, value)) in present:
                        left.discard(triple)
                        self._checksums[link.part.origin[1]] += book.checksum(*triple)
                    if value[0] == "_":
                        yield value, link.part.origin
        self.unclaimed += sorted(left)

    def subjects(self) -> list[Term]:
        """In the order of the file."""
        return list(self._data)

    def said(self, link: Link) -> dict[Term, set[Term]]:
        """The values of each property. An empty set says that there is none."""
        part = link.part
        if part.values is not None:
            return {prop: set(part.values) for prop in part.properties}
        found = defaultdict(set)
        for _, prop, value in self._data.get(link.subject, ()):
            if prop in part.properties:
                found[prop].add(value)
        return found
