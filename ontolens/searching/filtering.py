"""From a filter to a row mask: by columns where the planner can, and by Oxigraph otherwise."""

import math
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache, partial
from typing import NamedTuple, TypedDict

import numpy as np

from ontolens.cache.view import View
from ontolens.errors import OntolensError, counted, listed
from ontolens.python_values import plain
from ontolens.searching.asking import Asker
from ontolens.searching.conditions import Condition, HasArgument, parse_conditions
from ontolens.searching.places import Coordinates, box_conditions, refuse_mixed_systems
from ontolens.storage.id_arrays import Ids
from ontology import namespaces as ns
from ontology import terms
from ontology.sparql.column import Bits, Mask, packed
from ontology.sparql.columns import Evaluator
from ontology.sparql.engine import DEFAULT_TIMEOUT, Engine
from ontology.sparql.plan import NeedsOxigraphError, Plan
from ontology.sparql.planner import plan_filter
from ontology.sparql.query import Filter, Query, Renames
from ontology.terms import Term
from retrieval.candidates import Candidates


class FilterOptions(TypedDict, total=False):
    where: str | None
    """A SPARQL graph pattern over ?image, or a whole SELECT."""
    has: HasArgument | None
    """Conditions such as "view=dorsal" or "depth>30", or a value or list of values for each property."""
    bbox: Coordinates | None
    """West, south, east and north: in degrees, or else in the sources' own coordinates."""
    bind: Mapping[str, object] | None
    """Values for variables in `where`."""
    timeout: float


class Where(NamedTuple):
    query: Filter
    bits: Bits
    asker: Asker


class Selection(NamedTuple):
    candidates: Candidates
    text: str
    """The filter in the user's words."""
    lacking: dict[str, int]
    """For each property in the filter that some images lack, how many."""
    notes: list[str]
    mentioned: list[Term]
    conditions: list[Condition]
    where: Where | None

    @property
    def mask(self) -> Mask:
        return self.candidates.mask


def select(view: View, engine: Engine, options: FilterOptions) -> Selection:
    parts: list[tuple[str, Bits, str]] = []  # Each condition's text, rows and hint.
    mentioned: list[Term] = []
    where, bound = None, bindings(options.get("bind"))
    boxed = [] if (box := options.get("bbox")) is None else box_conditions(view, box)
    conditions = parse_conditions(view, options.get("has") or ()) + boxed
    notes = list(dict.fromkeys(each.note for each in conditions if each.note))
    for condition in conditions:
        parts.append((condition.text, Evaluator(view, {}, strict=False).bits(condition.plan), condition.hint))
        mentioned.append(condition.prop)
    if (pattern := options.get("where")) is not None:
        query = _parsed(pattern, tuple(view.lexicon.prefixes.items()))
        query, plan = _planned(query, query.renames(view.lexicon.meant), frozenset(bound))
        asker = Asker(view, engine, bound, options.get("timeout", DEFAULT_TIMEOUT))
        where = Where(query, filter_bits(asker, query, plan), asker)
        notes += unknown_terms(view, query, bound) + asker.ruler.notes
        parts.append((_shown(query, bound), where.bits, ""))
        mentioned += query.mentioned
    elif bound:
        raise OntolensError("bind sets variables in `where`, and there is no `where`.")

    bits, total, lacking = view.all_candidates.bits, view.all_candidates.count, {}
    for _, passed, _ in parts:
        bits = bits & passed
    candidates = Candidates(bits, view.row_count) if parts else view.all_candidates
    refuse_mixed_systems(view, boxed, candidates)
    for prop in mentioned:
        is_image_property = view.holder_count(prop) if prop in view.predicates else prop in view.lexicon.properties
        if is_image_property and view.holder_count(prop) < total:
            lacking[view.lexicon.heading(prop)] = total - view.holder_count(prop)
    notes += [f"No {prop} is known for {counted(count, 'image')}, of {total:,}." for prop, count in lacking.items()]
    if parts and not candidates.count:
        notes.append(_why_none(view, parts, mentioned))
        if where is not None and where.query.body[0].keyword in ("FILTER", "MINUS"):
            notes.append("A pattern must say what ?image is: begin with `?image a ol:Image`.")
    return Selection(
        candidates, " and ".join(text for text, _, _ in parts), lacking, notes, mentioned, conditions, where
    )


