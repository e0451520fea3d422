"""From a row mask and query vectors to hits."""

import hashlib
from collections.abc import Sequence

import numpy as np

from ontolens.cache.view import View
from ontolens.files import located
from ontolens.searching.filtering import Selection
from ontolens.searching.hits import Hit, Hits, shown_annotations
from ontolens.searching.queries import Query
from retrieval import index


def nearest(view: View, selection: Selection, queries: Sequence[Query], k: int) -> Hits:
    """The k candidates nearest to any of the queries, which are themselves left out."""
    reader, mask = view.reader, selection.mask
    if own_rows := [query.row for query in queries if query.row is not None]:
        mask = mask.copy()
        mask[own_rows] = False
    candidates = np.flatnonzero(mask)
    rows, vectors = _shortlist(view, candidates, queries, k)
    if not np.array_equal(view.vectors[rows], vectors.astype(np.float32)):  # The cache is damaged.
        view.discard_vectors()
        rows, vectors = _shortlist(view, candidates, queries, k)
    images = reader.images_in_rows(rows)
    ties = np.array([_tie_break(image.name) for image in images], np.int64)
    order, distances = index.rank(vectors, np.array([query.vector for query in queries]), ties, k)

    best = [images[position] for position in order]
    annotations = reader.annotations(image.id for image in best)
    hits = [
        Hit(
            rank,
            image.name,
            distance,
            shown_annotations(annotations[image.id], view.lexicon),
            located(reader.root, image.path) if image.path else None,
        )
        for rank, (image, distance) in enumerate(zip(best, distances.tolist(), strict=True), 1)
    ]
    only_itself = ["Only the query itself passes."] if not hits and selection.mask.any() else []
    query_images = [query.image for query in queries]
    return Hits(hits, query_images, selection.text, len(candidates), selection.lacking, selection.notes + only_itself)


def _shortlist(view: View, candidates: index.Rows, queries: Sequence[Query], k: int) -> tuple[list[int], index.Floats]:
    rows = sorted(
        {row for query in queries for row in index.shortlist(view.vectors, candidates, query.vector, k).tolist()}
    )
    return rows, view.reader.vectors(rows, view.dimension)


def _tie_break(name: str) -> int:
    """Repeatable, but unrelated to the order of the names or of adding, both of which often carry the class."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=7).digest())
