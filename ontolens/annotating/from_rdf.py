"""Importing an RDF file: an ontology, annotations, or both."""

import zlib
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ontolens.annotating.report import AnnotateReport
from ontolens.errors import OntolensError, counted, listed
from ontolens.files import Locator
from ontolens.names import Names
from ontolens.storage.records import Source, SourceKind, without_suffix
from ontolens.storage.writer import Writer
from ontology import namespaces as ns
from ontology import terms, vocabulary
from ontology.rdf_files import read_rdf
from ontology.terms import Term, Triple


def import_rdf(writer: Writer, path: Path) -> AnnotateReport:
    """Make the file's triples all that the file says."""
    source = Source(SourceKind.RDF, Locator(writer.root).stored(path))
    content = read_rdf(path, blank_prefix=f"f{zlib.crc32(source.name.encode()):x}n")
    try:
        images = _images(writer, content.triples)
    except OntolensError as error:
        raise OntolensError(f"{path}: {error}") from error
    lexicon = writer.lexicon()
    for term in {term for triple in content.triples for term in triple if term.startswith(f"<{ns.OL}")}:
        if term not in lexicon:
            raise OntolensError(f"{path}: {lexicon.unknown(term)}")
    statements = [
        (images.get(subject, subject), predicate, images.get(value, value))
        for subject, predicate, value in content.triples
        if predicate not in ns.SET_BY_ADD and (predicate, value) != (ns.TYPE, ns.IMAGE)
    ]
    report = AnnotateReport(str(path), len(set(images.values())))
    known = vocabulary.triples()
    if vocabulary.is_within(content.triples):  # An export must not pin what may yet be corrected or computed again.
        known = frozenset(writer.triples(inferred=False, unless_from=source))
        computed = {subject for subject, predicate, _ in known if predicate == ns.METHOD}
        computed.update(prop for made in writer.setting("predictions", {}).values() for prop in made["properties"])
        statements = [each for each in statements if each[0] not in computed and each[1] not in computed]
    report.record(writer.replace(source, (each for each in statements if each not in known)), writer, lexicon)

    taken = set(lexicon.prefixes.values())
    fresh = {name: iri for name, iri in content.prefixes.items() if name not in lexicon.prefixes and iri not in taken}
    usable = {name: iri for name, iri in fresh.items() if name.isidentifier() and terms.is_valid_iri(iri)}
    writer.set_setting("prefixes", writer.setting("prefixes", {}) | usable)
    if imports := [value for _, predicate, value in content.triples if predicate == ns.IMPORTS]:
        report.notes.append(f"Not fetched: {listed(imports)}. To use an imported ontology, annotate with its file.")
    if ignored := sum(predicate == ns.FILE_PATH for _, predicate, _ in content.triples):
        report.notes.append(f"Ignored {counted(ignored, 'file path')}, which only `add` can set.")
    return report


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
    for node in sorted(nodes - ids.keys()):
        if node.startswith(f"<{ns.IMAGES}"):
            ids[node] = (writer.image_of(node) or names.image(unquote(node[len(ns.IMAGES) + 1 : -1]))).id
        elif node.startswith("<file:") and without_suffix(node[:-1]) != node[:-1]:
            from urllib.request import url2pathname  # Slow to import.

            ids[node] = Names(writer, Path()).image(url2pathname(urlsplit(node[1:-1]).path)).id
        elif node in declared:
            raise OntolensError(f"{node} is an ol:Image, but nothing says which. Give it an ol:name.")
    text = writer.texts(ids.values())
    return {node: text[image] for node, image in ids.items()}
