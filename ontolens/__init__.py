"""Find images that look alike among those that mean the right thing."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from complexity.metrics.scene import Scene
    from ontolens.cluster import ClusterError, unload
    from ontolens.collection import Collection
    from ontolens.errors import OntolensError
    from ontolens.evaluating.results import Evaluation
    from ontolens.marking.marks import Mark
    from ontolens.plugins.registry import register_descriptor, register_metric
    from ontolens.rating.ratings import Ratings
    from ontolens.rating.run import rate
    from ontolens.rating.study import Pair, Study
    from ontolens.searching.hits import Hit, Hits
    from ontolens.suggesting.results import Suggestion, Suggestions
    from ontology.terms import Iri
    from retrieval.picture import Picture

__all__ = [
    "ClusterError",
    "Collection",
    "Evaluation",
    "Hit",
    "Hits",
    "Iri",
    "Mark",
    "OntolensError",
    "Pair",
    "Picture",
    "Ratings",
    "Scene",
    "Study",
    "Suggestion",
    "Suggestions",
    "rate",
    "register_descriptor",
    "register_metric",
    "unload",
]

# Imported on first use, so that `ontolens --help` and worker processes start quickly.
_HOMES = {
    "ClusterError": "ontolens.cluster",
    "Collection": "ontolens.collection",
    "Evaluation": "ontolens.evaluating.results",
    "Hit": "ontolens.searching.hits",
    "Hits": "ontolens.searching.hits",
    "Iri": "ontology.terms",
    "Mark": "ontolens.marking.marks",
    "OntolensError": "ontolens.errors",
    "Pair": "ontolens.rating.study",
    "Picture": "retrieval.picture",
    "Ratings": "ontolens.rating.ratings",
    "Scene": "complexity.metrics.scene",
    "Study": "ontolens.rating.study",
    "Suggestion": "ontolens.suggesting.results",
    "Suggestions": "ontolens.suggesting.results",
    "rate": "ontolens.rating.run",
    "register_descriptor": "ontolens.plugins.registry",
    "register_metric": "ontolens.plugins.registry",
    "unload": "ontolens.cluster",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'ontolens' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
