"""Answering a plan from numpy columns, with the results that Oxigraph would give."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ontology.sparql.plan import And, Compare, Constant, Has, Is, NeedsOxigraphError, Not, Or, Parameter, Plan
from ontology.terms import Kind, Term, classify

Mask = NDArray[np.bool_]

_OPERATORS: dict[str, Callable[[NDArray[np.float64], float], Mask]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Column:
    """One property's values, asserted and inferred: an entry for each pair of image and value."""

    rows: NDArray[np.int32]
    values: NDArray[np.int32]
    """Term ids."""
    kinds: NDArray[np.int8]
    numbers: NDArray[np.float64]
    """NaN where the value is not a number or a boolean."""

    @cached_property
    def is_exact(self) -> bool:
        return not (self.kinds == Kind.OTHER).any()

    @cached_property
    def is_number(self) -> Mask:
        return np.asarray(~np.isnan(self.numbers) & (self.kinds != Kind.BOOLEAN))


class Columns(Protocol):
    @property
    def row_count(self) -> int: ...

    def column(self, predicate: Term) -> Column: ...

    def term_id(self, term: Term) -> int | None: ...


@dataclass(frozen=True)
class Evaluator:
    """With `strict`, a literal that columns cannot compare by SPARQL's rules raises NeedsOxigraphError."""

    columns: Columns
    bound: Mapping[str, Term]
    strict: bool = True

    def mask(self, plan: Plan) -> Mask:
        """Which rows pass. Rows that hold no image may pass a `Not`."""
        match plan:
            case And(parts) | Or(parts):
                return reduce(operator.and_ if isinstance(plan, And) else operator.or_, map(self.mask, parts))
            case Not(part):
                return ~self.mask(part)
            case Has(predicate, test):
                column = self.columns.column(predicate)
                passed = np.zeros(self.columns.row_count, np.bool_)
                passed[column.rows if test is None else column.rows.compress(self._is(True, test, column))] = True
                return passed
        raise TypeError(f"{plan} is not a condition on images")

    def witnesses(self, plan: Plan, row: int) -> Iterator[tuple[Term, int]]:
        """The predicates and value ids by which a row passes, given that it does."""
        match plan:
            case And(parts) | Or(parts):
                for part in parts:
                    if isinstance(plan, And) or self.mask(part)[row]:
                        yield from self.witnesses(part, row)
            case Has(predicate, test):
                column = self.columns.column(predicate)
                passed = column.rows == row if test is None else (column.rows == row) & self._is(True, test, column)
                yield from ((predicate, value) for value in column.values[passed].tolist())

    def _is(self, outcome: bool, test: Plan, column: Column) -> Mask:
        """The entries on which the test has this outcome. On a type error it has neither."""
        match test:
            case And(parts) | Or(parts):
                join = operator.and_ if isinstance(test, And) == outcome else operator.or_
                return reduce(join, (self._is(outcome, part, column) for part in parts))
            case Not(part):
                return self._is(not outcome, part, column)
            case Is(constants):
                holds = self._same_term([self._term(each) for each in constants], column)
                return holds if outcome else ~holds
            case Compare(symbol, constant):
                holds = self._compare(symbol, self._term(constant), column)
                if outcome:
                    return holds
                return ~holds if symbol == "=" else ~holds & column.is_number
        raise TypeError(f"{test} is not a test of a value")

    def _term(self, constant: Constant) -> Term:
        return self.bound[constant.name] if isinstance(constant, Parameter) else constant

    def _same_term(self, constants: list[Term], column: Column) -> Mask:
        ids, by_value = [], []
        for term in constants:
            kind, number = classify(term)
            if kind > Kind.TEXT and self.strict:
                # Oxigraph stores numbers by value, so 1.50 is 1.5; but a double's zero keeps its sign.
                self._require(column.is_exact and kind != Kind.OTHER and (kind, number) != (Kind.DOUBLE, 0))
                by_value.append((column.numbers == number) & (column.kinds == kind))
            elif (term_id := self.columns.term_id(term)) is not None:
                ids.append(term_id)
        by_id = column.values == ids[0] if len(ids) == 1 else np.isin(column.values, ids)
        return reduce(operator.or_, by_value, by_id)

    def _compare(self, symbol: str, term: Term, column: Column) -> Mask:
        kind, number = classify(term)
        self._require(column.is_exact and kind != Kind.OTHER)
        if number is None:
            self._require(symbol == "=")
            return self._same_term([term], column)
        self._require(kind != Kind.BOOLEAN or symbol == "=")
        comparable = column.kinds == Kind.BOOLEAN if kind == Kind.BOOLEAN else column.is_number
        return _OPERATORS[symbol](column.numbers, number) & comparable

    def _require(self, condition: bool) -> None:
        if self.strict and not condition:
            raise NeedsOxigraphError
