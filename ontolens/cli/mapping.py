"""The `map` command."""

from pathlib import Path
from typing import Annotated

import typer

from ontolens.cli import options
from ontolens.cli.options import Format, once, opened
from ontolens.cli.output import print_report, warn
from ontolens.errors import OntolensError


def map(
    collection: options.CollectionPath,
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="[PROP] FILE",
            help="A metric, score or annotation; and .png, .pdf, .svg or .jpg, or for a GIS .tif or .geojson.",
        ),
    ],
    like: Annotated[
        list[str] | None, typer.Option(metavar="IMAGE", help="Map the distance to this image, in place of PROP.")
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="The mosaic or recording, if not IMAGE's own or the one with most to show."),
    ] = None,
    where: options.Where = None,
    has: options.Has = None,
    bbox: options.Box = None,
    classes: Annotated[bool, typer.Option("--classes", help="Take PROP's numbers as the codes of classes.")] = False,
    limits: Annotated[str | None, typer.Option(metavar="LOW,HIGH", help="The ends of the colour bar.")] = None,
    opacity: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Of the colours, if not 0.7. At 1 they hide the source.")
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Map the plain distance, not the learned one.")] = False,
    pixel_size: options.PixelSize = None,
    timeout: options.Timeout = 60,
    format: options.FormatOption = Format.TABLE,
) -> None:
    """Draw a property over the source that the chips were cut from, or write it for a GIS.

    Chips that lack a value or fail a filter are shown as not assessed.
    """
    if len(words) != (1 if like else 2):
        raise OntolensError("Use `map COLL PROP FILE`, or `map COLL --like IMAGE FILE`.")
    with opened(collection) as opened_collection:
        report = opened_collection.map(
            None if like else words[0],
            Path(words[-1]),
            like=once("--like", like),
            source=once("--source", source),
            classes=classes,
            limits=None if limits is None else _pair(limits),
            opacity=opacity,
            plain=plain,
            pixel_size=pixel_size,
            where=options.where_text(where),
            has=has,
            bbox=once("--bbox", bbox),
            timeout=timeout,
        )
    print_report(report, format)
    warn(*report.notes)


def _pair(text: str) -> tuple[float, float]:
    low, _, high = text.partition(",")
    try:
        return float(low), float(high)
    except ValueError as error:
        raise OntolensError(f"--limits takes LOW,HIGH, such as 800,1300, and not {text!r}.") from error
