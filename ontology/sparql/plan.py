"""Filters in a form that columns can answer: set operations over tests of one property's values."""

from dataclasses import dataclass

from ontology.terms import Term


@dataclass(frozen=True)
class Parameter:
    """A constant that arrives with each search, through `bind`."""

    name: str


Constant = Term | Parameter


@dataclass(frozen=True)
class Is:
    """The value is the same RDF term as one of these."""

    constants: tuple[Constant, ...]


@dataclass(frozen=True)
class Compare:
    """A SPARQL comparison of the value with a constant. `operator` is one of = < <= > >=."""

    operator: str
    constant: Constant


@dataclass(frozen=True)
class Sifted:
    """SPARQL `text` has a solution with the value as `variable`. `quick` says the same, where columns can run it."""

    variable: str
    text: str
    reads_graph: bool
    quick: "Plan | None" = None


@dataclass(frozen=True)
class Has:
    """The images with at least one value of `predicate` that passes `test`, or with any value at all."""

    predicate: Term
    test: "Plan | None" = None


@dataclass(frozen=True)
class And:
    parts: "tuple[Plan, ...]"


@dataclass(frozen=True)
class Or:
    parts: "tuple[Plan, ...]"


@dataclass(frozen=True)
class Not:
    part: "Plan"


# And, Or and Not join `Has` conditions on an image, and also `Is` and `Compare` tests inside a `Has`.
Plan = Has | Is | Compare | Sifted | And | Or | Not


class NeedsOxigraphError(Exception):
    """The filter is valid or not, but either way only Oxigraph can say."""
