"""Each property's values in a form that is quick to count under any filter."""

import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ontolens.cache.view import View
from ontolens.storage.latest import Latest
from ontology import namespaces as ns
from ontology.hierarchy import Hierarchy
from ontology.sparql.column import Column, Mask
from ontology.terms import Kind, Term

BARS = 24

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Bins:
    """An entry for each pair of image and bin."""

    rows: NDArray[np.intp]
    bins: NDArray[np.intp]
    size: int

    @classmethod
    def of(cls, rows: NDArray[np.integer], bins: NDArray[np.integer], size: int, repeats: bool) -> "Bins":
        if repeats:  # Two sources may say the same.
            pairs = np.sort(rows.astype(np.int64) << 32 | bins)
            pairs = pairs[np.diff(pairs, prepend=-1) > 0]
            rows, bins = pairs >> 32, pairs & 0xFFFFFFFF
        return cls(rows.astype(np.intp), bins.astype(np.intp), size)

    @cached_property
    def totals(self) -> Counts:
        return np.bincount(self.bins, minlength=self.size)

    def counts(self, mask: Mask) -> Counts:
        return np.bincount(self.bins.compress(mask[self.rows]), minlength=self.size)


@dataclass(frozen=True)
class Spread:
    """A property's bins are its distinct values, or for numbers the bars of a histogram over `span`."""

    bins: Bins
    holders: NDArray[np.intp]
    """The rows that have a value."""
    ids: NDArray[np.intp]
    span: tuple[float, float] | None = None
    is_whole: bool = False


_spreads: dict[int, Spread] = {}  # By the id of their column, for as long as that lives.
_hierarchy = Latest[Hierarchy]()


def spread_of(view: View, prop: Term) -> Spread:
    key = id(column := view.column(prop))
    if key not in _spreads:
        _spreads[key] = _spread(column, np.flatnonzero(view.holders(prop)))
        weakref.finalize(column, _spreads.pop, key)
    return _spreads[key]


def hierarchy_of(view: View) -> Hierarchy:
    return _hierarchy.under(view.reader.schema_token(), view.reader.hierarchy)


def facet_properties(view: View) -> list[Term]:
    """Those that some image has, but for links between images."""
    used = (each for each in view.predicates - {ns.NAME, ns.FILE_PATH} if view.holder_count(each))
    return in_order(view, (each for each in used if not (view.column(each).kinds == Kind.IMAGE).all()))


def in_order(view: View, props: Iterable[Term]) -> list[Term]:
    """As they were defined: the vocabulary's, and then the columns of the user's tables."""
    return sorted(props, key=lambda each: (each == ns.SIMULATED, each == ns.TYPE, view.term_id(each)))


def property_label(view: View, prop: Term) -> str:
    lexicon = view.lexicon
    return (lexicon.label(prop) if lexicon.facts(prop, ns.LABEL) else lexicon.local_name(prop)).replace("_", " ")


def _spread(column: Column, holders: NDArray[np.intp]) -> Spread:
    repeats = len(column.rows) > len(holders)
    if len(column.rows) and column.is_number.all():
        numbers = column.numbers
        least, most = float(numbers.min()), float(numbers.max())
        share = (numbers / 2 - least / 2) / (most / 2 - least / 2 or 1)  # Halved, so that no difference overflows.
        bins = Bins.of(column.rows, np.minimum(share * BARS, BARS - 1).astype(np.intp), BARS, repeats)
        return Spread(bins, holders, np.empty(0, np.intp), (least, most), bool((numbers == numbers.round()).all()))
    place = np.zeros(column.values.max(initial=0) + 1, np.int32)
    place[column.values] = 1
    ids = np.flatnonzero(place)
    place[ids] = np.arange(len(ids))
    return Spread(Bins.of(column.rows, place[column.values], len(ids), repeats), holders, ids)
