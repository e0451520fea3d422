"""Answering a plan from columns, with the results that Oxigraph would give."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from typing import NamedTuple, Protocol

import numpy as np

from ontology.sparql.column import Bits, Column, Mask, Span, unpacked
from ontology.sparql.plan import And, Compare, Constant, Has, Is, NeedsOxigraphError, Not, Or, Parameter, Plan, Sifted
from ontology.terms import Kind, Term, classify, typed

_SPELLINGS = {0: ("false", "0"), 1: ("true", "1")}


class Columns(Protocol):
    @property
    def row_count(self) -> int: ...

    def column(self, predicate: Term) -> Column: ...

    def term_id(self, term: Term) -> int | None: ...


class Evaluator(NamedTuple):
    """With `strict`, a literal that columns cannot compare by SPARQL's rules raises NeedsOxigraphError."""

    columns: Columns
    bound: Mapping[str, Term]
    strict: bool = True
    sift: Callable[[Sifted, Column], list[Span]] | None = None

    def mask(self, plan: Plan) -> Mask:
        return unpacked(self.bits(plan), self.columns.row_count)

    def bits(self, plan: Plan) -> Bits:
        """Which rows pass. Rows that hold no image may pass a `Not`."""
        match plan:
            case Has():
                column = self.columns.column(plan.predicate)
                return column.holders(self._passing(plan, column), self.columns.row_count)
            case And() | Or():
                return reduce(operator.and_ if isinstance(plan, And) else operator.or_, map(self.bits, plan.parts))
            case Not():
                return ~self.bits(plan.part)
        raise TypeError(f"{plan} is not a condition on images")

    def witnesses(self, plan: Plan, row: int) -> Iterator[tuple[Term, int]]:
        """The predicates and value ids by which a row passes, given that it does."""
        match plan:
            case And() | Or():
                for part in plan.parts:
                    if isinstance(plan, And) or self.mask(part)[row]:
                        yield from self.witnesses(part, row)
            case Has():
                column = self.columns.column(plan.predicate)
                spans = self._passing(plan, column)
                for entry in np.flatnonzero(column.rows == row).tolist():
                    if any(start <= entry < end for start, end in spans):
                        yield plan.predicate, int(column.values[entry])

    def _passing(self, plan: Has, column: Column) -> list[Span]:
        return [(0, len(column.rows))] if plan.test is None else self._is(True, plan.test, column)

    def _is(self, outcome: bool, test: Plan, column: Column) -> list[Span]:
        """The entries on which the test has this outcome. On a type error it has neither."""
        size = len(column.rows)
        match test:
            case Is():
                holds = _union(span for each in test.constants for span in self._same_term(self._term(each), column))
                return holds if outcome else _outside(holds, size)
            case Compare():
                holds = _union(self._compare(test.operator, self._term(test.constant), column))
                return holds if outcome else _outside(holds, size if test.operator == "=" else column.number_count)
            case And() | Or():
                parts = [self._is(outcome, part, column) for part in test.parts]
                if isinstance(test, And) == outcome:
                    return _outside(_union(span for part in parts for span in _outside(part, size)), size)
                return _union(span for part in parts for span in part)
            case Not():
                return self._is(not outcome, test.part, column)
            case Sifted() if self.sift and outcome:
                if test.quick:
                    with suppress(NeedsOxigraphError):
                        return self._is(True, test.quick, column)
                return _union(self.sift(test, column))
        raise TypeError(f"{test} is not a test of a value")

    def _term(self, constant: Constant) -> Term:
        return self.bound[constant.name] if isinstance(constant, Parameter) else constant

    def _same_term(self, term: Term, column: Column) -> Iterator[Span]:
        kind, number = classify(term)
        if kind <= Kind.TEXT or not self.strict:
            within = None if number is None or kind == Kind.BOOLEAN else column.of_number(number)
            yield from self._spelt([term], column, within)
            return
        # Oxigraph stores numbers by value, so 1.50 is 1.5; but a double's zero keeps its sign.
        self._require(column.is_exact and kind != Kind.OTHER and (kind, number) != (Kind.DOUBLE, 0))
        assert number is not None
        if kind == Kind.BOOLEAN:
            yield from self._spelt([typed(each, "boolean") for each in _SPELLINGS[int(number)]], column)
            return
        start, end = column.of_number(number)
        while start < end:
            span = column.of_value(column.values[start], (start, end))
            if column.kinds[start] == kind:
                yield span
            start = span[1]

    def _spelt(self, terms: list[Term], column: Column, within: Span | None = None) -> list[Span]:
        return [column.of_value(found, within) for found in map(self.columns.term_id, terms) if found is not None]

    def _compare(self, symbol: str, term: Term, column: Column) -> Iterable[Span]:
        kind, number = classify(term)
        self._require(column.is_exact and kind != Kind.OTHER)
        if number is None or kind == Kind.BOOLEAN:
            self._require(symbol == "=")
            return self._same_term(term, column)
        start, end = column.of_number(number)
        if symbol[0] == "<":
            return [(0, end if symbol == "<=" else start)]
        return [(end if symbol == ">" else start, end if symbol == "=" else column.number_count)]

    def _require(self, condition: bool) -> None:
        if self.strict and not condition:
            raise NeedsOxigraphError


def _union(spans: Iterable[Span]) -> list[Span]:
    """In order, and with none that is empty or touches another."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        elif start < end:
            joined.append((start, end))
    return joined


def _outside(spans: list[Span], size: int) -> list[Span]:
    gaps, start = [], 0
    for end, next_start in (*spans, (size, size)):
        if start < end:
            gaps.append((start, end))
        start = next_start
    return gaps
