"""The report on an evaluation: the tables and figures of the haptoral bar study, from the user's own data."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from ontolens.cache.view import View
from ontolens.evaluating import tables
from ontolens.evaluating.results import Evaluation, Example, Model, Row, Shown, title_of
from ontolens.evaluating.running import HITS_KEPT
from ontolens.images.thumbnails import Thumbnails
from ontolens.reopening import reopened
from ontolens.reports import retrieval_plots as plots
from ontolens.reports.destinations import Destination
from ontolens.reports.figures import Figures, Style, for_paper
from ontolens.reports.page import Page, Section, Table, save_page
from ontolens.reports.plots import Estimate, short
from ontolens.storage.records import ImageRecord, short_name
from retrieval.index import Floats
from retrieval.measures import FALSE_POSITIVE_RATES, RECALL_LEVELS

_MOST_CLASSES = 80
_TILE = 160


def report_on_evaluation(view: View, evaluation: Evaluation, report: Destination, figures: Path | None) -> None:
    with for_paper():
        save_page(_page(view, evaluation), report, figures)


def evaluation_figures(evaluation: Evaluation, width: float, style: Style | None) -> Figures:
    with reopened(evaluation.collection) as view, for_paper(width, style):
        return _page(view, evaluation).figures()


def _page(view: View, evaluation: Evaluation) -> Page:
    measure, title = next(iter(evaluation.titles.items()))
    facts = {"Queries": f"{len(evaluation.queries):,}", "Images": f"{evaluation.images:,}"}
    facts |= {f"{each.title}, {title}": f"{each[measure]:.3f}" for each in evaluation.models.values()}
    sections = [_measures(evaluation)]
    sections += [] if evaluation.is_partial else [_curves(evaluation)]
    sections += [_confusion(evaluation)] if evaluation.classes else []
    sections += [*_extremes(view, evaluation), _details(evaluation)]
    subtitle = f"Collection: {view.reader.root.name}. {' '.join(tables.protocol(evaluation))}"
    return Page("evaluation", evaluation.title, subtitle, evaluation.is_simulated, facts, evaluation.notes, sections)


def _grid(name: str, grid: tables.Grid) -> Table:
    return Table(name, grid[0], grid[1:])


def _folded(name: str, rows: Sequence[Row]) -> Table:
    header = list(rows[0])
    return Table(name, header, [list(row.values()) for row in rows], dict.fromkeys(header, ".3f"), is_folded=True)


def _measures(evaluation: Evaluation) -> Section:
    found = [_grid("comparison", tables.measures(evaluation))]
    found += [_grid("descriptors", tables.descriptors(evaluation))] * (len(evaluation.descriptors) > 1)
    found += [_grid("differences", tables.differences(evaluation, main_only=False))] * bool(evaluation.differences)
    text = f"Means over the queries. {tables.legend(evaluation)}"
    text += f" The forms within the top {evaluation.k} count only the relevant images found there, so they run higher."
    names = tables.compared(evaluation)
    estimates = {
        each.title: [Estimate(each[name], each.intervals[name]) for name in names]
        for each in evaluation.models.values()
    }
    figure = plots.comparison([evaluation.titles[name] for name in names], estimates)
    return Section("Measures", text, ("comparison", figure), [*found, _folded("measures", evaluation.summary())])


def _curves(evaluation: Evaluation) -> Section:
    models = list(evaluation.models.values())

    def curve(model: Model, measure: str, values: list[float]) -> plots.Curve:
        mean = "" if model[measure] is None else f", {evaluation.titles[measure]} {model[measure]:.3f}"
        return plots.Curve(model.title, model.title + mean, values)

    def points(name: str, axis: str, levels: Floats, curves: list[plots.Curve]) -> Table:
        columns = {axis: levels.tolist()} | {each.model: each.values for each in curves}
        return _folded(name, [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)])

    precisions = [curve(each, "map", each.precision_recall) for each in models]
    rocs = [curve(each, "auc", each.roc) for each in models]
    baselines = {each.title: 1 - (each.random_order["error_rate"] or 0) for each in models if each.name != "model3"}
    found = [
        points("precision-recall", "recall", RECALL_LEVELS, precisions),
        points("roc", "false_positive_rate", FALSE_POSITIVE_RATES, rocs),
    ]
    text = "Means over the queries. In the ROC curve, the images that a filter removed tie below all others."
    return Section("Precision and recall, and ROC", text, ("curves", plots.curves(precisions, rocs, baselines)), found)


def _confusion(evaluation: Evaluation) -> Section:
    pairs = {
        each.title: Counter(zip(evaluation.classes, each.predicted, strict=True)) for each in evaluation.models.values()
    }
    sizes = Counter(evaluation.classes)
    names = sorted(sorted(sizes, key=lambda name: (-sizes[name], name))[:_MOST_CLASSES])
    place: dict[str | None, int] = {name: number for number, name in enumerate(names)}
    counts = np.zeros((len(pairs), len(names), len(names) + 1))
    for matrix, found in zip(counts, pairs.values(), strict=True):
        for (actual, predicted), count in found.items():
            if actual in place:
                matrix[place[actual], place.get(predicted, -1)] += count
    matrices = dict(zip(pairs, counts if counts[..., -1].any() else counts[..., :-1], strict=True))
    rows = [
        {"model": model, "class": actual, "predicted": predicted, "queries": count}
        for model, found in pairs.items()
        for (actual, predicted), count in sorted(found.items(), key=lambda each: (each[0][0], -each[1]))
    ]
    text = "The nearest image's class is the predicted class. The shade is the share of the row."
    text += f" These are the {_MOST_CLASSES} commonest classes; the table has all." * (len(sizes) > len(names))
    return Section(
        "Confusion matrix", text, ("confusion", plots.confusion(matrices, names)), [_folded("confusion", rows)]
    )


def _extremes(view: View, evaluation: Evaluation) -> list[Section]:
    thumbnails, title = Thumbnails(view), next(iter(evaluation.titles.values())).replace("MAP", "AP")

    @cache
    def picture(image: ImageRecord) -> Image.Image | None:
        if found := thumbnails.of_image(image):
            found.thumbnail((_TILE, _TILE))
        return found

    def tile(shown: Shown) -> plots.Tile:
        name = short_name(shown.image.name) if not (shown.label and picture(shown.image)) else ""
        return plots.Tile(picture(shown.image), ", ".join(filter(None, (shown.label, name))), shown.mark)

    def row(example: Example) -> tuple[str, list[plots.Tile]]:
        about = f"{title_of(example.model)}, {title} = {example.value:.2f}: {short(example.query.image.name, 60)}"
        return about, list(map(tile, (example.query, *example.hits)))

    text = (
        f"By {title} under {title_of(list(evaluation.models)[-1])}{', one from each class' * bool(evaluation.classes)}."
    )
    text += " The query is on the left. A tick marks a relevant hit, and a cross an irrelevant one."
    text += " A question mark is a hit that nobody judged." * evaluation.is_partial
    return [
        Section(f"{word} queries", text, (f"{word.lower()}-queries", plots.examples(rows, 1 + HITS_KEPT)))
        for word, examples in evaluation.examples.items()
        if (rows := list(map(row, examples)))
    ]


def _details(evaluation: Evaluation) -> Section:
    found = [_folded("per-class", evaluation.per_class())] if evaluation.classes else []
    text = "For one query, MAP is its average precision, and the error rate is 1 if its first hit is not relevant."
    return Section(
        "Each class and query" if found else "Each query",
        text,
        None,
        [*found, _folded("per-query", evaluation.per_query())],
    )
