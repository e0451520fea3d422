"""The commands that change a collection."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from ontolens.cli import options
from ontolens.cli.options import Format, opened, table_options
from ontolens.cli.output import exit_if_failed, print_report, say, warn
from ontolens.cluster import ClusterError, connected
from ontolens.errors import OntolensError, counted

if TYPE_CHECKING:
    from ontolens.collection import Collection

SkipMissing = Annotated[
    bool, typer.Option("--skip-missing", help="Pass over the table's rows that name no image, and count them.")
]


def add(
    collection: options.CollectionPath,
    paths: Annotated[list[Path] | None, typer.Argument(metavar="[PATH]...", help="Image files or folders.")] = None,
    table: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="A spreadsheet, CSV file or RDF export. With no PATH, the files it names are added."
        ),
    ] = None,
    descriptor: Annotated[
        str, typer.Option(metavar="NAME", help="auto, texture, shape, pixels, deep or a plug-in's.")
    ] = "auto",
    pixel_size: options.PixelSize = None,
    scale: Annotated[str | None, typer.Option(metavar="linear|db|display", help="What the pixel values are.")] = None,
    chip: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Cut each file into chips: 10m, or a number of pixels.")
    ] = None,
    overlap: Annotated[
        str | None, typer.Option(metavar="SHARE", help="How much of its side a chip shares with the next: 0.5 or 50%.")
    ] = None,
    layer: Annotated[
        str | None, typer.Option(metavar="NAME", help="The array, or the XTF frequency, where a file has several.")
    ] = None,
    key: options.Key = None,
    maps: options.Map = None,
    terms: options.Terms = None,
    text: options.Text = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    skip_missing: SkipMissing = False,
    cluster: options.Cluster = None,
    format: options.FormatOption = Format.TABLE,
) -> None:
    """Add images, creating the collection if need be. Only new and changed files are read.

    For a folder and a spreadsheet: ontolens add COLL FOLDER --table labels.xlsx
    """
    reading = table_options(key, maps, terms, text, decimal, encoding) | {"skip_missing": skip_missing}
    with connected(cluster) as workers, _created(collection) as opened_collection:
        report = opened_collection.add(
            *paths or [],
            table=options.once("--table", table),
            descriptor=descriptor,
            pixel_size=pixel_size,
            scale=cast(Any, scale),
            chip=chip,
            overlap=overlap,
            layer=layer,
            cluster=workers,
            **reading,
        )
        print_report(report, format)
        warn(*opened_collection.outdated())
    exit_if_failed(report.failed)


@contextmanager
def _created(path: Path) -> Iterator["Collection"]:
    """Bad input leaves no new collection behind. A cluster's failure does, since its cache holds the work so far."""
    from ontolens.storage.database import undone_on_error

    with undone_on_error(path), opened(path, create=True) as collection:
        try:
            yield collection
            return
        except ClusterError as error:
            failure = error
    raise failure


def annotate(
    collection: options.CollectionPath,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A table (CSV or a workbook), or an RDF file.")
    ] = None,
    key: options.Key = None,
    maps: options.Map = None,
    terms: options.Terms = None,
    text: options.Text = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    skip_missing: SkipMissing = False,
    format: options.FormatOption = Format.TABLE,
) -> None:
    """Import annotations or an ontology. A file replaces whatever it said before."""
    reading = table_options(key, maps, terms, text, decimal, encoding) | {"skip_missing": skip_missing}
    with opened(collection) as opened_collection:
        print_report(opened_collection.annotate(file, **reading), format)
        warn(*opened_collection.outdated())


def remove(
    collection: options.CollectionPath,
    images: Annotated[list[str] | None, typer.Argument(metavar="[IMAGE]...", help="Names or paths.")] = None,
    where: options.Where = None,
    has: options.Has = None,
    bbox: options.Box = None,
    source: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Take back what a file said, or another source in `info`.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before removing all that pass a filter.")] = False,
) -> None:
    """Remove images, or one file's annotations or judgments. No file is deleted."""
    is_filtered = bool(where or has or bbox)
    if bool(images) + is_filtered + bool(source) != 1:
        raise OntolensError("Say what to remove in one way: by name, with --has, --where or --bbox, or with --source.")
    with opened(collection) as opened_collection:
        if source:
            count = opened_collection.withdraw(str(options.once("--source", source)))
            say(f"Withdrew {counted(count, 'value')}." + " Other files may say the same; see `info`." * (not count))
        else:
            pattern, box = options.where_text(where), options.once("--bbox", bbox)
            if is_filtered and not yes and (count := len(opened_collection.names(where=pattern, has=has, bbox=box))):
                typer.confirm(f"Remove {counted(count, 'image')} and their annotations?", abort=True, err=True)
            count = opened_collection.remove(*images or [], where=pattern, has=has, bbox=box)
            say(f"Removed {counted(count, 'image')}.")
        warn(*opened_collection.outdated())
