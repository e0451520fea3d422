"""The `export` operation: a table with a row for each image or judgment, or RDF."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from complexity.judgments import WORDS
from ontolens.cache.view import View
from ontolens.errors import OntolensError, listed
from ontolens.exporting.table import image_rows
from ontolens.files import Locator, replacing
from ontolens.storage.judgments import EXPORTED_ID, Ballots, Vote, judgment_files, studies
from ontolens.storage.records import SourceKind
from ontolens.tables.writing import SUFFIXES, write_table
from ontology import vocabulary
from ontology.rdf_files import FORMATS, read_rdf, write_rdf

if TYPE_CHECKING:
    import rdflib


def export(view: View, path: Path, inferred: bool) -> None:
    suffix = path.suffix.lower()
    if suffix not in (*SUFFIXES, *FORMATS):
        raise OntolensError(f"{path}: export writes a table ({', '.join(SUFFIXES)}) or RDF ({', '.join(FORMATS)}).")
    if inferred and suffix in SUFFIXES:
        raise OntolensError(f"{path}: --inferred is for RDF, since a table cannot tell inferred values from others.")
    _keep_original(view, path)
    if suffix in SUFFIXES:
        write_table(image_rows(view, path), path)
        return
    from ontolens.exporting.document import document, prefixes

    with replacing(path) as file:
        write_rdf(document(view, path.resolve().parent, inferred), file, suffix, prefixes(view))


def graph(view: View, inferred: bool) -> "rdflib.Graph":
    """What an export into the collection's folder would hold."""
    from ontolens.exporting.document import document, prefixes
    from ontolens.exporting.rdflib_graph import as_graph

    return as_graph(document(view, view.reader.root, inferred), prefixes(view))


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
    judged = reader.images_by_id({image for vote in votes for image in (vote.left_image, vote.right_image)})
    names = reader.removed_names() | {image.id: image.name for image in judged}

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
    sql = "SELECT kind FROM sources WHERE name = ? AND EXISTS (SELECT 1 FROM triples WHERE source = sources.id)"
    kinds = set(view.reader.values(sql, stored)) if path.exists() else set()
    if kinds <= {SourceKind.EXPORT} or (kinds == {SourceKind.RDF} and vocabulary.is_within(read_rdf(path).triples)):
        return
    raise OntolensError(f"{path} is a source of this collection's annotations. Export under another name.")
