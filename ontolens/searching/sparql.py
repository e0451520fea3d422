"""The `sparql` operation."""

from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ontolens.errors import counted
from ontolens.searching.asking import Asker
from ontolens.searching.facts import Facts
from ontolens.searching.filtering import unknown_terms
from ontology import terms
from ontology.lexicon import Lexicon
from ontology.sparql.query import Query
from ontology.sparql.results import Results
from ontology.terms import Term

if TYPE_CHECKING:
    from ontolens.notebook.frames import DataFrame

_Converted = TypeVar("_Converted")


class Answer(Results):
    """A collection's answer to a query: rows as dictionaries by variable. A notebook shows a table with the images."""

    def __init__(self, results: Results, collection: Path, notes: list[str]) -> None:
        vars(self).update(vars(results))
        self.collection, self.notes = collection, notes

    @cached_property
    def compact(self) -> Callable[[Term], str]:
        """Gives a term as the query would write it."""
        return Lexicon((), self.prefixes, {}).compact

    def to_dataframe(self, *, labels: bool = True) -> "DataFrame":
        """A column for each variable. Images and terms are named as in hits, or without `labels` by their IRIs."""
        from ontolens.notebook.frames import frame
        from ontolens.reopening import reopened

        def table(named: Callable[[Term], object]) -> "DataFrame":
            value = cache(lambda term: term and (terms.to_python(term) if terms.is_literal(term) else named(term)))
            return frame(self.variables, [list(map(value, row)) for row in self.terms])

        if not labels:
            return table(terms.lexical)
        with reopened(self.collection) as view:
            return table(Facts(view).shown)

    def __repr__(self) -> str:
        return f"<Answer with {counted(len(self), 'row')} of {', '.join(self.variables) or 'no variable'}>"

    def _repr_html_(self) -> str:
        from ontolens.notebook.searches import of_answer

        return of_answer(self)


def read_query(asker: Asker, text: str, base: str | None = None) -> Query:
    lexicon = asker.view.lexicon
    query = Query(text, lexicon.prefixes, base)
    query = query.renaming(query.renames(lexicon.meant))
    query.check_bound(asker.bound.keys())
    return query


def run_query(asker: Asker, text: str, base: str | None) -> Answer:
    query = read_query(asker, text, base)
    return Answer(asker.results(query), asker.view.reader.root, _notes(asker, query))


def run_converted(asker: Asker, query: Query, convert: Callable[[Results], _Converted]) -> tuple[_Converted, list[str]]:
    """What `convert` makes of the results in the query's own process, and the notes."""
    return asker.converted(query, convert), _notes(asker, query)


def _notes(asker: Asker, query: Query) -> list[str]:
    return unknown_terms(asker.view, query, asker.bound) + asker.ruler.notes
