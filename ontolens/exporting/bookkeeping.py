"""The `olx:` vocabulary, in which an RDF export holds all that is not one of the collection's triples."""

from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from zlib import crc32

from ontolens.storage.records import SourceKind
from ontology import namespaces as ns
from ontology import terms
from ontology.rdf_files import read_rdf
from ontology.terms import Term, Triple

FORMAT = 1
OLX = "urn:ontolens:export#"
NODES = "urn:ontolens:export/"
EXPORT = f"<{NODES}collection>"

DERIVED_FROM = f"<{ns.PREFIXES['prov']}wasDerivedFrom>"
GENERATED_BY = f"<{ns.PREFIXES['prov']}wasGeneratedBy>"
ENDED_AT = f"<{ns.PREFIXES['prov']}endedAtTime>"
ENTITY = f"<{ns.PREFIXES['prov']}Entity>"
ACTIVITY = f"<{ns.PREFIXES['prov']}Activity>"
PROV_DECLARATIONS = (
    (DERIVED_FROM, ns.TYPE, ns.OBJECT_PROPERTY),
    (GENERATED_BY, ns.TYPE, ns.OBJECT_PROPERTY),
    (ENDED_AT, ns.TYPE, ns.DATATYPE_PROPERTY),
    (ENTITY, ns.TYPE, ns.CLASS),
    (ACTIVITY, ns.TYPE, ns.CLASS),
)

DECLARATIONS = "declarations"  # The kind of source of those that an export adds for OWL tools.
FILE_SOURCES = (SourceKind.TABLE, SourceKind.EXPORT, SourceKind.RDF)


@cache
def olx(name: str) -> Term:
    return f"<{OLX}{name}>"


def node(kind: str, number: int | str) -> Term:
    return f"<{NODES}{kind}/{number}>"


def described(subject: Term, kind: str | None, /, **facts: object) -> Iterator[Triple]:
    """A node's class and literal values. None and empty text are left out."""
    if kind:
        yield subject, ns.TYPE, olx(kind)
    for name, value in facts.items():
        if value is not None and value != "":
            yield subject, olx(name), _literal(value)


_literal = lru_cache(1024, typed=True)(terms.from_python)


def definitions() -> Iterator[Triple]:
    yield from read_rdf(Path(__file__).with_suffix(".ttl")).triples
    for kind in ("Export", "Source", "Part", "Sheet"):
        yield olx(kind), ns.SUBCLASS_OF, ENTITY
    yield olx("Revision"), ns.SUBCLASS_OF, ACTIVITY


def checksum(subject: Term, predicate: Term, value: Term) -> int:
    """Blind to what other tools change in saving: blank nodes, the spelling of numbers, declared individuals."""
    if subject[0] == "_" or value == ns.NAMED_INDIVIDUAL:
        return 0
    return crc32(f"{subject}{predicate}{_meaning(value)}".encode())


@lru_cache(65_536)
def _meaning(value: Term) -> str:
    if not terms.is_literal(value):
        return "_" if value[0] == "_" else value
    return value.lower() if value[-1] != ">" and value[-1] != '"' else repr(terms.to_python(value))
