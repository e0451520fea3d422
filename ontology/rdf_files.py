"""Reading and writing RDF files. Nothing here reaches the network."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, cast
from xml.etree import ElementTree

import pyoxigraph
from pyoxigraph import RdfFormat

from ontology import rdf_limits, xml_files, xml_writing
from ontology.errors import OntologyError
from ontology.namespaces import OWL, PREFIXES
from ontology.terms import Term, Triple
from ontology.xml_files import LineError

FORMATS = {
    ".ttl": RdfFormat.TURTLE,
    ".nt": RdfFormat.N_TRIPLES,
    ".rdf": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
    ".xml": RdfFormat.RDF_XML,
    ".jsonld": RdfFormat.JSON_LD,
}
"""Those that can be written."""
READ_SUFFIXES = (*FORMATS, ".owx", ".rdfs", ".n3", ".nq", ".trig", ".json", ".omn", ".ofn")

_OPENING_BYTES = 65_536
_BLOCK_BYTES = 2**20
_AT_ONCE = 10_000
_COMMENTS = r"(?:\s|#.*)*+"
_XML = re.compile(r"\s*<([?!]|[\w.:-]+\s)")  # An IRI in Turtle has no spaces.
_JSON = re.compile(r"\s*(\{\s*[\"}]|\[\s*\{|\[\s*\]\s*$)")
_UNREAD_SYNTAXES = {
    "Manchester syntax": re.compile(_COMMENTS + r"(Prefix|Ontology|Class):\s"),
    "functional syntax": re.compile(_COMMENTS + r"(Prefix|Ontology)\s*\("),
    "the OBO format": re.compile(r"format-version:\s"),
}
_REMOTE_CONTEXT = re.compile(r'"@(?:context|import)"\s*:\s*(?:\[\s*(?:\{[^{}]*\}\s*,\s*)*)?"([^"]*)"')
# It goes on the first line, so that line numbers hold.
_BUILT_IN_PREFIXES = "".join(f"@prefix {name}: <{iri}> . " for name, iri in PREFIXES.items()).encode()


@dataclass(frozen=True)
class RdfFile:
    triples: list[Triple]
    prefixes: dict[str, str]
    notes: list[str] = field(default_factory=list)
    """What was not loaded, other than imports."""


def read_rdf(path: Path, blank_prefix: str = "b") -> RdfFile:
    """A file's triples, in the syntax that its content shows.

    Blank nodes are numbered in order, so an unchanged file reads the same again.
    """
    try:
        content = _read(path)
    except (SyntaxError, UnicodeError) as error:
        raise OntologyError(f"{path} cannot be read as RDF: {str(error).rstrip('.')}.") from error
    blanks: dict[Term, Term] = {}

    def numbered(term: Term) -> Term:
        return blanks.setdefault(term, f"_:{blank_prefix}{len(blanks)}") if term[0] == "_" else term

    for position, (subject, predicate, value) in enumerate(content.triples):
        if subject[0] == "_" or value[0] == "_":
            content.triples[position] = numbered(subject), predicate, numbered(value)
    return content


def _read(path: Path) -> RdfFile:
    rdf_limits.check_size(path)
    with path.open("rb") as file:
        start = file.read(_OPENING_BYTES)
    is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    opening = start.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    for name, pattern in _UNREAD_SYNTAXES.items():
        if pattern.match(opening):
            raise SyntaxError(f"it is in {name}. In Protégé, choose File > Save as, and then Turtle or RDF/XML")
    suffix = path.suffix.lower()
    if _XML.match(opening) or (suffix in (".rdf", ".xml", ".owx") and re.match(r"\s*<\w+/?>", opening)):
        return _read_xml(path)
    if is_wide:
        raise LineError(1, "it is in UTF-16. Save it as UTF-8")
    if _JSON.match(opening) or suffix in (".json", ".jsonld"):
        syntax = RdfFormat.JSON_LD
        rdf_limits.check_json(path)
    else:  # TriG includes Turtle, which includes N-Triples.
        syntax = RdfFormat.N_QUADS if suffix == ".nq" else RdfFormat.TRIG
        rdf_limits.check_turtle(path)
    header = _BUILT_IN_PREFIXES if syntax == RdfFormat.TRIG else b""
    with path.open("rb") as file:
        first = file.seek(len(codecs.BOM_UTF8) * start.startswith(codecs.BOM_UTF8))
        with suppress(SyntaxError):
            return _parse(_Pieces(chain([header], iter(partial(file.read, _BLOCK_BYTES), b""))), syntax, path)
        file.seek(first)  # Reading by lines is slower, but tells where a fault is.
        pieces = _Pieces(chain([header], file))
        try:
            return _parse(pieces, syntax, path)
        except SyntaxError as error:
            if syntax == RdfFormat.JSON_LD:
                _refuse_remote_context(path)
            raise LineError(error.lineno or max(1, pieces.taken - 1), _cause(error)) from error


def _refuse_remote_context(path: Path) -> None:
    text = path.read_text(encoding="utf-8", errors="replace")
    if found := _REMOTE_CONTEXT.search(text):
        line = text.count("\n", 0, found.start(1)) + 1
        raise LineError(line, f"the remote context {found[1]} is not fetched. Put its content in the file")


def _read_xml(path: Path) -> RdfFile:
    outline = xml_files.outline(path)
    notes = [f"Not fetched: the external definitions in {address}." for address in outline.unread]
    if outline.root == f"{OWL}Ontology":
        from ontology.owl_xml import OwlXml

        rdf_limits.check_nesting(outline.depth)
        ontology = OwlXml(path, outline.lines)
        if left_out := ", ".join(f"{name} ({count:,})" for name, count in ontology.left_out.items()):
            notes.append(f"Not loaded from OWL/XML: {left_out}. Save the file as Turtle or RDF/XML to keep those.")
        return RdfFile(ontology.triples, ontology.prefixes, notes)
    # Expat reads every form of entity declaration, which Oxigraph does not.
    document = ElementTree.canonicalize(from_file=path).encode()
    pieces = _Pieces(found[0] for found in re.finditer(rb"<[^/?][^<]*(?:<[/?][^<]*)*", document))
    try:
        return RdfFile(_parse(pieces, RdfFormat.RDF_XML, path).triples, outline.prefixes, notes)
    except SyntaxError as error:
        raise LineError(outline.lines[min(pieces.taken, len(outline.lines)) - 1], _cause(error)) from error


class _Pieces(io.RawIOBase):
    """Feeds a parser a line or an element at a time, so that `taken` tells where it stopped."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = iter(pieces)
        self._rest = io.BytesIO()
        self.taken = 0

    def read(self, size: int | None = -1) -> bytes:
        while not (data := self._rest.read(size)) and (piece := next(self._pieces, None)) is not None:
            self._rest = io.BytesIO(piece)
            self.taken += 1
        return data


