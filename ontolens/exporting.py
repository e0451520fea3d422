"""The `export` operation: a table with a row for each image or judgment, or RDF."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from complexity.judgments import WORDS
from ontolens.annotating.key_column import EXPORTED_NAME
from ontolens.cache.view import View
from ontolens.errors import OntolensError, listed
from ontolens.files import Locator, located, replacing
from ontolens.storage.judgments import EXPORTED_ID, Ballots, Vote, judgment_files, studies
from ontolens.storage.records import ImageRecord, SourceKind
from ontolens.tables.writing import SUFFIXES, write_table
from ontology import namespaces as ns
from ontology import vocabulary
from ontology.lexicon import Lexicon
from ontology.rdf_files import FORMATS, read_rdf, write_rdf
from ontology.terms import Term, is_literal


def export(view: View, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in (*SUFFIXES, *FORMATS):
        raise OntolensError(f"{path}: export writes a table ({', '.join(SUFFIXES)}) or RDF ({', '.join(FORMATS)}).")
    _keep_original(view, path)
    if suffix in SUFFIXES:
        write_table(_rows(view, path), path)
    else:
        with replacing(path) as file:
            write_rdf(view.reader.triples(inferred=False), file, suffix, view.lexicon.prefixes)


def export_judgments(view: View, path: Path, study: str) -> None:
    """One row for each judgment that has not been corrected or withdrawn. `rate` reads it back."""
    if path.suffix.lower() not in SUFFIXES:
        raise OntolensError(f"{path}: judgments are written as a table ({', '.join(SUFFIXES)}).")
    reader = view.reader
    if not (votes := Ballots(reader, study).votes().values()):
        raise OntolensError(
            f"The study {study!r} has no judgments. The studies are: {listed(studies(reader)) or 'none'}."
        )
    _keep_original(view, path)
    names = reader.removed_names() | {image.id: image.name for image in reader.all_images()}

    def row(vote: Vote) -> list[object]:
        said = (vote.rater, names[vote.left_image], names[vote.right_image], WORDS[vote.outcome], vote.drawn)
        return [*said, bool(vote.simulated), vote.time, study, vote.token, vote.origin]

    header = ["rater", "left", "right", "winner", "drawn", "simulated", "time", "study", EXPORTED_ID, "origin"]
    write_table(chain([header], map(row, votes)), path)


def _keep_original(view: View, path: Path) -> None:
    """A file that the collection has read is overwritten only if it is an export of annotations."""
    stored = Locator(view.reader.root).stored(path)
    if stored in judgment_files(view.reader) and path.exists():
        raise OntolensError(f"{path} is a source of this collection's judgments. Export under another name.")
    kinds = {source.kind for source in view.reader.sources() if source.name == stored} if path.exists() else set()
    if kinds <= {SourceKind.EXPORT} or (kinds == {SourceKind.RDF} and vocabulary.is_within(read_rdf(path).triples)):
        return
    raise OntolensError(f"{path} is a source of this collection's annotations. Export under another name.")


def _rows(view: View, path: Path) -> Iterator[list[object]]:
    """Terms share a cell. Several literals get a column each, since any separator could be part of one."""
    lexicon, images = view.lexicon, view.reader.all_images()
    annotations = view.reader.annotations(image.id for image in images)
    widths: dict[Term, int] = {}
    cells: dict[tuple[Term, ...], list[object]] = {}
    for values in annotations.values():
        for prop, found in values.items():
            if (key := (prop, *found)) not in cells:
                cells[key] = _cells(lexicon, prop, found)
                widths[prop] = max(widths.get(prop, 0), len(cells[key]))
    has_files = any(image.path for image in images)
    headings = [lexicon.heading(prop) for prop, width in widths.items() for _ in range(width)]
    yield [EXPORTED_NAME, *[lexicon.compact(ns.FILE_PATH)] * has_files, *headings]

    from_export = Locator(path.resolve().parent)

    def file_of(image: ImageRecord) -> list[object]:
        return [from_export.stored(located(view.reader.root, image.path))] if image.path else []

    for image in images:
        row = [image.name, *file_of(image)]
        for prop, width in widths.items():
            filled = cells.get((prop, *annotations[image.id].get(prop, ())), [])
            row += filled + [None] * (width - len(filled))
        yield row


def _cells(lexicon: Lexicon, prop: Term, values: list[Term]) -> list[object]:
    if not lexicon.takes_terms(prop) or any(map(is_literal, values)):
        return [lexicon.plain(each) for each in values]

    def written(term: Term) -> str:
        label = lexicon.label(term)
        is_clear = lexicon.terms_called(label, prop) == [term] and (len(values) == 1 or not {";", "|"} & set(label))
        return label if is_clear else lexicon.compact(term)

    return ["; ".join(sorted(map(written, values)))]
