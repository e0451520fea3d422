"""Putting a query to Oxigraph, with faiss choosing the images where it asks for the nearest."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import TypeVar

from ontolens.cache.view import View
from ontolens.errors import OntolensError
from ontolens.searching.ruler import ViewRuler
from ontology.namespaces import IMAGE, OWN
from ontology.sparql.column import Column, Span
from ontology.sparql.columns import Evaluator
from ontology.sparql.distance import distance_calls
from ontology.sparql.engine import Context, Engine
from ontology.sparql.nearest import Nearest, nearest_selects
from ontology.sparql.plan import NeedsOxigraphError, Sifted
from ontology.sparql.query import AnyQuery, Filter, Query, QuerySyntaxError
from ontology.sparql.results import Results
from ontology.sparql.structure import written
from ontology.terms import Term, lexical
from retrieval.candidates import Candidates

MOST_DISTANCES = 256
MOST_UNKNOWN_NAMES = 100  # For each, the whole vocabulary is searched for a likely spelling.
_MOST_NEAREST = 10_000  # Beyond this, listing the images costs about as much as measuring all.
_WIDENING = 4
_FEW_VALUES = 2000

_Converted = TypeVar("_Converted")


class Asker:
    """All its queries share one time limit, which starts once the store has caught up."""

    def __init__(self, view: View, engine: Engine, bound: Mapping[str, Term], timeout: float) -> None:
        self.view = view
        self.bound = bound
        self.ruler = ViewRuler(view)
        self._engine = engine
        self._context = Context(bound, timeout, self.ruler)

    def results(self, query: Query) -> Results:
        return self._run(self._narrowed(query))

    def converted(self, query: Query, convert: Callable[[Results], _Converted]) -> _Converted:
        narrowed = self._narrowed(query)
        return self.view.with_graph(lambda store: self._engine.converted(store, narrowed, self._timed(), convert))

    def use_graphs(self, default: Sequence[str], named: Sequence[str]) -> None:
        """In place of the queries' FROM and FROM NAMED."""
        self._context = self._context._replace(default_graphs=tuple(default), named_graphs=tuple(named))

    def images(self, query: Filter) -> list[Term]:
        narrowed = self._narrowed(query)
        return self.view.with_graph(lambda store: self._engine.images(store, narrowed, self._timed()))

    def sifted(self, within: Filter, test: Sifted, column: Column) -> list[Span]:
        """The spans of the values that pass. With nearly as many values as images, nothing would be gained."""
        if len(column.runs) > max(_FEW_VALUES, len(column.rows) // 4):
            raise NeedsOxigraphError
        self._refuse_many_unknown(within)
        runs = column.runs.tolist()
        values = self.view.reader.texts(column.distinct).values()
        place = max(within.variables, key=len) + "_"
        rows = " ".join(f"({number} {value})" for number, value in enumerate(values))
        if any(value.startswith("_:") for value in values):  # VALUES cannot name a blank node.
            raise NeedsOxigraphError
        try:
            query = within.excerpt(Query, f"SELECT DISTINCT ?{place} {{ {test.text}\n}}")
            query = query.inserting(query.body[3], f" VALUES (?{place} ?{test.variable}) {{ {rows} }} ")
            results = self._run(query) if test.reads_graph else self._engine.run(None, query, self._timed())
        except QuerySyntaxError:  # The whole filter will show where.
            raise NeedsOxigraphError from None
        return [(runs[number], runs[number + 1]) for number in (int(lexical(str(row[0]))) for row in results.terms)]

    def _run(self, query: Query) -> Results:
        return self.view.with_graph(lambda store: self._engine.run(store, query, self._timed()))

    def _timed(self) -> Context:
        if self._context.started is None:
            self._context = self._context._replace(started=time.monotonic())
        return self._context

    def _narrowed(self, query: AnyQuery) -> AnyQuery:
        self._refuse_many_unknown(query)
        calls = list(islice(distance_calls(query, self.bound), MOST_DISTANCES + 1))
        if len(calls) > MOST_DISTANCES:
            raise OntolensError(f"The query uses ol:distance more than {MOST_DISTANCES} times, which is the limit.")
        for constant in dict.fromkeys(each for call in calls for each in call.constants):
            self.ruler.locate(constant)
        uses = Counter(token.text[1:] for token in query.body if token.kind == "variable") if calls else {}
        for name in dict.fromkeys(name for call in calls for name in call.variables if uses[name] == 1):
            self.ruler.notes.append(f"Nothing in the query gives ?{name} a value, so its distance is unbound.")
        if self._context.default_graphs or self._context.named_graphs:  # The columns are of the default graph.
            return query
        narrowed = query
        with suppress(QuerySyntaxError):  # The whole query will show where.
            for nearest in nearest_selects(query, calls, self.bound):
                if images := self._enough_images(query, nearest):
                    narrowed = narrowed.confined(nearest.select.opening, nearest.variable, images)
        return narrowed

    def _refuse_many_unknown(self, query: Query) -> None:
        view = self.view
        undefined = (term for term in query.mentioned if term.startswith(OWN, 1) and term not in view.lexicon)
        unknown = (term for term in undefined if term not in view.predicates and not view.reader.is_value(term))
        if next(islice(unknown, MOST_UNKNOWN_NAMES, None), None):
            raise OntolensError(f"The query has more than {MOST_UNKNOWN_NAMES} unknown : names, which is the limit.")

    def _enough_images(self, query: Query, nearest: Nearest) -> list[Term] | None:
        """The nearest images, in ever greater numbers until they fill the LIMIT."""
        if not any(self.view.only_images_have(*each) for each in nearest.held):
            return None
        bits = self.view.all_candidates.bits
        if nearest.plan is not None:
            with suppress(NeedsOxigraphError):
                bits = bits & Evaluator(self.view, self.bound).bits(nearest.plan)
        candidates = Candidates(bits, self.view.row_count)
        if not candidates.count:
            return [IMAGE]  # Matches nothing. Oxigraph would drop an aggregate over an empty VALUES.
        alone = query.excerpt(Query, written(nearest.select.tokens))
        opening = alone.body[len(nearest.select.head) + 1]
        count = nearest.offset + nearest.limit + 1  # A FILTER often takes out the query's own image.
        while count <= _MOST_NEAREST:
            images = self.ruler.nearest(nearest.anchor, candidates, count)
            is_all = len(images) == candidates.count
            if is_all or len(self._run(alone.confined(opening, nearest.variable, images))) == nearest.limit:
                return images
            count *= _WIDENING
        return None
