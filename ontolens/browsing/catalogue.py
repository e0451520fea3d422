"""Each property's values in a form that is quick to count under any filter."""

import weakref
from collections.abc import Iterable
from dataclasses import dataclass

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
    """The rows that fall in each bin, one bin after another."""

    rows: NDArray[np.int32]
    edges: NDArray[np.intp]
    """Where each bin starts, and then the end."""

    def without_repeats(self) -> "Bins":
        """Two sources may say the same, and two numbers may fall in one bar."""
        starts = np.arange(len(self.edges)) << 32
        pairs = np.sort(starts[:-1].repeat(self.totals) | self.rows)
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return Bins(pairs.astype(np.int32), pairs.searchsorted(starts))

    @property
    def totals(self) -> Counts:
        return np.diff(self.edges)

    def counts(self, mask: Mask) -> Counts:
        running = np.zeros(len(self.rows) + 1, np.int32)
        mask.take(self.rows).cumsum(dtype=np.int32, out=running[1:])
        return np.diff(running[self.edges]).astype(np.int64)


@dataclass(frozen=True)
class Spread:
    """A property's bins are its distinct values, or for numbers the bars of a histogram over `span`."""

    bins: Bins
    holders: Mask
    """Which rows have a value, up to the last that does. So it serves for any revision that the column does."""
    ids: NDArray[np.int32]
    span: tuple[float, float] | None = None
    is_whole: bool = False


_spreads: dict[int, Spread] = {}  # By the id of their column, for as long as that lives.
_hierarchy = Latest[Hierarchy]()


def spread_of(view: View, prop: Term) -> Spread:
    key = id(column := view.column(prop))
    if key not in _spreads:
        _spreads[key] = _spread(column, view.holders(prop)[: column.rows.max(initial=-1) + 1])
        weakref.finalize(column, _spreads.pop, key, None)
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


def _spread(column: Column, holders: Mask) -> Spread:
    """A column is in order of value, so each bin is a stretch of it."""

    def bins(edges: NDArray[np.intp]) -> Bins:
        found = Bins(column.rows, edges)
        return found.without_repeats() if len(column.rows) > np.count_nonzero(holders) else found

    if not len(column.rows):
        return Spread(bins(np.zeros(1, np.intp)), holders, np.empty(0, np.int32))
    if column.number_count < len(column.rows):
        return Spread(bins(column.runs), holders, column.values[column.runs[:-1]])
    numbers = column.numbers
    least, most = float(numbers[0]), float(numbers[-1])
    share = (numbers / 2 - least / 2) / (most / 2 - least / 2 or 1)  # Halved, so that no difference overflows.
    edges = np.append((share * BARS).searchsorted(np.arange(BARS)), len(numbers))
    return Spread(bins(edges), holders, np.empty(0, np.int32), (least, most), bool((numbers == numbers.round()).all()))
