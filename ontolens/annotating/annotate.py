"""Importing a source of annotations, and withdrawing one."""

from pathlib import Path

from ontolens.annotating.definitions import Definitions
from ontolens.annotating.from_rdf import import_rdf
from ontolens.annotating.from_table import import_table
from ontolens.annotating.options import TableOptions
from ontolens.annotating.report import AnnotateReport
from ontolens.errors import OntolensError, listed
from ontolens.files import Locator
from ontolens.storage.records import USERS_SOURCES
from ontolens.storage.writer import Writer
from ontolens.tables.reading import TEXT_SUFFIXES, WORKBOOK_SUFFIXES, read_tables
from ontology.rdf_files import FORMATS


def annotate(writer: Writer, path: Path | None, options: TableOptions) -> AnnotateReport:
    if path is not None and path.suffix.lower() in TEXT_SUFFIXES + WORKBOOK_SUFFIXES:
        return import_table(writer, path, read_tables(path, options.get("encoding")), options)
    if path is not None and path.suffix.lower() not in FORMATS:
        raise OntolensError(
            f"{path} is neither a table ({', '.join(TEXT_SUFFIXES + WORKBOOK_SUFFIXES)})"
            f" nor RDF ({', '.join(FORMATS)})."
        )
    if path is None and not any(options.values()):
        raise OntolensError("Nothing to do. Give a table or an RDF file, or --term VALUE=TERM.")
    return place_terms(writer, import_rdf(writer, path) if path else AnnotateReport(), options)


def place_terms(writer: Writer, report: AnnotateReport, options: TableOptions) -> AnnotateReport:
    """Apply the one table option that needs no table."""
    for option, value in options.items():
        if value and option != "terms":
            raise OntolensError(f"--{option} applies to a table, and none was given.")
    report.notes += Definitions(writer, options.get("terms")).place()
    return report


def withdraw(writer: Writer, source: str) -> int:
    """Take back all that a source said.

    `source` is a path to the file, which need not exist any more, or its name as `info` shows it.
    """
    known = {each.shown: each for each in writer.sources() if each.kind in USERS_SOURCES}
    found = known.get(Locator(writer.root).stored(source)) or known.get(source)
    if found is None:
        raise OntolensError(
            f"No annotations came from {source}. The sources are: {listed(list(known), most=20) or 'none'}."
        )
    return writer.state(found, {}, complete=True).withdrawn
