"""The `export` command."""

from pathlib import Path
from typing import Annotated

import typer

from ontolens.cli import options
from ontolens.cli.options import opened
from ontolens.cli.output import warn
from ontolens.errors import OntolensError


def export(
    collection: options.CollectionPath,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help=".csv, .tsv or .xlsx; or .ttl, .nt, .rdf, .owl or .jsonld.")
    ],
    judgments: Annotated[bool, typer.Option("--judgments", help="Write the raw judgments, as a table.")] = False,
    study: options.Study = None,
    inferred: Annotated[bool, typer.Option("--inferred", help="In RDF, write the inferred triples too.")] = False,
) -> None:
    """Write the annotations as a table, the whole collection as RDF, or the judgments as a table."""
    if inferred and (judgments or study):
        raise OntolensError("--inferred is for RDF, and does not go with --judgments or --study.")
    with opened(collection) as opened_collection:
        if judgments or study:
            opened_collection.export_judgments(file, *filter(None, [study]))
        else:
            opened_collection.export(file, inferred=inferred)
    warn(f"Wrote {file}.")
