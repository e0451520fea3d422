"""Importing a source of annotations."""

from pathlib import Path

from ontolens.annotating.definitions import Definitions
from ontolens.annotating.from_rdf import RdfImport
from ontolens.annotating.from_table import import_table
from ontolens.annotating.options import TableOptions
from ontolens.annotating.report import AnnotateReport
from ontolens.errors import OntolensError
from ontolens.storage.writer import Writer
from ontolens.tables.reading import TABLE_SUFFIXES, read_tables
from ontology.rdf_files import READ_SUFFIXES


def annotate(writer: Writer, path: Path | None, options: TableOptions) -> AnnotateReport:
    if path is not None and path.suffix.lower() in TABLE_SUFFIXES:
        return import_table(writer, path, read_tables(path, options.get("encoding")), options)
    if path is not None and path.suffix.lower() not in READ_SUFFIXES:
        raise OntolensError(
            f"{path} is neither a table ({', '.join(TABLE_SUFFIXES)}) nor RDF ({', '.join(READ_SUFFIXES)})."
        )
    if path is None and not any(options.values()):
        raise OntolensError("Nothing to do. Give a table or an RDF file, or --term VALUE=TERM.")
    return place_terms(writer, RdfImport(path, writer.root).run(writer) if path else AnnotateReport(), options)


def place_terms(writer: Writer, report: AnnotateReport, options: TableOptions) -> AnnotateReport:
    """Apply the one table option that needs no table."""
    for option, value in options.items():
        if value and option != "terms":
            raise OntolensError(f"--{option.replace('_', '-')} applies to a table, and none was given.")
    report.notes += Definitions(writer, options.get("terms")).place()
    return report
