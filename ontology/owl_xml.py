"""OWL/XML as triples, by owlready2's parser alone: loading an ontology would fetch its imports.

That parser alters IRIs and numbers, and loses its place in nested expressions. So it is given one
construct at a time, with a numbered stand-in for each operand.
"""

import io
from collections import Counter
from collections.abc import Sequence
from itertools import count, pairwise
from pathlib import Path
from urllib.parse import urljoin
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import pyoxigraph
from owlready2 import owlxml_2_ntriples
from owlready2.base import OwlReadyOntologyParsingError

from ontology import namespaces as ns
from ontology import terms
from ontology.terms import Term, Triple
from ontology.xml_files import LineError

_XML = "{http://www.w3.org/XML/1998/namespace}"
_STAND_IN = "term://"
_ENTITIES = {"Class", "Datatype", "NamedIndividual", "ObjectProperty", "DataProperty", "AnnotationProperty"}
_EXPRESSIONS = ("ValuesFrom", "HasValue", "HasSelf", "Cardinality", "Of", "DatatypeRestriction")
_PARTS = {"Annotation", "FacetRestriction", "ObjectPropertyChain"}
_EQUALITIES = {"EquivalentClasses", "EquivalentObjectProperties", "EquivalentDataProperties", "SameIndividual"}
_NOT_READ = {
    "HasKey",
    "NegativeObjectPropertyAssertion",
    "NegativeDataPropertyAssertion",
    "DatatypeDefinition",
    "DLSafeRule",
}
_DATATYPE = f"<{ns.RDFS}Datatype>"
_OF_DATA = {
    ns.CLASS: _DATATYPE,
    f"<{ns.OWL}onClass>": f"<{ns.OWL}onDataRange>",
    f"<{ns.OWL}complementOf>": f"<{ns.OWL}datatypeComplementOf>",
}


def _name(element: Element) -> str:
    return element.tag.removeprefix(f"{{{ns.OWL}}}")


