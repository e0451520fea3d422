"""The beginning of a query's results, as a table for a person to read."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

from ontolens.cache.view import View
from ontolens.searching.asking import Asker
from ontolens.searching.sparql import read_query, run_converted
from ontolens.searching.sparql_formats import beginning
from ontology import terms
from ontology.lexicon import Lexicon
from ontology.terms import Term

MOST_SHOWN_CHARACTERS = 1_000


@dataclass(frozen=True)
class ResultCell:
    kind: Literal["image", "vector", "term", "number", "text"]
    """An image that has no file, and so no thumbnail, is a vector."""
    text: str
    """An image's name, a prefixed name, or a literal's text."""
    detail: str
    """A term's IRI, or a literal's datatype or language."""


@dataclass(frozen=True)
class ResultTable:
    is_graph: bool
    variables: list[str]
    rows: list[list[ResultCell | None]]
    total: int
    """The number of rows in the whole result."""
    boolean: bool | None
    """The answer to an ASK."""
    notes: list[str]


def result_table(asker: Asker, text: str) -> ResultTable:
    view, query = asker.view, read_query(asker, text)
    (variables, rows, total), notes = run_converted(asker, query, beginning)
    names = Lexicon((), query.prefixes, {})
    cell = cache(lambda term: term and _cell(view, names, term))
    cells = [list(map(cell, row)) for row in rows]
    boolean = rows == [[terms.from_python(True)]] if query.body[0].keyword == "ASK" else None
    return ResultTable(query.gives_graph, variables, cells, total, boolean, notes + _simulated(view))


def _cell(view: View, names: Lexicon, term: Term) -> ResultCell:
    if terms.is_image(term) and (image := view.reader.image_of(term)):
        return ResultCell("image" if image.path else "vector", image.name, terms.lexical(term))
    if not terms.is_literal(term):
        return ResultCell("term", _shortened(names.compact(term)), _shortened(terms.lexical(term)))
    text, suffix = _shortened(terms.lexical(term)), term.rpartition('"')[2]
    is_number = type(terms.to_python(term)) in (int, float)
    return ResultCell("number" if is_number else "text", text, _shortened(names.compact(suffix.removeprefix("^^"))))


def _shortened(text: str) -> str:
    return text if len(text) <= MOST_SHOWN_CHARACTERS else f"{text[:MOST_SHOWN_CHARACTERS]}…"


def _simulated(view: View) -> list[str]:
    if view.has_simulated:
        return ["This collection holds simulated images."]
    return [f"These stand on simulated data: {', '.join(view.simulated_scores)}."] if view.simulated_scores else []
