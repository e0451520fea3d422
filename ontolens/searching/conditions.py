"""`--has` conditions: filters for people who write no SPARQL. They become plans directly."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from ontolens.cache.view import View
from ontolens.errors import OntolensError, listed
from ontolens.names import Names
from ontolens.python_values import python_values
from ontolens.tables.literals import parse_date, parse_number
from ontolens.tables.reading import as_cell
from ontology import namespaces as ns
from ontology import terms
from ontology.errors import OntologyError
from ontology.lexicon import did_you_mean, fold
from ontology.sparql.plan import And, Compare, Has, Is, Not, Or, Plan
from ontology.terms import Kind, Term

HasArgument = str | Sequence[str] | Mapping[str, object]
Columns = str | Sequence[str] | None

_CONDITION = re.compile(r"\s*(<[^<>\s]+>|[^!=<>]+?)\s*(?:(!=|<=|>=|==?|<|>)\s*(.*?))?\s*", re.DOTALL)
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Condition(NamedTuple):
    text: str
    prop: Term
    plan: Plan
    hint: str = ""
    """What to say if no image passes."""
    note: str = ""


def parse_conditions(view: View, has: HasArgument) -> list[Condition]:
    if not isinstance(has, Mapping):
        return [_parse(view, text) for text in ([has] if isinstance(has, str) else has)]
    conditions = []
    for words, value in has.items():
        prop, cells = find_property(view, words), list(map(as_cell, python_values(value)))
        text = f"{words}={','.join(cells)}"
        conditions.append(Condition(text, prop, *_equality(view, text, prop, cells), _hidden(view, words, prop)))
    return conditions


def _hidden(view: View, words: str, prop: Term) -> str:
    """A table's own column, such as range or complexity, wins over the computed property of that name."""
    lexicon = view.lexicon
    others = [each for each in lexicon.properties_called(words) if each != prop and each in view.predicates]
    if not (used := sorted(lexicon.compact(each) for each in others if view.holder_count(each))):
        return ""
    return f"{words} means {lexicon.compact(prop)} here, and not {' or '.join(used)}. Add the prefix to choose."


def find_property(view: View, words: str) -> Term:
    lexicon = view.lexicon
    try:
        prop = lexicon.any_property(words)
    except OntologyError:
        if (prop := _used_namesake(view, words)) is None:
            raise
    if prop is None or prop not in view.predicates or not view.holder_count(prop):
        prop = _used_namesake(view, words) or prop
    if prop is None or (prop not in view.predicates and prop not in lexicon.properties):
        known = sorted(lexicon.heading(each) for each in view.predicates - {ns.TYPE} if view.holder_count(each))
        raise OntolensError(
            f"There is no property {words!r}.{did_you_mean(words, [*known, *lexicon.aliases])}"
            f" The images have: {listed(known, most=30)}."
        )
    return prop


def _used_namesake(view: View, words: str) -> Term | None:
    """The one property in use with this local name, such as an undeclared dwc:sex for "sex", or else rdf:type."""
    namesakes = (each for each in view.predicates if fold(view.lexicon.local_name(each)) == fold(words))
    used = list(filter(view.holder_count, namesakes))
    used = [each for each in used if each != ns.TYPE] or used
    return used[0] if len(used) == 1 else None


def used_property(view: View, words: str) -> Term:
    """As `find_property`, but some image must have it."""
    if view.holder_count(prop := find_property(view, words)):
        return prop
    advice = "Give them values with `ontolens annotate`."
    if view.lexicon.is_computed(prop):
        advice = (
            "Metrics come from `ontolens measure`. Scores need judgments, from Judge in `ontolens serve` or from"
            " `rate --judgments`, and ol:complexity then needs `predict`."
            " Without judgments, measure and then map edgeIntensity, the usual stand-in for complexity."
        )
    raise OntolensError(f"No image has a value for {view.lexicon.compact(prop)}. {advice}")


def used_properties(view: View, columns: Columns) -> list[Term]:
    """Text lists them with commas, unless the whole of it is a header."""
    names: list[str] = []
    for text in [columns] if isinstance(columns, str) else columns or ():
        names += [text] if view.lexicon.any_property(text) else filter(None, map(str.strip, text.split(",")))
    return list(dict.fromkeys(used_property(view, each) for each in names))