def _parse(stream: Any, syntax: RdfFormat, path: Path) -> RdfFile:
    shared: dict[Term, Term] = {}  # One string for each term keeps a large file small in memory.
    share, triples = shared.setdefault, list[Triple]()
    parser = pyoxigraph.parse(stream, syntax, base_iri=path.resolve().as_uri())
    for quad in parser:
        if isinstance(node := quad.object, pyoxigraph.Triple):
            raise SyntaxError("RDF 1.2 triple terms are not supported")
        subject, predicate, value = str(quad.subject), str(quad.predicate), str(node)
        triples.append((share(subject, subject), share(predicate, predicate), share(value, value)))
    is_empty = syntax == RdfFormat.JSON_LD and not triples
    notes = ["The file holds no triples: JSON needs an @context to be RDF."] * is_empty
    return RdfFile(triples, parser.prefixes, notes)


def _cause(error: SyntaxError) -> str:
    return re.sub(r"^Parser error [^:]*: ", "", error.msg)


def n_triples(triples: Iterable[Triple]) -> str:
    return "".join(f"{subject} {predicate} {value} .\n" for subject, predicate, value in triples)


def quads(triples: Iterable[Triple]) -> pyoxigraph.QuadParser:
    """The triples as Oxigraph's objects, with their blank node labels kept."""
    return pyoxigraph.parse(n_triples(triples), RdfFormat.N_TRIPLES, lenient=True)


def _streamed(triples: Iterator[Triple]) -> Iterator[pyoxigraph.Quad]:
    while batch := list(islice(triples, _AT_ONCE)):
        yield from quads(batch)


def write_rdf(triples: Iterable[Triple], output: IO[bytes], suffix: str, prefixes: Mapping[str, str]) -> None:
    if FORMATS[suffix] == RdfFormat.RDF_XML:
        triples, output = xml_writing.writable(triples), cast(IO[bytes], xml_writing.ReturnsEscaped(output))
    pyoxigraph.serialize(_streamed(iter(triples)), output, FORMATS[suffix], prefixes=dict(prefixes))
