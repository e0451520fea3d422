"""Reading and writing RDF files. Nothing here reaches the network."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

import pyoxigraph
from pyoxigraph import RdfFormat

from ontology.errors import OntologyError
from ontology.namespaces import PREFIXES
from ontology.terms import Term, Triple, lexical

FORMATS = {
    ".ttl": RdfFormat.TURTLE,
    ".nt": RdfFormat.N_TRIPLES,
    ".rdf": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
    ".xml": RdfFormat.RDF_XML,
    ".jsonld": RdfFormat.JSON_LD,
}

_XML_NAME_AT_END = re.compile(r"[^\W\d][\w.-]*>$")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class RdfFile:
    triples: list[Triple]
    prefixes: dict[str, str]


def read_rdf(path: Path, blank_prefix: str = "b") -> RdfFile:
    """A file's triples. Blank nodes are numbered in order, so an unchanged file reads the same again."""
    blanks: dict[pyoxigraph.BlankNode, Term] = {}

    def term(node: object) -> Term:
        if isinstance(node, pyoxigraph.BlankNode):
            return blanks.setdefault(node, f"_:{blank_prefix}{len(blanks)}")
        if isinstance(node, pyoxigraph.Triple):
            raise SyntaxError("RDF 1.2 triple terms are not supported")
        return str(node)

    try:
        content, syntax, prefixes = _content(path)
        parser = pyoxigraph.parse(content, syntax, base_iri=path.resolve().as_uri())
        triples = [(term(quad.subject), str(quad.predicate), term(quad.object)) for quad in parser]
    except (SyntaxError, UnicodeDecodeError) as error:
        raise OntologyError(f"{path} cannot be read as RDF: {_located(error)}") from error
    return RdfFile(triples, prefixes | parser.prefixes)


def _content(path: Path) -> tuple[str, RdfFormat, dict[str, str]]:
    syntax = FORMATS[path.suffix.lower()]
    # Protégé saves Turtle as .owl too.
    if syntax == RdfFormat.RDF_XML and path.read_bytes().lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"@", b"#", b"P"):
        syntax = RdfFormat.TURTLE
    if syntax == RdfFormat.RDF_XML:
        document = ElementTree.iterparse(path, events=["start-ns"])
        prefixes = dict(declaration for _, declaration in document)
        if document.root.tag.endswith("}Ontology") and "ontologyIRI" in document.root.attrib:  # type: ignore[attr-defined]
            raise SyntaxError("it is OWL/XML. Save it as RDF/XML or Turtle")
        # Expat reads every form of entity declaration, which Oxigraph does not, and opens no external one.
        return ElementTree.canonicalize(from_file=path), syntax, prefixes
    content = path.read_text(encoding="utf-8-sig")
    if syntax == RdfFormat.TURTLE:  # On the first line, so that line numbers hold.
        content = "".join(f"@prefix {name}: <{iri}> . " for name, iri in PREFIXES.items()) + content
    return content, syntax, {}


def _located(error: Exception) -> str:
    message = getattr(error, "msg", None) or str(error)
    if message.startswith("Parser error") and getattr(error, "lineno", None):
        return f"line {error.lineno}: {message.partition(': ')[2]}"  # type: ignore[attr-defined]
    return message


def n_triples(triples: Iterable[Triple]) -> str:
    return "".join(f"{subject} {predicate} {value} .\n" for subject, predicate, value in triples)


def quads(triples: Iterable[Triple]) -> pyoxigraph.QuadParser:
    """The triples as Oxigraph's objects, with their blank node labels kept."""
    return pyoxigraph.parse(n_triples(triples), RdfFormat.N_TRIPLES, lenient=True)


def _fit_for_xml(triple: Triple) -> Triple:
    """Oxigraph would write these all the same, as a file that nothing can open."""
    if not _XML_NAME_AT_END.search(triple[1]):
        raise OntologyError(f"RDF/XML cannot hold the property {triple[1]}, which ends in no name. Export as .ttl.")
    if "\\" in triple[2] and _NOT_IN_XML.search(lexical(triple[2])):
        raise OntologyError(f"RDF/XML cannot hold the control character in {triple[2]}. Export as .ttl.")
    return triple


def write_rdf(triples: Iterable[Triple], output: IO[bytes], suffix: str, prefixes: Mapping[str, str]) -> None:
    if FORMATS[suffix] == RdfFormat.RDF_XML:
        triples = map(_fit_for_xml, triples)
    pyoxigraph.serialize(quads(triples), output, FORMATS[suffix], prefixes=dict(prefixes))