class OwlXml:
    """`lines` are those on which the file's elements start."""

    def __init__(self, path: Path, lines: Sequence[int]) -> None:
        root = ElementTree.parse(path).getroot()
        self.triples: list[Triple] = []
        self.prefixes: dict[str, str] = {}
        self.left_out: Counter[str] = Counter()
        """The axioms that the parser cannot read, by kind."""
        self._base = root.get(f"{_XML}base") or root.get("ontologyIRI") or path.resolve().as_uri()
        self._operands: list[Term] = []
        self._blanks = (f"_:n{number}" for number in count())
        self._ontology = next(self._blanks)
        line_of = dict(zip(root.iter(), lines, strict=True))
        for element in (root, *root):
            try:
                self._header(root) if element is root else self._statement(element)
            except KeyError as error:
                raise LineError(line_of[element], f"{_name(element)} lacks {error}") from error
            except (OwlReadyOntologyParsingError, IndexError) as error:
                raise LineError(line_of[element], f"this {_name(element)} is not valid OWL/XML") from error
            except ValueError as error:
                raise LineError(line_of[element], str(error)) from error

    def _header(self, root: Element) -> None:
        if iri := root.get("ontologyIRI"):
            self._ontology = self._iri(iri)
        self.triples.append((self._ontology, ns.TYPE, f"<{ns.OWL}Ontology>"))
        if version := root.get("versionIRI"):
            self.triples.append((self._ontology, f"<{ns.OWL}versionIRI>", self._iri(version)))

    def _statement(self, element: Element) -> None:
        name = _name(element)
        operands = [each for each in element if _name(each) != "Annotation"]
        if name == "Prefix":
            self.prefixes[element.attrib["name"]] = element.attrib["IRI"]
        elif name == "Import":
            self.triples.append((self._ontology, ns.IMPORTS, self._term(element)))
        elif name == "Annotation":
            prop, value = map(self._term, operands)
            self.triples.append((self._ontology, prop, value))
        elif name == "Declaration" and _name(operands[0]) == "Datatype":
            self.triples.append((self._term(operands[0]), ns.TYPE, _DATATYPE))
        elif name in _NOT_READ:
            self.left_out[name] += 1
        elif name in _EQUALITIES:  # The parser takes two operands, and turns equivalences round.
            notes = "".join(self._written(each) for each in element if each not in operands)
            for pair in pairwise(map(self._written, operands)):
                self._parse(
                    name, f"<{name}>{notes}{''.join(pair if name == 'SameIndividual' else pair[::-1])}</{name}>"
                )
        else:
            self._parse(name, self._construct(element))

    def _iri(self, reference: str) -> Term:
        if reference[:1] in ("#", ""):  # urljoin knows no URNs.
            return terms.iri(self._base.partition("#")[0] + reference)
        return terms.iri(reference if terms.is_valid_iri(reference) else urljoin(self._base, reference))

    def _unabbreviated(self, name: str) -> Term:
        prefix, _, local = name.partition(":")
        if (namespace := self.prefixes.get(prefix, ns.PREFIXES.get(prefix))) is None:
            raise ValueError(f"the prefix {prefix}: is not declared")
        return terms.iri(namespace + local)

    def _term(self, element: Element) -> Term:
        name, text = _name(element), element.text or ""
        if name in _ENTITIES:
            short = element.get("abbreviatedIRI")
            return self._unabbreviated(short) if short else self._iri(element.attrib["IRI"])
        if name in ("IRI", "Import"):
            return self._iri(text.strip())
        if name == "AbbreviatedIRI":
            return self._unabbreviated(text.strip())
        if name == "AnonymousIndividual":
            return f"_:i{element.attrib['nodeID'].encode().hex()}"
        if name == "Literal":
            language, datatype = element.get(f"{_XML}lang"), element.get("datatypeIRI", f"{ns.RDF}PlainLiteral")
            if language or datatype == f"{ns.RDF}PlainLiteral":
                return str(pyoxigraph.Literal(text, language=language or None))
            return str(pyoxigraph.Literal(text, datatype=pyoxigraph.NamedNode(datatype)))
        if not name.endswith(_EXPRESSIONS):
            raise ValueError(f"{name} is not an element of OWL/XML")
        return self._parse(name, self._construct(element))

    def _stand_in(self, term: Term) -> str:
        self._operands.append(term)
        return f"{_STAND_IN}{len(self._operands) - 1}"

    def _written(self, element: Element) -> str:
        name = _name(element)
        if name in _PARTS:
            return self._construct(element)
        stand_in, tag = self._stand_in(self._term(element)), name if name in _ENTITIES else "Class"
        return f"<Literal>{stand_in}</Literal>" if name == "Literal" else f'<{tag} IRI="{stand_in}"/>'

    def _construct(self, element: Element) -> str:
        name, attributes = _name(element), ""
        if name == "FacetRestriction":
            attributes = f' facet="{self._stand_in(self._iri(element.attrib["facet"]))}"'
        elif name.endswith("Cardinality"):
            attributes = f' cardinality="{int(element.attrib["cardinality"])}"'
        return f"<{name}{attributes}>{''.join(map(self._written, element))}</{name}>"

    def _parse(self, name: str, construct: str) -> Term:
        """Adds the construct's triples, and gives the node that stands for it."""
        found: list[Triple] = []

        def node(text: str) -> Term:
            if text.startswith(_STAND_IN):
                return self._operands[int(text.removeprefix(_STAND_IN))]
            term = text if text.startswith("_:") else terms.iri(text)
            return _OF_DATA.get(term, term) if name.startswith("Data") else term

        def add(subject: str, predicate: str, value: str, datatype: str = "") -> None:
            literal = terms.typed(value, datatype.removeprefix(ns.XSD)) if datatype else None
            found.append((node(subject), node(predicate), literal or node(value)))

        # Until it has met a declaration, the parser takes every annotation to be the ontology's.
        # It also looks one operand below a cardinality. An axiom that uses the spare one has too few.
        spare = f'<Class IRI="{_STAND_IN}spare"/>'
        document = f'<all xmlns="{ns.OWL}"><Declaration/>{spare}{construct}</all>'
        owlxml_2_ntriples.parse(io.BytesIO(document.encode()), add, add, self._blanks.__next__)
        if not found or any(terms.is_literal(subject) or predicate[0] != "<" for subject, predicate, _ in found):
            raise ValueError(f"this {name} is not valid OWL/XML")
        self.triples += found
        return found[-1][0]