def selected_names(view: View, engine: Engine, options: FilterOptions) -> dict[int, str]:
    """The images that pass, by id."""
    return view.reader.names_in_rows(select(view, engine, options).candidates.rows.tolist())


def selected_ids(view: View, selection: Selection) -> Ids:
    return view.image_ids[selection.candidates.rows].astype(np.int64)


def bindings(bind: Mapping[str, object] | None) -> dict[str, Term]:
    return {name.lstrip("?$"): _constant(plain(value)) for name, value in (bind or {}).items()}


def _constant(value: object) -> Term:
    """A number is typed as a table's cell is, so that it matches in a pattern and not only in a FILTER."""
    if isinstance(value, float | Decimal) and math.isfinite(value):
        return terms.number(str(value))
    return terms.from_python(value)


def unknown_terms(view: View, query: Query, bound: Mapping[str, Term]) -> list[str]:
    """Warnings about `:` names that nothing has. An unknown `ol:` name can only be a slip, and is refused."""
    notes = []
    for term in [*query.mentioned, *bound.values()]:
        if term.startswith((f"<{ns.OL}", f"<{ns.OWN}")) and term not in view.lexicon and term not in view.predicates:
            if term.startswith(ns.OL, 1):
                raise OntolensError(view.lexicon.unknown(term))
            if not view.reader.is_value(term):
                notes.append(view.lexicon.unknown(term))
    return notes


@lru_cache(maxsize=256)
def _parsed(text: str, prefixes: tuple[tuple[str, str], ...]) -> Filter:
    return Filter(text, dict(prefixes))


@lru_cache(maxsize=256)
def _planned(query: Filter, renames: Renames, parameters: frozenset[str]) -> tuple[Filter, Plan | None]:
    query = query.renaming(renames)
    query.check_bound(parameters)
    return query, plan_filter(query, parameters, sifts=True)


def filter_bits(asker: Asker, query: Filter, plan: Plan | None) -> Bits:
    view = asker.view
    if plan is not None:
        with suppress(NeedsOxigraphError):
            return Evaluator(view, asker.bound, sift=partial(asker.sifted, query)).bits(plan)

    def ask() -> Bits:
        return packed(view.reader.rows_of(asker.images(query)), view.row_count)

    # One slow filter is often used for search after search.
    return view.last_filter.under(query.executable(asker.bound), ask) if query.is_repeatable else ask()


def _shown(query: Filter, bound: Mapping[str, Term]) -> str:
    values = "".join(f", ?{name} = {terms.lexical(term)}" for name, term in bound.items())
    return " ".join(query.text.split()) + values


def _why_none(view: View, parts: list[tuple[str, Bits, str]], mentioned: list[Term]) -> str:
    counts = [Candidates(passed & view.all_candidates.bits, view.row_count).count for _, passed, _ in parts]
    if all(counts):
        each = "; ".join(f"{count:,} pass {text}" for (text, _, _), count in zip(parts, counts, strict=True))
        return f"No image passes all the conditions together: {each}."
    text, _, hint = parts[counts.index(0)]
    ranges = [
        _holdings(view, prop)
        for prop in dict.fromkeys(mentioned)
        if prop in view.predicates and view.holder_count(prop)
    ]
    return " ".join([f"No image passes {text}.{hint}", *ranges])


def _holdings(view: View, prop: Term) -> str:
    column, lexicon = view.column(prop), view.lexicon
    if column.is_number.all():
        form = ".10g" if prop in ns.POSITION else "g"
        return f"{lexicon.heading(prop)} runs from {column.numbers.min():{form}} to {column.numbers.max():{form}}."
    values = sorted(each if terms.is_literal(each) else lexicon.compact(each) for each in view.some_values(prop))
    return f"{lexicon.heading(prop)} has the values {listed(values, most=8, total=column.distinct_count)}."
