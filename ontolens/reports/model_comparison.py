"""The report on an evaluation: the tables and figures of the haptoral bar study, from the user's own data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from ontolens.cache.view import View
from ontolens.evaluating import tables
from ontolens.evaluating.results import Evaluation, Row
from ontolens.evaluating.running import HITS_KEPT, Outcome
from ontolens.evaluating.trial import Trial
from ontolens.images.thumbnails import Thumbnails
from ontolens.labels import Labels
from ontolens.reports import retrieval_plots as plots
from ontolens.reports.destinations import Destination
from ontolens.reports.page import Page, Section, Table, save_page, styled
from ontolens.reports.plots import short
from ontolens.storage.records import short_name
from retrieval.measures import FALSE_POSITIVE_RATES, RECALL_LEVELS

_QUERIES_SHOWN = 3
_MOST_CLASSES = 80
_TILE = 128


def report_on_evaluation(
    view: View,
    trial: Trial,
    outcomes: Mapping[str, Outcome],
    evaluation: Evaluation,
    report: Destination,
    figures: Path | None,
) -> None:
    measure, title = next(iter(evaluation.titles.items()))
    facts = {"Queries": f"{len(evaluation.queries):,}", "Images": f"{evaluation.images:,}"}
    facts |= {f"{each.title}, {title}": f"{each[measure]:.3f}" for each in evaluation.models.values()}
    with styled():
        sections = [_measures(evaluation)]
        sections += [] if trial.is_partial else [_curves(evaluation)]
        sections += [_confusion(evaluation)] if evaluation.classes else []
        sections += [*_extremes(view, trial, outcomes, evaluation), _details(evaluation)]
        heading = " against ".join(each.title for each in evaluation.models.values())
        subtitle = f"Collection: {view.reader.root.name}. {' '.join(tables.protocol(evaluation))}"
        save_page(
            Page("evaluation", heading, subtitle, evaluation.is_simulated, facts, evaluation.notes, sections),
            report,
            figures,
        )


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
    return Section("Measures", text, None, [*found, _folded("measures", evaluation.summary())])


def _curves(evaluation: Evaluation) -> Section:
    models = list(evaluation.models.values())

    def named(measure: str) -> list[str]:
        title = evaluation.titles[measure]
        return [each.title + (f", {title} {each[measure]:.3f}" if each[measure] is not None else "") for each in models]

    precisions, rates = [each.precision_recall for each in models], [each.roc for each in models]
    panels = {
        ("Recall", "Interpolated precision"): dict(zip(named("map"), precisions, strict=True)),
        ("False positive rate", "True positive rate"): dict(zip(named("auc"), rates, strict=True)),
    }
    baselines = {each.title: 1 - (each.random_order["error_rate"] or 0) for each in models if each.name != "model3"}
    points = [
        _folded(
            name,
            [
                dict(zip([axis, *(each.title for each in models)], row, strict=True))
                for row in zip(levels.tolist(), *lines, strict=True)
            ],
        )
        for name, axis, levels, lines in (
            ("precision-recall", "recall", RECALL_LEVELS, precisions),
            ("roc", "false_positive_rate", FALSE_POSITIVE_RATES, rates),
        )
    ]
    text = "Means over the queries. In the ROC curve, the images that a filter removed tie below all others."
    return Section("Precision and recall, and ROC", text, ("curves", plots.curves(panels, baselines)), points)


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


def _extremes(view: View, trial: Trial, outcomes: Mapping[str, Outcome], evaluation: Evaluation) -> list[Section]:
    thumbnails, labels = Thumbnails(view), trial.relevance
    measure, title = next(iter(evaluation.titles.items()))
    title = title.replace("MAP", "AP")

    @cache
    def picture(position: int) -> Image.Image | None:
        if found := thumbnails.of_image(trial.images[position]):
            found.thumbnail((_TILE, _TILE))
        return found

    def tile(position: int, mark: int | None) -> plots.Tile:
        words = [labels.names[labels.classes[position]]] if isinstance(labels, Labels) else []
        words += [short_name(trial.images[position].name)] * (not words or picture(position) is None)
        return plots.Tile(picture(position), ", ".join(words), mark)

    def row(place: int, model: str) -> tuple[str, list[plots.Tile]]:
        outcome = outcomes[model]
        hits = [
            tile(*each)
            for each in zip(outcome.hits[place].tolist(), outcome.marks[place].tolist(), strict=True)
            if each[0] >= 0
        ]
        about = f"{evaluation.models[model].title}, {title} = {outcome.measures[measure][place]:.2f}"
        name = short(evaluation.queries[place], 60)
        name += f" ({short(evaluation.classes[place], 50)})" if evaluation.classes else ""
        return f"{about}: {name}", [tile(int(outcome.queries[place]), None), *hits]

    last = list(evaluation.models.values())[-1]
    order = np.argsort(-last.per_query[measure], kind="stable").tolist()
    half = (len(order) + 1) // 2
    sections = []
    for word, places in (("Best", order[:half]), ("Worst", order[half:][::-1])):
        kinds: dict[object, int] = {}
        for place in places:
            kinds.setdefault(evaluation.classes[place] if evaluation.classes else place, place)
        if rows := [row(place, model) for place in list(kinds.values())[:_QUERIES_SHOWN] for model in outcomes]:
            text = f"By {title} under {last.title}{', one from each class' * bool(evaluation.classes)}."
            text += " The query is on the left. A tick marks a relevant hit, and a cross an irrelevant one."
            text += " A question mark is a hit that nobody judged." * trial.is_partial
            figure = plots.hit_rows(rows, 1 + HITS_KEPT)
            sections.append(Section(f"{word} queries", text, (f"{word.lower()}-queries", figure)))
    return sections


def _details(evaluation: Evaluation) -> Section:
    found = [_folded("per-class", evaluation.per_class())] if evaluation.classes else []
    text = "For one query, MAP is its average precision, and the error rate is 1 if its first hit is not relevant."
    return Section(
        "Each class and query" if found else "Each query",
        text,
        None,
        [*found, _folded("per-query", evaluation.per_query())],
    )
