"""The `search` operation."""

import numbers
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ontolens.cache.view import View
from ontolens.cluster import ClusterArgument, connected
from ontolens.errors import OntolensError
from ontolens.searching.filtering import FilterOptions, select
from ontolens.searching.hits import Hits, QueryImage, Searches
from ontolens.searching.places import Coordinates, image_at
from ontolens.searching.queries import ImageArgument, Query, image_queries, stored_query
from ontolens.searching.ranking import Ranking, nearest
from ontolens.vectors import checked_vectors
from ontolens.workspace import Workspace

Images: TypeAlias = "ImageArgument | Sequence[ImageArgument] | None"


class SearchOptions(FilterOptions, total=False):
    vector: ArrayLike | None
    at: Coordinates | None
    k: int
    combine: bool
    plain: bool
    approximate: bool
    annotations: bool
    explain: bool
    pixel_size: float | None
    cluster: ClusterArgument


def search(workspace: Workspace, image: Images, options: SearchOptions) -> Hits | Searches:
    k, approximate = options.get("k", 10), options.get("approximate", False)
    given = [each for each in (image, options.get("vector"), options.get("at")) if each is not None]
    if len(given) != 1 or (isinstance(image, list | tuple) and not image):
        raise OntolensError("Search with an image or with vector= or at=, and with only one of them.")
    if not isinstance(k, numbers.Integral) or k < 1:
        raise OntolensError(f"k must be a whole number of 1 or more, not {k!r}.")
    if approximate and options.get("cluster") is not None:
        raise OntolensError("A search on a cluster is always exact. Leave out --approximate, or --cluster.")
    with connected(options.get("cluster")) as cluster, workspace.read() as view:
        if not view.dimension:
            raise OntolensError(f"{workspace.root} holds no images yet. Add some first.")
        queries, are_several = _queries(view, image, options)
        selection = select(view, workspace.engine, options)
        is_list = are_several and not options.get("combine")
        ranking = Ranking(k, options.get("plain", False), approximate, options.get("annotations", True), cluster)
        results = nearest(view, selection, [[query] for query in queries] if is_list else [queries], ranking)
        if options.get("explain"):
            from ontolens.searching.explaining import explained

            results = explained(view, selection, results)
        return Searches(results) if is_list else results[0]


def _queries(view: View, image: Images, options: SearchOptions) -> tuple[list[Query], bool]:
    """And whether they came as a list or a matrix."""
    if (spot := options.get("at")) is not None:
        return [stored_query(view, image_at(view, spot))], False
    if (vector := options.get("vector")) is not None:
        matrix, is_matrix = checked_vectors(vector, view.dimension).astype(np.float64), np.ndim(vector) == 2
        names = (f"vector {n}" if is_matrix else "vector" for n in range(len(matrix)))
        return list(map(Query, map(QueryImage, names), matrix)), is_matrix
    images: Sequence[Any] = image if isinstance(image, list | tuple) else [image]
    return image_queries(view, images, options.get("pixel_size")), images is image
