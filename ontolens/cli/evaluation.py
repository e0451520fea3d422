"""The commands that evaluate search, learn a distance and suggest annotations."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ontolens.cli import options
from ontolens.cli.options import Format, opened, where_text
from ontolens.cli.output import print_report, warn
from ontolens.errors import OntolensError


class Per(StrEnum):
    QUERY = "query"
    CLASS = "class"


@dataclass(frozen=True)
class Undone:
    was_learned: bool

    def __str__(self) -> str:
        return f"Search {'is back to' if self.was_learned else 'already uses'} the plain distance."


def _columns(text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="COLS", help=text)
    return option


def evaluate(
    collection: options.CollectionPath,
    relevant: Annotated[list[str] | None, _columns("An image is relevant if it shares these with the query.")] = None,
    filter_by: Annotated[
        list[str] | None, _columns("Model 2 keeps the images that share these with the query.")
    ] = None,
    group: options.Group = None,
    queries: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Query images and their annotations, in place of every image.")
    ] = None,
    qrels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Relevance as marked by eye: TREC qrels, or a table.")
    ] = None,
    marks: Annotated[bool, typer.Option("--marks", help="Relevance as marked on hits in the web app.")] = False,
    complete: Annotated[bool, typer.Option("--complete", help="What is not marked is irrelevant.")] = False,
    learn: Annotated[bool, typer.Option("--learn", help="Add Model 3, a learned distance, in five folds.")] = False,
    compare: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="Other descriptors to try, such as pixels,deep.")
    ] = None,
    k: Annotated[int, typer.Option("-k", min=1, help="The cut-off for precision, recall and F.")] = 10,
    per: Annotated[Per | None, typer.Option(help="Print the measures of each query or class.")] = None,
    report: options.Report = None,
    figures: options.Figures = None,
    trec: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the runs and qrels for trec_eval.")] = None,
    depth: Annotated[int | None, typer.Option(metavar="N", help="Cut each query's run to this many hits.")] = None,
    sample: Annotated[int | None, typer.Option(metavar="N", help="Use only this many of the queries.")] = None,
    gallery: Annotated[
        int | None, typer.Option(metavar="N", help="Use only this many of the images; by default 100,000.")
    ] = None,
    where: options.Where = None,
    has: options.Has = None,
    bbox: options.Box = None,
    key: options.Key = None,
    encoding: options.Encoding = None,
    pixel_size: options.PixelSize = None,
    format: options.FormatOption = Format.TABLE,
) -> None:
    """Measure search with no filter (Model 1), with an ontology filter (Model 2), and with a learned distance.

    --where, --has and --bbox pick the images that take part.
    """
    from ontolens.cli.evaluations import print_evaluation

    if per == Per.CLASS and (qrels or marks):
        raise OntolensError("--per class needs the classes of --relevant, and marks have none.")
    with opened(collection) as opened_collection:
        evaluation = opened_collection.evaluate(
            relevant,
            filter_by=filter_by,
            group=group,
            queries=queries,
            qrels=qrels,
            marks=marks,
            complete=complete,
            learn=learn,
            compare=compare,
            k=k,
            report=report,
            figures=figures,
            trec=trec,
            depth=depth,
            sample=sample,
            gallery=gallery,
            where=where_text(where),
            has=has,
            bbox=options.once("--bbox", bbox),
            key=key,
            encoding=encoding,
            pixel_size=pixel_size,
        )
    print_evaluation(evaluation, format, per)
    warn(*(f"Wrote {each}." for each in (report, figures, trec) if each))


def learn(
    collection: options.CollectionPath,
    by: Annotated[list[str] | None, _columns("Images that share these should come out close.")] = None,
    group: options.Group = None,
    undo: Annotated[bool, typer.Option("--undo", help="Go back to the plain distance.")] = False,
    format: options.FormatOption = Format.TABLE,
) -> None:
    """Fit the distance that search uses to the annotations, and print the cross-validated gain."""
    if undo and (by or group):
        raise OntolensError("--undo takes neither --by nor --group.")
    with opened(collection) as opened_collection:
        if not undo:
            print_report(opened_collection.learn(by or (), group=group), format)
        else:
            was_learned = opened_collection.unlearn()
            print_report(Undone(was_learned), format)


def suggest(
    collection: options.CollectionPath,
    prop: Annotated[str, typer.Argument(metavar="PROP", help="The column or property to suggest values of.")],
    images: Annotated[
        list[str] | None,
        typer.Argument(metavar="[IMAGE...]", help="Files, or names in the collection. Else all that lack a value."),
    ] = None,
    where: options.Where = None,
    has: options.Has = None,
    bbox: options.Box = None,
    group: options.Group = None,
    accept: Annotated[
        float | None, typer.Option(metavar="MIN", help="Store the suggestions of at least this confidence, 0 to 1.")
    ] = None,
    pixel_size: options.PixelSize = None,
    format: options.FormatOption = Format.TABLE,
) -> None:
    """Propose annotations from each image's neighbours, and list the annotations that look wrong.

    Only images that pass --where, --has and --bbox serve as neighbours.
    """
    from ontolens.cli.evaluations import print_suggestions

    with opened(collection) as opened_collection:
        found = opened_collection.suggest(
            prop,
            images or None,
            group=group,
            accept=accept,
            pixel_size=pixel_size,
            where=where_text(where),
            has=has,
            bbox=options.once("--bbox", bbox),
        )
    print_suggestions(found, format, is_accepting=accept is not None)
