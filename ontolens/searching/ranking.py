"""From a row mask and query vectors to hits."""

from collections.abc import Sequence

import numpy as np

from ontolens.cache.view import View
from ontolens.files import located
from ontolens.searching.filtering import Selection
from ontolens.searching.hits import Hit, Hits, shown_annotations
from ontolens.searching.queries import Query
from ontolens.storage.records import tie_break
from retrieval import index


def nearest(view: View, selection: Selection, queries: Sequence[Query], k: int, plain: bool) -> Hits:
    """The k candidates nearest to any of the queries, which are themselves left out."""
    reader, mask = view.reader, selection.mask
    if own_rows := [query.row for query in queries if query.row is not None]:
        mask = mask.copy()
        mask[own_rows] = False
    candidates = np.flatnonzero(mask)
    space = view.plain_space if plain else view.space
    points = space.place(np.array([query.vector for query in queries]))
    near = space.shortlist(candidates, points, k)
    ties = np.array([tie_break(name) for name in near.names], np.int64)
    order, distances = index.rank(near.vectors, points, ties, k)

    annotations = reader.annotations(near.ids[position] for position in order)
    hits: list[Hit] = []
    for position, distance in zip(order.tolist(), distances.tolist(), strict=True):
        shown, path = shown_annotations(annotations[near.ids[position]], view.lexicon), near.paths[position]
        hits.append(
            Hit(len(hits) + 1, near.names[position], distance, shown, located(reader.root, path) if path else None)
        )
    only_itself = ["Only the query itself passes."] if not hits and selection.mask.any() else []
    learned_by = view.learned_by if space.is_learned else []
    query_images = [query.image for query in queries]
    details = {heading for prop, heading in view.details.items() if prop not in selection.mentioned}
    notes = selection.notes + only_itself
    if simulated := [each for each in view.simulated_scores if each not in details]:
        notes.append(f"From simulated data: {', '.join(simulated)}.")
    return Hits(hits, query_images, selection.text, len(candidates), selection.lacking, notes, details, learned_by)