def _parse(view: View, text: str) -> Condition:
    match = _CONDITION.fullmatch(text)
    if not match or match[3] == "":
        raise OntolensError(f"--has takes PROPERTY=VALUE, or !=, <, <=, > or >= in place of =, and not {text!r}.")
    words, symbol, value = match.groups()
    prop, hint = find_property(view, words), ""
    if symbol is None:
        plan: Plan = Has(prop)
    elif symbol in _ORDERINGS:
        plan = Has(prop, _ordering(view, text, prop, symbol, value))
    else:
        is_one_value = "," not in value or bool(_matching(view, prop, value))
        plan, hint = _equality(view, text, prop, [value] if is_one_value else list(map(str.strip, value.split(","))))
        if symbol == "!=":
            plan, hint = And((Has(prop), Not(plan))), ""
    return Condition(text, prop, plan, hint, _hidden(view, words, prop))


def _equality(view: View, text: str, prop: Term, values: list[str]) -> tuple[Plan, str]:
    """And the hint."""
    lexicon, tests, hint = view.lexicon, list[Plan](), ""
    for value in values:
        number = parse_number(value) if view.column(prop).number_count and "," not in value else None
        if number is not None:
            tests.append(Compare("=", terms.number(number)))
        if number is not None and view.column(prop).number_count == len(view.column(prop).rows):
            continue
        found = _matching(view, prop, value)
        tests.append(Is(tuple(found)))
        if not found and number is None:
            used = sorted(as_cell(lexicon.plain(each)) for each in view.some_values(prop))
            hint = did_you_mean(value, used + (lexicon.labels_for(prop) if lexicon.takes_terms(prop) else []))
            if lexicon.takes_terms(prop):
                in_use = f" In use: {listed(used, most=20, total=view.column(prop).distinct_count)}." if used else ""
                raise OntolensError(f"--has {text}: {lexicon.heading(prop)} has no term {value!r}.{hint}{in_use}")
    return Has(prop, Or(tuple(tests)) if tests else Is(())), hint


def _matching(view: View, prop: Term, value: str) -> list[Term]:
    """The values that the words stand for, whatever their letter case."""
    if prop == ns.NAME:
        return [terms.text(image.name) for image in Names(view.reader, None).matches(value)]
    found = view.literals_like(prop, value)
    if day := parse_date(value):
        found = found + _dated(view, prop, operator.eq, day)
    if not found and (term := view.lexicon.term_called(value, prop, view.terms(prop))):
        return [term, *view.members(term, prop)] if term in view.lexicon or term in view.terms(prop) else []
    return found or _by_local_name(view, prop, value)


def _by_local_name(view: View, prop: Term, value: str) -> list[Term]:
    """For a value that nothing defines, or one of the collection's own that has no label."""
    lexicon, wanted = view.lexicon, fold(value)
    for known in (view.terms(prop), lexicon.classes() if prop == ns.TYPE else ()):
        named = [each for each in known if each[0] == "<" and fold(lexicon.local_name(each)) == wanted]
        if len(named) > 1:
            choices = listed(sorted(map(lexicon.compact, named)))
            raise OntolensError(f"{value!r} could mean {choices}. Write the one you mean in that form.")
        if named:
            return named
    return []


def _ordering(view: View, text: str, prop: Term, symbol: str, value: str) -> Plan:
    column = view.column(prop)
    if (number := parse_number(value)) and "," not in value and (column.number_count or not len(column.rows)):
        return Compare(symbol, terms.number(number))
    has_dates = any(isinstance(terms.to_python(term), date) for term in view.values_of_kind(prop, Kind.OTHER))
    if has_dates and (limit := parse_date(value)):
        return Is(tuple(_dated(view, prop, _ORDERINGS[symbol], limit)))
    if has_dates or column.number_count or not len(column.rows):
        wanted = "a date such as 2024-05-31" if has_dates else "a number such as 12.5"
        raise OntolensError(f"--has {text}: {symbol} needs {wanted}.")
    heading = view.lexicon.heading(prop)
    raise OntolensError(f"--has {text}: {heading} holds neither numbers nor dates, so only = and != work.")


def _dated(view: View, prop: Term, compare: Callable[[Any, Any], bool], limit: date) -> list[Term]:
    """The dates that pass. Against a date with no time, times are compared by their day."""
    values = ((term, terms.to_python(term)) for term in view.values_of_kind(prop, Kind.OTHER))
    try:
        return [term for term, day in values if isinstance(day, date) and compare(_like(day, limit), limit)]
    except TypeError as error:
        raise OntolensError(f"Times with and without a time zone cannot be compared: {limit}.") from error


def _like(day: date, limit: date) -> date:
    if isinstance(limit, datetime):
        return day if isinstance(day, datetime) else datetime(day.year, day.month, day.day)
    return day.date() if isinstance(day, datetime) else day
