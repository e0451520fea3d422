"""The `facets` operation."""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from ontolens.browsing.catalogue import Counts, Spread, facet_properties, hierarchy_of, property_label, spread_of
from ontolens.browsing.choices import Bounds, Choice, Chosen, key_of, read_choices, sparql_for
from ontolens.cache.view import View
from ontolens.searching.conditions import find_property
from ontolens.searching.filtering import FilterOptions, select
from ontolens.tables.reading import as_cell
from ontolens.term_tree import Branch, TermTree
from ontology import namespaces as ns
from ontology import terms
from ontology.sparql.column import Mask
from ontology.sparql.columns import Evaluator
from ontology.sparql.engine import Engine
from ontology.terms import Term

MOST_VALUES = 200


class FacetOptions(FilterOptions, total=False):
    chosen: Chosen
    """For each property, the values of which an image must have one. None stands for having no value."""
    ranges: Mapping[str, Bounds]
    """For each numeric property, the least and the most, either of which may be None."""
    only: Sequence[str] | None
    """The properties to count, if not all."""


@dataclass(frozen=True)
class FacetValue:
    label: str
    key: str
    """For `chosen`."""
    images: int
    is_chosen: bool
    below: list["FacetValue"] = field(default_factory=list)


@dataclass(frozen=True)
class Facet:
    """It counts the images that pass everything but its own choice, so it shows what choosing more would add."""

    label: str
    name: str
    """Its key in a hit's annotations."""
    term: str
    is_computed: bool
    lacking: int
    """How many have no value."""
    values: list[FacetValue] = field(default_factory=list)
    """The commonest, by label. Empty for numbers."""
    unlisted: int = 0
    range: tuple[float, float] | None = None
    """Of the numbers in the whole collection."""
    is_whole: bool = False
    histogram: list[int] = field(default_factory=list)
    """Equal bars over the range."""


@dataclass(frozen=True)
class Facets:
    sparql: str
    """The choices and `where` as one filter, which `where=` takes."""
    facets: list[Facet]


def facets(view: View, engine: Engine, options: FacetOptions) -> Facets:
    choices = read_choices(view, options.get("chosen", {}), options.get("ranges", {}))
    sparql, only = sparql_for(view, choices, options.get("where")), options.get("only")
    props = facet_properties(view) if only is None else [find_property(view, each) for each in only]
    if not props:
        return Facets(sparql, [])
    base, evaluator = select(view, engine, options).mask, Evaluator(view, {}, strict=False)
    masks = {prop: evaluator.mask(choice.plan) for prop, choice in choices.items()}

    def passing(unless: Term | None) -> Mask:
        return reduce(operator.and_, (mask for prop, mask in masks.items() if prop != unless), base)

    everything = passing(None)
    found = (_facet(view, each, passing(each) if each in masks else everything, choices.get(each)) for each in props)
    return Facets(sparql, [each for each in found if each.values or each.range or only is not None])


def _facet(view: View, prop: Term, mask: Mask, choice: Choice | None) -> Facet:
    lexicon, spread = view.lexicon, spread_of(view, prop)
    counts = spread.bins.counts(mask)
    lacking = int(np.count_nonzero(mask) - np.count_nonzero(mask[: len(spread.holders)] & spread.holders))
    facet = Facet(
        property_label(view, prop), lexicon.heading(prop), lexicon.compact(prop), lexicon.is_computed(prop), lacking
    )
    if spread.span:
        return replace(facet, range=spread.span, is_whole=spread.is_whole, histogram=counts.tolist())
    chosen = choice.values if choice else ()
    listed = _commonest(view, spread, counts, chosen)
    unlisted = max(0, len(spread.ids) - len(listed))
    listed.pop(ns.IMAGE, None)
    keys = {key_of(lexicon, each) for each in chosen}

    def value_of(branch: Branch) -> FacetValue:
        return FacetValue(
            branch.label, branch.term, branch.images, branch.term in keys, _by_label(map(value_of, branch.below))
        )

    tree = TermTree(view, hierarchy_of(view), {term: n for term, n in listed.items() if not terms.is_literal(term)})
    literals = [
        FacetValue(as_cell(lexicon.plain(term)), key_of(lexicon, term), images, term in chosen)
        for term, images in listed.items()
        if terms.is_literal(term)
    ]
    return replace(facet, values=_by_label([*map(value_of, tree.roots()), *literals]), unlisted=unlisted)


def _commonest(view: View, spread: Spread, counts: Counts, chosen: Sequence[Term]) -> dict[Term, int]:
    """With the chosen values, whatever their counts."""
    places = np.arange(len(counts))
    if len(counts) > MOST_VALUES:
        places = np.argpartition(-(counts << 32 | spread.bins.totals), MOST_VALUES)[:MOST_VALUES]
        places = np.union1d(places, np.flatnonzero(np.isin(spread.ids, [view.term_id(each) or 0 for each in chosen])))
    ids = spread.ids[places].tolist()
    texts = view.reader.texts(ids)
    return dict.fromkeys(chosen, 0) | dict(zip(map(texts.__getitem__, ids), counts[places].tolist(), strict=True))


def _by_label(values: Iterable[FacetValue]) -> list[FacetValue]:
    """With site 2 before site 10."""
    return sorted(values, key=lambda each: re.sub(r"\d+", lambda digits: digits[0].zfill(20), each.label.casefold()))
