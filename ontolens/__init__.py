"""Find images that look alike among those that mean the right thing."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ontolens.collection import Collection
    from ontolens.errors import OntolensError
    from ontolens.evaluating.results import Evaluation
    from ontolens.marking.marks import Mark
    from ontolens.rating.ratings import Ratings
    from ontolens.rating.run import rate
    from ontolens.rating.study import Pair, Study
    from ontolens.searching.hits import Hit, Hits
    from ontolens.suggesting.results import Suggestion, Suggestions
    from ontology.terms import Iri

__all__ = [
    "Collection",
    "Evaluation",
    "Hit",
    "Hits",
    "Iri",
    "Mark",
    "OntolensError",
    "Pair",
    "Ratings",
    "Study",
    "Suggestion",
    "Suggestions",
    "rate",
]

# Imported on first use, so that `ontolens --help` and worker processes start quickly.
_HOMES = {
    "Collection": "ontolens.collection",
    "Evaluation": "ontolens.evaluating.results",
    "Hit": "ontolens.searching.hits",
    "Hits": "ontolens.searching.hits",
    "Iri": "ontology.terms",
    "Mark": "ontolens.marking.marks",
    "OntolensError": "ontolens.errors",
    "Pair": "ontolens.rating.study",
    "Ratings": "ontolens.rating.ratings",
    "Study": "ontolens.rating.study",
    "Suggestion": "ontolens.suggesting.results",
    "Suggestions": "ontolens.suggesting.results",
    "rate": "ontolens.rating.run",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'ontolens' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
