"""The `sparql` operation."""

from collections.abc import Callable
from typing import TypeVar

from ontolens.searching.asking import Asker
from ontolens.searching.filtering import unknown_terms
from ontology.sparql.query import Query
from ontology.sparql.results import Results

_Converted = TypeVar("_Converted")


def read_query(asker: Asker, text: str, base: str | None = None) -> Query:
    lexicon = asker.view.lexicon
    query = Query(text, lexicon.prefixes, base)
    query = query.renaming(query.renames(lexicon.meant))
    query.check_bound(asker.bound.keys())
    return query


def run_query(asker: Asker, text: str, base: str | None) -> Results:
    query = read_query(asker, text, base)
    results = asker.results(query)
    results.notes = _notes(asker, query)
    return results


def run_converted(asker: Asker, query: Query, convert: Callable[[Results], _Converted]) -> tuple[_Converted, list[str]]:
    """What `convert` makes of the results in the query's own process, and the notes."""
    return asker.converted(query, convert), _notes(asker, query)


def _notes(asker: Asker, query: Query) -> list[str]:
    return unknown_terms(asker.view, query, asker.bound) + asker.ruler.notes
