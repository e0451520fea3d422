"""What a map shows: a number or a class for each image."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

import numpy as np

from ontolens.browsing.catalogue import hierarchy_of, property_label
from ontolens.cache.view import View
from ontolens.labels import suggestion_mark, words_for
from ontolens.searching.queries import Query
from ontolens.storage.records import ImageRecord
from ontolens.tables.reading import as_cell
from ontology import namespaces as ns
from ontology import terms
from ontology.sparql.column import Column, Mask
from ontology.terms import Term
from retrieval import index
from retrieval.index import Floats, Rows

_VECTORS_AT_ONCE = 4096


@dataclass(frozen=True)
class Theme:
    """For the chips of one source."""

    label: str
    values: Floats
    """NaN where there is none. For a class, its place in `classes`."""
    is_simulated: bool
    remarks: list[str]
    """What a reader of the map must know of the values."""
    classes: list[str] = field(default_factory=list)
    """The commonest first."""
    method: str = ""
    is_distance: bool = False
    query: ImageRecord | None = None


def stands_on_simulation(view: View, props: Sequence[Term]) -> bool:
    both = (each for prop in props for each in (prop, suggestion_mark(prop)))
    methods = (method for each in both for method in view.lexicon.facts(each, ns.METHOD))
    return any(terms.lexical(method).endswith(ns.SIMULATED_MARK) for method in methods)


def are_simulated(view: View, rows: Rows) -> bool:
    return bool(_is_true(view, ns.SIMULATED)[rows].any())


def property_theme(view: View, prop: Term, rows: Rows, passes: Mask, as_classes: bool) -> Theme:
    column = view.column(prop)
    places = np.full(view.row_count, -1)
    places[rows[passes]] = np.flatnonzero(passes)
    entries = np.flatnonzero(places[column.rows] >= 0)
    # Two sources may say the same.
    _, distinct = np.unique(places[column.rows[entries]] << 32 | column.values[entries], return_index=True)
    entries = entries[distinct]
    chips = places[column.rows[entries]]

    methods = [terms.lexical(each).removesuffix(ns.SIMULATED_MARK) for each in view.lexicon.facts(prop, ns.METHOD)]
    remarks: list[str] = []
    classes: list[str] = []
    if as_classes or not column.is_number[entries].any():
        values, classes = _classes(view, column, entries, chips, len(rows))
    else:
        is_finite = column.is_number[entries] & np.isfinite(column.numbers[entries])
        counts = np.bincount(chips[is_finite], minlength=len(rows))
        shares = column.numbers[entries[is_finite]] / counts[chips[is_finite]]
        values = np.where(counts, np.bincount(chips[is_finite], shares, len(rows)), np.nan)
        if others := np.count_nonzero(~is_finite):
            remarks.append(f"Values left out as not numbers: {others:,}.")
        if counts.max() > 1:
            remarks.append("A chip with several values has their mean.")

    shown = rows[~np.isnan(values)]
    if suggested := np.count_nonzero(view.holders(suggestion_mark(prop))[shown]):
        remarks.append(f"Chips whose value is an accepted suggestion: {suggested:,}.")
    if unfamiliar := np.count_nonzero(_is_true(view, f"{prop[:-1]}Unfamiliar>")[shown]):
        remarks.append(f"Chips unlike any that it was learned from, whose value is a guess: {unfamiliar:,}.")
    return Theme(
        property_label(view, prop), values, stands_on_simulation(view, [prop]), remarks, classes, "; ".join(methods)
    )


def distance_theme(view: View, query: Query, rows: Rows, passes: Mask, plain: bool) -> Theme:
    space = view.plain_space if plain else view.space
    point, values, wanted = space.place(query.vector[None]), np.full(len(rows), np.nan), np.flatnonzero(passes)
    for start in range(0, len(wanted), _VECTORS_AT_ONCE):
        some = wanted[start : start + _VECTORS_AT_ONCE]
        values[some] = index.distances_to(space.exact_points(rows[some], view.image_ids[rows[some]].tolist()), point)
    is_simulated = (space.is_learned and view.has_simulated) or are_simulated(view, np.array([query.row or 0]))
    remarks = [f"The distance is learned from {', '.join(view.learned_by)}."] * space.is_learned
    label = f"distance to {query.image.name.rpartition('/')[2]}"
    return Theme(label, values, is_simulated, remarks, is_distance=True, query=query.image.record)


def _is_true(view: View, prop: Term) -> Mask:
    column, mask = view.column(prop), np.zeros(view.row_count, np.bool_)
    mask[column.rows[column.numbers == 1]] = True
    return mask


def _classes(view: View, column: Column, entries: Rows, chips: Rows, count: int) -> tuple[Floats, list[str]]:
    """A class is a combination of values, less those that a narrower one implies."""
    lexicon, hierarchy = view.lexicon, hierarchy_of(view)
    texts = view.reader.texts(np.unique(column.values[entries]).tolist())
    spellings = {words_for(lexicon, term): as_cell(lexicon.plain(term)) for term in sorted(texts.values())[::-1]}

    @cache
    def name_of(ids: tuple[int, ...]) -> str:
        held = {texts[each] for each in ids} - {ns.IMAGE}
        above = {term: set(hierarchy.ancestors(term)) for term in held}
        narrowest = (term for term in held if not any(term in above[one] and one not in above[term] for one in held))
        return "; ".join(sorted({spellings[words_for(lexicon, term)] for term in narrowest}))

    ids, starts = column.values[entries].tolist(), np.searchsorted(chips, np.arange(count + 1)).tolist()
    names = [name_of(tuple(ids[start:end])) for start, end in pairwise(starts)]
    sizes = Counter(filter(None, names))
    places = {name: place for place, name in enumerate(sorted(sizes, key=lambda name: (-sizes[name], name)))}
    return np.array([places.get(name, np.nan) for name in names], np.float64), list(places)
