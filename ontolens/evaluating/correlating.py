"""The `correlate` operation: which metric tracks a score that people gave."""

from collections.abc import Iterator, Sequence

import numpy as np

from complexity.correlation import pearson
from ontolens.cache.view import View
from ontolens.computed import METRICS
from ontolens.errors import OntolensError, counted, listed
from ontolens.evaluating.correlations import Correlation, Correlations
from ontolens.grouping import group_numbers
from ontolens.progress import track
from ontolens.searching.conditions import Columns, used_properties, used_property
from ontolens.searching.filtering import FilterOptions, select
from ontolens.storage.records import Source, SourceKind
from ontology.namespaces import ELO_SCORE, METHOD
from ontology.sparql.engine import Engine
from ontology.terms import Term
from retrieval.index import Floats, Rows
from retrieval.resampling import DRAWS, LEAST_GROUPS


def correlate(
    view: View, engine: Engine, score: str | None, metrics: Columns, group: Columns, filters: FilterOptions
) -> Correlations:
    if score is None and not view.holder_count(ELO_SCORE):
        raise OntolensError("No image has an Elo score. Run `rate` first, or name the column that holds your scores.")
    target = ELO_SCORE if score is None else used_property(view, score)
    chosen = used_properties(view, metrics) or [each for each in view.details if METRICS in _sources(view, each)]
    if not (chosen := [each for each in chosen if each != target and view.holder_count(each)]):
        raise OntolensError("There are no metrics yet. Run `measure` first, or name the columns to compare.")
    selection, heading = select(view, engine, filters), view.lexicon.heading
    rows, values, notes = _complete_rows(view, selection.mask, [target, *chosen])
    if len(rows) < 3 or not np.ptp(values[0]):
        cause = f"It takes three images or more that differ in {heading(target)} and have every metric."
        raise OntolensError(" ".join([cause, *selection.notes, *notes]))
    varies = np.ptp(values, axis=1) > 0
    if constant := [heading(each) for each, kept in zip(chosen, varies[1:], strict=True) if not kept]:
        notes.append(f"Left out, since every image has the same value: {listed(constant)}.")
    chosen, values = [each for each, kept in zip(chosen, varies[1:], strict=True) if kept], values[varies]
    if not chosen:
        raise OntolensError(notes[-1])

    images = view.reader.images_by_id(view.image_ids[rows].tolist())
    place = {image.id: n for n, image in enumerate(images)}
    images = view.reader.by_content(images)  # So that the order of adding changes no interval.
    values = values[:, [place[image.id] for image in images]]
    groups = group_numbers(view.reader, view.cache, images, used_properties(view, group))[0]
    groups = np.unique(groups, return_inverse=True)[1]
    if groups.max() + 1 < LEAST_GROUPS:
        notes.append(f"The images come from fewer than {LEAST_GROUPS} groups, too few for an interval.")
    if fitted := [heading(each) for each in chosen if _is_from_judgments(view, each)]:
        notes.append(f"Computed from judgments, and so flattered if those gave the score: {listed(fitted)}.")
    names = list(map(heading, chosen))
    labels = {heading(each): view.lexicon.label(each) for each in (target, *chosen)}
    is_simulated = view.has_simulated or bool(labels.keys() & set(view.simulated_scores))
    points, counts = dict(zip(labels, values, strict=True)), (len(images), int(groups.max()) + 1)
    found = _correlations(names, values, groups)
    return Correlations(heading(target), found, *counts, selection.text, is_simulated, notes, points, labels)


def _sources(view: View, prop: Term) -> list[Source]:
    """What computes a property."""
    methods, number = view.lexicon.facts(prop, METHOD), view.term_id(prop) or 0
    return [source for method in methods for source, _ in view.reader.origins(number, METHOD, method)]


def _is_from_judgments(view: View, prop: Term) -> bool:
    """A prediction from a column holds the values that were made while each image was held out."""
    made = view.reader.setting("predictions", {})
    return any(
        each.kind == SourceKind.SCORES or (each.name in made and not made[each.name]["options"].get("from_"))
        for each in _sources(view, prop)
    )


def _complete_rows(view: View, passing: np.ndarray, properties: Sequence[Term]) -> tuple[Rows, Floats, list[str]]:
    """The rows that have every property, and properties x rows of values. Several values give their mean."""
    values = np.full((len(properties), view.row_count), np.nan)
    for means, prop in zip(values, properties, strict=True):
        column = view.column(prop)
        if not column.is_number.all():
            raise OntolensError(f"Only numbers can be correlated, and {view.lexicon.heading(prop)} holds other values.")
        counts = np.bincount(column.rows, minlength=view.row_count)
        np.divide(np.bincount(column.rows, column.numbers, view.row_count), counts, out=means, where=counts > 0)
    is_known = np.isfinite(values) & passing
    rows, scored = np.flatnonzero(is_known.all(axis=0)), int(is_known[0].sum())
    lacking = [
        view.lexicon.heading(prop) for prop, has in zip(properties, is_known, strict=True) if (is_known[0] > has).any()
    ]
    notes = [f"Left out {counted(scored - len(rows), 'scored image')} with no {listed(lacking, ' or ')}."]
    return rows, values[:, rows], notes if lacking else []


def _correlations(names: Sequence[str], values: Floats, groups: Rows) -> list[Correlation]:
    """The first row of `values` is the score. The strongest come first, whatever their sign."""
    codes = [np.unique(each, return_inverse=True)[1] for each in values]
    found = _spearman(codes, np.ones(len(groups)))
    drawn = np.array([_spearman(codes, times) for times in _draws(groups)]).reshape(-1, len(names))
    best = int(np.argmax(abs(found)))
    gaps = np.sign(found[best]) * drawn[:, [best]] - np.sign(found) * drawn

    def ends(column: Floats) -> list[float | None]:
        known = column[np.isfinite(column)]
        return list(np.quantile(known, [0.025, 0.975]).tolist()) if len(known) else [None, None]

    results = []
    for n in np.argsort(-abs(found), kind="stable"):
        (low, high), (gap_low, gap_high) = ends(drawn[:, n]), ends(gaps[:, n])
        r_squared, gap = (pearson(values[0], values[n + 1]) or 0.0) ** 2, float(abs(found[best]) - abs(found[n]))
        results.append(Correlation(names[n], float(found[n]), low, high, r_squared, gap, gap_low, gap_high))
    return results


def _draws(groups: Rows) -> Iterator[Floats]:
    """How many times each image is in each bootstrap sample of whole groups."""
    size, random = int(groups.max()) + 1, np.random.default_rng(0)
    if size >= LEAST_GROUPS:
        for _ in track(range(DRAWS), DRAWS, "Resampling"):
            yield np.bincount(random.integers(size, size=size), minlength=size)[groups].astype(np.float64)


def _spearman(codes: Sequence[Rows], times: Floats) -> Floats:
    """Of the first with each other, when each image counts so many times. Codes number the distinct values in order."""

    def centred_ranks(code: Rows) -> Floats:
        counts = np.bincount(code, times)
        return np.asarray(counts.cumsum() - (counts + times.sum()) / 2)[code]

    ranks = np.array(list(map(centred_ranks, codes)))
    spread = np.sqrt(ranks**2 @ times)
    with np.errstate(invalid="ignore"):
        return np.asarray(ranks[1:] @ (ranks[0] * times) / (spread[0] * spread[1:]))
