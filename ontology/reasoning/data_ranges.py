"""OWL data ranges: datatypes, bounds on numbers and dates, and lists of values.

Numbers are compared by value whatever their datatype, as in SPARQL. In strict OWL no double is a decimal, and
`eloScore some xsd:decimal[> 1100]` would silently match nothing.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import lru_cache, reduce

from ontology import terms
from ontology.namespaces import OWL, RDF, RDFS, TYPE, XSD
from ontology.reasoning.schema import Schema, owl
from ontology.terms import Term

_Value = tuple[str, float | str]  # Its kind, and what it is among that kind.

_ANY, _NUMBER, _TEXT, _TIME = "any", "number", "text", "time"
_DEEPEST = 20
_WHOLE = {"integer": (-math.inf, math.inf), "nonNegativeInteger": (0, math.inf), "positiveInteger": (1, math.inf)}
_WHOLE |= {"nonPositiveInteger": (-math.inf, 0), "negativeInteger": (-math.inf, -1)}
for _name, _bits in {"Byte": 8, "Short": 16, "Int": 32, "Long": 64}.items():
    _WHOLE |= {_name.lower(): (-(2 ** (_bits - 1)), 2 ** (_bits - 1) - 1), f"unsigned{_name}": (0, 2**_bits - 1)}
_KINDS = {f"<{XSD}{name}>": _NUMBER for name in ("decimal", "double", "float", *_WHOLE)}
_KINDS |= {f"<{OWL}real>": _NUMBER, f"<{OWL}rational>": _NUMBER, f"<{RDFS}Literal>": _ANY}
_KINDS |= {f"<{XSD}{name}>": _TEXT for name in ("string", "normalizedString", "token")}
_KINDS |= {f"<{RDF}PlainLiteral>": _TEXT, f"<{RDF}langString>": _TEXT}
_KINDS |= {f"<{XSD}{name}>": _TIME for name in ("date", "dateTime", "dateTimeStamp")}
_FLOATS = (f"<{XSD}double>", f"<{XSD}float>")


class UnsupportedError(Exception):
    """Names a construct that inference leaves out."""


@lru_cache(maxsize=4096)
def value_of(literal: Term) -> _Value:
    """Equal for literals that stand for the same value, such as 5 and 5.0."""
    value, datatype = terms.to_python(literal), literal[literal.rindex('"') + 1 :].removeprefix("^^")
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return _TIME, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if isinstance(value, bool):
        return datatype, value
    if isinstance(value, int | float):
        return _NUMBER, value
    if not datatype.startswith("<"):
        return _TEXT, f"{value}{datatype}"
    return _TEXT if _KINDS.get(datatype) == _TEXT else datatype, str(value)


@dataclass(frozen=True)
class Span:
    """The values of one kind between two bounds, which are included, or else the listed ones."""

    kind: str = _ANY
    low: float = -math.inf
    high: float = math.inf
    is_whole: bool = False
    listed: tuple[Term, ...] | None = None

    def holds(self, literal: Term) -> bool:
        kind, value = value_of(literal)
        if self.listed is not None:
            return (kind, value) in map(value_of, self.listed)
        if self.kind == _ANY or kind != self.kind or isinstance(value, str):
            return self.kind in (_ANY, kind)
        # A measurement is never whole, so integer bounds on one are meant as bounds alone.
        return self.low <= value <= self.high and (not self.is_whole or value % 1 == 0 or literal.endswith(_FLOATS))

    def within(self, other: "Span") -> bool:
        low, high = self._ends()
        if self.listed is not None or (low == high and self.kind == _NUMBER):
            return all(map(other.holds, [terms.number(repr(low))] if self.listed is None else self.listed))
        fits = other.kind in (_ANY, self.kind) and other.listed is None and self.is_whole >= other.is_whole
        return fits and other.low <= low and high <= other.high

    def _ends(self) -> tuple[float, float]:
        low = math.ceil(self.low) if self.is_whole and math.isfinite(self.low) else self.low
        return low, math.floor(self.high) if self.is_whole and math.isfinite(self.high) else self.high

    def __and__(self, other: "Span") -> "Span":
        for one, two in ((self, other), (other, self)):
            if one.listed is not None:
                return Span(listed=tuple(filter(two.holds, one.listed)))
        if _ANY not in (self.kind, other.kind) and self.kind != other.kind:
            return Span(listed=())
        kind = other.kind if self.kind == _ANY else self.kind
        return Span(kind, max(self.low, other.low), min(self.high, other.high), self.is_whole or other.is_whole)


DataRange = tuple[Span, ...]  # Their union.

ANY_LITERAL: DataRange = (Span(),)


def holds(data_range: DataRange, literal: Term) -> bool:
    return any(span.holds(literal) for span in data_range)


def is_opaque(span: Span) -> bool:
    """Whether it is a datatype whose values are not understood."""
    return span.kind[0] == "<" and span.kind != f"<{XSD}boolean>"


def within(inner: DataRange, outer: DataRange) -> bool:
    return all(any(span.within(other) for other in outer) for span in inner)


def intersection(one: DataRange, other: DataRange) -> DataRange:
    if len(one) * len(other) > 1000:
        raise UnsupportedError("a data range of over 1,000 parts")
    return tuple(span & each for span in one for each in other)


def in_words(data_range: DataRange) -> str:
    def bound(value: float, kind: str, is_low: bool) -> str:
        outside = math.nextafter(value, -math.inf if is_low else math.inf)
        if kind == _TIME:
            return f"{'from' if is_low else 'until'} {datetime.fromtimestamp(round(value), UTC):%Y-%m-%d %H:%M}"
        if len(repr(outside)) < len(repr(float(value))) - 4:
            return f"{'over' if is_low else 'under'} {outside:.15g}"
        return f"of {value:.15g} or {'more' if is_low else 'less'}"

    def words(span: Span) -> str:
        if span.listed is not None:
            return " or ".join(map(terms.lexical, span.listed)) or "no value"
        kinds = {_NUMBER: "a whole number" if span.is_whole else "a number", _TEXT: "text", _TIME: "a date"}
        ends = ((span.low, True), (span.high, False))
        bounds = " and ".join(
            bound(value, span.kind, is_low)
            for value, is_low in ends
            if abs(value) < 2**31 - 1 or (span.kind == _TIME and math.isfinite(value))
        )
        return (
            f"{kinds.get(span.kind, f'a value of {span.kind}'.replace(f'<{XSD}', 'xsd:').rstrip('>'))} {bounds}".strip()
        )

    return ", or ".join(map(words, data_range))


def is_data_range(schema: Schema, node: Term) -> bool:
    is_declared = {f"<{RDFS}Datatype>", owl("DataRange")} & set(schema.all(node, TYPE))
    return bool(node in _KINDS or node.startswith(XSD, 1) or is_declared or schema.one(node, owl("onDatatype")))


def data_range(schema: Schema, node: Term, depth: int = 0) -> DataRange:
    def parts(predicate: str) -> list[DataRange]:
        return [data_range(schema, each, depth + 1) for each in schema.items(schema.one(node, owl(predicate)))]

    if depth > _DEEPEST or schema.one(node, owl("datatypeComplementOf")):
        raise UnsupportedError("owl:datatypeComplementOf" if depth <= _DEEPEST else "a datatype defined by itself")
    if bounds := _WHOLE.get(node.removeprefix(f"<{XSD}")[:-1]):
        return (Span(_NUMBER, *bounds, is_whole=True),)
    if values := schema.items(schema.one(node, owl("oneOf"))):
        return (Span(listed=tuple(filter(terms.is_literal, values))),)
    if members := parts("unionOf"):
        return tuple(span for member in members for span in member)
    if members := parts("intersectionOf"):
        return reduce(intersection, members)
    if base := schema.one(node, owl("onDatatype"), owl("equivalentClass")):
        return reduce(intersection, _facets(schema, node), data_range(schema, base, depth + 1))
    return (Span(_KINDS.get(node, node)),)


def _facets(schema: Schema, node: Term) -> Iterator[DataRange]:
    for facet in schema.items(schema.one(node, owl("withRestrictions"))):
        for name, limit in schema.facets(facet).items():
            kind, value = value_of(limit) if terms.is_literal(limit) else (_ANY, "")
            if isinstance(value, str) or not name.endswith("clusive"):
                raise UnsupportedError(f"the facet xsd:{name}")
            outwards = math.inf if name.startswith("min") else -math.inf
            value = math.nextafter(value, outwards) if "Exclusive" in name else value
            yield (Span(kind, min(value, outwards), max(value, outwards)),)
