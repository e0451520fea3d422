"""From the values and ranges that a user chose to a plan, and to the SPARQL that says the same."""

import math
import numbers
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import count

from ontolens.cache.view import View
from ontolens.errors import OntolensError
from ontolens.searching.conditions import find_property
from ontolens.tables.reading import as_cell
from ontology import namespaces as ns
from ontology import terms
from ontology.lexicon import Lexicon, did_you_mean
from ontology.sparql.plan import And, Compare, Has, Is, Not, Or, Plan
from ontology.sparql.query import IMAGE_VARIABLE, Filter
from ontology.terms import Kind, Term

Chosen = Mapping[str, str | Sequence[str | None] | None]
Bounds = tuple[float | None, float | None]
ANY_IMAGE = "?image a ol:Image"


@dataclass(frozen=True)
class Choice:
    """An image passes with any one of the values, with a value within the bounds, or if `lacking` with none."""

    prop: Term
    values: tuple[Term, ...] = ()
    lacking: bool = False
    bounds: Bounds = (None, None)

    @property
    def _limits(self) -> list[tuple[str, Term]]:
        pairs = zip((">=", "<="), self.bounds, strict=True)
        return [(symbol, terms.number(repr(float(limit)))) for symbol, limit in pairs if limit is not None]

    @property
    def plan(self) -> Plan:
        ways: list[Plan] = [Has(self.prop, Is(self.values))] if self.values else []
        ways += [Has(self.prop, And(tuple(Compare(*each) for each in self._limits)))] if self._limits else []
        return Or((*ways, *[Not(Has(self.prop))] * self.lacking))

    def pattern(self, lexicon: Lexicon, taken: set[str]) -> str:
        """`taken` holds the variables in use, and gains this pattern's."""
        has = f"?image {'a' if self.prop == ns.TYPE else _written(lexicon, self.prop)}"
        names, values = _variables(lexicon, self.prop, taken), [_written(lexicon, each) for each in self.values]
        ways = [f"{has} {values[0]} ."] if len(values) == 1 else []
        if len(values) > 1:
            name = next(names)
            ways.append(f"{has} {name} . VALUES {name} {{ {' '.join(values)} }}")
        if self._limits:
            name = next(names)
            tests = (f"{name} {symbol} {_written(lexicon, limit)}" for symbol, limit in self._limits)
            ways.append(f"{has} {name} . FILTER({' && '.join(tests)})")
        if self.lacking:
            ways.append(f"{ANY_IMAGE} . FILTER NOT EXISTS {{ {has} {next(names)} }}")
        return ways[0] if len(ways) == 1 else "\nUNION ".join(f"{{ {each} }}" for each in ways)


def read_choices(view: View, chosen: Chosen, ranges: Mapping[str, Bounds]) -> dict[Term, Choice]:
    said: dict[Term, list[str]] = {}
    for words, values in chosen.items():
        several = values if isinstance(values, list | tuple | Set) else [values]
        said.setdefault(find_property(view, words), []).extend(map(as_cell, several))
    bounds = {find_property(view, words): _checked(words, each) for words, each in ranges.items()}
    choices = {}
    for prop in [*said, *bounds]:
        given = said.get(prop, [])
        found = dict.fromkeys(term for each in given if each for term in _terms(view, prop, each))
        if given or bounds.get(prop, (None, None)) != (None, None):
            choices[prop] = Choice(prop, tuple(found), not all(given), bounds.get(prop, (None, None)))
    return choices


def sparql_for(view: View, choices: Mapping[Term, Choice], where: str | None) -> str:
    """A filter, for `where=`, that holds the choices and the user's own pattern or SELECT."""
    if not choices:
        return where or ANY_IMAGE
    taken, start = {IMAGE_VARIABLE}, ""
    lexicon = view.lexicon
    if where:
        own = Filter(where, lexicon.prefixes)
        taken |= own.variables
        if redefined := [f"{name}:" for name, each in lexicon.prefixes.items() if own.prefixes[name] != each]:
            raise OntolensError(f"To go with facets, a filter must not give {redefined[0]} another meaning.")
        prologue, body = where[: own.body[0].start], where[own.body[0].start :].rstrip()
        start = f"{prologue}{{\n{body}\n}}\n"
    return start + "\n".join(choice.pattern(lexicon, taken) for choice in choices.values())


def key_of(lexicon: Lexicon, value: Term) -> str:
    """The text that chooses a value."""
    return terms.lexical(value) if terms.is_literal(value) else lexicon.compact(value)


def _terms(view: View, prop: Term, words: str) -> list[Term]:
    """Text that no image has is still a choice, since the last image that had it may just have been edited."""
    lexicon = view.lexicon
    if alike := view.literals_like(prop, words):
        return sorted([each for each in alike if terms.lexical(each) == words] or alike)
    if term := lexicon.term_called(words, prop, view.terms(prop)):
        return [term]
    if lexicon.takes_terms(prop):
        hint = did_you_mean(words, lexicon.labels_for(prop))
        raise OntolensError(f"{lexicon.heading(prop)} has no term {words!r}.{hint}")
    return [terms.text(words)]


def _checked(words: str, bounds: Bounds) -> Bounds:
    is_pair = isinstance(bounds, list | tuple) and len(bounds) == 2
    if not is_pair or not all(
        each is None or (isinstance(each, numbers.Real) and math.isfinite(each)) for each in bounds
    ):
        raise OntolensError(f"The range of {words} is a least and a most, each a finite number or None.")
    return bounds[0], bounds[1]


def _variables(lexicon: Lexicon, prop: Term, taken: set[str]) -> Iterator[str]:
    stem = re.sub(r"\W", "_", lexicon.local_name(prop), flags=re.ASCII) or "value"
    for name in (f"{stem}{copy if copy > 1 else ''}" for copy in count(1)):
        if name not in taken:
            taken.add(name)
            yield f"?{name}"


def _written(lexicon: Lexicon, term: Term) -> str:
    kind, plain = terms.classify(term)[0], terms.lexical(term)
    if kind == Kind.DOUBLE:
        return plain if "e" in plain.lower() else f"{plain}e0"
    if (
        kind == Kind.INTEGER
        or (kind == Kind.DECIMAL and "." in plain[:-1])
        or (kind == Kind.BOOLEAN and plain.isalpha())
    ):
        return plain
    return short if (short := lexicon.compact(term)).isascii() else term
