"""The `details` operation: all that is known of one image."""

import re
from dataclasses import dataclass

import numpy as np

from ontolens.browsing.catalogue import in_order, property_label
from ontolens.browsing.choices import key_of
from ontolens.cache.view import View
from ontolens.labels import suggestion_mark
from ontolens.names import Names
from ontolens.searching.explanation import Fact
from ontolens.searching.facts import Facts
from ontology import namespaces as ns
from ontology import terms
from ontology.terms import Term


@dataclass(frozen=True)
class Statement:
    key: str
    """For `edit`, and for `chosen` in `facets`."""
    fact: Fact
    is_suggested: bool
    """An accepted suggestion, which is no truth for evaluating or learning."""


@dataclass(frozen=True)
class Annotation:
    label: str
    term: str
    values: list[Statement]
    """The asserted ones first."""


@dataclass(frozen=True)
class Measurement:
    label: str
    term: str
    value: float | bool
    interval: tuple[float, float] | None
    """Of an Elo score: 95% of the shuffles."""
    error: float | None
    """Of an estimate: its standard error."""
    range: tuple[float, float]
    """Of all images."""
    share_below: float
    method: str
    is_simulated: bool


@dataclass(frozen=True)
class Details:
    name: str
    has_file: bool
    pixel_size: float | None
    annotations: list[Annotation]
    measurements: list[Measurement]


def details(view: View, text: str) -> Details:
    reader, lexicon = view.reader, view.lexicon
    record = Names(reader, reader.base).image(text)
    image, facts = reader.texts([record.id])[record.id], Facts(view)
    asserted, inferred = (reader.annotations([record.id], inferred=each)[record.id] for each in (False, True))

    def annotation(prop: Term) -> Annotation:
        suggested = asserted.get(suggestion_mark(prop), [])
        values = [
            Statement(key_of(lexicon, each), facts.stated(image, image, prop, each), each in suggested)
            for each in (*asserted.get(prop, ()), *inferred.get(prop, ()))
        ]
        return Annotation(property_label(view, prop), lexicon.compact(prop), values)

    props = in_order(view, {*asserted, *inferred})
    computed = (
        (each, terms.to_python(asserted[each][0])) for each in props if each in asserted and lexicon.is_computed(each)
    )
    numbers = {prop: value for prop, value in computed if isinstance(value, int | float) and prop != ns.PIXEL_SIZE}
    annotations = [annotation(prop) for prop in props if not lexicon.is_computed(prop)]
    return Details(record.name, bool(record.path), record.pixel_size, annotations, _measurements(view, numbers))


def _companions(prop: Term) -> list[Term]:
    """The properties that would hold a score's low and high ends, and an estimate's error."""
    return [*(re.sub("(?<=[Ee]lo)Score>$|>$", f"{end}>", prop) for end in ("Low", "High")), f"{prop[:-1]}Error>"]


def _measurements(view: View, numbers: dict[Term, float]) -> list[Measurement]:
    lexicon, found = view.lexicon, []
    folded = {each for prop in numbers for each in _companions(prop)}
    for prop in (each for each in numbers if each not in folded):
        low, high, error = map(numbers.get, _companions(prop))
        others = view.column(prop).numbers
        method = "; ".join(map(terms.lexical, lexicon.facts(prop, ns.METHOD)))
        found.append(
            Measurement(
                label=property_label(view, prop),
                term=lexicon.compact(prop),
                value=numbers[prop],
                interval=None if low is None or high is None else (low, high),
                error=error,
                range=(float(np.nanmin(others)), float(np.nanmax(others))),
                share_below=float(np.mean(others < numbers[prop])),
                method=method,
                is_simulated=method.endswith(ns.SIMULATED_MARK),
            )
        )
    return found
