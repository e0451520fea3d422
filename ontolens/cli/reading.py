"""The commands that leave a collection as it is."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ontolens.cli import options
from ontolens.cli.options import Format, opened, query_text
from ontolens.cli.output import print_csv, print_json, print_table, say, warn
from ontolens.errors import OntolensError, counted
from ontology.errors import OntologyError

if TYPE_CHECKING:
    from ontolens.summary import PropertySummary
    from ontology.sparql.results import Results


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
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...", help="Image files, or names in the collection.")],
    where: options.Where = None,
    has: options.Has = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many hits.")] = 10,
    combine: Annotated[bool, typer.Option("--combine", help="Rank once, by distance to the nearest IMAGE.")] = False,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the query and its hits: .png, .jpg or .pdf.")
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Rank by the plain distance, not the learned one.")] = False,
    pixel_size: options.PixelSize = None,
    timeout: options.Timeout = 60,
    format: options.FormatOption = Format.TABLE,
) -> None:
    """Find the images most like IMAGE among those that pass a filter."""
    from ontolens.cli.hits import print_hits

    with opened(collection) as opened_collection:
        found = opened_collection.search(
            images,
            k=k,
            combine=combine,
            plain=plain,
            pixel_size=pixel_size,
            where=options.where_text(where),
            has=has,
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
    with opened(collection) as opened_collection:
        results = opened_collection.sparql(query_text(query), timeout=timeout)
    try:
        _print_results(results, format)
    except OntologyError as error:
        raise OntolensError(str(error)) from error
    warn(*results.notes)


def _print_results(results: "Results", format: SparqlFormat) -> None:
    from ontology import terms
    from ontology.lexicon import Lexicon

    if format == SparqlFormat.CSV:
        print_csv([results.variables, *([term and terms.lexical(term) for term in row] for row in results.terms)])
    elif format != SparqlFormat.TABLE or results.is_graph:
        print(results.serialize("turtle" if format == SparqlFormat.TABLE else format).rstrip("\n"))
    else:
        compact = Lexicon((), results.prefixes, {}).compact
        rows = [
            [terms.lexical(term) if term and terms.is_literal(term) else compact(term or "") for term in row]
            for row in results.terms
        ]
        print_table([results.variables, *rows])


def info(collection: options.CollectionPath, format: options.FormatOption = Format.TABLE) -> None:
    """Show what a collection holds, and what it can be filtered on."""
    with opened(collection) as opened_collection:
        summary = opened_collection.info()
    rows = [[each.name, each.term, str(each.images), _values(each)] for each in summary.properties]
    table = [["property", "in SPARQL", "images", "values"], *rows]
    if format == Format.JSON:
        print_json(summary)
    elif format == Format.CSV:
        print_csv(table)
    else:
        simulated = f", {summary.simulated:,} of them simulated" if summary.simulated else ""
        resolution = f", {summary.ground_resolution:g} m pixels" if summary.ground_resolution else ""
        say(f"{collection}: {counted(summary.images, 'image')}{simulated}. Revision {summary.revision}.")
        say(f"Descriptor: {summary.descriptor or 'none yet'} ({summary.dimension} dimensions{resolution}).")
        if summary.learned_by:
            say(f"Distance: learned from {', '.join(summary.learned_by)}.")
        say(f"Triples: {summary.triples:,} asserted and {summary.inferred:,} inferred.")
        for source, count in summary.sources.items():
            say(f"  {count:,} from {source}")
        if summary.judgments:
            say(f"Judgments: {', '.join(f'{count:,} of {study}' for study, count in summary.judgments.items())}.")
        for source, count in summary.judgment_files.items():
            say(f"  {count:,} in {source}")
        if rows:
            say("")
            print_table(table, right=[2])
    warn(*summary.outdated)


def _values(prop: "PropertySummary") -> str:
    if prop.range:
        return f"{prop.range[0]:.8g} to {prop.range[1]:.8g}"
    shown = [f"{value} ({count:,})" for value, count in prop.values.items()][
        : 3 if prop.distinct > len(prop.values) else 12
    ]
    return ", ".join(shown) + (f", and {prop.distinct - len(shown):,} more" if prop.distinct > len(shown) else "")


def export(
    collection: options.CollectionPath,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help=".csv, .tsv or .xlsx; or .ttl, .nt, .rdf, .owl or .jsonld.")
    ],
    judgments: Annotated[bool, typer.Option("--judgments", help="Write the raw judgments, as a table.")] = False,
    study: options.Study = None,
) -> None:
    """Write the annotations as a table, with a row for each image, or as RDF; or write the judgments."""
    with opened(collection) as opened_collection:
        if judgments or study:
            opened_collection.export_judgments(file, *filter(None, [study]))
        else:
            opened_collection.export(file)
    warn(f"Wrote {file}.")
