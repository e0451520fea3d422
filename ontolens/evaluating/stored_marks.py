"""The collection's own marks as relevance, and the filters under which they were made as Model 2."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ontolens.cache.view import View
from ontolens.errors import OntolensError, counted, listed, plain_errors
from ontolens.evaluating.outside import Outside
from ontolens.evaluating.qrels import Marks
from ontolens.evaluating.trial import Searched
from ontolens.searching.filtering import selected_names
from ontolens.storage.marks import MarkBook
from ontolens.storage.records import ImageRecord
from ontology.sparql.engine import Engine
from retrieval.index import Rows


class StoredMarks:
    def __init__(self, view: View, outside: Outside, notes: list[str]) -> None:
        self._view, self._notes = view, notes
        book = MarkBook(view.reader)
        queries, stored = [each for each in book.queries() if each.name], book.marks()
        ids = {each.id: each.image or outside.kept(each).id for each in queries}
        self._filters = {ids[each.id]: each.filter for each in queries if each.filter}
        self.marks: Marks = {
            (ids[each.query], each.image): each.is_relevant for each in stored if each.name and each.query in ids
        }
        if waiting := len(stored) - len(self.marks):
            notes.append(f"Kept, but not counted: {counted(waiting, 'mark')} of removed images.")
        if not self.marks:
            raise OntolensError(" ".join(["No hit is marked yet. Mark some in the web app's search.", *notes]))
        if view.learned_by:
            notes.append("Search uses the learned distance and these models do not, so they may find other hits.")

    def searched(self, engine: Engine, images: Sequence[ImageRecord], queries: Rows, timeout: float) -> Searched | None:
        """None if no query was marked under a filter."""
        filters = {place: self._filters[images[place].id] for place in queries if images[place].id in self._filters}
        if not filters:
            return None
        ids, passing = [image.id for image in images], {}
        for place, text in filters.items():
            if text not in passing:
                passing[text] = np.isin(ids, self._passing(engine, text, images[place].name, timeout))
        self._notes.append(_filter_note(filters))
        return Searched({place: passing[text] for place, text in filters.items()}, len(images))

    def _passing(self, engine: Engine, text: str, query: str, timeout: float) -> list[int]:
        try:
            with plain_errors():
                return list(selected_names(self._view, engine, {"where": text, "timeout": timeout}))
        except OntolensError as error:
            raise OntolensError(
                f"The filter that was kept with {query} fails. Mark one of its hits under another, or give"
                f" --filter-by. {error}"
            ) from error


def _filter_note(filters: Mapping[int, str]) -> str:
    uses = Counter(" ".join(text.split()) for text in filters.values())
    shown = [f"{{{text}}} for {counted(count, 'query')}" for text, count in uses.most_common()]
    return f"Model 2 uses the last filter under which each query's hits were marked: {listed(shown, '; ')}."
