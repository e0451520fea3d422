"""Keeping Oxigraph from writing RDF/XML that nothing can read back."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import IO

from ontology.errors import OntologyError
from ontology.namespaces import TYPE
from ontology.terms import Triple, lexical

_XML_NAME_AT_END = re.compile(r"[^\W\d][\w.-]*>$")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def writable(triples: Iterable[Triple]) -> Iterator[Triple]:
    """The same triples, in an order that is safe. Those that RDF/XML cannot hold are refused."""
    return _in_order_for_xml(map(_fit_for_xml, triples))


def _fit_for_xml(triple: Triple) -> Triple:
    """Oxigraph would write these all the same, as a file that nothing can open."""
    if not _XML_NAME_AT_END.search(triple[1]):
        raise OntologyError(f"RDF/XML cannot hold the property {triple[1]}, which ends in no name. Export as .ttl.")
    if "\\" in triple[2] and _NOT_IN_XML.search(lexical(triple[2])):
        raise OntologyError(f"RDF/XML cannot hold the control character in {triple[2]}. Export as .ttl.")
    return triple


def _in_order_for_xml(triples: Iterable[Triple]) -> Iterator[Triple]:
    """Oxigraph names a subject's element after its class if that comes first, even one such as :45°."""

    def is_unnamed_class(triple: Triple) -> bool:
        return triple[1] == TYPE and triple[2][0] == "<" and not _XML_NAME_AT_END.search(triple[2])

    for _, group in groupby(triples, itemgetter(0)):
        ordered = sorted(group, key=is_unnamed_class)
        if is_unnamed_class(ordered[0]):
            raise OntologyError(
                f"RDF/XML cannot hold the class {ordered[0][2]}, which ends in no name. Export as .ttl."
            )
        yield from ordered


class ReturnsEscaped:
    """Oxigraph leaves a carriage return bare in XML, where every reader takes it for a line feed."""

    def __init__(self, output: IO[bytes]) -> None:
        self._output = output
        self.flush = output.flush

    def write(self, data: bytes) -> int:
        self._output.write(data.replace(b"\r", b"&#13;"))
        return len(data)
