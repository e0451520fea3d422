"""From a row mask and query vectors to hits."""

import hashlib
from collections.abc import Sequence

import numpy as np

from ontolens.cache.view import View
from ontolens.files import located
from ontolens.searching.filtering import Selection
from ontolens.searching.hits import Hit, Hits, shown_annotations
from ontolens.searching.queries import Query
from ontolens.storage.records import Described
from retrieval import index


def nearest(view: View, selection: Selection, queries: Sequence[Query], k: int) -> Hits:
    """The k candidates nearest to any of the queries, which are themselves left out."""
    reader, mask = view.reader, selection.mask
    if own_rows := [query.row for query in queries if query.row is not None]:
        mask = mask.copy()
        mask[own_rows] = False
    candidates = np.flatnonzero(mask)
    near = _shortlist(view, candidates, queries, k)
    if not (view.vectors[near.rows] == near.vectors.astype(np.float32)).all():  # The cache is damaged.
        view.discard_vectors()
        near = _shortlist(view, candidates, queries, k)
    ties = np.array([_tie_break(name) for name in near.names], np.int64)
    order, distances = index.rank(near.vectors, np.array([query.vector for query in queries]), ties, k)

    annotations = reader.annotations(near.ids[position] for position in order)
    hits: list[Hit] = []
    for position, distance in zip(order.tolist(), distances.tolist(), strict=True):
        shown, path = shown_annotations(annotations[near.ids[position]], view.lexicon), near.paths[position]
        hits.append(
            Hit(len(hits) + 1, near.names[position], distance, shown, located(reader.root, path) if path else None)
        )
    only_itself = ["Only the query itself passes."] if not hits and selection.mask.any() else []
    query_images = [query.image for query in queries]
    details = {heading for prop, heading in view.details.items() if prop not in selection.mentioned}
    notes = selection.notes + only_itself
    if simulated := [each for each in view.simulated_scores if each not in details]:
        notes.append(f"From simulated data: {', '.join(simulated)}.")
    return Hits(hits, query_images, selection.text, len(candidates), selection.lacking, notes, details)


def _shortlist(view: View, candidates: index.Rows, queries: Sequence[Query], k: int) -> Described:
    rows = {row for query in queries for row in index.shortlist(view.vectors, candidates, query.vector, k).tolist()}
    return view.reader.described(rows, view.dimension)


def _tie_break(name: str) -> int:
    """Repeatable, but unrelated to the order of the names or of adding, both of which often carry the class."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=7).digest())
