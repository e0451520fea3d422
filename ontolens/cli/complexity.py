"""The commands that measure, rate and predict complexity."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from ontolens.cli import options
from ontolens.cli.options import Format, opened, pairs
from ontolens.cli.output import exit_if_failed, print_report, warn
from ontolens.errors import OntolensError

_Step = tuple[Sequence[object], str]  # A command, and what it does.


def measure(
    collection: options.CollectionPath,
    edge_kernel: Annotated[
        float | None, typer.Option(metavar="M", help="The Sobel kernel's width in metres: 1.5, or as last time.")
    ] = None,
    lacunarity_window: Annotated[
        float | None, typer.Option(metavar="M", help="The sliding window's width in metres: 1.5, or as last time.")
    ] = None,
    cluster: options.Cluster = None,
    format: options.FormatOption = Format.TABLE,
) -> None:
    """Compute the seven complexity metrics, and any plug-in's, of the images that are new or have changed."""
    with opened(collection) as opened_collection:
        report = opened_collection.measure(
            edge_kernel=edge_kernel, lacunarity_window=lacunarity_window, cluster=cluster
        )
        print_report(report, format)
        warn(*[] if report.failed else opened_collection.outdated())
    exit_if_failed(report.failed)
    _next(
        format,
        (["map", collection, "edgeIntensity", "map.png"], "draws a metric over a mosaic"),
        (["serve", collection], "collects people's judgments of complexity, under Judge"),
    )


def rate(
    collection: Annotated[
        Path | None, typer.Argument(metavar="[COLL]", help="The collection. Without one, nothing is stored.")
    ] = None,
    judgments: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A table of judgments to import. Repeat it for several.")
    ] = None,
    study: options.Study = None,
    report: options.Report = None,
    figures: options.Figures = None,
    by: Annotated[str | None, typer.Option(metavar="PROP", help="Group the box plot by this, not by site.")] = None,
    k: Annotated[float | None, typer.Option("-k", "--k", metavar="K", help="Elo's step: 32, or as last time.")] = None,
    start: Annotated[float | None, typer.Option(metavar="R", help="The first rating: 1000, or as last time.")] = None,
    shuffles: Annotated[
        int | None, typer.Option(metavar="N", help="1000, or as last time. With 0, the judgments play in their order.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Of the shuffles: 0, or as last time.")] = None,
    min_consistency: Annotated[
        float | None, typer.Option(metavar="R", help="Leave out raters whose self-consistency is lower.")
    ] = None,
    maps: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="COL=ROLE",
            help="What a column holds: rater, left, right, winner, chosen, not_chosen, left_won, ignore and others.",
        ),
    ] = None,
    outcomes: Annotated[
        list[str] | None,
        typer.Option(
            "--outcome", metavar="VALUE=SIDE", help="What a code means, as in 1=left, 0=same or timeout=skip."
        ),
    ] = None,
    rater: Annotated[str | None, typer.Option(metavar="NAME", help="Who judged, if the file does not say.")] = None,
    question: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The one to take, from a file of several.")
    ] = None,
    drawn: Annotated[
        str | None, typer.Option(metavar="random|chosen", help="How the pairs were drawn. Elo uses only random ones.")
    ] = None,
    overlap: Annotated[
        str | None,
        typer.Option(metavar="known|new", help="What the rows are that the file shares with an earlier one."),
    ] = None,
    encoding: options.Encoding = None,
    format: options.FormatOption = Format.TABLE,
) -> None:
    """Import pairwise judgments, and turn them into Elo and Bradley-Terry scores.

    `export --judgments` writes the raw judgments out again.
    """
    from ontolens.cli.ratings import print_ratings
    from ontolens.computed import DEFAULT_STUDY
    from ontolens.rating.run import rate as rate_files

    files, steps = judgments or [], list[_Step]()
    given: dict[str, Any] = {"study": study, "report": report, "figures": figures}
    given |= {"k": k, "start": start, "shuffles": shuffles, "seed": seed, "min_consistency": min_consistency}
    given |= {
        "map": dict(pairs("--map", "COL=ROLE", maps)),
        "outcomes": dict(pairs("--outcome", "VALUE=SIDE", outcomes)),
    }
    given |= {"rater": rater, "question": question, "drawn": drawn, "overlap": overlap, "encoding": encoding}
    if collection is not None and not collection.is_file():
        with opened(collection) as opened_collection:
            ratings = opened_collection.rate(*files, by=by, **given)
            outline = opened_collection.study(ratings.study).outline()
        if not (outline.is_predicted or outline.read_only):
            predicting = ["predict", collection, *(["--study", outline.name] if outline.name != DEFAULT_STUDY else [])]
            steps.append((predicting, f"gives {outline.estimate_property} to every image, judged or not"))
    elif by is not None:
        raise OntolensError("--by names a property of a collection, and none was given.")
    else:
        ratings = rate_files(*filter(None, [collection]), *files, **given)
    print_ratings(ratings, format)
    warn(*(f"Wrote {each}." for each in (report, figures) if each))
    _next(format, *steps)


def predict(
    collection: options.CollectionPath,
    from_: Annotated[
        str | None,
        typer.Option("--from", metavar="PROP", help="Learn this numeric property, and write :PROPPredicted."),
    ] = None,
    study: options.Study = None,
    group: options.Group = None,
    format: options.FormatOption = Format.TABLE,
) -> None:
    """Estimate ol:complexity for every image, judged or not, from the judgments and the images' looks."""
    with opened(collection) as opened_collection:
        report = opened_collection.predict(from_, study=study, group=group)
    print_report(report, format)
    exit_if_failed(report.failed)
    high = f"{report.property}>{report.shown_quartiles()[3]}"
    _next(
        format,
        (["search", collection, "IMAGE", "--has", high], "searches the top quarter"),
        (["map", collection, report.property, "map.png"], "draws it over a mosaic"),
    )


def _next(format: Format, *steps: _Step) -> None:
    if steps and format == Format.TABLE:
        warn("", "Next:", *(f"  {shlex.join(['ontolens', *map(str, words)])}  # {what}" for words, what in steps))
