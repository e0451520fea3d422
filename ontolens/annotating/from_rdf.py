"""Importing an RDF file: an ontology, annotations, or both."""

import zlib
from collections.abc import Container, Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from ontolens.annotating.prefixes import keep_default_namespace, keep_prefixes
from ontolens.annotating.report import AnnotateReport
from ontolens.checking.namesakes import namesakes
from ontolens.errors import OntolensError, counted, listed
from ontolens.exporting.bookkeeping import OLX
from ontolens.files import Locator
from ontolens.names import Names
from ontolens.storage.records import Source, SourceKind, without_suffix
from ontolens.storage.statements import Outcome
from ontolens.storage.writer import Writer
from ontology import namespaces as ns
from ontology import terms, vocabulary
from ontology.rdf_files import read_rdf
from ontology.terms import Term, Triple

if TYPE_CHECKING:
    from ontolens.restoring.export_file import ExportFile

_VOCABULARY = f"<{ns.OL}"


class RdfImport:
    """A file that has been read for the collection at `root`."""

    def __init__(self, path: Path, root: Path) -> None:
        self._path = path
        self._source = Source(SourceKind.RDF, Locator(root).stored(path))
        self._content = read_rdf(path, blank_prefix=f"f{zlib.crc32(self._source.name.encode()):x}n")
        self.export: ExportFile | None = None
        if any(predicate.startswith(OLX, 1) for _, predicate, _ in self._content.triples):
            from ontolens.restoring import export_file

            self._content = replace(self._content, triples=_own_additions(self._content.triples))
            self.export = export_file.ExportFile(path, self._content.triples, root)

    def run(self, writer: Writer) -> AnnotateReport:
        """Make the file's triples all that the file says. Those of an export go back to their own sources."""
        content, lexicon = self._content, writer.lexicon()
        for term in set(chain.from_iterable(content.triples)):
            if term.startswith(_VOCABULARY) and term not in lexicon:
                raise OntolensError(f"{self._path}: {lexicon.unknown(term)}")
        report, triples = AnnotateReport(str(self._path)), content.triples
        if self.export:
            from ontolens.restoring.restore import Restoration

            restoration = Restoration(writer, self.export)
            report, triples = restoration.run(), restoration.unclaimed()
        if not self.export or triples or self._source in writer.sources():
            report.record(self._state(writer, triples, report), writer, lexicon)
            report.notes += keep_prefixes(writer, content.prefixes)
            default = content.prefixes.get("")
            if default and any(term.startswith(f"<{default}") for triple in triples for term in triple):
                report.notes += keep_default_namespace(writer, self._path, default)
        if not self.export:
            now = writer.lexicon()
            twins = [f"{now.compact(term)} {rest}." for term, rest in namesakes(writer, now)]
            report.notes += twins[:5] + ["`ontolens check` lists more of those."] * (len(twins) > 5)
        report.notes += content.notes
        if imports := [value for _, predicate, value in triples if predicate == ns.IMPORTS]:
            report.notes.append(f"Not fetched: {listed(imports)}. To use an imported ontology, annotate with its file.")
        if ignored := sum(predicate == ns.FILE_PATH for _, predicate, _ in triples):
            report.notes.append(f"Ignored {counted(ignored, 'file path')}, which only `add` can set.")
        return report

    def _state(self, writer: Writer, triples: list[Triple], report: AnnotateReport) -> Outcome:
        try:
            images = _images(writer, triples)
        except OntolensError as error:
            raise OntolensError(f"{self._path}: {error}") from error
        report.images = max(report.images, len(set(images.values())))
        statements = [
            (images.get(subject, subject), predicate, images.get(value, value))
            for subject, predicate, value in triples
            if predicate not in ns.SET_BY_ADD and (predicate, value) != (ns.TYPE, ns.IMAGE)
        ]
        known: Container[Triple] = vocabulary.triples()
        if vocabulary.is_within(triples):  # A copy of the triples must not pin what may yet be corrected or computed.
            known = frozenset(writer.triples(inferred=False, unless_from=self._source))
            computed = {subject for subject, predicate, _ in known if predicate == ns.METHOD}
            computed.update(prop for made in writer.setting("predictions", {}).values() for prop in made["properties"])
            statements = [each for each in statements if each[0] not in computed and each[1] not in computed]
        return writer.replace(self._source, (each for each in statements if each not in known))


def _own_additions(triples: list[Triple]) -> list[Triple]:
    """An editor puts what is added to an export in the vocabulary's namespace. It belongs in the collection's."""
    declared = {subject for subject, predicate, _ in triples if predicate == ns.TYPE and subject.startswith(ns.OL, 1)}
    added = {
        each: each.replace(ns.OL, ns.OWN) for each in declared - {subject for subject, _, _ in vocabulary.triples()}
    }
    return [(added.get(s, s), added.get(p, p), added.get(o, o)) for s, p, o in triples] if added else triples


def _images(writer: Writer, triples: Iterable[Triple]) -> dict[Term, Term]:
    """The image for each node that stands for one: by its ol:name, its IRI, or the IRI of its file."""
    names, ids = Names(writer, None), {}
    nodes, declared = set[Term](), set[Term]()
    for subject, predicate, value in triples:
        nodes.update((subject, value))
        if predicate == ns.NAME:
            ids[subject] = names.image(terms.lexical(value)).id
        elif (predicate, value) == (ns.TYPE, ns.IMAGE):
            declared.add(subject)
    known = writer.image_terms(node for node in nodes if terms.is_image(node))
    for node in sorted(node for node in nodes - ids.keys() if not terms.is_literal(node)):
        if terms.is_image(node):
            ids[node] = known.get(node) or names.image(unquote(node[len(ns.IMAGES) + 1 : -1])).id
        elif node.startswith("<file:") and without_suffix(node[:-1]) != node[:-1]:
            from urllib.request import url2pathname  # Slow to import.

            ids[node] = Names(writer, Path()).image(url2pathname(urlsplit(node[1:-1]).path)).id
        elif node in declared:
            raise OntolensError(f"{node} is an ol:Image, but nothing says which. Give it an ol:name.")
    text = writer.texts(ids.values())
    return {node: text[image] for node, image in ids.items()}
