"""The `suggest` operation."""

from collections.abc import Sequence
from dataclasses import replace
from shlex import quote
from typing import NamedTuple

import numpy as np

from ontolens.cache.view import View
from ontolens.errors import OntolensError, listed
from ontolens.labels import annotated
from ontolens.names import Names
from ontolens.searching.conditions import Columns, used_properties, used_property
from ontolens.searching.filtering import FilterOptions, select, selected_ids
from ontolens.searching.queries import ImageArgument, image_queries
from ontolens.storage.id_arrays import Ids
from ontolens.storage.records import ImageRecord
from ontolens.suggesting.accepting import Accepted, accept
from ontolens.suggesting.guessing import Guesser
from ontolens.suggesting.results import Suggestions
from ontolens.workspace import Workspace
from ontology.terms import Term
from retrieval.index import Floats


class Request(NamedTuple):
    words: str
    images: Sequence[ImageArgument] | None
    group: Columns
    least: float | None
    """The confidence from which suggestions are accepted."""
    pixel_size: float | None
    filters: FilterOptions


def suggest(workspace: Workspace, request: Request) -> Suggestions:
    if request.least is not None and not 0 <= request.least <= 1:
        raise OntolensError(f"--accept takes a confidence from 0 to 1, such as 0.9, and not {request.least:g}.")
    with workspace.read() as view:
        prop = _property(view, request.words)
        chosen = selected_ids(view, select(view, workspace.engine, request.filters))
        known = annotated(view.reader, view.lexicon, [prop], chosen)
        targets, outside = _targets(view, chosen[~np.isin(chosen, known)], request)
        group, is_filtered = used_properties(view, request.group), len(chosen) < view.all_candidates.count
        guesser = Guesser(view, prop, known, targets, outside, group, is_filtered)
        result, found = guesser.result(lists_doubts=request.images is None)
    if request.least is None:
        return result
    sure = [
        Accepted(image, values, each.confidence)
        for image, values, each in zip(targets, found, result.suggestions, strict=True)
        if each.confidence is not None and each.confidence >= request.least
    ]
    with workspace.write("suggest") as writer:
        stored, notes = accept(writer, prop, sure, result.is_simulated)
    marked = [
        replace(each, is_accepted=image.id in stored) for image, each in zip(targets, result.suggestions, strict=True)
    ]
    return replace(result, suggestions=marked, notes=result.notes + notes)


def _property(view: View, words: str) -> Term:
    if Names(view.reader, view.reader.base).file(words) and not view.lexicon.any_property(words):
        raise OntolensError(f"Say what to suggest before the images, as in: suggest COLL species {quote(words)}")
    prop = used_property(view, words)
    name, column = view.lexicon.heading(prop), view.column(prop)
    if view.lexicon.is_computed(prop):
        raise OntolensError(f"{name} is set by ontolens, and is no annotation.")
    if column.is_number.all() and (
        (column.numbers % 1).any() or len(np.unique(column.numbers)) > max(10, len(column.numbers) / 3)
    ):
        raise OntolensError(f"{name} holds measurements and not classes. Use `ontolens predict --from`.")
    return prop


def _targets(view: View, lacking: Ids, request: Request) -> tuple[list[ImageRecord], dict[int, Floats]]:
    """The images to guess for, and by their negative ids, the vectors of those from outside."""
    if request.images is None:
        return sorted(view.reader.images_by_id(lacking.tolist()), key=lambda image: image.name), {}
    queries = image_queries(view, request.images, request.pixel_size)
    targets = [each.image.record or ImageRecord(-n, each.image.name) for n, each in enumerate(queries, 1)]
    outside = {image.id: each.vector for image, each in zip(targets, queries, strict=True) if image.id < 0}
    if outside and request.least is not None:
        names = [image.name for image in targets if image.id < 0]
        raise OntolensError(f"--accept stores values for images in the collection. First add {listed(names)}.")
    return targets, outside
