"""From the rows that pass a filter, and query vectors, to hits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ontolens.cache.view import View
from ontolens.files import located
from ontolens.searching.filtering import Selection
from ontolens.searching.hits import Hit, Hits, shown_annotations
from ontolens.searching.queries import Query
from ontolens.storage.records import tie_break
from ontology.namespaces import GROUND_RANGE, POSITION
from retrieval import index

_COORDINATES = set(POSITION) - {GROUND_RANGE}


class Ranking(NamedTuple):
    k: int
    plain: bool
    approximate: bool
    annotations: bool


def nearest(view: View, selection: Selection, queries: Sequence[Query], how: Ranking) -> Hits:
    """The k candidates nearest to any of the queries, which are themselves left out."""
    reader, candidates = view.reader, selection.candidates
    if own_rows := [query.row for query in queries if query.row is not None]:
        candidates = candidates.without(own_rows)
    space = view.plain_space if how.plain else view.space
    points = space.place(np.array([query.vector for query in queries]))
    rows = space.shortlist(candidates, points, how.k, how.approximate)
    images = view.image_ids[rows].tolist()
    distances = index.distances_to(space.exact_points(rows, images), points).tolist()
    near = list(zip(distances, images, reader.names_and_paths(images), strict=True))
    near.sort(key=(lambda each: (each[0], tie_break(each[2][0]))) if len(set(distances)) < len(near) else None)
    del near[how.k :]

    lexicon, values = view.lexicon, reader.annotations(image for _, image, _ in near) if how.annotations else None
    hits = [
        Hit(
            rank,
            name,
            distance,
            shown_annotations(values[image], lexicon) if values else {},
            located(reader.root, path) if path else None,
        )
        for rank, (distance, image, (name, path)) in enumerate(near, 1)
    ]
    only_itself = ["Only the query itself passes."] if not hits and selection.candidates.count else []
    learned_by = view.learned_by if space.is_learned else []
    query_images = [query.image for query in queries]
    details = {heading for prop, heading in view.details.items() if prop not in selection.mentioned}
    details.update(view.lexicon.heading(prop) for prop in _COORDINATES if prop not in selection.mentioned)
    notes = selection.notes + only_itself
    if simulated := [each for each in view.simulated_scores if each not in details]:
        notes.append(f"From simulated data: {', '.join(simulated)}.")
    passed = (selection.text, candidates.count, selection.lacking)
    return Hits(hits, query_images, *passed, notes, details, learned_by, approximate=how.approximate)
