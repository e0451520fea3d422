"""RDF terms. Throughout ontolens a term is its N-Triples text: `<iri>`, `"text"`, `"5"^^<...>` or `_:b`."""

import json
import math
import numbers
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import IntEnum

import pyoxigraph

from ontology.errors import OntologyError
from ontology.namespaces import IMAGES, XSD

Term = str
Triple = tuple[Term, Term, Term]

EXACT_DIGITS = 15  # Numbers with this many digits stay distinct, and in order, as float64.

_INTEGER = re.compile(r"[+-]?[0-9]+")
_DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)")
_DOUBLE = re.compile(_DECIMAL.pattern + r"([eE][+-]?[0-9]+)?")
_INTEGER_TYPES = re.compile(r".*[iI]nteger|(unsigned)?([lL]ong|[iI]nt|[sS]hort|[bB]yte)")
# Few digits, written as a term writes them. Nearly every number is like that, and needs none of the general rules.
_SHORT_NUMBER = re.compile(rf"(?![-.0-9]{{{EXACT_DIGITS + 1}}})(?:0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9])")
_SHORT_NUMBER_TERM = re.compile(rf'"({_SHORT_NUMBER.pattern})"\^\^<{re.escape(XSD)}(integer|decimal|double)>')


@dataclass(frozen=True)
class Iri:
    """A resource, as a Python value."""

    value: str

    def __str__(self) -> str:
        return self.value

    def n3(self) -> str:
        return f"<{self.value}>"


Value = Iri | str | bool | int | float | date


class Kind(IntEnum):
    """What the filter planner needs to know of a term. Stored with each term: never renumber."""

    RESOURCE = 0
    IMAGE = 1
    TEXT = 2
    BOOLEAN = 3
    INTEGER = 4
    DECIMAL = 5
    DOUBLE = 6
    OTHER = 7
    """A literal that only Oxigraph can compare by SPARQL's rules, such as a date or a 30-digit number."""


_NUMBER_KINDS = {"integer": Kind.INTEGER, "decimal": Kind.DECIMAL, "double": Kind.DOUBLE}


def iri(value: str) -> Term:
    try:
        return str(pyoxigraph.NamedNode(value))
    except ValueError as error:
        raise OntologyError(f"<{value}> is not a valid IRI: {error}") from error


def is_valid_iri(value: str) -> bool:
    with suppress(OntologyError):
        return bool(iri(value))
    return False


def text(value: str) -> Term:
    return str(pyoxigraph.Literal(value))


def typed(lexical: str, datatype: str) -> Term:
    return f'"{lexical}"^^<{XSD}{datatype}>'


def number(lexical: str) -> Term:
    """A number as people write it: an integer, a decimal where that is exact, or else a double."""
    if _SHORT_NUMBER.fullmatch(lexical):
        return typed(lexical, "decimal" if "." in lexical else "integer")
    value = Decimal(lexical)
    if _INTEGER.fullmatch(lexical):
        return typed(str(int(value)), "integer")
    if abs(value.adjusted()) <= EXACT_DIGITS and _has_few_digits(plain := f"{value.normalize():f}"):
        return typed(plain, "decimal" if "." in plain else "integer")
    return typed(repr(float(value)), "double")


def from_python(value: object) -> Term:
    """The term for a Python value. Resources are `Iri`s, or anything else with rdflib's `n3` method."""
    if type(value) is float and math.isfinite(value):  # The commonest, and the slowest to tell by the tests below.
        return typed(repr(value), "double")
    if hasattr(value, "n3"):
        written = value.n3()
        return iri(written[1:-1]) if written.startswith("<") else from_python(value.toPython())  # type: ignore[attr-defined]
    if isinstance(value, str):
        return text(value)
    if isinstance(value, bool):
        return typed(str(value).lower(), "boolean")
    if isinstance(value, numbers.Integral):
        return typed(str(int(value)), "integer")
    if isinstance(value, numbers.Real | Decimal) and math.isfinite(value):
        return typed(repr(float(value)), "double")
    if isinstance(value, date):
        return typed(value.isoformat(), "dateTime" if isinstance(value, datetime) else "date")
    raise OntologyError(f"{value!r} cannot be an RDF value: give text, a finite number, a date or a term")


def is_literal(term: Term) -> bool:
    return term[0] == '"'


def is_image(term: Term) -> bool:
    return term.startswith(IMAGES, 1)


def lexical(term: Term) -> str:
    """A literal's text, an IRI without its brackets, or a blank node's label."""
    if not is_literal(term):
        return term[1:-1] if term[0] == "<" else term
    quoted = term[: term.rindex('"') + 1]
    return str(json.loads(quoted)) if "\\" in quoted else quoted[1:-1]


def _xsd_type(term: Term) -> str | None:
    """The local name of a literal's XSD datatype: "" for a foreign one, None for plain or tagged text."""
    suffix = term[term.rindex('"') + 1 :]
    if not suffix.startswith("^^"):
        return None
    return suffix[3 + len(XSD) : -1] if suffix.startswith(XSD, 3) else ""


def _short_number(term: Term) -> tuple[Kind, int | float] | None:
    if term[-1] != ">" or not (found := _SHORT_NUMBER_TERM.fullmatch(term)):
        return None
    written, datatype = found.groups()
    if datatype != "integer":
        return _NUMBER_KINDS[datatype], float(written)
    return None if "." in written else (Kind.INTEGER, int(written))


def to_python(term: Term) -> Value:
    if term[0] == "<":
        return Iri(term[1:-1])
    if (number := _short_number(term)) is not None:
        return number[1]
    written = lexical(term)
    if not is_literal(term) or not (datatype := _xsd_type(term)):
        return written
    if datatype == "boolean" and written in ("true", "false", "1", "0"):
        return written in ("true", "1")
    if datatype in ("decimal", "double", "float") and _DOUBLE.fullmatch(written):
        return float(written) if math.isfinite(float(written)) else written
    with suppress(ValueError):
        if datatype in ("date", "dateTime"):
            return (date if datatype == "date" else datetime).fromisoformat(written)
        if _INTEGER_TYPES.fullmatch(datatype) and _INTEGER.fullmatch(written):
            return int(written)
    return written


def classify(term: Term) -> tuple[Kind, float | None]:
    """A term's kind, and its value if it is a number or a boolean."""
    if number := _short_number(term):
        return number[0], float(number[1])
    if not is_literal(term):
        return Kind.IMAGE if is_image(term) else Kind.RESOURCE, None
    datatype = _xsd_type(term)
    if datatype is None:
        return Kind.TEXT, None
    value, written = to_python(term), lexical(term)
    if isinstance(value, bool):
        return Kind.BOOLEAN, float(value)
    if not isinstance(value, int | float):
        return Kind.OTHER, None
    if datatype == "double":
        return Kind.DOUBLE, float(value)
    if datatype in ("integer", "decimal") and _DECIMAL.fullmatch(written) and _has_few_digits(written):
        return Kind.INTEGER if datatype == "integer" else Kind.DECIMAL, float(value)
    return Kind.OTHER, float(written)


def _has_few_digits(written: str) -> bool:
    return len(written.lstrip("+-0").replace(".", "")) <= EXACT_DIGITS
