"""From the rows that pass a filter, and query vectors, to hits."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ontolens.cache.view import View
from ontolens.files import located
from ontolens.searching.filtering import Selection
from ontolens.searching.hits import Hit, Hits, shown_annotations
from ontolens.searching.queries import Query
from ontolens.storage.records import tie_break
from ontology.namespaces import GROUND_RANGE, PIXEL_SIZE, POSITION
from retrieval import index
from retrieval.index import Rows

if TYPE_CHECKING:
    from ontolens.cluster.connection import Cluster

_DETAILS = {PIXEL_SIZE, *POSITION} - {GROUND_RANGE}


class Ranking(NamedTuple):
    k: int
    plain: bool
    approximate: bool
    annotations: bool
    cluster: "Cluster | None" = None


def nearest(view: View, selection: Selection, groups: Sequence[Sequence[Query]], how: Ranking) -> list[Hits]:
    """For each group, the k candidates nearest to any of its queries, which are themselves left out."""
    space, passing = view.plain_space if how.plain else view.space, selection.candidates
    points = [space.place(np.array([query.vector for query in group])) for group in groups]
    own_rows = [[query.row for query in group if query.row is not None] for group in groups]
    shortlists: list[Rows] = []
    if how.cluster:
        from ontolens.cluster import searching, shards

        questions = list(map(shards.Question, points, own_rows))
        shortlists = searching.shortlists(how.cluster, view, space, passing, questions, how.k)
    results = []
    for n, group in enumerate(groups):
        candidates = passing.without(own_rows[n]) if own_rows[n] else passing
        rows = shortlists[n] if how.cluster else space.shortlist(candidates, points[n], how.k, how.approximate)
        images = view.image_ids[rows].tolist()
        # On a cluster, the local matrix is neither built nor mapped.
        exact = space.place(view.reader.matrix(images)) if how.cluster else space.exact_points(rows, images)
        distances = index.distances_to(exact, points[n]).tolist()
        results.append(_hits(view, selection, group, how, candidates.count, images, distances))
    return results


def _hits(
    view: View,
    selection: Selection,
    queries: Sequence[Query],
    how: Ranking,
    candidates: int,
    images: list[int],
    distances: list[float],
) -> Hits:
    reader = view.reader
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
            reader.root,
        )
        for rank, (distance, image, (name, path)) in enumerate(near, 1)
    ]
    only_itself = ["Only the query itself passes."] if not hits and selection.candidates.count else []
    learned_by = [] if how.plain else view.learned_by
    query_images = [query.image for query in queries]
    details = {heading for prop, heading in view.details.items() if prop not in selection.mentioned}
    details.update(view.lexicon.heading(prop) for prop in _DETAILS if prop not in selection.mentioned)
    notes = selection.notes + only_itself
    if simulated := [each for each in view.simulated_scores if each not in details]:
        notes.append(f"From simulated data: {', '.join(simulated)}.")
    passed = (selection.text, candidates, selection.lacking)
    return Hits(hits, query_images, *passed, notes, details, learned_by, approximate=how.approximate)
