"""The distances behind ol:distance, and the images near enough to answer a SELECT that ranks by it."""

import numpy as np

from ontolens.cache.view import View
from ontolens.errors import OntolensError
from ontolens.names import Names
from ontolens.storage.image_queries import decode_vector
from ontology import terms
from ontology.terms import Kind, Term
from retrieval import index
from retrieval.candidates import Candidates
from retrieval.index import Floats

_BATCH = 4096
_MOST_NOTES = 5
_VECTORS = "SELECT text, data FROM vectors CROSS JOIN terms ON terms.id = image"
_VECTOR = "SELECT data FROM terms CROSS JOIN vectors ON image = terms.id WHERE text = ?"


class ViewRuler:
    """Text is only ever a name here, never a path: a query opens no file."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.notes: list[str] = []

    def locate(self, image: Term) -> Floats:
        """The point of an image, given by its IRI or its name."""
        reader = self._view.reader
        if terms.classify(image)[0] == Kind.TEXT:
            image = _named(self._view, terms.lexical(image))
        if (found := reader.value(_VECTOR, image)) is None:
            shown = terms.lexical(image) if terms.is_literal(image) else self._view.lexicon.compact(image)
            raise OntolensError(f"ol:distance takes images or their names, and {shown} is neither.")
        point: Floats = self._placed([found])[0]
        return point

    def point(self, image: Term) -> Floats | None:
        is_name = terms.classify(image)[0] == Kind.TEXT
        if not is_name and not self._view.reader.rows_of([image]):
            return None
        try:
            return self.locate(image)
        except OntolensError as error:
            if len(self.notes) < _MOST_NOTES and (note := f"{error} Its distances are unbound.") not in self.notes:
                self.notes.append(note)
            return None

    def distances_from(self, image: Term) -> dict[Term, float]:
        point, table = self.locate(image), dict[Term, float]()
        rows = self._view.reader.rows(_VECTORS)
        while batch := rows.fetchmany(_BATCH):
            images, vectors = zip(*batch, strict=True)
            table.update(
                zip(images, index.distances_to(self._placed(list(vectors)), point[None]).tolist(), strict=True)
            )
        return table

    def nearest(self, image: Term, candidates: Candidates, count: int) -> list[Term]:
        """The `count` nearest candidates, and every one that ties with the last."""
        point = self.locate(image)
        rows = self._view.space.shortlist(candidates, point[None], count)
        images = self._view.image_ids[rows].tolist()
        distances = index.distances_to(self._view.space.exact_points(rows, images), point[None])
        farthest = np.sort(distances)[:count].max(initial=0)
        chosen = [each for each, distance in zip(images, distances, strict=True) if distance <= farthest]
        return list(self._view.reader.texts(chosen).values())

    def _placed(self, stored: list[bytes]) -> Floats:
        vectors = np.array([decode_vector(data, self._view.dimension) for data in stored], np.float64)
        return self._view.space.place(vectors)


def _named(view: View, name: str) -> Term:
    try:
        image = Names(view.reader, None).image(name).id
    except OntolensError as error:
        raise OntolensError(f"ol:distance: {error}") from error
    return view.reader.texts([image])[image]
