"""Who is who in an evaluation: the queries, the gallery, and what is relevant to what."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from complexity.folds import folds
from ontolens.labels import Labels
from ontolens.storage.records import ImageRecord
from retrieval.index import Rows

Matrix = NDArray[np.bool_]


class Split(NamedTuple):
    queries: Rows
    gallery: Rows


class Marked:
    """Relevance given pair by pair, as (query, image, whether it is relevant)."""

    def __init__(self, marks: Sequence[tuple[int, int, bool]], size: int) -> None:
        self.queries, self.images, is_relevant = np.array(marks, np.int64).reshape(-1, 3).T
        self._marks = csr_array(((1 + is_relevant).astype(np.int8), (self.queries, self.images)), (size, size))

    def shared(self, queries: Rows, others: Rows) -> Matrix:
        return np.asarray(self._marks[queries].toarray()[:, others] == 2)

    def judged(self, queries: Rows, others: Rows) -> Matrix:
        return np.asarray(self._marks[queries].toarray()[:, others] > 0)


class Searched:
    """A filter for each query that has one, as the images that pass it."""

    heading = "search filter"

    def __init__(self, passing: Mapping[int, Matrix], size: int) -> None:
        self._passing, self._all = passing, np.ones(size, np.bool_)
        self.is_complete = np.isin(np.arange(size), list(passing))

    def shared(self, queries: Rows, others: Rows) -> Matrix:
        return np.array([self._passing.get(query, self._all)[others] for query in queries.tolist()])


@dataclass
class Trial:
    """Images are known by their positions in `images`, whose order settles ties."""

    images: list[ImageRecord]
    queries: Rows
    gallery: Rows
    groups: Rows
    relevance: Labels | Marked
    filter: Labels | Searched | None = None
    grouped_by: str = ""
    subset: str = ""
    """The filter that picked the images, in the user's words."""
    is_partial: bool = False
    """Whether only some of the pairs were judged, so that recall is unknown."""
    is_simulated: bool = False
    notes: list[str] = field(default_factory=list)

    def splits(self, *, for_learning: bool) -> Iterator[Split]:
        """A distance is learned from the gallery, which must then share no group with the queries."""
        if not for_learning or not np.isin(self.groups[self.queries], self.groups[self.gallery]).any():
            yield Split(self.queries, self.gallery)
            return
        for is_held in folds(self.groups):
            split = Split(self.queries[is_held[self.queries]], self.gallery[~is_held[self.gallery]])
            if len(split.queries) and len(split.gallery):
                yield split
