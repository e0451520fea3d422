"""The commands that search and query."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ontolens.cli import options
from ontolens.cli.options import Format, opened, query_text
from ontolens.cli.output import print_table, say, warn
from ontolens.cluster import unload as unload_vectors
from ontolens.errors import OntolensError
from ontology.errors import OntologyError

if TYPE_CHECKING:
    from ontolens.searching.sparql import Answer


class SparqlFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    TSV = "tsv"
    XML = "xml"
    TURTLE = "turtle"
    NTRIPLES = "ntriples"


def search(
    collection: options.CollectionPath,
    images: Annotated[
        list[str] | None, typer.Argument(metavar="[IMAGE]...", help="Image files, or names in the collection.")
    ] = None,
    at: Annotated[
        list[str] | None,
        typer.Option(metavar="X,Y", help="Start from the chip at this spot: in degrees, or the source's own x and y."),
    ] = None,
    where: options.Where = None,
    has: options.Has = None,
    bbox: options.Box = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many hits.")] = 10,
    combine: Annotated[bool, typer.Option("--combine", help="Rank once, by distance to the nearest IMAGE.")] = False,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the query and its hits: .png, .jpg or .pdf.")
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Rank by the plain distance, not the learned one.")] = False,
    approximate: Annotated[
        bool,
        typer.Option("--approximate", help="Quicker for many queries of a large collection; may miss a neighbour."),
    ] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Count the images that pass each condition, and say why each hit does.")
    ] = False,
    pixel_size: options.PixelSize = None,
    cluster: options.Cluster = None,
    unload: Annotated[
        bool, typer.Option("--unload", help="Do not search, but free the memory that COLL takes on the cluster.")
    ] = False,
    timeout: options.Timeout = 60,
    format: options.FormatOption = Format.TABLE,
) -> None:
    """Find the images most like IMAGE among those that pass a filter."""
    from ontolens.cli.hits import print_hits

    if unload:
        if cluster is None or images or at:
            raise OntolensError("--unload needs --cluster, and takes nothing to search with.")
        say(f"Freed {unload_vectors(cluster, collection) / 1e6:,.1f} MB on the workers.")
        return
    if bool(images) == bool(at):
        raise OntolensError("Say what to search with in one way: an IMAGE, or a spot with --at X,Y.")
    if explain and format == Format.CSV:
        raise OntolensError("--explain does not fit in CSV. Use --format table or json.")
    with opened(collection) as opened_collection:
        found = opened_collection.search(
            images or None,
            at=options.once("--at", at),
            k=k,
            combine=combine,
            plain=plain,
            approximate=approximate,
            explain=explain,
            pixel_size=pixel_size,
            cluster=cluster,
            where=options.where_text(where),
            has=has,
            bbox=options.once("--bbox", bbox),
            timeout=timeout,
        )
        results = found if isinstance(found, list) else [found]
        if sheet:
            opened_collection.sheet(results, sheet)
    print_hits(results, format)
    if sheet:
        warn(f"Wrote {sheet}.")


def sparql(
    collection: options.CollectionPath,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="A SPARQL query, or a file that holds one.")],
    timeout: options.Timeout = 60,
    format: Annotated[SparqlFormat, typer.Option(help="A table to read, or a W3C format.")] = SparqlFormat.TABLE,
) -> None:
    """Run a SPARQL query over everything asserted and inferred."""
    text = query_text(query)
    base = None if text == query else Path(query).resolve().as_uri()
    with opened(collection) as opened_collection:
        results = opened_collection.sparql(text, timeout=timeout, base=base)
    try:
        _print_results(results, format)
    except OntologyError as error:
        raise OntolensError(str(error)) from error
    warn(*results.notes)


def _print_results(results: "Answer", format: SparqlFormat) -> None:
    from ontolens.searching.sparql_formats import written
    from ontology import terms

    if format == SparqlFormat.CSV:
        print(written(format, results), end="")
    elif format != SparqlFormat.TABLE or results.is_graph:
        print(results.serialize("turtle" if format == SparqlFormat.TABLE else format).rstrip("\n"))
    else:
        rows = [
            [terms.lexical(term) if term and terms.is_literal(term) else results.compact(term or "") for term in row]
            for row in results.terms
        ]
        print_table([results.variables, *rows])
