"""Which source said each value, in which row and revision.

A subject points to parts, which many subjects share. A part names the properties whose values all came
from its source, and spells out a value only where sources differ.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from ontolens.exporting import bookkeeping as book
from ontolens.exporting.bookkeeping import described, node, olx
from ontolens.exporting.history import history
from ontolens.storage.reader import Reader
from ontolens.storage.records import SourceKind
from ontology import namespaces as ns
from ontology import terms
from ontology.terms import Term, Triple

_STATEMENTS = f"""SELECT s.text, p.text, o.text, source, revision, line, active FROM triples
    CROSS JOIN terms s ON s.id = subject CROSS JOIN terms p ON p.id = predicate LEFT JOIN terms o ON o.id = object
    WHERE source IS NOT (SELECT id FROM sources WHERE kind = '{SourceKind.INFERENCE}') ORDER BY subject, predicate"""
_NESTED_BLANKS = f"""SELECT text FROM terms WHERE text >= '_:' AND text < '_;' AND EXISTS (
    SELECT 1 FROM triples WHERE predicate IN predicates AND object = terms.id AND active
    AND source IN (SELECT id FROM sources WHERE kind = '{SourceKind.RDF}'))"""
_NO_VALUE = ""

_Statement = tuple[Term, Term, Term | None, int, int, int | None, bool]


class _Part(NamedTuple):
    source: int | str
    revision: int | None
    properties: tuple[Term, ...]
    value: Term | None = None


class Provenance:
    """`relative` turns a stored path into the export's."""

    def __init__(self, reader: Reader, relative: Callable[[str], str]) -> None:
        self._reader = reader
        self._relative = relative
        self._sources = {row[0]: row[1:] for row in reader.rows("SELECT id, kind, name FROM sources")}
        self._built_in = {
            number for number, (kind, _) in self._sources.items() if kind in (SourceKind.VOCABULARY, SourceKind.IMAGES)
        }
        self._nested = set(reader.values(_NESTED_BLANKS))
        self._parts: dict[_Part, int] = {}
        self._checksums: Counter[int] = Counter()

    def asserted(self) -> Iterator[Triple]:
        """Each subject's triples, and then where they came from."""
        for subject, statements in groupby(self._reader.rows(_STATEMENTS), itemgetter(0)):
            whole: dict[tuple[int, int, int | None], list[Term]] = defaultdict(list)
            single: list[tuple[_Part, int | None]] = []
            for predicate, group in groupby(statements, itemgetter(1)):
                said: list[_Statement] = list(group)
                values = dict.fromkeys(each[2] for each in said if each[6] and each[2])
                for value in values:
                    yield subject, predicate, self._path(value) if predicate == ns.FILE_PATH else value
                if predicate == ns.TYPE:
                    values.pop(ns.IMAGE, None)
                by_origin = defaultdict(list)
                for _, _, given, source, revision, line, _ in said:
                    if source not in self._built_in:
                        by_origin[source, revision, line].append(given)
                        if given in values:
                            self._checksums[source] += book.checksum(subject, predicate, str(given))
                for origin, own in by_origin.items():
                    if values.keys() == set(own):
                        whole[origin].append(predicate)
                    else:
                        single += [(_Part(*origin[:2], (predicate,), each or _NO_VALUE), origin[2]) for each in own]
            if subject not in self._nested:  # A class expression comes from where its axiom does.
                parts = [(_Part(*origin[:2], tuple(properties)), origin[2]) for origin, properties in whole.items()]
                yield from self._links(subject, parts + single)

    def _path(self, literal: Term) -> Term:
        return terms.text(self._relative(terms.lexical(literal)))

    def marked(self, kind: str, triples: Iterable[Triple]) -> Iterator[Triple]:
        """Triples that the collection does not assert, each with the mark by which an import drops it."""
        for subject, predicate, value in triples:
            yield subject, predicate, value
            yield from self._links(subject, [(_Part(kind, None, (predicate,), value), None)])

    def _links(self, subject: Term, parts: list[tuple[_Part, int | None]]) -> Iterator[Triple]:
        rows = []
        for part, line in parts:
            number = self._parts.setdefault(part, len(self._parts) + 1)
            link = node("part", number) if line is None else node("row", f"{number}-{line}")
            yield subject, olx("saidIn"), link
            if line is not None:
                rows += [(link, book.DERIVED_FROM, node("part", number)), *described(link, None, row=line)]
        yield from rows

    def sources(self) -> Iterator[Triple]:
        """The parts that were pointed to, with their sources and revisions. This comes last."""
        for part, number in self._parts.items():
            yield from _described_part(node("part", number), part)
        used = {part.source for part in self._parts} | set(self._reader.values("SELECT DISTINCT source FROM inputs"))
        for source in sorted(used, key=str):
            yield from self._described_source(source)
        latest = self._reader.revision().number
        wanted = {1, latest, *(part.revision for part in self._parts)}
        for number, token, time in history(self._reader):
            if number in wanted:
                yield from described(node("revision", number), "Revision", number=number, token=token)
                yield node("revision", number), book.ENDED_AT, terms.typed(time, "dateTime")
        yield book.EXPORT, book.GENERATED_BY, node("revision", latest)

    def _described_source(self, source: int | str) -> Iterator[Triple]:
        subject = node("source", source)
        if isinstance(source, str):
            yield from described(subject, "Source", kind=source)
            return
        kind, name = self._sources[source]
        name = self._relative(name) if kind in book.FILE_SOURCES else name
        yield from described(subject, "Source", kind=kind, name=name, checksum=self._checksums[source])
        inputs = "image FROM measured" if kind == SourceKind.METRICS else f"term FROM inputs WHERE source = {source}"
        for (term,) in self._reader.rows(f"SELECT text FROM terms WHERE id IN (SELECT {inputs})"):
            yield subject, olx("madeFrom"), term


def _described_part(subject: Term, part: _Part) -> Iterator[Triple]:
    yield from described(subject, "Part", clears=part.value == _NO_VALUE or None)
    yield subject, book.DERIVED_FROM, node("source", part.source)
    if part.revision is not None:
        yield subject, book.GENERATED_BY, node("revision", part.revision)
    for prop in part.properties:
        yield subject, olx("property"), prop
    if part.value:
        yield subject, olx("value"), part.value
